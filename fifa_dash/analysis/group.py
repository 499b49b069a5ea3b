"""`Group`: a set of rows with its rule, its verdict and its comparisons with other rows."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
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
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.entities import Entities
from fifa_dash.data.fingerprints import Fingerprint
from fifa_dash.data.frames import Table
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.data.variables import Variable
from fifa_dash.explain import gallery
from fifa_dash.explain.comparison import Comparer, Neurons
from fifa_dash.explain.distributions import Distribution, cumulative_curves, distribution
from fifa_dash.explain.saliency import Explainer, Saliency
from fifa_dash.explain.tiles import contact_sheet
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.shapes import Operation, Region, Shape, unclaimed_rows
from fifa_dash.groups.rules.languages import English, Query, Sql
from fifa_dash.groups.rules.rule import Match, Rule, own_boxes
from fifa_dash.groups.validation.by_entity import named_in
from fifa_dash.groups.validation.selections import (
    LEAST_MATCH,
    AlphaSpending,
    RowSelection,
    validate_selection,
)
from fifa_dash.groups.validation.verdicts import Verdict, rest_for
from fifa_dash.io.column_names import find_column
from fifa_dash.render.figures.distribution import cumulative_figure, distribution_figure
from fifa_dash.render.figures.errors import outcome_figures, time_figure

SELECTION = "Selection"
#: How many neurons and classes get saliency maps by default, as in the paper's Table 4.
NEURONS, CLASSES = 5, 3
#: `rule_note` says where a rule's extra rows lie unless its precision is above the first number,
#: and names each group that holds more than the second as a share of those rows.
HIGH_PRECISION, MENTIONED_SHARE = 0.95, 0.2
#: The columns of `Analysis.summary`, with the attribute behind each if that has another name.
SUMMARY_COLUMNS = {
    **dict.fromkeys(["name", "rule", "kind", "size", "error", "loss", "rest_loss", "loss_share"]),
    "entities": None,
    "rule_fit": "rule_fit.overlap",
    "verdict": "verdict.status",
    "held_out_rows": "verdict.rows",
    "effect": "verdict.effect",
    "effect_low": "verdict.low",
    "effect_high": "verdict.high",
    "p_value": "verdict.p_value",
    "confusions": "leading_confusions",
    "query": None,
    "sql": None,
}


@dataclass(frozen=True, eq=False)
class SharedContext:
    """The state that all groups of one table share. It is kept when the graph is rebuilt."""

    context: SearchContext
    comparer: Comparer
    neurons: Neurons
    explainer: Explainer
    #: The selections that the user has tested, each of which makes the next test stricter.
    alpha_spending: AlphaSpending = field(default_factory=AlphaSpending)
    #: The earlier tables from which the named groups were transferred.
    past: tuple[Fingerprint, ...] = ()

    @classmethod
    def of(cls, context: SearchContext) -> SharedContext:
        dataset = context.dataset
        return cls(context, Comparer(dataset), Neurons(dataset), Explainer(dataset))


@dataclass(frozen=True)
class Before:
    """A named group's size and loss in the earlier table, for an analysis made with `like=`."""

    size: int
    loss: float
    rest_loss: float
    loss_name: str
    sentence: str

    def __str__(self) -> str:
        return self.sentence


