"""Give columns of text cells their types: numbers, booleans, dates or text."""

import re
from collections.abc import Collection
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from fifa_dash.arrays import in_threads
from fifa_dash.errors import InputError

#: These stand for a gap among numbers, dates or booleans. Among text they are text.
GAP_WORDS = [
    *(
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "nat",
        "null",
        "none",
        "?",
        ".",
        "-",
        "--",
        "\u2013",
        "\u2014",
    ),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "<na>", "\\n"),
    *("00.00.0000", "00/00/0000", "0000-00-00"),
]
_MINUS, _MONEY = "\u2212", " ?[$€£] ?"
_THOUSANDS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. '\u2019\u00a0\u202f]"}
_DAY_AND_MONTH = re.compile(r"\d{1,2}([./-])\d{1,2}\1(\d{4}|\d{2})\b")
_YEAR_FIRST = re.compile(r"\d{4}([./-])\d{1,2}\1\d{1,2}(\b|T)")
_NAMED_MONTH = re.compile(r"(\d{1,2}[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d{1,2},? )\d{2,4}\b")
_ZONED = r".*\d:\d\d.*(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$"
_DAY_OR_MONTH = "day or month first. Set dayfirst=True or False (--dayfirst, --no-dayfirst)"
_DECIMAL_OR_THOUSANDS = "a decimal or thousands. Set decimal=',' or '.' (--decimal)"
#: The cells that show what a column might be. Every cell must then bear it out.
_GLANCE = 200


def type_columns(
    table: pd.DataFrame,
    decimal: str | None,
    dayfirst: bool | None,
    only: Collection[str] | None = None,
    usual_decimal: str | None = None,
) -> pd.DataFrame:
    """What is given goes before what other columns show, and that before what is usual."""
    numbers = dict(zip(table, in_threads(_number_readings, [table[n] for n in table]), strict=True))
    dates = {name: _date_readings(table[name]) for name in table if not numbers[name]}
    mixed = {name: _mixed_readings(table[name]) for name, each in dates.items() if not each}
    decimal = decimal or _shown_elsewhere([*numbers.values(), *mixed.values()]) or usual_decimal
    order = _shown_elsewhere(list(dates.values())) if dayfirst is None else _order(dayfirst)

    def typed(name: str) -> pd.Series:
        cells = table[name]
        if only is not None and name not in only:
            return cells
        if numbers[name]:
            return _settle(cells, numbers[name], decimal, _DECIMAL_OR_THOUSANDS)
        if dates[name]:
            return _settle(cells, dates[name], order, _DAY_OR_MONTH)
        if mixed[name]:
            # The words stay, for a note to tell of. The numbers get a point, to be read later.
            values = _settle(cells, mixed[name], decimal, _DECIMAL_OR_THOUSANDS)
            cells = cells.mask(values.notna(), values.astype("str").str.removesuffix(".0"))
        return _booleans_or_text(cells)

    result = pd.DataFrame({name: typed(name) for name in table}, copy=False)
    result.attrs = table.attrs | ({"dayfirst": order == "day"} if order else {})
    return result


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


