"""What is done to each partition, with the code that serves a table in memory."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.formatting import count
from fifa_dash._utils.writing import atomic_write
from fifa_dash.data.outcome.building import outlier_notes
from fifa_dash.data.outcome.tasks import Measure
from fifa_dash.data.variables import Variable
from fifa_dash.explain.rows import group_names
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.drift.answers import COUNTS
from fifa_dash.features.drift.coding import Coding, times_in
from fifa_dash.features.drift.measures import Binning, counts_in
from fifa_dash.features.drift.periods import calendar_starts, on_the_clock
from fifa_dash.features.drift.spikes import TOTALS, error_terms
from fifa_dash.features.drift.stream import Stream
from fifa_dash.features.indecision.deciding import Decider, Tally, corrected_columns
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.io.grid import unique_names
from fifa_dash.partitions.table import Part

Groups = Mapping[str, Definition]
Notes = Sequence[str]
#: How the columns that `Counting` gives per period add up. Wild errors are not in the last two.
PERIOD_TOTALS = TOTALS | dict.fromkeys([*COUNTS, "usual_rows", "usual_sum"], "sum")


@dataclass(frozen=True, eq=False)
class Totalling:
    """A line per group and a last for all rows: the count, and the summed error and loss.

    With notes on wild errors, which the sample may have missed.
    """

    coding: Coding
    definitions: list[Definition]

    def __call__(self, part: Part) -> tuple[Floats, Notes]:
        needed = self.coding.columns_for([v for d in self.definitions for v in d.variables])
        stream, kept = _read(self.coding, part, needed)
        scored = kept & stream.scored
        members = [*(each.contains(stream.rows) & scored for each in self.definitions), scored]
        outcome, rows, total = stream.outcome, np.flatnonzero(scored), stream.outcome.total
        sums = [[m.sum(), total(outcome.error, m), total(outcome.loss, m)] for m in members]
        return np.array(sums), outlier_notes(outcome.take(rows), stream.positions[rows])


@dataclass(frozen=True, eq=False)
class Counting:
    """Each variable's counts per bin, in the reference and later; and the errors per period."""

    coding: Coding
    #: Those of the analysis that the table has.
    columns: list[Variable]
    bins: Mapping[Variable, Binning]
    measure: Measure
    #: Larger errors in the reference do not count towards its usual one.
    wild_size: float
    spike_size: float
    #: The first and the last time of the reference; or its rows, if there is no time.
    #: A new table holds no reference.
    ends: tuple[float, float] | None
    #: A length of the calendar with its zone and origin, or else a number of rows or of the
    #: time column's units.
    period: str | float
    zone: str | None
    origin: float

    def __call__(self, part: Part) -> tuple[list[Ints], pd.DataFrame]:
        stream, kept = _read(self.coding, part, self.columns)
        scored = kept & stream.scored
        clock = self.coding.clock
        along: Floats = times_in(stream.rows, clock) if clock else stream.positions * 1.0
        first, last = self.ends or (np.inf, -np.inf)
        is_later = along > last
        is_reference = (along >= first) & ~is_later
        # An analysis takes only rows with a truth, and a new table may have none yet.
        sides = (scored & is_reference, (scored if self.ends else kept) & is_later)
        counts = [
            np.array([counts_in(bins, stream.values_of(variable)[side]) for side in sides])
            for variable, bins in self.bins.items()
        ]
        terms = error_terms(stream.outcome, scored, self.measure, self.spike_size)
        is_usual = scored & (terms["largest"] <= self.wild_size)
        terms = terms.assign(
            asked=stream.asked,
            unanswered=stream.unanswered,
            usual_rows=is_usual,
            usual_sum=terms["sum"].where(is_usual, 0),
        )
        # A later period with no truth at all is listed too, since the alarm is blind there.
        rows = kept & (is_reference | is_later)
        if isinstance(self.period, str):
            clock_times = on_the_clock(along[rows], stream, self.zone)
            keys = calendar_starts(clock_times, self.period, self.origin)
        else:
            keys = self.origin + (along[rows] - self.origin) // self.period * self.period
        return counts, terms[rows].groupby([is_later[rows], keys]).agg(PERIOD_TOTALS)


@dataclass(frozen=True, eq=False)
class Writing:
    """The partition as it is, with each row's groups and any correction."""

    coding: Coding
    groups: Groups
    corrector: Corrector | None
    decider: Decider | None
    folder: Path

    def __call__(self, part: Part) -> tuple[Tally, Notes]:
        tally, notes = Tally(len(part.table)), list[str]()
        if part.table.empty:
            return tally, notes
        needed = [variable for each in self.groups.values() for variable in each.variables]
        rows = self.coding.encoder.take(part.table, needed)
        kept = ~(rows.left_out() | rows.is_empty)
        members = {name: each.contains(rows) & kept for name, each in self.groups.items()}
        added = pd.DataFrame({"groups": group_names(members, len(part.table))})
        if self.corrector:
            lines, tally, notes = corrected_columns(self.corrector, self.decider, part.table)
            added = added.join(lines.reset_index(drop=True))
        own = _as_arrow(rows.table) if part.stored is None else part.stored
        both = (own, _as_arrow(added))
        names = unique_names(name for each in both for name in each.column_names)
        with atomic_write(self.folder / f"rows-{part.start:012}.parquet") as stream:
            pq.write_table(pa.table([cells for each in both for cells in each], names), stream)
        return tally, list(dict.fromkeys([*rows.notes, *notes]))


def gathered(notes: Sequence[Notes]) -> list[str]:
    """From each partition's notes. Those on one subject are told once."""
    alike: dict[str, list[str]] = {}
    for note in chain(*notes):
        alike.setdefault(_subject(note), []).append(note)
    return [
        f"In {'the first of ' * bool(more)}{count(1 + len(more), 'partition')}: {first}"
        for first, *more in alike.values()
    ]


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(table, preserve_index=False)


def _subject(note: str) -> str:
    """Its words up to the first colon or bracket, less the figures.

    >>> _subject("In 1,200 rows, 'tank 2' has a value that is new: 'B'.")
    "In  'tank 2' has a value that is new"
    """
    return re.sub(r"('[^']*')|-?\d[\d,.]*(?: (?:row|error)s?,?)?|[:(].*", r"\1", note)


def _read(coding: Coding, part: Part, needed: Collection[Variable]) -> tuple[Stream, Mask]:
    """With the rows that meet no condition for leaving rows out."""
    rows = coding.encoder.take(part.table, needed)
    stream = coding.stream(rows, part.start + np.arange(rows.size))
    return stream, ~rows.left_out(by_truth=True)
