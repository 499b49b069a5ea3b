"""The two kinds of layer: which groups each takes, how it is fitted, and which parts it keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash.features.correction.gains import Scorer
from fifa_dash.features.correction.layer import NOTHING, Layer, Proposal
from fifa_dash.features.correction.local import local_layer
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.paper import GRID, paper_layers
from fifa_dash.features.correction.subjects import Subject, community_subjects, confirmed_subjects
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.overall import overall_bias


@dataclass(frozen=True, eq=False)
class Task:
    """What one search has found, and the user's own groups after it."""

    discovery: Discovery
    subjects: Sequence[Subject]
    point: OperatingPoint


class Recipe(ABC):
    #: The values of C to choose from.
    grid: tuple[float, ...] = ()

    def found(self, discovery: Discovery) -> list[Subject]:
        return confirmed_subjects(discovery)

    @abstractmethod
    def layers(self, task: Task, rows: Mask, choice: int | None = None) -> list[Layer]:
        """Fitted on these rows: one per value of the grid, or for that `choice` alone."""

    @abstractmethod
    def kept(self, task: Task, proposals: Sequence[Proposal], scorer: Scorer) -> list[bool]:
        """Per part, whether it is switched on, given what it does to rows that it has not seen."""


class Local(Recipe):
    def layers(self, task: Task, rows: Mask, choice: int | None = None) -> list[Layer]:
        context, subjects = task.discovery.context, [each.take(rows) for each in task.subjects]
        dataset, split = context.dataset.take(rows), context.split.take(rows)
        return [local_layer(dataset, split, subjects, task.point)]

    def kept(self, task: Task, proposals: Sequence[Proposal], scorer: Scorer) -> list[bool]:
        context = task.discovery.context
        outcome = context.dataset.outcome
        if outcome.signed and not overall_bias(outcome, context.split, task.discovery.ungrouped):
            proposals = [NOTHING, *proposals[1:]]
        return scorer.helpful(proposals)


@dataclass(frozen=True)
class Paper(Recipe):
    accuracy: float | None
    grid = GRID

    def found(self, discovery: Discovery) -> list[Subject]:
        if discovery.method.recipe == "paper":
            return community_subjects(discovery)
        return confirmed_subjects(discovery)

    def layers(self, task: Task, rows: Mask, choice: int | None = None) -> list[Layer]:
        context, subjects = task.discovery.context, [each.take(rows) for each in task.subjects]
        # Held-out rows are in no community, and would teach that its like belong to the rest.
        is_paper = task.discovery.method.recipe == "paper"
        pool = context.split.search if is_paper else np.ones(len(rows), bool)
        pool = pool[rows] if (pool & rows).any() else rows[rows]
        grid = GRID if choice is None else GRID[choice : choice + 1]
        dataset = context.dataset.take(rows)
        return paper_layers(dataset, pool, subjects, self.accuracy, grid, task.point)

    def kept(self, task: Task, proposals: Sequence[Proposal], scorer: Scorer) -> list[bool]:
        """The paper's conditions choose among the groups, so the layer stands or falls whole."""
        return [scorer.overall(proposals).is_clear] * len(proposals)
