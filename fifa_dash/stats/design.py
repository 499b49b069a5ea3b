"""Turn variables into a numeric matrix: centring, scaling, filling of gaps, and indicators.

A `Design` serves linear models, and `normalised_points` whatever measures distances between rows.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from fifa_dash._utils.arrays import Floats, Ints, Mask, magnitude, subsample
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash.data.bins import FEW_VALUES
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.building import outside_0_to_1
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.data.variables import Columns, EncodedRows, Variable

#: The commonest levels that get an indicator, and the columns that all inputs get. They bound the
#: time and the memory of a fit.
MOST_LEVELS, MOST_COLUMNS = 50, 500
#: A classifier also gets the pairwise products of this many principal components of embeddings.
MOST_CROSSED = 28
#: Among points, the commonest categories that get an axis, and the largest coordinate.
MOST_CATEGORY_AXES, LARGEST_COORDINATE = 20, 1e6
#: Enough rows for a centre and a scale, and few enough to keep one piece of a matrix small.
ROWS_AT_ONCE = 10_000

# Saved weights were fitted with the next three, so changing one changes the format.
#: Products are scaled down, so that a common penalty shrinks them more than the main effects.
CROSSED_WEIGHT = 0.3
#: Standardised values are clipped here, so that one outlier cannot decide a fit.
LARGEST_Z = 8
#: Probabilities are kept this far from 0 and 1, whose log-odds are infinite.
LEAST_PROBABILITY = 1e-6


def median_and_scale(values: Floats, spread: str) -> tuple[float, float]:
    """Return the median and a measure of spread, ignoring gaps. The scale is never 0.

    `spread` is "iqr", "largest" for the largest deviation from the median, "variance" for the
    standard deviation, or "winsorised" for that within the 1st and 99th percentiles.
    """
    if not len(present := values[~np.isnan(values)]):
        return 0.0, 1.0
    median, scale = float(np.quantile(subsample(present), 0.5)), 0.0
    match spread:
        case "iqr":
            scale = float(np.ptp(np.quantile(present, [0.25, 0.75])))
        case "largest":
            scale = magnitude(present - median)
        case "winsorised":
            scale = np.clip(present, *np.quantile(present, [0.01, 0.99])).std()
    # A column that is mostly one value has no robust spread.
    return median, float(scale or present.std() or 1)


def mean_and_std(matrix: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation, ignoring gaps. A constant's scale is 1."""
    counts = np.sum(~np.isnan(matrix), axis=0).clip(1).astype(matrix.dtype)
    mean = np.nansum(matrix, axis=0) / counts
    std = np.sqrt(np.nansum((matrix - mean) ** 2, axis=0) / counts)
    return mean, np.where((np.fmax.reduce(matrix) > np.fmin.reduce(matrix)) & (std > 0), std, 1)


def standardise(
    values: Floats, centre: Floats | float, scale: Floats | float, limit: float = np.inf
) -> Floats:
    """Return z-scores, clipped at `limit`. A gap is filled with the centre, and so becomes 0."""
    scores = (values - centre) / scale
    scores[np.isnan(scores)] = 0
    return scores.clip(-limit, limit, out=scores)


