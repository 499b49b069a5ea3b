"""A group's rule, how well it fits, and the user's own conditions as a rule."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, union
from fifa_dash.data.conditions import Among, Range
from fifa_dash.data.variables import EncodedRows
from fifa_dash.groups.regions.shapes import Part, Region, Shape

#: The user's own conditions are exact, and so may be longer than a rule that was fitted.
MOST_OWN_CONDITIONS = 40
#: A rule with this overlap needs no further conditions.
ENOUGH_OVERLAP = 0.9


@dataclass(frozen=True)
class Match:
    """How well the rows that were picked match those that were wanted."""

    precision: float
    recall: float
    #: Jaccard: the rows in both, over the rows in either.
    overlap: float

    @classmethod
    def of(cls, picked: Mask, wanted: Mask) -> Match:
        both = np.count_nonzero(picked & wanted)
        sizes = (int(np.count_nonzero(rows)) for rows in (picked, wanted, picked | wanted))
        return cls(*(float(both / max(size, 1)) for size in sizes))

    def __str__(self) -> str:
        if self.overlap == 1:
            return "It picks exactly these rows."
        share = "all" if self.recall == 1 else formatting.percent(self.recall)
        covers = f"It covers {share} of these rows"
        outside = formatting.percent(1 - self.precision)
        if self.precision == 1:
            return f"{covers}, and no others."
        return f"{covers}, but {outside} of what it picks lies outside."


@dataclass(frozen=True, eq=False)
class Rule:
    """The rows in any of a few boxes, whose parts may include formulas."""

    boxes: tuple[Shape, ...]
    picked: Mask
    fit: Match

    @classmethod
    def of(cls, boxes: tuple[Shape, ...], members: Mask, source: EncodedRows) -> Rule:
        picked = union((box.contains(source) for box in boxes), len(members))
        return cls(boxes, picked, Match.of(picked, members))


def own_boxes(region: Region, members: Mask, source: EncodedRows) -> tuple[Shape, ...] | None:
    """Return the user's own conditions as boxes, if they are few and match the members well."""
    pieces = [box for box in dict.fromkeys(region.boxes) if box.contains(source).any()]
    # A subtraction leaves pieces that lie within others.
    boxes = tuple(
        box
        for place, box in enumerate(pieces)
        if not any(_lies_within(box, other, is_later=place > at) for at, other in enumerate(pieces))
    )
    boxes = merged(boxes)
    lengths = [len(box.conditions) for box in boxes]
    is_short = all(lengths) and sum(lengths) <= MOST_OWN_CONDITIONS
    is_close = is_short and Rule.of(boxes, members, source).fit.overlap >= ENOUGH_OVERLAP
    return boxes if is_close else None


def _lies_within(box: Shape, other: Shape, *, is_later: bool) -> bool:
    """Whether `other` contains `box`. Of two equal boxes, the earlier contains the later."""
    return (box & other) == box and (is_later or (other & box) != other)


def merged(boxes: tuple[Shape, ...]) -> tuple[Shape, ...]:
    """Join boxes that differ only in a list, or in adjacent bands of a column. No row changes."""
    for one, other in combinations(boxes := tuple(dict.fromkeys(boxes)), 2):
        own = [part for part in one.parts if part not in other.parts]
        others = [part for part in other.parts if part not in one.parts]
        if len(own) == len(others) == 1 and (either := _union(own[0], others[0])):
            joined = Shape.of([either if part == own[0] else part for part in one.parts])
            return merged(tuple(joined if box == one else box for box in boxes if box != other))
    return boxes


def _union(one: Part, other: Part) -> Part | None:
    """Return the union of two conditions, if one condition can express it."""
    if isinstance(one, Among) and isinstance(other, Among):
        if one.variable != other.variable or one.negated or other.negated:
            return None
        values = tuple(sorted({*one.values, *other.values}))
        return replace(one, values=values, gaps=one.gaps or other.gaps)
    if not (isinstance(one, Range) and isinstance(other, Range) and one.variable == other.variable):
        return None
    first, second = sorted((one, other), key=lambda each: (each.low, not each.closed))
    if first.high < second.low or (first.high == second.low and first.strict and not second.closed):
        return None
    upper = max(one, other, key=lambda each: (each.high, not each.strict))
    return replace(first, high=upper.high, strict=upper.strict, gaps=one.gaps or other.gaps)
