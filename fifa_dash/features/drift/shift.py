"""Compare later rows with the reference: their variables, their correlations and their loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Floats, Ints, mask_of, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing
from fifa_dash.data.outcome.tasks import EVERY_ROW, Grouping
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.explain.distributions import distribution
from fifa_dash.features.drift.stream import Stream
from fifa_dash.features.drift.variables import ABSENT, DRIFTED, WITHIN_SWINGS, compare_variables
from fifa_dash.io.column_names import find_column
from fifa_dash.render.figures.distribution import distribution_figure
from fifa_dash.stats.dependence import Dependence, Sample, contrast
from fifa_dash.stats.intervals import change_from_reference
from fifa_dash.stats.splits import Split

#: Correlations are computed for this many variables, from the top of the drift table.
MOST_CORRELATED = 60
#: Names of windows: the rows after the reference, a new table, and the rows around the reference.
LATER, NEW, OTHERS = "Later", "New", "Others"
OWN_REFERENCE, ELSEWHERE = "Its rows in the reference", "Elsewhere"


@dataclass(frozen=True, eq=False)
class Window:
    """One side of a comparison: some `rows` of a stream, in the order of time."""

    name: str
    stream: Stream
    rows: Ints
    #: For each row of the stream, the index of its group. Rows in no group have the next index.
    group_codes: Ints

    @cached_property
    def scored(self) -> Ints:
        return self.rows[self.stream.scored[self.rows]]

    def values_of(self, variable: Variable) -> Floats:
        return self.stream.values_of(variable)[self.rows]


@dataclass(frozen=True, eq=False)
class Shift:
    reference: Window
    later: Window
    #: The variables that are compared, each with its role.
    roles: dict[Variable, str]
    groups: Sequence[str]
    #: The split of the analysed rows, among which the reference lies.
    split: Split

    @cached_property
    def variables(self) -> pd.DataFrame:
        table = compare_variables(self.roles, self._samples)
        roles = {each.name: role for each, role in self.roles.items()}
        table.insert(2, "role", table["variable"].map(roles))
        return table

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """The reference's below the diagonal, and the later rows' above it.

        `attrs["without"]` lists the variables that are constant or empty on a side.
        """
        numbers = {each.name: each for each in self.roles if each.kind == "number"}
        present = self.variables.loc[self.variables["psi"].notna(), "variable"]
        top = set(present[present.isin(numbers)].head(MOST_CORRELATED))
        chosen = [each for name, each in numbers.items() if name in top]
        below, above = (
            pd.DataFrame({each.name: subsample(side.values_of(each)) for each in chosen})
            # Less its first value, a constant is exactly 0, so rounding gives it no correlation.
            .pipe(lambda table: table - table.bfill().head(1).squeeze(axis=0) if chosen else table)
            .corr(min_periods=3)
            for side in (self.reference, self.later)
        )
        table = below.where(np.tri(len(chosen), dtype=bool), above)
        flat = table.index[np.isnan(np.diag(below + above))]
        table.attrs["without"] = [numbers[name].title for name in flat]
        return table.mask(np.eye(len(chosen), dtype=bool), 1.0)

    @cached_property
    def rise(self) -> pd.DataFrame:
        """A shift-share decomposition of the change in the mean loss, with one row per group.

        `more_rows` is the effect of a group's share, and `worse` that of its own mean loss.
        """
        if not len(self.later.scored):
            raise InputError("The later rows have no truth, so their loss is not known.")
        size, counts, losses = len(self.groups) + 1, [], []
        for side in (self.reference, self.later):
            codes = side.group_codes[side.scored]
            counts.append(np.bincount(codes, minlength=size))
            losses.append(side.stream.outcome.mean_loss(Grouping(side.scored, codes, size)))
        before, after = (rows / rows.sum() for rows in counts)
        # A group without rows in the reference starts from its loss in the whole analysis.
        every_row = Grouping(EVERY_ROW, self.reference.group_codes, size)
        analysed = np.nan_to_num(self.reference.stream.outcome.mean_loss(every_row))
        baseline = np.where(counts[0], losses[0], analysed)
        table = pd.DataFrame({"group": [*self.groups, ELSEWHERE]})
        for name, pair in {"rows": counts, "share": [before, after], "loss": losses}.items():
            table[f"{name}_before"], table[f"{name}_after"] = pair
        table["more_rows"] = (after - before) * (baseline - baseline[-1])
        table["worse"] = np.where(counts[1], after * (losses[1] - baseline), 0)
        return table

    @property
    def later_in_words(self) -> str:
        words = {LATER: "the later rows", NEW: "the new rows", OTHERS: "the other rows"}
        return (words | {"Selection": "the selection"}).get(self.later.name, self.later.name)

    @property
    def variables_statement(self) -> str:
        drifted, swinging, absent = (
            self.variables.loc[self.variables["verdict"] == verdict, "label"].tolist()
            for verdict in (DRIFTED, WITHIN_SWINGS, ABSENT)
        )
        compared = count(len(self.variables) - len(absent), "variable")
        where = "" if self.later.name in (LATER, NEW, OTHERS) else f" in {self.later_in_words}"
        text = f"Of {compared}, none drifted{where}."
        if drifted:
            text = f"{len(drifted):,} of {compared} drifted{where}: {listing(drifted, most=6)}."
        if swinging:
            moved = listing(swinging, most=3)
            text += f" Chance or the reference's swings can explain the moves of {moved}."
        return f"{text} The new table lacks {listing(absent, most=3)}." if absent else text

    @property
    def loss_statement(self) -> str:
        if not len(self.later.scored):
            return ""
        outcome = self.reference.stream.outcome
        losses = (side.stream.outcome.loss[side.scored] for side in (self.reference, self.later))
        before, after = (Sample(each, self._inflation) for each in losses)
        rise = change_from_reference(before, after)
        change = f"from {outcome.show_finely(before.mean)} to {outcome.show_finely(after.mean)}"
        if not (rise.low > 0 or rise.high < 0):
            return f"The {outcome.loss_name} went {change}, which could be noise."
        text = f"The {outcome.loss_name} {'rose' if rise.value > 0 else 'fell'} {change}."
        if not self.groups:
            return f"{text} There is no known group to which that could be put down."
        parts = (self.rise["more_rows"].sum(), self.rise["worse"].iloc[:-1].sum())
        more, worse = (round(100 * part / rise.value) for part in parts)
        return (
            f"{text} Of that, {more:,}% comes from the share of rows in known groups, {worse:,}% "
            f"from the loss inside those groups, and {100 - more - worse:,}% from elsewhere."
        )

    def plot(self, name: str) -> go.Figure:
        by_name = {each.name: each for each in self.roles}
        variable = by_name[name := find_column(by_name, name, "a distribution")]
        if (samples := self._samples(variable)) is None:
            raise InputError(f"The new table has no column {name!r}.", column=name)
        values = np.concatenate(samples)
        if variable.kind == "category" and (is_new := values == UNSEEN).any():
            values[is_new] = len(variable.categories)
            variable = Variable(variable.title, "category", (*variable.categories, "(new values)"))
        is_later = np.arange(len(values)) >= len(samples[0])
        shown = distribution(variable, values, is_later, ~is_later)
        figure = distribution_figure(shown, (self.later.name, self.reference.name))
        return figure.update_layout(dragmode=False, meta=None)

    @cached_property
    def _inflation(self) -> float:
        """The variance inflation of a change in the loss, from the dependence in the reference."""
        stream = self.reference.stream
        rows = mask_of(self.reference.rows, stream.size)
        weights = rows * 1.0
        # An entity that is on both sides cancels out. Those of a new table are taken to be new.
        if self.later.stream is stream:
            weights = contrast(rows, rows | mask_of(self.later.rows, stream.size))
        return Dependence.among(stream.outcome.loss, rows, self.split).inflation(weights)

    def _samples(self, variable: Variable) -> tuple[Floats, Floats] | None:
        if not self.later.stream.has(variable):
            return None
        return self.reference.values_of(variable), self.later.values_of(variable)
