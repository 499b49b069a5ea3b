"""Transparent classification on Python sets: the oracle of the tests, and a benchmark's peer."""

from collections import Counter
from itertools import combinations_with_replacement


def item_sets(rows):
    return [frozenset(enumerate(row)) for row in rows]


def pure_patterns(own, others):
    """Each with the number of pairs that share just it."""
    shared = Counter(one & other for one, other in combinations_with_replacement(own, 2))
    return {
        pattern: count
        for pattern, count in shared.items()
        if pattern and not any(map(pattern.issubset, others))
    }


def learn(training, is_positive):
    """The consistent rows of the positive class and of the other, and their pure patterns."""
    labelled = list(zip(item_sets(training), is_positive, strict=True))
    both = {row for row, flag in labelled if flag} & {row for row, flag in labelled if not flag}
    sides = [
        [r for r, flag in labelled if flag == side and r not in both] for side in (True, False)
    ]
    return sides, [pure_patterns(*sides), pure_patterns(*reversed(sides))]


def scores(training, is_positive, rows):
    """Per row: positive, negative and novelty."""
    (sides, patterns), lines = learn(training, is_positive), []
    for row in item_sets(rows):
        sums = [sum(n * len(p) ** 2 for p, n in each.items() if p <= row) for each in patterns]
        lines.append([*sums, 0 if any(sums) else sum(map(len, sides))])
    return lines
