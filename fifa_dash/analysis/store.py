"""The results and settings that an analysis keeps for its dashboard, its report and its file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.indecision.thresholds import Thresholds
from fifa_dash.features.labels.result import Suspects
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.training_data.detection import Detection
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.features.update.result import Updates
from fifa_dash.partitions.whole import Whole
from fifa_dash.render.result import Result


@dataclass(eq=False)
class Kept:
    """The file holds the first three, and the totals of `whole`."""

    watch: DriftSettings = field(default_factory=DriftSettings)
    plan: SelectionSettings | None = None
    thresholds: Thresholds | None = None
    #: The user's own network, for a replay under other settings.
    model: Any = None
    updates: Updates | None = None
    detection: Detection | None = None
    patterns: Patterns | None = None
    suspects: Suspects | None = None
    #: The partitioned table of which the analysed one is a sample.
    whole: Whole | None = None

    def take(self, result: Result, dataset: Dataset) -> None:
        match result:
            case Drift() if result.dataset is dataset:
                self.watch, self.updates = result.watch, None
            case Updates() if result.drift.dataset is dataset:
                self.watch, self.updates = result.drift.watch, result
                self.model = None if result.is_stand_in else result.original.estimator
            case TrainingData() if result.readings.frame is dataset.frame:
                self.plan, self.detection = result.plan, None
            case Detection() if result.selection.readings.frame is dataset.frame:
                self.plan, self.detection = result.selection.plan, result
            case Indecision() if result.dataset is dataset:
                self.thresholds = result.thresholds
            case Patterns() if result.dataset is dataset:
                self.patterns = result
            case Suspects() if result.dataset is dataset:
                self.suspects = result
            case _:
                raise InputError("Give a result of this analysis, such as that of its drift().")

    def carried(self, then: Dataset, now: Dataset) -> Kept:
        """To another analysis. The reference is rows of one table, and holds for that alone."""
        thresholds = None if now.outcome.signed else self.thresholds
        if now.frame.has_the_table_of(then.frame):
            whole = self.whole and replace(self.whole, dataset=now, sums={}, notes=[])
            return Kept(self.watch, self.plan, thresholds, whole=whole)
        plan = self.plan and replace(self.plan, cut=None)
        thresholds = thresholds and replace(thresholds, is_carried=True)
        return Kept(replace(self.watch, reference=None), plan, thresholds)
