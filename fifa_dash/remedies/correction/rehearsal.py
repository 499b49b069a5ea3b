"""Go through the whole procedure without some rows, and see what it makes of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash.arrays import Floats, Mask, mask_of
from fifa_dash.data.split import Basis, scoring_rows
from fifa_dash.groups.discovery import Discovery, Progress, discover, examiner_of
from fifa_dash.remedies.correction.baselines import baselines
from fifa_dash.remedies.correction.gains import Scorer
from fifa_dash.remedies.correction.layer import Layer, Proposal
from fifa_dash.remedies.correction.recipes import Recipe, Task
from fifa_dash.remedies.correction.subjects import Subject

STAGES = SEARCHING, TRYING, SCORING, COMPARING, REFITTING = (
    "Finding the groups again, without the rows that will score them",
    "Trying a correction for each",
    "Scoring the corrections",
    "Fitting the baselines",
    "Fitting the correction on all rows",
)


@dataclass(frozen=True)
class GridLine:
    """The paper's layer at one C."""

    c: float
    #: The groups that qualify.
    groups: int
    #: The gain on the rows that choose C.
    trial_gain: float
    is_chosen: bool


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Proposals and baselines count the scoring rows alone."""

    scoring: Mask
    basis: Basis
    subjects: Sequence[Subject]
    layer: Layer
    proposals: list[Proposal]
    #: Per part, as decided without the scoring rows.
    kept: list[bool]
    choice: int
    grid: dict[GridLine, list[Proposal]]
    baselines: dict[str, Floats]

    def members(self, subject: Subject) -> Mask:
        """Its rows, among all of the dataset."""
        return mask_of(np.flatnonzero(~self.scoring)[subject.members], len(self.scoring))


def rehearse(
    whole: Discovery, own: Sequence[Subject], recipe: Recipe, progress: Progress
) -> Rehearsal:
    scoring, basis = scoring_rows(whole.examiner.dataset, whole.examiner.split)
    progress(SEARCHING)
    dataset = whole.examiner.dataset.with_components_of(~scoring)
    early, late = dataset.take(~scoring), dataset.take(scoring)
    examiner = examiner_of(early, whole.method)
    discovery = discover(examiner, whole.method, lambda stage: progress(SEARCHING))
    picked = [each.take(~scoring).recognised_by(examiner) for each in own]
    task = Task(discovery, [*recipe.found(discovery), *picked])

    progress(TRYING)
    trial, _ = scoring_rows(early, examiner.split)
    scorer = Scorer(early.outcome.take(trial), examiner.split.take(trial))
    tried = [layer.proposals(early.take(trial)) for layer in recipe.layers(task, ~trial)]
    gains = [scorer.overall(each).gain for each in tried]
    choice = int(np.argmax(gains))
    kept = recipe.kept(task, tried[choice], scorer)

    progress(SCORING)
    layers = recipe.layers(task, np.ones(early.size, bool))
    proposals = [layer.proposals(late) for layer in layers]
    grid = {
        GridLine(c, sum(bool(p.fix) for p in layers[n].parts), gains[n], n == choice): proposals[n]
        for n, c in enumerate(recipe.grid)
    }
    progress(COMPARING)
    chosen = (layers[choice], proposals[choice], kept, choice)
    return Rehearsal(scoring, basis, task.subjects, *chosen, grid, baselines(early, late))
