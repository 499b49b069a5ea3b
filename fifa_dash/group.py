"""A set of rows, with what is known about it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from fifa_dash.arrays import Ints, Mask
from fifa_dash.data.dataset import Table, as_frame
from fifa_dash.data.outcomes import Kind, mean
from fifa_dash.data.roles import find_column
from fifa_dash.data.variables import Columns
from fifa_dash.errors import InputError
from fifa_dash.explain.comparison import Comparer
from fifa_dash.explain.distributions import Distribution, distribution
from fifa_dash.figures.distribution import distribution_figure
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.rules import Match
from fifa_dash.groups.verdicts import Verdict


class Group:
    """A group that the analysis found, or a selection made with `Analysis.select`."""

    def __init__(
        self, name: str, members: Mask, comparer: Comparer, examine: Callable[[], Finding]
    ) -> None:
        self.name = name
        #: Per row of the analysis's dataset. `rows` gives the same as positions in the table.
        self.members = members
        self._comparer, self._dataset, self._examine = comparer, comparer.dataset, examine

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
        return str(self._finding.rule)

    @property
    def rule_fit(self) -> Match:
        """How well the rows that meet the rule stand for the group."""
        return self._finding.rule.fit

    @property
    def verdict(self) -> Verdict:
        """What the held-out rows say of the group's recogniser."""
        return self._finding.verdict

    @property
    def seed(self) -> Ints:
        """The rows that the recogniser grew from: a community of the graph, or the selection."""
        return self._dataset.positions[self._finding.seed]

    @property
    def match(self) -> Match:
        """How well the recogniser's rows stand for the seed."""
        return self._finding.match

    @cached_property
    def children(self) -> list[Group]:
        """Sharper confirmed groups inside this one. The paper's recipe looks for none."""
        return []

    def contains(self, new_table: Table, *, embeddings: ArrayLike | None = None) -> Mask:
        """Whether each row belongs here, told from its inputs alone."""
        if (recogniser := self._finding.recogniser) is None:
            raise InputError(f"This selection has no recogniser. {self.verdict.reason}")
        table, variables = as_frame(new_table, embeddings), recogniser.variables
        found = {v.name: table[find_column(table, v.name, "this group")] for v in variables}
        return recogniser.contains(Columns.encode(variables, pd.DataFrame(found)))

    def compare(self, other: Group | None = None) -> pd.DataFrame:
        """How each variable differs from the rest, or from `other`; the most different first."""
        return self._comparer.compare(self.members, None if other is None else self._side(other))

    def distribution(self, variable: str, other: Group | None = None) -> Distribution:
        """The binned values of `variable`, here and in the rest or in `other`."""
        columns = self._dataset.columns
        name = find_column(pd.DataFrame(columns=list(columns.places)), variable, "a distribution")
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
    def _finding(self) -> Finding:
        # A selection is described at once, and examined only when its verdict or rule is wanted.
        return self._examine()

    def __repr__(self) -> str:
        return (
            f"<{self.name}: {self.size:,} rows. {self.headline} where {self.rule} ({self.verdict})>"
        )
