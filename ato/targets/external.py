"""A target that someone else started. ato can neither reset it nor tell why it ended."""

from pathlib import Path

from ato.targets.command import read_key
from ato.targets.instance import Health
from ato.targets.ways import SigningKey


class ExternalInstance:
    pid: int | None = None

    def __init__(self, url: str, folder: Path | None, key: SigningKey | None) -> None:
        self._url = url
        self._folder = folder
        self._key = key

    def urls(self) -> list[str]:
        return [self._url]

    def health(self, wait: float = 0) -> Health:
        return Health.ALIVE

    def signing_key(self) -> str | None:
        return read_key(self._key, self._folder)

    def output(self) -> str:
        return ""

    def stop(self) -> None:
        """It is not ours to stop."""
