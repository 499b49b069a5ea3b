"""Put a group into words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash import phrasing
from fifa_dash.arrays import Mask
from fifa_dash.groups.fitting import Fitter
from fifa_dash.groups.shapes import Among, Condition, Range, Shape

NO_RULE = "no short rule describes these rows"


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
        recall, precision = phrasing.percent(self.recall), phrasing.percent(self.precision)
        return f"It picks {recall} of these rows, and they make up {precision} of all it picks."


@dataclass(frozen=True)
class Rule:
    """At most four conditions, and how well they fit the group."""

    conditions: tuple[Condition, ...]
    fit: Match

    def __str__(self) -> str:
        return " and ".join(map(self._words, self.conditions)) or NO_RULE

    def _words(self, condition: Condition) -> str:
        name = condition.variable.name
        words = _range_words(condition) if isinstance(condition, Range) else _among_words(condition)
        if words is None:
            return f"{name} is {'missing' if condition.gaps else 'present'}"
        if condition.gaps:
            return f"({words} or missing)" if len(self.conditions) > 1 else f"{words} or missing"
        return words


def closest_rule(shape: Shape | None, members: Mask, fitter: Fitter) -> Rule:
    """The shape's own conditions where it is a box that fits; else the box that fits best."""

    def rule(box: Shape) -> Rule:
        picked = box.contains(fitter.inputs) & bool(box.conditions)
        return Rule(box.conditions, Match.of(picked, members))

    own = rule(shape if shape and not shape.surface else Shape())
    if own.fit.overlap >= 0.9:
        return own
    fitted = rule(fitter.box_around(members, fitter.search))
    return fitted if fitted.fit.overlap > own.fit.overlap + 0.05 else own


def _range_words(condition: Range) -> str | None:
    name, equal = condition.variable.name, "=" if condition.closed else ""
    has_low, has_high = np.isfinite([condition.low, condition.high])
    if has_low and has_high:
        return (
            f"{phrasing.exact(condition.low)} <{equal} {name} <= {phrasing.exact(condition.high)}"
        )
    if has_low:
        return f"{name} >{equal} {phrasing.exact(condition.low)}"
    return f"{name} <= {phrasing.exact(condition.high)}" if has_high else None


def _among_words(condition: Among) -> str | None:
    variable = condition.variable
    if not condition.values:
        return None
    if variable.kind == "category":
        values = [f"'{variable.show(value)}'" for value in condition.values]
    else:
        values = [phrasing.exact(value, commas=False) for value in condition.values]
    return f"{variable.name} is {'not ' * condition.negated}{phrasing.listing(values, 'or')}"
