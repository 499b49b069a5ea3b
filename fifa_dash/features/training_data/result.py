"""The public `TrainingData`, a choice of categories, and the `Detection` that tests it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import names
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import PathLike
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Frame, as_mask, positions_index
from fifa_dash.data.loading import load_dataset
from fifa_dash.data.setup import Setup
from fifa_dash.features.training_data import view
from fifa_dash.features.training_data.detector import SELECTED, DetectorScores
from fifa_dash.features.training_data.readings import DETECTOR_COLUMNS, Readings
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.features.training_data.similarity import OutlierTest, Similarity
from fifa_dash.io.table_writers import write_rows
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

Analyse = Callable[[Dataset, Progress], Any]


@dataclass(frozen=True, eq=False, repr=False)
class TrainingData(Result):
    """Which categories behave alike in normal running, and so belong in one training set."""

    similarity: Similarity
    #: Any columns that were guessed are filled in.
    settings: SelectionSettings
    #: Makes an `Analysis`. It is passed in, since this layer must not import that one.
    analyse: Analyse
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    feature = "training_data"

    def __post_init__(self) -> None:
        _ = self.chosen  # Refuses a wrong `choose` at once.

    @classmethod
    def of(
        cls,
        frame: Frame,
        setup: Setup,
        given: SelectionSettings,
        analyse: Analyse,
        progress: Progress,
    ) -> TrainingData:
        readings = Readings.of(frame, setup, given)
        similarity = Similarity.of(readings, given.components, progress)
        settings = replace(given, category=readings.category.name, event=readings.event or "")
        notes = (*readings.notes, *similarity.notes())
        return cls(similarity, settings, analyse, frame.title, frame.files, notes)

    @property
    def used_settings(self) -> SelectionSettings:
        return self.settings

    def is_of(self, dataset: Dataset) -> bool:
        return self.readings.frame is dataset.frame

    @property
    def readings(self) -> Readings:
        return self.similarity.readings

    @property
    def cut(self) -> float:
        """The distance up to which categories join one cluster."""
        return self.settings.cut or self.similarity.default_cut

    @property
    def widest_cut(self) -> float:
        """The cut in the tree's widest gap. It is the default, unless that gap could be noise."""
        return self.similarity.widest_cut

    @cached_property
    def clusters(self) -> Ints:
        return self.similarity.clusters(self.cut)

    @cached_property
    def chosen_cluster(self) -> int:
        """The largest cluster, or the one that holds `choose`."""
        if not self.settings.choose:
            return 1
        (code,) = self.readings.category.encode(pd.Series([self.settings.choose]))
        if not (code >= 0 and (cluster := self.clusters[int(code)])):
            listed = names(self.similarity.labels, most=20)
            raise InputError(f"{self.settings.choose!r} is in no cluster. Choose one of {listed}.")
        return int(cluster)

    @cached_property
    def chosen(self) -> list[str]:
        """The categories of that cluster."""
        labels = self.readings.category.categories
        return [labels[code] for code in np.flatnonzero(self.clusters == self.chosen_cluster)]

    @property
    def rows(self) -> np.ndarray:
        """The positions in the table of the chosen categories' rows, events included."""
        is_chosen = np.isin(self.readings.category.categories, self.chosen)
        return np.sort(self.readings.positions[is_chosen[self.readings.codes]])

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    def with_cut(self, cut: float | None = None, *, choose: object = None) -> TrainingData:
        """Return the same tree, cut elsewhere or with another cluster chosen."""
        return replace(self, settings=self.settings.changed(cut=cut, choose=choose))

    def categories(self) -> pd.DataFrame:
        """Return each category's rows, cluster, median distance and outlier test."""
        readings, similarity = self.readings, self.similarity
        distances = dict(zip(similarity.labels, similarity.pca.median_distances, strict=True))
        tests = dict(zip(similarity.labels, similarity.tests, strict=True))
        return pd.DataFrame(
            {
                "category": label,
                "rows": int((own := readings.codes == code).sum()),
                "events": int(readings.is_event[own].sum()),
                "cluster": self.clusters[code] or None,
                "is_chosen": label in self.chosen,
                "distance": distances.get(label, np.nan),
                **asdict(tests.get(label, OutlierTest())),
            }
            for code, label in enumerate(readings.category.categories)
        ).astype({"cluster": "Int64"})

    def distances(self) -> pd.DataFrame:
        labels = self.similarity.labels
        return pd.DataFrame(self.similarity.pca.distances, labels, labels)

    def export(self, path: PathLike) -> None:
        """Write the chosen rows as .csv, .xlsx or .parquet."""
        frame = self.readings.frame
        write_rows(frame.table.drop(columns=frame.embedded).iloc[self.rows], path, self.files)

    def detect(
        self,
        *,
        lead: int | str | None = None,
        false_alarms: float | None = None,
        seeds: int | None = None,
        split: str | None = None,
        progress: Progress = silent,
    ) -> Detection:
        """Train autoencoders on all data and on the chosen rows, and compare their alarms.

        `lead` is how early an event is to be detected: 2 rows by default, or a time such as "4min".
        `false_alarms` (0.04) is each threshold's false-positive rate, and `seeds` (10) the number
        of runs. `split` holds out "stretches" of time, or single "rows", which is optimistic.
        """
        used = self.settings.changed(lead=lead, false_alarms=false_alarms, seeds=seeds, split=split)
        found = DetectorScores.of(self.readings, self.clusters, self.chosen_cluster, used, progress)
        return Detection(replace(self, settings=used), found, self.title, self.files, found.notes)

    def frames(self) -> dict[str, pd.DataFrame]:
        distances = self.distances().rename_axis("category").reset_index(allow_duplicates=True)
        return {"categories": self.categories(), "distances": distances}

    def facts(self) -> dict[str, Any]:
        own = {"cut": self.cut, "chosen": self.chosen, "chosen_rows": len(self.rows)}
        return super().facts() | own

    def sections(self) -> list[Section]:
        return [Section("training", "Which data to train on", view.blocks(self))]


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
    def chosen_scores(self) -> DetectorScores:
        return self.all_scores.take(self.all_scores.clusters == self.selection.chosen_cluster)

    @cached_property
    def f1_gain(self) -> tuple[float, float]:
        """The 95% interval of what the selection adds to the F1."""
        return self.chosen_scores.f1_gain()

    @cached_property
    def statement(self) -> str:
        return view.detection_statement(self)

    def by_seed(self, rows: Any = None) -> pd.DataFrame:
        """Return the confusion counts and the metrics for each `data` and `seed`."""
        if rows is None:
            return self.chosen_scores.by_seed.copy()
        picked = as_mask(rows, self.selection.readings.frame)[self.all_scores.positions]
        if not picked.any():
            raise InputError("None of these rows was scored.")
        return self.all_scores.take(picked).by_seed

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """Return the means over the seeds, on the chosen rows or a group, positions or a mask."""
        return self.by_seed(rows).drop(columns="seed").groupby("data").mean()

    def predictions(self, data: str = SELECTED) -> pd.DataFrame:
        """Return the first seed's label, alarm and error ratio for each scored, chosen row."""
        check_choice("data", data, (scores := self.chosen_scores).ratios)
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
        analysis.store.configure(self.selection.settings)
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
