"""How the store refuses to hand out what it cannot vouch for."""

from ato_aous.files.errors import InputError


class DamagedRecord(InputError):
    """A stored record no longer matches its hash, or is missing. The message names it."""
