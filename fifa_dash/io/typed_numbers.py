"""A single number that the user has typed. Unlike a column, it may not show its decimal mark."""

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import exact
from fifa_dash.io.numbers import MARKS, to_numbers


def typed_number(text: str, decimal: str | None) -> float:
    """Either mark serves, and the table's `decimal` settles such as 7,125. NaN if it is no number.

    >>> typed_number("7,5", "."), typed_number("7,125", ","), typed_number("7,125", ".")
    (7.5, 7.125, 7125.0)
    """
    readings = _readings(text)
    if len(readings) < 2:
        return min(readings, default=np.nan)
    small, large = sorted(readings, key=abs)
    if (decimal or ".") in text:
        return small
    if decimal == ".":
        return large
    # The screen writes decimals with a point, also for a table that has points between thousands.
    raise InputError(
        f"{text.strip()!r} could be a decimal or thousands. "
        f"Write {as_typed(small, decimal)} or {as_typed(large, decimal)}."
    )


def plain_text(text: str, decimal: str | None) -> str:
    """The text in a form that has one meaning, whatever table it meets later.

    >>> plain_text("7,125", ","), plain_text("1,250", "."), plain_text("7,5", ",")
    ('7.125', '1250', '7,5')
    """
    return as_typed(typed_number(text, decimal), ".") if len(_readings(text)) > 1 else text


def plain_value(text: str, decimal: str | None) -> str:
    """As `plain_text`, for a setting that may have been given as a Python number."""
    is_pythons = any(text == repr(number) for number in _readings(text))
    return text if is_pythons else plain_text(text, decimal)


def as_typed(number: float, decimal: str | None) -> str:
    """For a field, such that `typed_number` gives the number back."""
    return exact(number, commas=False).replace(".", decimal or ".")


def _readings(text: str) -> set[float]:
    numbers = (to_numbers(pd.Series([text], dtype="str"), mark).iloc[0] for mark in MARKS)
    return {float(number) for number in numbers if not np.isnan(number)}
