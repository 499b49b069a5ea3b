"""Choose the shape with the highest penalised gain: a box, or else a plane or a quadric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.bins import Bins
from fifa_dash.groups.regions.boxes import MOST_COLUMNS, Box, BoxSearch, conditions_of, penalty_of
from fifa_dash.groups.regions.shapes import LARGEST_Z, Axis, Shape, Surface
from fifa_dash.groups.regions.surfaces import SurfaceSearch, Weights
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target

#: A shape is fitted among this many columns, those that gain most on their own.
SHORTLIST = 64
#: A few weights need few rows. So a surface's rows are subsampled by this power of the excess over
#: `ENOUGH_INSIDE`, and to about `MOST_AROUND` in all.
STEP_POWER, ENOUGH_INSIDE, MOST_AROUND = 0.75, 500, 100_000
#: A surface is harder to read than a box, so each axis costs this share of the box's objective.
READING_PENALTY = 0.02


@dataclass(frozen=True, eq=False)
class Fit:
    shape: Shape
    #: Per row of the dataset.
    inside: Mask
    #: The log-likelihood ratio on the target, and the penalty for the shape's cuts and terms.
    gain: float
    penalty: float

    @property
    def penalised_gain(self) -> float:
        return self.gain - self.penalty


@dataclass(frozen=True, eq=False)
class Fitter:
    bins: Bins
    search: Mask

    def fit(self, target: Target, seed: Mask | None = None, *, outline: bool = False) -> Fit | None:
        """Fit a box to the target, starting from a box around `seed`, and then try a surface.

        If the seed is an `outline` of the shape and no mere sample, the surface starts from it too.
        """
        seeded = target if seed is None else Target(target.rows, seed[target.rows].astype(float))
        columns = self._shortlist(seeded)
        start = () if seed is None else BoxSearch(self.bins, seeded, columns).fit(rounds=1).cuts
        box = BoxSearch(self.bins, target, columns).fit(start)
        if box.penalised_gain > 0:
            first = replace(box, inside=seeded.signal > 0) if outline else box
            surface = self._surface(first, target, columns)
            if surface and surface.penalised_gain > box.penalised_gain:
                return surface
        return self._as_fit(box, target)

    def box(self, target: Target, most: int = MOST_COLUMNS) -> Fit | None:
        box = BoxSearch(self.bins, target, self._shortlist(target), most).fit()
        return self._as_fit(box, target)

    def range(self, target: Target) -> Fit | None:
        """Fit a condition on a single number."""
        columns = self._shortlist(target)
        if not len(numbers := columns[self.bins.ordered[columns]]):
            return None
        return self._as_fit(BoxSearch(self.bins, target, numbers, 1).fit(rounds=1), target)

    def saddle(self, target: Target, seed: Mask, pair: Sequence[str]) -> Fit:
        """Fit the interaction of two columns, which is high in two opposite corners."""
        start, columns = seed[target.rows], [self.bins.inputs.places[name] for name in pair]
        axes, points = self._axes(columns, target.rows, start)
        search = SurfaceSearch(points, target.signal, target.dispersion, self._column_penalty, 0)
        weights = search.saddle(start)
        return self._scored(_surface_shape(weights, axes), target, search.penalty(list(weights)))

    def _shortlist(self, target: Target) -> Ints:
        return BoxSearch(self.bins, target, np.arange(len(self.bins.levels))).shortlist(SHORTLIST)

    def _as_fit(self, box: Box, target: Target) -> Fit | None:
        if not (cuts := box.cuts):
            return None
        conditions = conditions_of(cuts, self.bins, target, min(cut.penalty for cut in cuts) / 2)
        return self._scored(Shape(conditions), target, penalty_of(cuts))

    def _surface(self, box: Box, target: Target, columns: Ints) -> Fit | None:
        """Keep the box's cuts on categories, and try a surface in place of its bounds."""
        bins = self.bins
        smooth = [int(c) for c in columns if bins.ordered[c] and len(bins.levels[c]) > 2]
        bounds = [cut for cut in box.cuts if cut.is_bound and cut.column in smooth]
        if not bounds or len(smooth) < 2:
            return None
        kept = [cut for cut in box.cuts if cut not in bounds]
        frame = Shape(conditions_of(kept, bins, target))
        within = frame.contains(bins.inputs)[target.rows]
        rows, start = target.rows[within], box.inside[within]
        step = max(1, int((start.sum() / ENOUGH_INSIDE) ** STEP_POWER), len(rows) // MOST_AROUND)
        signal, rows, start = target.signal[within][::step], rows[::step], start[::step]
        if not FEWEST_FITTED <= start.sum() < len(start):
            return None
        axes, points = self._axes(smooth, rows, start)
        penalties = self._column_penalty, READING_PENALTY * box.penalised_gain
        search = SurfaceSearch(points, signal, target.dispersion / step, *penalties)
        weights = search.convex(list(dict.fromkeys(smooth.index(c.column) for c in bounds)), start)
        if len((shape := _surface_shape(weights, axes)).variables) < 2:
            return None
        return self._scored(frame & shape, target, search.penalty(list(weights)) + penalty_of(kept))

    def _scored(self, shape: Shape, target: Target, penalty: float) -> Fit:
        inside = shape.contains(self.bins.inputs)
        return Fit(shape, inside, target.gain_of(inside[target.rows]), penalty)

    def _axes(self, columns: list[int], rows: Ints, start: Mask) -> tuple[list[Axis], Floats]:
        """Standardise on `start`, so that the ridge shrinks small and large shapes alike."""
        inputs, (medians, spreads) = self.bins.inputs, self._medians_and_iqrs[:, columns]
        points = np.array([inputs.values[column].take(rows) for column in columns])
        np.copyto(points, medians[:, None], where=np.isnan(points))
        inside = points[:, start]
        centres, scales = inside.mean(axis=1), np.maximum(inside.std(axis=1), spreads / 10)
        scales[scales == 0] = 1
        points -= centres[:, None]
        points /= scales[:, None]
        figures = np.column_stack([centres, scales, medians]).tolist()
        axes = [Axis(inputs.variables[c], *each) for c, each in zip(columns, figures, strict=True)]
        return axes, np.clip(points, -LARGEST_Z, LARGEST_Z, out=points)

    @property
    def _column_penalty(self) -> float:
        """About the gain of the best column in pure noise."""
        return float(np.log(len(self.bins.levels)))

    @cached_property
    def _medians_and_iqrs(self) -> Floats:
        ordered = np.sort(self.bins.inputs.values[:, subsample(np.flatnonzero(self.search), 5_000)])
        places = np.isfinite(ordered).sum(axis=1, keepdims=True) * np.arange(1, 4) // 4
        low, median, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T
        return np.array([median, high - low])


def _surface_shape(weights: Weights, axes: list[Axis]) -> Shape:
    terms = tuple(tuple(axes[axis] for axis in term) for term in weights)
    return Shape(surfaces=(Surface(terms, tuple(weights.values())),))
