"""Rows that the user picks by hand, and how they are judged."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Mask, digest_of, mask_of
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.shapes import Combination, Definition, Operation, Recogniser, combine
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target
from fifa_dash.groups.rules.rule import Match, own_boxes
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict
from fifa_dash.stats.multiple_testing import alpha_spending

#: Below this overlap, a recogniser describes other rows than those that were picked. Conditions
#: are exact, so what is added to them or taken from them must match more closely.
LEAST_MATCH, LEAST_MATCH_OF_A_PART = 0.25, 0.5
#: All selections together get a fifth of the false-alarm rate that the search has.
SELECTIONS_DIVISOR = 5
_SEEN = "These rows were picked with held-out errors in view, so no unseen rows can judge them."
_NOT_INPUTS = (
    "Only groups of inputs can be judged, and no inputs pick these rows. A stretch of time that is "
    "worse than luck explains would be listed as an episode."
)


@dataclass(frozen=True, eq=False)
class Choice:
    members: Mask
    #: What picks exactly these rows, where that is known. A lasso has none.
    definition: Definition | None = None
    #: Whether they were picked without sight of the errors that are to judge them.
    is_blind: bool = True
    #: For a group from an earlier analysis, in place of the held-out rows: which rows of the
    #: whole table it was defined without.
    unseen: Mask | None = None
    #: The positions in the table of picked rows that are left out at present.
    aside: tuple[int, ...] = ()
    #: Where conditions were combined with picked rows: the conditions as they are, combined with
    #: the recogniser of those rows. It stands for the group in other tables.
    stand_in: Definition | None = None

    @classmethod
    def of(cls, finding: Finding, context: SearchContext) -> Choice:
        dataset, unseen = context.dataset, finding.unseen
        if unseen is not None:
            unseen = ~mask_of(dataset.positions[~unseen], dataset.table_size)
        return cls(finding.members, finding.recogniser, not finding.is_episode, unseen)

    def combined(self, operation: Operation, other: Choice, context: SearchContext) -> Choice:
        definition, stand_in, unseen = None, None, None
        if self.definition and other.definition:
            definition = Combination(operation, self.definition, other.definition)
        elif self.conditions or other.conditions:
            stand_in = _joined(operation, self._as_a_part(context), other._as_a_part(context))
        if self.unseen is not None or other.unseen is not None:
            unseen = self.unseen_in(context) & other.unseen_in(context)
        members = combine(operation, self.members, other.members)
        return Choice(members, definition, self.is_blind and other.is_blind, unseen, (), stand_in)

    @property
    def conditions(self) -> Definition | None:
        return self.definition or self.stand_in

    def _as_a_part(self, context: SearchContext) -> Definition | None:
        """None for rows that are single cases: no other table has them, or any like them."""
        if self.conditions:
            return self.conditions
        recogniser = recogniser_of(self.members, context.split.search, context)
        if recogniser is None:
            return None
        overlap = Match.of(recogniser.contains(context.dataset), self.members).overlap
        return recogniser if overlap >= LEAST_MATCH_OF_A_PART else None

    def unseen_in(self, context: SearchContext) -> Mask:
        """Per row of the whole table."""
        if self.unseen is not None:
            return self.unseen
        dataset = context.dataset
        return ~mask_of(dataset.positions[context.split.search], dataset.table_size)


def _joined(
    operation: Operation, one: Definition | None, other: Definition | None
) -> Definition | None:
    if one and other:
        return Combination(operation, one, other)
    return {"add": one or other, "subtract": one, "narrow": None}[operation]


class AlphaSpending:
    """The order in which different selections were first judged."""

    def __init__(self, earlier: Iterable[str] = ()) -> None:
        self.keys = list(earlier)
        self._lock = threading.Lock()

    def comparisons(self, rows: Mask) -> int:
        """The number of comparisons for this selection. A repeat keeps its first turn."""
        key = digest_of(rows)
        with self._lock:
            if key not in self.keys:
                self.keys.append(key)
            turn = self.keys.index(key) + 1
        return SELECTIONS_DIVISOR * alpha_spending(turn)


def examine(choice: Choice, context: SearchContext, comparisons: float) -> Finding:
    """The verdict is on a recogniser of inputs, never on the rows as picked."""
    dataset, members, recogniser = context.dataset, choice.members, choice.conditions
    judge = _judge_of(choice, context)
    search = context.split.search & judge.split.search
    if recogniser is None or not is_on_inputs(recogniser, context):
        recogniser = recogniser_of(members, search, context)
    kind = dataset.outcome.kind_of(members)
    inside = recogniser.contains(dataset) if recogniser else np.zeros_like(members)
    if not choice.is_blind:
        verdict = Verdict("no verdict", _SEEN)
    # Conditions on the time or on context are judged only if inputs pick much the same rows.
    elif choice.conditions not in (None, recogniser) and Match.of(inside, members).overlap < 0.5:
        verdict = Verdict("no verdict", _NOT_INPUTS)
    elif recogniser is None:
        is_small = (members & search).sum() < FEWEST_FITTED
        cause = "Too few rows are selected" if is_small else "No input sets these rows apart"
        verdict = Verdict("too little evidence", f"{cause}, so none like them can be found.")
    else:
        kind = dataset.outcome.kind_of(inside & search)
        verdict = judge.verdict(inside, kind, context.nothing_taken.free, comparisons, recogniser)
    boxes = own_boxes(choice.conditions, members, dataset) if choice.conditions else None
    return Finding(members, members, kind, recogniser, verdict, boxes=boxes)


def _judge_of(choice: Choice, context: SearchContext) -> SignificanceTest:
    if choice.unseen is None:
        return context.judge
    unseen = choice.unseen[context.dataset.positions]
    return SignificanceTest(context.dataset.outcome, context.split.judged_by(unseen))


def is_on_inputs(definition: Definition, context: SearchContext) -> bool:
    """Whether all that it needs is known before the outcome: inputs, and names of entities."""
    known = context.dataset.inputs.places.keys() | context.dataset.named_entities.keys()
    return all(each.name in known for each in definition.variables)


def recogniser_of(members: Mask, search: Mask, context: SearchContext) -> Recogniser | None:
    """One shape, or two where the selection has two parts."""
    fit = context.fitter.fit(Target.of(members, search)) if (members & search).any() else None
    if fit is None or fit.merit <= 0:
        return None
    if Match.of(fit.inside & search, members & search).recall < 0.75:
        second = context.fitter.fit(Target.of(members, search & ~fit.inside))
        if second and second.merit > fit.merit / 3:
            return Recogniser(fit.shape, also=(second.shape,))
    return Recogniser(fit.shape)
