"""Units, as cells such as "12 kWh" state them, and durations such as "26:30"."""

import re
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fifa_dash.io.parsing import spread, without_gap_words

#: After a space, any short word may be a unit.
_ANY_UNIT = r"(?:1/)?(?:[^\W\d_]|[°‰])[\w°/·*^()%-]{0,11}\.?"
#: Straight after a number only these are, since 4A and 12b are codes and 7.png is a file.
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
#: Labels such as "200 mesh" repeat a few values, and measurements have more than this.
MOST_LABELS = 20
#: Cells in another unit are slips, and become gaps, while they are rarer than this share.
SLIPS = 0.05


def unit_of(cells: pd.Series, share: float = 1 - SLIPS) -> str:
    """The unit that follows more than this share of the column's numbers, or else ""."""
    amounts = filter(None, map(_AMOUNT.fullmatch, spread(cells).dropna().str.strip().tolist()))
    # Zero is the same in any unit, and is often written without one.
    found = [each for each in amounts if each["rest"] or not re.fullmatch(_ZERO, each["number"])]
    if not found:
        return ""
    ((unit, size),) = Counter(each["rest"].strip() for each in found).most_common(1)
    is_unit = any(
        _UNIT.fullmatch(each.string, each.start("rest"))
        for each in found
        if each["rest"].strip() == unit
    )
    return unit if is_unit and size > share * len(found) else ""


def without_unit(cells: pd.Series, unit: str) -> pd.Series:
    """The cells less their unit. A cell in another unit, or in none, becomes a gap."""
    has_it = cells.str.endswith(unit) | cells.str.fullmatch(_ZERO)
    return cells.str.removesuffix(unit).str.strip().where(has_it)


def stated_unit(text: str) -> str:
    """The unit in a cell of a line of units.

    >>> [stated_unit(each) for each in ("[m3/h]", "(°C)", "W/(m K)", "[-]", "Unit")]
    ['m3/h', '°C', 'W/(m K)', '', '']
    """
    unit = re.sub(r"^\[(.*)\]$|^\(([^()]*)\)$", r"\1\2", text).strip()
    says_nothing = without_gap_words(pd.Series([unit])).isna().all()
    return "" if says_nothing or unit.lower() in {"1", "unit", "units", "einheit"} else unit


def are_varied(cells: pd.Series) -> bool:
    """Whether the cells take too many values to be labels. A short table repeats hardly any."""
    distinct = cells.nunique()
    return bool(distinct > MOST_LABELS or distinct >= max(5, 0.8 * cells.count()))


def look_like_durations(cells: pd.Series) -> bool:
    """Whether most filled cells are written as hours and minutes."""
    glance = pa.array(without_gap_words(spread(cells)).dropna(), pa.large_string())
    return bool((pc.mean(pc.match_substring_regex(glance, _DURATION)).as_py() or 0) > 0.5)


def are_durations(cells: pd.Series) -> bool:
    """Whether cells that look like durations are neither times of day nor ratios such as 1:50."""
    if cells.str.contains(" day", regex=False).any():
        return True
    seconds = to_seconds(cells).dropna()
    is_clock = seconds.between(0, DAY).all() and (
        seconds.max() >= DAY - HOUR or str(cells.name).lower() in _CLOCK_NAMES
    )
    return are_varied(seconds) and not is_clock


def to_seconds(cells: pd.Series) -> pd.Series:
    """Read h:mm and h:mm:ss, also after a number of days. The rest becomes gaps."""
    parts = cells.str.extract(_DURATION)
    days, hours, minutes, seconds = (
        pd.to_numeric(parts[name].str.replace(",", ".")).fillna(0)
        for name in ("days", "hours", "minutes", "seconds")
    )
    total = (days * DAY + hours * HOUR + minutes * 60 + seconds).where(parts["hours"].notna())
    return total.mask(parts["minus"] == "-", -total).astype(float)


def counts_minutes(cells: pd.Series, stated: str) -> bool:
    """Whether the line of units makes minutes and seconds of cells such as 26:30."""
    return stated.lower() in _MINUTES_FIRST and bool(cells.str.count(":").max() == 1)
