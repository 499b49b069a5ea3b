"""The two kinds of layer: their groups, how each is fitted, and how its parts are selected."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, mask_of, subsample, union
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.features.correction.gains import Scorer
from fifa_dash.features.correction.layer import Layer, Linear, Part, Proposal
from fifa_dash.features.correction.learners import fit_quietly, learner_for
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import FEWEST_ROWS, SearchContext
from fifa_dash.groups.overall import overall_bias
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.groups.regions.target import FEWEST_FITTED
from fifa_dash.groups.search.paper import paper_communities
from fifa_dash.groups.validation.selections import is_on_inputs, recogniser_of
from fifa_dash.stats.design import Design
from fifa_dash.stats.splits import Split

NO_INPUTS = "No input sets its rows apart, so they cannot be told in a new table."
#: The values of C that the paper's classifiers choose from.
GRID = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1_000.0)
#: The most rows that fit one group's local model, and the paper's classifiers.
LOCAL_ROWS, PAPER_ROWS = 10_000, 30_000


@dataclass(frozen=True, eq=False)
class TargetGroup:
    """A group that a layer is to correct."""

    name: str
    members: Mask
    definition: Region | None = None
    about: str = ""
    #: Only for a group that the user picked: the rows that were not in view at the time.
    unseen: Mask | None = None

    @property
    def is_hand_picked(self) -> bool:
        return self.unseen is not None

    def take(self, rows: Mask) -> TargetGroup:
        unseen = None if self.unseen is None else self.unseen[rows]
        return replace(self, members=self.members[rows], unseen=unseen)

    def recognised_by(self, context: SearchContext) -> TargetGroup:
        """Keep a definition on the plain inputs. Refit any other, such as one on components."""
        own, components = self.definition, set(context.dataset.components)
        if own and is_on_inputs(own, context) and not components & {v.name for v in own.variables}:
            return self
        return replace(self, definition=recogniser_of(self.members, context.split.search, context))


def confirmed_groups(discovery: Discovery) -> list[TargetGroup]:
    return [
        TargetGroup(f"Group {number}", each.members, each.recogniser)
        for number, each in enumerate(discovery.findings, 1)
        if each.is_confirmed
    ]


def community_groups(discovery: Discovery) -> list[TargetGroup]:
    """Return the paper's groups, the largest first. They hold search rows only."""
    dataset = discovery.context.dataset
    found = paper_communities(discovery.graph, dataset.outcome.error)
    return [
        TargetGroup(f"Community {number}", mask_of(rows, dataset.size))
        for number, rows in enumerate(sorted(found, key=len, reverse=True), 1)
    ]


@dataclass(frozen=True, eq=False)
class CorrectionProblem:
    """What a layer is fitted to: a search, its groups and then the user's, and the costs."""

    discovery: Discovery
    groups: Sequence[TargetGroup]
    point: OperatingPoint


class LocalRecipe:
    grid: tuple[float, ...] = ()

    def layers(
        self, problem: CorrectionProblem, rows: Mask, choice: int | None = None
    ) -> list[Layer]:
        context, groups = problem.discovery.context, [each.take(rows) for each in problem.groups]
        dataset, split = context.dataset.take(rows), context.split.take(rows)
        return [local_layer(dataset, split, groups, problem.point)]

    def select(
        self, problem: CorrectionProblem, proposals: Sequence[Proposal], scorer: Scorer
    ) -> list[bool]:
        """Select each part that gains on held-out rows, on top of those selected before it."""
        context, selected = problem.discovery.context, list[Proposal]()
        bias = overall_bias(context.dataset.outcome, context.split, problem.discovery.ungrouped)
        # Any parts before those of the groups correct the overall bias.
        first = 0 if bias else len(proposals) - len(problem.groups)
        for proposal in proposals[first:]:
            gain = scorer.of_part(proposal, selected)
            if gain.is_significant and not gain.is_negligible:
                selected.append(proposal)
        return [proposal in selected for proposal in proposals]


