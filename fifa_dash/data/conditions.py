"""Conditions on one column: `Criterion` as typed, and `Range` and `Among` on encoded values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask, as_list
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import count, listing, names
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.io.dates import to_dates
from fifa_dash.io.typed_numbers import unambiguous_setting
from fifa_dash.io.units import DAY

#: Each test, and the number of values that it takes. None stands for one or more.
TESTS = {
    **dict.fromkeys(("is", "is not")),
    **dict.fromkeys(("<", "<=", ">", ">="), 1),
    "between": 2,
    **dict.fromkeys(("is missing", "is present"), 0),
}
#: The tests that need the values to have an order.
ORDERED = ("<", "<=", ">", ">=", "between")
_WANTED = {
    "number": "a number",
    "category": "a value",
    "date": "a date such as 2025-03-31 or 2025-03-31 14:00",
}


@dataclass(frozen=True)
class Range:
    """A number or a date above `low` and at most `high`; with `gaps`, also a missing value."""

    variable: Variable
    low: float = -np.inf
    high: float = np.inf
    #: Whether `low` itself is included, which reads better where a column has few values.
    closed: bool = False
    gaps: bool = False
    #: Whether `high` itself is excluded.
    strict: bool = False

    def holds(self, values: Floats) -> Mask:
        inside = values >= self.low if self.closed else values > self.low
        inside &= values < self.high if self.strict else values <= self.high
        return inside | np.isnan(values) if self.gaps else inside


@dataclass(frozen=True)
class Among:
    """One of the `values`, or if `negated` any other; with `gaps`, also a missing value."""

    variable: Variable
    values: tuple[float, ...]
    negated: bool = False
    gaps: bool = False

    def holds(self, values: Floats) -> Mask:
        return np.where(np.isnan(values), self.gaps, np.isin(values, self.values) != self.negated)


Condition = Range | Among


def complement(condition: Condition) -> list[Condition]:
    """Return conditions whose union is the complement of `condition`."""
    gaps = not condition.gaps
    if isinstance(condition, Among):
        return [replace(condition, negated=not condition.negated, gaps=gaps)]
    below = Range(condition.variable, high=condition.low, strict=condition.closed, gaps=gaps)
    above = Range(condition.variable, low=condition.high, closed=condition.strict, gaps=gaps)
    sides: list[Condition] = [s for s in (below, above) if np.isfinite([s.low, s.high]).any()]
    return sides or [Among(condition.variable, (), gaps=gaps)]


def intersection(one: Condition, other: Condition) -> Condition | None:
    """Return the intersection of two conditions on a column, if one condition can express it."""
    gaps = one.gaps and other.gaps
    for listed, second in ((one, other), (other, one)):
        if isinstance(listed, Among) and not listed.negated:
            values = np.array(listed.values)
            return Among(one.variable, tuple(values[second.holds(values)].tolist()), gaps=gaps)
    if isinstance(one, Among) and isinstance(other, Among):
        return Among(one.variable, tuple(sorted({*one.values, *other.values})), True, gaps)
    if isinstance(one, Range) and isinstance(other, Range):
        lower = max(one, other, key=lambda each: (each.low, not each.closed))
        upper = min(one, other, key=lambda each: (each.high, not each.strict))
        return replace(lower, high=upper.high, strict=upper.strict, gaps=gaps)
    listed, span = (one, other) if isinstance(one, Among) else (other, one)
    assert isinstance(listed, Among)
    return None if span.holds(np.array(listed.values)).any() else replace(span, gaps=gaps)


@dataclass(frozen=True)
class Criterion:
    """A condition as the user states it, with its values as text."""

    column: str
    test: str
    values: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Criterion | Sequence[Any]) -> Criterion:
        """Parse a tuple such as ("grade", "is", "A4", "B2") or ("grade", "is", ["A4", "B2"])."""
        if isinstance(given, Criterion):
            return given
        if not isinstance(given, list | tuple) or len(given) < 2:
            raise InputError(
                "A condition is a column, a test and values, such as ('grade', 'is', 'A4') or "
                f"('power', '<', 5); got {given!r}."
            )
        column, test, *rest = given
        check_choice("A condition's test", test, TESTS)
        values = tuple(str(value) for each in rest for value in as_list(each))
        wanted = TESTS[test]
        if len(values) != (max(1, len(values)) if wanted is None else wanted):
            takes = "a value" if wanted is None else count(wanted, "value")
            raise InputError(f"{str(column)!r} {test} takes {takes}; got {len(values)}.")
        return cls(str(column), test, values)

    def condition(self, variable: Variable) -> Condition:
        """Return the condition on encoded values. An unknown category matches no row."""
        if not self.values:
            is_missing = self.test == "is missing"
            return Among(variable, (), negated=not is_missing, gaps=is_missing)
        if self.test in ORDERED and variable.kind == "category":
            raise InputError(f"{variable.name!r} holds categories. Test it with 'is' or 'is not'.")
        values = self._encoded(variable)
        if self.test in ORDERED or variable.kind == "date":
            return self._range(variable, values)
        known = values[values != UNSEEN] if variable.kind == "category" else values
        return Among(variable, tuple(np.unique(known).tolist()), negated=self.test == "is not")

    def unambiguous(self, variable: Variable, decimal: str | None) -> Criterion:
        """Rewrite numbers such as 7,125 unambiguously, by the table's `decimal` mark."""
        if variable.kind != "number":
            return self
        return replace(self, values=tuple(unambiguous_setting(v, decimal) for v in self.values))

    def checked(self, variable: Variable, decimal: str | None = None) -> Condition:
        """Return the condition for new user input, where an unknown category is an error."""
        condition = self.unambiguous(variable, decimal).condition(variable)
        if absent := self.absent(variable):
            raise InputError(absent)
        return condition

    def absent(self, variable: Variable) -> str:
        """Return a sentence on the listed categories that no row has, if there are any."""
        if variable.kind != "category" or not self.values:
            return ""
        if not (absent := np.array(self.values)[self._encoded(variable) == UNSEEN].tolist()):
            return ""
        held = names(variable.categories, most=20)
        sentence = f"No row has {names(absent)} in {variable.name!r}. It holds {held}."
        parts = [part for each in absent if "," in each for part in each.split(",")]
        is_a_list = (variable.encode(pd.Series(parts, dtype="str")) >= 0).any()
        if is_a_list or TESTS.keys() & set(absent):
            raise InputError(f"{sentence} Give each value, and each condition, on its own.")
        return sentence

    def _encoded(self, variable: Variable) -> np.ndarray:
        # One by one, since a column is parsed in the format of most of its cells.
        cells = [pd.Series([each.strip()], dtype="str") for each in self.values]
        if variable.kind == "date":
            cells = list(map(_as_date, cells))
        values = np.concatenate(list(map(variable.encode, cells)))
        if unparsed := np.array(self.values)[np.isnan(values)].tolist():
            wanted = _WANTED[variable.kind]
            raise InputError(f"To test {variable.name!r}, give {wanted}; got {unparsed[0]!r}.")
        return values

    def _range(self, variable: Variable, values: np.ndarray) -> Range:
        if self.test == "is not" or (self.test == "is" and len(values) > 1):
            raise InputError(f"Test the dates in {variable.name!r} with 'between', '<' or '>'.")
        first, last = float(values.min()), float(values.max())
        # A date without a time stands for its whole day.
        is_day = variable.kind == "date" and ":" not in self.values[values.argmax()]
        end = last + DAY if is_day else last
        return {
            "<": Range(variable, high=first, strict=True),
            "<=": Range(variable, high=end, strict=is_day),
            ">": Range(variable, low=end, closed=is_day),
            ">=": Range(variable, low=first, closed=True),
        }.get(self.test, Range(variable, first, end, closed=True, strict=is_day))

    def __str__(self) -> str:
        if self.test == "between":
            return f"{self.column} is between {listing(self.values)}"
        return f"{self.column} {self.test} {listing(self.values, 'or')}".strip()


def _as_date(cell: pd.Series) -> pd.Series:
    """Parse a date. One that could be day or month first becomes NaT."""
    try:
        return to_dates(cell, dayfirst=None)
    except InputError:
        return pd.Series([pd.NaT])
