"""Parse dates from text, in any order of day, month and year."""

import re

import pandas as pd

from fifa_dash.io.parsing import TYPE_SAMPLE_SIZE, Candidates, infer_locale, mask_missing, resolve

_DAY_AND_MONTH = re.compile(r"\d{1,2}([./-])\d{1,2}\1(\d{4}|\d{2})\b")
_YEAR_FIRST = re.compile(r"\d{4}([./-])\d{1,2}\1\d{1,2}(\b|T)")
_NAMED_MONTH = re.compile(r"(\d{1,2}[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d{1,2},? )\d{2,4}\b")
_ZONED = r".*\d:\d\d.*(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$"
#: pandas would take a shorter number, such as 2025, for an ISO date too.
_MIN_ISO_LENGTH = len("20250331")
#: Excel's serial numbers, in days since 1899, of the plausible years 1968 to 2064.
_EXCEL_DAYS = (25_000, 60_000)
#: 24/03/01 may have its year at either end. The wrong end turns days into years, so the year is
#: taken to be first only if that makes the column's time span this many times shorter.
_SPAN_RATIO = 20


def to_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Parse the cells that look like dates, or else ISO dates such as 20250331. The rest is NaT."""
    patterns = (_YEAR_FIRST, _DAY_AND_MONTH, _NAMED_MONTH)
    like_dates = cells.map(lambda cell: any(p.match(cell) for p in patterns), na_action="ignore")
    if candidates := date_candidates(dates := cells[like_dates.eq(True)]):
        return resolve(dates, candidates, date_order(dayfirst), "dayfirst").reindex(cells.index)
    digits = cells.str.removesuffix(".0")
    digits = digits.where(digits.str.len() >= _MIN_ISO_LENGTH)
    return pd.to_datetime(digits, format="ISO8601", errors="coerce")


def date_order(dayfirst: bool | None) -> str | None:
    return None if dayfirst is None else "day" if dayfirst else "month"


def has_day_and_month(cells: pd.Series) -> bool:
    """Whether the column is text such as 01/02/2024, whose order must not be left to a guess."""
    if not pd.api.types.is_string_dtype(sample := cells.head(TYPE_SAMPLE_SIZE).dropna()):
        return False
    sample = mask_missing(sample.astype("str").str.strip()).dropna()
    return bool(len(sample)) and all(map(_DAY_AND_MONTH.match, sample))


def infer_dayfirst(cells: pd.Series) -> bool | None:
    """Whether the dates have the day before the month, or None if the cells do not show it."""
    distinct = cells.dropna().drop_duplicates().astype("str").str.strip()
    return order == "day" if (order := infer_locale([date_candidates(distinct)])) else None


def may_be_excel_dates(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and bool(cells.dropna().between(*_EXCEL_DAYS).all())


def from_excel_dates(cells: pd.Series) -> pd.Series:
    return pd.to_datetime(cells.astype(float), unit="D", origin="1899-12-30").dt.round("ms")


def date_candidates(cells: pd.Series) -> Candidates:
    """Parse the column under each order of day, month and year that fits every cell."""
    first = next(iter(mask_missing(cells.head(TYPE_SAMPLE_SIZE)).dropna()), "")
    if _YEAR_FIRST.match(first):
        formats = {"year": ["ISO8601", "mixed"]}
    elif _NAMED_MONTH.match(first):
        formats = {"year": ["mixed"]}
    elif match := _DAY_AND_MONTH.match(first):
        formats = _formats_by_order(match[1], "%Y" if len(match[2]) == 4 else "%y")
    else:
        return {}
    cells = mask_missing(cells)
    parsed = {order: _parse_dates(cells, options) for order, options in formats.items()}
    found = {order: dates for order, dates in parsed.items() if dates is not None}
    if "year" in found and len(found) > 1:
        spans = {order: dates.max() - dates.min() for order, dates in found.items()}
        year_first = _SPAN_RATIO * spans.pop("year") < min(spans.values())
        return {order: dates for order, dates in found.items() if (order == "year") == year_first}
    return found


def _formats_by_order(separator: str, year: str) -> dict[str, list[str]]:
    times = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H.%M.%S"]
    times += [" %H:%M:%S,%f", " %H:%M:%S %z", " %H:%M %z", *(f",{each}" for each in times[1:6])]
    orders = {"day": ["%d", "%m", year], "month": ["%m", "%d", year]}
    if separator == ".":
        del orders["month"]  # No country writes the month first with points.
    if year == "%y":
        orders["year"] = [year, "%m", "%d"]
    return {key: [separator.join(parts) + time for time in times] for key, parts in orders.items()}


def _parse_dates(cells: pd.Series, formats: list[str]) -> pd.Series | None:
    """Parse each cell by the first format that fits: spreadsheets omit the time at midnight."""
    dates = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us]")
    for option in formats:
        unparsed = cells[dates.isna() & cells.notna()]
        parsed = pd.to_datetime(unparsed, format=option, errors="coerce", utc=True)
        dates[unparsed.index] = parsed.dt.tz_localize(None).dt.as_unit("us")
        if dates.count() == cells.count():
            # Times with a zone become UTC. Those without one are local, and stay naive.
            is_zoned = cells.head(TYPE_SAMPLE_SIZE).str.match(_ZONED).any()
            return dates.dt.tz_localize("UTC") if is_zoned else dates
    return None
