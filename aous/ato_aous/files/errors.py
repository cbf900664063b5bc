"""The two ways in which this package refuses to go on."""


class InputError(Exception):
    """Something that a user wrote is wrong. The message names the file, the place and the cause."""


class EngineError(Exception):
    """A rule could not be evaluated or applied. The attempt is void; it is never an outcome."""
