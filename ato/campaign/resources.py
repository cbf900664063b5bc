"""Where a run does its work and keeps its store. None of this is part of the plan."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ato_aous.files.errors import InputError

if TYPE_CHECKING:
    from ato.campaign.cluster import Cluster


@dataclass(frozen=True, slots=True)
class Resources:
    workers: int | None = None
    """By default one, or one for each thread of the cluster."""
    store: str | None = None
    """A PostgreSQL URL."""
    cluster: "Cluster | None" = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers must be 1 or more, but is {self.workers}")
        if self.store is not None:
            # `ato trial` uses this module, and need not wait for SQLAlchemy.
            from ato.store.database import postgres_url

            postgres_url(self.store)


@dataclass(frozen=True, slots=True)
class Tls:
    ca_file: Path | None = None
    cert: Path | None = None
    key: Path | None = None


def connect(scheduler: str | None, tls: Tls) -> "Cluster | None":
    files = [path for path in (tls.ca_file, tls.cert, tls.key) if path]
    if files and not (scheduler and tls.ca_file and tls.cert):
        raise InputError("TLS needs --scheduler, --tls-ca-file and --tls-cert together")
    for path in files:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file")
    if scheduler is None:
        return None
    try:
        from ato.campaign.cluster import Cluster
    except ImportError:
        raise InputError("""--scheduler needs Dask: run pip install ".[cluster]" in ato's checkout""") from None
    if not files:
        return Cluster(scheduler)
    return Cluster(scheduler, str(tls.ca_file), str(tls.cert), str(tls.key) if tls.key else None)
