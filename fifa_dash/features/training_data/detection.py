"""The public `Detection`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.data.frames import as_mask, positions_index
from fifa_dash.data.loading import load_dataset
from fifa_dash.features.training_data import view
from fifa_dash.features.training_data.detector import SELECTED, DetectorScores
from fifa_dash.features.training_data.readings import DETECTOR_COLUMNS
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

if TYPE_CHECKING:
    from fifa_dash.features.training_data.result import TrainingData


@dataclass(frozen=True, eq=False, repr=False)
class Detection(Result):
    """Autoencoders trained on "all data" and on "selected data", scored on rows they never saw.

    The metrics describe the chosen rows, unless other rows are given.
    """

    selection: TrainingData
    #: Of every cluster. A row's "selected data" is its own cluster.
    all_scores: DetectorScores
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    feature = "training_data"

    @property
    def base(self) -> TrainingData:
        return self.selection

    @cached_property
    def trial(self) -> DetectorScores:
        return self.all_scores.take(self.all_scores.clusters == self.selection.chosen_cluster)

    @cached_property
    def f1_gain(self) -> tuple[float, float]:
        """The 95% interval of what the selection adds to the F1."""
        return self.trial.f1_gain()

    @cached_property
    def statement(self) -> str:
        return view.detection_statement(self)

    def by_seed(self, rows: Any = None) -> pd.DataFrame:
        """Return the confusion counts and the metrics for each `data` and `seed`."""
        if rows is None:
            return self.trial.by_seed.copy()
        picked = as_mask(rows, self.selection.readings.frame)[self.all_scores.positions]
        if not picked.any():
            raise InputError("None of these rows was scored.")
        return self.all_scores.take(picked).by_seed

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """Return the means over the seeds, on the chosen rows or a group, positions or a mask."""
        return self.by_seed(rows).drop(columns="seed").groupby("data").mean()

    def predictions(self, data: str = SELECTED) -> pd.DataFrame:
        """Return the first seed's label, alarm and error ratio for each scored, chosen row."""
        check_choice("data", data, (scores := self.trial).ratios)
        ratios = scores.ratios[data][0].astype(float)
        columns = dict(zip(DETECTOR_COLUMNS, (scores.is_ahead, ratios > 1, ratios), strict=True))
        return pd.DataFrame(columns, positions_index(scores.positions)).sort_index()

    def analysis(self, data: str = SELECTED, *, progress: Progress = silent) -> Any:
        """Return the `Analysis` of where this detector fails, as for any other model."""
        readings, setup = self.selection.readings, self.selection.readings.setup
        own = readings.frame.table.drop(columns=list(DETECTOR_COLUMNS), errors="ignore")
        truth, prediction, ratio = DETECTOR_COLUMNS
        added = self.predictions(data).astype({truth: "boolean", prediction: "boolean"})
        category, title = readings.category.name, f"{self.title}: detector on {data}"
        dataset = load_dataset(
            replace(readings.frame, table=own.join(added), title=title),
            truth=truth,
            prediction=prediction,
            task="classification",
            probabilities=(),
            inputs=[category, *readings.sensors.places],
            context=[ratio],
            time=readings.time[0].name if readings.time else None,
            types=dict([*setup.types.items(), (category, "category")]),
            **{name: getattr(setup, name) for name in ("gaps", "names", "units", "id")},
        )
        analysis = self.selection.analyse(dataset, progress)
        analysis.store.configure(self.selection.plan)
        return analysis

    def frames(self) -> dict[str, pd.DataFrame]:
        own = {"detection": self.scores().reset_index(), "by_seed": self.by_seed()}
        return self.selection.frames() | own

    def facts(self) -> dict[str, Any]:
        own = {"notes": [*self.selection.notes, *self.notes], "f1_gain": self.f1_gain}
        return self.selection.facts() | super().facts() | own

    def sections(self) -> list[Section]:
        own = Section("detection", "Does the choice help a detector?", view.detection_blocks(self))
        return [*self.selection.sections(), own]
