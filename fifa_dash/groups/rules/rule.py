"""The closest short rule for a group, and how well it fits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, union
from fifa_dash.data.variables import Source
from fifa_dash.groups.regions.boxes import MOST_COLUMNS
from fifa_dash.groups.regions.fitting import Fitter
from fifa_dash.groups.regions.shapes import Definition, Recogniser, Shape
from fifa_dash.groups.regions.target import Target

#: The user's own conditions are exact, and so may be longer than a rule that was fitted.
MOST_OWN_CONDITIONS = 40


@dataclass(frozen=True)
class Match:
    """How well one set of rows stands for another."""

    #: The share of the picked rows that are wanted, and of the wanted rows that are picked.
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
    """The rows in any of a few boxes."""

    boxes: tuple[Shape, ...]
    picked: Mask
    fit: Match

    @classmethod
    def of(cls, boxes: tuple[Shape, ...], members: Mask, source: Source) -> Rule:
        picked = union((box.contains(source) for box in boxes), len(members))
        return cls(boxes, picked, Match.of(picked, members))


def own_boxes(definition: Definition, members: Mask, source: Source) -> tuple[Shape, ...] | None:
    """The conditions from which the user built a group, if they are few and say nearly all."""
    pieces = [box for box in dict.fromkeys(definition.boxes) if box.contains(source).any()]
    # A subtraction leaves pieces that lie within others.
    boxes = tuple(
        box
        for place, box in enumerate(pieces)
        if not any(_lies_within(box, other, is_later=place > at) for at, other in enumerate(pieces))
    )
    lengths = [len(box.conditions) for box in boxes]
    is_short = all(lengths) and sum(lengths) <= MOST_OWN_CONDITIONS
    return boxes if is_short and Rule.of(boxes, members, source).fit.overlap >= 0.9 else None


def _lies_within(box: Shape, other: Shape, *, is_later: bool) -> bool:
    """Of two that are the same, the later lies within the earlier."""
    return (box & other) == box and (is_later or (other & box) != other)


def closest_rule(recogniser: Definition | None, members: Mask, fitter: Fitter) -> Rule:
    """One box or either of two, with at most four conditions in all.

    They are the recogniser's own, unless it is no short box or another fits clearly better.
    """

    def rule(*boxes: Shape | None) -> Rule:
        return Rule.of(tuple(filter(None, boxes)), members, fitter.inputs)

    def box_around(pool: Mask, most: int) -> Shape | None:
        fit = fitter.box(Target.of(members, pool), most)
        return fit.shape if fit and fit.merit > 0 else None

    shape = recogniser.shape if isinstance(recogniser, Recogniser) else None
    is_short = shape and not shape.surfaces and len(shape.conditions) <= MOST_COLUMNS
    best = rule(shape if is_short else None)
    if best.fit.overlap < 0.9:
        fitted = rule(box_around(fitter.search, MOST_COLUMNS))
        best = fitted if fitted.fit.overlap > best.fit.overlap + 0.05 else best
    if best.fit.recall < 0.7 and (one := box_around(fitter.search, MOST_COLUMNS // 2)):
        both = rule(one, box_around(fitter.search & ~rule(one).picked, MOST_COLUMNS // 2))
        best = both if both.fit.overlap > best.fit.overlap + 0.15 else best
    return best
