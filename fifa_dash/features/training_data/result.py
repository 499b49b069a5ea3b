"""The public `TrainingData`: a choice of categories to train on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import PathLike
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Frame
from fifa_dash.data.setup import Setup
from fifa_dash.features.training_data import view
from fifa_dash.features.training_data.detection import Detection
from fifa_dash.features.training_data.detector import DetectorScores
from fifa_dash.features.training_data.readings import Readings
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.features.training_data.similarity import OutlierTest, Similarity
from fifa_dash.io.table_writers import write_rows
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

Analyse = Callable[[Dataset, Progress], Any]


@dataclass(frozen=True, eq=False, repr=False)
class TrainingData(Result):
    """Which categories behave alike in normal running, and so belong in one training set."""

    likeness: Similarity
    #: Any columns that were guessed are filled in.
    plan: SelectionSettings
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
        likeness = Similarity.of(readings, given.components, progress)
        plan = replace(given, category=readings.category.name, event=readings.event or "")
        notes = (*readings.notes, *likeness.notes())
        return cls(likeness, plan, analyse, frame.title, frame.files, notes)

    @property
    def used_settings(self) -> SelectionSettings:
        return self.plan

    def is_of(self, dataset: Dataset) -> bool:
        return self.readings.frame is dataset.frame

    @property
    def readings(self) -> Readings:
        return self.likeness.readings

    @property
    def cut(self) -> float:
        """The distance up to which categories join one cluster."""
        return self.plan.cut or self.likeness.default_cut

    @property
    def widest_cut(self) -> float:
        """The cut in the tree's widest gap. It is the default, unless that gap could be noise."""
        return self.likeness.widest_cut

    @cached_property
    def clusters(self) -> Ints:
        return self.likeness.clusters(self.cut)

    @cached_property
    def chosen_cluster(self) -> int:
        """The largest cluster, or the one that holds `choose`."""
        if not self.plan.choose:
            return 1
        (code,) = self.readings.category.encode(pd.Series([self.plan.choose]))
        if not (code >= 0 and (cluster := self.clusters[int(code)])):
            listed = names(self.likeness.labels, most=20)
            raise InputError(f"{self.plan.choose!r} is in no cluster. Choose one of {listed}.")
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
        return replace(self, plan=self.plan.changed(cut=cut, choose=choose))

    def categories(self) -> pd.DataFrame:
        """Return each category's rows, cluster, median distance and outlier test."""
        readings, likeness = self.readings, self.likeness
        distances = dict(zip(likeness.labels, likeness.pca.median_distances, strict=True))
        tests = dict(zip(likeness.labels, likeness.tests, strict=True))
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
        labels = self.likeness.labels
        return pd.DataFrame(self.likeness.pca.distances, labels, labels)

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
        used = self.plan.changed(lead=lead, false_alarms=false_alarms, seeds=seeds, split=split)
        found = DetectorScores.of(self.readings, self.clusters, self.chosen_cluster, used, progress)
        return Detection(replace(self, plan=used), found, self.title, self.files, found.notes)

    def frames(self) -> dict[str, pd.DataFrame]:
        distances = self.distances().rename_axis("category").reset_index(allow_duplicates=True)
        return {"categories": self.categories(), "distances": distances}

    def facts(self) -> dict[str, Any]:
        own = {"cut": self.cut, "chosen": self.chosen, "chosen_rows": len(self.rows)}
        return super().facts() | own

    def sections(self) -> list[Section]:
        return [Section("training", "Which data to train on", view.blocks(self))]
