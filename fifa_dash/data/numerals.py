"""Read numbers from text, as each country writes them."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa

from fifa_dash.data.readings import GLANCE, without_gap_words

_MINUS, _MONEY = "\u2212", " ?[$€£] ?"
_THOUSANDS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. '\u2019\u00a0\u202f]"}
DECIMAL_OR_THOUSANDS = "a decimal or thousands. Set decimal=',' or '.' (--decimal)"


def to_numbers(cells: pd.Series, mark: str | None = None) -> pd.Series:
    """Read what can be read, by the decimal mark that reads most. The rest becomes gaps."""
    cells = cells.str.strip().str.replace(r"^0+(\d)", r"\1", regex=True)
    fits = {each: cells.str.fullmatch(_number_pattern(each)) for each in mark or _THOUSANDS}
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
    marks = [mark for mark in _THOUSANDS if glance.str.fullmatch(_number_pattern(mark)).all()]
    # Most columns are plain, and Arrow tells that far faster than a pattern does.
    if marks == ["."] and not cells.str.contains(r"^[-+]?(?:0\d|\d{16})").any():
        with suppress(pa.ArrowInvalid):
            return {".": _cast(cells.mask(cells == ""))}
    readings: dict[str, pd.Series] = {}
    for mark in marks:
        fits = cells.str.fullmatch(_number_pattern(mark))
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
    numbers = pd.Series(pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False))
    whole = (numbers.round() == numbers).all() and numbers.abs().max() < 1e15
    return (numbers.astype("int64") if whole else numbers).set_axis(cells.index)
