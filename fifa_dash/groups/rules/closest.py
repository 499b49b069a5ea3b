"""Find the short rule that is closest to a set of rows, by backward elimination.

A rule is a union of shapes. It starts from the recogniser or from a fitted box, and is simplified
one step at a time for as long as that raises its overlap less a penalty for what must be read.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_

import numpy as np

from fifa_dash._utils.arrays import Mask, union
from fifa_dash.data.conditions import Among, Condition, Range, complement
from fifa_dash.groups.regions.boxes import MOST_COLUMNS
from fifa_dash.groups.regions.fitting import Fitter
from fifa_dash.groups.regions.shapes import Part, Recogniser, Region, Shape, Surface
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.rules.formulas import formulas
from fifa_dash.groups.rules.languages import English, runs_of
from fifa_dash.groups.rules.rule import ENOUGH_OVERLAP, Rule, merged

Shapes = tuple[Shape, ...]
#: The overlap that each of these must add to earn its place in a rule.
CONDITION_PENALTY, TERM_PENALTY, VALUE_PENALTY, ALTERNATIVE_PENALTY = 0.02, 0.02, 0.004, 0.04
#: A long list is folded, so values beyond this many cost nothing more.
MOST_PENALISED_VALUES = 25
#: The penalty per character beyond the limit, and the bonus for picking exactly the rows.
LENGTH_PENALTY, EXACT_BONUS = 0.002, 0.01
#: A rule misleads below this overlap, so any shortfall counts three times.
FAIR_OVERLAP, SHORTFALL_WEIGHT = 0.82, 2
#: A rule has at most this many alternatives, chosen among this many of the largest pieces.
MOST_ALTERNATIVES, MOST_PIECES = 3, 12
#: A rule replaces its region if it has this overlap with it, and keeps this share of its gain.
NEARLY_THE_ROWS, NEARLY_THE_GAIN = 0.9, 0.98


def closest_rule(region: Region | None, members: Mask, fitter: Fitter, words: English) -> Rule:
    """Return the best rule for the members whose `words` are within the limit of length."""
    search = _RuleSearch(fitter, members, np.ones_like(members), words.excess_length)
    return Rule.of(search.best(region), members, fitter.bins.inputs)


def simplified(shape: Shape, target: Target, fitter: Fitter) -> Shape:
    """Return the shape's rule if that is nearly as good on the search rows, or else the shape.

    Length plays no part here, since a group's rows must not depend on the names of the columns.
    """
    inside = shape.contains(fitter.bins.inputs) & fitter.search
    search = _RuleSearch(fitter, inside, fitter.search, lambda _: 0)
    rules = [search.pruned((search.restated(shape),))]
    if shape.surfaces:
        rules.append(search.pruned(search.box(fitter.search)))
    least = NEARLY_THE_GAIN * target.gain_of(inside[target.rows])
    for rule in sorted(rules, key=search.objective, reverse=True):
        gain = target.gain_of(search.rows(rule)[target.rows])
        if gain >= least and search.overlap(rule) >= NEARLY_THE_ROWS:
            return rule[0]
    return shape


class _RuleSearch:
    """The search for a rule that picks `members` among the rows of `pool`."""

    def __init__(
        self, fitter: Fitter, members: Mask, pool: Mask, excess_length: Callable[[Shapes], int]
    ) -> None:
        self.fitter, self.inputs, self.members = fitter, fitter.bins.inputs, members
        self.pool, self.excess_length = pool, excess_length
        self.size = int(np.count_nonzero(members))
        self.part_rows: dict[Part, Mask] = {}
        #: For each formula or list of categories, the simpler parts that may take its place.
        self.substitutes: dict[Part, Sequence[Part]] = {}

    def best(self, region: Region | None) -> Shapes:
        rules: list[Shapes] = [()]

        def leader() -> Shapes:
            return max(rules, key=self.objective)

        if isinstance(region, Recogniser):
            own = tuple(filter(_has_parts, map(self.restated, region.shapes)))
            rules.append(self.pruned(own))
            if self.overlap(leader()) == 1 and not region.shape.surfaces:
                return leader()
            if outside := tuple(filter(self._is_on_inputs, region.outside)):
                rules += map(self.pruned, self._differences(own, outside))
        elif region and all(map(self._is_on_inputs, region.shapes)):
            rules.append(self.pruned(self._combined(region)))
        rules.append(self.pruned(self.box(self.pool)))
        if self.overlap(rule := leader()) < ENOUGH_OVERLAP:
            if narrower := self.box(self.rows(rule)):
                rules.append(self.pruned(tuple(shape & narrower[0] for shape in rule)))
            for first in (leader(), self.box(self.pool, MOST_COLUMNS // 2)):
                if 0 < len(first) < MOST_ALTERNATIVES:
                    rules.append(self.pruned(first + self.box(self.pool & ~self.rows(first))))
        return leader()

    def box(self, rows: Mask, most: int = MOST_COLUMNS) -> Shapes:
        """Fit a box to the members among `rows`. Return no shapes if none is significant."""
        if not (self.members & (rows := rows & self.fitter.search)).any():
            return ()
        fit = self.fitter.box(Target.of(self.members, rows), most)
        return (fit.shape,) if fit and fit.penalised_gain > 0 else ()

    def restated(self, shape: Shape) -> Shape:
        """Put each surface's longest formula in its place, or leave it out if it has none."""
        box = Shape(shape.conditions)
        for surface in shape.surfaces:
            path = formulas(surface, self.inputs, self.rows((Shape(shape.conditions),)))
            self.substitutes |= {each: path[at + 1 :] for at, each in enumerate(path)}
            box &= Shape(surfaces=tuple(path[:1]))
        return box

    def pruned(self, rule: Shapes) -> Shapes:
        """Take the best simplification for as long as it pays, or the rule is too long."""
        rule = merged(tuple(filter(_has_parts, rule)))
        while options := {each: self._fit_less_penalty(each) for each in self._simpler(rule)}:
            is_long = self.excess_length(rule) > 0
            step = max(options, key=self.objective if is_long else options.__getitem__)
            if not is_long and (options[step] <= self.objective(rule) or self.excess_length(step)):
                break
            rule = merged(step)
        return rule

    def objective(self, rule: Shapes) -> float:
        if not rule:
            return -np.inf
        return self._fit_less_penalty(rule) - LENGTH_PENALTY * self.excess_length(rule)

    def overlap(self, rule: Shapes) -> float:
        picked = self.rows(rule)
        both = int(np.count_nonzero(picked & self.members))
        return both / max(int(np.count_nonzero(picked)) + self.size - both, 1)

    def rows(self, rule: Shapes) -> Mask:
        shapes = (reduce(and_, map(self._rows_of, shape.parts), self.pool) for shape in rule)
        return union(shapes, len(self.pool))

    def _rows_of(self, part: Part) -> Mask:
        if (rows := self.part_rows.get(part)) is None:
            rows = self.part_rows[part] = Shape.of([part]).contains(self.inputs)
        return rows

    def _is_on_inputs(self, shape: Shape) -> bool:
        return all(each.name in self.inputs.places for each in shape.variables)

    def _fit_less_penalty(self, rule: Shapes) -> float:
        overlap = self.overlap(rule)
        fit = overlap - SHORTFALL_WEIGHT * max(FAIR_OVERLAP - overlap, 0) * overlap
        # What all alternatives share is written once.
        shared = [part for part in rule[0].parts if all(part in s.parts for s in rule[1:])]
        written = shared + [part for shape in rule for part in shape.parts if part not in shared]
        penalty = sum(map(_penalty, written)) + ALTERNATIVE_PENALTY * (len(rule) - 1)
        # In proportion to the overlap, or a rule that picks nothing would beat a loose one.
        return fit - penalty * overlap + (EXACT_BONUS if overlap == 1 else 0)

    def _simpler(self, rule: Shapes) -> Iterator[Shapes]:
        """Drop an alternative, or drop or simplify one part wherever it stands."""
        if len(rule) > 1:
            yield from (rule[:at] + rule[at + 1 :] for at in range(len(rule)))
        for part in dict.fromkeys(part for shape in rule for part in shape.parts):
            for new in ([], *([each] for each in self._simpler_parts(part, rule))):
                shapes = tuple(_with(shape, part, new) for shape in rule)
                if all(map(_has_parts, shapes)):
                    yield shapes

    def _simpler_parts(self, part: Part, rule: Shapes) -> Iterator[Part]:
        if isinstance(part, Range) and np.isfinite([part.low, part.high]).all():
            yield from (replace(part, low=-np.inf), replace(part, high=np.inf))
        if isinstance(part, Among) and len(values := part.values) > 1:
            runs: list[tuple[float, ...]]
            if part.variable.kind == "category":
                if part not in self.substitutes:
                    self.substitutes[part] = self._numbers_for(part, rule)
                runs = [(each,) for each in values] if len(values) <= MOST_PENALISED_VALUES else []
            else:
                runs = runs_of(values)
                if not part.negated:
                    yield Range(part.variable, values[0], values[-1], closed=True, gaps=part.gaps)
            for run in runs if len(runs) > 1 else []:
                yield replace(part, values=tuple(each for each in values if each not in run))
        yield from self.substitutes.get(part, ())

    def _numbers_for(self, listed: Among, rule: Shapes) -> Sequence[Condition]:
        """Fit a range of one number in place of a list of categories, such as a distance."""
        others = tuple(_with(shape, listed, []) for shape in rule if listed in shape.parts)
        rows = self.rows(others) & self.fitter.search
        if not (rows & (wanted := self._rows_of(listed))).any():
            return ()
        fit = self.fitter.range(Target.of(wanted, rows))
        return fit.shape.conditions if fit else ()

    def _combined(self, region: Region) -> Shapes:
        """Restate a union, intersection or difference of groups as a few alternatives."""
        if isinstance(region, Recogniser):
            return tuple(map(self.restated, region.shapes))
        one = self._combined(region.one)
        if region.operation == "subtract":
            return max([one, *self._differences(one, region.other.shapes)], key=self.overlap)
        other = self._combined(region.other)
        pieces = one + other if region.operation == "add" else (a & b for a in one for b in other)
        return tuple(sorted(pieces, key=lambda each: -self.overlap((each,)))[:MOST_ALTERNATIVES])

    def _differences(self, own: Shapes, outside: Shapes) -> Iterator[Shapes]:
        """Subtract the earlier groups' shapes, and yield the best unions of the pieces."""
        pieces = list(own)
        for other in outside:
            taken = other.contains(self.inputs)
            # A piece that loses next to nothing to the other group stays whole.
            least = CONDITION_PENALTY * self.size
            cut = [each for each in pieces if np.count_nonzero(self.rows((each,)) & taken) > least]
            if not cut:
                continue
            sides = [Shape.of([side]) for side in self._complements(other)]
            pieces = [each for each in pieces if each not in cut]
            pieces += (piece & side for piece in cut for side in sides)
            held = {each: np.count_nonzero(self.rows((each,)) & self.members) for each in pieces}
            pieces = sorted(filter(held.get, held), key=lambda each: -held[each])[:MOST_PIECES]
        rule: Shapes = ()
        while pieces and len(rule) < MOST_ALTERNATIVES and self.overlap(rule) < ENOUGH_OVERLAP:
            yield (rule := max(((*rule, piece) for piece in pieces), key=self.overlap))

    def _complements(self, shape: Shape) -> Iterator[Part]:
        """Yield the opposite of each part, without "or missing" for a column that has no gaps."""
        for condition in shape.conditions:
            has_gaps = np.isnan(self.inputs.values_of(condition.variable)).any()
            for side in complement(condition):
                yield self._plain(side if has_gaps else replace(side, gaps=False))
        for formula in self.restated(shape).surfaces:
            path = [formula, *(s for s in self.substitutes[formula] if isinstance(s, Surface))]
            path = [replace(each, weights=tuple(-w for w in each.weights)) for each in path]
            self.substitutes |= {each: path[at + 1 :] for at, each in enumerate(path)}
            yield path[0]

    def _plain(self, condition: Condition) -> Condition:
        """Restate a condition on few values by those it admits: "is 1" in place of "is not 0"."""
        bins, variable = self.fitter.bins, condition.variable
        column = self.inputs.places[variable.name]
        levels = np.arange(len(variable.categories), dtype=float)
        if variable.kind != "category":
            levels = bins.levels[column]
        if not bins.discrete[column] or not (kept := levels[condition.holds(levels)].tolist()):
            return condition
        if isinstance(condition, Range):
            low = kept[0] if condition.low > -np.inf else -np.inf
            high = kept[-1] if condition.high < np.inf else np.inf
            return Range(variable, low, high, closed=True, gaps=condition.gaps)
        is_shorter = len(kept) <= len(condition.values)
        return replace(condition, values=tuple(kept), negated=False) if is_shorter else condition


def _has_parts(shape: Shape) -> bool:
    return bool(shape.parts)


def _with(shape: Shape, old: Part, new: list[Part]) -> Shape:
    """Replace a part of the shape. A part on another column joins any condition on that column."""
    if old not in (parts := shape.parts):
        return shape
    at = parts.index(old)
    before, after = Shape.of(parts[:at]), Shape.of(parts[at + 1 :])
    return before & Shape.of(new) & after if new else Shape.of(parts[:at] + parts[at + 1 :])


def _penalty(part: Part) -> float:
    if isinstance(part, Surface):
        # An oval is read like a box. Elsewhere a square or a product counts as two terms.
        terms = len(part.axes) if part.is_oval else sum(map(len, part.terms))
        return CONDITION_PENALTY + TERM_PENALTY * terms
    if isinstance(part, Range):
        is_band = part.low > -np.inf and part.high < np.inf
        return CONDITION_PENALTY + (VALUE_PENALTY if is_band else 0)
    is_category = part.variable.kind == "category"
    values = len(part.values if is_category else runs_of(part.values))
    return CONDITION_PENALTY + VALUE_PENALTY * min(values, MOST_PENALISED_VALUES)
