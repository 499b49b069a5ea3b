"""From an analysis to its correction.

A correction is validated by a nested hold-out: find the groups and fit them again without a quarter
of the rows, switch on the parts that help on that quarter, and refit on all rows. The figures are
of just the parts that are on. Noise hardly ever yields one: a group must first be confirmed, and
then gain clearly on that quarter, also with the outline that was drawn without it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.progress import Progress
from fifa_dash.features.correction.evidence import Evidence, evidence_for
from fifa_dash.features.correction.layer import NOTHING, Layer, applied
from fifa_dash.features.correction.learners import baselines
from fifa_dash.features.correction.nested_holdout import NestedHoldout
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
    #: The groups that qualify.
    groups: int
    #: The gain on the rows that choose C.
    trial_gain: float
    is_chosen: bool


@dataclass(frozen=True, eq=False)
class Fitted:
    layer: Layer
    #: Per part.
    kept: tuple[bool, ...]
    evidence: tuple[Evidence, ...]
    scoring: Mask
    basis: Basis
    #: The predictions for the scoring rows, by baseline and by C.
    baselines: dict[str, Floats]
    grid: dict[GridLine, Floats]


def fit_correction(task: Task, recipe: Recipe, progress: Progress) -> Fitted:
    progress(VALIDATING)
    holdout = NestedHoldout.of(task, recipe, lambda stage: progress(VALIDATING))
    inner_gains = []
    if recipe.grid:
        # The scoring rows must not choose C, so a quarter of the others does.
        inner = NestedHoldout.of(holdout.task, recipe, lambda stage: progress(VALIDATING))
        inner_gains = [inner.scorer.overall(each).gain for each in inner.proposals]
    choice = int(np.argmax(inner_gains)) if inner_gains else 0

    progress(REFITTING)
    (layer,) = recipe.layers(task, np.ones_like(holdout.scoring), choice)
    shown, counterparts = evidence_for(task, recipe, holdout, choice)
    evidence = tuple(shown[part.name] for part in layer.parts)
    kept = tuple(bool(part.fix) for part in layer.parts)
    for by_name in (counterparts, shown):
        pairs = zip(layer.parts, kept, strict=True)
        proposals = [by_name[part.name].proposal if on else NOTHING for part, on in pairs]
        helps = recipe.kept(task, proposals, holdout.scorer)
        kept = tuple(all(both) for both in zip(kept, helps, strict=True))
    grid = {}
    for place, c in enumerate(recipe.grid):
        groups = sum(bool(part.fix) for part in holdout.layers[place].parts)
        line = GridLine(c, groups, inner_gains[place], place == choice)
        grid[line] = applied(holdout.scored.outcome.prediction, holdout.proposals[place])

    progress(COMPARING)
    return Fitted(
        layer,
        kept,
        evidence,
        holdout.scoring,
        holdout.basis,
        baselines(holdout.task.discovery.context.dataset, holdout.scored, task.point),
        grid,
    )
