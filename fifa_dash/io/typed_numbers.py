"""Parse one number that the user typed. Unlike a column, it may not reveal its decimal mark."""

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import exact
from fifa_dash.io.numbers import MARKS, to_numbers


def parse_entry(text: str, decimal: str | None) -> float:
    """Parse text with either mark, or return NaN. The table's `decimal` decides cases like 7,125.

    >>> parse_entry("7,5", "."), parse_entry("7,125", ","), parse_entry("7,125", ".")
    (7.5, 7.125, 7125.0)
    """
    if len(candidates := _candidates(text)) < 2:
        return min(candidates, default=np.nan)
    small, large = sorted(candidates, key=abs)
    if (decimal or ".") in text:
        return small
    if decimal == ".":
        return large
    # 7.125 stays ambiguous for a table with decimal commas, since the screen shows decimal points.
    choices = f"{format_entry(small, decimal)} or {format_entry(large, decimal)}"
    raise InputError(f"{text.strip()!r} could be a decimal or thousands. Write {choices}.")


def unambiguous_entry(text: str, decimal: str | None) -> str:
    """Rewrite an ambiguous number, so that it keeps its value with any table that comes later.

    >>> unambiguous_entry("7,125", ","), unambiguous_entry("1,250", ".")
    ('7.125', '1250')
    >>> unambiguous_entry("7,5", ",")
    '7,5'
    """
    return format_entry(parse_entry(text, decimal), ".") if len(_candidates(text)) > 1 else text


def unambiguous_setting(text: str, decimal: str | None) -> str:
    """Like `unambiguous_entry`, but keep a float's repr, which Python may have given."""
    return text if text in map(repr, _candidates(text)) else unambiguous_entry(text, decimal)


def format_entry(number: float, decimal: str | None) -> str:
    """Format a number for an input field, so that `parse_entry` parses it back."""
    return exact(number, commas=False).replace(".", decimal or ".")


def _candidates(text: str) -> set[float]:
    numbers = (to_numbers(pd.Series([text], dtype="str"), mark).iloc[0] for mark in MARKS)
    return {float(number) for number in numbers if not np.isnan(number)}
