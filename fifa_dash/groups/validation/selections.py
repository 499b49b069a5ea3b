"""Rows that the user selects by hand, and how they get a recogniser and a verdict."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fifa_dash._utils.arrays import Mask, digest_of, mask_of
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.shapes import Combination, Operation, Recogniser, Region, combine
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target
from fifa_dash.groups.rules.rule import Match, own_boxes
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict
from fifa_dash.stats.multiple_testing import alpha_spending

#: Below this overlap, a recogniser describes other rows than those that were picked. Conditions
#: are exact, so what is added to them or taken from them must match more closely.
LEAST_MATCH, LEAST_MATCH_OF_A_PART = 0.25, 0.5
#: Conditions on the time or on context are tested only if inputs pick the rows with this overlap.
LEAST_MATCH_BY_INPUTS = 0.5
#: Below this recall a second shape is fitted. It needs a third of the first one's penalised gain.
ENOUGH_RECALL, SECOND_DIVISOR = 0.75, 3
#: All selections together get a fifth of the false-alarm rate that the search has.
SELECTIONS_DIVISOR = 5
_SEEN = "These rows were picked with held-out errors in view, so no unseen rows can judge them."
_NOT_INPUTS = (
    "Only groups of inputs can be judged, and no inputs pick these rows. A stretch of time that is "
    "worse than luck explains would be listed as an episode."
)


@dataclass(frozen=True, eq=False)
class RowSelection:
    members: Mask
    #: The region that picks exactly these rows, if one is known. A lasso has none.
    definition: Region | None = None
    #: Whether the rows were picked without sight of the errors that will test them.
    is_blind: bool = True
    #: For a group from an earlier analysis: the rows of the whole table that test it.
    unseen: Mask | None = None
    #: The positions in the table of picked rows that the present settings leave out.
    excluded: tuple[int, ...] = ()
    #: For conditions combined with picked rows: the conditions combined with the recogniser of
    #: those rows. This region replaces the group in other tables.
    surrogate: Region | None = None

    @classmethod
    def of(cls, finding: Finding, context: SearchContext) -> RowSelection:
        dataset, unseen = context.dataset, finding.unseen
        if unseen is not None:
            unseen = ~mask_of(dataset.positions[~unseen], dataset.table_size)
        return cls(finding.members, finding.recogniser, not finding.is_episode, unseen)

    def combined(self, operation: Operation, other: RowSelection, context: SearchContext) -> Self:
        definition, surrogate, unseen = None, None, None
        if self.definition and other.definition:
            definition = Combination(operation, self.definition, other.definition)
        elif self.conditions or other.conditions:
            surrogate = _joined(operation, self._as_a_part(context), other._as_a_part(context))
        if self.unseen is not None or other.unseen is not None:
            unseen = self.unseen_in(context) & other.unseen_in(context)
        members = combine(operation, self.members, other.members)
        is_blind = self.is_blind and other.is_blind
        return type(self)(members, definition, is_blind, unseen, (), surrogate)

    @property
    def conditions(self) -> Region | None:
        return self.definition or self.surrogate

    def _as_a_part(self, context: SearchContext) -> Region | None:
        """Return a region for these rows, or None if no recogniser matches them well."""
        if self.conditions:
            return self.conditions
        if (recogniser := recogniser_of(self.members, context.split.search, context)) is None:
            return None
        overlap = Match.of(recogniser.contains(context.dataset), self.members).overlap
        return recogniser if overlap >= LEAST_MATCH_OF_A_PART else None

    def unseen_in(self, context: SearchContext) -> Mask:
        """Return the rows of the whole table that played no part in the selection."""
        if self.unseen is not None:
            return self.unseen
        return ~mask_of(context.dataset.positions[context.split.search], context.dataset.table_size)


def _joined(operation: Operation, one: Region | None, other: Region | None) -> Region | None:
    if one and other:
        return Combination(operation, one, other)
    return {"add": one or other, "subtract": one, "narrow": None}[operation]


class AlphaSpending:
    """Shares the false-alarm rate among selections, in the order in which they are tested."""

    def __init__(self, earlier: Iterable[str] = ()) -> None:
        self.keys = list(earlier)
        self._lock = threading.Lock()

    def comparisons(self, rows: Mask) -> int:
        """Return the number of comparisons for this selection. A repeat keeps its first one."""
        key = digest_of(rows)
        with self._lock:
            if key not in self.keys:
                self.keys.append(key)
            return SELECTIONS_DIVISOR * alpha_spending(self.keys.index(key) + 1)


def validate_selection(
    selection: RowSelection, context: SearchContext, comparisons: float
) -> Finding:
    """Test a recogniser of the selection's inputs, and never the rows as they were picked."""
    dataset, members, recogniser = context.dataset, selection.members, selection.conditions
    test = context.test
    if selection.unseen is not None:
        split = context.split.judged_by(selection.unseen[dataset.positions])
        test = SignificanceTest(dataset.outcome, split)
    search = context.split.search & test.split.search
    if recogniser is None or not is_on_inputs(recogniser, context):
        recogniser = recogniser_of(members, search, context)
    kind = dataset.outcome.kind_of(members)
    inside = recogniser.contains(dataset) if recogniser else np.zeros_like(members)
    is_refitted = selection.conditions not in (None, recogniser)
    if not selection.is_blind:
        verdict = Verdict("no verdict", _SEEN)
    elif is_refitted and Match.of(inside, members).overlap < LEAST_MATCH_BY_INPUTS:
        verdict = Verdict("no verdict", _NOT_INPUTS)
    elif recogniser is None:
        is_small = (members & search).sum() < FEWEST_FITTED
        cause = "Too few rows are selected" if is_small else "No input sets these rows apart"
        verdict = Verdict("too little evidence", f"{cause}, so none like them can be found.")
    else:
        kind = dataset.outcome.kind_of(inside & search)
        verdict = test.verdict(inside, kind, np.ones_like(inside), comparisons, recogniser)
    boxes = own_boxes(selection.conditions, members, dataset) if selection.conditions else None
    return Finding(members, members, kind, recogniser, verdict, boxes=boxes)


def is_on_inputs(definition: Region, context: SearchContext) -> bool:
    """Whether the region needs only what is known before the outcome: inputs and entities."""
    known = context.dataset.inputs.places.keys() | context.dataset.named_entities.keys()
    return all(each.name in known for each in definition.variables)


def recogniser_of(members: Mask, search: Mask, context: SearchContext) -> Recogniser | None:
    """Fit one shape to the members, or two where they have two parts."""
    fit = context.fitter.fit(Target.of(members, search)) if (members & search).any() else None
    if fit is None or fit.penalised_gain <= 0:
        return None
    if Match.of(fit.inside & search, members & search).recall < ENOUGH_RECALL:
        second = context.fitter.fit(Target.of(members, search & ~fit.inside))
        if second and second.penalised_gain > fit.penalised_gain / SECOND_DIVISOR:
            return Recogniser(fit.shape, also=(second.shape,))
    return Recogniser(fit.shape)
