"""The image that a task's lab and its verifier share. It holds this very ato, and nothing of any one episode."""

import hashlib
import io
import os
import re
import zipfile
from dataclasses import dataclass
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path

_PACKAGES = ("ato", "ato_aous", "ato_addons", "ato_juice_shop", "ato_admission", "ato_analysis")
_UNNEEDED = re.compile(r"(alembic|docker|matplotlib|numpy|pyspellchecker|scipy|sqlalchemy)\b|.*\bextra ==")
"""Requirements that neither serving an episode nor labelling it imports, and that are most of an installation."""

SITE = "/opt/ato"
"""Where ato and its libraries are, apart from those that the base image's own programs need."""

# Harbor looks for the verifier's script in /tests. There are only two steps, since some engines take long over each.
_DOCKERFILE = """\
FROM {base}
COPY {names} /tests/
RUN python3 -m pip install --no-cache-dir --target {site} {pip_options}-r /tests/requirements.txt \\
 && python3 -m zipfile -e /tests/ato.zip {site} && python3 -m compileall -q {site}/ato* \\
 && install -d -o nobody {lab_folder}
"""


@dataclass(frozen=True)
class LabImage:
    base: str
    """The image that it starts from, which is also the agent's."""
    context: dict[str, bytes]
    """The files that Docker builds it from, by name."""

    @property
    def tag(self) -> str:
        """Harbor removes untagged images after each trial, so without a tag every trial would install ato again."""
        return f"ato-lab:{hashlib.sha256(b''.join(self.context.values())).hexdigest()[:12]}"


def lab_image(base: str, lab_folder: str, test_script: str) -> LabImage:
    """Where `PIP_CERT` names the certificates that pip needs on this network, the build's pip is given them too."""
    needed = [requirement for requirement in requires("ato") or () if not _UNNEEDED.match(requirement)]
    copied = {
        "requirements.txt": "\n".join([*needed, ""]).encode(),
        "ato.zip": _source(),
        "test.sh": test_script.encode(),
    }
    if os.path.isfile(certificates := os.environ.get("PIP_CERT", "")):
        copied["pip-cert.pem"] = Path(certificates).read_bytes()
    options = "--cert /tests/pip-cert.pem " * ("pip-cert.pem" in copied)
    dockerfile = _DOCKERFILE.format(
        base=base, names=" ".join(copied), site=SITE, pip_options=options, lab_folder=lab_folder
    )
    return LabImage(base, {"Dockerfile": dockerfile.encode(), **copied})


def _source() -> bytes:
    """The same bytes for the same source, so that Docker's cache serves a second export too."""
    entries = {f"ato-{version('ato')}.dist-info/METADATA": f"Name: ato\nVersion: {version('ato')}\n".encode()}
    for root in (Path(str(files(package))) for package in _PACKAGES):
        paths = (path for path in sorted(root.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
        entries |= {path.relative_to(root.parent).as_posix(): path.read_bytes() for path in paths}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
