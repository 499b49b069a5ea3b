"""What a nested hold-out tells of each group of the search that it stands in for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash.features.correction.layer import BIAS, Proposal
from fifa_dash.features.correction.nested_holdout import NestedHoldout
from fifa_dash.features.correction.recipes import Recipe, Task
from fifa_dash.features.correction.subjects import Subject
from fifa_dash.groups.validation.by_entity import named_in

#: Two groups are counterparts if they share this part of the smaller one.
SHARED = 0.3


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a part that was fitted without the scoring rows makes of them."""

    proposal: Proposal
    #: Whether the group's outline was drawn with scoring rows in view.
    is_hopeful: bool = False


def evidence_for(
    task: Task, recipe: Recipe, holdout: NestedHoldout, choice: int
) -> tuple[dict[str, Evidence], dict[str, Evidence]]:
    """By the name of each part: on the rows that it takes, and on those that its counterpart does.

    The first is what its figures show. The second owes nothing to an outline that was drawn with
    the scoring rows in view, and so a part must gain there too to be switched on.
    """
    own, counterparts = _matched(holdout, choice, task.subjects)
    stand_ins = _stand_ins(task, recipe, own, holdout.scoring)
    return own | stand_ins, counterparts | stand_ins


def _matched(
    holdout: NestedHoldout, choice: int, subjects: Sequence[Subject]
) -> tuple[dict[str, Evidence], dict[str, Evidence]]:
    """The nested fit decides what a row becomes, and the analysis's groups share the rows out."""
    scoring, names = holdout.scoring, [part.name for part in holdout.layers[choice].parts]
    done = dict(zip(names, holdout.proposals[choice], strict=True))
    found = [each for each in subjects if not each.is_own]
    values, owners = np.full(scoring.sum(), np.nan), np.full(scoring.sum(), -1)
    for earlier in (each for each in holdout.task.subjects if not each.is_own):
        proposal = done[earlier.name]
        values[proposal.rows] = proposal.values
        owners[proposal.rows] = _counterpart(holdout.members(earlier), found, scoring)

    def share(rows: Mask) -> Evidence:
        return Evidence(Proposal(np.flatnonzero(rows), values[rows]))

    own = {}
    for place, each in enumerate(found):
        # Not so for a community, which holds a row because of its error.
        if each.definition:
            owners[rows := each.members[scoring] & ~np.isnan(values)] = place
            own[each.name] = share(rows)
    evidence = {each.name: share(owners == place) for place, each in enumerate(found)}
    seen = {e.name: not e.unseen[scoring].all() for e in subjects if e.unseen is not None}
    for name in done.keys() & {BIAS, *seen}:
        evidence[name] = Evidence(done[name], seen.get(name, False))
    return evidence | own, evidence


def _counterpart(members: Mask, others: Sequence[Subject], scoring: Mask) -> int:
    """The place of the one that is most like it on the other rows, or else -1."""
    shared = np.array([np.count_nonzero(members & each.members) for each in others])
    sizes = np.array([np.count_nonzero(each.members & ~scoring) for each in others])
    shared[shared < SHARED * np.minimum(sizes, members.sum())] = 0
    return int(shared.argmax()) if shared.any() else -1


def _names_new_entities(subject: Subject, task: Task, scoring: Mask) -> bool:
    """Whether it names entities that only the scoring rows have. No list could foresee those."""
    groupings = task.discovery.context.dataset.entities
    if not (subject.definition and (entities := named_in(subject.definition, groupings))):
        return False
    codes = entities.codes
    return bool(
        np.isin(codes[subject.members & scoring], codes[~scoring]).sum()
        < (subject.members & scoring).sum() / 2
    )


def _stand_ins(
    task: Task, recipe: Recipe, evidence: dict[str, Evidence], scoring: Mask
) -> dict[str, Evidence]:
    """A group that the nested search missed keeps its outline, and only its model is refitted."""
    missed = {
        each.name
        for each in task.subjects
        if not each.is_own
        and len(evidence[each.name].proposal.rows) < each.members[scoring].sum() / 2
        and not _names_new_entities(each, task, scoring)
    }
    if not missed or recipe.grid:
        return {}
    (layer,) = recipe.layers(task, ~scoring)
    proposals = layer.proposals(task.discovery.context.dataset.take(scoring))
    return {
        part.name: Evidence(proposal, is_hopeful=True)
        for part, proposal in zip(layer.parts, proposals, strict=True)
        if part.name in missed
    }
