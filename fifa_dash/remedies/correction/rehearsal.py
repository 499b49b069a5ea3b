"""Find the groups and fit their layer without some rows, and see what that makes of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash.arrays import Mask, mask_of
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.split import Basis, scoring_rows
from fifa_dash.groups.discovery import Progress, discover, examiner_of
from fifa_dash.remedies.correction.cost_gains import scorer_at
from fifa_dash.remedies.correction.gains import Scorer
from fifa_dash.remedies.correction.layer import Layer, Proposal
from fifa_dash.remedies.correction.recipes import Recipe, Task
from fifa_dash.remedies.correction.subjects import Subject


@dataclass(frozen=True, eq=False)
class Rehearsal:
    #: Per row of the dataset that was rehearsed, whether it was set aside.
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
    def of(cls, whole: Task, recipe: Recipe, progress: Progress) -> Rehearsal:
        given, method = whole.discovery.examiner, whole.discovery.method
        scoring, basis = scoring_rows(given.dataset, given.split)
        dataset = given.dataset.with_components_of(~scoring)
        examiner, scored = examiner_of(dataset.take(~scoring), method), dataset.take(scoring)
        discovery = discover(examiner, method, progress)
        own = [
            each.take(~scoring).recognised_by(examiner) for each in whole.subjects if each.is_own
        ]
        task = Task(discovery, [*recipe.found(discovery), *own], whole.point)
        layers = recipe.layers(task, np.ones(examiner.dataset.size, bool))
        scorer = scorer_at(whole.point, scored.outcome, given.split.take(scoring))
        proposals = [layer.proposals(scored) for layer in layers]
        return cls(scoring, basis, scored, scorer, task, layers, proposals)

    def members(self, subject: Subject) -> Mask:
        """One of its groups, among all rows of the dataset that was rehearsed."""
        return mask_of(np.flatnonzero(~self.scoring)[subject.members], len(self.scoring))
