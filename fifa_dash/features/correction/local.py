"""The default layer: the overall bias, and a small model inside each group."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, magnitude, subsample, union
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import Output, Reading
from fifa_dash.features.correction.bounds import Bounds
from fifa_dash.features.correction.classifiers import class_fixes
from fifa_dash.features.correction.layer import BIAS, Fix, Layer, Linear, Part
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.subjects import Subject
from fifa_dash.groups.regions.target import FEWEST_FITTED
from fifa_dash.stats.design import Design
from fifa_dash.stats.splits import Split, contiguous_folds

NO_INPUTS = "No input sets its rows apart, so they cannot be told in a new table."
FOLDS = 5
#: Per row. The first leaves the group's mean error alone.
PENALTIES = np.array([1e9, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003])


def local_layer(
    dataset: Dataset, split: Split, subjects: Sequence[Subject], point: OperatingPoint
) -> Layer:
    outcome, output = dataset.outcome, Output.of(dataset)
    reading, order = Reading(dataset, output), split.order
    inside = {each: each.definition.contains(dataset) for each in subjects if each.definition}
    rows = {
        each: subsample(order[members[order]], 10_000)
        for each, members in inside.items()
        if members.sum() >= FEWEST_FITTED
    }
    design, parts = Design.of(dataset, np.unique([*chain(*rows.values())]).astype(int)), []
    if outcome.signed:
        fixes = [_error_fix(design.matrix(reading, r), outcome.error[r]) for r in rows.values()]
        grouped = [members for each, members in inside.items() if not each.is_own]
        parts.append(_bias(outcome.error, ~union(grouped, dataset.size)))
    else:
        fixes = class_fixes(design, reading, outcome, list(rows.values()))
    fixed = dict(zip(rows, fixes, strict=True))
    for each in subjects:
        part = Part(each.name, each.about, fixed.get(each), each.definition)
        lack = "It has too few rows to learn from." if each in inside else NO_INPUTS
        parts.append(part if part.fix else replace(part, definition=None, remark=lack))
    return Layer(output, design, tuple(parts), point, Bounds.of(outcome))


def _bias(error: Floats, ungrouped: Mask) -> Part:
    """Measured outside the groups, whose own errors are no bias of the whole model."""
    offset = float(scipy.stats.trim_mean(error[ungrouped], 0.02)) if ungrouped.any() else 0.0
    return Part(BIAS, "every row", Fix(Linear((offset,))))


def _error_fix(matrix: Floats, error: Floats) -> Fix:
    """Ridge regression. Contiguous folds choose its penalty, since errors may be autocorrelated."""
    low, high = np.quantile(error, [0.05, 0.95])
    error = np.clip(error, low - (high - low) / 2, high + (high - low) / 2)
    misses = np.zeros(len(PENALTIES))
    for training, fold in contiguous_folds(len(error), FOLDS):
        intercepts, weights = _ridges(matrix[training], error[training])
        residuals = matrix[fold] @ weights.T + intercepts - error[fold, None]
        misses += ((residuals / magnitude(error)) ** 2).sum(axis=0)
    # The simplest that does nearly as well as the best.
    best: Ints = np.flatnonzero(misses <= 1.01 * misses.min())[:1]
    intercepts, weights = _ridges(matrix, error)
    return Fix(Linear.of(intercepts[best], weights[best], matrix))


def _ridges(matrix: Floats, target: Floats) -> tuple[Floats, Floats]:
    """An intercept and a line of weights per penalty, from one decomposition."""
    centred = matrix - (centre := matrix.mean(axis=0))
    strengths, axes = np.linalg.eigh(centred.T @ centred / len(target))
    pull = axes.T @ (centred.T @ target) / len(target)
    weights = pull / (strengths + PENALTIES[:, None]) @ axes.T
    return target.mean() - weights @ centre, weights
