"""The one exception for anything wrong with what the user gave."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{option} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def missing_file(path: object, noun: str = "file") -> InputError:
    return InputError(f"There is no {noun} at {path}. Check the name and the folder.")


def check_whole(option: str, value: object, least: int, most: float = math.inf) -> int:
    """It may be given as text."""
    value = int(value) if isinstance(value, str) and value.strip().isdecimal() else value
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"from {least} to {most:,}" if most < math.inf else f"of {least} or more"
        raise InputError(f"{option} must be a whole number {span}; got {value!r}.")
    return int(value)


def check_above(option: str, value: object, low: float, high: float = math.inf) -> float:
    if not (isinstance(value, Real) and low < float(value) < high):
        span = f"between {low} and {high}" if high < math.inf else f"above {low}"
        raise InputError(f"{option} must be a number {span}; got {value!r}.")
    return float(value)
