"""The design matrix of a linear model: the inputs and the model's outputs as numeric columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash.data.bins import FEW_VALUES
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.building import outside_0_to_1
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.data.variables import Source, Variable

#: The commonest levels that get an indicator, and the columns that all inputs get. They bound the
#: time and the memory of a fit.
MOST_LEVELS, MOST_COLUMNS = 50, 500
#: A classifier also gets the pairwise products of this many principal components of embeddings.
MOST_CROSSED = 28
#: Enough rows for a centre and a scale, and few enough to keep one piece of a matrix small.
ROWS_AT_ONCE = 10_000

# Saved weights were fitted with the next three, so changing one changes the format.
#: Products are scaled down, so that a common penalty shrinks them more than the main effects.
CROSSED_WEIGHT = 0.3
#: Standardised values are clipped here, so that one outlier cannot decide a fit.
LARGEST_Z = 8
#: Probabilities are kept this far from 0 and 1, whose log-odds are infinite.
LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Feature:
    """How one variable is standardised, and which indicators it gets."""

    variable: Variable
    centre: float
    scale: float
    #: The categories, or the values of a code such as the hour, that have an indicator each.
    levels: tuple[float, ...]
    has_gaps: bool
    #: A probability is taken by its log-odds.
    is_probability: bool

    @classmethod
    def of(cls, variable: Variable, values: Floats, *, is_probability: bool = False) -> Feature:
        """Centre on the median, and scale by the winsorised standard deviation."""
        seen = _log_odds(values) if is_probability else values
        seen = seen[~np.isnan(seen)]
        distinct, counts = np.unique(seen, return_counts=True)
        is_code = 2 < len(distinct) <= FEW_VALUES and not (distinct % 1).any()
        common = distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
        levels = np.sort(common).tolist() if is_code or variable.kind == "category" else []
        low, centre, high = np.quantile(seen, [0.01, 0.5, 0.99]) if len(seen) else (0, 0, 0)
        scale = (np.clip(seen, low, high).std() or seen.std() or 1) if len(seen) else 1
        has_gaps = len(seen) < len(values)
        return cls(variable, float(centre), float(scale), tuple(levels), has_gaps, is_probability)

    def check(self, rows: CodedTable) -> None:
        """Refuse new rows in which a probability lies outside 0 to 1."""
        values = rows.values_of(self.variable)
        if self.is_probability and len(stray := values[outside_0_to_1(values)]):
            raise InputError(
                f"{self.variable.name!r} held probabilities from 0 to 1, and here it has "
                f"{stray[0]:g}. Give it as the analysis had it."
            )

    def standardised(self, values: Floats) -> Floats:
        """Return z-scores. A gap stands at the centre."""
        scaled = ((_log_odds(values) if self.is_probability else values) - self.centre) / self.scale
        return np.clip(np.nan_to_num(scaled), -LARGEST_Z, LARGEST_Z)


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

    features: tuple[Feature, ...]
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

        def feature(variable: Variable, *, is_probability: bool = False) -> Feature:
            values = coded.values_of(variable)[rows]
            return Feature.of(variable, values, is_probability=is_probability)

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
    def from_features(cls, features: Sequence[Feature], crossed: Sequence[int] = ()) -> Design:
        return cls(tuple(features), tuple(crossed), tuple(_columns_of(features, crossed)))

    def matrix(self, source: Source, rows: Ints) -> Floats:
        """Return these rows by the design's columns. An unseen category has no indicator."""
        features = self.features
        values = [source.values_of(each.variable)[rows] for each in features]
        factors = {place: features[place].standardised(values[place]) for place in self.crossed}
        matrix = np.empty((len(self.columns), len(rows)))
        for cells, column in zip(matrix, self.columns, strict=True):
            place = column.features[0]
            match column.kind:
                case "value":
                    cells[:] = features[place].standardised(values[place])
                case "level":
                    cells[:] = values[place] == column.level
                case "gap":
                    cells[:] = np.isnan(values[place])
                case "product":
                    cells[:] = CROSSED_WEIGHT * factors[place] * factors[column.features[1]]
        return matrix.T

    def matrices(self, source: Source, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield rows with their matrix in pieces, so that memory does not grow with the table."""
        pieces = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
        return ((some, self.matrix(source, some)) for some in pieces)


def _columns_of(features: Sequence[Feature], crossed: Sequence[int]) -> Iterator[Column]:
    for place, feature in enumerate(features):
        if feature.variable.kind != "category":
            yield Column("value", (place,))
        for level in feature.levels:
            yield Column("level", (place,), level)
        if feature.has_gaps:
            yield Column("gap", (place,))
    for pair in combinations_with_replacement(crossed, 2):
        yield Column("product", pair)


def _screened(features: list[Feature], dataset: Dataset) -> list[Feature]:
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
