"""A set of rows, with what is known about it."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from PIL import Image

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.entities import Entities
from fifa_dash.data.frames import Table
from fifa_dash.data.images.tiles import contact_sheet
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.data.variables import Variable
from fifa_dash.explain.distributions import Distribution, cumulative_curves, distribution
from fifa_dash.explain.images import gallery
from fifa_dash.explain.images.saliency import Saliency
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.regions.shapes import Definition, Operation, Shape, left_free
from fifa_dash.groups.rules.code import Query, Sql
from fifa_dash.groups.rules.rule import Match, Rule, own_boxes
from fifa_dash.groups.rules.wording import Words
from fifa_dash.groups.validation.by_entity import named_in
from fifa_dash.groups.validation.selections import LEAST_MATCH, Choice
from fifa_dash.groups.validation.verdicts import Verdict, rest_for
from fifa_dash.io.column_names import find_column
from fifa_dash.render.figures.distribution import cumulative_figure, distribution_figure
from fifa_dash.render.figures.errors import outcome_figures, time_figure

SELECTION = "Selection"
#: How many neurons and classes get saliency maps by default, as in the paper's Table 4.
NEURONS, CLASSES = 5, 3
#: What `Analysis.summary` tells of a group, and where each figure comes from.
FIGURES = {
    **{
        name: name
        for name in ("name", "rule", "kind", "size", "error", "loss", "rest_loss", "loss_share")
    },
    "entities": "entities",
    "rule_fit": "rule_fit.overlap",
    "verdict": "verdict.status",
    "held_out_rows": "verdict.rows",
    "effect": "verdict.effect",
    "effect_low": "verdict.low",
    "effect_high": "verdict.high",
    "p_value": "verdict.p_value",
    "confusions": "leading_confusions",
    "query": "query",
    "sql": "sql",
}


@dataclass(frozen=True)
class Before:
    """How a group did in the table from which it was carried over."""

    size: int
    loss: float
    rest_loss: float
    loss_name: str
    sentence: str

    def __str__(self) -> str:
        return self.sentence


class Group:
    """A group that the analysis found, or one picked by hand. `|`, `&` and `-` combine them."""

    def __init__(
        self,
        name: str,
        choice: Choice,
        shared: SharedContext,
        finding: Finding | None = None,
        *,
        note: str = "",
        before: Before | None = None,
    ) -> None:
        self.name, self.note, self.before = name, note, before
        self.choice, self.shared = choice, shared
        #: Per row of the analysis's dataset. `rows` gives the same as positions in the table.
        self.members = choice.members
        self._dataset = shared.context.dataset
        if finding:
            self.finding = finding

    @cached_property
    def finding(self) -> Finding:
        # A selection is described at once, and examined only when its verdict or rule is wanted.
        return self.shared.examine(self.choice)

    @cached_property
    def rows(self) -> Ints:
        """Sorted positions in the table, held-out rows included."""
        return self._dataset.positions[self.members]

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def entities(self) -> int | None:
        """How many entities its rows belong to. None if the table has no entities."""
        return self._entities.count_in(self.members) if self._entities else None

    @property
    def extent(self) -> str:
        """Its size in words, such as "240 rows from 8 values of 'patient'"."""
        rows, entities = formatting.count(self.size, "row"), self._entities
        return f"{rows} from {entities.in_words(self.entities or 0)}" if entities else rows

    @property
    def _entities(self) -> Entities | None:
        groupings, definition = self._dataset.entities, self.choice.definition
        return (definition and named_in(definition, groupings)) or next(iter(groupings), None)

    @property
    def has_rest(self) -> bool:
        """Whether there are rows both in it and outside it, and so something to compare."""
        return 0 < self.size < len(self.members)

    @property
    def kind(self) -> Kind:
        """Either "over", "under", "erratic" or "misclassified"."""
        return self._dataset.outcome.kind_of(self.members)

    @property
    def headline(self) -> str:
        """What the model does here, such as "Predicts 172 too low"."""
        return self._dataset.outcome.headline(self.members) if self.size else "No rows"

    @property
    def confusions(self) -> pd.DataFrame:
        """A classifier's mistakes here, commonest first: `truth`, `prediction` and `rows`."""
        counted = self._dataset.outcome.confusions(self.members)
        return pd.DataFrame(counted, columns=["truth", "prediction", "rows"])

    @property
    def leading_confusions(self) -> str:
        """The two commonest in words; empty for a regression."""
        counted = self._dataset.outcome.confusions(self.members)[:2]
        return formatting.listing(
            f"'{true}' taken for '{predicted}' ({formatting.count(rows, 'row')})"
            for true, predicted, rows in counted
        )

    @property
    def error(self) -> float:
        """The mean of prediction minus truth, or the share of wrong classes."""
        return self._dataset.outcome.mean_error(self.members)

    @property
    def loss(self) -> float:
        return self._dataset.outcome.mean_loss(self.members)

    @property
    def rest_loss(self) -> float:
        """The mean loss of all other rows, less any far worse ones that would hide this group."""
        outcome, members = self._dataset.outcome, self.members
        if self.loss > (loss := outcome.mean_loss(~members)) or not self.has_rest:
            return loss
        pool = left_free(self.choice.definition, self._dataset)
        return outcome.mean_loss(rest_for(outcome, members, pool))

    @property
    def excess_loss(self) -> float:
        """The loss that would go if these rows did as well as the rest."""
        return self.size * (self.loss - self.rest_loss)

    @property
    def loss_share(self) -> float:
        """This group's part of the model's total loss."""
        return self._dataset.outcome.loss_share(self.members)

    @property
    def rule(self) -> str:
        """The closest short description."""
        if self.finding.is_episode:
            return self._period()
        return Words(self._dataset.setup).write(self._rule) or "no short rule describes these rows"

    @property
    def query(self) -> str | None:
        """The rule for `DataFrame.query`. None where no input describes the rows."""
        return Query(self._dataset).write(self._rule)

    @property
    def sql(self) -> str | None:
        """The rule as the condition of a `WHERE` clause, in standard SQL."""
        return Sql(self._dataset).write(self._rule)

    @property
    def rule_fit(self) -> Match:
        """How well the rows that meet the rule stand for the group."""
        return Match(1, 1, 1) if self.finding.is_episode else self._rule.fit

    def rule_note(self, groups: Iterable[Group]) -> str:
        """How well the rule fits, and which of `groups` hold the other rows that it picks."""
        extra = self._rule.picked & ~self.members
        holders = [group for group in groups if (group.members & extra).sum() > extra.sum() / 5]
        held = sum((group.members & extra).sum() for group in holders)
        if self.rule_fit.precision > 0.95 or held <= extra.sum() / 2 or not self.choice.definition:
            return str(self.rule_fit)
        where = formatting.listing(group.name for group in holders)
        return f"{self.rule_fit} That part is mostly in {where}."

    @property
    def verdict(self) -> Verdict:
        """What the held-out rows say of the group's recogniser."""
        return self.finding.verdict

    @property
    def judgement(self) -> str:
        """The verdict's reason, and on which rows it is where those are not the group's own."""
        recogniser, reason = self.finding.recogniser, self.verdict.reason
        if recogniser in (None, self.choice.definition) or self.verdict.status == "no verdict":
            return reason
        overlap = formatting.percent(self.match.overlap)
        return f"For rows with inputs like these ({overlap} overlap with yours): {reason}"

    @property
    def seed(self) -> Ints:
        """The rows that the recogniser grew from: a community of the graph, or the selection."""
        return self._dataset.positions[self.finding.seed]

    @cached_property
    def match(self) -> Match:
        """How well the recogniser's rows stand for the seed."""
        return self.shared.context.match(self.finding)

    @cached_property
    def children(self) -> list[Group]:
        """Sharper confirmed groups inside this one. The paper's recipe looks for none."""
        return listed(f"{self.name}.", self.finding.children, self.shared)

    def figures(self) -> dict[str, object]:
        """This group's line of the summary."""
        return {name: attrgetter(path)(self) for name, path in FIGURES.items()}

    @property
    def definition(self) -> Definition | None:
        """What tells its rows in another table: its own conditions, or else its recogniser."""
        return self.choice.conditions or self.finding.recogniser

    @cached_property
    def stand_in(self) -> Group | None:
        """The group that another table will have in its place. None if no input describes it."""
        if self.choice.definition or not self.size:
            return self if self.definition else None
        if definition := self.choice.stand_in:
            members = definition.contains(self._dataset)
            boxes = own_boxes(definition, members, self._dataset)
            choice = replace(self.choice, members=members, definition=definition, stand_in=None)
            finding = replace(self.finding, members=members, recogniser=definition, boxes=boxes)
            return Group(self.name, choice, self.shared, finding)
        return self.sharpen() if self.definition and self.match.overlap >= LEAST_MATCH else None

    @property
    def outlook(self) -> str:
        """What will become of picked rows in another table. Empty where conditions define them."""
        if self.choice.definition or not self.size or self.finding.is_episode:
            return ""
        if (other := self.stand_in) is None:
            return "No input sets these rows apart, so in another table this group will be empty."
        fit = Match.of(other.members, self.members)
        return f"In another table this group will be the rows where {other.rule}. {fit}"

    @property
    def boxes(self) -> tuple[Shape, ...]:
        """The conditions behind `rule`."""
        return self._rule.boxes

    def contains(
        self,
        new_table: Table,
        *,
        embeddings: Any = None,
        images: Any = None,
        probabilities: Any = None,
    ) -> Mask:
        """Whether each row belongs here, told without its truth or prediction."""
        if self.definition is None:
            raise InputError(f"{self.name} has no recogniser: no input sets its rows apart.")
        beside = {"embeddings": embeddings, "images": images, "probabilities": probabilities}
        table = Encoder.of(self._dataset).take(new_table, self.definition.variables, **beside)
        table.warn()
        return self.definition.contains(table) & ~table.is_empty

    def compare(self, other: Group | None = None) -> pd.DataFrame:
        """How each variable differs from the rest, or from `other`; the most different first."""
        sides = self._sides(other)
        return self.shared.comparer.compare(sides[0], None if other is None else sides[1])

    def distribution(self, variable: str, other: Group | None = None) -> Distribution:
        """The binned values of `variable`, here and in the rest or in `other`."""
        return distribution(*self._column(variable), *self._sides(other))

    def plot(
        self, variable: str, other: Group | None = None, *, cumulative: bool = False
    ) -> go.Figure:
        """The figure of `distribution`, or the cumulative curves with the KS gap marked."""
        names, column = (self.name, other.name if other else "Rest"), self._column(variable)
        if cumulative and (curves := cumulative_curves(*column, *self._sides(other))):
            return cumulative_figure(curves, names)
        return distribution_figure(self.distribution(variable, other), names)

    def error_plots(self) -> dict[str, go.Figure]:
        """By name: "parity" and "histogram", or "confusion" and "probabilities"; and "time"."""
        figures = outcome_figures(self._dataset, self.members, self.name)
        if self._dataset.time:
            figures["time"] = time_figure(self._dataset, self.members, self.name)
        return figures

    def gallery(self, most: int = 32) -> Image.Image:
        """A picture of images spread over its rows, each with its truth and its prediction."""
        rows = subsample(np.flatnonzero(self._sides(None)[0]), most)
        return contact_sheet(gallery.row_tiles(self._dataset, rows))

    def mean_images(self, other: Group | None = None) -> tuple[Floats, Floats]:
        """Its mean image and that of the rest, or of `other`, as height by width by channels."""
        here, there = (gallery.mean_image(self._dataset, side) for side in self._sides(other))
        return here, there

    def neurons(self, layer: str | None = None, other: Group | None = None) -> pd.DataFrame:
        """KS per neuron of a layer of the embeddings, against the rest or `other`."""
        neurons, (here, there) = self.shared.neurons, self._sides(other)
        return neurons.compare(neurons.checked(layer), here, None if other is None else there)

    def neuron_saliency(
        self,
        layer: str | None = None,
        other: Group | None = None,
        *,
        neurons: int | Sequence[int] | None = None,
        most: int | None = None,
        progress: Progress = silent,
    ) -> list[Saliency]:
        """For these neurons, or else the five that set it apart most, on `most` of its images."""
        layer = self.shared.neurons.checked(layer)
        if neurons is None:
            neurons = self.neurons(layer, other)["neuron"].head(NEURONS).tolist()
        chosen = np.ravel(neurons).tolist()
        return self.shared.explainer.of_neurons(self._sides(None)[0], layer, chosen, most, progress)

    def class_saliency(
        self, *classes: object, most: int | None = None, progress: Progress = silent
    ) -> list[Saliency]:
        """For these classes, or else those most confused here; or for a regression's output."""
        explainer, members = self.shared.explainer, self._sides(None)[0]
        labels = classes or explainer.leading_classes(members, CLASSES)
        return explainer.of_classes(members, list(labels), most, progress)

    def own_saliency(self, *, most: int | None = None) -> list[Saliency]:
        """The maps that you brought with `saliency=`, for its images."""
        if not (maps := self._dataset.frame.maps):
            raise InputError("The analysis has no maps of yours. Give saliency= (--saliency).")
        return [self.shared.explainer.brought(self._sides(None)[0], name, most) for name in maps]

    def sharpen(self) -> Group:
        """The rows that the recogniser picks, in place of a rough selection."""
        recogniser = self.finding.recogniser
        if recogniser is None or not self.size:
            raise InputError("No input sets these rows apart, so there is nothing to sharpen to.")
        members = recogniser.contains(self._dataset)
        choice = replace(
            self.choice, members=members, definition=recogniser, aside=(), stand_in=None
        )
        # The verdict was on these very rows.
        finding = replace(self.finding, members=members, children=(), boxes=None)
        return Group(SELECTION, choice, self.shared, finding)

    def copy(self, **changes: Any) -> Group:
        """The same rows and verdict, with another `name`, `note` or `shared`."""
        twin = copy.copy(self)
        for derived in ("children", "stand_in"):
            vars(twin).pop(derived, None)
        vars(twin).update(changes)
        return twin

    def combined(self, operation: Operation, other: Group) -> Group:
        self._check(other)
        return Group(
            SELECTION,
            self.choice.combined(operation, other.choice, self.shared.context),
            self.shared,
        )

    def __or__(self, other: Group) -> Group:
        return self.combined("add", other)

    def __and__(self, other: Group) -> Group:
        return self.combined("narrow", other)

    def __sub__(self, other: Group) -> Group:
        return self.combined("subtract", other)

    @cached_property
    def _rule(self) -> Rule:
        if not self.size:  # The table may not even have its columns.
            return Rule(self.finding.boxes or (), self.members, Match(0, 0, 0))
        return self.shared.context.rule(self.finding)

    def _column(self, variable: str) -> tuple[Variable, Floats]:
        columns = self._dataset.every_column
        return columns[find_column(columns, variable, "a distribution")]

    def _sides(self, other: Group | None) -> tuple[Mask, Mask]:
        if other is not None:
            self._check(other)
        for group in (self, other or self):
            if not group.members.any():
                raise InputError(f"{group.name} has no rows in this table, so nothing to compare.")
        return self.members, ~self.members if other is None else other.members

    def _check(self, other: Group) -> None:
        if not isinstance(other, Group) or other._dataset is not self._dataset:
            raise InputError("Give a group of the same analysis, or one from its select().")

    def _period(self) -> str:
        """An episode's rule: no input defines it."""
        order = self.shared.context.split.order
        ends = order[self.members[order]][[0, -1]]
        if self._dataset.time is None:
            return "rows {:,} to {:,}".format(*self._dataset.positions[ends] + 1)
        variable, times = self._dataset.time
        first, last = (variable.show(time, digits=12) for time in times[ends])
        return f"{variable.readable} from {first} to {last}"

    def __repr__(self) -> str:
        return (
            f"<{self.name}: {self.size:,} rows. {self.headline} where {self.rule} ({self.verdict})>"
        )


def listed(prefix: str, findings: Iterable[Finding], shared: SharedContext) -> list[Group]:
    """The findings as groups, numbered from the most excess loss down."""
    groups = [Group("", Choice.of(each, shared.context), shared, each) for each in findings]
    groups.sort(key=lambda group: -group.excess_loss)
    for number, group in enumerate(groups, 1):
        group.name = f"{prefix}{number}"
    return groups


def with_children(groups: Iterable[Group]) -> Iterator[Group]:
    for group in groups:
        yield group
        yield from with_children(group.children)


def summary(groups: Iterable[Group]) -> pd.DataFrame:
    return pd.DataFrame([group.figures() for group in groups], columns=list(FIGURES))
