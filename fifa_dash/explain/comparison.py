"""Compare two sets of rows with a two-sample test per variable, or per neuron."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import percent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Columns
from fifa_dash.stats import ks
from fifa_dash.stats.multiple_testing import holm
from fifa_dash.stats.two_sample import chi_square_p_value, total_variation

#: A statistic below this is rounding error, and its direction is "same".
NEGLIGIBLE = 1e-12


def _check_rest(rows: Mask) -> None:
    if rows.all():
        raise InputError("Every row is selected, so there is no rest. Select fewer rows.")


@dataclass(frozen=True, eq=False)
class Comparer:
    dataset: Dataset

    def compare(self, rows: Mask, other: Mask | None = None) -> pd.DataFrame:
        """Test each input and context column against `other` or the rest, most different first."""
        if other is None:
            _check_rest(rows)
            return self._all_rows.compare(rows)
        both = np.concatenate([np.flatnonzero(rows), np.flatnonzero(other)])
        ranked = _RankedColumns(self.dataset.columns.take(both), len(self.dataset.roles.inputs))
        return ranked.compare(np.arange(len(both)) < rows.sum())

    @cached_property
    def _all_rows(self) -> "_RankedColumns":
        return _RankedColumns(self.dataset.columns, len(self.dataset.roles.inputs))


class _RankedColumns:
    """Columns whose ranks and category counts are computed once, for any split of the rows."""

    def __init__(self, columns: Columns, inputs: int) -> None:
        self.variables = columns.variables
        self.names = np.array([variable.name for variable in self.variables], object)
        self.labels = np.array([variable.readable for variable in self.variables], object)
        self.roles = np.where(np.arange(len(self.names)) < inputs, "input", "context")
        is_category = np.array([variable.kind == "category" for variable in self.variables])
        self.numbers = np.flatnonzero(~is_category)
        numeric = columns.values[self.numbers] if is_category.any() else columns.values
        self.ranks = ks.Ranks.of(numeric)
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
                statistic[place], measure[place] = total_variation(one, other), "total variation"
                p_value[place] = chi_square_p_value(one, other)
                leading = (one / one.sum() - other / other.sum()).argmax()
                direction[place] = f"more '{self.variables[place].show(leading)}'"

        # A variable that is all gaps on one side is compared by its share of gaps.
        sizes = np.array([len(rows), len(side) - len(rows)])
        gaps, other_gaps = 1 - present / sizes[0], 1 - other_present / sizes[1]
        for place in np.flatnonzero((present == 0) | (other_present == 0)).tolist():
            seen = np.array([present[place], other_present[place]])
            statistic[place] = abs(gaps[place] - other_gaps[place])
            p_value[place] = chi_square_p_value(*np.column_stack([seen, sizes - seen]))
            measure[place] = "gaps"
            direction[place] = "more gaps" if gaps[place] > other_gaps[place] else "fewer gaps"
        direction[statistic < NEGLIGIBLE] = "same"

        columns = {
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
        return _by_statistic(columns)


def shift_in_words(line: Any) -> str:
    """Describe the direction and the gaps of one row of a comparison."""
    if not (line.gaps or line.other_gaps):
        return line.direction
    return f"{line.direction}; gaps {percent(line.gaps)} vs {percent(line.other_gaps)}"


@dataclass(frozen=True, eq=False)
class Neurons:
    dataset: Dataset
    #: The ranks of the latest layer only, since they are as large as the layer itself.
    _ranked: dict[str, ks.Ranks] = field(default_factory=dict)

    @property
    def layers(self) -> list[str]:
        embeddings = self.dataset.frame.embeddings
        return list(embeddings.projection.layers) if embeddings else []

    def checked(self, layer: str | None) -> str:
        """Return the validated name of a layer, by default the last."""
        if not self.layers:
            raise InputError("The analysis has no activations. Give embeddings= or model=.")
        check_choice("layer", layer := layer or self.layers[-1], self.layers)
        return layer

    def compare(self, layer: str, rows: Mask, other: Mask | None = None) -> pd.DataFrame:
        """Return the KS test of each neuron, the most different first."""
        assert self.dataset.frame.embeddings is not None
        values, positions = self.dataset.frame.embeddings.layer(layer), self.dataset.positions
        if other is None:
            _check_rest(rows)
            if (ranks := self._ranked.get(layer)) is None:
                self._ranked.clear()
                analysed = values if len(positions) == len(values) else values[positions]
                ranks = self._ranked[layer] = ks.Ranks.of(analysed.T)
            shifts, other = ranks.shifts(rows), ~rows
        else:
            both = values[np.concatenate([positions[rows], positions[other]])]
            shifts = ks.Ranks.of(both.T).shifts(np.arange(len(both)) < rows.sum())
        signed, silent = np.nan_to_num(shifts.signed_statistic), (values == 0)[positions]
        p_values = ks.p_values(np.abs(signed), shifts.present, shifts.other_present)
        differs = [signed > NEGLIGIBLE, signed < -NEGLIGIBLE]
        columns = {
            "neuron": np.arange(len(signed)),
            "statistic": np.abs(signed),
            "p_value": p_values,
            "p_adjusted": holm(p_values),
            "direction": np.select(differs, ["higher", "lower"], "same"),
            "silent": silent[rows].mean(axis=0),
            "other_silent": silent[other].mean(axis=0),
        }
        return _by_statistic(columns)


def _by_statistic(columns: dict[str, Any]) -> pd.DataFrame:
    order = np.argsort(-columns["statistic"], kind="stable")
    return pd.DataFrame({name: values[order] for name, values in columns.items()}, copy=False)
