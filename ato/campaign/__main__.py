import sys

from ato.cli import main

main(["run", *sys.argv[1:]])
