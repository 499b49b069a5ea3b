"""The totals of a partitioned table, and its rows written out."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from fifa_dash import phrasing
from fifa_dash.arrays import Floats, Ints
from fifa_dash.data.dataset import Dataset
from fifa_dash.drift.stream import Coding
from fifa_dash.errors import InputError
from fifa_dash.groups.shapes import Definition
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.tasks import Totalling, Writing
from fifa_dash.remedies.correction.corrector import Corrector
from fifa_dash.remedies.indecision.deciding import Decider
from fifa_dash.writing import PathLike

EVERY_ROW = "All rows"


@dataclass(frozen=True, eq=False)
class Whole:
    """All partitions of a table, and the analysed sample of it."""

    partitions: Partitions
    dataset: Dataset
    #: Where each row of the sample stands in the whole.
    positions: Ints
    #: By the text of a group's definition, so that no group is counted twice.
    _sums: dict[str, Floats] = field(default_factory=dict)

    def totals(self, groups: Mapping[str, Definition]) -> pd.DataFrame:
        if (
            new := {repr(e): e for e in groups.values() if repr(e) not in self._sums}
        ) or not self._sums:
            sums = np.sum(
                self.partitions.map(Totalling(Coding.of(self.dataset), list(new.values()))), axis=0
            )
            self._sums.update(zip([*new, EVERY_ROW], sums, strict=True))
        size, error, loss = np.transpose(
            [self._sums[key] for key in (*map(repr, groups.values()), EVERY_ROW)]
        )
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
        outcome, totals = self.dataset.outcome, self.totals(groups)
        return {
            line["name"]: f"In the whole table: {phrasing.count(line['size'], 'row')}, "
            f"{outcome.loss_name} {outcome.show_loss(line['loss'])}"
            + f", {phrasing.percent(line['loss_share'])} of the loss"
            * (line["name"] != EVERY_ROW)
            for line in totals.to_dict("records")
        }


def write_rows(
    partitions: Partitions,
    dataset: Dataset,
    groups: Mapping[str, Definition],
    correcting: tuple[Corrector | None, Decider | None],
    path: PathLike,
) -> int:
    """The folder gets its name only once it is complete."""
    folder = Path(path).expanduser().resolve()
    if folder.exists() or (partitions.folder and folder.is_relative_to(partitions.folder)):
        raise InputError(f"Give a new folder outside the one that is read; got {path}.")
    try:
        draft = Path(tempfile.mkdtemp(".part", f".{folder.name}-", folder.parent))
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from error
    try:
        (inner := draft / folder.name).mkdir()
        rows = sum(partitions.map(Writing(Coding.of(dataset), groups, *correcting, inner)))
        # A worker that was killed leaves the file that it had begun.
        for file in inner.glob(".*.part"):
            file.unlink()
        inner.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return rows
