"""The table that the tab Training data works on: the open one, or one without predictions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.store import Kept
from fifa_dash.data.frames import Frame
from fifa_dash.data.setup import Setup
from fifa_dash.features.training_data.readings import choices
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings


@dataclass(eq=False)
class Bench:
    frame: Frame
    #: None for a table that was sent to this tab alone.
    analysis: Analysis | None = None
    kept: Kept = field(default_factory=Kept)
    shown: TrainingData | None = None

    @property
    def plan(self) -> SelectionSettings:
        return self.kept.plan or SelectionSettings()

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        return choices(self.frame.table)

    @property
    def key(self) -> list[Any]:
        return [id(self), *_of_the_tree(self.plan)]

    @property
    def tree(self) -> TrainingData | None:
        """What was shown last, if only its cut has changed since."""
        if self.shown and _of_the_tree(self.shown.plan) != _of_the_tree(self.plan):
            self.shown = None
        return self.shown

    def compared(self, progress: Progress) -> TrainingData:
        plan = replace(self.plan, cut=None, choose=None)
        if self.analysis:
            return self.analysis.training_data_under(plan, progress)
        return TrainingData.of(self.frame, Setup(), plan, progress)

    def show(self, tree: TrainingData) -> TrainingData:
        """Cut as the plan says, which from now on names the columns that were guessed."""
        self.kept.plan = replace(self.plan, category=tree.plan.category, event=tree.plan.event)
        self.shown = replace(tree, plan=self.kept.plan)
        return self.shown

    def change(self, **settings: Any) -> bool:
        plan = self.plan.changed(**settings)
        if _of_the_tree(plan) != _of_the_tree(self.plan):
            plan = replace(plan, cut=None, choose=None)
        if is_changed := plan != self.plan:
            self.kept.plan, self.kept.detection = plan, None
        return is_changed


def _of_the_tree(plan: SelectionSettings) -> tuple[Any, ...]:
    return plan.category, plan.event, plan.components
