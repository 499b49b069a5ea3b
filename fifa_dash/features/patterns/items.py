"""Discretise rows into itemsets: each column gives a value, a range of values, or a gap."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError, check_integer
from fifa_dash.data.variables import Columns, Variable

Granularity = int | str | None
VALUES = "values"
#: By default a column with up to 12 values keeps them, and any other gets 5 quantile bins.
FEW_VALUES, USUAL_BINS, MOST_BINS = 12, 5, 1_000
#: The item codes. No pattern has a value that the training rows lack.
UNSEEN, GAP, FIRST_VALUE = 0, 1, 2


def checked_granularity(given: object) -> Granularity:
    if given is None or (word := str(given).strip().lower()) in ("", "auto"):
        return None
    try:
        return VALUES if word == VALUES else check_integer("", given, 2, MOST_BINS)
    except InputError:
        raise InputError(
            f"Bins must be 2 to {MOST_BINS:,}, 'values' or 'auto'; got {given!r}.",
            "Change granularity= (--granularity).",
            option="granularity",
        ) from None


@dataclass(frozen=True, eq=False)
class Discretiser:
    """How one column is discretised."""

    variable: Variable
    #: The values themselves, or the upper ends of all bins but the last.
    marks: Floats
    is_binned: bool

    @classmethod
    def of(cls, variable: Variable, values: Floats, granularity: Granularity) -> Discretiser:
        distinct = np.unique(values := np.sort(values[~np.isnan(values)]))
        keeps_values = variable.kind == "category" or granularity == VALUES
        if keeps_values or len(distinct) <= int(granularity or FEW_VALUES):
            return cls(variable, distinct, False)
        bins = int(granularity or USUAL_BINS)
        ends = values[-(-np.arange(1, bins) * len(values) // bins) - 1]
        # A highest value that fills several bins gets one to itself.
        return cls(variable, np.unique(np.minimum(ends, distinct[-2])), True)

    def codes(self, values: Floats) -> Ints:
        places = np.searchsorted(self.marks, values)
        is_known = self.is_binned | (np.append(self.marks, np.nan)[places] == values)
        return np.where(np.isnan(values), GAP, np.where(is_known, places + FIRST_VALUE, UNSEEN))

    def words(self, code: int) -> str:
        variable, name, place = self.variable, self.variable.readable, code - FIRST_VALUE
        if code == GAP:
            return f"{name} is missing"
        if variable.kind == "category":
            return f"{name} is {variable.show(self.marks[place])!r}"
        digits = formatting.distinct_digits(self.marks[0], self.marks[-1]) + 3
        low, high = (
            variable.show(self.marks[at], digits) if 0 <= at < len(self.marks) else ""
            for at in (place - 1, place)
        )
        if not self.is_binned:
            return f"{name} is {high}"
        if low and high:
            return f"{name} {low} to {high}"
        return f"{name} > {low}" if low else f"{name} <= {high}"


@dataclass(frozen=True, eq=False)
class Itemiser:
    scales: tuple[Discretiser, ...]

    @classmethod
    def of(cls, training: Columns, granularity: Granularity) -> Itemiser:
        pairs = zip(training.variables, training.values, strict=True)
        return cls(tuple(Discretiser.of(*pair, granularity) for pair in pairs))

    def codes(self, columns: Columns) -> Ints:
        """Return the item codes, as rows by columns."""
        pairs = zip(self.scales, columns.values, strict=True)
        return np.stack([scale.codes(values) for scale, values in pairs], axis=1, dtype=np.int16)
