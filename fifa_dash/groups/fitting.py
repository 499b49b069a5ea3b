"""Choose the best shape for a target: a box, or else a plane or a quadric."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.data.variables import Columns
from fifa_dash.groups.bins import Bins
from fifa_dash.groups.boxes import Box, fit_box, telling_columns
from fifa_dash.groups.shapes import Axis, Shape
from fifa_dash.groups.surfaces import SurfaceSearch
from fifa_dash.groups.target import FEWEST_FITTED, Target
from fifa_dash.groups.thresholds import conditions_of
from fifa_dash.mapper.metrics import thinned

#: A shape is fitted among this many columns, those that say most on their own.
SHORTLIST = 16
#: What a surface pays for each weight, and for being harder to read than a box.
WEIGHT_COST, SURFACE_COST = 2.0, 2.0


@dataclass(frozen=True, eq=False)
class Fitter:
    inputs: Columns
    search: Mask

    @cached_property
    def bins(self) -> Bins:
        return Bins.of(self.inputs, self.search)

    def around(self, members: Mask, pool: Mask, least_merit: float = 0) -> Shape | None:
        """The shape that best tells `members` from the other rows of `pool`, if any beats luck."""
        target = _membership(members, pool)
        columns = telling_columns(self.bins, target, SHORTLIST)
        box = fit_box(self.bins, target, columns)
        return (
            self._best_shape(box, target, columns) if box.cuts and box.merit > least_merit else None
        )

    def box_around(self, members: Mask, pool: Mask) -> Shape:
        target = _membership(members, pool)
        box = fit_box(self.bins, target, telling_columns(self.bins, target, SHORTLIST))
        return Shape(conditions_of(box, self.bins, target) if box.merit > 0 else ())

    def _best_shape(self, box: Box, target: Target, columns: Ints) -> Shape:
        best, merit = Shape(conditions_of(box, self.bins, target)), box.merit
        for shape, cost in self._surfaces(box, target, columns):
            if (won := target.gain_of(shape.contains(self.inputs)[target.rows]) - cost) > merit:
                best, merit = shape, won
        return best

    def _surfaces(self, box: Box, target: Target, columns: Ints) -> Iterator[tuple[Shape, float]]:
        """Keep the box's cuts on categories, and try surfaces in place of its bounds."""
        bins = self.bins
        smooth = [int(c) for c in columns if bins.ordered[c] and len(bins.marks[c]) > 2]
        bounds = [cut for cut in box.cuts if cut.is_bound and cut.column in smooth]
        kept = Box(tuple(cut for cut in box.cuts if cut not in bounds), box.inside, box.merit)
        conditions = conditions_of(kept, bins, target)
        within = Shape(conditions).contains(self.inputs)[target.rows]
        rows, start = target.rows[within], box.inside[within]
        if not bounds or not FEWEST_FITTED <= start.sum() < len(start):
            return
        values = self.inputs.values[smooth][:, rows]
        axes = [
            self._axis(column, each, start) for column, each in zip(smooth, values, strict=True)
        ]
        points = np.array([axis.of(each) for axis, each in zip(axes, values, strict=True)])
        points = np.clip(points, -1e3, 1e3)
        chosen = list(dict.fromkeys(smooth.index(cut.column) for cut in bounds))
        choice = float(np.log(len(self.inputs.variables)))
        for degree in (1, 2):
            cost = choice + WEIGHT_COST * degree
            search = SurfaceSearch(
                axes, points, target.signal[within], target.dispersion, degree, cost
            )
            surface = search.fit(chosen, start)
            if len(surface.axes) > 1:
                price = SURFACE_COST + cost * len(surface.axes) + sum(c.cost for c in kept.cuts)
                yield Shape(conditions, surface), price

    def _axis(self, column: int, values: Floats, start: Mask) -> Axis:
        """Scaled to the box, so that the ridge holds back small and large shapes alike."""
        median, spread = self._middles[column]
        inside = np.nan_to_num(values[start], nan=median)
        scale = max(inside.std(), spread / 10) or 1
        return Axis(self.inputs.variables[column], float(inside.mean()), float(scale), median)

    @cached_property
    def _middles(self) -> list[tuple[float, float]]:
        """Each column's median and interquartile range."""
        sample = thinned(np.flatnonzero(self.search))
        middles = []
        for values in self.inputs.values:
            seen = np.sort(values[sample])
            low, median, high = np.nan_to_num(seen[np.arange(1, 4) * np.isfinite(seen).sum() // 4])
            middles.append((float(median), float(high - low)))
        return middles


def _membership(members: Mask, pool: Mask) -> Target:
    rows = np.flatnonzero(pool)
    return Target(rows, members[rows].astype(float))
