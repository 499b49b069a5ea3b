"""A set of rows, with what is known about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from operator import attrgetter

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from fifa_dash import phrasing
from fifa_dash.arrays import Ints, Mask
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.outcomes import Kind, mean
from fifa_dash.data.roles import find_column
from fifa_dash.data.variables import Columns
from fifa_dash.errors import InputError
from fifa_dash.explain.comparison import Comparer
from fifa_dash.explain.distributions import Distribution, distribution
from fifa_dash.figures.distribution import distribution_figure
from fifa_dash.groups.findings import Examiner, Finding
from fifa_dash.groups.rules import Match, Rule
from fifa_dash.groups.verdicts import Verdict
from fifa_dash.groups.wording import Query, Sql, Words

#: What `Analysis.summary` tells of a group, and where each figure comes from.
FIGURES = {
    **{
        name: name
        for name in ("name", "rule", "kind", "size", "error", "loss", "rest_loss", "loss_share")
    },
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


class Group:
    """A group that the analysis found, or a selection made with `Analysis.select`."""

    def __init__(
        self,
        name: str,
        members: Mask,
        examiner: Examiner,
        comparer: Comparer,
        examine: Callable[[], Finding],
    ) -> None:
        self.name = name
        #: Per row of the analysis's dataset. `rows` gives the same as positions in the table.
        self.members = members
        self._examiner, self._comparer, self._examine = examiner, comparer, examine
        self._dataset = examiner.dataset

    @cached_property
    def rows(self) -> Ints:
        """Sorted positions in the table, held-out rows included."""
        return self._dataset.positions[self.members]

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def kind(self) -> Kind:
        """Either "over", "under", "erratic" or "misclassified"."""
        return self._dataset.outcome.kind_of(self.members)

    @property
    def headline(self) -> str:
        """What the model does here, such as "Predicts 172 too low"."""
        return self._dataset.outcome.headline(self.members)

    @property
    def confusions(self) -> pd.DataFrame:
        """A classifier's mistakes here, commonest first: `truth`, `prediction` and `rows`."""
        counted = self._dataset.outcome.confusions(self.members)
        return pd.DataFrame(counted, columns=["truth", "prediction", "rows"])

    @property
    def leading_confusions(self) -> str:
        """The two commonest in words; empty for a regression."""
        counted = self._dataset.outcome.confusions(self.members)[:2]
        return phrasing.listing(
            f"'{true}' taken for '{predicted}' ({phrasing.count(rows, 'row')})"
            for true, predicted, rows in counted
        )

    @property
    def error(self) -> float:
        """The mean of prediction minus truth, or the share of wrong classes."""
        return mean(self._dataset.outcome.error[self.members])

    @property
    def loss(self) -> float:
        return mean(self._dataset.outcome.loss[self.members])

    @property
    def rest_loss(self) -> float:
        return mean(self._dataset.outcome.loss[~self.members])

    @property
    def excess_loss(self) -> float:
        """The loss that would go if these rows did as well as the rest."""
        return self.size * (self.loss - self.rest_loss)

    @property
    def loss_share(self) -> float:
        """This group's part of the model's total loss."""
        return self.size * self.loss / float(self._dataset.outcome.loss.sum() or 1)

    @property
    def rule(self) -> str:
        """The closest description in at most four conditions."""
        return Words().write(self._rule) or "no short rule describes these rows"

    @property
    def query(self) -> str | None:
        """The rule for `DataFrame.query`. None where no input describes the rows."""
        return Query().write(self._rule)

    @property
    def sql(self) -> str | None:
        """The rule as the condition of a `WHERE` clause, in standard SQL."""
        return Sql().write(self._rule)

    @property
    def rule_fit(self) -> Match:
        """How well the rows that meet the rule stand for the group."""
        return self._rule.fit

    def rule_note(self, groups: Iterable[Group]) -> str:
        """How well the rule fits, and which of `groups` hold the other rows that it picks."""
        extra = self._rule.picked & ~self.members
        holders = [group for group in groups if (group.members & extra).sum() > extra.sum() / 5]
        held = sum((group.members & extra).sum() for group in holders)
        if self.rule_fit.precision > 0.95 or held <= extra.sum() / 2 or self.name == "Selection":
            return str(self.rule_fit)
        where = phrasing.listing(group.name for group in holders)
        return f"{self.rule_fit} That part is mostly in {where}."

    @property
    def verdict(self) -> Verdict:
        """What the held-out rows say of the group's recogniser."""
        return self._finding.verdict

    @property
    def seed(self) -> Ints:
        """The rows that the recogniser grew from: a community of the graph, or the selection."""
        return self._dataset.positions[self._finding.seed]

    @cached_property
    def match(self) -> Match:
        """How well the recogniser's rows stand for the seed."""
        return self._examiner.match(self._finding)

    @cached_property
    def children(self) -> list[Group]:
        """Sharper confirmed groups inside this one. The paper's recipe looks for none."""
        return listed(f"{self.name}.", self._finding.children, self._examiner, self._comparer)

    def figures(self) -> dict[str, object]:
        """This group's line of the summary."""
        return {name: attrgetter(path)(self) for name, path in FIGURES.items()}

    def contains(self, new_table: Table, *, embeddings: ArrayLike | None = None) -> Mask:
        """Whether each row belongs here, told from its inputs alone."""
        if (recogniser := self._finding.recogniser) is None:
            raise InputError(f"{self.name} has no recogniser. {self.verdict.reason}")
        table, variables = as_frame(new_table, embeddings), recogniser.variables
        found = {v.name: table[find_column(table.columns, v.name, "this group")] for v in variables}
        return recogniser.contains(Columns.encode(variables, pd.DataFrame(found)))

    def compare(self, other: Group | None = None) -> pd.DataFrame:
        """How each variable differs from the rest, or from `other`; the most different first."""
        return self._comparer.compare(self.members, None if other is None else self._side(other))

    def distribution(self, variable: str, other: Group | None = None) -> Distribution:
        """The binned values of `variable`, here and in the rest or in `other`."""
        columns = self._dataset.columns
        name = find_column(columns.places, variable, "a distribution")
        return distribution(columns.variable(name), columns[name], self.members, self._side(other))

    def plot(self, variable: str, other: Group | None = None) -> go.Figure:
        """The figure of `distribution`."""
        names = (self.name, other.name if other else "The rest")
        return distribution_figure(self.distribution(variable, other), names)

    def _side(self, other: Group | None) -> Mask:
        if other is None:
            return np.logical_not(self.members)
        if not isinstance(other, Group) or other._dataset is not self._dataset:
            raise InputError("Compare with a group of the same analysis, or one from select().")
        return other.members

    @cached_property
    def _rule(self) -> Rule:
        return self._examiner.rule(self._finding)

    @cached_property
    def _finding(self) -> Finding:
        # A selection is described at once, and examined only when its verdict or rule is wanted.
        return self._examine()

    def __repr__(self) -> str:
        return (
            f"<{self.name}: {self.size:,} rows. {self.headline} where {self.rule} ({self.verdict})>"
        )


class Episode(Group):
    """A stretch of time with raised loss. Its rule is its period; no input defines it."""

    @property
    def rule(self) -> str:
        order = self._examiner.split.order
        ends = order[self.members[order]][[0, -1]]
        if self._dataset.time is None:
            return "rows {:,} to {:,}".format(*self._dataset.positions[ends] + 1)
        variable, times = self._dataset.time
        first, last = (variable.show(time, digits=12) for time in times[ends])
        return f"{variable.name} from {first} to {last}"

    @cached_property
    def _rule(self) -> Rule:
        return Rule((), self.members, Match(1, 1, 1))


def listed(
    prefix: str,
    findings: Iterable[Finding],
    examiner: Examiner,
    comparer: Comparer,
    kind: type[Group] = Group,
) -> list[Group]:
    """The findings as groups, numbered from the most excess loss down."""
    groups = [
        kind("", each.members, examiner, comparer, partial(_itself, each)) for each in findings
    ]
    groups.sort(key=lambda group: -group.excess_loss)
    for number, group in enumerate(groups, 1):
        group.name = f"{prefix}{number}"
    return groups


def _itself(finding: Finding) -> Finding:
    return finding
