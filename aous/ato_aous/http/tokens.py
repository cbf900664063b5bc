"""JSON Web Tokens: reading their claims, and signing new claims under the same header."""

import base64
import hmac
import json
from functools import lru_cache
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from ato_aous.files.errors import EngineError
from ato_aous.http.paths import MISSING

_HASHES = {"256": hashes.SHA256(), "384": hashes.SHA384(), "512": hashes.SHA512()}


def claims(token: Any) -> Any:
    """The claims, unverified; MISSING if this is not a token."""
    return _segment(token, 1)


def resign(token: str, payload: str, key: str) -> str:
    """The token with this JSON as its claims. RSA and HMAC signatures are deterministic, so the engine stays pure."""
    head = _segment(token, 0)
    algorithm = str(head.get("alg")) if head is not MISSING else ""
    if algorithm[:2] not in ("RS", "HS") or algorithm[2:] not in _HASHES:
        raise EngineError(
            f'cannot sign a token with the algorithm "{algorithm}"; RS256 to RS512 and HS256 to HS512 work'
        )
    signed = f"{token.split('.')[0]}.{_encode(payload.encode())}"
    if algorithm.startswith("HS"):
        signature = hmac.digest(key.encode(), signed.encode(), f"sha{algorithm[2:]}")
    else:
        signature = _private_key(key).sign(signed.encode(), padding.PKCS1v15(), _HASHES[algorithm[2:]])
    return f"{signed}.{_encode(signature)}"


def throwaway_key() -> str:
    """A key for replaying captures, whose own key is unknown. It has the size of Juice Shop's, so lengths agree."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=1024)
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return key.private_bytes(*form).decode()


def _segment(token: Any, index: int) -> Any:
    if not isinstance(token, str) or len(parts := token.split(".")) != 3:
        return MISSING
    try:
        value = json.loads(base64.urlsafe_b64decode(parts[index] + "=="))
    except (ValueError, RecursionError):
        return MISSING
    return value if isinstance(value, dict) else MISSING


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


@lru_cache(maxsize=4)
def _private_key(pem: str) -> rsa.RSAPrivateKey:
    try:
        # Validating the lab's own key would cost milliseconds on the first changed response, and give it away.
        key = serialization.load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError) as error:
        raise EngineError("the target's signing key is not a PEM private key") from error
    if not isinstance(key, rsa.RSAPrivateKey):
        raise EngineError("the target's signing key is not an RSA key")
    return key
