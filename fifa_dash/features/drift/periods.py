"""Cut a stream into periods: by the calendar, by a number of rows, or by named batches."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.data.outcome.tasks import Grouping
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.stream import Stream
from fifa_dash.io.column_names import matching_column

HOUR, DAY = 3_600, 86_400
CALENDAR = ("hour", "day", "week", "month", "year")
MOST_PERIODS = 20_000
#: A default period holds at least this many rows, or the second figure if it is a number of rows.
FEWEST_IN_PERIOD, FEWEST_IN_BATCH = 8, 20
#: An error rate says little until a period expects this many errors, at no less than this rate.
EXPECTED_ERRORS, LEAST_RATE = 4, 0.01
#: The range in which a default keeps the number of periods, and its aim for a number of rows.
FEWEST_DEFAULT, MOST_DEFAULT, AIMED_BATCHES = 8, 4_000, 200
_LENGTH = re.compile(r"(\d+(?:\.\d+)?) ?(s|sec|second|min|minute|h|hour|d|day|w|week)s?", re.I)
_SECONDS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods of a stream that hold a row, in the order of time."""

    #: The settings by which the stream was cut.
    period: int | str
    zone: str | None
    #: Each row's period, or -1 if it has no time or no batch.
    of_row: Ints
    #: The rows sorted by period, and the index at which each period starts among them.
    order: Ints
    starts: Ints
    labels: list[str]
    #: The variable on a figure's horizontal axis, and each period's value of it.
    axis: Variable
    places: Floats
    noun: str

    @classmethod
    def of(cls, stream: Stream, period: int | str, zone: str | None) -> Periods:
        order, is_dated, noun = stream.order, stream.is_dated, "batch"
        axis, along = stream.time or (Variable("row"), stream.positions + 1.0)
        along = local_times(along, stream, zone) if is_dated else along
        keys: Floats | Ints
        if isinstance(period, int):
            keys = np.arange(len(order)) // period
        elif is_dated and _is_length(period):
            keys = calendar_starts(along[order], period.lower())
            noun = period.lower() if period.lower() in CALENDAR else "period"
        else:
            order, keys, label_of = _named_batches(stream, period)
        numbers, places = pd.factorize(keys, sort=True)
        if len(places) > MOST_PERIODS:
            raise InputError(
                f"That gives {len(places):,} periods, and the most is {MOST_PERIODS:,}. "
                "Choose a longer period."
            )
        order = order[np.argsort(numbers, kind="stable")]
        starts = np.append(0, np.bincount(numbers).cumsum())
        firsts, lasts = order[starts[:-1]], order[starts[1:] - 1]
        if noun != "batch":
            labels = _calendar_labels(places, noun)
        elif isinstance(period, str):
            places, labels = along[firsts], list(map(label_of, firsts))
        else:
            places = along[firsts]
            digits = 12 if is_dated else _distinct_digits(places)
            ends = zip(places, along[lasts], strict=True)
            what = "" if is_dated else f"{axis.readable} " if stream.time else "rows "
            labels = [f"{what}{axis.show(a, digits)} to {axis.show(b, digits)}" for a, b in ends]
        of_row = np.full(stream.size, -1)
        of_row[order] = np.sort(numbers)
        return cls(period, zone, of_row, order, starts, labels, axis, places, noun)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def grouping(self, rows: Mask) -> Grouping:
        rows = rows & (self.of_row >= 0)
        return Grouping(rows, self.of_row[rows], len(self))

    def counts(self, rows: Mask) -> Any:
        return np.bincount(self.grouping(rows).codes, minlength=len(self))


