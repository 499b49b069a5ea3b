"""From an analysis to its correction.

A rehearsal finds, chooses and fits everything without a quarter of the rows, and those then score
it once. Its groups are matched with the analysis's own, which are fitted on all rows for use.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash.arrays import Floats, Mask
from fifa_dash.data.split import Basis
from fifa_dash.groups.discovery import Progress
from fifa_dash.remedies.correction.gains import Scorer
from fifa_dash.remedies.correction.layer import BIAS, NOTHING, Layer, Proposal, applied
from fifa_dash.remedies.correction.recipes import Recipe, Task
from fifa_dash.remedies.correction.rehearsal import REFITTING, GridLine, Rehearsal, rehearse
from fifa_dash.remedies.correction.subjects import Subject

#: Two groups are counterparts if they share this part of the smaller one.
SHARED = 0.3


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a part that was fitted without the scoring rows makes of them."""

    proposal: Proposal
    #: The part of that which the rehearsal had switched on, and so the overall gain counts.
    counted: Proposal
    #: Whether the group's outline was drawn with scoring rows in view.
    is_hopeful: bool = False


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
    examiner = task.discovery.examiner
    own = [each for each in task.subjects if each.is_own]
    rehearsal = rehearse(task.discovery, own, recipe, progress)
    progress(REFITTING)
    (layer,) = recipe.layers(task, np.ones(examiner.dataset.size, bool), rehearsal.choice)

    scoring = rehearsal.scoring
    scorer = Scorer(examiner.dataset.outcome.take(scoring), examiner.split.take(scoring))
    by_name, unmatched = _matched(rehearsal, task.subjects)
    by_name |= _stand_ins(task, recipe, by_name, scoring)
    evidence = tuple(by_name[part.name] for part in layer.parts)
    kept = recipe.kept(task, [each.proposal for each in evidence], scorer)
    prediction = scorer.outcome.prediction
    return Fitted(
        layer,
        tuple(is_kept and bool(part.fix) for is_kept, part in zip(kept, layer.parts, strict=True)),
        evidence,
        unmatched,
        scoring,
        rehearsal.basis,
        rehearsal.baselines,
        {line: applied(prediction, proposals) for line, proposals in rehearsal.grid.items()},
    )


def _matched(
    rehearsal: Rehearsal, subjects: Sequence[Subject]
) -> tuple[dict[str, Evidence], Proposal]:
    """The rehearsal alone decides which rows change. The analysis's groups only share them out."""
    scoring, names = rehearsal.scoring, [part.name for part in rehearsal.layer.parts]
    done = dict(zip(names, zip(rehearsal.proposals, rehearsal.kept, strict=True), strict=True))
    found = [each for each in subjects if not each.is_own]
    values, counted = np.full(scoring.sum(), np.nan), np.zeros(scoring.sum(), bool)
    owners = np.full(len(values), -1)
    for earlier in (each for each in rehearsal.subjects if not each.is_own):
        proposal, is_kept = done[earlier.name]
        values[proposal.rows], counted[proposal.rows] = proposal.values, is_kept
        owners[proposal.rows] = _counterpart(rehearsal.members(earlier), found, scoring)
    # Not so for a community, which holds a row because of its error.
    for place, each in enumerate(found):
        owners[each.members[scoring] & ~np.isnan(values) & bool(each.definition)] = place

    def share(rows: Mask) -> Proposal:
        return Proposal(np.flatnonzero(rows), values[rows])

    evidence = {
        each.name: Evidence(share(owners == place), share((owners == place) & counted))
        for place, each in enumerate(found)
    }
    seen = {e.name: not e.unseen[scoring].all() for e in subjects if e.unseen is not None}
    for name in done.keys() & {BIAS, *seen}:
        proposal, is_kept = done[name]
        evidence[name] = Evidence(proposal, proposal if is_kept else NOTHING, seen.get(name, False))
    return evidence, share((owners < 0) & counted)


def _counterpart(members: Mask, others: Sequence[Subject], scoring: Mask) -> int:
    """The place of the one that is most like it on the other rows, or else -1."""
    shared = np.array([np.count_nonzero(members & each.members) for each in others])
    sizes = np.array([np.count_nonzero(each.members & ~scoring) for each in others])
    shared[shared < SHARED * np.minimum(sizes, members.sum())] = 0
    return int(shared.argmax()) if shared.any() else -1


def _stand_ins(
    task: Task, recipe: Recipe, evidence: dict[str, Evidence], scoring: Mask
) -> dict[str, Evidence]:
    """A group that the rehearsal missed keeps its outline, and is tried for its switch alone."""
    missed = {
        each.name
        for each in task.subjects
        if not each.is_own
        and len(evidence[each.name].proposal.rows) < each.members[scoring].sum() / 2
    }
    if not missed or recipe.grid:
        return {}
    (layer,) = recipe.layers(task, ~scoring)
    proposals = layer.proposals(task.discovery.examiner.dataset.take(scoring))
    return {
        part.name: replace(evidence[part.name], proposal=proposal, is_hopeful=True)
        for part, proposal in zip(layer.parts, proposals, strict=True)
        if part.name in missed
    }
