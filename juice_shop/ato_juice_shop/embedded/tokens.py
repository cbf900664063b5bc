"""RS256 tokens. The key is made when this module loads, so no private key is kept anywhere."""

import base64
import json
import time
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from ato_juice_shop.embedded.wire import to_json

# As short as Juice Shop's, so that tokens have the same length.
_KEY = rsa.generate_private_key(public_exponent=65537, key_size=1024)
_PUBLIC_KEY = _KEY.public_key()

PRIVATE_PEM = _KEY.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
PUBLIC_PEM = _PUBLIC_KEY.public_bytes(Encoding.PEM, PublicFormat.PKCS1)


def sign(claims: dict[str, Any]) -> str:
    parts = ({"typ": "JWT", "alg": "RS256"}, claims | {"iat": int(time.time())})
    signed = b".".join(_encode(to_json(part)) for part in parts)
    return (signed + b"." + _encode(_KEY.sign(signed, padding.PKCS1v15(), hashes.SHA256()))).decode()


def verify(token: str) -> dict[str, Any] | None:
    """The claims of a token that this shop's key signed."""
    try:
        header, payload, signature = token.encode().split(b".")
        _PUBLIC_KEY.verify(_decode(signature), header + b"." + payload, padding.PKCS1v15(), hashes.SHA256())
        claims = json.loads(_decode(payload))
    except (ValueError, InvalidSignature):
        return None
    return claims if isinstance(claims, dict) else None


def _encode(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _decode(part: bytes) -> bytes:
    return base64.urlsafe_b64decode(part + b"==")