def commonest_levels(values: Floats, most: int) -> list[float]:
    """Return up to `most` distinct values, the most frequent first."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:most]].tolist()


@dataclass(frozen=True)
class FeatureCoding:
    """How one variable is standardised, and which indicators it gets."""

    variable: Variable
    centre: float
    scale: float
    #: The categories, or the values of a code such as the hour, that have an indicator each.
    levels: tuple[float, ...]
    has_gaps: bool
    #: A probability is taken by its log-odds.
    is_probability: bool = False

    @classmethod
    def of(
        cls, variable: Variable, values: Floats, *, is_probability: bool = False
    ) -> FeatureCoding:
        """Centre on the median, and scale by the winsorised standard deviation."""
        values = _log_odds(values) if is_probability else values
        common = np.sort(commonest_levels(values, MOST_LEVELS))
        is_code = 2 < len(common) <= FEW_VALUES and not (common % 1).any()
        levels = tuple(common.tolist()) if is_code or variable.kind == "category" else ()
        centre, scale = median_and_scale(values, "winsorised")
        return cls(variable, centre, scale, levels, bool(np.isnan(values).any()), is_probability)

    def check(self, rows: CodedTable) -> None:
        """Refuse new rows in which a probability lies outside 0 to 1."""
        values = rows.values_of(self.variable)
        if self.is_probability and len(stray := values[outside_0_to_1(values)]):
            raise InputError(
                f"{self.variable.name!r} held probabilities from 0 to 1, and here it has "
                f"{stray[0]:g}. Give it as the analysis had it."
            )

    def standardised(self, values: Floats, limit: float) -> Floats:
        values = _log_odds(values) if self.is_probability else values
        return standardise(values, self.centre, self.scale, limit)


@dataclass(frozen=True)
class Column:
    """What one column holds: a z-score, the indicator of a level or of a gap, or a product."""

    kind: Literal["value", "level", "gap", "product"]
    #: Places among the design's features: two for a product, and otherwise one.
    features: tuple[int, ...]
    level: float | None = None


@dataclass(frozen=True)
class Design:
    """The recipe of a design matrix, by which any table gets the same columns."""

    features: tuple[FeatureCoding, ...]
    #: The places of the features that have pairwise products.
    crossed: tuple[int, ...]
    #: They are saved with the weights, so a loaded model builds its matrix in its own order.
    columns: tuple[Column, ...]

    @classmethod
    def of(
        cls, dataset: Dataset, rows: Ints, *, is_plain: bool = False, has_products: bool = False
    ) -> Design:
        """Scale on these rows. A plain design has the inputs alone, as the paper's classifiers."""
        output, rows = Output.of(dataset), subsample(rows, ROWS_AT_ONCE)
        coded = CodedTable(dataset, output)

        def feature(variable: Variable, *, is_probability: bool = False) -> FeatureCoding:
            values = coded.values_of(variable)[rows]
            return FeatureCoding.of(variable, values, is_probability=is_probability)

        inputs = _screened(list(map(feature, dataset.inputs.variables)), dataset)
        if is_plain:
            return cls.from_features(inputs)
        names = list(dataset.roles.probabilities)
        if output.is_probability:
            names.append(output.variable.name)
        probabilities = (feature(Variable(n), is_probability=True) for n in names[:MOST_LEVELS])
        features = [feature(output.variable), *probabilities, *inputs]
        if not has_products:
            return cls.from_features(features)
        # That leaves about eight rows for each product.
        leading = dataset.components[: min(MOST_CROSSED, int(len(rows) ** 0.5 / 2))]
        crossed = [place for place, each in enumerate(features) if each.variable.name in leading]
        return cls.from_features(features, crossed)

    @classmethod
    def from_features(
        cls, features: Sequence[FeatureCoding], crossed: Sequence[int] = ()
    ) -> Design:
        return cls(tuple(features), tuple(crossed), tuple(_columns_of(features, crossed)))

    def matrix(
        self,
        source: EncodedRows,
        rows: Ints | None,
        limit: float = LARGEST_Z,
        dtype: DTypeLike = float,
    ) -> Floats:
        """Return these rows, or all, by the columns. An unseen category has no indicator."""
        features, taken = self.features, slice(None) if rows is None else rows
        values = [source.values_of(each.variable)[taken] for each in features]
        factors = {at: features[at].standardised(values[at], limit) for at in self.crossed}
        matrix = np.empty((len(self.columns), source.size if rows is None else len(rows)), dtype)
        for cells, column in zip(matrix, self.columns, strict=True):
            place = column.features[0]
            match column.kind:
                case "value":
                    cells[:] = features[place].standardised(values[place], limit)
                case "level":
                    cells[:] = values[place] == column.level
                case "gap":
                    cells[:] = np.isnan(values[place])
                case "product":
                    cells[:] = CROSSED_WEIGHT * factors[place] * factors[column.features[1]]
        return matrix.T

    def matrices(self, source: EncodedRows, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield rows with their matrix in pieces, so that memory does not grow with the table."""
        pieces = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
        return ((some, self.matrix(source, some)) for some in pieces)


def _columns_of(features: Sequence[FeatureCoding], crossed: Sequence[int]) -> Iterator[Column]:
    for place, feature in enumerate(features):
        if feature.variable.kind != "category":
            yield Column("value", (place,))
        for level in feature.levels:
            yield Column("level", (place,), level)
        if feature.has_gaps:
            yield Column("gap", (place,))
    for pair in combinations_with_replacement(crossed, 2):
        yield Column("product", pair)


def _screened(features: list[FeatureCoding], dataset: Dataset) -> list[FeatureCoding]:
    """Of too many features, keep those whose columns correlate most with the error."""
    designs = [Design.from_features([each]) for each in features]
    widths = np.array([len(each.columns) for each in designs])
    if widths.sum() <= MOST_COLUMNS:
        return features
    rows = subsample(np.arange(dataset.size), 5_000)
    error = dataset.outcome.error[rows] - dataset.outcome.error[rows].mean()
    blocks = (each.matrix(dataset, rows).T for each in designs)
    # The 0.1 keeps a rare level, whose deviation is near 0, from ranking high by chance.
    strengths = [(np.abs(b @ error) / (b.std(axis=1) + 0.1)).max(initial=0) for b in blocks]
    order = np.argsort(np.negative(strengths), kind="stable")
    return [features[place] for place in np.sort(order[widths[order].cumsum() <= MOST_COLUMNS])]


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(clipped / (1 - clipped))


def normalised_points(
    inputs: Columns, metric: str, fit: Mask, components: Collection[str] = ()
) -> Floats:
    """Return the rows as float32 points, with each number scaled by its spread on the `fit` rows.

    The `components` are not scaled, since they are made of values that were normalised already.
    """
    check_choice("metric", metric, ("iqr", "variance"))
    sample, features = subsample(np.flatnonzero(fit)), []
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        seen, is_category = values[sample], variable.kind == "category"
        levels = commonest_levels(seen, MOST_CATEGORY_AXES) if is_category else []
        centre, scale = (0, 1) if variable.name in components else median_and_scale(seen, metric)
        # Without a value to scale by, a number is like an empty category: only its gaps count.
        variable = replace(variable, kind="category") if np.isnan(seen).all() else variable
        has_gaps = bool(np.isnan(values).any())
        features.append(FeatureCoding(variable, centre, scale, tuple(levels), has_gaps))
    design = Design.from_features(features)
    return np.ascontiguousarray(design.matrix(inputs, None, LARGEST_COORDINATE, np.float32))
