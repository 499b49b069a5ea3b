"""Read dates from text, in any order of day, month and year."""

import re

import pandas as pd

from fifa_dash.io.parsing import GLANCE, Ambiguity, settle, shown_elsewhere, without_gap_words

_DAY_AND_MONTH = re.compile(r"\d{1,2}([./-])\d{1,2}\1(\d{4}|\d{2})\b")
_YEAR_FIRST = re.compile(r"\d{4}([./-])\d{1,2}\1\d{1,2}(\b|T)")
_NAMED_MONTH = re.compile(r"(\d{1,2}[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d{1,2},? )\d{2,4}\b")
_ZONED = r".*\d:\d\d.*(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$"
DAY_OR_MONTH = Ambiguity(
    "day or month first", "dayfirst", "Set dayfirst=True or False (--dayfirst, --no-dayfirst)."
)


def to_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Read the cells that look like dates, or else such as 20250331. The rest becomes gaps."""
    patterns = (_YEAR_FIRST, _DAY_AND_MONTH, _NAMED_MONTH)
    like_dates = cells.map(lambda cell: any(p.match(cell) for p in patterns), na_action="ignore")
    if readings := date_readings(dates := cells[like_dates.eq(True)]):
        order = None if dayfirst is None else order_of(dayfirst)
        return settle(dates, readings, order, DAY_OR_MONTH).reindex(cells.index)
    digits = cells.str.removesuffix(".0")
    return pd.to_datetime(digits.where(digits.str.len() >= 8), format="ISO8601", errors="coerce")


def has_day_and_month(cells: pd.Series) -> bool:
    """Whether it is text such as 01/02/2024, whose order must not be left to a guess."""
    if not pd.api.types.is_string_dtype(glance := cells.head(GLANCE).dropna()):
        return False
    glance = without_gap_words(glance.astype("str").str.strip()).dropna()
    return bool(len(glance)) and all(map(_DAY_AND_MONTH.match, glance))


def day_comes_first(cells: pd.Series) -> bool | None:
    """None where the cells leave that open."""
    shown = shown_elsewhere(
        [date_readings(cells.dropna().drop_duplicates().astype("str").str.strip())]
    )
    return None if shown is None else shown == "day"


def may_be_day_numbers(cells: pd.Series) -> bool:
    """Whether it may be dates of 1968 to 2064 as Excel counts them, in days since 1899."""
    return cells.dtype.kind in "iuf" and bool(cells.dropna().between(25_000, 60_000).all())


def from_day_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_datetime(cells.astype(float), unit="D", origin="1899-12-30").dt.round("ms")


def date_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """The column as dates, for each order of day and month under which every cell is one."""
    glance = without_gap_words(cells.head(GLANCE)).dropna()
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
            is_zoned = cells.head(GLANCE).str.match(_ZONED).any()
            return dates.dt.tz_localize("UTC") if is_zoned else dates
    return None


def order_of(dayfirst: bool) -> str:
    return "day" if dayfirst else "month"
