"""The totals of a partitioned table, and its rows written out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import (
    PathLike,
    check_new_folder,
    remove_stale_temp_files,
    reporting_write_errors,
    temporary_path,
)
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.drift.coding import Coding
from fifa_dash.features.indecision.deciding import Decider, Tally
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.tasks import Totalling, Writing, gathered

EVERY_ROW = "All rows"


@dataclass(frozen=True, eq=False)
class Whole:
    """All partitions of a table, and the analysed sample of it."""

    size: int
    #: The rows that the sample was to have.
    asked: int
    dataset: Dataset
    #: The rows, the summed error and the summed loss, by definition. None stands for all rows.
    sums: dict[Definition | None, tuple[float, float, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: With where each row of the sample stands in them. A saved analysis has the sums alone.
    source: tuple[Partitions, Ints] | None = None

    @property
    def sampling(self) -> str:
        """Empty if the sample is the whole."""
        if (rows := self.dataset.table_size) >= self.size:
            return ""
        return f"a sample of {rows:,} of the {formatting.count(self.size, 'row')}"

    def beside(self, notes: tuple[str, ...]) -> tuple[str, ...]:
        """The sample's notes, with its own."""
        if not self.sampling:
            return notes
        first = (
            f"Groups are found, judged and drawn on {self.sampling}. "
            "Only figures for the whole table count them all."
        )
        return (first, *notes, *self.notes)

    @property
    def partitions(self) -> Partitions:
        return self._source[0]

    @property
    def positions(self) -> Ints:
        return self._source[1]

    @property
    def _source(self) -> tuple[Partitions, Ints]:
        if self.source is None:
            raise InputError("A saved analysis cannot reach its partitions. Analyse them again.")
        return self.source

    def totals(self, groups: Mapping[str, Definition]) -> pd.DataFrame:
        """Without the partitions, a group that was never counted has no line."""
        new = [each for each in dict.fromkeys(groups.values()) if each not in self.sums]
        if not self.sums or (new and self.source):
            totalling = Totalling(Coding.of(self.dataset), new)
            parts, notes = zip(*self.partitions.map(totalling), strict=True)
            sums, self.notes[:] = np.sum(parts, axis=0), gathered(notes)
            self.sums.update(zip([*new, None], map(tuple, sums.tolist()), strict=True))
        groups = {name: each for name, each in groups.items() if each in self.sums}
        size, error, loss = np.transpose([self.sums[key] for key in (*groups.values(), None)])
        rest = size[-1] - size
        return pd.DataFrame(
            {
                "name": [*groups, EVERY_ROW],
                "size": size.astype(int),
                "error": error / np.where(size, size, np.nan),
                "loss": loss / np.where(size, size, np.nan),
                "rest_loss": (loss[-1] - loss) / np.where(rest, rest, np.nan),
                "loss_share": loss / (loss[-1] or 1),
            }
        )

    def sentences(self, groups: Mapping[str, Definition]) -> dict[str, str]:
        if not (self.sums or self.source):
            return {}
        outcome, totals = self.dataset.outcome, self.totals(groups)
        return {
            line["name"]: f"In the whole table: {formatting.count(line['size'], 'row')}, "
            f"{outcome.loss_name} {outcome.show_loss(line['loss'])}"
            + f", {formatting.percent(line['loss_share'])} of the loss"
            * (line["name"] != EVERY_ROW)
            for line in totals.to_dict("records")
        }


def write_rows(
    partitions: Partitions,
    dataset: Dataset,
    groups: Mapping[str, Definition],
    correcting: tuple[Corrector | None, Decider | None],
    path: PathLike,
) -> list[str]:
    """The folder gets its name only once it is complete."""
    folder = check_new_folder(path, [partitions.folder.root] if partitions.folder else [])
    with reporting_write_errors(path), temporary_path(folder.parent) as draft:
        draft.mkdir()
        writing = Writing(Coding.of(dataset), groups, *correcting, draft)
        tallies, notes = zip(*partitions.map(writing), strict=True)
        # A worker that was killed leaves the file that it had begun.
        remove_stale_temp_files(draft)
        draft.rename(folder)
    tally = Tally(*map(sum, zip(*tallies, strict=True)))
    done = [f"Wrote {formatting.count(tally.rows, 'row')} to {path}."]
    return done + [str(tally)] * bool(correcting[0]) + gathered(notes)
