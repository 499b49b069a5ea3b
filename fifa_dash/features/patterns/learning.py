"""Learn the pure patterns of one class and of the rest, and score other rows by them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.data.variables import Columns
from fifa_dash.features.patterns.items import Granularity, Itemiser
from fifa_dash.features.patterns.mining import Pure, contradictory

#: Pairs grow with the square of the rows. More training rows than this are sampled.
MOST_ROWS, MOST_COLUMNS = 2_000, 300
CAUSES = {
    "1.1": "a negative row holds a pure positive pattern",
    "1.2": "a negative row holds no pure pattern at all",
    "2.1": "a positive row holds pure negative patterns alone",
}
Check = Callable[[], object]


@dataclass(frozen=True, eq=False)
class Training:
    """The rows that patterns are learnt from."""

    itemiser: Itemiser
    #: Places among all rows, in ascending order, with their items and their classes.
    rows: Ints
    codes: Ints
    labels: Ints
    #: Before any sampling; and the sample's rows that were dropped as contradictory.
    offered: int
    dropped: Ints

    @classmethod
    def of(
        cls,
        inputs: Columns,
        labels: Ints,
        rows: Ints,
        granularity: Granularity,
        most: int = MOST_ROWS,
        seed: int | None = 0,
    ) -> Training:
        if (width := len(inputs.variables)) > MOST_COLUMNS:
            raise InputError(
                f"Patterns take up to {MOST_COLUMNS} inputs, and there are {width:,}.",
                "Choose some with inputs= (--inputs).",
                option="inputs",
            )
        sample = _sampled(rows, labels[rows], most, np.random.default_rng(seed))
        itemiser = Itemiser.of(columns := inputs.take(sample), granularity)
        is_kept = ~contradictory(codes := itemiser.codes(columns), labels[sample])
        kept = sample[is_kept]
        return cls(itemiser, kept, codes[is_kept], labels[kept], len(rows), sample[~is_kept])

    @property
    def is_sampled(self) -> bool:
        return len(self.rows) + len(self.dropped) < self.offered

    def side(self, is_own: Mask, check: Check) -> Side:
        pure = Pure.of(self.codes[is_own], self.codes[~is_own], check)
        return Side(pure, self.rows[is_own], self.itemiser)


@dataclass(frozen=True, eq=False)
class Side:
    """The pure patterns of one class, or of all the others."""

    pure: Pure
    #: Its training rows' places among all rows.
    rows: Ints
    itemiser: Itemiser

    def describe(self, patterns: Ints) -> pd.DataFrame:
        pure = self.pure
        return pd.DataFrame(
            {
                "pattern": pd.array([self.words(each) for each in patterns], "str"),
                "size": pure.sizes[patterns],
                "count": pure.counts[patterns],
                "score": pure.weights[patterns],
                "training_rows": pure.supports[patterns],
            }
        )

    def words(self, pattern: int) -> str:
        row, columns = self.pure.rows[self.pure.anchors[pattern]], self.pure.columns_of(pattern)
        return " and ".join(self.itemiser.words(row, columns))

    def behind(self, pattern: int) -> Ints:
        return self.rows[self.pure.holders_of(pattern, self.pure.rows)]


@dataclass(frozen=True, eq=False)
class Learnt:
    training: Training
    positive: Side
    negative: Side

    @classmethod
    def of(cls, training: Training, positive: int, check: Check = bool) -> Learnt:
        is_positive = training.labels == positive
        return cls(training, training.side(is_positive, check), training.side(~is_positive, check))

    @property
    def sides(self) -> dict[bool, Side]:
        return {True: self.positive, False: self.negative}

    def scores(self, codes: Ints, check: Check = bool) -> Scores:
        positive, negative = (side.pure.scores(codes, check) for side in self.sides.values())
        return Scores(positive, negative, (positive + negative == 0) * len(self.training.rows))

    def held_by(self, row: Ints, most: int | None) -> pd.DataFrame:
        """Of each side the weightiest patterns, with the places of the rows `behind` them."""
        tables = []
        for is_positive, side in self.sides.items():
            patterns = side.pure.held_by(row)[:most]
            behind = pd.Series([side.behind(each) for each in patterns], dtype=object)
            tables.append(side.describe(patterns).assign(is_positive=is_positive, behind=behind))
        return pd.concat(tables, ignore_index=True)


@dataclass(frozen=True, eq=False)
class Scores:
    positive: Floats
    negative: Floats
    novelty: Ints

    @property
    def is_positive(self) -> Mask:
        return (self.positive > 0) | (self.negative == 0)

    @property
    def leaning(self) -> Floats:
        """It ranks the rows, and is above 0 for those that are called positive."""
        share = self.positive / np.maximum(self.positive + self.negative, 1)
        return np.select([self.positive > 0, self.negative > 0], [share, -self.negative], 0.5)

    def causes(self, truth: Mask) -> np.ndarray:
        is_false = self.is_positive & ~truth
        kinds = [is_false & (self.positive > 0), is_false, truth & ~self.is_positive]
        return np.select(kinds, list(CAUSES), "")

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({f"{name}_score": each for name, each in vars(self).items()})


def _sampled(rows: Ints, labels: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Equally many of each class, as far as they go, so that a rare one is kept whole."""
    if len(rows) <= most:
        return np.sort(rows)
    order = rng.permutation(len(rows))
    turns = pd.Series(order).groupby(labels[order]).cumcount().to_numpy()
    return np.sort(rows[order[np.argsort(turns, kind="stable")[:most]]])
