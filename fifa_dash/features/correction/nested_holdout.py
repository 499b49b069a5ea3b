"""Find the groups and fit their layer without some rows, and see what that makes of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Mask, mask_of
from fifa_dash._utils.progress import Progress
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.correction.gains import Scorer, scorer_at
from fifa_dash.features.correction.layer import Layer, Proposal
from fifa_dash.features.correction.recipes import Recipe, Task
from fifa_dash.features.correction.subjects import Subject
from fifa_dash.groups.discovery import discover, search_context
from fifa_dash.stats.splits import Basis, outer_holdout


@dataclass(frozen=True, eq=False)
class NestedHoldout:
    #: Per row of the whole dataset, whether it was set aside.
    scoring: Mask
    basis: Basis
    #: Those rows, and what was found in the others.
    scored: Dataset
    scorer: Scorer
    task: Task
    #: Per value of the recipe's grid. Proposals count the scoring rows alone.
    layers: list[Layer]
    proposals: list[list[Proposal]]

    @classmethod
    def of(cls, whole: Task, recipe: Recipe, progress: Progress) -> NestedHoldout:
        given, method = whole.discovery.context, whole.discovery.method
        scoring, basis = outer_holdout(given.dataset, given.split)
        dataset = given.dataset.with_components_of(~scoring)
        context, scored = search_context(dataset.take(~scoring), method), dataset.take(scoring)
        discovery = discover(context, method, progress)
        own = [each.take(~scoring).recognised_by(context) for each in whole.subjects if each.is_own]
        task = Task(discovery, [*recipe.found(discovery), *own], whole.point)
        layers = recipe.layers(task, np.ones(context.dataset.size, bool))
        scorer = scorer_at(whole.point, scored.outcome, given.split.take(scoring))
        proposals = [layer.proposals(scored) for layer in layers]
        return cls(scoring, basis, scored, scorer, task, layers, proposals)

    def members(self, subject: Subject) -> Mask:
        """One of its groups, among all rows of the whole dataset."""
        return mask_of(np.flatnonzero(~self.scoring)[subject.members], len(self.scoring))
