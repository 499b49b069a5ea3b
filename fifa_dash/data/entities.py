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
from fifa_dash.data.repeats import CLUSTERED, p_value_of_clustering
from fifa_dash.data.variables import Columns, Variable

#: From this many on, a quarter of the entities is enough to judge a group, and they are held out.
MANY = 30


@dataclass(frozen=True, eq=False)
class Entities:
    #: Per row, the number of its entity. A row that has none is an entity of its own.
    codes: Ints
    #: The column that names them, if there is one, and each row's value in it.
    variable: Variable | None
    values: Floats
    #: The inputs that are constant within each.
    attributes: tuple[str, ...]
    #: Whether all rows of one stand on the same side of the split.
    are_held_out: bool

    @classmethod
    def named(cls, variable: Variable, values: Floats, inputs: Columns) -> Entities:
        codes = _codes_of(values)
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
        """Those that are constant within each."""
        return {*self.attributes, *([self.variable.name] if self.variable else [])}

    def count_in(self, rows: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.codes[rows])))

    def in_words(self, amount: int) -> str:
        """Such as "12 values of 'patient'", or "12 entities" where they have no name."""
        if self.variable is None:
            return count(amount, "entity")
        return f"{count(amount, 'value')} of {self.variable.readable!r}"

    def take(self, rows: Ints | Mask) -> Entities:
        return replace(self, codes=pd.factorize(self.codes[rows])[0], values=self.values[rows])


def note_on(entities: Entities) -> str:
    what = (
        f"the rows that share {names(entities.attributes, most=4)} as {entities.count:,} entities"
        if entities.variable is None
        else f"{entities.variable.name!r} as the entity"
    )
    how = "are held out together" if entities.are_held_out else "do not count as independent"
    return f"Took {what}: the rows of one {how}."


def are_many(codes: Ints) -> bool:
    return round(effective_count(codes)) >= MANY


def effective_count(codes: Ints) -> float:
    """The inverse Simpson index, since a few large entities may hold nearly all rows."""
    sizes = np.bincount(codes).astype(float)
    return float(len(codes) ** 2 / (sizes @ sizes)) if len(codes) else 0


def errors_cluster(
    entities: Entities, outcome: Outcome, rows: Mask | None = None, level: float = CLUSTERED
) -> bool:
    """Whether the ranks of the error, or of the loss, differ between the entities."""
    sample = subsample(
        np.arange(len(entities.codes)) if rows is None else np.flatnonzero(rows), 2**17
    )
    return any(
        p_value_of_clustering(scipy.stats.rankdata(each[sample]), entities.codes[sample]) < level
        for each in (outcome.error, outcome.loss)
    )


def _constant_within(codes: Ints, inputs: Columns) -> Iterator[str]:
    first = np.unique(codes, return_index=True)[1][codes]
    glance = subsample(np.flatnonzero(first != np.arange(len(codes))), 200)
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        if all(
            np.array_equal(values[rows], values[first[rows]], equal_nan=True)
            for rows in (glance, slice(None))
        ):
            yield variable.name


def _codes_of(values: Floats) -> Ints:
    codes = pd.factorize(values)[0]
    gaps = np.flatnonzero(codes < 0)
    codes[gaps] = codes.max() + 1 + np.arange(len(gaps))
    return codes
