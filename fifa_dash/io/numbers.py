"""Read numbers from text, as each country writes them."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash._utils.arrays import Mask
from fifa_dash.io.parsing import GLANCE, Ambiguity, spread, without_gap_words
from fifa_dash.io.units import (
    are_durations,
    are_varied,
    look_like_durations,
    to_seconds,
    unit_of,
    without_unit,
)

MARKS = (".", ",")
_MINUS, _CURRENCIES = "\u2212", "$€£"
_MONEY = f" ?[{_CURRENCIES}] ?"
#: East Asian keyboards type digits and their signs in these forms.
_FULL_WIDTH = {ord(each) + 0xFEE0: each for each in "0123456789.,+-"}
#: Loggers write these without decimals, whatever their measurements have.
_PLACEHOLDERS = ["-1", "-99", "-200", "-999", "999"]
_THOUSANDS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. '\u2019\u00a0\u202f]"}
DECIMAL_OR_THOUSANDS = Ambiguity(
    "a decimal or thousands", "decimal", "Set decimal=',' or '.' (--decimal)."
)


def to_numbers(cells: pd.Series, mark: str | None = None) -> pd.Series:
    """Read what can be read, with the column's unit taken off, and durations as seconds.

    Without a `mark`, each cell is read by the one that it shows. The rest becomes gaps.
    """
    if mark is None:
        return to_numbers_by_cell(cells)
    if look_like_durations(cells := cells.str.strip()):
        return to_seconds(cells)
    return _by_mark(_bare(cells), mark)


def to_numbers_by_cell(cells: pd.Series, mark: str | None = None) -> pd.Series:
    """Read 504.38 beside 504,38. A cell such as 1,234 goes by `mark`, or by the commoner mark."""
    if look_like_durations(cells := cells.str.strip()):
        return to_seconds(cells)
    cells = _bare(cells)
    numbers = _by_mark(cells, mark := mark or likeliest_marks(cells)[0])
    if (unread := numbers.isna()).any():
        return numbers.fillna(_by_mark(cells.where(unread), "," if mark == "." else "."))
    return numbers


def likeliest_marks(cells: pd.Series) -> list[str]:
    """The decimal marks that read the most cells."""
    sizes = {mark: _are_written_with(cells, mark).sum() for mark in MARKS}
    return [mark for mark, size in sizes.items() if size == max(sizes.values())]


def _bare(cells: pd.Series) -> pd.Series:
    if _matching(cells, "[\uff10-\uff19]").any():
        cells = cells.str.translate(_FULL_WIDTH)
    cells = without_unit(cells, unit) if (unit := unit_of(cells, share=0.5)) else cells
    return cells.str.replace(r"^0+(\d)", r"\1", regex=True)


def _by_mark(cells: pd.Series, mark: str) -> pd.Series:
    return _parse_numbers(cells.where(_are_written_with(cells, mark)), mark)


def are_numbers(cells: pd.Series) -> bool:
    """Whether text is numbers, perhaps with the odd slip or a historian's "I/O Timeout"."""
    cells = without_gap_words(spread(cells, 2_000).astype("str").str.strip()).dropna()
    if cells.empty or _has_several_currencies(cells):
        return False
    if look_like_durations(cells) and not are_durations(cells):
        return False
    if (unit := unit_of(cells, share=0.5)) and not (unit_of(cells) and are_varied(cells)):
        return False
    if cells.str.removesuffix(unit).str.fullmatch(r"0\d+ ?").any():
        return False
    words = cells[(numbers := to_numbers(cells)).isna()]
    return words.empty or (
        numbers.nunique() > 20 and (len(words) <= len(cells) / 5 or words.nunique() <= 5)
    )


def unit_in(cells: pd.Series) -> str:
    """The unit of the numbers that `to_numbers` gives for this text, if it states one."""
    return "s" if look_like_durations(cells) else unit_of(cells) or currency_in(cells)


def currency_in(cells: pd.Series) -> str:
    glance = "".join(cells.iloc[:GLANCE].dropna().tolist())
    return next((sign for sign in _CURRENCIES if sign in glance), "")


def _has_several_currencies(cells: pd.Series) -> bool:
    return sum(cells.str.contains(sign, regex=False).any() for sign in _CURRENCIES) > 1


def may_be_thousands(cells: pd.Series) -> bool:
    """Whether a column whose points are all followed by three digits has whole numbers under 1,000.

    Numbers that were rounded to three decimals have them throughout, or else some have fewer.
    """
    whole = cells[_matching(cells, r"^[^.\pL]*[1-9][^.]*$")]
    is_ungrouped = _matching(whole, r"\d{4}")
    return not (whole.isin(_PLACEHOLDERS).all() or is_ungrouped.any())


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


def number_readings(cells: pd.Series, marks: Iterable[str] = MARKS) -> dict[str, pd.Series]:
    """The column as numbers, for each decimal mark under which every cell is one."""
    glance = without_gap_words(cells.head(GLANCE)).dropna()
    marks = [mark for mark in marks if _are_written_with(glance, mark).all()]
    # Most columns are plain, and Arrow tells that far faster than a pattern does.
    unplain = r"^[-+]?(?:0\d|\d{16})" + r"|\." * (len(marks) > 1)
    if "." in marks and not _matching(cells, unplain).any():
        with suppress(pa.ArrowInvalid):
            return dict.fromkeys(marks, _cast(cells))
    readings: dict[str, pd.Series] = {}
    if marks and currency_in(glance) and _has_several_currencies(cells):
        return readings
    for mark in marks:
        fits = _are_written_with(cells, mark)
        if fits.all() or without_gap_words(cells[~fits]).isna().all():
            readings[mark] = _parse_numbers(cells if fits.all() else cells.where(fits), mark)
    return readings


def mixed_readings(cells: pd.Series, stored: pd.Series | None = None) -> dict[str, pd.Series]:
    """For numbers with a unit, with words among them or with both marks: under the likeliest marks.

    `stored` holds the cells that a workbook stores as numbers, on which no mark has a bearing.
    """
    if stored is not None and stored.count() == (cells != "").sum():
        return dict.fromkeys(MARKS, stored)
    if not are_numbers(cells):
        return {}
    if stored is None or unit_of(cells):
        return {mark: to_numbers_by_cell(cells, mark) for mark in likeliest_marks(_bare(cells))}
    texts = cells.mask(stored.notna())
    if unit_of(texts, share=0.5) or look_like_durations(texts):
        # Nothing says that the number cells are in the same unit.
        return {} if look_like_durations(cells) else dict.fromkeys(MARKS, stored)
    readings = {mark: to_numbers_by_cell(texts, mark) for mark in likeliest_marks(_bare(texts))}
    fitting = {mark: each for mark, each in readings.items() if _is_of_the_size(each, stored)}
    return {mark: stored.fillna(each) for mark, each in (fitting or readings).items()}


def _is_of_the_size(numbers: pd.Series, stored: pd.Series) -> bool:
    """The wrong mark is off by a factor of 1,000, which the column's number cells may show."""
    sizes = stored[stored != 0].abs()
    return bool(sizes.min() / 10 <= numbers[numbers != 0].abs().median() <= sizes.max() * 10)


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
