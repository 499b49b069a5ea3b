"""Entities: the patients, machines or batches whose rows share an error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Columns, Variable

#: From this many on, a quarter of the entities is enough to judge a group, and they are held out.
MANY = 30
#: The p-value below which errors count as clustered. A false positive only makes tests stricter.
CLUSTERED = 0.01
#: The rows on which that is tested.
MOST_TESTED = 2**17


@dataclass(frozen=True, eq=False)
class Entities:
    #: Per row, the number of its entity. A row that has none is an entity of its own.
    codes: Ints
    #: The column that names them, if there is one, and each row's value in it.
    variable: Variable | None
    values: Floats
    #: The inputs that are constant within each.
    attributes: tuple[str, ...]
    #: Whether all rows of an entity lie on the same side of the split.
    are_held_out: bool

    @classmethod
    def named(cls, variable: Variable, values: Floats, inputs: Columns) -> Entities:
        codes = pd.factorize(values)[0]
        missing = np.flatnonzero(codes < 0)
        codes[missing] = codes.max() + 1 + np.arange(len(missing))
        # A rule on an input is judged on further rows of the same entities.
        are_held_out = are_many(codes) and variable.name not in inputs.places
        attributes = (name for name in _constant_within(codes, inputs) if name != variable.name)
        return cls(codes, variable, values, tuple(attributes), are_held_out)

    @classmethod
    def unnamed(cls, codes: Ints, inputs: Columns) -> Entities:
        attributes = tuple(_constant_within(codes, inputs))
        return cls(codes, None, codes.astype(float), attributes, are_many(codes))

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def columns(self) -> set[str]:
        """The columns that are constant within each entity, the one that names it included."""
        return {*self.attributes, *([self.variable.name] if self.variable else [])}

    @property
    def note(self) -> str:
        what = f"the rows that share {names(self.attributes, most=4)} as {self.count:,} entities"
        what = f"{self.variable.name!r} as the entity" if self.variable else what
        how = "are held out together" if self.are_held_out else "do not count as independent"
        return f"Took {what}: the rows of one {how}."

    def count_in(self, rows: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.codes[rows])))

    def in_words(self, amount: int) -> str:
        """Return "12 values of 'patient'", or "12 entities" where they have no name."""
        if self.variable is None:
            return count(amount, "entity")
        return f"{count(amount, 'value')} of {self.variable.readable!r}"

    def take(self, rows: Ints | Mask) -> Entities:
        return replace(self, codes=pd.factorize(self.codes[rows])[0], values=self.values[rows])


def are_many(codes: Ints) -> bool:
    return round(effective_count(codes)) >= MANY


def effective_count(codes: Ints) -> float:
    """Return the inverse Simpson index, since a few large entities may hold nearly all rows."""
    sizes = np.bincount(codes).astype(float)
    return float(len(codes) ** 2 / (sizes @ sizes)) if len(codes) else 0


def errors_cluster(
    entities: Entities, outcome: Outcome, rows: Mask | None = None, level: float = CLUSTERED
) -> bool:
    """Whether an ANOVA on the ranks of the error, or of the loss, finds the entities to differ."""
    tested = np.arange(len(entities.codes)) if rows is None else np.flatnonzero(rows)
    tested = subsample(tested, MOST_TESTED)
    ranks = (scipy.stats.rankdata(each[tested]) for each in (outcome.error, outcome.loss))
    return any(anova_p_value(each, entities.codes[tested]) < level for each in ranks)


def anova_p_value(values: Floats, codes: Ints) -> float:
    """Return the p-value of a one-way analysis of variance of the values by their codes."""
    sizes = np.bincount(codes)
    groups = np.count_nonzero(sizes)
    if groups < 2 or (freedom := len(values) - groups) < 2:
        return 1.0
    values = values - values.mean()
    between = float((np.bincount(codes, values) ** 2 / np.maximum(sizes, 1)).sum())
    ratio = (between / (groups - 1)) / (max(values @ values - between, 1e-9) / freedom)
    return float(scipy.special.fdtrc(groups - 1, freedom, ratio))


def _constant_within(codes: Ints, inputs: Columns) -> Iterator[str]:
    first = np.unique(codes, return_index=True)[1][codes]
    # A few repeated rows rule out most inputs cheaply.
    few = subsample(np.flatnonzero(first != np.arange(len(codes))), 200)
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        pairs = ((values[rows], values[first[rows]]) for rows in (few, slice(None)))
        if all(np.array_equal(*pair, equal_nan=True) for pair in pairs):
            yield variable.name
