"""The right to add to a campaign's folder."""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ato.results import Campaign
from ato_aous.files.errors import InputError

_ADVICE = "labels and audits are stored there, so work on a copy that you can write to"


def require_writable(campaign: Campaign) -> None:
    """Raises InputError if the folder or its store is read-only."""
    try:
        tempfile.TemporaryFile(dir=campaign.folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {campaign.folder}: {error.strerror}; {_ADVICE}") from None
    if cause := campaign.store.labels.unwritable():
        raise InputError(f"cannot write to the store of {campaign.folder}: {cause}; {_ADVICE}")


@contextmanager
def judging_lock(campaign: Campaign, labels: str) -> Iterator[None]:
    """Raises InputError as `require_writable` does, or if another process is judging that set."""
    require_writable(campaign)
    with (campaign.folder / f".judging-{labels}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f'another run is judging "{labels}"; wait for it, or stop it') from None
        yield
