"""The public `Detection`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.data.loading import load_dataset
from fifa_dash.data.positions import as_mask, positions_index
from fifa_dash.features.training_data import view
from fifa_dash.features.training_data.readings import OURS
from fifa_dash.features.training_data.scores import by_seed, f1_gain
from fifa_dash.features.training_data.validation import SELECTED, DetectorScores
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

if TYPE_CHECKING:
    from fifa_dash.features.training_data.result import TrainingData


@dataclass(frozen=True, eq=False, repr=False)
class Detection(Result):
    """Autoencoders trained on "all data" and on "selected data", scored on rows they never saw.

    Its figures are of the chosen rows, unless others are asked for.
    """

    selection: TrainingData
    #: Each cluster's rows, with a detector of their own as that of the selected data.
    every_cluster: DetectorScores
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    feature = "training_data"

    @property
    def base(self) -> TrainingData:
        return self.selection

    @cached_property
    def trial(self) -> DetectorScores:
        return self.every_cluster.of_cluster(self.selection.chosen_cluster)

    @cached_property
    def f1_gain(self) -> tuple[float, float]:
        """The 95% interval of what the selection adds to the F1."""
        return f1_gain(self.trial)

    @cached_property
    def statement(self) -> str:
        return view.detection_statement(self)

    def by_seed(self, rows: Any = None) -> pd.DataFrame:
        """Per `data` and `seed`: the confusion, precision, recall, F1, false-positive rate, AUC."""
        if rows is None:
            return self._by_seed.copy()
        readings, trial = self.selection.readings, self.every_cluster
        if not (picked := as_mask(rows, readings.frame)[readings.positions[trial.rows]]).any():
            raise InputError("None of these rows was scored.")
        return by_seed(trial, picked)

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """The means over the seeds, on the chosen rows or on a group, positions or a mask."""
        return self.by_seed(rows).drop(columns="seed").groupby("data").mean()

    def predictions(self, data: str = SELECTED) -> pd.DataFrame:
        """Per chosen row that was scored, from the first seed's autoencoders."""
        check_choice("data", data, self.trial.ratios)
        ratios = self.trial.ratios[data][0].astype(float)
        columns = dict(zip(OURS, (self.trial.is_ahead, ratios > 1, ratios), strict=True))
        return pd.DataFrame(columns, positions_index(self._positions)).sort_index()

    def analysis(self, data: str = SELECTED, *, progress: Progress = silent) -> Any:
        """The `Analysis` of where this detector fails, as for any other model."""
        readings, setup = self.selection.readings, self.selection.readings.setup
        own = readings.frame.table.drop(columns=list(OURS), errors="ignore")
        truth, prediction, ratio = OURS
        added = self.predictions(data).astype({truth: "boolean", prediction: "boolean"})
        frame = replace(
            readings.frame, table=own.join(added), title=f"{self.title}: detector on {data}"
        )
        category = readings.category.name
        sensors = [each.name for each in readings.sensors.variables]
        dataset = load_dataset(
            frame,
            truth=truth,
            prediction=prediction,
            task="classification",
            probabilities=(),
            inputs=[category, *sensors],
            context=[ratio],
            time=readings.time[0].name if readings.time else None,
            types=dict([*setup.types.items(), (category, "category")]),
            **{name: getattr(setup, name) for name in ("gaps", "names", "units", "id")},
        )
        analysis = self.selection.analyse(dataset, progress)
        analysis.store.configure(self.selection.plan)
        return analysis

    def frames(self) -> dict[str, pd.DataFrame]:
        return self.selection.frames() | {
            "detection": self.scores().reset_index(),
            "by_seed": self.by_seed(),
        }

    def facts(self) -> dict[str, Any]:
        return self.selection.facts() | {
            "statement": " ".join(self.statements()),
            "notes": [*self.selection.notes, *self.notes],
            "f1_gain": self.f1_gain,
        }

    def sections(self) -> list[Section]:
        own = Section("detection", "Does the choice help a detector?", view.detection_blocks(self))
        return [*self.selection.sections(), own]

    @cached_property
    def _by_seed(self) -> pd.DataFrame:
        return by_seed(self.trial, slice(None))

    @property
    def _positions(self) -> np.ndarray:
        return self.selection.readings.positions[self.trial.rows]
