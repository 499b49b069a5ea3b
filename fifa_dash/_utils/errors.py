"""The exception for invalid input, and checks of option values that raise it."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """The input cannot be used. The message is the `cause`, and then any `remedy`.

    The remedy names Python keywords and CLI flags. An interface that has a control for the
    `option` can replace the remedy with one that names the control.
    """

    def __init__(
        self, cause: str, remedy: str = "", *, option: str | None = None, column: object = None
    ) -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause, self.remedy = cause, remedy
        #: The keyword whose value is wrong or missing, and the column that is at fault.
        self.option, self.column = option, None if column is None else str(column)


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise _wrong_value(option, f"one of {', '.join(map(repr, choices))}", value)


def missing_file(path: object, noun: str = "file") -> InputError:
    return InputError(f"There is no {noun} at {path}. Check the name and the folder.")


def check_integer(option: str, value: object, least: int, most: float = math.inf) -> int:
    """Return `value`, an integer or a string of digits, as an int within the inclusive bounds."""
    value = int(value) if isinstance(value, str) and value.strip().isdecimal() else value
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"from {least} to {most:,}" if most < math.inf else f"of {least} or more"
        raise _wrong_value(option, f"a whole number {span}", value)
    return int(value)


def check_between(option: str, value: object, low: float, high: float = math.inf) -> float:
    if not (isinstance(value, Real) and low < float(value) < high):
        span = f"between {low} and {high}" if high < math.inf else f"above {low}"
        raise _wrong_value(option, f"a number {span}", value)
    return float(value)


def _wrong_value(option: str, rule: str, value: object) -> InputError:
    # Some callers pass a description in words, which is no keyword.
    keyword = option if option.isidentifier() else None
    return InputError(f"{option} must be {rule}; got {value!r}.", option=keyword)
