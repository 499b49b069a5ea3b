"""What is done to each partition, with the code that serves a table in memory."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.data.grid import unique_names
from fifa_dash.data.variables import Variable
from fifa_dash.drift.alarm import Measure
from fifa_dash.drift.coding import Coding
from fifa_dash.drift.measures import Binning, counts_in
from fifa_dash.drift.periods import calendar_starts, on_the_clock
from fifa_dash.drift.stream import Stream
from fifa_dash.explain.rows import group_names
from fifa_dash.groups.shapes import Definition
from fifa_dash.remedies.correction.corrector import Corrector
from fifa_dash.remedies.indecision.deciding import Decider, corrected_columns
from fifa_dash.writing import replacing

Groups = Mapping[str, Definition]


@dataclass(frozen=True, eq=False)
class Totalling:
    """A line per group and a last for all rows: the count, and the summed error and loss."""

    coding: Coding
    definitions: list[Definition]

    def __call__(self, part: pd.DataFrame, start: int) -> Floats:
        stream, scored = _read(
            self.coding, part, start, [v for d in self.definitions for v in d.variables]
        )
        members = [*(each.contains(stream.rows) & scored for each in self.definitions), scored]
        error, loss = stream.outcome.error, stream.outcome.loss
        return np.array([[rows.sum(), error[rows].sum(), loss[rows].sum()] for rows in members])


@dataclass(frozen=True, eq=False)
class Counting:
    """Each variable's counts per bin, in the reference and later; and the errors per period."""

    coding: Coding
    bins: Mapping[Variable, Binning]
    measure: Measure
    #: Larger errors in the reference do not count towards its usual one.
    wild_size: float
    #: The first and the last time of the reference; or its rows, if there is no time.
    ends: tuple[float, float]
    #: A length of the calendar with its zone and origin, or else a number of rows.
    period: str | int
    zone: str | None
    origin: float

    def __call__(self, part: pd.DataFrame, start: int) -> tuple[list[Ints], pd.DataFrame]:
        stream, scored = _read(self.coding, part, start, self.bins)
        along: Floats = (
            stream.positions * 1.0
            if self.coding.clock is None
            else stream.rows.values_of(self.coding.clock)
        )
        is_later = along > self.ends[1]
        sides = (scored & (along >= self.ends[0]) & ~is_later, scored & is_later)
        counts = [
            np.array([counts_in(bins, stream.values_of(variable)[side]) for side in sides])
            for variable, bins in self.bins.items()
        ]
        is_tame = np.abs(stream.outcome.error) <= self.wild_size
        # A later period with no truth at all is listed too, since the alarm is blind there.
        rows = (sides[0] & is_tame) | is_later
        if isinstance(self.period, int):
            keys = along[rows] // self.period * self.period
        else:
            keys = calendar_starts(
                on_the_clock(along[rows], stream, self.zone), self.period, self.origin
            )
        terms = pd.Series(np.where(scored, self.measure.terms(stream.outcome), np.nan)[rows])
        return counts, terms.groupby([is_later[rows], keys]).agg(["count", "sum"])


@dataclass(frozen=True, eq=False)
class Writing:
    """The partition as it is, with each row's groups and any correction. Gives its rows."""

    coding: Coding
    groups: Groups
    corrector: Corrector | None
    decider: Decider | None
    folder: Path

    def __call__(self, part: pd.DataFrame, start: int) -> int:
        if part.empty:
            return 0
        needed = [variable for each in self.groups.values() for variable in each.variables]
        rows = self.coding.intake.take(part, needed)
        kept = ~rows.left_out()
        members = {name: each.contains(rows) & kept for name, each in self.groups.items()}
        added = pd.DataFrame({"groups": group_names(members, len(part))})
        if self.corrector:
            lines, _ = corrected_columns(self.corrector, self.decider, part)
            added = added.join(lines.reset_index(drop=True))
        table = pd.concat([rows.table, added], axis=1)
        with replacing(self.folder / f"rows-{start:012}.parquet") as stream:
            table.set_axis(unique_names(table.columns), axis=1).to_parquet(stream, index=False)
        return len(part)


def _read(
    coding: Coding, part: pd.DataFrame, start: int, needed: Collection[Variable]
) -> tuple[Stream, Mask]:
    """With the rows that an analysis would have taken."""
    rows = coding.intake.take(part, coding.columns_for(needed))
    stream = coding.stream(rows, start + np.arange(rows.size))
    return stream, stream.scored & ~rows.left_out(by_truth=True)
