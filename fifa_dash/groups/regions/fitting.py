"""Choose the best shape for a target: a box, or else a plane or a quadric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.bins import Bins
from fifa_dash.data.variables import Columns
from fifa_dash.groups.regions.boxes import MOST_COLUMNS, Box, fit_box, telling_columns
from fifa_dash.groups.regions.shapes import Axis, Shape, Surface
from fifa_dash.groups.regions.surfaces import SurfaceSearch, Term
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target
from fifa_dash.groups.regions.thresholds import conditions_of

#: A shape is fitted among this many columns, those that say most on their own.
SHORTLIST = 64
ENOUGH_INSIDE, MOST_AROUND = 500, 100_000
#: A surface is harder to read than a box, so each axis must also win this share of the box's merit.
TOLL = 0.02


@dataclass(frozen=True, eq=False)
class Fit:
    shape: Shape
    #: Per row of the dataset.
    inside: Mask
    #: The log-likelihood that it wins on the target, and what it must win to be worth its terms.
    gain: float
    cost: float

    @property
    def merit(self) -> float:
        return self.gain - self.cost


@dataclass(frozen=True, eq=False)
class Fitter:
    bins: Bins
    search: Mask

    @property
    def inputs(self) -> Columns:
        return self.bins.inputs

    def fit(self, target: Target, seed: Mask | None = None, *, outline: bool = False) -> Fit | None:
        """The shape that best encloses the target's high signal, growing out of `seed`.

        If the seed is an `outline` of the shape and no mere sample, a surface starts from it too.
        """
        guide = target if seed is None else Target(target.rows, seed[target.rows].astype(float))
        columns = telling_columns(self.bins, guide, SHORTLIST)
        start = () if seed is None else fit_box(self.bins, guide, columns, rounds=1).cuts
        box = fit_box(self.bins, target, columns, start)
        surface = (
            self._surface(
                replace(box, inside=guide.signal > 0) if outline else box, target, columns
            )
            if box.merit > 0
            else None
        )
        return surface if surface and surface.merit > box.merit else self._boxed(box, target)

    def box(self, target: Target, most: int = MOST_COLUMNS) -> Fit | None:
        columns = telling_columns(self.bins, target, SHORTLIST)
        return self._boxed(fit_box(self.bins, target, columns, most=most), target)

    def saddle(self, target: Target, seed: Mask, pair: Sequence[str]) -> Fit:
        """Where the product of two columns is high: two opposite corners."""
        start = seed[target.rows]
        axes, points = self._axes([self.inputs.places[name] for name in pair], target.rows, start)
        search = SurfaceSearch(points, target.signal, target.dispersion, self._choice, 0)
        weights = search.saddle(start)
        return self._scored(_surface_shape(weights, axes), target, search.cost(list(weights)))

    def _boxed(self, box: Box, target: Target) -> Fit | None:
        if not box.cuts:
            return None
        conditions = conditions_of(box, self.bins, target, min(cut.cost for cut in box.cuts) / 2)
        return self._scored(Shape(conditions), target, box.cost)

    def _surface(self, box: Box, target: Target, columns: Ints) -> Fit | None:
        """Keep the box's cuts on categories, and try a surface in place of its bounds."""
        bins = self.bins
        smooth = [int(c) for c in columns if bins.ordered[c] and len(bins.marks[c]) > 2]
        bounds = [cut for cut in box.cuts if cut.is_bound and cut.column in smooth]
        if not bounds or len(smooth) < 2:
            return None
        kept = Box(tuple(cut for cut in box.cuts if cut not in bounds), box.inside, box.merit)
        frame = Shape(conditions_of(kept, bins, target))
        within = frame.contains(self.inputs)[target.rows]
        rows, start = target.rows[within], box.inside[within]
        # A large shape needs only some of its rows to fix a few weights.
        step = max(1, int((start.sum() / ENOUGH_INSIDE) ** 0.75), len(rows) // MOST_AROUND)
        signal, rows, start = target.signal[within][::step], rows[::step], start[::step]
        if not FEWEST_FITTED <= start.sum() < len(start):
            return None
        axes, points = self._axes(smooth, rows, start)
        toll = TOLL * box.merit
        search = SurfaceSearch(points, signal, target.dispersion / step, self._choice, toll)
        weights = search.convex(list(dict.fromkeys(smooth.index(c.column) for c in bounds)), start)
        shape = _surface_shape(weights, axes)
        if len(shape.variables) < 2:
            return None
        return self._scored(frame & shape, target, search.cost(list(weights)) + kept.cost)

    def _scored(self, shape: Shape, target: Target, cost: float) -> Fit:
        inside = shape.contains(self.inputs)
        return Fit(shape, inside, target.gain_of(inside[target.rows]), cost)

    def _axes(self, columns: list[int], rows: Ints, start: Mask) -> tuple[list[Axis], Floats]:
        """Scaled to the start, so that the ridge holds back small and large shapes alike."""
        medians, spreads = self._middles[:, columns]
        points = np.array([self.inputs.values[column].take(rows) for column in columns])
        np.copyto(points, medians[:, None], where=np.isnan(points))
        inside = points[:, start]
        centres, scales = inside.mean(axis=1), np.maximum(inside.std(axis=1), spreads / 10)
        scales[scales == 0] = 1
        points -= centres[:, None]
        points /= scales[:, None]
        figures = np.column_stack([centres, scales, medians]).tolist()
        variables = [self.inputs.variables[column] for column in columns]
        axes = [Axis(variable, *each) for variable, each in zip(variables, figures, strict=True)]
        return axes, np.clip(points, -1e3, 1e3, out=points)

    @property
    def _choice(self) -> float:
        """What the best of the columns could win by luck."""
        return float(np.log(len(self.inputs.variables)))

    @cached_property
    def _middles(self) -> Floats:
        """Each column's median and interquartile range."""
        ordered = np.sort(self.inputs.values[:, subsample(np.flatnonzero(self.search), 5_000)])
        places = np.isfinite(ordered).sum(axis=1, keepdims=True) * np.arange(1, 4) // 4
        low, median, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T
        return np.array([median, high - low])


def _surface_shape(weights: dict[Term, float], axes: list[Axis]) -> Shape:
    terms = tuple(tuple(axes[axis] for axis in term) for term in weights)
    return Shape(surfaces=(Surface(terms, tuple(map(float, weights.values()))),))
