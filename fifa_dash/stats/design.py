"""The inputs and the model's outputs as a matrix of numbers, for any table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash.data.bins import FEW_VALUES
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.building import outside_0_to_1
from fifa_dash.data.outcome.predictions import Output, Reading
from fifa_dash.data.variables import Variable

#: The commonest values that get a column of their own, and the columns of a whole matrix.
MOST_LEVELS, MOST_COLUMNS = 50, 500
#: A classifier also gets the products of this many leading components, at this weight.
MOST_CROSSED, CROSSED_WEIGHT = 28, 0.3


@dataclass(frozen=True)
class Feature:
    """One variable's columns. A gap stands at the centre, and an unseen category has none."""

    variable: Variable
    centre: float
    scale: float
    #: The categories, or the values of a code such as the hour, that have a column each.
    levels: tuple[float, ...]
    has_gaps: bool
    #: A probability is taken by its log-odds.
    is_chance: bool

    @classmethod
    def of(cls, variable: Variable, values: Floats, *, is_chance: bool = False) -> Feature:
        seen = _log_odds(values) if is_chance else values
        seen = seen[~np.isnan(seen)]
        distinct, counts = np.unique(seen, return_counts=True)
        is_code = 2 < len(distinct) <= FEW_VALUES and not (distinct % 1).any()
        common = distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
        levels = np.sort(common).tolist() if is_code or variable.kind == "category" else []
        low, centre, high = np.quantile(seen, [0.01, 0.5, 0.99]) if len(seen) else (0, 0, 0)
        scale = (np.clip(seen, low, high).std() or seen.std() or 1) if len(seen) else 1
        has_gaps = len(seen) < len(values)
        return cls(variable, float(centre), float(scale), tuple(levels), has_gaps, is_chance)

    def check(self, rows: Reading) -> None:
        values = rows.values_of(self.variable)
        if self.is_chance and len(stray := values[outside_0_to_1(values)]):
            raise InputError(
                f"{self.variable.name!r} held probabilities from 0 to 1, and here it has "
                f"{stray[0]:g}. Give it as the analysis had it."
            )

    def columns(self, values: Floats) -> Floats:
        parts = [values == level for level in self.levels] + [np.isnan(values)] * self.has_gaps
        if self.variable.kind != "category":
            scaled = ((_log_odds(values) if self.is_chance else values) - self.centre) / self.scale
            # One wild reading must not decide a fit.
            parts.insert(0, np.clip(np.nan_to_num(scaled), -8, 8))
        return np.array(parts, float).reshape(len(parts), len(values))


@dataclass(frozen=True)
class Design:
    features: tuple[Feature, ...]
    #: The places of the features whose products, two at a time, are further columns.
    crossed: tuple[int, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, rows: Ints, *, is_plain: bool = False) -> Design:
        """Scaled on these rows. A plain one has the inputs alone, as the paper's classifiers do."""
        output, rows = Output.of(dataset), subsample(rows, 10_000)
        reading = Reading(dataset, output)
        chances = [*dataset.roles.probabilities, *[output.variable.name] * output.is_chance]
        outputs = [] if is_plain else [output.variable, *map(Variable, chances[:MOST_LEVELS])]
        features = [
            Feature.of(each, reading.values_of(each)[rows], is_chance=0 < place < len(outputs))
            for place, each in enumerate([*outputs, *dataset.inputs.variables])
        ]
        features[len(outputs) :] = _strongest(features[len(outputs) :], dataset)
        if is_plain or dataset.outcome.signed:
            return cls(tuple(features))
        leading = dataset.components[: min(MOST_CROSSED, int(len(rows) ** 0.5 / 2))]
        crossed = (place for place, each in enumerate(features) if each.variable.name in leading)
        return cls(tuple(features), tuple(crossed))

    def matrix(self, reading: Reading, rows: Ints) -> Floats:
        blocks = [each.columns(reading.values_of(each.variable)[rows]) for each in self.features]
        if self.crossed:
            leading = np.array([blocks[place][0] for place in self.crossed])
            one, other = np.triu_indices(len(leading))
            blocks.append(CROSSED_WEIGHT * leading[one] * leading[other])
        return np.concatenate(blocks).T

    def matrices(self, reading: Reading, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        """In pieces, so that the memory does not grow with the table."""
        pieces = np.array_split(rows, len(rows) // 10_000 + 1)
        return ((some, self.matrix(reading, some)) for some in pieces)


def _strongest(features: list[Feature], dataset: Dataset) -> list[Feature]:
    """Of too many, those that go most closely with the error."""
    widths = np.array([len(each.columns(np.zeros(1))) for each in features])
    if widths.sum() <= MOST_COLUMNS:
        return features
    rows = subsample(np.arange(dataset.size), 5_000)
    error = dataset.outcome.error[rows] - dataset.outcome.error[rows].mean()
    blocks = (each.columns(dataset.values_of(each.variable)[rows]) for each in features)
    strengths = [(np.abs(b @ error) / (b.std(axis=1) + 0.1)).max(initial=0) for b in blocks]
    order = np.argsort(np.negative(strengths), kind="stable")
    return [features[place] for place in np.sort(order[widths[order].cumsum() <= MOST_COLUMNS])]


def _log_odds(chances: Floats) -> Floats:
    chances = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))