def default_period(stream: Stream, zone: str | None) -> int | str:
    """Return the first of day, week, month and hour that suits, or else a round number of rows."""
    size, measure, least = len(stream.order), stream.outcome.measures[0], float(FEWEST_IN_PERIOD)
    if measure.is_rate:
        least = max(least, EXPECTED_ERRORS / max(measure.of(stream.outcome), LEAST_RATE))
    if stream.time and stream.is_dated:
        times = local_times(stream.time[1], stream, zone)[stream.order]
        for length in ("day", "week", "month", "hour"):
            sizes = np.bincount(pd.factorize(calendar_starts(times, length))[0])
            if FEWEST_DEFAULT <= len(sizes) <= MOST_DEFAULT and np.median(sizes) >= least:
                return length
    round_sizes = np.outer(10 ** np.arange(9), [1, 2, 5]).ravel()
    wanted = round_sizes[round_sizes >= max(least, FEWEST_IN_BATCH, size / AIMED_BATCHES)][0]
    return int(min(wanted, max(size // FEWEST_DEFAULT, 1)))


def seconds_in(length: str) -> float | None:
    """Parse a length of time, or return None.

    >>> seconds_in("8h"), seconds_in("5 days"), seconds_in("4 min"), seconds_in("4 months")
    (28800.0, 432000.0, 240.0, None)
    """
    found = _LENGTH.fullmatch(length.strip())
    return float(found[1]) * _SECONDS[found[2][0].lower()] if found else None


def local_times(times: Floats, stream: Stream, zone: str | None) -> Floats:
    """Convert times with a zone to wall-clock times, so that a day ends at local midnight."""
    if stream.zone is None:
        return times
    moments = pd.to_datetime(times, unit="s", utc=True).tz_convert(zone or stream.zone)
    return (moments.tz_localize(None) - pd.Timestamp("1970")).total_seconds().to_numpy()


def calendar_starts(times: Floats, length: str, origin: float | None = None) -> Floats:
    """Round each local time down to the start of its period."""
    if length in ("month", "year"):
        moments = np.floor(times).astype("int64").astype("datetime64[s]")
        starts = moments.astype(f"datetime64[{length[0].upper()}]")
        return starts.astype(moments.dtype).astype(float)
    step = seconds_in(length) or _SECONDS[length[0]]
    # Weeks start on Monday, and other lengths at the first midnight.
    origin = times.min() // DAY * DAY if origin is None else origin
    origin = 4 * DAY if length == "week" else origin
    return origin + (times - origin) // step * step


def _is_length(period: str) -> bool:
    return period.lower() in CALENDAR or bool(seconds_in(period))


def _distinct_digits(places: Floats) -> int:
    """Return the digits that tell the values apart. Excel's times of one day need more than six.

    >>> _distinct_digits(np.array([1.0, 21, 41])), _distinct_digits(np.array([45658.01, 45658.03]))
    (6, 8)
    """
    if not len(steps := np.diff(np.unique(places))):
        return 6
    return int(np.clip(np.ceil(np.log10(np.abs(places).max() / steps.min())) + 1, 6, 15))


def _calendar_labels(starts: Floats, noun: str) -> list[str]:
    clock = " %H:%M:%S" if (starts % 60).any() else " %H:%M" if (starts % DAY).any() else ""
    patterns = {"week": "the week of %Y-%m-%d", "month": "%Y-%m", "year": "%Y"}
    return list(pd.to_datetime(starts, unit="s").strftime(patterns.get(noun, f"%Y-%m-%d{clock}")))


def _named_batches(stream: Stream, name: str) -> tuple[Ints, Ints, Callable[[int], str]]:
    """Return the rows that have a batch, the rank of their batch's last row, and a row's label."""
    if (column := matching_column(stream.columns, name)) is None:
        if _is_length(name):
            raise InputError(
                f"A period of {name!r} needs a time column with dates. Without one, give a number "
                "of rows, or a column that names each row's batch."
            )
        raise InputError(
            "period must be hour, day, week, month, year, a length such as 8h, a number of rows, "
            f"or a column that names each row's batch; got {name!r}.",
            option="period",
        )
    variable = Variable.of_labels(column, cells := stream.rows.cells(column))
    codes = variable.encode(cells)
    if not len(order := stream.order[~np.isnan(codes[stream.order])]):
        raise InputError(f"{column!r} is empty in all {count(stream.size, 'row')}.")
    ends = np.zeros(len(variable.categories), int)
    np.maximum.at(ends, batches := codes[order].astype(int), np.arange(len(order)))
    return order, ends[batches], lambda row: f"{column} {variable.show(codes[row])}"
