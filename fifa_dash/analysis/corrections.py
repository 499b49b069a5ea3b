"""The corrections of one analysis, fitted when first asked for and kept until its groups change."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from fifa_dash._utils.arrays import digest_of
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.analysis.group import Group
from fifa_dash.features.correction.fitting import fit_correction
from fifa_dash.features.correction.layer import BIAS
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.recipes import Local, Paper, Task
from fifa_dash.features.correction.result import Correction
from fifa_dash.features.correction.subjects import Subject, community_subjects
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.validation.selections import is_on_inputs

LAYERS = ("local", "paper")
_TAKEN = re.compile(rf"{BIAS}|community \d+", re.IGNORECASE)


@dataclass(frozen=True)
class Shelved:
    correction: Correction
    accuracy: float | None
    #: A digest of the named groups that it was fitted with.
    named: str
    #: Per part, a digest of its rows, by which its switch is known again under another name.
    rows: dict[str, str]


@dataclass(eq=False)
class Shelf:
    """What a copy of the analysis, and its file, take along."""

    #: By layer.
    kept: dict[str, Shelved] = field(default_factory=dict)
    #: The layer that was chosen on the screen.
    chosen: str | None = None
    #: The user's switches for earlier corrections, by layer and by the digest of the rows.
    earlier: dict[tuple[str, str], bool | None] = field(default_factory=dict)

    @property
    def switches(self) -> dict[tuple[str, str], bool | None]:
        return self.earlier | {
            (layer, rows): kept.correction.switches.get(name)
            for layer, kept in self.kept.items()
            for name, rows in kept.rows.items()
        }

    def for_another_graph(self) -> Shelf:
        return Shelf(earlier=self.switches)

    def copy(self) -> Shelf:
        kept = {n: replace(k, correction=k.correction.copy()) for n, k in self.kept.items()}
        return Shelf(kept, self.chosen, self.earlier)


@dataclass(frozen=True, eq=False)
class Corrections:
    discovery: Discovery
    found: Sequence[Group]
    shelf: Shelf

    @property
    def usual_layer(self) -> str:
        return self.shelf.chosen or LAYERS[self.discovery.method.recipe == "paper"]

    def is_ready(self, layer: str, named: Iterable[Group]) -> bool:
        kept = self.shelf.kept.get(layer)
        return kept is not None and kept.named == _digest(named)

    def get(
        self, layer: str, accuracy: float | None, named: list[Group], progress: Progress
    ) -> Correction:
        self._check(layer, accuracy)
        kept = self.shelf.kept.get(layer)
        accuracy = kept.accuracy if kept and accuracy is None else accuracy
        if not (kept and self.is_ready(layer, named) and kept.accuracy == accuracy):
            kept = self.shelf.kept[layer] = self._fitted(layer, accuracy, named, progress)
        parts = {rows: name for name, rows in kept.rows.items()}
        twins = ((group.name, parts.get(digest_of(group.members))) for group in named)
        kept.correction.aliases = {
            own: part for own, part in twins if part and own not in kept.rows
        }
        return kept.correction

    def _fitted(
        self, layer: str, accuracy: float | None, named: list[Group], progress: Progress
    ) -> Shelved:
        confirmed = [group.members for group in self.found if group.verdict.is_confirmed]
        point = OperatingPoint.of(self.discovery.context.dataset.outcome, confirmed)
        task = Task(self.discovery, self._subjects(layer, named), point)
        with one_thread():
            fitted = fit_correction(
                task, Paper(accuracy) if layer == "paper" else Local(), progress
            )
        rows = {BIAS: BIAS} | {each.name: digest_of(each.members) for each in task.subjects}
        rows = {part.name: rows[part.name] for part in fitted.layer.parts}
        before, by_rows = self.shelf.kept.get(layer), self.shelf.switches
        by_name = before.correction.switches if before else {}
        states = {
            name: by_rows.get((layer, each), by_name.get(name)) for name, each in rows.items()
        }
        switches = {name: on for name, on in states.items() if on is not None}
        correction = Correction(fitted, self.discovery.context, switches)
        return Shelved(correction, accuracy, _digest(named), rows)

    def _check(self, layer: str, accuracy: float | None) -> None:
        check_choice("layer", layer, LAYERS)
        if accuracy is None:
            return
        if layer != "paper" or self.discovery.context.dataset.outcome.signed:
            raise InputError("accuracy is for the paper's layer on a classifier.")
        if not (isinstance(accuracy, Real) and 0 < accuracy <= 1):
            raise InputError(f"accuracy must be a share between 0 and 1; got {accuracy!r}.")

    def _subjects(self, layer: str, named: list[Group]) -> list[Subject]:
        confirmed = [group for group in self.found if group.verdict.is_confirmed]
        if layer == "paper" and self.discovery.method.recipe == "paper":
            found = [self._as_listed(each) for each in community_subjects(self.discovery)]
            return found + list(map(self._own, named))
        found = [Subject(g.name, g.members, g.definition, g.rule) for g in confirmed]
        # A found group that the user has only named is that group.
        others = (g for g in named if not any(np.array_equal(g.members, f.members) for f in found))
        return found + list(map(self._own, others))

    def _as_listed(self, community: Subject) -> Subject:
        grown = (g for g in self.found if np.array_equal(g.finding.seed, community.members))
        return replace(community, name=group.name) if (group := next(grown, None)) else community

    def _own(self, group: Group) -> Subject:
        context, choice = self.discovery.context, group.choice
        definitions = (group.definition, group.finding.recogniser) if group.size else ()
        usable = next((each for each in definitions if each and is_on_inputs(each, context)), None)
        unseen = choice.unseen_in(context)[context.dataset.positions] & choice.is_blind
        name = group.name + " (yours)" * bool(_TAKEN.fullmatch(group.name))
        return Subject(name, group.members, usable, group.rule, unseen=unseen)


def _digest(named: Iterable[Group]) -> str:
    told = "".join(f"{group.name};{digest_of(group.members)}" for group in named)
    return hashlib.sha256(told.encode()).hexdigest()[:16]
