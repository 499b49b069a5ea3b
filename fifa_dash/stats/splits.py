"""Every way to choose rows that a fit has not seen.

| Splitter                  | Holds out                               | For                      |
|---------------------------|-----------------------------------------|--------------------------|
| `blocked_holdout`         | interleaved blocks of time, cases whole | verdicts, patterns       |
| `blocked_folds`           | each fold of those blocks in turn       | thresholds, labels       |
| `holdout_within_entities` | the last third of each entity           | groups of named entities |
| `outer_holdout`           | the latest quarter, if time is known    | scoring a correction     |
| `holdout_after`           | all but the first rows in time          | sequential patterns      |

The others take bare rows that are in the order of time already. They tune a fit inside one of the
above, or serve where there is no `Dataset`, and do not keep cases together.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities
from fifa_dash.data.fingerprints import duplicate_codes

#: Enough that each fold samples the whole period, and few enough to keep most neighbours together.
BLOCKS = 120
Basis = Literal["time", "order", "blocks"]


@dataclass(frozen=True, eq=False)
class Split:
    """The held-out rows, and the order and the cases through which rows depend on each other."""

    held_out: Mask
    #: The rows in the order along which errors may be autocorrelated: by time, or as in the file.
    order: Ints
    #: Rows with the same number are one case, and stand on the same side. They share an id or a
    #: held-out entity, or are duplicates.
    cases: Ints
    #: The fold of each row, if the held-out rows are one of several equal folds.
    parts: Ints | None = None
    #: Whether `order` is random, and so says nothing of time.
    is_shuffled: bool = False
    #: The groupings of the rows by which a group must hold too.
    entities: tuple[Entities, ...] = ()

    @classmethod
    def in_order(cls, size: int) -> Split:
        """For rows that are in the order of time, each a case of its own. None is held out."""
        return cls(np.zeros(size, bool), np.arange(size), np.arange(size))

    @cached_property
    def search(self) -> Mask:
        return ~self.held_out

    @cached_property
    def case_count(self) -> int:
        return int(self.cases.max()) + 1

    @property
    def block(self) -> int:
        """About the rows in one block, and no fewer than it takes to see autocorrelation."""
        return min(max(len(self.order) // BLOCKS, 30), len(self.order) // 4)

    def take(self, rows: Mask) -> Split:
        """For a dataset of these rows alone."""
        order = (np.cumsum(rows) - 1)[self.order[rows[self.order]]]
        cases = pd.factorize(self.cases[rows])[0]
        entities = tuple(each.take(rows) for each in self.entities)
        return Split(self.held_out[rows], order, cases, None, self.is_shuffled, entities)

    def along(self, rows: Ints) -> Split:
        """For these rows alone, which are given in the order of time."""
        return Split(self.held_out[rows], np.arange(len(rows)), pd.factorize(self.cases[rows])[0])

    def judged_by(self, rows: Mask) -> Split:
        """With other rows held out, such as next week's. Their entities may have been seen."""
        entities = tuple(replace(each, are_held_out=False) for each in self.entities)
        return replace(self, held_out=rows, entities=entities)

    def other_folds(self) -> list[Split]:
        """The splits that hold out each of the other folds."""
        if self.parts is None:
            return []
        return [
            replace(self, held_out=self.parts == part)
            for part in np.unique(self.parts[self.search])
        ]


def blocked_holdout(dataset: Dataset, holdout: float, rng: np.random.Generator) -> Split:
    """Hold out a share of the rows in interleaved blocks of time, with each case on one side.

    Single rows would not do: where errors are autocorrelated, their neighbours give them away.
    """
    if not (isinstance(holdout, Real) and 0 <= holdout <= 0.75):
        raise InputError(
            f"holdout must be a share between 0 and 0.75; got {holdout!r}.", option="holdout"
        )
    whole = [each.codes for each in dataset.entities if each.are_held_out]
    cases = _cases(dataset, [dataset.ids, *whole, duplicate_codes(list(dataset.inputs.values))])
    is_sorted = _sorted_by_outcome(dataset)
    order = rng.permutation(dataset.size) if is_sorted else np.arange(dataset.size)
    if dataset.time is not None:
        order = order[np.argsort(dataset.time[1][order], kind="stable")]
    # A case takes the place of its first row, so its repeats follow it to one side.
    rank = np.empty(dataset.size, int)
    rank[order] = pd.factorize(cases[order])[0]
    block = equal_blocks(rank, min(BLOCKS, rank.max() + 1))
    held_out = np.floor((block + 1) * holdout) > np.floor(block * holdout)
    folds = next((folds for folds in (2, 3, 4, 5) if np.isclose(folds * holdout, 1)), None)
    parts = interleaved_folds(block, folds) if folds else None
    is_shuffled = is_sorted and dataset.time is None
    return Split(held_out, order, cases, parts, is_shuffled, dataset.entities)


