"""A word is the same word when it is percent-encoded or written with JSON escapes."""

import re
import unicodedata
from urllib.parse import unquote

_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+[nrt]|\x1b\[[0-9;]*m")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")

# An underscore parts words, as in VENDOR_API_KEY. So does an escape, though it ends in a letter or a digit.
START = (
    r"(?:(?<![^\W_])|(?<=%[0-9a-f]{2})|(?<=\\[nrt])|(?<=\\u[0-9a-f]{4})"
    r"|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=;\dm))"
)
END = r"(?![^\W_])"


def spelled(text: str) -> str:
    """A pattern for the text, with each character plain or escaped."""

    def forms(character: str) -> str:
        cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
        escapes = [
            form
            for case in sorted(cases)
            for form in (
                "".join(f"%{byte:02x}" for byte in case.encode("utf-8", "surrogatepass")),
                rf"\\{{1,2}}u{ord(case):04x}",
            )
        ]
        return f"(?:{re.escape(character)}|(?i:{'|'.join(escapes)}))"

    return "".join(map(forms, text))


def plain(text: str) -> str:
    """The text as a reader would take it: unescaped, in ordinary letters and in lower case."""
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", unquote(text))
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return text.lower()
