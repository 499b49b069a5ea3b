"""Parse numbers from text, with either decimal mark, thousands separators and units."""

from collections.abc import Iterable
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash._utils.arrays import Mask
from fifa_dash.io import units
from fifa_dash.io.parsing import TYPE_SAMPLE_SIZE, Candidates, mask_missing, sample_rows

MARKS = (".", ",")
_MINUS, _CURRENCIES = "\u2212", "$€£"
_MONEY = f" ?[{_CURRENCIES}] ?"
#: East Asian keyboards type digits and their signs in these forms.
_FULL_WIDTH = {ord(each) + 0xFEE0: each for each in "0123456789.,+-"}
#: Data loggers write these for a missing value, without decimals whatever their readings have.
_SENTINELS = ["-1", "-99", "-200", "-999", "999"]
_THOUSANDS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. '\u2019\u00a0\u202f]"}
#: A numeric column may have typos in this share of its cells, or a few status messages in more.
_MAX_TEXT_SHARE, _MAX_MESSAGES = 0.2, 5
#: `are_numbers` judges by a sample alone, so it takes a large one.
_SAMPLE_SIZE = 2_000
#: The wrong decimal mark is off by a factor of 1,000, and the right one by less than this.
_SCALE_TOLERANCE = 10
#: Floats and spreadsheets keep 15 digits, so only smaller integers are sure to be exact.
INTEGER_LIMIT = 1e15


def to_numbers(cells: pd.Series, mark: str | None = None, *, strict: bool = True) -> pd.Series:
    """Parse text as numbers, without their unit, and durations as seconds. Other cells are NaN.

    Without a decimal `mark`, or if not `strict`, 504.38 and 504,38 may share a column. A cell such
    as 1,234 is then parsed by `mark`, or by the mark that fits more cells.
    """
    if units.look_like_durations(cells := cells.str.strip()):
        return units.to_seconds(cells)
    cells = _normalised(cells)
    first = mark or likeliest_marks(cells)[0]
    numbers = _parse(cells.where(_fit_mark(cells, first)), first)
    if not (mark and strict) and (unparsed := numbers.isna()).any():
        cells, other = cells.where(unparsed), "," if first == "." else "."
        return numbers.fillna(_parse(cells.where(_fit_mark(cells, other)), other))
    return numbers


def likeliest_marks(cells: pd.Series) -> list[str]:
    """Return the decimal mark that fits the most cells, or both if they tie."""
    counts = {mark: _fit_mark(cells, mark).sum() for mark in MARKS}
    return [mark for mark in MARKS if counts[mark] == max(counts.values())]


def are_numbers(cells: pd.Series) -> bool:
    """Whether a text column holds numbers, perhaps with typos or messages like "I/O Timeout"."""
    cells = mask_missing(sample_rows(cells, _SAMPLE_SIZE).astype("str").str.strip()).dropna()
    if cells.empty or _has_several_currencies(cells):
        return False
    if units.look_like_durations(cells) and not units.are_durations(cells):
        return False
    unit = units.unit_of(cells, share=0.5)
    if unit and not (units.unit_of(cells) and units.vary_like_measurements(cells)):
        return False
    if cells.str.removesuffix(unit).str.fullmatch(r"0\d+ ?").any():
        return False
    texts = cells[(numbers := to_numbers(cells)).isna()]
    has_little_text = len(texts) / len(cells) <= _MAX_TEXT_SHARE or texts.nunique() <= _MAX_MESSAGES
    return texts.empty or (has_little_text and numbers.nunique() > units.MAX_LABELS)


def unit_in(cells: pd.Series) -> str:
    """Return the unit of the numbers that `to_numbers` gives for this text, or else ""."""
    return "s" if units.look_like_durations(cells) else units.unit_of(cells) or currency_in(cells)


def currency_in(cells: pd.Series) -> str:
    sample = "".join(cells.iloc[:TYPE_SAMPLE_SIZE].dropna().tolist())
    return next((sign for sign in _CURRENCIES if sign in sample), "")


def may_be_thousands(cells: pd.Series) -> bool:
    """Whether the points in cells such as 1.234 may separate thousands, as they do beside 896.

    Numbers rounded to three decimals would all have a point, or else some would have fewer digits.
    """
    integers = cells[_matching(cells, r"^[^.\pL]*[1-9][^.]*$")]
    return not (integers.isin(_SENTINELS).all() or _matching(integers, r"\d{4}").any())