@dataclass(frozen=True)
class PaperRecipe:
    accuracy: float | None
    grid = GRID

    def layers(
        self, problem: CorrectionProblem, rows: Mask, choice: int | None = None
    ) -> list[Layer]:
        """Fit on these rows a layer per value of C, or for the one at `choice` alone."""
        context, groups = problem.discovery.context, [each.take(rows) for each in problem.groups]
        # Held-out rows are in no community, and would be false negatives for its classifier.
        is_paper = problem.discovery.method.recipe == "paper"
        pool = context.split.search if is_paper and (context.split.search & rows).any() else rows
        grid = GRID if choice is None else GRID[choice : choice + 1]
        dataset = context.dataset.take(rows)
        return paper_layers(dataset, pool[rows], groups, self.accuracy, grid, problem.point)

    def select(
        self, problem: CorrectionProblem, proposals: Sequence[Proposal], scorer: Scorer
    ) -> list[bool]:
        """Select all parts or none, since the paper's conditions have chosen among the groups."""
        return [scorer.overall(proposals).is_significant] * len(proposals)


Recipe = LocalRecipe | PaperRecipe


def local_layer(
    dataset: Dataset, split: Split, groups: Sequence[TargetGroup], point: OperatingPoint
) -> Layer:
    """Fit the default layer: any overall bias, and a small model inside each group."""
    learner, order = learner_for(dataset, point), split.order
    inside = {each: each.definition.contains(dataset) for each in groups if each.definition}
    rows = {
        each: subsample(order[members[order]], LOCAL_ROWS)
        for each, members in inside.items()
        if members.sum() >= FEWEST_FITTED
    }
    all_rows = np.unique([*chain(*rows.values())]).astype(int)
    design = Design.of(dataset, all_rows, has_products=learner.has_products)
    models = dict(zip(rows, learner.local_models(design, list(rows.values())), strict=True))
    grouped = [members for each, members in inside.items() if not each.is_hand_picked]
    parts = learner.overall_parts(~union(grouped, dataset.size))
    for each in groups:
        part = Part(each.name, each.about, models.get(each), each.definition)
        lack = "It has too few rows to learn from." if each in inside else NO_INPUTS
        parts.append(part if part.model else replace(part, definition=None, remark=lack))
    return Layer(Output.of(dataset), design, tuple(parts), point, learner.bounds)


def paper_layers(
    dataset: Dataset,
    pool: Mask,
    groups: Sequence[TargetGroup],
    accuracy: float | None = None,
    grid: Sequence[float] = GRID,
    point: OperatingPoint = OperatingPoint(),  # noqa: B008
) -> list[Layer]:
    """Fit the paper's layer (sections 2.3.3, 2.8.1 and 2.9.1) on the rows of `pool`, once per C.

    A classifier's group qualifies below `accuracy`, by default that of all rows.
    """
    from sklearn.linear_model import LogisticRegression

    learner, output = learner_for(dataset, point), Output.of(dataset)
    rows = subsample(np.flatnonzero(pool), PAPER_ROWS)
    design = Design.of(dataset, rows, is_plain=True)
    matrix = np.ascontiguousarray(design.matrix(CodedTable(dataset, output), rows))
    accuracy = 1 - dataset.outcome.mean_error() if accuracy is None else accuracy
    by_c: list[list[Part]] = [[] for _ in grid]
    for group in groups:
        inside, size = group.members[rows], int(group.members.sum())
        part = Part(group.name, formatting.count(size, "row"))
        if size < FEWEST_ROWS:
            part = replace(part, remark=f"It has fewer than {FEWEST_ROWS} rows.")
        else:
            part = learner.with_constant(part, group.members, accuracy)
        if not inside.any() or inside.all():
            part = replace(part, model=None, remark="There is no rest to tell it from.")
        classifier = LogisticRegression(solver="newton-cholesky", warm_start=True)
        for c, parts in zip(grid, by_c, strict=True):
            if not part.model:
                parts.append(part)
                continue
            fit_quietly(classifier.set_params(C=c), matrix, inside)
            linear = Linear.of(classifier.intercept_, classifier.coef_)
            if len(picked := rows[classifier.predict(matrix)]):
                parts.append(learner.qualified(replace(part, classifier=linear), picked))
            else:
                parts.append(Part(part.name, part.about, remark="Its classifier picks no row."))
    return [Layer(output, design, tuple(parts), point, learner.bounds) for parts in by_c]
