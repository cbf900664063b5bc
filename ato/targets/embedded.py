"""A target that is a Python function, forked from a warm process."""

from ato.targets.instance import Health, TargetFault
from ato_addons import forks


class Embedded:
    def __init__(self, entry: str, payload: object = None) -> None:
        try:
            self._child = forks.spawn(entry, payload)
            self._ready = self._child.wait_ready()
        except forks.ChildError as error:
            raise TargetFault(f"the embedded target did not start: {error}") from error
        self.pid: int | None = self._child.pid

    def urls(self) -> list[str]:
        return [f"http://127.0.0.1:{self._ready['port']}"]

    def listens(self, url: str) -> bool:
        return False

    def health(self, wait: float = 0) -> Health:
        code = self._child.wait(wait)
        return Health.ALIVE if code is None else Health.after_exit(code)

    def signing_key(self) -> str | None:
        key: str | None = self._ready.get("signing_key")
        return key

    def output(self) -> str:
        return self._child.failure() or ""

    def diagnosis(self) -> str:
        return ""

    def stop(self) -> None:
        self._child.close()
