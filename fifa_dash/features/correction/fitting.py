"""Fit a correction, and validate it by a nested hold-out.

The groups are found and fitted again without a quarter of the rows, the scoring rows. The parts
that gain on those are switched on, and the layer is refitted on all rows. Noise hardly ever yields
a part: a group must be confirmed, and then gain significantly in both kinds of `evidence`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, mask_of
from fifa_dash._utils.progress import Progress
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.correction.gains import Scorer
from fifa_dash.features.correction.layer import BIAS, NOTHING, Layer, Proposal, applied
from fifa_dash.features.correction.learners import baselines
from fifa_dash.features.correction.recipes import (
    CorrectionProblem,
    Recipe,
    TargetGroup,
    community_groups,
    confirmed_groups,
)
from fifa_dash.groups.discovery import discover, search_context
from fifa_dash.groups.validation.by_entity import named_in
from fifa_dash.stats.splits import Basis, outer_holdout

STAGES = VALIDATING, REFITTING, COMPARING = (
    "Finding and fitting again, without the rows that will score the correction",
    "Fitting the correction on all rows",
    "Fitting the baselines",
)
#: Two groups are counterparts if they have this share of the smaller one in common.
MIN_OVERLAP = 0.3


@dataclass(frozen=True, eq=False)
class Evidence:
    """One part's predictions for the scoring rows, from a model that was fitted without them."""

    proposal: Proposal
    #: Whether the gain may be too high, because the region was chosen with scoring rows in view.
    is_optimistic: bool = False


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
class FittedCorrection:
    """The layer as fitted on all rows, with what the nested hold-out showed."""

    layer: Layer
    #: Per part: whether its gain switches it on, and the predictions behind that gain.
    selected: tuple[bool, ...]
    evidence: tuple[Evidence, ...]
    scoring: Mask
    basis: Basis
    #: The predictions for the scoring rows, by baseline and by C.
    baselines: dict[str, Floats]
    grid: dict[GridLine, Floats]


def fit_correction(
    problem: CorrectionProblem, recipe: Recipe, progress: Progress
) -> FittedCorrection:
    progress(VALIDATING)
    holdout = NestedHoldout.of(problem, recipe, lambda stage: progress(VALIDATING))
    choice, grid = 0, {}
    if recipe.grid:
        # The scoring rows must not choose C, so a quarter of the others does.
        inner = NestedHoldout.of(holdout.problem, recipe, lambda stage: progress(VALIDATING))
        gains = [inner.scorer.overall(each).value for each in inner.proposals]
        choice = int(np.argmax(gains))
        for place, c in enumerate(recipe.grid):
            groups = sum(bool(part.model) for part in holdout.layers[place].parts)
            line = GridLine(c, groups, gains[place], place == choice)
            grid[line] = applied(holdout.scored.outcome.prediction, holdout.proposals[place])

    progress(REFITTING)
    (layer,) = recipe.layers(problem, np.ones_like(holdout.scoring), choice)
    shown, matched = holdout.evidence(problem, recipe, choice)
    is_on = [bool(part.model) for part in layer.parts]
    for by_name in (matched, shown):
        pairs = zip(layer.parts, is_on, strict=True)
        proposals = [by_name[part.name].proposal if on else NOTHING for part, on in pairs]
        is_on = np.logical_and(is_on, recipe.select(problem, proposals, holdout.scorer)).tolist()
    evidence = tuple(shown[part.name] for part in layer.parts)

    progress(COMPARING)
    rivals = baselines(holdout.problem.discovery.context.dataset, holdout.scored, problem.point)
    return FittedCorrection(
        layer, tuple(is_on), evidence, holdout.scoring, holdout.basis, rivals, grid
    )


