"""Regions of the inputs, told from the inputs alone."""

from __future__ import annotations

from dataclasses import dataclass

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
        return (np.where(np.isnan(values), self.stand_in, values) - self.centre) / self.scale


@dataclass(frozen=True)
class Surface:
    """One side of a plane or a quadric: `bias + linear . x + square . x ** 2 > 0`."""

    axes: tuple[Axis, ...]
    bias: float
    linear: tuple[float, ...]
    square: tuple[float, ...]

    def contains(self, inputs: Columns) -> Mask:
        score = np.full(inputs.size, self.bias)
        for axis, linear, square in zip(self.axes, self.linear, self.square, strict=True):
            values = axis.of(inputs[axis.variable.name])
            score += values * (linear + square * values)
        return score > 0


@dataclass(frozen=True)
class Shape:
    """The rows that meet every condition and, if there is a surface, lie on its inner side."""

    conditions: tuple[Condition, ...] = ()
    surface: Surface | None = None

    @property
    def variables(self) -> list[Variable]:
        axes = self.surface.axes if self.surface else ()
        return [c.variable for c in self.conditions] + [axis.variable for axis in axes]

    def contains(self, inputs: Columns) -> Mask:
        inside = self.surface.contains(inputs) if self.surface else np.ones(inputs.size, bool)
        for condition in self.conditions:
            inside &= condition.holds(inputs[condition.variable.name])
        return inside


@dataclass(frozen=True)
class Recogniser:
    """What defines a group: its shape, less the rows that stronger groups have taken."""

    shape: Shape
    outside: tuple[Shape, ...] = ()

    @property
    def variables(self) -> list[Variable]:
        shapes = (self.shape, *self.outside)
        return list(dict.fromkeys(variable for shape in shapes for variable in shape.variables))

    def contains(self, inputs: Columns) -> Mask:
        inside = self.shape.contains(inputs)
        for shape in self.outside:
            inside &= ~shape.contains(inputs)
        return inside
