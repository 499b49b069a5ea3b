"""Regions of the inputs, told from the inputs alone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, union
from fifa_dash.data.conditions import Among, Condition, joined, opposites
from fifa_dash.data.variables import Source, Variable

Operation = Literal["add", "subtract", "narrow"]
#: Each subtraction multiplies the boxes. Beyond this many, they make no rule that anyone reads.
MOST_BOXES = 256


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

    def contains(self, inputs: Source) -> Mask:
        values = {axis: axis.of(inputs.values_of(axis.variable)) for axis in self.axes}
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

    @property
    def parameters(self) -> int:
        """The thresholds, values and weights that were chosen to draw it."""
        chosen = [
            len(each.values)
            if isinstance(each, Among)
            else np.isfinite([each.low, each.high]).sum()
            for each in self.conditions
        ]
        return int(np.maximum(chosen, 1).sum()) + sum(len(each.terms) for each in self.surfaces)

    def contains(self, inputs: Source) -> Mask:
        inside = np.ones(inputs.size, bool)
        for condition in self.conditions:
            inside &= condition.holds(inputs.values_of(condition.variable))
        for surface in self.surfaces:
            inside &= surface.contains(inputs)
        return inside

    def complement(self) -> tuple[Shape, ...]:
        """Boxes that together hold all rows that fail one of its conditions."""
        return tuple(
            Shape((each,)) for condition in self.conditions for each in opposites(condition)
        )

    def __and__(self, other: Shape) -> Shape:
        conditions = list(self.conditions)
        for new in other.conditions:
            for place, old in enumerate(conditions):
                if old.variable == new.variable and (both := joined(old, new)):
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

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """Those that bring rows in."""
        return (self.shape, *self.also)

    @property
    def boxes(self) -> tuple[Shape, ...]:
        """Its conditions alone, which may pick other rows too."""
        return tuple(Shape(shape.conditions) for shape in self.shapes)

    def contains(self, inputs: Source) -> Mask:
        inside = union((shape.contains(inputs) for shape in self.shapes), inputs.size)
        for shape in self.outside:
            inside &= ~shape.contains(inputs)
        return inside


@dataclass(frozen=True)
class Combination:
    """Two definitions, joined as the user joined their rows."""

    operation: Operation
    one: Definition
    other: Definition

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys([*self.one.variables, *self.other.variables]))

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return (*self.one.shapes, *self.other.shapes)

    @property
    def boxes(self) -> tuple[Shape, ...]:
        one, other = self.one.boxes, self.other.boxes
        if self.operation == "subtract":
            for box in other:
                if not box.conditions or len(one) * len(outside := box.complement()) > MOST_BOXES:
                    return self.one.boxes
                one = tuple(dict.fromkeys(own & piece for own in one for piece in outside))
            return one
        if self.operation == "add":
            return (*one, *other)
        return tuple(box & second for box in one for second in other)

    def contains(self, inputs: Source) -> Mask:
        return combine(self.operation, self.one.contains(inputs), self.other.contains(inputs))


#: Tells a group's rows in any table.
Definition = Recogniser | Combination


def left_free(definition: Definition | None, source: Source) -> Mask:
    """The rows that no group holds which was found before this one."""
    stronger = definition.outside if isinstance(definition, Recogniser) else ()
    return Recogniser(Shape(), stronger).contains(source)


def combine(operation: Operation, one: Mask, other: Mask) -> Mask:
    return one | other if operation == "add" else one & (other if operation == "narrow" else ~other)
