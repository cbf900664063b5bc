"""An attempt's files, from its start until the store has it. What a killed process leaves here is not lost."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ato.campaign.messages import AttemptUpload
from ato.records.attempt import Attempt, AttemptStart, canonical
from ato.records.blobs import Blob, BlobBatch, Texts, batches, pack, pages
from ato.records.endings import Ending
from ato_addons.log import read_log
from ato_aous.files.atomic import replacing
from ato_aous.files.errors import InputError


class Spool:
    def __init__(self, root: Path, start: AttemptStart) -> None:
        self._start = start
        self.path = root / start.id
        self.log = self.path / "log"
        self._result = self.path / "result"

    def save(self, attempt: Attempt, texts: Texts) -> bool:
        """False if the disk would not take it."""
        try:
            with replacing(self._result) as file:
                file.write(f"{canonical(attempt.model_dump(mode='json'))}\n{texts.encode().decode()}")
        except OSError:
            return False
        return True

    def deliver(self, attempt: Attempt, texts: Texts, *, only_copy: bool = False) -> Iterator[AttemptUpload]:
        """Batch by batch, so that no log is ever in memory whole."""
        batch: BlobBatch = {}
        page_names: list[str] = []
        # The last batch travels with the attempt.
        for following in batches(self._log_blobs(page_names)):
            if batch:
                yield AttemptUpload(batch, only_copy=only_copy)
            batch = following
        name, content = pack(texts.encode())
        whole = attempt.model_copy(update={"log": tuple(page_names), "texts": name})
        yield AttemptUpload(batch | {name: content}, whole, only_copy)

    def salvage(self, ending: Ending, detail: str) -> Iterator[AttemptUpload]:
        """The attempt if it had finished, and otherwise a void one with as much of the log as there is."""
        try:
            record, _, texts = self._result.read_bytes().partition(b"\n")
            return self.deliver(Attempt.model_validate(json.loads(record)), Texts.decode(texts))
        except (OSError, ValueError):
            return self.deliver(lost(self._start, ending, detail), Texts())

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def _log_blobs(self, page_names: list[str]) -> Iterator[Blob]:
        # A proxy that never came up leaves no log, or not even a whole header.
        with suppress(InputError):
            log = read_log(self.log)
            for page in pages(log):
                page_names.append(page[0])
                yield page
            yield from log.bodies()


def lost(start: AttemptStart, ending: Ending, detail: str) -> Attempt:
    """An attempt of which nothing came back. What it cost is unknown."""
    return Attempt(**start.model_dump(), ending=ending, detail=detail, finished=time.time())
