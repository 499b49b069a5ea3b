"""Find inputs that repeat together, as a patient's age and height do from visit to visit.

Pairs of rows that agree on one column are asked how often they agree on each other column. Cohen's
kappa sets that against the agreement of any two rows.
"""

import numpy as np
import pandas as pd

from fifa_dash.arrays import Floats, Ints

SAMPLE, MOST_COLUMNS, MOST_PAIRS, FEWEST_PAIRS = 6_000, 60, 3_000, 20
#: A column with fewer values cannot lead: any two rows agree on it too often.
FEWEST_VALUES = 8
#: A partner agrees this many times as often as by chance, or has this kappa. Far less than full
#: agreement must do, since many patients share an age.
LIFT, PARTNER_KAPPA = 3, 0.3
#: Among the pairs that agree on two partners, a further column must have this kappa.
MEMBER_KAPPA = 0.7
#: Above this autocorrelation along the values of a column, another is a function of it.
SMOOTH = 0.85


def repeating_together(columns: Floats) -> list[int]:
    """The places of the columns that go with one entity, if there are two or more."""
    rows = np.random.default_rng(0).permutation(columns.shape[1])[:SAMPLE]
    coded = {}
    for place, values in enumerate(columns):
        codes, distinct = pd.factorize(values[rows], use_na_sentinel=False)
        if 1 < len(distinct) <= len(rows) - FEWEST_PAIRS:
            coded[place] = np.argsort(np.argsort(distinct))[codes]
    places = sorted(coded, key=lambda place: -coded[place].max())[:MOST_COLUMNS]
    if len(places) < 2:
        return []
    table = np.column_stack([coded[place] for place in places]).astype(np.int16)
    by_chance = np.array([_agreement_by_chance(each) for each in table.T])
    leaders = np.flatnonzero(table.max(axis=0) + 1 >= FEWEST_VALUES).tolist()
    found = [_with_partners(table, by_chance, leader) for leader in leaders]
    found = [each for each in found if each and not _are_functions_of_one(table, by_chance, each)]
    # The set on which rows are least likely to agree by chance tells entities apart best.
    best = min(found, key=lambda members: np.log(by_chance[members]).sum(), default=[])
    return sorted(places[member] for member in best)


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
        kappas[members] = 0
        if kappas.max() < MEMBER_KAPPA:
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