class Group:
    """A set of rows that the analysis found, or that you selected.

    `a | b`, `a & b` and `a - b` give the union, intersection and difference of two groups. A
    group's recogniser is the condition on the inputs that identifies its rows in any table.
    """

    def __init__(
        self,
        name: str,
        choice: RowSelection,
        shared: SharedContext,
        finding: Finding | None = None,
        *,
        note: str = "",
        before: Before | None = None,
    ) -> None:
        self.name, self.note, self.before = name, note, before
        self.choice, self.shared = choice, shared
        #: A mask over the analysed rows. `rows` gives the same rows as positions in the table.
        self.members = choice.members
        self._dataset = shared.context.dataset
        if finding:
            self.finding = finding

    @cached_property
    def finding(self) -> Finding:
        # Testing a selection takes time, so it waits until the verdict or the rule is needed.
        choice, context = self.choice, self.shared.context
        rows = choice.members[context.split.search]
        comparisons = self.shared.alpha_spending.comparisons(rows) if choice.is_blind else 1
        return validate_selection(choice, context, comparisons)

    @cached_property
    def rows(self) -> Ints:
        """The sorted positions of the group's rows in the table, including held-out rows."""
        return self._dataset.positions[self.members]

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def entities(self) -> int | None:
        """The number of entities among the rows, or None if the table has no entities."""
        return self._entities.count_in(self.members) if self._entities else None

    @property
    def extent(self) -> str:
        """The size in words, such as "240 rows from 8 values of 'patient'"."""
        rows, entities = formatting.count(self.size, "row"), self._entities
        return f"{rows} from {entities.in_words(self.entities or 0)}" if entities else rows

    @property
    def _entities(self) -> Entities | None:
        groupings, definition = self._dataset.entities, self.choice.definition
        return (definition and named_in(definition, groupings)) or next(iter(groupings), None)

    @property
    def has_rest(self) -> bool:
        """Whether there are rows both inside and outside the group, as a comparison needs."""
        return 0 < self.size < len(self.members)

    @property
    def kind(self) -> Kind:
        """The kind of error: "over", "under", "erratic" or "misclassified"."""
        return self._dataset.outcome.kind_of(self.members)

    @property
    def headline(self) -> str:
        """The error in words, such as "Predicts 172 too low"."""
        return self._dataset.outcome.headline(self.members) if self.size else "No rows"

    @property
    def confusions(self) -> pd.DataFrame:
        """A classifier's mistakes as `truth`, `prediction` and `rows`, the commonest first."""
        counted = self._dataset.outcome.confusions(self.members)
        return pd.DataFrame(counted, columns=["truth", "prediction", "rows"])

    @property
    def leading_confusions(self) -> str:
        """A classifier's two commonest mistakes in words. Empty for a regression."""
        counted = self._dataset.outcome.confusions(self.members)[:2]
        return formatting.listing(
            f"'{true}' taken for '{predicted}' ({formatting.count(rows, 'row')})"
            for true, predicted, rows in counted
        )

    @property
    def error(self) -> float:
        """The mean of prediction minus truth, or a classifier's error rate."""
        return self._dataset.outcome.mean_error(self.members)

    @property
    def loss(self) -> float:
        """The mean loss of the group's rows."""
        return self._dataset.outcome.mean_loss(self.members)

    @property
    def rest_loss(self) -> float:
        """The mean loss of the other rows, without any far worse ones that would mask the group."""
        outcome, members = self._dataset.outcome, self.members
        if self.loss > (loss := outcome.mean_loss(~members)) or not self.has_rest:
            return loss
        pool = unclaimed_rows(self.choice.definition, self._dataset)
        return outcome.mean_loss(rest_for(outcome, members, pool))

    @property
    def excess_loss(self) -> float:
        """The total loss that would be saved if the group's rows did as well as the rest."""
        return self.size * (self.loss - self.rest_loss)

    @property
    def loss_share(self) -> float:
        """The group's share of the model's total loss."""
        return self._dataset.outcome.loss_share(self.members)

    @property
    def rule(self) -> str:
        """The rows described in at most 140 characters, or an episode's period."""
        if self.finding.is_episode:
            return self._period()
        return (
            English(self._dataset.setup).write(self.boxes) or "no short rule describes these rows"
        )

    @property
    def is_rule_abridged(self) -> bool:
        """Whether `rule` leaves out values or conditions that `query` and `sql` have."""
        return English(self._dataset.setup).abridges(self.boxes)

    @property
    def query(self) -> str | None:
        """The rule for `DataFrame.query`, or None if no rule on inputs describes the rows."""
        return Query(self._dataset).write(self.boxes)

    @property
    def sql(self) -> str | None:
        """The rule as the condition of a `WHERE` clause, in standard SQL."""
        return Sql(self._dataset).write(self.boxes)

    @property
    def rule_fit(self) -> Match:
        """The `precision`, `recall` and `overlap` of the rule's rows against the group's."""
        return Match(1, 1, 1) if self.finding.is_episode else self._rule.fit

    def rule_note(self, groups: Iterable[Group]) -> str:
        """Describe how well the rule fits, and which of `groups` hold its false positives."""
        extra = self._rule.picked & ~self.members
        holders = [g for g in groups if (g.members & extra).sum() > MENTIONED_SHARE * extra.sum()]
        is_most = sum((group.members & extra).sum() for group in holders) > extra.sum() / 2
        if self.rule_fit.precision > HIGH_PRECISION or not (is_most and self.choice.definition):
            return str(self.rule_fit)
        where = formatting.listing(group.name for group in holders)
        return f"{self.rule_fit} That part is mostly in {where}."

    @property
    def verdict(self) -> Verdict:
        """The result of testing on held-out rows whether the recogniser's rows do worse."""
        return self.finding.verdict

    @property
    def judgement(self) -> str:
        """The verdict's reason, with a remark if the tested rows differ from the selected ones."""
        recogniser, reason = self.finding.recogniser, self.verdict.reason
        if recogniser in (None, self.choice.definition) or self.verdict.status == "no verdict":
            return reason
        overlap = formatting.percent(self.match.overlap)
        return f"For rows with inputs like these ({overlap} overlap with yours): {reason}"

    @property
    def seed(self) -> Ints:
        """The positions of the rows that the group grew from: a graph community or a selection."""
        return self._dataset.positions[self.finding.seed]

    @cached_property
    def match(self) -> Match:
        """The `precision`, `recall` and `overlap` of the recogniser's rows against the seed."""
        return self.shared.context.match(self.finding)

    @cached_property
    def children(self) -> list[Group]:
        """Sharper confirmed groups inside this one. The paper's recipe looks for none."""
        return numbered_groups(f"{self.name}.", self.finding.children, self.shared)

    def summary_row(self) -> dict[str, object]:
        """Return the group's row of `Analysis.summary`."""
        return {name: attrgetter(path or name)(self) for name, path in SUMMARY_COLUMNS.items()}

    @property
    def definition(self) -> Region | None:
        """What identifies the rows in another table: the user's conditions, or the recogniser."""
        return self.choice.conditions or self.finding.recogniser

    @cached_property
    def surrogate(self) -> Group | None:
        """This group as a definition picks it, for use in other tables. None if none fits."""
        if self.choice.definition or not self.size:
            return self if self.definition else None
        if definition := self.choice.surrogate:
            members = definition.contains(self._dataset)
            boxes = own_boxes(definition, members, self._dataset)
            choice = replace(self.choice, members=members, definition=definition, surrogate=None)
            finding = replace(self.finding, members=members, recogniser=definition, boxes=boxes)
            return Group(self.name, choice, self.shared, finding)
        return self.sharpen() if self.definition and self.match.overlap >= LEAST_MATCH else None

    @property
    def outlook(self) -> str:
        """A sentence on the rule that will replace hand-picked rows in another table, or ""."""
        if self.choice.definition or not self.size or self.finding.is_episode:
            return ""
        if (other := self.surrogate) is None:
            return "No input sets these rows apart, so in another table this group will be empty."
        fit = Match.of(other.members, self.members)
        return f"In another table this group will be the rows where {other.rule}. {fit}"

    @property
    def boxes(self) -> tuple[Shape, ...]:
        """The conditions and formulas of `rule`, as shapes."""
        return self._rule.boxes

    def contains(
        self,
        new_table: Table,
        *,
        embeddings: Any = None,
        images: Any = None,
        probabilities: Any = None,
    ) -> Mask:
        """Return a mask of the new table's rows that belong to the group, from inputs alone."""
        if self.definition is None:
            raise InputError(f"{self.name} has no recogniser: no input sets its rows apart.")
        beside = {"embeddings": embeddings, "images": images, "probabilities": probabilities}
        table = Encoder.of(self._dataset).take(new_table, self.definition.variables, **beside)
        table.warn()
        return self.definition.contains(table) & ~table.is_empty

    def compare(self, other: Group | None = None) -> pd.DataFrame:
        """Compare each variable with the rest, or with `other`, the most different first.

        Numbers get the Kolmogorov-Smirnov (KS) statistic, and categories the total variation
        distance. `p_adjusted` is Holm's correction for the number of variables.
        """
        return self.shared.comparer.compare(self._sides(other)[0], other.members if other else None)

    def distribution(self, variable: str, other: Group | None = None) -> Distribution:
        """Return the histogram of `variable` in this group and in the rest, or in `other`."""
        return distribution(*self._column(variable), *self._sides(other))

    def plot(
        self, variable: str, other: Group | None = None, *, cumulative: bool = False
    ) -> go.Figure:
        """Plot `distribution`, or the cumulative distributions with the KS statistic marked."""
        names, column = (self.name, other.name if other else "Rest"), self._column(variable)
        if cumulative and (curves := cumulative_curves(*column, *self._sides(other))):
            return cumulative_figure(curves, names)
        return distribution_figure(self.distribution(variable, other), names)

    def error_plots(self) -> dict[str, go.Figure]:
        """Plot the errors: "parity" and "histogram", or "confusion" and "probabilities"; "time"."""
        figures = outcome_figures(self._dataset, self.members, self.name)
        if self._dataset.time:
            figures["time"] = time_figure(self._dataset, self.members, self.name)
        return figures

    def gallery(self, most: int = 32) -> Image.Image:
        """Draw up to `most` of the group's images, each with its truth and its prediction."""
        rows = subsample(np.flatnonzero(self._sides()[0]), most)
        return contact_sheet(gallery.row_tiles(self._dataset, rows))

    def mean_images(self, other: Group | None = None) -> tuple[Floats, Floats]:
        """Return the group's mean image and the rest's, or `other`'s: (height, width, channel)."""
        here, there = self._sides(other)
        return gallery.mean_image(self._dataset, here), gallery.mean_image(self._dataset, there)

    def neurons(self, layer: str | None = None, other: Group | None = None) -> pd.DataFrame:
        """Compare each neuron of a layer with the rest, or with `other`, by the KS statistic."""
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
        """Map `neurons`, by default the five that differ most, on up to `most` of the images."""
        layer = self.shared.neurons.checked(layer)
        if neurons is None:
            neurons = self.neurons(layer, other)["neuron"].head(NEURONS).tolist()
        chosen = np.ravel(neurons).tolist()
        return self.shared.explainer.of_neurons(self._sides()[0], layer, chosen, most, progress)

    def class_saliency(
        self, *classes: object, most: int | None = None, progress: Progress = silent
    ) -> list[Saliency]:
        """Map the saliency of `classes`, by default the most confused, or a regression's output."""
        explainer, members = self.shared.explainer, self._sides()[0]
        labels = classes or explainer.leading_classes(members, CLASSES)
        return explainer.of_classes(members, list(labels), most, progress)

    def own_saliency(self, *, most: int | None = None) -> list[Saliency]:
        """Return the maps that you gave to `analyze(saliency=)`, for the group's images."""
        if not (maps := self._dataset.frame.maps):
            raise InputError("The analysis has no maps of yours. Give saliency= (--saliency).")
        return [self.shared.explainer.user_maps(self._sides()[0], name, most) for name in maps]

    def sharpen(self) -> Group:
        """Return the rows that the recogniser picks, as a cleaner form of a rough selection."""
        recogniser = self.finding.recogniser
        if recogniser is None or not self.size:
            raise InputError("No input sets these rows apart, so there is nothing to sharpen to.")
        members = recogniser.contains(self._dataset)
        choice = replace(
            self.choice, members=members, definition=recogniser, excluded=(), surrogate=None
        )
        # The test was on the recogniser's rows, so the verdict still holds.
        finding = replace(self.finding, members=members, children=(), boxes=None)
        return Group(SELECTION, choice, self.shared, finding)

    def copy(self, **changes: Any) -> Group:
        """Return a copy with the same rows and verdict, and another `name`, `note` or `shared`."""
        twin = copy.copy(self)
        for derived in ("children", "surrogate"):
            vars(twin).pop(derived, None)
        vars(twin).update(changes)
        return twin

    def combined(self, operation: Operation, other: Group) -> Group:
        self._check(other)
        choice = self.choice.combined(operation, other.choice, self.shared.context)
        return Group(SELECTION, choice, self.shared)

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

    def _sides(self, other: Group | None = None) -> tuple[Mask, Mask]:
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
        """Describe an episode by its first and last time, or row."""
        order = self.shared.context.split.order
        ends = order[self.members[order]][[0, -1]]
        if self._dataset.time is None:
            return "rows {:,} to {:,}".format(*self._dataset.positions[ends] + 1)
        variable, times = self._dataset.time
        first, last = (variable.show(time, digits=12) for time in times[ends])
        return f"{variable.readable} from {first} to {last}"

    def __repr__(self) -> str:
        finding = f"{self.headline} where {self.rule} ({self.verdict})"
        return f"<{self.name}: {self.size:,} rows. {finding}>"


def numbered_groups(prefix: str, findings: Iterable[Finding], shared: SharedContext) -> list[Group]:
    """Return the findings as groups, numbered in order of decreasing excess loss."""
    groups = [Group("", RowSelection.of(each, shared.context), shared, each) for each in findings]
    groups.sort(key=lambda group: -group.excess_loss)
    for number, group in enumerate(groups, 1):
        group.name = f"{prefix}{number}"
    return groups


def summary(groups: Iterable[Group]) -> pd.DataFrame:
    return pd.DataFrame([group.summary_row() for group in groups], columns=list(SUMMARY_COLUMNS))
