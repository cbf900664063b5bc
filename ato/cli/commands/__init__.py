"""One module for each command, named for it, with a function `command`.

These modules import the rest of ato inside their functions, so that `ato --help` is quick.
"""
