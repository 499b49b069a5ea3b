"""From an analysis to its correction.

A correction is made in three moves: rehearse it without a quarter of the rows, switch on the parts
that help on those, and refit on all rows. The figures are of just the parts that are on. Noise
hardly ever yields one: a group must first be confirmed, and then gain clearly on that quarter, also
with the outline that the rehearsal drew.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.progress import Progress
from fifa_dash.features.correction.baselines import baselines
from fifa_dash.features.correction.evidence import Evidence, evidence_for
from fifa_dash.features.correction.layer import NOTHING, Layer, applied
from fifa_dash.features.correction.nested_holdout import NestedHoldout
from fifa_dash.features.correction.recipes import Recipe, Task
from fifa_dash.stats.splits import Basis

STAGES = REHEARSING, REFITTING, COMPARING = (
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
    progress(REHEARSING)
    rehearsal = NestedHoldout.of(task, recipe, lambda stage: progress(REHEARSING))
    trial_gains = []
    if recipe.grid:
        # The scoring rows must not choose C, so a quarter of the others does.
        trial = NestedHoldout.of(rehearsal.task, recipe, lambda stage: progress(REHEARSING))
        trial_gains = [trial.scorer.overall(each).gain for each in trial.proposals]
    choice = int(np.argmax(trial_gains)) if trial_gains else 0

    progress(REFITTING)
    (layer,) = recipe.layers(task, np.ones_like(rehearsal.scoring), choice)
    shown, counterparts = evidence_for(task, recipe, rehearsal, choice)
    evidence = tuple(shown[part.name] for part in layer.parts)
    kept = tuple(bool(part.fix) for part in layer.parts)
    for by_name in (counterparts, shown):
        pairs = zip(layer.parts, kept, strict=True)
        proposals = [by_name[part.name].proposal if on else NOTHING for part, on in pairs]
        helps = recipe.kept(task, proposals, rehearsal.scorer)
        kept = tuple(all(both) for both in zip(kept, helps, strict=True))
    grid = {}
    for place, c in enumerate(recipe.grid):
        groups = sum(bool(part.fix) for part in rehearsal.layers[place].parts)
        line = GridLine(c, groups, trial_gains[place], place == choice)
        grid[line] = applied(rehearsal.scored.outcome.prediction, rehearsal.proposals[place])

    progress(COMPARING)
    return Fitted(
        layer,
        kept,
        evidence,
        rehearsal.scoring,
        rehearsal.basis,
        baselines(rehearsal.task.discovery.context.dataset, rehearsal.scored, task.point),
        grid,
    )
