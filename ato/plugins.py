"""Finds what another package provides, by its import path."""

import pkgutil
from typing import Any

from ato_aous.files.errors import InputError


def load_plugin(path: str, what: str) -> Any:
    """The callable that `package.module:name` names. `what` says in an error what was looked for."""
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:
        raise InputError(f'the {what} "{path}" cannot be imported: {type(error).__name__}: {error}') from None
    if not callable(found):
        raise InputError(f'the {what} "{path}" is not a function or a class; write PACKAGE.MODULE:NAME')
    return found
