"""`Region`, a set of inputs that defines a group, and the shapes it is made of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, union
from fifa_dash.data.conditions import Among, Condition, complement, intersection
from fifa_dash.data.variables import EncodedRows, Variable

Operation = Literal["add", "subtract", "narrow"]
#: Each subtraction multiplies the boxes. Beyond this many, the rule is unreadable.
MOST_BOXES = 256
#: Standardised values are clipped here, in the fit and in new tables alike.
LARGEST_Z = 1e3


@dataclass(frozen=True)
class Axis:
    """A standardised numeric input of a surface. Gaps are imputed by `fill_value`."""

    variable: Variable
    centre: float
    scale: float
    fill_value: float

    def of(self, values: Floats) -> Floats:
        filled = np.where(np.isnan(values), self.fill_value, values)
        return np.clip((filled - self.centre) / self.scale, -LARGEST_Z, LARGEST_Z)


@dataclass(frozen=True)
class Surface:
    """One side of a plane or a quadric: where a weighted sum of terms is above 0."""

    #: Each term is the product of no, one or two axes.
    terms: tuple[tuple[Axis, ...], ...]
    weights: tuple[float, ...]
    #: Whether the surface is stated in a rule, with its constant last. It then means just what it
    #: says: no value is clipped, and a row with a gap is outside.
    is_formula: bool = False

    @property
    def axes(self) -> list[Axis]:
        return list(dict.fromkeys(axis for term in self.terms for axis in term))

    @property
    def is_oval(self) -> bool:
        """Whether this is a formula for either side of an ellipsoid with the scales as radii."""
        pairs = zip(self.terms[:-1], self.weights, strict=False)
        return all(len(t) == 2 and t[0] == t[1] and w == -self.weights[-1] for t, w in pairs)

    def score(self, inputs: EncodedRows) -> Floats:
        """Return the weighted sum of the terms for each row."""
        raw = {axis: inputs.values_of(axis.variable) for axis in self.axes}
        values = {
            axis: (each - axis.centre) / axis.scale if self.is_formula else axis.of(each)
            for axis, each in raw.items()
        }
        score = np.zeros(inputs.size)
        for term, weight in zip(self.terms, self.weights, strict=True):
            score += math.prod((values[axis] for axis in term), start=weight)
        return score

    def contains(self, inputs: EncodedRows) -> Mask:
        return self.score(inputs) > 0


Part = Condition | Surface


@dataclass(frozen=True)
class Shape:
    """An intersection of conditions and surfaces. With conditions alone it is a box."""

    conditions: tuple[Condition, ...] = ()
    surfaces: tuple[Surface, ...] = ()

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Shape:
        conditions = tuple(each for each in parts if not isinstance(each, Surface))
        return cls(conditions, tuple(each for each in parts if isinstance(each, Surface)))

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.conditions, *self.surfaces)

    @property
    def variables(self) -> list[Variable]:
        axes = [axis for surface in self.surfaces for axis in surface.axes]
        return [part.variable for part in self.conditions] + [axis.variable for axis in axes]

    @property
    def parameters(self) -> int:
        """The number of fitted thresholds, values and weights."""
        chosen = [
            len(c.values) if isinstance(c, Among) else np.isfinite([c.low, c.high]).sum()
            for c in self.conditions
        ]
        return int(np.maximum(chosen, 1).sum()) + sum(len(each.terms) for each in self.surfaces)

    def contains(self, inputs: EncodedRows) -> Mask:
        inside = np.ones(inputs.size, bool)
        for condition in self.conditions:
            inside &= condition.holds(inputs.values_of(condition.variable))
        for surface in self.surfaces:
            inside &= surface.contains(inputs)
        return inside

    def complement(self) -> tuple[Shape, ...]:
        """Return boxes whose union holds the rows that fail any of the conditions."""
        return tuple(Shape((other,)) for each in self.conditions for other in complement(each))

    def __and__(self, other: Shape) -> Shape:
        conditions = list(self.conditions)
        for new in other.conditions:
            for place, old in enumerate(conditions):
                if old.variable == new.variable and (both := intersection(old, new)):
                    conditions[place] = both
                    break
            else:
                conditions.append(new)
        return Shape(tuple(conditions), self.surfaces + other.surfaces)


@dataclass(frozen=True)
class Recogniser:
    """A union of shapes, less the shapes `outside`, which stronger groups have claimed."""

    shape: Shape
    outside: tuple[Shape, ...] = ()
    #: The further shapes of a selection that has several parts.
    also: tuple[Shape, ...] = ()

    @property
    def variables(self) -> list[Variable]:
        shapes = (self.shape, *self.also, *self.outside)
        return list(dict.fromkeys(variable for shape in shapes for variable in shape.variables))

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes of the union."""
        return (self.shape, *self.also)

    @property
    def boxes(self) -> tuple[Shape, ...]:
        """The shapes without their surfaces, which may pick more rows."""
        return tuple(Shape(shape.conditions) for shape in self.shapes)

    def contains(self, inputs: EncodedRows) -> Mask:
        inside = union((shape.contains(inputs) for shape in self.shapes), inputs.size)
        return inside & ~union((shape.contains(inputs) for shape in self.outside), inputs.size)


@dataclass(frozen=True)
class Combination:
    """The union, difference or intersection of two regions, as the user combined their rows."""

    operation: Operation
    one: Region
    other: Region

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

    def contains(self, inputs: EncodedRows) -> Mask:
        return combine(self.operation, self.one.contains(inputs), self.other.contains(inputs))


#: Either kind picks a group's rows in any table.
Region = Recogniser | Combination


def unclaimed_rows(definition: Region | None, source: EncodedRows) -> Mask:
    """Return the rows outside the groups that were confirmed before this one."""
    stronger = definition.outside if isinstance(definition, Recogniser) else ()
    return Recogniser(Shape(), stronger).contains(source)


def combine(operation: Operation, one: Mask, other: Mask) -> Mask:
    return one | other if operation == "add" else one & (other if operation == "narrow" else ~other)