def to_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Read the cells that look like dates, or else such as 20250331. The rest becomes gaps."""
    patterns = (_YEAR_FIRST, _DAY_AND_MONTH, _NAMED_MONTH)
    like_dates = cells.map(lambda cell: any(p.match(cell) for p in patterns), na_action="ignore")
    if readings := _date_readings(dates := cells[like_dates.eq(True)]):
        order = None if dayfirst is None else _order(dayfirst)
        return _settle(dates, readings, order, _DAY_OR_MONTH).reindex(cells.index)
    digits = cells.str.removesuffix(".0")
    return pd.to_datetime(digits.where(digits.str.len() >= 8), format="ISO8601", errors="coerce")


def has_day_and_month(cells: pd.Series) -> bool:
    """Whether it is text such as 01/02/2024, whose order must not be left to a guess."""
    if not pd.api.types.is_string_dtype(glance := cells.head(_GLANCE).dropna()):
        return False
    glance = without_gap_words(glance.astype("str").str.strip()).dropna()
    return bool(len(glance)) and all(map(_DAY_AND_MONTH.match, glance))


def without_gap_words(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.lower().isin(GAP_WORDS))


def _number_pattern(mark: str) -> str:
    """Whole numbers with leading zeros, and very long ones, are ids and stay as typed."""
    group = _THOUSANDS[mark]
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" * (mark == ".")
    whole = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({group}\d{{3}})+{lakhs})"
    digits = rf"({whole}([{mark}]\d*)?|(0\d*)?[{mark}]\d+)([eE][-+]?\d+)?"
    amount = rf"({_MONEY}{digits}|{digits}( ?%|{_MONEY})?)"
    # Accounting systems write a loss as 12- or (12).
    return rf"([-+{_MINUS}]?({amount}|[iI]nf(inity)?|INF)|{digits}-|\({amount}\))"


def _number_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """The column as numbers, for each decimal mark under which every cell is one."""
    glance = without_gap_words(cells.head(_GLANCE)).dropna()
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


def _mixed_readings(cells: pd.Series) -> dict[str, pd.Series]:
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


def _date_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """The column as dates, for each order of day and month under which every cell is one."""
    glance = without_gap_words(cells.head(_GLANCE)).dropna()
    first = glance.iloc[0] if len(glance) else ""
    if _YEAR_FIRST.match(first):
        formats = {"year": ["ISO8601", "mixed"]}
    elif _NAMED_MONTH.match(first):
        formats = {"year": ["mixed"]}
    elif match := _DAY_AND_MONTH.match(first):
        formats = _day_and_month_formats(match[1], "%Y" if len(match[2]) == 4 else "%y")
    else:
        return {}
    cells = without_gap_words(cells)
    readings = {order: _parse_dates(cells, options) for order, options in formats.items()}
    found = {order: dates for order, dates in readings.items() if dates is not None}
    if "year" in found and len(found) > 1:
        # 24/03/01 may have its year at either end. The wrong end turns days into years.
        spans = {order: dates.max() - dates.min() for order, dates in found.items()}
        is_first = 20 * spans.pop("year") < min(spans.values())
        return {order: dates for order, dates in found.items() if (order == "year") == is_first}
    return found


def _day_and_month_formats(between: str, year: str) -> dict[str, list[str]]:
    clocks = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H.%M.%S"]
    clocks += [" %H:%M:%S,%f", " %H:%M:%S %z", " %H:%M %z", *(f",{each}" for each in clocks[1:6])]
    orders = {"day": ["%d", "%m", year], "month": ["%m", "%d", year]}
    if between == ".":
        del orders["month"]  # No country writes the month first with points.
    if year == "%y":
        orders["year"] = [year, "%m", "%d"]
    return {key: [between.join(parts) + clock for clock in clocks] for key, parts in orders.items()}


def _parse_dates(cells: pd.Series, formats: list[str]) -> pd.Series | None:
    """Spreadsheets drop the clock at midnight, so one column may need several formats."""
    dates = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us]")
    for option in formats:
        left = cells[dates.isna() & cells.notna()]
        parsed = pd.to_datetime(left, format=option, errors="coerce", utc=True)
        dates[left.index] = parsed.dt.tz_localize(None).dt.as_unit("us")
        if dates.count() == cells.count():
            # A time with a zone is a moment, and one without is what the plant's clock showed.
            is_zoned = cells.head(_GLANCE).str.match(_ZONED).any()
            return dates.dt.tz_localize("UTC") if is_zoned else dates
    return None


def _order(dayfirst: bool) -> str:
    return "day" if dayfirst else "month"


def _shown_elsewhere(columns: list[dict[str, pd.Series]]) -> str | None:
    """The convention that the file's unambiguous columns agree on."""
    shown = {next(iter(readings)) for readings in columns if len(readings) == 1} - {"year"}
    return shown.pop() if len(shown) == 1 else None


def _settle(
    cells: pd.Series, readings: dict[str, pd.Series], convention: str | None, remedy: str
) -> pd.Series:
    first, *others = readings.values()
    if not others or first.equals(others[0]):
        return first
    if convention is None:
        example = cells[(first != others[0]) & first.notna()].iloc[0]
        raise InputError(f"In column {cells.name!r}, {example!r} could be {remedy}.")
    return readings[convention]


def _booleans_or_text(cells: pd.Series) -> pd.Series:
    if without_gap_words(cells.head(_GLANCE)).dropna().str.lower().isin(["true", "false"]).all():
        words = without_gap_words(cells).str.lower()
        if words.dropna().isin(["true", "false"]).all():
            flags = words == "true"
            return flags if words.notna().all() else flags.astype("boolean").mask(words.isna())
    return cells.mask(cells == "")
