"""Rows as sets of items: per column a value, a range of values, or a gap."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError, check_integer
from fifa_dash.data.variables import Columns, Variable

Granularity = int | str | None
VALUES = "values"
#: Unless told otherwise, a column with up to that many values keeps them, and others are binned.
FEW_VALUES, USUAL_BINS, MOST_BINS = 12, 5, 1_000
#: A value that no training row has is in no pattern.
STRANGE, GAP = 0, 1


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
class Scale:
    """How one column is discretised."""

    variable: Variable
    #: The values themselves, or the upper ends of all bins but the last.
    marks: Floats
    is_binned: bool

    @classmethod
    def of(cls, variable: Variable, values: Floats, granularity: Granularity) -> Scale:
        distinct = np.unique(values := np.sort(values[~np.isnan(values)]))
        if variable.kind == "category" or granularity == VALUES:
            return cls(variable, distinct, False)
        if len(distinct) <= int(granularity or FEW_VALUES):
            return cls(variable, distinct, False)
        bins = int(granularity or USUAL_BINS)
        ends = values[-(-np.arange(1, bins) * len(values) // bins) - 1]
        # A highest value that fills several bins gets one to itself.
        return cls(variable, np.unique(np.minimum(ends, distinct[-2])), True)

    def codes(self, values: Floats) -> Ints:
        places = np.searchsorted(self.marks, values)
        is_known = self.is_binned | (np.append(self.marks, np.nan)[places] == values)
        return np.where(np.isnan(values), GAP, np.where(is_known, places + 2, STRANGE))

    def words(self, code: int) -> str:
        variable, place = self.variable, code - 2
        name = variable.readable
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
        return (
            f"{name} {low} to {high}"
            if low and high
            else f"{name} {'> ' + low if low else '<= ' + high}"
        )


@dataclass(frozen=True, eq=False)
class Itemiser:
    scales: tuple[Scale, ...]

    @classmethod
    def of(cls, training: Columns, granularity: Granularity) -> Itemiser:
        pairs = zip(training.variables, training.values, strict=True)
        return cls(tuple(Scale.of(*pair, granularity) for pair in pairs))

    def codes(self, columns: Columns) -> Ints:
        """Rows by columns."""
        pairs = zip(self.scales, columns.values, strict=True)
        return np.stack([scale.codes(values) for scale, values in pairs], axis=1, dtype=np.int16)

    def words(self, row: Ints, columns: Iterable[int]) -> list[str]:
        return [self.scales[column].words(int(row[column])) for column in columns]
