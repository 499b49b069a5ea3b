"""Entities: the patients, machines or batches whose rows share an error.

They are known by a column's name, by a column of many repeated labels, or by inputs that repeat
together.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from fifa_dash.arrays import Floats, Ints, Mask, thinned
from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.repeats import CLUSTERED, p_value_of_clustering, repeating_together
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.phrasing import count, names

#: From this many on, a quarter of the entities is enough to judge a group, and they are held out.
MANY = 30
#: Inputs that take fewer values together are settings, such as three recipes, and no entities.
FEWEST_UNNAMED = 8
#: The effective number of values from which an attribute helps to tell entities apart.
FINE = 3.5
#: Entities without a name must raise the variance of their mean errors this many times.
LEAST_NUGGET = 1.5
#: The attributes by which the nearest entity is found. A tree is slow with many more.
MOST_AXES = 6
_CODE_ENDINGS = ("id", "nr", "no", "number", "code", "key", "ref")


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

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def count_in(self, rows: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.codes[rows])))

    def in_words(self, amount: int) -> str:
        """Such as "12 values of 'patient'", or "12 entities" where they have no name."""
        if self.variable is None:
            return count(amount, "entity")
        return f"{count(amount, 'value')} of {self.variable.readable!r}"

    def take(self, rows: Ints | Mask) -> Entities:
        return replace(self, codes=pd.factorize(self.codes[rows])[0], values=self.values[rows])


def find_entities(
    named: Sequence[Entities], inputs: Columns, outcome: Outcome
) -> tuple[Entities, ...]:
    """The first of the `named`, and any further grouping of the rows by which errors cluster."""
    found = list(named[:1])
    for other in (*named[1:], *_by_repeats(inputs, outcome)):
        if not any(_are_alike(other, each) for each in found) and errors_cluster(other, outcome):
            # Holding out two groupings that cross would join all rows into one case.
            is_first = not any(each.are_held_out for each in found)
            found.append(replace(other, are_held_out=other.are_held_out and is_first))
    return tuple(found)


def note_on(entities: Entities) -> str:
    what = (
        f"the rows that share {names(entities.attributes, most=4)} as {entities.count:,} entities"
        if entities.variable is None
        else f"{entities.variable.name!r} as the entity"
    )
    how = "are held out together" if entities.are_held_out else "do not count as independent"
    return f"Took {what}: the rows of one {how}."


def are_many(codes: Ints) -> bool:
    return round(_effective_count(codes)) >= MANY


def _effective_count(codes: Ints) -> float:
    """The inverse Simpson index, since a few large entities may hold nearly all rows."""
    sizes = np.bincount(codes).astype(float)
    return float(len(codes) ** 2 / (sizes @ sizes)) if len(codes) else 0


def errors_cluster(
    entities: Entities, outcome: Outcome, rows: Mask | None = None, level: float = CLUSTERED
) -> bool:
    """Whether the ranks of the error, or of the loss, differ between the entities."""
    sample = thinned(
        np.arange(len(entities.codes)) if rows is None else np.flatnonzero(rows), 2**17
    )
    return any(
        p_value_of_clustering(scipy.stats.rankdata(each[sample]), entities.codes[sample]) < level
        for each in (outcome.error, outcome.loss)
    )


def _by_repeats(inputs: Columns, outcome: Outcome) -> Iterator[Entities]:
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        if len(variable.categories) >= MANY and are_many(_codes_of(values)):
            yield Entities.named(variable, values, inputs)
    for places in repeating_together(inputs.values, (outcome.error, outcome.loss)):
        if entities := _of_shared_inputs(places, inputs, outcome):
            yield entities


def _of_shared_inputs(places: list[int], inputs: Columns, outcome: Outcome) -> Entities | None:
    codes = _joint_codes(inputs.values[places])
    sizes = np.bincount(codes)
    repeated = sizes[sizes > 1].sum() - sizes.max()
    if len(sizes) < FEWEST_UNNAMED or repeated < len(codes) / 2:
        return None
    if not _are_detailed(places, inputs, codes):
        return None
    # Rows that are repeated whole, their errors too, are one case already.
    if outcome.signed and _joint_codes([codes, outcome.error]).max() < 1.2 * len(sizes):
        return None
    distinct = {place: len(pd.unique(inputs.values[place])) for place in places}
    labels = [
        place
        for place in places
        if distinct[place] >= 0.9 * len(sizes) and _is_label(inputs, place, distinct[place])
    ]
    # A code beside its own name, or a month beside its season, is an ordinary category.
    finest = max((distinct[place] for place in places if place not in labels), default=0)
    if finest < (2 if len(sizes) >= MANY else FEWEST_UNNAMED):
        return None
    if labels:
        return Entities.named(inputs.variables[labels[0]], inputs.values[labels[0]], inputs)
    if _nugget(codes, inputs.values[places], outcome) < LEAST_NUGGET:
        return None
    attributes = tuple(_constant_within(codes, inputs))
    return Entities(codes, None, codes.astype(float), attributes, are_many(codes))


def _are_detailed(places: list[int], inputs: Columns, codes: Ints) -> bool:
    """Related inputs, such as trade and employer, or marriage and the size of the family, have a
    few common and many rare combinations. An entity's attributes are finer, or more even.
    """
    counts = np.array([_effective_count(_joint_codes([inputs.values[each]])) for each in places])
    is_number = np.array([inputs.variables[each].kind == "number" for each in places])
    if len(places) == 1 or (counts[is_number] >= MANY).any():
        return True
    is_even = _effective_count(codes) >= (codes.max() + 1) / 2
    return (counts >= FINE).sum() >= 2 and (is_even or (counts[is_number] >= FINE).any())


def _nugget(codes: Ints, attributes: Floats, outcome: Outcome) -> float:
    """How much the mean errors of nearest entities differ, where 1 is as much as by chance.

    Rounded readings repeat together too, but neighbouring values of theirs have like errors.
    """
    sizes, firsts = np.bincount(codes), np.unique(codes, return_index=True)[1]
    points = scipy.stats.rankdata(np.nan_to_num(attributes[:MOST_AXES, firsts]), axis=1).T
    asked = thinned(np.arange(len(points)), 5_000)
    nearest = scipy.spatial.KDTree(points).query(points[asked], k=2)[1][:, 1]
    ratios = []
    for ranks in map(scipy.stats.rankdata, (outcome.error, outcome.loss)):
        means = np.bincount(codes, ranks) / sizes
        within = ((ranks - means[codes]) ** 2).sum() / (len(codes) - len(sizes)) or 1e-9
        squares = (means[asked] - means[nearest]) ** 2 / (1 / sizes[asked] + 1 / sizes[nearest])
        ratios.append(float(squares.mean() / within))
    return max(ratios)


def _is_label(inputs: Columns, place: int, distinct: int) -> bool:
    """Whether it is text, or whole numbers that are serial or are named like a code."""
    variable, values = inputs.variables[place], inputs.values[place]
    is_code = np.ptp(values) < 1.2 * distinct or variable.name.lower().endswith(_CODE_ENDINGS)
    return variable.kind == "category" or bool(is_code and not (values % 1).any())


def _constant_within(codes: Ints, inputs: Columns) -> Iterator[str]:
    first = np.unique(codes, return_index=True)[1][codes]
    glance = thinned(np.flatnonzero(first != np.arange(len(codes))), 200)
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        if all(
            np.array_equal(values[rows], values[first[rows]], equal_nan=True)
            for rows in (glance, slice(None))
        ):
            yield variable.name


def _are_alike(one: Entities, other: Entities) -> bool:
    """Whether they group the rows in much the same way, or `one` only pools some of `other`."""
    if one.variable is None and set(one.attributes) <= {*other.attributes}:
        return True
    return _joint_codes([one.codes, other.codes]).max() < 1.2 * min(one.count, other.count)


def _codes_of(values: Floats) -> Ints:
    codes = pd.factorize(values)[0]
    gaps = np.flatnonzero(codes < 0)
    codes[gaps] = codes.max() + 1 + np.arange(len(gaps))
    return codes


def _joint_codes(columns: Sequence[Floats | Ints] | Floats) -> Ints:
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        own, distinct = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    return codes
