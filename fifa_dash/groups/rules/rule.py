"""The closest short rule for a group, and how well it fits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, union
from fifa_dash.data.variables import EncodedRows
from fifa_dash.groups.regions.boxes import MOST_COLUMNS
from fifa_dash.groups.regions.fitting import Fitter
from fifa_dash.groups.regions.shapes import Recogniser, Region, Shape
from fifa_dash.groups.regions.target import Target

#: The user's own conditions are exact, and so may be longer than a rule that was fitted.
MOST_OWN_CONDITIONS = 40
#: A rule with this overlap needs no other. Below this recall, a rule of two boxes is tried.
ENOUGH_OVERLAP, ENOUGH_RECALL = 0.9, 0.7
#: The overlap that a newly fitted box, or a pair of boxes, must add to replace the rule.
BOX_MARGIN, PAIR_MARGIN = 0.05, 0.15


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
    """The rows in any of a few boxes."""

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
    lengths = [len(box.conditions) for box in boxes]
    is_short = all(lengths) and sum(lengths) <= MOST_OWN_CONDITIONS
    is_close = is_short and Rule.of(boxes, members, source).fit.overlap >= ENOUGH_OVERLAP
    return boxes if is_close else None


def _lies_within(box: Shape, other: Shape, *, is_later: bool) -> bool:
    """Whether `other` contains `box`. Of two equal boxes, the earlier contains the later."""
    return (box & other) == box and (is_later or (other & box) != other)


def closest_rule(recogniser: Region | None, members: Mask, fitter: Fitter) -> Rule:
    """Return one box or the union of two, with at most four conditions in all.

    The recogniser itself serves if it is a short box, unless another fits clearly better.
    """

    def rule(*boxes: Shape | None) -> Rule:
        return Rule.of(tuple(filter(None, boxes)), members, fitter.bins.inputs)

    def box_around(pool: Mask, most: int) -> Shape | None:
        fit = fitter.box(Target.of(members, pool), most)
        return fit.shape if fit and fit.penalised_gain > 0 else None

    shape = recogniser.shape if isinstance(recogniser, Recogniser) else None
    is_short = shape and not shape.surfaces and len(shape.conditions) <= MOST_COLUMNS
    best = rule(shape if is_short else None)
    if best.fit.overlap < ENOUGH_OVERLAP:
        fitted = rule(box_around(fitter.search, MOST_COLUMNS))
        best = fitted if fitted.fit.overlap > best.fit.overlap + BOX_MARGIN else best
    if best.fit.recall < ENOUGH_RECALL and (one := box_around(fitter.search, MOST_COLUMNS // 2)):
        both = rule(one, box_around(fitter.search & ~rule(one).picked, MOST_COLUMNS // 2))
        best = both if both.fit.overlap > best.fit.overlap + PAIR_MARGIN else best
    return best
