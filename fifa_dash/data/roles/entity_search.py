"""Find the entities that no name gives away: by a column's repeats, or by those of several inputs.

Rounded readings repeat too, but neighbouring values of theirs have like errors, and neighbouring
entities do not. Geostatistics calls that difference the nugget.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash.data.bins import FEW_VALUES
from fifa_dash.data.entities import MANY, Entities, are_many, effective_count, errors_cluster
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.repeats import repeating_together
from fifa_dash.data.variables import Columns

#: Inputs that take fewer values, together or alone, are settings such as three recipes.
FEWEST_TOGETHER, FEWEST_ALONE = 8, 12
#: The effective number of values from which an attribute helps to tell entities apart.
FINE = 3.5
#: Unnamed entities must raise the variance of their mean errors this many times, and must account
#: for this share of a row's variance. In a large table, any trace would pass the first.
LEAST_RATIO, LEAST_SHARE = 1.5, 0.03
#: The median is the less sure figure, and repeated rows alone can double it.
LEAST_MEDIAN_RATIO = 2.5
#: The attributes by which the nearest entities are found. A tree is slow with many more.
MOST_AXES = 6
#: Each grouping is one more test of every rule.
MOST_GROUPINGS = 4
_CODE_ENDINGS = ("id", "nr", "no", "number", "code", "key", "ref")


def find_entities(
    named: Sequence[Entities], inputs: Columns, outcome: Outcome
) -> tuple[Entities, ...]:
    """The first of the `named`, and any further grouping of the rows by which errors cluster."""
    found = list(named[:1])
    for other in chain(named[1:], _by_repeats(inputs, outcome, found)):
        if not any(_are_alike(other, each) for each in found) and errors_cluster(other, outcome):
            # Holding out two groupings that cross would join all rows into one case.
            is_first = not any(each.are_held_out for each in found)
            found.append(replace(other, are_held_out=other.are_held_out and is_first))
        if len(found) == MOST_GROUPINGS:
            break
    return tuple(found)


def _by_repeats(inputs: Columns, outcome: Outcome, found: list[Entities]) -> Iterator[Entities]:
    """`found` grows meanwhile, and spares a look at the attributes of what it holds."""
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        if len(variable.categories) >= MANY and are_many(_joint_codes([values])):
            yield Entities.named(variable, values, inputs)
    for places in repeating_together(inputs.values, (outcome.error, outcome.loss)):
        used = {inputs.variables[place].name for place in places}
        if any(used <= each.columns and _is_complete(each) for each in found):
            continue
        sizes = np.bincount(codes := _joint_codes(inputs.values[places]))
        if sizes[sizes > 1].sum() - sizes.max() < len(codes) / 2:
            continue
        # Rows that are repeated whole, their errors too, are one case already.
        if outcome.signed and _joint_codes([codes, outcome.error]).max() < 1.2 * len(sizes):
            continue
        search = _of_several_inputs if len(places) > 1 else _of_one_input
        if entities := search(places, codes, inputs, outcome):
            yield entities


def _of_several_inputs(
    places: list[int], codes: Ints, inputs: Columns, outcome: Outcome
) -> Entities | None:
    count = codes.max() + 1
    if count < FEWEST_TOGETHER or not _are_detailed(places, inputs, codes):
        return None
    distinct = {place: len(pd.unique(inputs.values[place])) for place in places}
    labels = [p for p in places if distinct[p] >= 0.9 * count and _is_label(inputs, p)]
    # A code beside its own name, or a month beside its season, is an ordinary category.
    finest = max((distinct[place] for place in places if place not in labels), default=0)
    if finest < (2 if count >= MANY else FEWEST_TOGETHER / 2):
        return None
    if labels:
        return Entities.named(inputs.variables[labels[0]], inputs.values[labels[0]], inputs)
    if not any(each.is_clear() for each in _nuggets(codes, inputs.values[places], outcome)):
        return None
    return Entities.unnamed(codes, inputs)


def _of_one_input(
    places: list[int], codes: Ints, inputs: Columns, outcome: Outcome
) -> Entities | None:
    """One bad hour is a finding. So most of the values must each have an error of their own."""
    (place,), count = places, codes.max() + 1
    variable, values = inputs.variables[place], inputs.values[place]
    is_label = _is_label(inputs, place)
    is_a_setting = is_label and count <= FEW_VALUES and np.nanmax(values) <= 60
    if variable.kind == "category" or is_a_setting or effective_count(codes) < FEWEST_ALONE / 2:
        return None
    # Ages are evenly spaced too, but ids are counted from the start, or are long numbers.
    is_an_id = is_label and not ((values % 1 > 0).any() or 1 < np.nanmin(values) < 100)
    if count < FEWEST_ALONE or not any(
        each.is_clear(is_robust=not (is_an_id and count > 100)) and not each.is_of_runs
        for each in _nuggets(codes, inputs.values[places], outcome)
    ):
        return None
    if is_an_id:
        return Entities.named(variable, values, inputs)
    return Entities.unnamed(codes, inputs)


@dataclass(frozen=True, eq=False)
class _Nugget:
    #: Per entity, the squared z-score of its mean error against that of its two nearest.
    squares: Floats
    #: The usual number of rows in an entity.
    size: float
    #: Of the errors of neighbouring rows.
    autocorrelation: float

    def is_clear(self, *, is_robust: bool = False) -> bool:
        ratio, least = float(self.squares.mean()), LEAST_RATIO
        if is_robust:
            ratio = float(np.median(self.squares) / scipy.stats.chi2.median(1))
            least = max(LEAST_MEDIAN_RATIO, 1 + 7 / len(self.squares) ** 0.5)
        return ratio >= least and (ratio - 1) / self.size >= LEAST_SHARE

    @property
    def is_of_runs(self) -> bool:
        """Whether lingering errors explain it, as for a slow sensor. Tests allow for those."""
        excess = (self.squares.mean() - 1) / self.size
        return bool(self.autocorrelation > max(excess / (1 + excess) / 2, 0.1))


def _nuggets(codes: Ints, attributes: Floats, outcome: Outcome) -> Iterator[_Nugget]:
    """For the ranks of the error, and for those of the loss."""
    sizes, firsts = np.bincount(codes), np.unique(codes, return_index=True)[1]
    points = scipy.stats.rankdata(np.nan_to_num(attributes[:MOST_AXES, firsts]), axis=1).T
    asked = subsample(np.arange(len(points)), 5_000)
    nearest = scipy.spatial.KDTree(points).query(points[asked], k=3)[1][:, 1:]
    variances = 1 / sizes[asked] + (1 / sizes[nearest]).sum(axis=1) / 4
    for ranks in map(scipy.stats.rankdata, (outcome.error, outcome.loss)):
        ranks -= ranks.mean()
        means = np.bincount(codes, ranks) / sizes
        within = ((ranks - means[codes]) ** 2).sum() / (len(codes) - len(sizes)) or 1e-9
        squares = (means[asked] - means[nearest].mean(axis=1)) ** 2 / variances / within
        autocorrelation = ranks[1:] @ ranks[:-1] / (ranks @ ranks or 1)
        yield _Nugget(squares, float(np.median(1.5 / variances)), float(autocorrelation))


def _are_detailed(places: list[int], inputs: Columns, codes: Ints) -> bool:
    """Related inputs, such as trade and employer, or marriage and the size of the family, have a
    few common and many rare combinations. An entity's attributes are finer, or more even.
    """
    counts = np.array([effective_count(_joint_codes([inputs.values[each]])) for each in places])
    is_number = np.array([inputs.variables[each].kind == "number" for each in places])
    if (counts[is_number] >= MANY).any():
        return True
    is_even = effective_count(codes) >= (codes.max() + 1) / 2
    return (counts >= FINE).sum() >= 2 and (is_even or (counts[is_number] >= FINE).any())


def _is_label(inputs: Columns, place: int) -> bool:
    """Whether it is text, a named code, or evenly spaced, as serial numbers and set points are."""
    variable, values = inputs.variables[place], np.unique(inputs.values[place])
    values = values[~np.isnan(values)]
    if variable.kind == "category" or len(values) < 2:
        return variable.kind == "category"
    if variable.name.lower().endswith(_CODE_ENDINGS) and not (values % 1).any():
        return True
    return bool(np.ptp(values) < 1.2 * len(values) * np.diff(values).min())


def _is_complete(entities: Entities) -> bool:
    """Rows whose entity is blank may still belong to one, which their inputs then show."""
    return bool(np.isnan(entities.values).mean() < 0.02)


def _are_alike(one: Entities, other: Entities) -> bool:
    return _joint_codes([one.codes, other.codes]).max() < 1.2 * min(one.count, other.count)


def _joint_codes(columns: Sequence[Floats | Ints] | Floats) -> Ints:
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        own, distinct = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    return codes
