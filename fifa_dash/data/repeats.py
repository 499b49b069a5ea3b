"""Find inputs that repeat together, as a patient's age and height do from visit to visit.

Pairs of rows that agree on one column are asked how often they agree on each other column. Cohen's
kappa sets that against the agreement of any two rows.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints

SAMPLE, MOST_COLUMNS, MOST_PAIRS, FEWEST_PAIRS = 6_000, 60, 3_000, 20
MOST_SETS = 5
#: The p-value below which errors count as clustered. A false yes costs only a stricter test.
CLUSTERED = 0.01
#: A column with fewer values cannot lead: any two rows agree on it too often.
FEWEST_VALUES = 8
#: A partner agrees this many times as often as by chance, or has this kappa. Far less than full
#: agreement must do, since many patients share an age.
LIFT, PARTNER_KAPPA = 1.5, 0.3
#: Among the pairs that agree on three columns, a further column must have this kappa.
MEMBER_KAPPA = 0.7
#: A column on which so many pairs agree by chance tells no entities apart, and its kappa is noise.
NEARLY_CONSTANT = 0.8
#: Above this autocorrelation along the values of a column, another is a function of it.
SMOOTH = 0.85


def repeating_together(columns: Floats, errors: Sequence[Floats]) -> list[list[int]]:
    """Sets of columns that may go with an entity, by their places: the finest first, and then
    single columns.

    Only a column by whose values one of the `errors` clusters can lead a set.
    """
    rows = np.random.default_rng(0).permutation(columns.shape[1])[:SAMPLE]
    ranks = [scipy.stats.rankdata(each[rows]) for each in errors]
    coded, p_values = {}, {}
    for place, values in enumerate(columns):
        codes, distinct = pd.factorize(values[rows], use_na_sentinel=False)
        if 1 < len(distinct) <= len(rows) - FEWEST_PAIRS:
            coded[place] = np.argsort(np.argsort(distinct))[codes]
            p_values[place] = min(p_value_of_clustering(each, codes) for each in ranks)
    places = sorted(coded, key=p_values.__getitem__)[:MOST_COLUMNS]
    if not places:
        return []
    table = np.column_stack([coded[place] for place in places]).astype(np.int16)
    by_chance = np.array([_agreement_by_chance(each) for each in table.T])
    leaders = [
        leader
        for leader, place in enumerate(places)
        if p_values[place] < CLUSTERED and coded[place].max() + 1 >= FEWEST_VALUES
    ]
    found = filter(None, (_with_partners(table, by_chance, leader) for leader in leaders))
    sets: list[list[int]] = []
    for members in sorted(found, key=lambda members: np.log(by_chance[members]).sum()):
        is_new = len(sets) < MOST_SETS and not any({*members} <= {*each} for each in sets)
        if is_new and not _are_functions_of_one(table, by_chance, members):
            sets.append(members)
    sets += [[leader] for leader in leaders[:MOST_SETS]]
    return [sorted(places[member] for member in members) for members in sets]


def p_value_of_clustering(values: Floats, codes: Ints) -> float:
    """From a one-way analysis of variance of the values by their codes."""
    sizes = np.bincount(codes)
    groups = np.count_nonzero(sizes)
    if groups < 2 or (freedom := len(values) - groups) < 2:
        return 1.0
    values = values - values.mean()
    between = float((np.bincount(codes, values) ** 2 / np.maximum(sizes, 1)).sum())
    ratio = (between / (groups - 1)) / (max(values @ values - between, 1e-9) / freedom)
    return float(scipy.special.fdtrc(groups - 1, freedom, ratio))


def _with_partners(table: Ints, by_chance: Floats, leader: int) -> list[int]:
    order = np.argsort(table[:, leader], kind="stable")
    codes = table[order, leader]
    # The commonest value may be a gap or a standstill, which many columns have at once.
    is_pair = (codes[1:] == codes[:-1]) & (codes[1:] != np.bincount(codes).argmax())
    pairs = np.flatnonzero(is_pair)
    pairs = pairs[:: len(pairs) // MOST_PAIRS + 1]
    agree = table[order[pairs]] == table[order[pairs + 1]]
    hits, expected = agree.sum(axis=0), by_chance * len(pairs)
    is_clear = (hits >= FEWEST_PAIRS) & (hits - expected > 6 * np.sqrt(expected * (1 - by_chance)))
    is_partner = (hits >= LIFT * expected) | (_kappa(agree, by_chance) >= PARTNER_KAPPA)
    partners = [
        int(other)
        for other in np.flatnonzero(is_clear & is_partner)
        if other != leader and not _follows(table[order, other], codes, by_chance[other])
    ]
    if not partners:
        return []
    members = [leader, max(partners, key=lambda other: hits[other] / expected[other])]
    while True:
        kappas = _kappa(agree := agree[agree[:, members[-1]]], by_chance)
        kappas[members] = kappas[by_chance > NEARLY_CONSTANT] = 0
        # Two coarse columns still agree by chance in many pairs, so a third is asked less.
        if kappas.max() < (PARTNER_KAPPA if len(members) == 2 else MEMBER_KAPPA):
            return members
        members.append(int(kappas.argmax()))


def _are_functions_of_one(table: Ints, by_chance: Floats, members: list[int]) -> bool:
    for leader in (each for each in members if table[:, each].max() + 1 >= FEWEST_VALUES):
        rows = table[np.argsort(table[:, leader], kind="stable")]
        others = (each for each in members if each != leader)
        if all(_follows(rows[:, each], rows[:, leader], by_chance[each]) for each in others):
            return True
    return False


def _follows(other: Ints, leader: Ints, by_chance: float) -> bool:
    """Whether `other` moves smoothly or in steps with the sorted `leader`, as a shift does with the
    hour. An entity's attributes are unlike those of its neighbour in age.
    """
    levels = np.bincount(leader, other) / np.bincount(leader)
    levels -= levels.mean()
    firsts = other[np.flatnonzero(np.diff(leader, prepend=-1))]
    is_stepwise = np.mean(firsts[1:] == firsts[:-1]) > (1 + by_chance) / 2
    return bool(is_stepwise or levels[1:] @ levels[:-1] > SMOOTH * (levels @ levels))


def _kappa(agree: np.ndarray, by_chance: Floats) -> Floats:
    return (agree.sum(axis=0) / max(len(agree), 1) - by_chance) / (1 - by_chance)


def _agreement_by_chance(codes: Ints) -> float:
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / (len(codes) * (len(codes) - 1)))
