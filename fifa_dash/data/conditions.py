"""Conditions on one column: `Criterion` as typed, and `Range` and `Among` on encoded values."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.variables import Variable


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


def opposites(condition: Condition) -> list[Condition]:
    """Return conditions whose union is the complement of `condition`."""
    gaps = not condition.gaps
    if isinstance(condition, Among):
        return [replace(condition, negated=not condition.negated, gaps=gaps)]
    below = Range(condition.variable, high=condition.low, strict=condition.closed, gaps=gaps)
    above = Range(condition.variable, low=condition.high, closed=condition.strict, gaps=gaps)
    sides: list[Condition] = [s for s in (below, above) if np.isfinite([s.low, s.high]).any()]
    return sides or [Among(condition.variable, (), gaps=gaps)]


def joined(one: Condition, other: Condition) -> Condition | None:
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
