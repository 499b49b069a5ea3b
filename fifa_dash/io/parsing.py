"""What the readers of numbers and of dates share: gaps, and the choice among several readings."""

from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash._utils.errors import InputError

#: These stand for a gap among numbers, dates or booleans. Among text they are text.
GAP_WORDS = [
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none"),
    *("?", ".", "-", "--", "\u2013", "\u2014"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "<na>", "\\n"),
    *("00.00.0000", "00/00/0000", "0000-00-00"),
]
_GAP_WORDS = pa.array(GAP_WORDS, pa.large_string())
#: The cells that show what a column might be. Every cell must then bear it out.
GLANCE = 200
Rows = TypeVar("Rows", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class Ambiguity:
    """Two ways to read a cell, and the keyword that settles it."""

    between: str
    option: str
    remedy: str


def spread(cells: Rows, size: int = GLANCE) -> Rows:
    """At least `size` of the rows, evenly spaced, or all if there are few."""
    return cells.iloc[:: max(1, len(cells) // size)]


def without_gap_words(cells: pd.Series) -> pd.Series:
    texts = pc.utf8_lower(pa.array(cells, pa.large_string()))
    is_gap = pc.is_in(texts, _GAP_WORDS).to_numpy(zero_copy_only=False)
    return cells.mask(is_gap) if is_gap.any() else cells


def shown_elsewhere(columns: list[dict[str, pd.Series]]) -> str | None:
    """The convention that the file's unambiguous columns agree on."""
    shown = {next(iter(readings)) for readings in columns if len(readings) == 1} - {"year"}
    return shown.pop() if len(shown) == 1 else None


def settle(
    cells: pd.Series, readings: dict[str, pd.Series], convention: str | None, ambiguity: Ambiguity
) -> pd.Series:
    first, *others = readings.values()
    if not others or first.equals(others[0]):
        return first
    if convention is None:
        example = cells[(first != others[0]) & first.notna()].iloc[0]
        raise InputError(
            f"In column {cells.name!r}, {example!r} could be {ambiguity.between}.",
            ambiguity.remedy,
            option=ambiguity.option,
            column=cells.name,
        )
    return readings[convention]
