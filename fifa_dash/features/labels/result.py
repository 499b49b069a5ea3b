"""The public `Suspects`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import check_integer
from fifa_dash._utils.formatting import count, names
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.writing import PathLike
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import positions_index
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.features.labels import view
from fifa_dash.features.labels.quality import (
    MOST_EXAMINED,
    LabelQuality,
    check_classes,
    out_of_fold_probabilities,
)
from fifa_dash.features.patterns.items import checked_granularity
from fifa_dash.features.patterns.learning import MOST_ROWS
from fifa_dash.io.grid import unique_names
from fifa_dash.io.table_writers import write_rows
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result
from fifa_dash.stats.splits import Split, blocked_folds, quarters


@dataclass(frozen=True, eq=False, repr=False)
class Suspects(Result):
    """Rows whose true class may be wrong, the most doubted first. Nothing is relabelled."""

    dataset: Dataset
    quality: LabelQuality
    #: How many of the ranked rows are listed. None lists the clear suspects.
    most: int | None
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    feature = "labels"

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        split: Split | None,
        progress: Progress,
        most: int | None = None,
        granularity: object = None,
    ) -> Suspects:
        refusal = "Suspect labels are for classes, and this is a regression."
        outcome = dataset.outcome.as_classification(refusal)
        most, bins = _checked(most), checked_granularity(granularity)
        folds = blocked_folds(dataset, split or quarters(dataset))
        check_classes(labels := outcome.truth.astype(int))
        if (probabilities := _model_probabilities(outcome)) is None:
            progress("Fitting a logistic regression")
            probabilities = out_of_fold_probabilities(dataset.inputs, labels, folds)
        quality = LabelQuality.of(dataset.inputs, labels, probabilities, folds, bins, progress)
        frame, notes = dataset.frame, _notes(outcome, probabilities, quality)
        return cls(dataset, quality, most, frame.title, frame.files, notes)

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    @property
    def rows(self) -> np.ndarray:
        """The listed rows' positions in the table, the most doubted first."""
        return self.dataset.positions[self._listed]

    def first(self, most: int | str | None) -> Suspects:
        """Return the list at another length. None gives the clear suspects."""
        return replace(self, most=_checked(most))

    def table(self, rows: Any = None) -> pd.DataFrame:
        """Return the evidence for the listed rows, or those in a group, positions or a mask."""
        table = self.quality.table(self.dataset.outcome.variable.categories).loc[self._listed]
        is_among = self.dataset.members(rows)[table.index]
        return table.set_axis(positions_index(self.rows))[is_among]

    def export(self, path: PathLike, rows: Any = None) -> None:
        """Write the listed rows with their columns and evidence, as .csv, .xlsx or .parquet."""
        frame, table = self.dataset.frame, self._numbered(rows)
        own = frame.table.drop(columns=frame.embedded).iloc[table["row"] - 1]
        ours = unique_names([*own, *table])[own.shape[1] :]
        parts = [table.set_axis(ours, axis=1), own.reset_index(drop=True)]
        write_rows(pd.concat(parts, axis=1), path, self.files)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"suspects": self._numbered(None)}

    def sections(self) -> list[Section]:
        return [Section("labels", "Labels that may be wrong", view.blocks(self))]

    @property
    def _listed(self) -> Ints:
        return self.quality.rows[: self.most] if self.most else self.quality.suspects

    def _numbered(self, rows: Any) -> pd.DataFrame:
        table = self.table(rows)
        table.insert(1, "row", table.index + 1)
        return table.reset_index(drop=True)


def _checked(most: object) -> int | None:
    return None if most is None else check_integer("The number of suspects", most, 1)


def _model_probabilities(outcome: Classification) -> Floats | None:
    """Return the model's probabilities. Given only a confidence, other classes share the rest."""
    if outcome.probabilities is not None or outcome.confidence is None:
        return outcome.probabilities
    codes, confidence = np.arange(len(outcome.variable.categories)), outcome.confidence[:, None]
    is_known = np.isin(codes, outcome.prediction)
    rest = is_known * (1 - confidence) / max(is_known.sum() - 1, 1)
    return np.where(outcome.prediction[:, None] == codes, confidence, rest)


def _notes(
    outcome: Classification, probabilities: Floats, quality: LabelQuality
) -> tuple[str, ...]:
    notes, size = [], len(outcome.truth)
    if outcome.confidence is None:
        notes.append("The table has no probabilities, so those of a logistic regression serve.")
    if len(
        unknown := np.setdiff1d(outcome.truth, np.flatnonzero(np.nansum(probabilities, axis=0)))
    ):
        listed = names(map(outcome.variable.show, unknown))
        notes.append(f"The model does not know {listed}, so those rows are not checked.")
    if gaps := int(np.isnan(probabilities).any(axis=1).sum()):
        notes.append(f"Not checked, for lack of a probability: {count(gaps, 'row')}.")
    if len(quality.rows) == MOST_EXAMINED < size:
        notes.append(
            f"Of {size:,} rows, the {MOST_EXAMINED:,} with the least likely labels were checked."
        )
    if quality.is_sampled:
        notes.append(f"The patterns come from samples of {MOST_ROWS:,} rows.")
    return tuple(notes)
