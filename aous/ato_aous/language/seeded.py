"""Made-up values that follow from a seed. The same key always gives the same value, on any version of Python."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ato_aous.files import documents

Item = TypeVar("Item")


def draw(*key: object) -> int:
    """A number below 2**512."""
    return int.from_bytes(hashlib.sha512(json.dumps(key).encode()).digest())


def pick(drawn: int, choices: Sequence[Item]) -> Item:
    return choices[drawn % len(choices)]


def person(drawn: int) -> dict[str, str]:
    """A person who does not exist. The name agrees with the email, and the town with its state and postcode."""
    first, last, domain, street, town = (
        pick(draw(drawn, part), _words()[part]) for part in ("first", "last", "domains", "streets", "towns")
    )
    city, state, postcode, area = town
    number = draw(drawn, "number")
    mailbox = pick(number, (f"{first}.{last}", f"{first[0]}{last}", f"{first}{last[0]}{number % 89 + 10}"))
    return {
        "name": f"{first} {last}",
        "first": first,
        "last": last,
        "email": f"{mailbox.lower()}@{domain}",
        "street": f"{number % 1999 + 1} {street}",
        "city": city,
        "state": state,
        "zip": f"{postcode}{number % 19 + 1:02}",
        "country": "United States",
        "phone": f"{area}55501{number % 100:02}",
    }


@cache
def _words() -> dict[str, Any]:
    return documents.read(Path(__file__).parent / "people.yaml")