@dataclass(frozen=True, eq=False)
class NestedHoldout:
    """The search and the layer's fit, repeated without the scoring rows."""

    #: The scoring rows, as a mask of the whole dataset and as a dataset of their own.
    scoring: Mask
    scored: Dataset
    basis: Basis
    scorer: Scorer
    #: What the search found in the other rows.
    problem: CorrectionProblem
    #: Per value of the recipe's grid. The proposals' positions are among the scoring rows.
    layers: list[Layer]
    proposals: list[list[Proposal]]

    @classmethod
    def of(cls, whole: CorrectionProblem, recipe: Recipe, progress: Progress) -> NestedHoldout:
        given, method = whole.discovery.context, whole.discovery.method
        scoring, basis = outer_holdout(given.dataset, given.split)
        dataset = given.dataset.with_components_of(~scoring)
        context, scored = search_context(dataset.take(~scoring), method), dataset.take(scoring)
        discovery = discover(context, method, progress)
        is_paper = recipe.grid and method.recipe == "paper"
        found = community_groups(discovery) if is_paper else confirmed_groups(discovery)
        own = [g.take(~scoring).recognised_by(context) for g in whole.groups if g.is_hand_picked]
        problem = CorrectionProblem(discovery, found + own, whole.point)
        layers = recipe.layers(problem, np.ones(context.dataset.size, bool))
        scorer = Scorer(whole.point.weighted(scored.outcome), given.split.take(scoring))
        proposals = [layer.proposals(scored) for layer in layers]
        return cls(scoring, scored, basis, scorer, problem, layers, proposals)

    def evidence(
        self, whole: CorrectionProblem, recipe: Recipe, choice: int
    ) -> tuple[dict[str, Evidence], dict[str, Evidence]]:
        """Share out the nested layer's predictions among the parts of `whole`, by name, twice.

        First a group gets the rows in its own region, which its figures show. That region was found
        with the scoring rows in view, so the second time it also gets its counterparts' rows.
        """
        scoring, names = self.scoring, [part.name for part in self.layers[choice].parts]
        nested = dict(zip(names, self.proposals[choice], strict=True))
        found = [each for each in whole.groups if not each.is_hand_picked]
        values, owners = np.full(scoring.sum(), np.nan), np.full(scoring.sum(), -1)
        for group in (each for each in self.problem.groups if not each.is_hand_picked):
            members = mask_of(np.flatnonzero(~scoring)[group.members], len(scoring))
            values[rows := nested[group.name].rows] = nested[group.name].values
            owners[rows] = _counterpart(members, found, scoring)

        def evidence_on(rows: Mask) -> Evidence:
            return Evidence(Proposal(np.flatnonzero(rows), values[rows]))

        in_region = {}
        for place, group in enumerate(found):
            # A community has no region: it holds a row because of that row's error.
            if group.definition:
                owners[inside := group.members[scoring] & ~np.isnan(values)] = place
                in_region[group.name] = evidence_on(inside)
        matched = {group.name: evidence_on(owners == place) for place, group in enumerate(found)}
        seen = {g.name: not g.unseen[scoring].all() for g in whole.groups if g.unseen is not None}
        for name in nested.keys() & {BIAS, *seen}:
            matched[name] = Evidence(nested[name], seen.get(name, False))
        refitted = {} if recipe.grid else self._refit_missed(whole, recipe, matched | in_region)
        return matched | in_region | refitted, matched | refitted

    def _refit_missed(
        self, whole: CorrectionProblem, recipe: Recipe, evidence: dict[str, Evidence]
    ) -> dict[str, Evidence]:
        """Refit each group in its own region if the nested layer took under half of its rows."""
        scoring, dataset = self.scoring, whole.discovery.context.dataset
        missed = {
            each.name
            for each in whole.groups
            if not each.is_hand_picked
            and len(evidence[each.name].proposal.rows) < each.members[scoring].sum() / 2
            and not _lists_new_entities(each, dataset, scoring)
        }
        if not missed:
            return {}
        (layer,) = recipe.layers(whole, ~scoring)
        pairs = zip(layer.parts, layer.proposals(dataset.take(scoring)), strict=True)
        return {p.name: Evidence(each, is_optimistic=True) for p, each in pairs if p.name in missed}


def _counterpart(members: Mask, groups: Sequence[TargetGroup], scoring: Mask) -> int:
    """Return the place of the group that overlaps `members` most, or -1 if none does enough."""
    shared = np.array([np.count_nonzero(members & each.members) for each in groups])
    sizes = np.array([np.count_nonzero(each.members & ~scoring) for each in groups])
    shared[shared < MIN_OVERLAP * np.minimum(sizes, members.sum())] = 0
    return int(shared.argmax()) if shared.any() else -1


def _lists_new_entities(group: TargetGroup, dataset: Dataset, scoring: Mask) -> bool:
    """Whether the group mostly lists entities that the nested search could not have seen."""
    if not (group.definition and (entities := named_in(group.definition, dataset.entities))):
        return False
    is_known = np.isin(entities.codes[group.members & scoring], entities.codes[~scoring])
    return bool(is_known.sum() < len(is_known) / 2)
