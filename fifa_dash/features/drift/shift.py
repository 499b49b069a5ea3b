"""Later rows beside the reference: their variables, their correlations and their loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Floats, Ints, mask_of, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash.data.outcome.tasks import EVERY_ROW, Grouping
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.explain.distributions import distribution
from fifa_dash.features.drift.rise import rise_statement, rise_table
from fifa_dash.features.drift.stream import Stream
from fifa_dash.features.drift.variables import moves, statement_of
from fifa_dash.io.column_names import find_column
from fifa_dash.render.figures.distribution import distribution_figure
from fifa_dash.render.figures.periods import correlations_figure
from fifa_dash.stats.dependence import Dependence, Sample, contrast
from fifa_dash.stats.splits import Split

#: The variables whose correlations are computed, the most moved first, and those that are drawn.
MOST_CORRELATED, MOST_DRAWN = 60, 14
#: What is set against the reference, unless rows are picked. It may have no later rows.
LATER, NEW, OTHERS = "Later", "New", "Others"
OWN = "Its rows in the reference"


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    stream: Stream
    #: In the order of time.
    rows: Ints
    #: Per row of the stream, the place of its group. The place after the last is for the others.
    owners: Ints

    @cached_property
    def scored(self) -> Ints:
        return self.rows[self.stream.scored[self.rows]]

    def values_of(self, variable: Variable) -> Floats:
        return self.stream.values_of(variable)[self.rows]


@dataclass(frozen=True, eq=False)
class Shift:
    reference: Side
    later: Side
    #: With their roles.
    watched: dict[Variable, str]
    groups: Sequence[str]
    #: Of the analysed rows, among which the reference lies.
    split: Split

    @cached_property
    def variables(self) -> pd.DataFrame:
        table = moves(list(self.watched), self._sides)
        roles = {each.name: role for each, role in self.watched.items()}
        table.insert(2, "role", table["variable"].map(roles))
        return table

    @cached_property
    def correlations(self) -> pd.DataFrame:
        numbers = {each.name: each for each in self.watched if each.kind == "number"}
        present = self.variables.loc[self.variables["psi"].notna(), "variable"]
        most = set(present[present.isin(numbers)].head(MOST_CORRELATED))
        chosen = [each for name, each in numbers.items() if name in most]
        below, above = (
            pd.DataFrame({each.name: subsample(side.values_of(each)) for each in chosen})
            # Less the first value, a constant is exactly 0, and rounding lends it no correlation.
            .pipe(lambda table: table - table.bfill().head(1).squeeze(axis=0) if chosen else table)
            .corr(min_periods=3)
            for side in (self.reference, self.later)
        )
        table = below.where(np.tri(len(chosen), dtype=bool), above)
        flat = [
            name for name in table if np.isnan([below.at[name, name], above.at[name, name]]).any()
        ]
        table.attrs["without"] = [numbers[name].title for name in flat]
        return table.mask(np.eye(len(chosen), dtype=bool), 1.0)

    @cached_property
    def rise(self) -> pd.DataFrame:
        if not len(self.later.scored):
            raise InputError("The later rows have no truth, so their loss is not known.")
        size, first, sides = len(self.groups) + 1, self.reference, (self.reference, self.later)
        groupings = [Grouping(side.scored, side.owners[side.scored], size) for side in sides]
        known = first.stream.outcome.mean_loss(Grouping(EVERY_ROW, first.owners, size))
        outcomes = [side.stream.outcome for side in sides]
        return rise_table(self.groups, outcomes, groupings, np.nan_to_num(known))

    @property
    def of_variables(self) -> str:
        is_picked = self.later.name not in (LATER, NEW, OTHERS)
        return statement_of(self.variables, f" in {self.later_in_words}" * is_picked)

    @property
    def later_in_words(self) -> str:
        words = {LATER: "the later rows", NEW: "the new rows", OTHERS: "the other rows"}
        return (words | {"Selection": "the selection"}).get(self.later.name, self.later.name)

    @property
    def of_loss(self) -> str:
        if not len(self.later.scored):
            return ""
        losses = (side.stream.outcome.loss[side.scored] for side in (self.reference, self.later))
        before, after = (Sample(each, self._inflation) for each in losses)
        return rise_statement(self.rise, before, after, self.reference.stream.outcome)

    def plot(self, name: str) -> go.Figure:
        by_name = {each.name: each for each in self.watched}
        variable = by_name[find_column(by_name, name, "a distribution")]
        if (sides := self._sides(variable)) is None:
            raise InputError(
                f"The new table has no column {variable.name!r}.", column=variable.name
            )
        values = np.concatenate(sides)
        if variable.kind == "category" and (is_new := values == UNSEEN).any():
            values[is_new] = len(variable.categories)
            variable = Variable(variable.title, "category", (*variable.categories, "(new values)"))
        is_later = np.arange(len(values)) >= len(sides[0])
        shown = distribution(variable, values, is_later, ~is_later)
        figure = distribution_figure(shown, (self.later.name, self.reference.name))
        return figure.update_layout(dragmode=False, meta=None)

    def heatmap(self) -> go.Figure:
        """Of many variables, those whose correlations have changed most."""
        table = self.correlations
        changes = (table - table.T).abs().max().fillna(0)
        kept = table.index[table.index.isin(changes.nlargest(MOST_DRAWN).index)]
        labels = {each.name: each.readable for each in self.watched}
        return correlations_figure(table.loc[kept, kept].rename(index=labels), self.later.name)

    @cached_property
    def _inflation(self) -> float:
        """The variance inflation of a change in the loss, by the reference's correlations."""
        stream = self.reference.stream
        rows = mask_of(self.reference.rows, stream.size)
        weights = rows * 1.0
        # An entity that is on both sides cancels out. Those of a new table are taken to be new.
        if self.later.stream is stream:
            weights = contrast(rows, rows | mask_of(self.later.rows, stream.size))
        return Dependence.among(stream.outcome.loss, rows, self.split).inflation(weights)

    def _sides(self, variable: Variable) -> tuple[Floats, Floats] | None:
        if not self.later.stream.has(variable):
            return None
        return self.reference.values_of(variable), self.later.values_of(variable)
