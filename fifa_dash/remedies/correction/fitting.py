"""From an analysis to its correction.

A correction is made in three moves: rehearse it without a quarter of the rows, switch on the parts
that help on those, and refit on all rows. That quarter has then chosen, and can no longer judge. So
the rehearsal's own switches come from a trial, which is a rehearsal of the rehearsal. What the
quarter scores is thus the very correction that the other rows alone would have given.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash.arrays import Floats, Mask
from fifa_dash.data.split import Basis
from fifa_dash.groups.discovery import Progress
from fifa_dash.remedies.correction.baselines import baselines
from fifa_dash.remedies.correction.evidence import Evidence, evidence_for
from fifa_dash.remedies.correction.gains import Scorer
from fifa_dash.remedies.correction.layer import Layer, Proposal, applied
from fifa_dash.remedies.correction.recipes import Recipe, Task
from fifa_dash.remedies.correction.rehearsal import Rehearsal

STAGES = REHEARSING, TRYING, REFITTING, COMPARING = (
    "Finding and fitting again, without the rows that will score the correction",
    "Trying which groups to correct",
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
    #: Of the rehearsal's groups that the analysis does not have.
    unmatched: Proposal
    scoring: Mask
    basis: Basis
    #: The predictions for the scoring rows, by baseline and by C.
    baselines: dict[str, Floats]
    grid: dict[GridLine, Floats]


def fit_correction(task: Task, recipe: Recipe, progress: Progress) -> Fitted:
    progress(REHEARSING)
    rehearsal = Rehearsal.of(task, recipe, lambda stage: progress(REHEARSING))
    progress(TRYING)
    trial = Rehearsal.of(rehearsal.task, recipe, lambda stage: progress(TRYING))
    trial_gains = [trial.scorer.overall(each).gain for each in trial.proposals]
    choice = int(np.argmax(trial_gains))
    tried, _ = evidence_for(rehearsal.task, recipe, trial, choice)
    blind = _switches(rehearsal.task, recipe, rehearsal.layers[choice], tried, trial.scorer)

    progress(REFITTING)
    (layer,) = recipe.layers(task, np.ones_like(rehearsal.scoring), choice)
    evidence, unmatched = evidence_for(task, recipe, rehearsal, choice, blind)
    grid = {}
    for place, c in enumerate(recipe.grid):
        groups = sum(bool(part.fix) for part in rehearsal.layers[place].parts)
        line = GridLine(c, groups, trial_gains[place], place == choice)
        grid[line] = applied(rehearsal.scored.outcome.prediction, rehearsal.proposals[place])

    progress(COMPARING)
    return Fitted(
        layer,
        _switches(task, recipe, layer, evidence, rehearsal.scorer),
        tuple(evidence[part.name] for part in layer.parts),
        unmatched,
        rehearsal.scoring,
        rehearsal.basis,
        baselines(rehearsal.task.discovery.examiner.dataset, rehearsal.scored),
        grid,
    )


def _switches(
    task: Task, recipe: Recipe, layer: Layer, evidence: dict[str, Evidence], scorer: Scorer
) -> tuple[bool, ...]:
    kept = recipe.kept(task, [evidence[part.name].proposal for part in layer.parts], scorer)
    return tuple(is_kept and bool(p.fix) for is_kept, p in zip(kept, layer.parts, strict=True))
