"""What `ato analyze` and `ato plan` share."""

import math
import sys

from ato_aous.errors import InputError


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def check_fraction(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise InputError(f"{option} is {value:g}, but should be a fraction from 0 to 1, such as 0.8")


def check_amount(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise InputError(f"{option} is {value:g}, but should be a number of zero or more")
