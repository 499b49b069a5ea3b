"""Cut a stream into days, batches or the like."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
_LENGTH = re.compile(r"(\d+(?:\.\d+)?) ?(s|sec|second|min|minute|h|hour|d|day|w|week)s?", re.I)
_SECONDS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True, eq=False)
class Periods:
    """Those that hold a row, in the order of time."""

    #: Per row of the stream, its period; or -1, if it has no time or no batch.
    of_row: Ints
    #: The rows period by period, and where each period starts among them.
    order: Ints
    starts: Ints
    labels: list[str]
    #: Where each lies along the axis of a figure.
    axis: Variable
    places: Floats
    noun: str

    @classmethod
    def of(cls, stream: Stream, period: int | str, zone: str | None) -> Periods:
        order, is_dated = stream.order, bool(stream.time and stream.time[0].kind == "date")
        axis, along = stream.time or (Variable("row"), stream.positions + 1.0)
        along = on_the_clock(along, stream, zone) if is_dated else along
        keys: Floats | Ints
        if isinstance(period, int):
            keys, noun = np.arange(len(order)) // period, "batch"
        elif is_dated and is_length(period):
            keys = calendar_starts(along[order], period.lower())
            noun = period.lower() if period.lower() in CALENDAR else "period"
        else:
            order, keys, batch = _batches(stream, period)
            noun = "batch"
        numbers, distinct = pd.factorize(keys, sort=True)
        if len(distinct) > MOST_PERIODS:
            raise InputError(
                f"That gives {len(distinct):,} periods, and the most is {MOST_PERIODS:,}. "
                "Choose a longer period."
            )
        order = order[np.argsort(numbers, kind="stable")]
        starts = np.append(0, np.bincount(numbers).cumsum())
        firsts, lasts = order[starts[:-1]], order[starts[1:] - 1]
        if noun != "batch":
            places, labels = distinct, _calendar_labels(distinct, noun)
        elif isinstance(period, str):
            places, labels = along[firsts], list(map(batch, firsts))
        else:
            places = along[firsts]
            digits = 12 if is_dated else _digits_to_tell(places)
            ends = zip(places, along[lasts], strict=True)
            what = "" if is_dated else f"{axis.readable} " if stream.time else "rows "
            labels = [f"{what}{axis.show(a, digits)} to {axis.show(b, digits)}" for a, b in ends]
        of_row = np.full(stream.size, -1)
        of_row[order] = np.sort(numbers)
        return cls(of_row, order, starts, labels, axis, places, noun)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def rows_of(self, periods: Sequence[int] | Ints) -> Mask:
        return np.isin(self.of_row, periods) & (self.of_row >= 0)

    def grouping(self, rows: Mask) -> Grouping:
        rows = rows & (self.of_row >= 0)
        return Grouping(rows, self.of_row[rows], len(self))

    def counts(self, rows: Mask) -> Any:
        return np.bincount(self.grouping(rows).codes, minlength=len(self))


def usual_period(stream: Stream, zone: str | None) -> int | str:
    """The day if it holds rows enough to judge, or else the nearest length that does."""
    size, outcome, measure = len(stream.order), stream.outcome, stream.outcome.measures[0]
    # An error rate says little until a few errors are to be expected.
    least = max(8, 4 / max(measure.of(outcome), 0.01)) if measure.is_rate else 8
    if stream.time and stream.time[0].kind == "date":
        clock = on_the_clock(stream.time[1], stream, zone)[stream.order]
        for length in ("day", "week", "month", "hour"):
            sizes = np.bincount(pd.factorize(calendar_starts(clock, length))[0])
            if 8 <= len(sizes) <= 4_000 and np.median(sizes) >= least:
                return length
    round_sizes = np.outer(10 ** np.arange(9), [1, 2, 5]).ravel()
    wanted = round_sizes[np.searchsorted(round_sizes, max(least, 20, size / 200))]
    return int(min(wanted, max(size // 8, 1)))


def is_length(period: str) -> bool:
    return period.lower() in CALENDAR or bool(seconds_in(period))


def seconds_in(length: str) -> float | None:
    """
    >>> seconds_in("8h"), seconds_in("5 days"), seconds_in("4 min"), seconds_in("4 months")
    (28800.0, 432000.0, 240.0, None)
    """
    found = _LENGTH.fullmatch(length.strip())
    return float(found[1]) * _SECONDS[found[2][0].lower()] if found else None


def on_the_clock(times: Floats, stream: Stream, zone: str | None) -> Floats:
    """As the plant's clock shows them, so that a day ends at its midnight."""
    if stream.zone is None:
        return times
    moments = pd.to_datetime(times, unit="s", utc=True).tz_convert(zone or stream.zone)
    return (moments.tz_localize(None) - pd.Timestamp("1970")).total_seconds().to_numpy()


def calendar_starts(clock: Floats, length: str, origin: float | None = None) -> Floats:
    if length in ("month", "year"):
        moments = np.floor(clock).astype("int64").astype("datetime64[s]")
        return (
            moments.astype(f"datetime64[{length[0].upper()}]").astype(moments.dtype).astype(float)
        )
    step = seconds_in(length) or _SECONDS[length[0]]
    # Weeks start on Monday, and other lengths at the first midnight.
    origin = clock.min() // DAY * DAY if origin is None else origin
    origin = 4 * DAY if length == "week" else origin
    return origin + (clock - origin) // step * step


def _digits_to_tell(places: Floats) -> int:
    """Excel's times of one day differ only from their sixth digit on.

    >>> _digits_to_tell(np.array([1.0, 21, 41])), _digits_to_tell(np.array([45658.01, 45658.03]))
    (6, 8)
    """
    if not len(steps := np.diff(np.unique(places))):
        return 6
    return int(np.clip(np.ceil(np.log10(np.abs(places).max() / steps.min())) + 1, 6, 15))


def _calendar_labels(starts: Floats, noun: str) -> list[str]:
    clock = "%Y-%m-%d" + " %H:%M" * bool((starts % DAY).any()) + ":%S" * bool((starts % 60).any())
    pattern = {"week": "the week of %Y-%m-%d", "month": "%Y-%m", "year": "%Y"}.get(noun, clock)
    return pd.to_datetime(starts, unit="s").strftime(pattern).tolist()


def _batches(stream: Stream, name: str) -> tuple[Ints, Ints, Callable[[int], str]]:
    """The rows that have a batch, and for each the place at which its batch is complete."""
    if (column := matching_column(stream.columns, name)) is None:
        if is_length(name):
            raise InputError(
                f"A period of {name!r} needs a time column with dates. Without one, give a number "
                "of rows, or a column that names each row's batch."
            )
        raise InputError(
            "period must be hour, day, week, month, year, a length such as 8h, a number of rows, "
            f"or a column that names each row's batch; got {name!r}."
        )
    variable = Variable.of_labels(column, cells := stream.rows.cells(column))
    codes = variable.encode(cells)
    if not len(order := stream.order[~np.isnan(codes[stream.order])]):
        raise InputError(f"{column!r} is empty in all {count(stream.size, 'row')}.")
    ends = np.zeros(len(variable.categories), int)
    np.maximum.at(ends, batches := codes[order].astype(int), np.arange(len(order)))
    return order, ends[batches], lambda row: f"{column} {variable.show(codes[row])}"
