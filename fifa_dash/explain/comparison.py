"""Compare two sets of rows, variable by variable."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import percent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.stats import ks
from fifa_dash.stats.multiple_testing import holm
from fifa_dash.stats.two_sample import chi_square_p_value, total_variation


def check_rest(rows: Mask) -> None:
    if rows.all():
        raise InputError("Every row is selected, so there is no rest. Select fewer rows.")


@dataclass(frozen=True, eq=False)
class Comparer:
    dataset: Dataset

    def compare(self, rows: Mask, other: Mask | None = None) -> pd.DataFrame:
        """One line per input and context column, the most different first."""
        if other is None:
            check_rest(rows)
            return self._everything.compare(rows)
        both = np.concatenate([np.flatnonzero(rows), np.flatnonzero(other)])
        sides = _Sides(self.dataset.columns.take(both), len(self.dataset.roles.inputs))
        return sides.compare(np.arange(len(both)) < rows.sum())

    @cached_property
    def _everything(self) -> "_Sides":
        return _Sides(self.dataset.columns, len(self.dataset.roles.inputs))


class _Sides:
    """Rows made ready to be parted in two in any way."""

    def __init__(self, columns: Columns, inputs: int) -> None:
        self.variables = columns.variables
        self.names = np.array([variable.name for variable in self.variables], object)
        self.labels = np.array([variable.readable for variable in self.variables], object)
        self.roles = np.where(np.arange(len(self.names)) < inputs, "input", "context")
        is_category = np.array([variable.kind == "category" for variable in self.variables])
        self.numbers = np.flatnonzero(~is_category)
        self.ranks = ks.Ranks.of(
            columns.values[self.numbers] if is_category.any() else columns.values
        )
        # A gap gets the code 0, and the categories follow.
        self.codes = {
            int(place): np.nan_to_num(columns.values[place] + 1).astype(np.int32)
            for place in np.flatnonzero(is_category)
        }
        self.counts = {place: np.bincount(codes) for place, codes in self.codes.items()}

    def compare(self, side: Mask) -> pd.DataFrame:
        width, rows = len(self.names), np.flatnonzero(side)
        statistic, p_value = np.empty(width), np.empty(width)
        present, other_present = np.empty(width, int), np.empty(width, int)
        measure, direction = np.full(width, "KS", object), np.empty(width, object)

        shifts, at = self.ranks.shifts(side), self.numbers
        statistic[at] = np.abs(shifts.signed_statistic)
        present[at], other_present[at] = shifts.present, shifts.other_present
        p_value[at] = ks.p_values(statistic[at], shifts.present, shifts.other_present)
        direction[at] = np.where(shifts.signed_statistic > 0, "higher", "lower")

        for place, codes in self.codes.items():
            counts = np.bincount(codes[rows], minlength=len(self.counts[place]))
            one, other = counts[1:], (self.counts[place] - counts)[1:]
            present[place], other_present[place] = one.sum(), other.sum()
            if one.any() and other.any():
                statistic[place], p_value[place] = (
                    total_variation(one, other),
                    chi_square_p_value(one, other),
                )
                measure[place] = "total variation"
                direction[place] = _leading_category(self.variables[place], one, other)

        sizes = np.array([len(rows), len(side) - len(rows)])
        gaps, other_gaps = 1 - present / sizes[0], 1 - other_present / sizes[1]
        for place in np.flatnonzero((present == 0) | (other_present == 0)).tolist():
            seen = np.array([present[place], other_present[place]])
            statistic[place] = abs(gaps[place] - other_gaps[place])
            p_value[place] = chi_square_p_value(*np.column_stack([seen, sizes - seen]))
            measure[place] = "gaps"
            direction[place] = "more gaps" if gaps[place] > other_gaps[place] else "fewer gaps"
        direction[statistic < 1e-12] = "same"

        table = {
            "variable": self.names,
            "statistic": statistic,
            "p_value": p_value,
            "p_adjusted": holm(p_value),
            "direction": direction,
            "measure": measure,
            "gaps": gaps,
            "other_gaps": other_gaps,
            "role": self.roles,
            "label": self.labels,
        }
        order = np.argsort(-statistic, kind="stable")
        return pd.DataFrame({name: values[order] for name, values in table.items()}, copy=False)


def shift_in_words(line: Any) -> str:
    """For a line of the comparison."""
    gaps = f"; gaps {percent(line.gaps)} vs {percent(line.other_gaps)}"
    return line.direction + gaps * bool(line.gaps or line.other_gaps)


def _leading_category(variable: Variable, one: Ints, other: Ints) -> str:
    return f"more '{variable.show((one / one.sum() - other / other.sum()).argmax())}'"
