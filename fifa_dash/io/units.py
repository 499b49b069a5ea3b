"""Recognise units in cells such as "12 kWh", and parse durations such as "26:30"."""

import re
import statistics

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash.io.parsing import mask_missing, sample_rows

#: After a space, any short word may be a unit.
_ANY_UNIT = r"(?:1/)?(?:[^\W\d_]|[°‰])[\w°/·*^()%-]{0,11}\.?"
#: Without a space only these count, since 4A and 12b are codes and 7.png is a file.
_KNOWN_UNIT = (
    r"(?:[kKMGmµμcdh]?(?:Wh?|g|m[23²³]?|Pa|bar|Hz|J|l|s)|[kmµμ][AVLN]|°[CF]?|‰|"
    r"[kKMGT]B|min|h|t|Nm|rpm|ppm|psi|dB|lbs?|ft)(?:/\w{1,4})?"
)
_AMOUNT = re.compile(
    r"(?P<number>[-+\u2212]?[.,]?\d(?:[\d.,'\u2019]|\s(?=\d{3}))*+(?:[eE][-+]?\d+)?+)"
    r"(?P<rest>\s?\S*)"
)
#: A code has no decimals, so 2.5A is a current.
_UNIT = re.compile(rf"\s{_ANY_UNIT}|{_KNOWN_UNIT}|(?<=[.,]\d)[AVKLN]|(?<=[.,]\d\d)[AVKLN]")
_ZERO = r"0+([.,]0*)?"
_DURATION = (
    r"^(?:(?P<days>-?\d{1,5}) days?,? \+?|(?P<minus>-))?"
    r"(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?$"
)
_CLOCK_NAMES = {"time", "clock", "hour", "time of day", "zeit", "uhrzeit", "heure", "hora", "tid"}
_MINUTES_FIRST = {"min", "m:ss", "mm:ss", "min:s", "min:sec"}
HOUR, DAY = 3_600, 86_400
#: Labels such as "200 mesh" repeat a few values. Measurements have more distinct values than
#: this, or in a short table at least a few that hardly ever repeat.
MAX_LABELS, _FEW, _DISTINCT_SHARE = 20, 5, 0.8
#: A unit must follow more than this share of the numbers. The rest are typos, and become NaN.
_UNIT_SHARE = 0.95


def unit_of(cells: pd.Series, share: float = _UNIT_SHARE) -> str:
    """Return the unit that follows more than `share` of the column's numbers, or else ""."""
    amounts = filter(None, map(_AMOUNT.fullmatch, sample_rows(cells).dropna().str.strip().tolist()))
    # Zero is the same in any unit, and is often written without one.
    found = [each for each in amounts if each["rest"] or not re.fullmatch(_ZERO, each["number"])]
    if not found:
        return ""
    unit = statistics.mode(each["rest"].strip() for each in found)
    with_unit = [each for each in found if each["rest"].strip() == unit]
    is_unit = any(_UNIT.fullmatch(each.string, each.start("rest")) for each in with_unit)
    return unit if is_unit and len(with_unit) > share * len(found) else ""


def without_unit(cells: pd.Series, unit: str) -> pd.Series:
    """Strip the unit from the cells. A cell in another unit, or in none, becomes NaN."""
    has_unit = cells.str.endswith(unit) | cells.str.fullmatch(_ZERO)
    return cells.str.removesuffix(unit).str.strip().where(has_unit)


def header_unit(text: str) -> str:
    """Return the unit in a cell of the line of units below a header, without its brackets.

    >>> [header_unit(each) for each in ("[m3/h]", "(°C)", "W/(m K)", "[-]", "Unit")]
    ['m3/h', '°C', 'W/(m K)', '', '']
    """
    unit = re.sub(r"^\[(.*)\]$|^\(([^()]*)\)$", r"\1\2", text).strip()
    is_missing = mask_missing(pd.Series([unit])).isna().all()
    return "" if is_missing or unit.lower() in {"1", "unit", "units", "einheit"} else unit


def vary_like_measurements(cells: pd.Series) -> bool:
    distinct = cells.nunique()
    return bool(distinct > MAX_LABELS or distinct >= max(_FEW, _DISTINCT_SHARE * cells.count()))


def look_like_durations(cells: pd.Series) -> bool:
    """Whether most filled cells are written as hours and minutes."""
    sample = pa.array(mask_missing(sample_rows(cells)).dropna(), pa.large_string())
    return bool((pc.mean(pc.match_substring_regex(sample, _DURATION)).as_py() or 0) > 0.5)


def are_durations(cells: pd.Series) -> bool:
    """Whether cells that look like durations are neither times of day nor ratios such as 1:50."""
    if cells.str.contains(" day", regex=False).any():
        return True
    seconds = to_seconds(cells).dropna()
    suggests_clock = seconds.max() >= DAY - HOUR or str(cells.name).lower() in _CLOCK_NAMES
    return vary_like_measurements(seconds) and not (
        suggests_clock and seconds.between(0, DAY).all()
    )


def to_seconds(cells: pd.Series) -> pd.Series:
    """Parse h:mm and h:mm:ss, also after a number of days. Other cells become NaN."""
    parts = cells.str.extract(_DURATION)
    days, hours, minutes, seconds = (
        pd.to_numeric(parts[name].str.replace(",", ".")).fillna(0)
        for name in ("days", "hours", "minutes", "seconds")
    )
    total = (days * DAY + hours * HOUR + minutes * 60 + seconds).where(parts["hours"].notna())
    return total.mask(parts["minus"] == "-", -total).astype(float)


def are_minutes_and_seconds(cells: pd.Series, unit: str) -> bool:
    """Whether the header's `unit` says that cells such as 26:30 are mm:ss, and not hh:mm."""
    return unit.lower() in _MINUTES_FIRST and bool(cells.str.count(":").max() == 1)
