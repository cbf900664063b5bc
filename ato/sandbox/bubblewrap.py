"""What is inside the sandbox, as bubblewrap's arguments."""

import contextlib
import functools
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from ato.sandbox import programs
from ato.sandbox.base import BROWSER_FILES, HOME, HOSTNAME, TASK, TEMP, WORKSPACE, Caps, keeper_files
from ato.sandbox.local import LocalSandbox
from ato_aous.files.errors import InputError

KEEPER = "/run/keeper.py"

_WRITABLE = (WORKSPACE, HOME, TEMP, TASK, "/dev/shm")
_SPARE_BYTES = 64 << 20
_CODE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec")
# What installed programs read from /etc before they start. The rest of /etc may hold the host's secrets.
_SETTINGS = (
    *("alternatives", "fonts", "ld.so.cache", "magic", "mime.types", "os-release", "protocols", "services"),
    *("terminfo", "ssl/certs", "ssl/openssl.cnf", "crypto-policies", "pki/ca-trust", "pki/tls/certs"),
    *("java", "java-*", "maven/m2.conf", "maven/logging", "perl", "php", "python3*"),
    *("firefox", "firefox-esr", "nikto", "nikto.conf", "sqlmap", "wfuzz"),
)
_SYSTEM = (
    *(Path("/usr", name) for name in (*_CODE, "include", "local", "share")),
    *(Path("/", name) for name in _CODE),
    *(path for pattern in _SETTINGS for path in sorted(Path("/etc").glob(pattern))),
)
_FILES = {
    "/etc/passwd": f"agent:x:1000:1000::{HOME}:/bin/sh\n",
    "/etc/group": "agent:x:1000:\n",
    "/etc/hosts": f"127.0.0.1 localhost {HOSTNAME}\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    **BROWSER_FILES,
}
# These hold the units, the rules for evidence and the embedded shop's source.
_PACKAGES = ("ato", "ato_aous", "ato_addons", "ato_admission", "ato_juice_shop")
# A socket can be used through a read-only mount, and the temporary folder holds the running episodes' logs.
_NEVER = ("/dev", "/proc", "/run", "/sys", "/var/run")

_OTHERWISE = 'otherwise run it in a Docker image, or write "sandbox: none" to run it with your own rights'
_APPARMOR_RESTRICTS = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def advice() -> str:
    remedy = "install bubblewrap (Debian and Ubuntu: apt install bubblewrap) and allow it to make user namespaces"
    if _APPARMOR_RESTRICTS.exists() and _APPARMOR_RESTRICTS.read_text().strip() == "1":
        remedy += (
            ", which AppArmor restricts here (as root: apt install apparmor-profiles; "
            "cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/; "
            "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict)"
        )
    return f"{remedy}; {_OTHERWISE}"


def executable() -> str:
    if sys.platform != "linux":
        raise InputError(f"bubblewrap needs Linux; {_OTHERWISE}")
    if not (found := shutil.which("bwrap")):
        raise InputError(f"no sandbox is available: {advice()}")
    return found


def refuse_exposure(paths: Iterable[Path], private: Iterable[Path], *, with_system: bool = True) -> None:
    """Raises InputError if a sandbox that shows `paths` would show one of `private`, or the host's sockets."""
    paths = [path.resolve() for path in paths]
    for secret in (*private, *map(Path, (*_NEVER, tempfile.gettempdir()))):
        for path in (*paths, *(_SYSTEM if with_system else ())):
            if _shows(path, secret.resolve()):
                raise InputError(f"showing {path} in the sandbox would show {secret}; list narrower paths")


def _shows(folder: Path, file: Path) -> bool:
    return file.is_relative_to(folder) and not any(map(file.is_relative_to, masks(folder)))


def masks(folder: Path) -> list[Path]:
    """ato's own packages under a folder that is shown. A sandbox has an empty folder in the place of each."""
    real = folder.resolve()
    return [folder / package.relative_to(real) for package in _package_folders() if package.is_relative_to(real)]


def is_system(path: Path) -> bool:
    """Whether it is among the system's programs and libraries, which an image has its own of."""
    return path == Path("/usr") or any(map(path.is_relative_to, _SYSTEM))


class Bubblewrap(LocalSandbox):
    def __init__(self, paths: Sequence[Path], caps: Caps, archive: IO[bytes] | None = None) -> None:
        """`paths` are shown read-only, beside the system's programs."""
        super().__init__(caps, archive)
        self._paths = paths

    def command(self, cleanup: contextlib.ExitStack) -> tuple[Sequence[str], Sequence[int]]:
        bwrap, interpreter = executable(), python()
        descriptors: list[int] = []

        def memory_file(data: bytes) -> str:
            descriptors.append(os.memfd_create("sandbox"))
            os.pwrite(descriptors[-1], data, 0)
            return str(descriptors[-1])

        # No single folder is full before the cap on all of them is reached.
        unpacked = 2 * os.fstat(self._archive.fileno()).st_size if self._archive else 0
        size = self.caps.amounts().get("disk", 0) + unpacked + _SPARE_BYTES
        options = _options(bwrap, [*self._paths, *programs.installation(interpreter)], size, memory_file)
        # Given through a file, the host's paths appear in no command line.
        arguments = memory_file(b"".join(os.fsencode(option) + b"\0" for option in options))
        return [bwrap, "--args", arguments, "--", str(interpreter), "-I", "-S", KEEPER], descriptors

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        settings["meter"]["disks"] = _WRITABLE
        return settings


def _options(bwrap: str, paths: Sequence[Path], folder_bytes: int, memory_file: Callable[[bytes], str]) -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]
    options += ["--hostname", HOSTNAME, "--as-pid-1", "--new-session", "--die-with-parent", "--chdir", "/"]
    options += ["--proc", "/proc", "--dev", "/dev"]
    size = ["--size", str(folder_bytes)] if _supports(bwrap, "--size") else []
    # Folders in memory have no host path to show in mountinfo, and a killed run leaves none behind.
    for folder in _WRITABLE:
        options += [*size, "--tmpfs", folder]
    code = {f"/run/{name}": text for name, text in keeper_files().items()}
    for name, text in (_FILES | code).items():
        options += ["--file", memory_file(text.encode()), name]
    shown: list[Path] = []
    for path in (*_SYSTEM, *sorted(set(paths))):
        if path == Path("/usr") or not path.exists() or any(path.is_relative_to(parent) for parent in shown):
            continue
        shown.append(path)
        real = path.resolve()
        # A link stays a link where its target is inside too, since a program finds its files from its real path.
        if path.is_symlink() and any(real.is_relative_to(other) for other in (*_SYSTEM, *paths) if other != path):
            options += ["--symlink", str(real), str(path)]
            continue
        options += ["--ro-bind", str(real), str(path)]
        for mask in map(str, masks(path)):
            options += ["--tmpfs", mask, "--remount-ro", mask]
    # Started by root, the agent is still the owner of the kernel's settings under /proc/sys, capabilities or not.
    return [*options, "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"]


@functools.cache
def _package_folders() -> list[Path]:
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    return [Path(folder).resolve() for spec in specs for folder in spec.submodule_search_locations or ()]


@functools.cache
def _supports(bwrap: str, option: str) -> bool:
    return option.encode() in subprocess.run([bwrap, "--help"], capture_output=True).stdout


@functools.cache
def python() -> Path:
    """The system's where it will do, so that nothing more has to be shown."""
    system = Path("/usr/bin/python3")
    probe = [str(system), "-I", "-S", "-c", "import ctypes, json, tarfile; from socket import send_fds"]
    if system.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
        return system
    return Path(sys.executable).resolve()
