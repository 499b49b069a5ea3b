"""The two kinds of layer: which groups each takes, how it is fitted, and which parts it keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, subsample, union
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.features.correction.classifiers import fitted
from fifa_dash.features.correction.gains import Scorer
from fifa_dash.features.correction.layer import NOTHING, Layer, Linear, Part, Proposal
from fifa_dash.features.correction.learners import learner_for
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.subjects import Subject, community_subjects, confirmed_subjects
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.overall import overall_bias
from fifa_dash.groups.regions.target import FEWEST_FITTED
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.stats.design import Design
from fifa_dash.stats.splits import Split

NO_INPUTS = "No input sets its rows apart, so they cannot be told in a new table."
GRID = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1_000.0)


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
        # Any parts before those of the groups correct the overall bias.
        if not overall_bias(context.dataset.outcome, context.split, task.discovery.ungrouped):
            overall = len(proposals) - len(task.subjects)
            proposals = [NOTHING] * overall + list(proposals[overall:])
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


def local_layer(
    dataset: Dataset, split: Split, subjects: Sequence[Subject], point: OperatingPoint
) -> Layer:
    """Fit the default layer: any overall bias, and a small model inside each group."""
    learner, order = learner_for(dataset, point), split.order
    inside = {each: each.definition.contains(dataset) for each in subjects if each.definition}
    rows = {
        each: subsample(order[members[order]], 10_000)
        for each, members in inside.items()
        if members.sum() >= FEWEST_FITTED
    }
    design = learner.design(np.unique([*chain(*rows.values())]).astype(int))
    fixed = dict(zip(rows, learner.local_fixes(design, list(rows.values())), strict=True))
    grouped = [members for each, members in inside.items() if not each.is_own]
    parts = learner.overall_parts(~union(grouped, dataset.size))
    for each in subjects:
        part = Part(each.name, each.about, fixed.get(each), each.definition)
        lack = "It has too few rows to learn from." if each in inside else NO_INPUTS
        parts.append(part if part.fix else replace(part, definition=None, remark=lack))
    return Layer(Output.of(dataset), design, tuple(parts), point, learner.bounds)


def paper_layers(
    dataset: Dataset,
    pool: Mask,
    subjects: Sequence[Subject],
    accuracy: float | None = None,
    grid: Sequence[float] = GRID,
    point: OperatingPoint = OperatingPoint(),  # noqa: B008
) -> list[Layer]:
    """Fit the paper's layer (sections 2.3.3, 2.8.1 and 2.9.1) on the rows of `pool`, once per C.

    A classifier's groups must be below `accuracy`.
    """
    from sklearn.linear_model import LogisticRegression

    learner, output = learner_for(dataset, point), Output.of(dataset)
    rows = subsample(np.flatnonzero(pool), 30_000)
    design = Design.of(dataset, rows, is_plain=True)
    matrix = np.ascontiguousarray(design.matrix(CodedTable(dataset, output), rows))
    bar = 1 - dataset.outcome.mean_error() if accuracy is None else accuracy
    columns = []
    for subject in subjects:
        inside, size = subject.members[rows], int(subject.members.sum())
        part = Part(subject.name, formatting.count(size, "row"))
        if size < FEWEST_ROWS:
            part = replace(part, remark=f"It has fewer than {FEWEST_ROWS} rows.")
        else:
            part = learner.with_constant_fix(part, subject.members, bar)
        if not inside.any() or inside.all():
            part = replace(part, fix=None, remark="There is no rest to tell it from.")
        # Each C starts from the one before.
        model, parts = LogisticRegression(solver="newton-cholesky", warm_start=True), []
        for strength in grid if part.fix else ():
            fitted(model.set_params(C=strength), matrix, inside)
            classified = replace(part, classifier=Linear.of(model.intercept_, model.coef_))
            if len(picked := rows[model.predict(matrix)]):
                parts.append(learner.qualified(classified, picked))
            else:
                parts.append(Part(part.name, part.about, remark="Its classifier picks no row."))
        columns.append(parts or [part] * len(grid))
    by_c = (tuple(each[c] for each in columns) for c in range(len(grid)))
    return [Layer(output, design, parts, point, learner.bounds) for parts in by_c]