def number_candidates(cells: pd.Series, marks: Iterable[str] = MARKS) -> Candidates:
    """Parse the column under each decimal mark that fits every cell."""
    sample = mask_missing(cells.head(TYPE_SAMPLE_SIZE)).dropna()
    marks = [mark for mark in marks if _fit_mark(sample, mark).all()]
    # Most columns hold plain numbers, which Arrow casts far faster than a pattern matches them.
    id_or_ambiguous = r"^[-+]?(?:0\d|\d{16})" + (r"|\." if len(marks) > 1 else "")
    if "." in marks and not _matching(cells, id_or_ambiguous).any():
        with suppress(pa.ArrowInvalid):
            return dict.fromkeys(marks, _cast(cells))
    if marks and currency_in(sample) and _has_several_currencies(cells):
        return {}
    candidates = {}
    for mark in marks:
        fits = _fit_mark(cells, mark)
        if fits.all() or mask_missing(cells[~fits]).isna().all():
            candidates[mark] = _parse(cells if fits.all() else cells.where(fits), mark)
    return candidates


def mixed_number_candidates(cells: pd.Series, stored: pd.Series | None = None) -> Candidates:
    """Parse numbers that have a unit, text among them or both marks, under the likeliest marks.

    `stored` holds the cells that a workbook stores as numbers, which no decimal mark affects.
    """
    if stored is not None and stored.count() == (cells != "").sum():
        return dict.fromkeys(MARKS, stored)
    if not are_numbers(cells):
        return {}
    if stored is None or units.unit_of(cells):
        return _lenient_candidates(cells)
    texts = cells.mask(stored.notna())
    if units.unit_of(texts, share=0.5) or units.look_like_durations(texts):
        # The numeric cells may be in another unit than the text cells.
        return {} if units.look_like_durations(cells) else dict.fromkeys(MARKS, stored)
    candidates, sizes = _lenient_candidates(texts), stored[stored != 0].abs()
    low, high = sizes.min() / _SCALE_TOLERANCE, sizes.max() * _SCALE_TOLERANCE
    medians = {mark: each[each != 0].abs().median() for mark, each in candidates.items()}
    in_scale = [mark for mark, median in medians.items() if low <= median <= high]
    return {mark: stored.fillna(candidates[mark]) for mark in in_scale or candidates}


def _lenient_candidates(cells: pd.Series) -> Candidates:
    marks = likeliest_marks(_normalised(cells))
    return {mark: to_numbers(cells, mark, strict=False) for mark in marks}


def _normalised(cells: pd.Series) -> pd.Series:
    """Return the cells in ASCII digits, without the column's unit and without leading zeros."""
    if _matching(cells, "[\uff10-\uff19]").any():
        cells = cells.str.translate(_FULL_WIDTH)
    cells = units.without_unit(cells, unit) if (unit := units.unit_of(cells, share=0.5)) else cells
    return cells.str.replace(r"^0+(\d)", r"\1", regex=True)


def _has_several_currencies(cells: pd.Series) -> bool:
    return sum(cells.str.contains(sign, regex=False).any() for sign in _CURRENCIES) > 1


def _fit_mark(cells: pd.Series, mark: str) -> Mask:
    """Flag the cells that are numbers under `mark`. Zero-padded or very long integers are ids."""
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if mark == "." else ""
    integer = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({_THOUSANDS[mark]}\d{{3}})+{lakhs})"
    digits = rf"({integer}([{mark}]\d*)?|(0\d*)?[{mark}]\d+)([eE][-+]?\d+)?"
    amount = rf"({_MONEY}{digits}|{digits}( ?%|{_MONEY})?)"
    # Accounting systems write a loss as 12- or (12).
    number = rf"[-+{_MINUS}]?({amount}|[iI]nf(inity)?|INF)|{digits}-|\({amount}\)"
    return _matching(cells, f"^({number})$")


def _matching(cells: pd.Series, pattern: str) -> Mask:
    """Search with Arrow: pandas parses the pattern at each call, which dominates short columns."""
    found = pc.match_substring_regex(pa.array(cells, pa.large_string()), pattern)
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def _parse(cells: pd.Series, mark: str) -> pd.Series:
    if cells.str.contains(r"[^\d.eE+-]|-$" if mark == "." else r"[^\deE+-]|-$").any():
        cells = cells.str.replace(f"{_MONEY}|{_THOUSANDS[mark]}", "", regex=True)
        cells = cells.str.replace(mark, ".").str.replace(_MINUS, "-")
        if cells.str.contains("[-)%]$").any():
            cells = cells.str.replace(r"^\(?(.*)[-)]$", r"-\1", regex=True)
            # 12% becomes 0.12 as in a workbook, so that its CSV export gives the same numbers.
            cells = cells.str.replace(r"(?:[eE].*)?%$", "e-2", regex=True)
    return _cast(cells)


def _cast(cells: pd.Series) -> pd.Series:
    texts = pa.array(cells, pa.large_string())
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    if len(numbers) and (numbers.round() == numbers).all() and abs(numbers).max() < INTEGER_LIMIT:
        numbers = numbers.astype("int64")
    return pd.Series(numbers, cells.index)
