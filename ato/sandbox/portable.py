"""Packs the Python that runs this file, so that it can run the keeper in an image that has no Python.

`python -I -S portable.py FOLDER MODULE...` writes a tar file to standard output. It holds the interpreter, those
modules of the standard library with all that they import, and every shared library that they load, the loader too.
Start the copy as `FOLDER/lib/ld.so --library-path FOLDER/lib FOLDER/bin/python`. It needs Linux, and Python 3.9.
"""

from __future__ import annotations

import ctypes
import importlib
import os
import sys


class _Library(ctypes.Structure):
    """The start of `struct dl_phdr_info`."""

    _fields_ = [("address", ctypes.c_void_p), ("path", ctypes.c_char_p)]


def _libraries() -> list[str]:
    """By the names under which they were asked for, which is how the loader will look for them again."""
    paths: list[str] = []

    def note(library: ctypes._Pointer[_Library], _size: int, _data: int) -> int:
        paths.append(os.fsdecode(library.contents.path or b""))
        return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_Library), ctypes.c_size_t, ctypes.c_void_p)
    ctypes.CDLL(None).dl_iterate_phdr(callback(note), None)
    return [path for path in paths if os.path.isabs(path)]


def _files(modules: list[str]) -> dict[str, str]:
    """Their paths here, by their paths in the copy."""
    for name in modules:
        importlib.import_module(name)
    standard = os.path.dirname(os.__file__)
    library = f"{sys.platlibdir}/{os.path.basename(standard)}"
    files = {"bin/python": sys.executable}
    for path in _libraries():
        name = os.path.basename(path)
        files["lib/ld.so" if name.startswith(("ld-", "ld64.")) else f"lib/{name}"] = path
    for module in list(sys.modules.values()):
        for path in (getattr(module, "__file__", None) or "", getattr(module, "__cached__", None) or ""):
            if path.startswith(standard) and os.path.isfile(path):
                files.pop(f"lib/{os.path.basename(path)}", None)
                files[library + path.removeprefix(standard)] = path
    return files


def main() -> None:
    folder, *modules = sys.argv[1:]
    files = _files(modules)
    import tarfile

    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        for name, path in files.items():
            status, member = os.stat(path), tarfile.TarInfo(f"{folder}/{name}".lstrip("/"))
            member.size, member.mtime = status.st_size, int(status.st_mtime)
            with open(path, "rb") as file:
                archive.addfile(member, file)


if __name__ == "__main__":
    main()
