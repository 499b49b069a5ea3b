"""Fit an analysis's correction on first use, and again when the named groups change."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from fifa_dash._utils.arrays import digest_of
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.store import Store
from fifa_dash.features.correction.fitting import fit_correction
from fifa_dash.features.correction.layer import BIAS
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.recipes import (
    CorrectionProblem,
    LocalRecipe,
    PaperRecipe,
    TargetGroup,
    community_groups,
)
from fifa_dash.features.correction.result import Correction, Provenance
from fifa_dash.features.correction.settings import LAYERS, LayerChoice, Switches
from fifa_dash.groups.validation.selections import is_on_inputs

if TYPE_CHECKING:
    from fifa_dash.analysis.analysis import Analysis

#: The names that a correction gives to parts of its own.
_RESERVED = re.compile(rf"{BIAS}|community \d+", re.IGNORECASE)


def default_layer(analysis: Analysis) -> str:
    if chosen := analysis.store.settings(LayerChoice):
        return chosen.layer
    return "paper" if analysis.method.recipe == "paper" else "local"


def fitted_corrections(store: Store) -> list[Correction]:
    return [each for layer in LAYERS if (each := store.latest(Correction, layer))]


def switches_in(store: Store) -> Switches:
    """Return every switch that the user has set, in the current fits and in earlier ones."""
    present = {
        (correction.layer, rows): correction.switches.get(name)
        for correction in fitted_corrections(store)
        for name, rows in correction.provenance.rows.items()
    }
    return Switches(store.settings_or_defaults(Switches).states | present)


def set_switches(store: Store, switches: Switches) -> None:
    """Replace every switch, including those of the current fits."""
    store.configure(switches)
    for correction in fitted_corrections(store):
        layer, rows = correction.layer, correction.provenance.rows
        states = {name: switches.states.get((layer, each)) for name, each in rows.items()}
        correction.switches = {name: on for name, on in states.items() if on is not None}


def is_fitted(analysis: Analysis, layer: str) -> bool:
    """Whether the store has that layer, fitted with the current named groups."""
    kept = analysis.store.latest(Correction, layer)
    return kept is not None and kept.provenance.named == _digest(analysis.my_groups.values())


def correction_of(
    analysis: Analysis, layer: str, accuracy: float | None, progress: Progress
) -> Correction:
    _check(analysis, layer, accuracy)
    correction = analysis.store.latest(Correction, layer)
    if correction and accuracy is None:
        accuracy = correction.provenance.accuracy
    is_current = is_fitted(analysis, layer)
    if not (correction and is_current and correction.provenance.accuracy == accuracy):
        analysis.store.add(correction := _fit(analysis, layer, accuracy, progress))
    rows = correction.provenance.rows
    parts = {digest: name for name, digest in rows.items()}
    twins = ((name, parts.get(digest_of(g.members))) for name, g in analysis.my_groups.items())
    correction.aliases = {own: part for own, part in twins if part and own not in rows}
    return correction


def _check(analysis: Analysis, layer: str, accuracy: float | None) -> None:
    check_choice("layer", layer, LAYERS)
    if accuracy is None:
        return
    refusal = "accuracy is for the paper's layer on a classifier."
    analysis.dataset.outcome.as_classification(refusal)
    if layer != "paper":
        raise InputError(refusal)
    if not (isinstance(accuracy, Real) and 0 < accuracy <= 1):
        raise InputError(
            f"accuracy must be a share between 0 and 1; got {accuracy!r}.", option="accuracy"
        )


def _fit(analysis: Analysis, layer: str, accuracy: float | None, progress: Progress) -> Correction:
    named, discovery = list(analysis.my_groups.values()), analysis.discovery
    point = OperatingPoint.of(analysis.dataset.outcome, [g.members for g in analysis.groups])
    problem = CorrectionProblem(discovery, _target_groups(analysis, layer, named), point)
    with one_thread():
        fitted = fit_correction(
            problem, PaperRecipe(accuracy) if layer == "paper" else LocalRecipe(), progress
        )
    rows = {BIAS: BIAS} | {each.name: digest_of(each.members) for each in problem.groups}
    rows = {part.name: rows[part.name] for part in fitted.layer.parts}
    earlier = analysis.store.latest(Correction, layer)
    by_rows, by_name = switches_in(analysis.store).states, earlier.switches if earlier else {}
    states = {name: by_rows.get((layer, each), by_name.get(name)) for name, each in rows.items()}
    switches = {name: on for name, on in states.items() if on is not None}
    provenance = Provenance(accuracy, _digest(named), rows)
    return Correction(fitted, discovery.context, switches, provenance)


def _target_groups(analysis: Analysis, layer: str, named: list[Group]) -> list[TargetGroup]:
    if layer == "paper" and analysis.method.recipe == "paper":
        # A community takes the name of the first group that grew from it, if there is one.
        groups = reversed(analysis.groups + analysis.candidates)
        names = {digest_of(group.finding.seed): group.name for group in groups}
        communities = community_groups(analysis.discovery)
        found = [replace(c, name=names.get(digest_of(c.members), c.name)) for c in communities]
        return found + list(map(_named_target, named))
    found = [TargetGroup(g.name, g.members, g.definition, g.rule) for g in analysis.groups]
    # A named group with the same rows as a found one is corrected once.
    others = (g for g in named if not any(np.array_equal(g.members, f.members) for f in found))
    return found + list(map(_named_target, others))


def _named_target(group: Group) -> TargetGroup:
    context, choice = group.shared.context, group.choice
    definitions = (group.definition, group.finding.recogniser) if group.size else ()
    usable = next((each for each in definitions if each and is_on_inputs(each, context)), None)
    unseen = choice.unseen_in(context)[context.dataset.positions] & choice.is_blind
    name = f"{group.name} (yours)" if _RESERVED.fullmatch(group.name) else group.name
    return TargetGroup(name, group.members, usable, group.rule, unseen=unseen)


def _digest(named: Iterable[Group]) -> str:
    text = "".join(f"{group.name};{digest_of(group.members)}" for group in named)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
