"""What the number and date parsers share: missing values, samples and the choice of a locale."""

from collections.abc import Iterable
from typing import TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash._utils.errors import InputError

#: These mark a missing value among numbers, dates or booleans. In a text column they are text.
MISSING_MARKERS = [
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none"),
    *("?", ".", "-", "--", "\u2013", "\u2014"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "<na>", "\\n"),
    *("00.00.0000", "00/00/0000", "0000-00-00"),
]
_GAP_WORDS = pa.array(MISSING_MARKERS, pa.large_string())
#: The sample size for guessing a column's type. The guess is then checked on the whole column.
TYPE_SAMPLE_SIZE = 200
Rows = TypeVar("Rows", pd.Series, pd.DataFrame)
#: A column parsed under each locale that fits it: by decimal mark, or by what a date starts with.
Candidates = dict[str, pd.Series]
#: For each option that sets a locale: what a cell could mean without it, and the remedy.
_AMBIGUITIES = {
    "decimal": ("a decimal or thousands", "Set decimal=',' or '.' (--decimal)."),
    "dayfirst": ("day or month first", "Set dayfirst=True or False (--dayfirst, --no-dayfirst)."),
}


def sample_rows(cells: Rows, size: int = TYPE_SAMPLE_SIZE) -> Rows:
    """Return at least `size` evenly spaced rows, or all rows if there are fewer."""
    return cells.iloc[:: max(1, len(cells) // size)]


def mask_missing(cells: pd.Series) -> pd.Series:
    texts = pc.utf8_lower(pa.array(cells, pa.large_string()))
    is_missing = pc.is_in(texts, _GAP_WORDS).to_numpy(zero_copy_only=False)
    return cells.mask(is_missing) if is_missing.any() else cells


def infer_locale(columns: Iterable[Candidates]) -> str | None:
    """Return the locale that all unambiguous columns agree on, or None if there is none."""
    locales = {next(iter(candidates)) for candidates in columns if len(candidates) == 1} - {"year"}
    return locales.pop() if len(locales) == 1 else None


def resolve(cells: pd.Series, candidates: Candidates, locale: str | None, option: str) -> pd.Series:
    """Pick the candidate for `locale`. If they differ and there is no locale, ask for `option`."""
    first, *others = candidates.values()
    if not others or first.equals(others[0]):
        return first
    if locale is None:
        example = cells[(first != others[0]) & first.notna()].iloc[0]
        meanings, remedy = _AMBIGUITIES[option]
        cause = f"In column {cells.name!r}, {example!r} could be {meanings}."
        raise InputError(cause, remedy, option=option, column=cells.name)
    return candidates[locale]
