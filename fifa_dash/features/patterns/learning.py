"""Learn the pure patterns of one class and of the rest, and classify other rows by them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.data.fingerprints import row_codes
from fifa_dash.data.variables import Columns
from fifa_dash.features.patterns.items import Granularity, Itemiser
from fifa_dash.features.patterns.mining import Check, PurePatterns

#: Pairs grow with the square of the rows, so more training rows are sampled. More inputs are
#: refused.
MOST_ROWS, MOST_COLUMNS = 2_000, 300
#: The causes of a misclassification.
CAUSES = {
    "1.1": "a negative row holds a pure positive pattern",
    "1.2": "a negative row holds no pure pattern at all",
    "2.1": "a positive row holds pure negative patterns alone",
}


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The discretised training rows, after sampling and without the contradictory ones."""

    itemiser: Itemiser
    #: Indices among all rows, in ascending order, with their items and their classes.
    rows: Ints
    codes: Ints
    labels: Ints
    #: The number of rows before sampling, and the sampled ones whose items another class has too.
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
    ) -> TrainingRows:
        if (width := len(inputs.variables)) > MOST_COLUMNS:
            raise InputError(
                f"Patterns take up to {MOST_COLUMNS} inputs, and there are {width:,}.",
                "Choose some with inputs= (--inputs).",
                option="inputs",
            )
        # Classes take turns in a random order of the rows, so that a rare one is kept whole.
        shuffled = rows[np.random.default_rng(seed).permutation(len(rows))]
        turns = pd.Series(shuffled).groupby(labels[shuffled]).cumcount().to_numpy()
        sample = np.sort(shuffled[np.argsort(turns, kind="stable")[:most]])
        itemiser = Itemiser.of(columns := inputs.take(sample), granularity)
        codes = itemiser.codes(columns)
        classes = pd.Series(labels[sample]).groupby(row_codes(codes.T)).transform("nunique")
        kept = sample[is_kept := classes.to_numpy() == 1]
        return cls(itemiser, kept, codes[is_kept], labels[kept], len(rows), sample[~is_kept])

    @property
    def is_sampled(self) -> bool:
        return len(self.rows) + len(self.dropped) < self.offered

    def mine(self, is_own: Mask, check: Check) -> ClassPatterns:
        """Return the patterns of these training rows that none of the others holds."""
        pure = PurePatterns.of(self.codes[is_own], self.codes[~is_own], check)
        return ClassPatterns(pure, self.rows[is_own], self.itemiser)


@dataclass(frozen=True, eq=False)
class ClassPatterns:
    """The pure patterns of one class, or of all the others, with what it takes to describe them."""

    pure: PurePatterns
    #: The indices of its training rows among all rows.
    rows: Ints
    itemiser: Itemiser

    def describe(self, patterns: Ints) -> pd.DataFrame:
        columns = {
            "pattern": pd.array([self.words(each) for each in patterns], "str"),
            "size": self.pure.sizes[patterns],
            "count": self.pure.counts[patterns],
            "score": self.pure.weights[patterns],
            "training_rows": self.pure.supports[patterns],
        }
        return pd.DataFrame(columns)

    def words(self, pattern: int) -> str:
        row, scales = self.pure.rows[self.pure.anchors[pattern]].tolist(), self.itemiser.scales
        return " and ".join(scales[at].words(row[at]) for at in self.pure.columns_of(pattern))


@dataclass(frozen=True, eq=False)
class PatternModel:
    """A fitted transparent classifier for one class against the rest."""

    training: TrainingRows
    positive: ClassPatterns
    negative: ClassPatterns

    @classmethod
    def of(cls, training: TrainingRows, positive: int, check: Check = bool) -> PatternModel:
        is_positive = training.labels == positive
        return cls(training, training.mine(is_positive, check), training.mine(~is_positive, check))

    @property
    def by_class(self) -> dict[bool, ClassPatterns]:
        return {True: self.positive, False: self.negative}

    def scores(self, codes: Ints, check: Check = bool) -> PatternScores:
        both = (self.positive.pure, self.negative.pure)
        positive, negative = (each.scores(codes, check, each.weights) for each in both)
        novelty = np.where(positive + negative == 0, len(self.training.rows), 0)
        return PatternScores(positive, negative, novelty)

    def held_by(self, row: Ints, most: int | None) -> pd.DataFrame:
        """Return the row's top patterns of each class, with the training rows `behind` them."""
        tables = []
        for is_positive, own in self.by_class.items():
            patterns = own.pure.held_by(row)[:most]
            holders = (own.pure.holders_of(each, own.pure.rows) for each in patterns)
            behind = pd.Series([own.rows[each] for each in holders], dtype=object)
            tables.append(own.describe(patterns).assign(is_positive=is_positive, behind=behind))
        return pd.concat(tables, ignore_index=True)


@dataclass(frozen=True, eq=False)
class PatternScores:
    positive: Floats
    negative: Floats
    novelty: Ints

    @property
    def is_positive(self) -> Mask:
        return (self.positive > 0) | (self.negative == 0)

    @property
    def decision(self) -> Floats:
        """The decision function: it ranks the rows, and is above 0 for predicted positives."""
        share = self.positive / np.maximum(self.positive + self.negative, 1)
        return np.select([self.positive > 0, self.negative > 0], [share, -self.negative], 0.5)

    def causes(self, truth: Mask) -> np.ndarray:
        """Return each row's key in `CAUSES`, or "" if it is classified correctly."""
        is_false = self.is_positive & ~truth
        kinds = [is_false & (self.positive > 0), is_false, truth & ~self.is_positive]
        return np.select(kinds, list(CAUSES), "")

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({f"{name}_score": each for name, each in vars(self).items()})
