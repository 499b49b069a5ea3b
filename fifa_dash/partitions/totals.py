"""Each group's totals over a partitioned table, and its rows written out."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fifa_dash._utils import writing
from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, percent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.outcome.building import outlier_notes
from fifa_dash.explain.rows import group_names
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.drift.stream import StreamEncoder
from fifa_dash.features.indecision.deciding import CorrectionCounts, Decider, corrected_columns
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.io.grid import unique_names
from fifa_dash.partitions.table import Partition, Partitions

ALL_ROWS = "All rows"


@dataclass(frozen=True, eq=False)
class SampledTable:
    """A partitioned table, and the `dataset` that was sampled from it."""

    size: int
    #: The size of the sample that was asked for.
    asked: int
    dataset: Dataset
    #: The rows, the summed error and the summed loss, by definition. None stands for all rows.
    sums: dict[Region | None, tuple[float, float, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: The partitions, and the sample's positions in them. A saved analysis has only the sums.
    source: tuple[Partitions, Ints] | None = None

    @property
    def sampling(self) -> str:
        """A phrase that describes the sample, or "" if it holds every row."""
        rows = self.dataset.table_size
        return f"a sample of {rows:,} of the {count(self.size, 'row')}" if rows < self.size else ""

    def beside(self, notes: tuple[str, ...]) -> tuple[str, ...]:
        """Add the notes on the whole table to the sample's `notes`."""
        if not self.sampling:
            return notes
        first = f"Groups are found, judged and drawn on {self.sampling}."
        return (f"{first} Only figures for the whole table count them all.", *notes, *self.notes)

    @property
    def partitions(self) -> Partitions:
        return self.reach()[0]

    def reach(self) -> tuple[Partitions, Ints]:
        """Return the `source`, or raise an `InputError` if there is none."""
        if self.source is None:
            raise InputError("A saved analysis cannot reach its partitions. Analyse them again.")
        return self.source

    def totals(self, groups: Mapping[str, Region]) -> pd.DataFrame:
        """Return one row per group. Without the partitions, those never counted are left out."""
        new = [each for each in dict.fromkeys(groups.values()) if each not in self.sums]
        if not self.sums or (new and self.source):
            task = partial(_sum_partition, StreamEncoder.of(self.dataset), new)
            parts, notes = zip(*self.partitions.map(task), strict=True)
            sums, self.notes[:] = np.sum(parts, axis=0), _merge_notes(notes)
            self.sums.update(zip([*new, None], map(tuple, sums.tolist()), strict=True))
        groups = {name: each for name, each in groups.items() if each in self.sums}
        size, error, loss = np.transpose([self.sums[key] for key in (*groups.values(), None)])
        rest = size[-1] - size
        return pd.DataFrame(
            {
                "name": [*groups, ALL_ROWS],
                "size": size.astype(int),
                "error": error / np.where(size, size, np.nan),
                "loss": loss / np.where(size, size, np.nan),
                "rest_loss": (loss[-1] - loss) / np.where(rest, rest, np.nan),
                "loss_share": loss / (loss[-1] or 1),
            }
        )

    def sentences(self, groups: Mapping[str, Region]) -> dict[str, str]:
        """Describe each group's totals, by its name."""
        if not (self.sums or self.source):
            return {}
        outcome = self.dataset.outcome
        return {
            each["name"]: f"In the whole table: {count(each['size'], 'row')}, "
            f"{outcome.loss_name} {outcome.show_loss(each['loss'])}"
            + ("" if each["name"] == ALL_ROWS else f", {percent(each['loss_share'])} of the loss")
            for each in self.totals(groups).to_dict("records")
        }


def write_rows(
    partitions: Partitions,
    dataset: Dataset,
    groups: Mapping[str, Region],
    correcting: tuple[Corrector | None, Decider | None],
    path: writing.PathLike,
) -> list[str]:
    """Write a Parquet file per partition. The folder gets its name only once it is complete."""
    folder = writing.check_new_folder(path, [partitions.folder.root] if partitions.folder else [])
    with writing.reporting_write_errors(path), writing.temporary_path(folder.parent) as draft:
        draft.mkdir()
        task = partial(_write_partition, Encoder.of(dataset), groups, *correcting, draft)
        counts, notes = zip(*partitions.map(task), strict=True)
        # A worker that was killed leaves the file that it had begun.
        writing.remove_stale_temp_files(draft)
        draft.rename(folder)
    total = CorrectionCounts(*map(sum, zip(*counts, strict=True)))
    corrected = [str(total)] if correcting[0] else []
    return [f"Wrote {count(total.rows, 'row')} to {path}.", *corrected, *_merge_notes(notes)]


def _sum_partition(
    encoder: StreamEncoder, definitions: list[Region], part: Partition
) -> tuple[Floats, Sequence[str]]:
    """Sum each group and then all rows, with notes on outliers that the sample may have missed."""
    needed = encoder.columns_for([v for each in definitions for v in each.variables])
    stream, kept = encoder.encode_partition(part.table, part.start, needed)
    scored = kept & stream.scored
    members = [*(each.contains(stream.rows) & scored for each in definitions), scored]
    outcome, rows, total = stream.outcome, np.flatnonzero(scored), stream.outcome.total
    sums = [[m.sum(), total(outcome.error, m), total(outcome.loss, m)] for m in members]
    return np.array(sums), outlier_notes(outcome.take(rows), stream.positions[rows])


def _write_partition(
    encoder: Encoder,
    groups: Mapping[str, Region],
    corrector: Corrector | None,
    decider: Decider | None,
    folder: Path,
    part: Partition,
) -> tuple[CorrectionCounts, Sequence[str]]:
    """Write the partition's own columns, then each row's groups and any correction."""
    counts, notes = CorrectionCounts(len(part.table)), list[str]()
    if part.table.empty:
        return counts, notes
    rows = encoder.take(part.table, [v for each in groups.values() for v in each.variables])
    kept = ~(rows.left_out() | rows.is_empty)
    members = {name: each.contains(rows) & kept for name, each in groups.items()}
    added = pd.DataFrame({"groups": group_names(members, len(part.table))})
    if corrector:
        columns, counts, notes = corrected_columns(corrector, decider, part.table)
        added = added.join(columns.reset_index(drop=True))
    as_arrow = partial(pa.Table.from_pandas, preserve_index=False)
    both = (as_arrow(rows.table) if part.stored is None else part.stored, as_arrow(added))
    names = unique_names(name for each in both for name in each.column_names)
    with writing.atomic_write(folder / f"rows-{part.start:012}.parquet") as file:
        pq.write_table(pa.table([cells for each in both for cells in each], names), file)
    return counts, list(dict.fromkeys([*rows.notes, *notes]))


def _merge_notes(notes: Sequence[Sequence[str]]) -> list[str]:
    """Merge the partitions' notes, and keep the first of those on each subject."""
    alike: dict[str, list[str]] = {}
    for note in chain(*notes):
        alike.setdefault(_subject(note), []).append(note)
    return [
        f"In {'the first of ' if more else ''}{count(1 + len(more), 'partition')}: {first}"
        for first, *more in alike.values()
    ]


def _subject(note: str) -> str:
    """Return a note's words up to the first colon or bracket, without its figures.

    >>> _subject("In 1,200 rows, 'tank 2' has a value that is new: 'B'.")
    "In  'tank 2' has a value that is new"
    """
    return re.sub(r"('[^']*')|-?\d[\d,.]*(?: (?:row|error)s?,?)?|[:(].*", r"\1", note)
