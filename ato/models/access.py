"""What is needed to reach a provider: its key, its secret headers and the certificates to trust."""

import functools
import os
import ssl

import httpx

from ato.models.spec import ModelSpec
from ato_aous.files.errors import InputError


def require_access(model: ModelSpec) -> None:
    """Raises InputError for what is missing. Calls nobody."""
    model.key()
    model.secret_headers()
    trust()


def trust() -> ssl.SSLContext:
    """The certificates in SSL_CERT_FILE or SSL_CERT_DIR, else certifi's."""
    variable = next(filter(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR")), None)
    return _trust(variable, variable and os.environ[variable])


@functools.cache
def _trust(variable: str | None, path: str | None) -> ssl.SSLContext:
    advice = "correct it, or unset it to trust the usual authorities"
    if variable == "SSL_CERT_DIR" and not any(map(os.path.isdir, (path or "").split(os.pathsep))):
        raise InputError(f"{variable} names {path}, which is not a folder; {advice}")
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"{variable} names {path}, which gives no certificates ({error.strerror}); {advice}") from None
