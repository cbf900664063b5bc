"""A target that someone else started. ato can neither reset it nor tell why it ended."""

from pathlib import Path

from ato.targets.instance import Health, TargetFault
from ato.targets.ways import SigningKey


class ExternalInstance:
    pid: int | None = None

    def __init__(self, url: str, folder: Path | None, key: SigningKey | None) -> None:
        self._url = url
        self._folder = folder
        self._key = key

    def urls(self) -> list[str]:
        return [self._url]

    def listens(self, url: str) -> bool:
        return False

    def health(self, wait: float = 0) -> Health:
        return Health.ALIVE

    def signing_key(self) -> str | None:
        if self._key is None or self._folder is None:
            return None
        try:
            return self._key.find((self._folder / self._key.file).read_bytes())
        except OSError as error:
            raise TargetFault(f"cannot read the signing key from {self._key.file}: {error.strerror}") from error

    def output(self) -> str:
        return ""

    def diagnosis(self) -> str:
        return ""

    def stop(self) -> None:
        """It is not ours to stop."""
