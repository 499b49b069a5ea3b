"""The `Analysis`: all that is known of one table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import mask_of
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import PathLike, checked_path
from fifa_dash.analysis.beyond import OverPartitions
from fifa_dash.analysis.classifying import OfClassifiers
from fifa_dash.analysis.corrections import Corrections, Shelf
from fifa_dash.analysis.group import SELECTION, Group, listed, summary, with_children
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.plant import InThePlant
from fifa_dash.analysis.store import Kept
from fifa_dash.analysis.unanswered import Unanswered
from fifa_dash.data.criteria import Criterion, several
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.positions import as_mask, positions_index
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.typed_settings import decimal_of
from fifa_dash.explain.rows import Rows
from fifa_dash.explain.tsne import RowMap, map_rows, points_in, spaces
from fifa_dash.features.correction.result import Correction
from fifa_dash.groups.discovery import Discovery, discover
from fifa_dash.groups.overall import (
    Bias,
    Detectable,
    of_the_entities,
    overall_bias,
    smallest_detectable,
)
from fifa_dash.groups.regions.shapes import Recogniser, Shape
from fifa_dash.groups.validation.selections import AlphaSpending, Choice
from fifa_dash.mapper.layout import Layout
from fifa_dash.render.result import Result


class Analysis(InThePlant, OfClassifiers, OverPartitions):
    """The graph of a model's errors, the groups found in it, and those that the user has named."""

    def __init__(
        self,
        discovery: Discovery,
        my_groups: MyGroups,
        shelf: Shelf | None = None,
        kept: Kept | None = None,
    ) -> None:
        self._discovery, self.method, self.graph = discovery, discovery.method, discovery.graph
        #: The groups that the user has named, by name.
        self.my_groups = my_groups
        self.shared = shared = my_groups.shared
        self.dataset: Dataset = shared.context.dataset
        self.split = shared.context.split
        found = discovery.findings
        #: The groups that held on held-out rows, the most excess loss first. They share no rows.
        self.groups = listed("Group ", (each for each in found if each.is_confirmed), shared)
        #: Found but not confirmed. Each one's `verdict` says why.
        self.candidates = listed("Candidate ", (f for f in found if not f.is_confirmed), shared)
        #: Stretches of time with raised loss that no group explains.
        self.episodes = listed("Episode ", discovery.episodes, shared)
        self.corrections = Corrections(discovery, self.groups + self.candidates, shelf or Shelf())
        self.kept = kept or Kept()
        self._maps: dict[str, RowMap] = {}

    @property
    def title(self) -> str:
        return self.dataset.frame.title

    @property
    def detail(self) -> str:
        return self.method.detail

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords with which `analyze` gives this result again."""
        return self.dataset.settled.keywords() | self.method.keywords()

    def rebuild(self, progress: Progress = silent, **settings: Any) -> Analysis:
        """Another graph of the same table, which shares the named groups and the selection.

        It takes `recipe`, `detail`, `lenses`, `metric`, `cover` and `clusterer`. Those left out
        stay as they are, and None stands for the recipe's own.
        """
        parts = vars(self.method.settings)
        for name in settings:
            check_choice("A setting of the graph", name, ["recipe", "detail", *parts])
        cleared = {name: None for name in settings if name in parts}
        method = replace(self.method, settings=replace(self.method.settings, **cleared))
        discovery = discover(self.shared.context, method.changed(**settings), progress)
        rebuilt = Analysis(
            discovery, self.my_groups, self.corrections.shelf.for_another_graph(), self.kept
        )
        rebuilt._maps = {space: each for space, each in self._maps.items() if space != "graph"}
        return rebuilt

    def with_detail(self, detail: str) -> Analysis:
        """The same table and held-out rows, at "coarse", "medium" or "fine" detail."""
        return self.rebuild(detail=detail)

    def copy(self) -> Analysis:
        """The same findings, with named groups and a selection of its own."""
        shared = replace(self.shared, turns=AlphaSpending(self.shared.turns.keys))
        return self.with_groups(
            MyGroups(shared, (g.copy(shared=shared) for g in self.my_groups.values()))
        )

    def with_groups(self, groups: MyGroups) -> Analysis:
        return Analysis(self._discovery, groups, self.corrections.shelf.copy(), replace(self.kept))

    @cached_property
    def bias(self) -> Bias | None:
        """A regression's overall bias, if it has one. It is a finding apart from the groups."""
        return overall_bias(self.dataset.outcome, self.split, self._discovery.ungrouped)

    @cached_property
    def unanswered(self) -> Unanswered | None:
        """The rows that have a truth and no prediction, and where they gather."""
        return Unanswered.of(self.dataset, self.method)

    @cached_property
    def detectable(self) -> Detectable:
        """The smallest effect that this many rows could have shown."""
        return smallest_detectable(self.shared.context)

    @property
    def questions(self) -> tuple[str, ...]:
        """About inputs that may have been recorded after the outcome."""
        return tuple(self.dataset.questions.values())

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    @property
    def task(self) -> str:
        return self.dataset.outcome.task

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed, left out or passed over."""
        whole = self.kept.whole
        return self.dataset.notes if whole is None else whole.beside(self.dataset.notes)

    @property
    def held_out(self) -> np.ndarray:
        """The positions in the table of the rows that judge the groups."""
        return self.dataset.positions[self.split.held_out]

    @property
    def statement(self) -> str:
        """The result in a few sentences, with what concerns the whole model first."""
        sentences = [str(each) for each in (self.unanswered, self.bias) if each]
        sentences.append(self._of_groups())
        sentences += self._of_entities
        if self.episodes:
            sentences.append(f"{formatting.count(len(self.episodes), 'episode')} of raised loss.")
        return " ".join([*sentences, *self._of_groups_in_episodes(), *self._of_empty_groups()])

    @cached_property
    def _of_entities(self) -> list[str]:
        outcome, ungrouped = self.dataset.outcome, self._discovery.ungrouped
        told = (of_the_entities(outcome, each, ungrouped) for each in self.dataset.entities)
        return list(filter(None, told))

    def _of_groups_in_episodes(self) -> Iterator[str]:
        """A rule on the inputs may only stand for the season in which something else went wrong."""
        for group, episode in product(self.groups, self.episodes):
            share = episode.members[group.members].mean()
            if share >= max(0.25, 2 * episode.members.mean()):
                yield (
                    f"{formatting.percent(share)} of {group.name} lies in {episode.name}, so the "
                    "time may be what sets it apart."
                )

    def _of_empty_groups(self) -> Iterator[str]:
        for group in self.my_groups.values():
            if not group.size:
                yield f"Your group {group.name!r} has no rows here. {group.verdict.reason}"

    def _of_groups(self) -> str:
        outcome = self.dataset.outcome
        if not outcome.loss.any():
            beyond = " beyond the tolerance" if outcome.error.any() else ""
            return f"The model makes no errors{beyond} on these {self.dataset.size:,} rows."
        if outcome.loss_is_share and (outcome.loss == 1).all():
            return "Every prediction is wrong. Check the columns of the truth and the prediction."
        if not self.groups:
            return f"No group was confirmed, which is not an all-clear. {self.detectable}"
        rows = sum(group.size for group in self.groups) / self.dataset.size
        loss = sum(group.loss_share for group in self.groups)
        return (
            f"{formatting.count(len(self.groups), 'group')} confirmed on held-out rows, with "
            f"{formatting.percent(rows)} of the rows and {formatting.percent(loss)} of the loss."
        )

    @property
    def layout(self) -> Layout:
        """Where the graph's nodes are drawn."""
        return self._discovery.layout

    def summary(self, *, candidates: bool = False) -> pd.DataFrame:
        """One line per confirmed group, or else per candidate."""
        return summary(self.candidates if candidates else self.groups)

    @property
    def by_name(self) -> dict[str, Group]:
        """Every group that has a name, the user's own last."""
        found = with_children(self.groups + self.episodes + self.candidates)
        return {**{group.name: group for group in found}, **self.my_groups}

    def mark(self, group: Group) -> str:
        """Its sign in lists and pictures: 1 for Group 1, E1, C1, and M1 for the first named one."""
        if group.name in self.my_groups:
            return f"M{list(self.my_groups).index(group.name) + 1}"
        label, _, number = group.name.partition(" ")
        return number if label == "Group" else label[0] + number.strip("()")

    def select(self, rows: ArrayLike, *, judge: bool = True) -> Group:
        """Make a group from positions in the table, or from a mask over it, as a lasso does.

        Set `judge=False` if the rows were picked by eye from held-out errors.
        """
        members = as_mask(rows, self.dataset.frame)[self.dataset.positions]
        if not members.any():
            raise InputError("The selection holds no row with a truth and a prediction.")
        return Group(SELECTION, Choice(members, is_blind=judge), self.shared)

    def where(self, *conditions: Sequence[Any] | Criterion, judge: bool = True) -> Group:
        """Make a group of the rows that meet every condition, such as ("grade", "is", "A4")."""
        if not conditions:
            raise InputError("Give at least one condition, such as ('grade', 'is', 'A4').")
        shape, decimal = Shape(), decimal_of(self.dataset.frame, self.dataset.setup)
        for criterion in map(Criterion.of, conditions):
            variable = self.dataset.variable(criterion.column, "a condition")
            shape &= Shape((criterion.checked(variable, decimal),))
        choice = Choice(shape.contains(self.dataset), Recogniser(shape), is_blind=judge)
        return Group(SELECTION, choice, self.shared)

    @property
    def selection(self) -> Group | None:
        """What is selected in the dashboard of `show`. Setting it selects there."""
        return self.my_groups.selection

    @selection.setter
    def selection(self, chosen: Group | str | ArrayLike | None) -> None:
        if chosen is not None:
            chosen = self.named(chosen) if isinstance(chosen, Group | str) else self.select(chosen)
        self.my_groups.selection = chosen

    def rows(self, group: Group | str | None = None) -> pd.DataFrame:
        """The analysed rows, or a group's, with their original values, error and groups."""
        members = np.ones(self.dataset.size, bool) if group is None else self.named(group).members
        groups = {each.name: each.members for each in self.reported}
        return Rows(self.dataset).frame(np.flatnonzero(members), groups)

    def tsne(self, space: str | None = None) -> pd.DataFrame:
        """Each row's place in a t-SNE of its "inputs", its "embeddings" or the "graph"'s space."""
        rows = self.row_map(space or spaces(self.dataset)[0])
        places = pd.DataFrame(rows.places, positions_index(self.dataset.positions), ["x", "y"])
        return places.assign(in_sample=mask_of(rows.sample, self.dataset.size))

    def row_map(self, space: str, progress: Progress = silent) -> RowMap:
        check_choice("space", space, spaces(self.dataset))
        if space not in self._maps:
            points = points_in(space, self.dataset, self.graph)
            self._maps[space] = replace(map_rows(points, progress), space=space)
        return self._maps[space]

    def correction(
        self,
        layer: str | None = None,
        *,
        accuracy: float | None = None,
        progress: Progress = silent,
    ) -> Correction:
        """Correct the model in its confirmed groups and in yours, and score that on unseen rows.

        The `layer` is "local", a small model per group, or "paper", as published. It follows the
        recipe, unless one was chosen in the dashboard. The paper's layer corrects a classifier in
        the groups below `accuracy`: at first that of all rows, and then the one given last.
        """
        layer, named = layer or self.corrections.usual_layer, list(self.my_groups.values())
        return self.corrections.get(layer, accuracy, named, progress)

    def keep(self, result: Result) -> None:
        """Have the report and the dashboard show it, and later calls start from its settings."""
        self.kept.take(result, self.dataset)

    @property
    def reported(self) -> list[Group]:
        """What a report tells of, unless it is given other groups."""
        return [*self.groups, *self.episodes, *self.my_groups.values()]

    def report(
        self,
        path: PathLike,
        groups: Group | str | Iterable[Group | str] | None = None,
        progress: Progress = silent,
    ) -> None:
        """Write .html, .xlsx, .csv (the rows), or .png or .graphml (the graph), by the ending."""
        from fifa_dash.analysis.report.export import export

        chosen = None if groups is None else list(map(self.named, several(groups)))
        export(self, path, chosen, progress)

    def save(self, path: PathLike) -> Path | None:
        """Write the table, the graph, the groups and any correction to a file for `load`.

        If the file has named groups or notes that this analysis never had, it is first copied
        beside itself, and the path of that copy is returned.
        """
        from fifa_dash.analysis.saving import save, set_aside

        earlier = set_aside(file := checked_path(path, [".fifa"]), self.my_groups.ever)
        groups = (self.groups + self.candidates, self.episodes, self.my_groups.values())
        save(
            file,
            self._discovery,
            self.shared,
            *groups,
            self.corrections.shelf,
            self.kept,
        )
        return earlier

    def show(self, *, port: int | None = None, browser: bool = True) -> None:
        """Open the dashboard: inline in a notebook, otherwise in a browser until Ctrl-C."""
        from fifa_dash.dashboard.serving import show

        show(self, port=port, browser=browser)

    def named(self, given: object) -> Group:
        """The group of that name or number."""
        if isinstance(given, Group) and given.shared.context is self.shared.context:
            return given
        if not isinstance(given := str(given) if type(given) is int else given, str):
            raise InputError("Give a group of this analysis, or its name.")
        known = {name.casefold(): group for name, group in self.by_name.items()}
        if (group := known.get(given.casefold()) or known.get(f"group {given}")) is None:
            listing = formatting.names(self.by_name, most=20) or "none"
            raise InputError(f"There is no group {given!r}. The groups are: {listing}.")
        return group

    def __repr__(self) -> str:
        return f"<Analysis of {self.dataset.size:,} rows. {self.statement}>"
