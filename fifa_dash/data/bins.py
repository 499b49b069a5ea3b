"""The inputs in bins, so that every cut of every column can be scored at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash.arrays import Floats, Ints, Mask, thinned
from fifa_dash.data.variables import Columns, Variable

BINS = 64
#: The last bin holds the gaps. The one before it holds the categories too rare for their own.
GAP, RARE = BINS - 1, BINS - 2
#: A numeric column with no more values than this may be a code, such as the hour or a grade.
FEW_VALUES = 31
#: Bins are finer in the tails, where small groups tend to lie.
_TAIL = np.array([0.002, 0.005, 0.01, 0.017, 0.026, 0.037])
_QUANTILES = np.concatenate([_TAIL, np.linspace(0.05, 0.95, RARE - 1 - 2 * len(_TAIL)), 1 - _TAIL])


@dataclass(frozen=True, eq=False)
class Bins:
    inputs: Columns
    #: Rows by columns.
    codes: Ints
    #: Per column, the category in each bin, or the highest number.
    marks: list[Floats]
    #: Per column: whether its bins have an order, and whether each holds a single value.
    ordered: Mask
    discrete: Mask

    @classmethod
    def of(cls, inputs: Columns, fit: Mask, loss: Floats) -> Bins:
        sample = thinned(np.flatnonzero(fit))
        excess = loss[sample] - loss[sample].mean()
        codes, marks = np.empty(inputs.values.shape, np.uint8), []
        for code, variable, values in zip(codes, inputs.variables, inputs.values, strict=True):
            marks.append(_marks(variable, values[sample], excess))
            gaps = np.isnan(values)
            if variable.kind == "category":
                lookup = np.full(len(variable.categories) + 1, RARE)
                lookup[marks[-1].astype(int)] = np.arange(len(marks[-1]))
                code[:] = lookup[np.where(gaps, -1, values).astype(int)]
            else:
                code[:] = np.searchsorted(marks[-1][:-1], values)
            code[gaps] = GAP
        ordered = np.array([variable.kind != "category" for variable in inputs.variables])
        few = [_has_few_values(v[sample], m) for v, m in zip(inputs.values, marks, strict=True)]
        return cls(inputs, np.ascontiguousarray(codes.T), marks, ordered, ~ordered | few)


def histograms(
    codes: Ints, signal: Floats, parts: Ints | None = None, count: int = 1
) -> tuple[Floats, Floats]:
    """The count of rows and the sum of their signal, in a line of bins per column.

    With `parts`, which numbers each row's part below `count`, each part has its own lines.
    """
    width = codes.shape[1]
    flat = codes + np.arange(0, width * BINS, BINS)
    if parts is not None:
        flat += parts[:, None] * (width * BINS)
    counts = np.bincount(flat.ravel(), minlength=count * width * BINS).astype(float)
    totals = np.bincount(flat.ravel(), np.repeat(signal, width), len(counts)).astype(float)
    return counts.reshape(-1, BINS), totals.reshape(-1, BINS)


def _marks(variable: Variable, values: Floats, excess: Floats) -> Floats:
    present = ~np.isnan(values)
    if variable.kind == "category":
        # Of many categories, the commonest get half of the bins and the worst the other half.
        distinct, which, counts = np.unique(
            values[present], return_inverse=True, return_counts=True
        )
        worst = np.argsort(-np.bincount(which, excess[present]) / np.sqrt(counts), kind="stable")
        commonest = np.argsort(-counts, kind="stable")[: RARE // 2]
        return distinct[list(dict.fromkeys([*commonest, *worst]))[:RARE]]
    distinct, counts = np.unique(values[present], return_counts=True)
    if len(distinct) <= RARE:
        return distinct
    # A value that most rows share, such as 0, needs one bin and must not use up the others.
    shares = np.cumsum(np.minimum(counts, counts.sum() / RARE))
    return np.unique([*distinct[np.searchsorted(shares, _QUANTILES * shares[-1])], distinct[-1]])


def _has_few_values(values: Floats, marks: Floats) -> bool:
    is_short = len(marks) <= FEW_VALUES and bool((marks % 1 == 0).all())
    return is_short and bool(np.isin(values[~np.isnan(values)], marks).all())
