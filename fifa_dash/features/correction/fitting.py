"""Fit a correction, and validate it by a nested hold-out.

The groups are found and fitted again without a quarter of the rows, the scoring rows. The parts
that gain on those are switched on, and the layer is refitted on all rows. Noise hardly ever yields
a part: a group must be confirmed, and then gain significantly in both kinds of `evidence`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.progress import Progress
from fifa_dash.features.correction.evidence import Evidence, NestedHoldout
from fifa_dash.features.correction.layer import NOTHING, Layer, applied
from fifa_dash.features.correction.learners import baselines
from fifa_dash.features.correction.recipes import Recipe, Task
from fifa_dash.stats.splits import Basis

STAGES = VALIDATING, REFITTING, COMPARING = (
    "Finding and fitting again, without the rows that will score the correction",
    "Fitting the correction on all rows",
    "Fitting the baselines",
)


@dataclass(frozen=True)
class GridLine:
    """The paper's layer at one C."""

    c: float
    #: How many groups qualify.
    groups: int
    #: The gain in the inner hold-out, which chooses C.
    trial_gain: float
    is_chosen: bool


@dataclass(frozen=True, eq=False)
class Fitted:
    """The layer as fitted on all rows, with what the nested hold-out showed."""

    layer: Layer
    #: Per part: whether its gain switches it on, and the predictions behind that gain.
    kept: tuple[bool, ...]
    evidence: tuple[Evidence, ...]
    scoring: Mask
    basis: Basis
    #: The predictions for the scoring rows, by baseline and by C.
    baselines: dict[str, Floats]
    grid: dict[GridLine, Floats]


def fit_correction(problem: Task, recipe: Recipe, progress: Progress) -> Fitted:
    progress(VALIDATING)
    holdout = NestedHoldout.of(problem, recipe, lambda stage: progress(VALIDATING))
    choice, grid = 0, {}
    if recipe.grid:
        # The scoring rows must not choose C, so a quarter of the others does.
        inner = NestedHoldout.of(holdout.problem, recipe, lambda stage: progress(VALIDATING))
        gains = [inner.scorer.overall(each).value for each in inner.proposals]
        choice = int(np.argmax(gains))
        for place, c in enumerate(recipe.grid):
            groups = sum(bool(part.fix) for part in holdout.layers[place].parts)
            line = GridLine(c, groups, gains[place], place == choice)
            grid[line] = applied(holdout.scored.outcome.prediction, holdout.proposals[place])

    progress(REFITTING)
    (layer,) = recipe.layers(problem, np.ones_like(holdout.scoring), choice)
    shown, matched = holdout.evidence(problem, recipe, choice)
    is_on = [bool(part.fix) for part in layer.parts]
    for by_name in (matched, shown):
        pairs = zip(layer.parts, is_on, strict=True)
        proposals = [by_name[part.name].proposal if on else NOTHING for part, on in pairs]
        is_on = np.logical_and(is_on, recipe.select(problem, proposals, holdout.scorer)).tolist()
    evidence = tuple(shown[part.name] for part in layer.parts)

    progress(COMPARING)
    rivals = baselines(holdout.problem.discovery.context.dataset, holdout.scored, problem.point)
    return Fitted(layer, tuple(is_on), evidence, holdout.scoring, holdout.basis, rivals, grid)