def holdout_within_entities(dataset: Dataset, split: Split, entities: Entities) -> Split:
    """Hold out the last third of each entity's rows, to judge what is said of that entity."""
    cases, codes = _cases(dataset, []), entities.codes[split.order]
    sizes = np.bincount(codes)[codes]
    ranks = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    held_out = np.empty(dataset.size, bool)
    held_out[split.order] = ranks >= np.maximum(sizes - np.maximum(sizes // 3, 1), 1)
    firsts = np.unique(cases, return_index=True)[1]
    return replace(split.judged_by(held_out[firsts[cases]]), cases=cases, parts=None)


def blocked_folds(dataset: Dataset, split: Split) -> list[Mask]:
    """Blocked K-fold: the folds of the split, or else quarters. They hold every row once."""
    parts = split.parts if split.parts is not None else quarters(dataset).parts
    assert parts is not None
    return [parts == part for part in np.unique(parts)]


def quarters(dataset: Dataset) -> Split:
    """The default blocked hold-out, for where an analysis has none to offer."""
    return blocked_holdout(dataset, 0.25, np.random.default_rng(0))


def outer_holdout(dataset: Dataset, split: Split) -> tuple[Mask, Basis]:
    """The outer rows of a nested hold-out: the quarter most like those to come, and its basis."""
    if dataset.time is not None:
        times = dataset.time[1]
        latest = times > np.nanquantile(times, 0.75, method="lower")
        if latest.mean() < 0.1:
            latest = times >= np.nanquantile(times, 0.75, method="lower")
        if 0.1 <= latest.mean() <= 0.6:
            return latest, "time"
    # Autocorrelated errors show that the file is in time order.
    elif not split.is_shuffled and _is_autocorrelated(dataset.outcome.error):
        ranks = pd.factorize(split.cases)[0]
        if 0.1 <= (last := ranks > np.quantile(ranks, 0.75)).mean() <= 0.6:
            return last, "order"
    blocks = quarters(dataset).held_out
    if not blocks.any():
        raise InputError(
            "The rows repeat too few different ids or cases for some to be set aside, so a "
            "correction cannot be scored. Choose another id, or bring more rows."
        )
    return blocks, "blocks"


def holdout_after(dataset: Dataset, training_rows: int) -> Mask:
    """Hold out all but that many first rows: by time, or else as in the file."""
    order = np.argsort(dataset.time[1] if dataset.time else dataset.positions, kind="stable")
    return mask_of(order[training_rows:], dataset.size)


def sequential_holdout(size: int, share: float) -> Mask:
    """Hold out the last `share` of the rows, and at least one.

    >>> sequential_holdout(10, 0.25) * 1
    array([0, 0, 0, 0, 0, 0, 0, 0, 1, 1])
    """
    return np.arange(size) >= min((1 - share) * size, size - 1)


def contiguous_folds(size: int, count: int) -> Iterator[tuple[Ints, Ints]]:
    """K-fold without shuffling: the training rows and the held-out rows of each fold."""
    from sklearn.model_selection import KFold

    return KFold(count).split(np.arange(size))


def equal_blocks(ranks: Ints, count: int) -> Ints:
    """The block of each row, when the ranks from 0 up are cut into `count` equal runs."""
    return ranks * count // (ranks.max() + 1)


def interleaved_folds(blocks: Ints, count: int, shuffle: np.random.Generator | None = None) -> Ints:
    """The fold of each row, when blocks are dealt out in turn; with `shuffle`, single rows are.

    >>> interleaved_folds(equal_blocks(np.arange(12), 6), 3)
    array([0, 0, 1, 1, 2, 2, 0, 0, 1, 1, 2, 2])
    """
    return shuffle.permutation(blocks % count) if shuffle else blocks % count


def _sorted_by_outcome(dataset: Dataset) -> bool:
    """Blocks of such a file would hold all of the large errors, or none of them."""
    outcome = dataset.outcome
    errors = (outcome.error, outcome.absolute_error, outcome.loss)
    if _in_runs(outcome.confusion_codes()) or any(map(_is_sorted, errors)):
        return True
    # A truth that only rises may be a meter reading. Its errors are then autocorrelated.
    keys = [outcome.prediction, *outcome.paper_lenses().values()]
    return any(map(_is_sorted, keys)) and not _is_autocorrelated(outcome.error)


def _is_sorted(values: Floats) -> bool:
    """Sorted outright, or within a few long parts such as grades."""
    steps = np.diff(values)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(rises + falls and min(rises, falls) <= 0.02 * (rises + falls)) or _in_runs(values)


def _in_runs(values: Floats) -> bool:
    """Whether there are a few values, each in one unbroken run."""
    runs = np.count_nonzero(np.diff(values)) + 1
    return bool(1 < runs <= len(values) / 5 and runs == len(np.unique(values)))


def _is_autocorrelated(error: Floats) -> bool:
    """Neighbours are alike, and not because the error climbs along with the sorting."""
    if (
        np.ptp(error) == 0
        or abs(np.corrcoef(scipy.stats.rankdata(error), np.arange(len(error)))[0, 1]) > 0.5
    ):
        return False
    far = max(10, len(error) // BLOCKS)
    return bool(np.abs(np.diff(error)).mean() < 0.8 * np.abs(error[far:] - error[:-far]).mean())


def _cases(dataset: Dataset, keys: list[Ints | None]) -> Ints:
    """Return each row's case. Rows that share a key, or are duplicates, are one case."""
    rows = np.arange(dataset.size)
    keys = [*keys, duplicate_codes([*dataset.inputs.values, dataset.outcome.truth])]
    links = sparse.eye_array(dataset.size)
    for key in (key for key in keys if key is not None):
        known = rows[key >= 0]
        _, first, which = np.unique(key[known], return_index=True, return_inverse=True)
        links += sparse.coo_array((np.ones(len(known)), (known, known[first][which])), links.shape)
    return sparse.csgraph.connected_components(links, directed=False)[1]
