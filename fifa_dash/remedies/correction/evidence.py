"""What a rehearsal tells of each group of the search that it stands in for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash.arrays import Mask
from fifa_dash.remedies.correction.layer import BIAS, NOTHING, Proposal
from fifa_dash.remedies.correction.recipes import Recipe, Task
from fifa_dash.remedies.correction.rehearsal import Rehearsal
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


def evidence_for(
    task: Task,
    recipe: Recipe,
    rehearsal: Rehearsal,
    choice: int,
    kept: Sequence[bool] | None = None,
) -> tuple[dict[str, Evidence], Proposal]:
    """By the name of each part; and for the `kept` groups that only the rehearsal has."""
    kept = kept or [False] * len(rehearsal.proposals[choice])
    evidence, unmatched = _matched(rehearsal, choice, kept, task.subjects)
    return evidence | _stand_ins(task, recipe, evidence, rehearsal.scoring), unmatched


def _matched(
    rehearsal: Rehearsal, choice: int, kept: Sequence[bool], subjects: Sequence[Subject]
) -> tuple[dict[str, Evidence], Proposal]:
    """The rehearsal alone decides which rows change. The analysis's groups only share them out."""
    scoring, names = rehearsal.scoring, [part.name for part in rehearsal.layers[choice].parts]
    done = dict(zip(names, zip(rehearsal.proposals[choice], kept, strict=True), strict=True))
    found = [each for each in subjects if not each.is_own]
    values, counted = np.full(scoring.sum(), np.nan), np.zeros(scoring.sum(), bool)
    owners = np.full(len(values), -1)
    for earlier in (each for each in rehearsal.task.subjects if not each.is_own):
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
