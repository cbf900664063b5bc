"""Hashes over stored records. They show damage and edits; someone who recomputes them all can defeat them."""

from ato.records.attempt import canonical, sha256


def seal(*parts: object) -> str:
    # A damaged SQLite cell can come back as any type.
    return sha256(canonical([str(part) for part in parts]).encode())
