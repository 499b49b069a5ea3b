"""Bin the inputs, so that every split of every column can be scored from histograms."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.threads import parallel_map
from fifa_dash.data.variables import Columns, Variable

BINS = 64
#: The last bin holds missing values, and the one before it the categories too rare for a bin.
MISSING, RARE = BINS - 1, BINS - 2
#: A numeric column with no more values than this may be a code, such as the hour or a grade.
FEW_VALUES = 31
#: Bins are finer in the tails, where small groups tend to lie.
_TAIL = np.array([0.002, 0.005, 0.01, 0.017, 0.026, 0.037])
_QUANTILES = np.concatenate([_TAIL, np.linspace(0.05, 0.95, RARE - 1 - 2 * len(_TAIL)), 1 - _TAIL])


@dataclass(frozen=True, eq=False)
class Bins:
    inputs: Columns
    #: Each cell's bin, with the shape (rows, columns), and the same transposed.
    codes: Ints
    by_column: Ints
    #: Per column, the category in each bin, or the bin's upper edge.
    levels: list[Floats]
    #: Per column: whether its bins have an order, and whether each holds a single value.
    ordered: Mask
    discrete: Mask

    @classmethod
    def of(cls, inputs: Columns, fit: Mask, loss: Floats) -> Bins:
        sample = subsample(np.flatnonzero(fit))
        excess = loss[sample] - loss[sample].mean()
        columns = list(zip(inputs.variables, inputs.values, strict=True))
        levels = [_levels(variable, values[sample], excess) for variable, values in columns]
        codes = np.empty(inputs.values.shape, np.uint8)

        def encode(column: int) -> None:
            codes[column] = _codes(*columns[column], levels[column])

        parallel_map(encode, range(len(levels)))
        ordered = np.array([variable.kind != "category" for variable in inputs.variables])
        few = [_has_few_values(v[sample], m) for v, m in zip(inputs.values, levels, strict=True)]
        return cls(inputs, np.ascontiguousarray(codes.T), codes, levels, ordered, ~ordered | few)

    @cached_property
    def has_missing(self) -> Mask:
        return self.by_column.max(axis=1) == MISSING


def histograms(
    codes: Ints,
    signal: Floats,
    parts: Ints | None = None,
    count: int = 1,
    weights: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Return the row counts and the sums of `signal`, each with the shape (columns, bins).

    With `parts`, which gives each row a number below `count`, the parts' histograms are stacked.
    """
    width = codes.shape[1]
    flat = codes + np.arange(0, width * BINS, BINS)
    if parts is not None:
        flat += parts[:, None] * (width * BINS)
    repeated = None if weights is None else np.repeat(weights, width)
    counts = np.bincount(flat.ravel(), repeated, count * width * BINS).astype(float)
    signal = signal if weights is None else signal * weights
    totals = np.bincount(flat.ravel(), np.repeat(signal, width), len(counts)).astype(float)
    return counts.reshape(-1, BINS), totals.reshape(-1, BINS)


def _has_few_values(values: Floats, levels: Floats) -> bool:
    are_few_integers = len(levels) <= FEW_VALUES and bool((levels % 1 == 0).all())
    return are_few_integers and bool(np.isin(values[~np.isnan(values)], levels).all())


def _codes(variable: Variable, values: Floats, levels: Floats) -> Ints:
    missing = np.isnan(values)
    if variable.kind == "category":
        lookup = np.full(len(variable.categories) + 1, RARE, np.uint8)
        lookup[levels.astype(int)] = np.arange(len(levels))
        codes = lookup[np.where(missing, -1, values).astype(int)]
    else:
        # Counting is several times as fast as a binary search, whose branches are unpredictable.
        codes = np.zeros(len(values), np.uint8)
        for start in range(0, len(values), 50_000):
            part = slice(start, start + 50_000)
            (values[part] > levels[:-1, None]).sum(axis=0, dtype=np.uint8, out=codes[part])
    codes[missing] = MISSING
    return codes


def _levels(variable: Variable, values: Floats, excess: Floats) -> Floats:
    present = ~np.isnan(values)
    distinct, counts = np.unique(values[present], return_counts=True)
    if variable.kind == "category":
        # Of many categories, the commonest get half of the bins and the worst the other half.
        which = np.searchsorted(distinct, values[present])
        worst = np.argsort(-np.bincount(which, excess[present]) / np.sqrt(counts), kind="stable")
        commonest = np.argsort(-counts, kind="stable")[: RARE // 2]
        return distinct[list(dict.fromkeys([*commonest, *worst]))[:RARE]]
    if len(distinct) <= RARE:
        return distinct
    # A value that most rows share, such as 0, needs one bin and must not use up the others.
    shares = np.cumsum(np.minimum(counts, counts.sum() / RARE))
    return np.unique([*distinct[np.searchsorted(shares, _QUANTILES * shares[-1])], distinct[-1]])
