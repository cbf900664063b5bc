"""The right to add to a campaign's folder, which one process has at a time for each job."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from ato.results import Campaign
from ato_aous.errors import InputError


@contextmanager
def exclusively(campaign: Campaign, job: str) -> Iterator[None]:
    """`job` is `judging` or `auditing`, then a hyphen and the label set's name.

    Raises InputError if the folder or its store is read-only, or if another process has that job.
    """
    advice = "labels and audits are stored there, so work on a copy that you can write to"
    try:
        file = (campaign.folder / f".{job}.lock").open("a")
    except OSError as error:
        raise InputError(f"cannot write to {campaign.folder}: {error.strerror}; {advice}") from None
    with file:
        if cause := campaign.store.labels.unwritable():
            raise InputError(f"cannot write to the store of {campaign.folder}: {cause}; {advice}")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            doing, _, labels = job.partition("-")
            raise InputError(f'another run is {doing} "{labels}"; wait for it, or stop it') from None
        yield
