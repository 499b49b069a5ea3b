"""Regions of the inputs, told from the inputs alone."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash.arrays import Floats, Mask
from fifa_dash.data.variables import Columns, Variable


@dataclass(frozen=True)
class Range:
    """A number above `low` and at most `high`."""

    variable: Variable
    low: float = -np.inf
    high: float = np.inf
    #: Whether `low` itself is in, which reads better where a column has few values.
    closed: bool = False
    gaps: bool = False

    def holds(self, values: Floats) -> Mask:
        inside = (values >= self.low if self.closed else values > self.low) & (values <= self.high)
        return inside | np.isnan(values) if self.gaps else inside


@dataclass(frozen=True)
class Among:
    """One of some values or categories; if `negated`, any but those."""

    variable: Variable
    values: tuple[float, ...]
    negated: bool = False
    gaps: bool = False

    def holds(self, values: Floats) -> Mask:
        return np.where(np.isnan(values), self.gaps, np.isin(values, self.values) != self.negated)


Condition = Range | Among


@dataclass(frozen=True)
class Axis:
    """A numeric input as a surface sees it: shifted, scaled, and with a stand-in for gaps."""

    variable: Variable
    centre: float
    scale: float
    stand_in: float

    def of(self, values: Floats) -> Floats:
        filled = np.where(np.isnan(values), self.stand_in, values)
        return np.clip((filled - self.centre) / self.scale, -1e3, 1e3)


@dataclass(frozen=True)
class Surface:
    """One side of a plane or a quadric: where a weighted sum of terms is above 0."""

    #: Each term is the product of no, one or two axes.
    terms: tuple[tuple[Axis, ...], ...]
    weights: tuple[float, ...]

    @property
    def axes(self) -> list[Axis]:
        return list(dict.fromkeys(axis for term in self.terms for axis in term))

    def contains(self, inputs: Columns) -> Mask:
        values = {axis: axis.of(inputs[axis.variable.name]) for axis in self.axes}
        score = np.zeros(inputs.size)
        for term, weight in zip(self.terms, self.weights, strict=True):
            score += math.prod((values[axis] for axis in term), start=weight)
        return score > 0


@dataclass(frozen=True)
class Shape:
    """The rows that meet every condition and lie on the inner side of every surface."""

    conditions: tuple[Condition, ...] = ()
    surfaces: tuple[Surface, ...] = ()

    @property
    def variables(self) -> list[Variable]:
        axes = [axis for surface in self.surfaces for axis in surface.axes]
        return [part.variable for part in self.conditions] + [axis.variable for axis in axes]

    def contains(self, inputs: Columns) -> Mask:
        inside = np.ones(inputs.size, bool)
        for condition in self.conditions:
            inside &= condition.holds(inputs[condition.variable.name])
        for surface in self.surfaces:
            inside &= surface.contains(inputs)
        return inside

    def __and__(self, other: Shape) -> Shape:
        conditions = list(self.conditions)
        for new in other.conditions:
            for place, old in enumerate(conditions):
                if old.variable == new.variable and (both := _joined(old, new)):
                    conditions[place] = both
                    break
            else:
                conditions.append(new)
        return Shape(tuple(conditions), self.surfaces + other.surfaces)


@dataclass(frozen=True)
class Recogniser:
    """What defines a group: its shape, less the rows that stronger groups have taken."""

    shape: Shape
    outside: tuple[Shape, ...] = ()
    #: A selection may have further parts.
    also: tuple[Shape, ...] = ()

    @property
    def variables(self) -> list[Variable]:
        shapes = (self.shape, *self.also, *self.outside)
        return list(dict.fromkeys(variable for shape in shapes for variable in shape.variables))

    def contains(self, inputs: Columns) -> Mask:
        inside = np.any([shape.contains(inputs) for shape in (self.shape, *self.also)], axis=0)
        for shape in self.outside:
            inside &= ~shape.contains(inputs)
        return inside


def _joined(one: Condition, other: Condition) -> Condition | None:
    """Two conditions on a column as one, where one can say it."""
    gaps = one.gaps and other.gaps
    for listed, second in ((one, other), (other, one)):
        if isinstance(listed, Among) and not listed.negated:
            values = np.array(listed.values)
            return Among(one.variable, tuple(values[second.holds(values)].tolist()), gaps=gaps)
    if isinstance(one, Among) and isinstance(other, Among):
        return Among(one.variable, tuple(sorted({*one.values, *other.values})), True, gaps)
    if isinstance(one, Range) and isinstance(other, Range):
        return replace(one, low=max(one.low, other.low), high=min(one.high, other.high), gaps=gaps)
    listed, span = (one, other) if isinstance(one, Among) else (other, one)
    assert isinstance(listed, Among)
    return None if span.holds(np.array(listed.values)).any() else replace(span, gaps=gaps)
