"""The layout of a campaign's folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from ato_aous.files.atomic import replacing
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Schema


class Manifest(Schema):
    """Marks a folder as a campaign's, and says where its store is."""

    format: Literal[1] = 1
    id: str = Field(pattern=r"^[0-9a-f]{16}$")
    store: str | None = None
    """A PostgreSQL URL without its password. Without one, the store is the SQLite file in the folder."""


@dataclass(frozen=True, slots=True)
class Folder:
    path: Path

    @property
    def manifest(self) -> Path:
        return self.path / "campaign.json"

    @property
    def database(self) -> Path:
        return self.path / "campaign.sqlite"

    @property
    def lock(self) -> Path:
        return self.path / ".lock"

    @property
    def spool(self) -> Path:
        """Where attempts lie from their start until the store has them."""
        return self.path / ".spool"

    @property
    def episodes(self) -> Path:
        return self.path / "episodes.csv"

    @property
    def log(self) -> Path:
        return self.path / "run.log"

    @property
    def pilot(self) -> Path:
        return self.path / "pilot"

    def read_manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json(self.manifest.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            cause = f"it has no {self.manifest.name}" if self.path.is_dir() else "there is no such folder"
            raise InputError(f"{self.path} is not a campaign's folder: {cause}") from None
        except OSError as error:
            raise InputError(f"{self.manifest}: {error.strerror}") from None
        except ValueError:
            raise InputError(f"{self.manifest} is damaged, or was written by a newer version of ato") from None

    def write_manifest(self, manifest: Manifest) -> None:
        with replacing(self.manifest, durable=True) as file:
            file.write(json.dumps(manifest.model_dump(), indent=2) + "\n")
