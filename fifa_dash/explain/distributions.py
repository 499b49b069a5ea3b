"""Histograms and cumulative distributions of one variable, for two sets of rows (the sides)."""

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.variables import Variable

#: The share of the values left out, half at each end, so that outliers do not set the scale.
TRIM = 0.001
BARS, CURVE_STEPS = 30, 120
MOST_CATEGORIES = 10


@dataclass(frozen=True, eq=False)
class Distribution:
    variable: Variable
    #: The number of rows, by side and bar.
    counts: Ints
    #: For each side: the number of rows, and of missing values.
    sizes: Ints
    gaps: Ints
    #: The bars' edges for a number or a date, or their labels for categories.
    edges: Floats | None = None
    labels: tuple[str, ...] = ()
    trimmed: int = 0


def distribution(variable: Variable, values: Floats, rows: Mask, other: Mask) -> Distribution:
    present = ~np.isnan(values)
    sides = [values[side & present] for side in (rows, other)]
    sizes = np.array([rows.sum(), other.sum()])
    gaps = sizes - [len(side) for side in sides]
    if variable.kind == "category":
        counts, labels = _category_counts(variable, sides)
        return Distribution(variable, counts, sizes, gaps, labels=labels)
    edges = _edges(np.concatenate([_trimmed(side) for side in sides]))
    counts = np.array([np.histogram(s, len(edges) - 1, (edges[0], edges[-1]))[0] for s in sides])
    trimmed = int((sizes - gaps).sum() - counts.sum())
    return Distribution(variable, counts, sizes, gaps, edges, trimmed=trimmed)


def _trimmed(values: Floats) -> Floats:
    """Trim one side on its own, since a small group may be the whole tail of the other side."""
    if len(values) * TRIM < 1:
        return values
    cut = max(1, round(len(values) * TRIM / 2))
    return np.partition(values, [cut, -cut - 1])[cut:-cut]


def _edges(values: Floats) -> Floats:
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    if low == high:
        return np.array([low - 0.5, high + 0.5])
    # Each bar spans whole steps of discrete values, or some would hold two values and others one.
    distinct = np.unique(values[:: max(1, len(values) // 5_000)])
    step = np.median(np.diff(distinct)) if len(distinct) > 1 else high - low
    if (high - low) / step > 10 * BARS:
        return np.linspace(low, high, BARS + 1)
    width = step * np.ceil((high - low) / step / BARS)
    return low - step / 2 + width * np.arange(np.floor((high - low + step / 2) / width) + 2)


def _category_counts(variable: Variable, sides: list[Floats]) -> tuple[Ints, tuple[str, ...]]:
    """Count the commonest categories, in the first side's order, and pool the others."""
    width = len(variable.categories)
    counts = np.array([np.bincount(side.astype(int), minlength=width) for side in sides])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shown = np.argsort(-shares.max(axis=0), kind="stable")[:MOST_CATEGORIES]
    shown = shown[np.argsort(-shares[0, shown], kind="stable")]
    labels = tuple(variable.categories[code] for code in shown)
    if width <= MOST_CATEGORIES:
        return counts[:, shown], labels
    others = counts.sum(axis=1) - counts[:, shown].sum(axis=1)
    return np.column_stack([counts[:, shown], others]), (*labels, f"{width - len(shown):,} others")


@dataclass(frozen=True, eq=False)
class Curves:
    variable: Variable
    #: Ascending values, and each side's empirical distribution function at those values.
    values: Floats
    shares: Floats
    sizes: Ints
    #: The index in `values` of the largest gap between the curves, which is the KS statistic.
    widest: int


def cumulative_curves(variable: Variable, values: Floats, rows: Mask, other: Mask) -> Curves | None:
    """Return None for categories, which have no order, or if a side has only gaps."""
    sides = [np.sort(values[side & ~np.isnan(values)]) for side in (rows, other)]
    if variable.kind == "category" or not all(map(len, sides)):
        return None

    def shares(marks: Floats) -> Floats:
        return np.array([np.searchsorted(side, marks, "right") / len(side) for side in sides])

    steps = np.unique(np.concatenate(sides))
    widest = steps[np.abs(np.subtract(*shares(steps))).argmax()]
    kept = [_trimmed(side) for side in sides]
    marks = [np.quantile(side, np.linspace(0, 1, CURVE_STEPS), method="lower") for side in kept]
    drawn = np.unique(np.concatenate([*marks, [widest]]))
    sizes = np.array([rows.sum(), other.sum()])
    return Curves(variable, drawn, shares(drawn), sizes, int(np.searchsorted(drawn, widest)))
