"""Entities: the patients, machines or batches whose rows share an error, and how to find them.

A patient's age and height repeat together from visit to visit. To find such inputs, pairs of rows
that agree on one column are compared on the others, and Cohen's kappa corrects for chance.

Rounded readings repeat too, but their neighbouring values have similar errors, while neighbouring
entities do not. Geostatistics calls that jump the nugget effect.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.bins import FEW_VALUES
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Columns, Variable

#: From this many on, a quarter of the entities is enough to judge a group, and they are held out.
MANY = 30
#: The p-value below which errors count as clustered. A false positive only makes tests stricter.
CLUSTERED = 0.01
#: The rows on which that is tested.
MOST_TESTED = 2**17
#: The search for repeating inputs is limited to this many rows, columns, pairs of rows and sets.
MOST_ROWS, MOST_COLUMNS, MOST_PAIRS, MOST_SETS = 6_000, 60, 3_000, 5
#: A set grows from a seed column with this many values. On fewer, any two rows agree too often.
FEWEST_VALUES = 8
#: A partner of the seed agrees in this many pairs, and by this z-score more often than by chance.
FEWEST_PAIRS, PARTNER_Z_SCORE = 20, 6
#: It also needs this lift or this kappa. Both are low, since many patients share an age.
LIFT, PARTNER_KAPPA = 1.5, 0.3
#: Among the pairs that agree on three columns, a further column must have this kappa.
MEMBER_KAPPA = 0.7
#: A column on which so many pairs agree by chance tells no entities apart, and its kappa is noise.
NEARLY_CONSTANT = 0.8
#: Above this autocorrelation along the values of a column, another is a function of it.
SMOOTH = 0.85
#: Inputs that take fewer values, together or alone, are settings such as three recipes.
FEWEST_TOGETHER, FEWEST_ALONE = 8, 12
#: The effective number of values from which an attribute helps to tell entities apart.
FINE = 3.5
#: Unnamed entities must raise the variance of their mean errors by this factor, and account for
#: this share of a row's variance. In a large table, any trace would pass the first.
LEAST_RATIO, LEAST_SHARE = 1.5, 0.03
#: The ratio by the median is noisier, and repeated rows alone can double it.
LEAST_MEDIAN_RATIO = 2.5
#: The attributes by which the nearest entities are found. A k-d tree is slow with many more.
MOST_AXES = 6
#: Each grouping is one more test of every rule.
MOST_GROUPINGS = 4
#: Two groupings are the same if crossing them multiplies the groups by less than this.
SAME_GROUPING = 1.2
#: A column that is blank in this share of the rows may hide entities, which the inputs then show.
MOST_BLANK = 0.02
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


def find_entities(named: list[Entities], inputs: Columns, outcome: Outcome) -> tuple[Entities, ...]:
    """Return the first of the `named`, and any further grouping by which the errors cluster."""
    found = named[:1]
    for other in chain(named[1:], _by_repeats(inputs, outcome, found)):
        is_known = any(_is_same(other.codes, e.codes, min(other.count, e.count)) for e in found)
        if not is_known and errors_cluster(other, outcome):
            # Holding out two groupings that cross would join all rows into one case.
            is_first = not any(each.are_held_out for each in found)
            found.append(replace(other, are_held_out=other.are_held_out and is_first))
        if len(found) == MOST_GROUPINGS:
            break
    return tuple(found)


def _by_repeats(inputs: Columns, outcome: Outcome, found: list[Entities]) -> Iterator[Entities]:
    """Yield candidates, but skip attributes of the entities in `found`, which grows meanwhile."""
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        if len(variable.categories) >= MANY and are_many(_joint_codes([values])):
            yield Entities.named(variable, values, inputs)
    for places in _repeating_sets(inputs.values, outcome):
        used = {inputs.variables[place].name for place in places}
        if any(used <= e.columns and np.isnan(e.values).mean() < MOST_BLANK for e in found):
            continue
        sizes = np.bincount(codes := _joint_codes(inputs.values[places]))
        if sizes[sizes > 1].sum() - sizes.max() < len(codes) / 2:
            continue
        # Exact duplicates, whose errors are equal too, already count as one case.
        if outcome.signed and _is_same(codes, outcome.error, len(sizes)):
            continue
        search = _of_several_inputs if len(places) > 1 else _of_one_input
        if entities := search(places, codes, inputs, outcome):
            yield entities


def _repeating_sets(columns: Floats, outcome: Outcome) -> list[list[int]]:
    """Return sets of columns that repeat together, the finest first, and then single columns.

    Only a column by whose values the errors cluster can seed a set.
    """
    rows = np.random.default_rng(0).permutation(columns.shape[1])[:MOST_ROWS]
    ranks = [scipy.stats.rankdata(each[rows]) for each in (outcome.error, outcome.loss)]
    coded, p_values = {}, {}
    for place, values in enumerate(columns):
        codes, distinct = pd.factorize(values[rows], use_na_sentinel=False)
        if 1 < len(distinct) <= len(rows) - FEWEST_PAIRS:
            coded[place] = np.argsort(np.argsort(distinct))[codes]
            p_values[place] = min(anova_p_value(each, codes) for each in ranks)
    if not (places := sorted(coded, key=p_values.__getitem__)[:MOST_COLUMNS]):
        return []
    table = np.column_stack([coded[place] for place in places]).astype(np.int16)
    # Per column, the probability that two random rows agree.
    baseline = np.array([n @ (n - 1) for n in map(np.bincount, table.T)]) / math.perm(len(rows), 2)
    is_clustered = np.array([p_values[place] < CLUSTERED for place in places])
    seeds = np.flatnonzero(is_clustered & (table.max(axis=0) + 1 >= FEWEST_VALUES)).tolist()
    found = filter(None, (_with_partners(table, baseline, seed) for seed in seeds))
    sets: list[list[int]] = []
    for members in sorted(found, key=lambda members: np.log(baseline[members]).sum()):
        is_new = len(sets) < MOST_SETS and not any({*members} <= {*each} for each in sets)
        if is_new and not _are_functions_of_one(table, baseline, members):
            sets.append(members)
    sets += [[seed] for seed in seeds[:MOST_SETS]]
    return [sorted(places[member] for member in members) for members in sets]


def _with_partners(table: Ints, baseline: Floats, seed: int) -> list[int]:
    """Grow a set from `seed` by forward selection, or return none if the seed has no partner."""
    order = np.argsort(table[:, seed], kind="stable")
    codes = table[order, seed]
    # The commonest value may be a missing one or a standstill, which many columns have at once.
    pairs = np.flatnonzero((codes[1:] == codes[:-1]) & (codes[1:] != np.bincount(codes).argmax()))
    pairs = pairs[:: len(pairs) // MOST_PAIRS + 1]
    agree = table[order[pairs]] == table[order[pairs + 1]]
    hits, expected = agree.sum(axis=0), baseline * len(pairs)
    is_significant = hits - expected > PARTNER_Z_SCORE * np.sqrt(expected * (1 - baseline))
    is_strong = (hits >= LIFT * expected) | (_kappa(agree, baseline) >= PARTNER_KAPPA)
    found = np.flatnonzero((hits >= FEWEST_PAIRS) & is_significant & is_strong).tolist()
    partners = [c for c in found if c != seed and not _follows(table[order, c], codes, baseline[c])]
    if not partners:
        return []
    members = [seed, max(partners, key=lambda other: hits[other] / expected[other])]
    while True:
        kappas = _kappa(agree := agree[agree[:, members[-1]]], baseline)
        kappas[members] = kappas[baseline > NEARLY_CONSTANT] = 0
        # Two coarse columns still agree by chance in many pairs, so a third needs a lower kappa.
        if kappas.max() < (PARTNER_KAPPA if len(members) == 2 else MEMBER_KAPPA):
            return members
        members.append(int(kappas.argmax()))


def _are_functions_of_one(table: Ints, baseline: Floats, members: list[int]) -> bool:
    for seed in (each for each in members if table[:, each].max() + 1 >= FEWEST_VALUES):
        rows = table[np.argsort(table[:, seed], kind="stable")]
        if all(_follows(rows[:, c], rows[:, seed], baseline[c]) for c in members if c != seed):
            return True
    return False


def _follows(other: Ints, seed: Ints, baseline: float) -> bool:
    """Whether `other` is a smooth or step function of the sorted `seed`, as shift is of hour.

    An entity's attributes, by contrast, are unlike those of its neighbour in age.
    """
    means = np.bincount(seed, other) / np.bincount(seed)
    means -= means.mean()
    firsts = other[np.flatnonzero(np.diff(seed, prepend=-1))]
    is_stepwise = np.mean(firsts[1:] == firsts[:-1]) > (1 + baseline) / 2
    return bool(is_stepwise or means[1:] @ means[:-1] > SMOOTH * (means @ means))


def _kappa(agree: Mask, baseline: Floats) -> Floats:
    return (agree.sum(axis=0) / max(len(agree), 1) - baseline) / (1 - baseline)


def _of_several_inputs(
    places: list[int], codes: Ints, inputs: Columns, outcome: Outcome
) -> Entities | None:
    count = codes.max() + 1
    if count < FEWEST_TOGETHER or not _are_fine_grained(places, inputs, codes):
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
    """Require that most values have an error of their own, so one bad hour stays a finding."""
    (place,), count = places, codes.max() + 1
    variable, values = inputs.variables[place], inputs.values[place]
    is_label = _is_label(inputs, place)
    is_a_setting = is_label and count <= FEW_VALUES and np.nanmax(values) <= 60
    if variable.kind == "category" or is_a_setting or effective_count(codes) < FEWEST_ALONE / 2:
        return None
    # Ages are evenly spaced too, but ids start at 0 or 1, or are long numbers.
    is_an_id = is_label and not ((values % 1 > 0).any() or 1 < np.nanmin(values) < 100)
    is_robust = not (is_an_id and count > 100)
    nuggets = _nuggets(codes, inputs.values[places], outcome) if count >= FEWEST_ALONE else ()
    if not any(each.is_clear(is_robust=is_robust) and not each.is_serial for each in nuggets):
        return None
    if is_an_id:
        return Entities.named(variable, values, inputs)
    return Entities.unnamed(codes, inputs)


@dataclass(frozen=True, eq=False)
class _Nugget:
    #: Per entity, the squared z-score of its mean error against its two nearest neighbours.
    squares: Floats
    #: The usual number of rows in an entity.
    size: float
    #: The lag-1 autocorrelation of the errors.
    autocorrelation: float

    def is_clear(self, *, is_robust: bool = False) -> bool:
        ratio, least = float(self.squares.mean()), LEAST_RATIO
        if is_robust:
            ratio = float(np.median(self.squares) / scipy.stats.chi2.median(1))
            least = max(LEAST_MEDIAN_RATIO, 1 + 7 / len(self.squares) ** 0.5)
        return ratio >= least and (ratio - 1) / self.size >= LEAST_SHARE

    @property
    def is_serial(self) -> bool:
        """Whether autocorrelation explains it, as for a slow sensor. Tests allow for that."""
        excess = (self.squares.mean() - 1) / self.size
        return bool(self.autocorrelation > max(excess / (1 + excess) / 2, 0.1))


def _nuggets(codes: Ints, attributes: Floats, outcome: Outcome) -> Iterator[_Nugget]:
    """Yield the nugget effect in the ranks of the error, and in those of the loss."""
    sizes, firsts = np.bincount(codes), np.unique(codes, return_index=True)[1]
    points = scipy.stats.rankdata(np.nan_to_num(attributes[:MOST_AXES, firsts]), axis=1).T
    tested = subsample(np.arange(len(points)), 5_000)
    nearest = scipy.spatial.KDTree(points).query(points[tested], k=3)[1][:, 1:]
    variances = 1 / sizes[tested] + (1 / sizes[nearest]).sum(axis=1) / 4
    for ranks in map(scipy.stats.rankdata, (outcome.error, outcome.loss)):
        ranks -= ranks.mean()
        means = np.bincount(codes, ranks) / sizes
        within = ((ranks - means[codes]) ** 2).sum() / (len(codes) - len(sizes)) or 1e-9
        squares = (means[tested] - means[nearest].mean(axis=1)) ** 2 / variances / within
        autocorrelation = ranks[1:] @ ranks[:-1] / (ranks @ ranks or 1)
        yield _Nugget(squares, float(np.median(1.5 / variances)), float(autocorrelation))


def _are_fine_grained(places: list[int], inputs: Columns, codes: Ints) -> bool:
    """Whether the inputs are finer or more evenly spread than merely related ones.

    Related inputs, such as trade and employer, have a few common and many rare combinations.
    """
    counts = np.array([effective_count(_joint_codes([inputs.values[each]])) for each in places])
    is_number = np.array([inputs.variables[each].kind == "number" for each in places])
    if (counts[is_number] >= MANY).any():
        return True
    is_even = effective_count(codes) >= (codes.max() + 1) / 2
    return (counts >= FINE).sum() >= 2 and (is_even or (counts[is_number] >= FINE).any())


def _is_label(inputs: Columns, place: int) -> bool:
    """Whether an input is text, a named code, or evenly spaced like a serial number."""
    variable, values = inputs.variables[place], np.unique(inputs.values[place])
    values = values[~np.isnan(values)]
    if variable.kind == "category" or len(values) < 2:
        return variable.kind == "category"
    if variable.name.lower().endswith(_CODE_ENDINGS) and not (values % 1).any():
        return True
    return bool(np.ptp(values) < 1.2 * len(values) * np.diff(values).min())


def _is_same(one: Ints, other: Floats | Ints, groups: int) -> bool:
    return _joint_codes([one, other]).max() < SAME_GROUPING * groups


def _joint_codes(columns: Sequence[Floats | Ints] | Floats) -> Ints:
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        own, distinct = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    return codes
