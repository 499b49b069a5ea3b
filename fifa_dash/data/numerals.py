"""Read numbers from text, as each country writes them."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash.arrays import Mask
from fifa_dash.data.readings import GLANCE, without_gap_words

_MINUS, _MONEY = "\u2212", " ?[$€£] ?"
_THOUSANDS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. '\u2019\u00a0\u202f]"}
DECIMAL_OR_THOUSANDS = "a decimal or thousands. Set decimal=',' or '.' (--decimal)"


def to_numbers(cells: pd.Series, mark: str | None = None) -> pd.Series:
    """Read what can be read, by the decimal mark that reads most. The rest becomes gaps."""
    cells = cells.str.strip().str.replace(r"^0+(\d)", r"\1", regex=True)
    fits = {each: _are_written_with(cells, each) for each in mark or _THOUSANDS}
    mark = max(fits, key=lambda each: fits[each].sum())
    return _parse_numbers(cells.where(fits[mark]), mark)


def are_numbers(cells: pd.Series) -> bool:
    """Whether text is numbers, perhaps with the odd slip or a historian's "I/O Timeout"."""
    cells = without_gap_words(
        cells.iloc[:: max(1, len(cells) // 2_000)].astype("str").str.strip()
    ).dropna()
    if cells.empty or cells.str.fullmatch(r"0\d+").any():
        return False
    words = cells[(numbers := to_numbers(cells)).isna()]
    return words.empty or (
        numbers.nunique() > 20 and (len(words) <= len(cells) / 5 or words.nunique() <= 5)
    )


def _are_written_with(cells: pd.Series, mark: str) -> Mask:
    return _matching(cells, f"^{_number_pattern(mark)}$")


def _matching(cells: pd.Series, pattern: str) -> Mask:
    """pandas parses the pattern in Python at each call, which takes longer than a short column."""
    found = pc.match_substring_regex(pa.array(cells, pa.large_string()), pattern)
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def _number_pattern(mark: str) -> str:
    """Whole numbers with leading zeros, and very long ones, are ids and stay as typed."""
    group = _THOUSANDS[mark]
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" * (mark == ".")
    whole = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({group}\d{{3}})+{lakhs})"
    digits = rf"({whole}([{mark}]\d*)?|(0\d*)?[{mark}]\d+)([eE][-+]?\d+)?"
    amount = rf"({_MONEY}{digits}|{digits}( ?%|{_MONEY})?)"
    # Accounting systems write a loss as 12- or (12).
    return rf"([-+{_MINUS}]?({amount}|[iI]nf(inity)?|INF)|{digits}-|\({amount}\))"


def number_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """The column as numbers, for each decimal mark under which every cell is one."""
    glance = without_gap_words(cells.head(GLANCE)).dropna()
    marks = [mark for mark in _THOUSANDS if _are_written_with(glance, mark).all()]
    # Most columns are plain, and Arrow tells that far faster than a pattern does.
    unplain = r"^[-+]?(?:0\d|\d{16})" + r"|\." * (len(marks) > 1)
    if "." in marks and not _matching(cells, unplain).any():
        with suppress(pa.ArrowInvalid):
            return dict.fromkeys(marks, _cast(cells))
    readings: dict[str, pd.Series] = {}
    for mark in marks:
        fits = _are_written_with(cells, mark)
        if fits.all() or without_gap_words(cells[~fits]).isna().all():
            readings[mark] = _parse_numbers(cells if fits.all() else cells.where(fits), mark)
    return readings


def mixed_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """For numbers with words among them: under the marks that read the most."""
    readings = {mark: to_numbers(cells, mark) for mark in _THOUSANDS} if are_numbers(cells) else {}
    most = max((each.count() for each in readings.values()), default=0)
    return {mark: each for mark, each in readings.items() if each.count() == most}


def _parse_numbers(cells: pd.Series, mark: str) -> pd.Series:
    if cells.str.contains(r"[^\d.eE+-]|-$" if mark == "." else r"[^\deE+-]|-$").any():
        cells = cells.str.replace(f"{_MONEY}|{_THOUSANDS[mark]}", "", regex=True)
        cells = cells.str.replace(mark, ".").str.replace(_MINUS, "-")
        if cells.str.contains("[-)%]$").any():
            cells = cells.str.replace(r"^\(?(.*)[-)]$", r"-\1", regex=True)
            # As a workbook stores them, so that its CSV gives the same numbers.
            cells = cells.str.replace(r"(?:[eE].*)?%$", "e-2", regex=True)
    return _cast(cells)


def _cast(cells: pd.Series) -> pd.Series:
    texts = pa.array(cells, pa.large_string())
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    is_whole = len(numbers) and (numbers.round() == numbers).all() and np.abs(numbers).max() < 1e15
    return pd.Series(numbers.astype("int64") if is_whole else numbers, cells.index)
