"""Enough of an earlier table to know its rows again, since exports overlap."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import matching_column

MOST_COLUMNS = 8
Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    files: tuple[str, ...]
    #: The truth, and then the inputs that tell most rows apart.
    variables: tuple[Variable, ...]
    #: Rows by those inputs. Then rows by the id and the time, with 0 where there is none.
    inputs: Hashes
    keys: Hashes
    truth: Floats
    held_out: Mask

    @classmethod
    def of(cls, dataset: Dataset, held_out: Mask) -> Fingerprint:
        inputs = dataset.inputs
        distinct = np.array([len(np.unique(subsample(values, 2_000))) for values in inputs.values])
        chosen = [inputs.variables[p] for p in np.argsort(-distinct, kind="stable")[:MOST_COLUMNS]]
        return cls(
            tuple(file.name for file in dataset.frame.files),
            (dataset.outcome.variable, *chosen),
            np.column_stack([_hashes(dataset, variable) for variable in chosen]),
            _keys(dataset),
            dataset.outcome.truth,
            held_out,
        )

    def take(self, rows: Mask) -> Fingerprint:
        arrays = {name: getattr(self, name)[rows] for name in ARRAYS}
        return replace(self, **arrays)

    def ways_to_tell(self, dataset: Dataset, its_keys: Hashes) -> list[tuple[Hashes, Hashes]]:
        """Pairs of hashes, this table's and the dataset's, that are equal for one row."""
        keys = [
            pair for pair in zip(self.keys.T, its_keys.T, strict=True) if all(map(np.any, pair))
        ]
        ways = [pair for pair in keys if self._is_lasting(*pair, dataset)]
        columns = dataset.frame.table.columns
        shared = [
            p for p, each in enumerate(self.variables[1:]) if matching_column(columns, each.name)
        ]
        if shared:
            now = _joined([_hashes(dataset, self.variables[1 + place]) for place in shared])
            # Rows of a few categories recur by chance, so an id or a time is the better guide.
            if not ways or len(np.unique(now)) > 0.9 * len(now):
                ways.append((_joined(list(self.inputs.T[shared])), now))
        return ways

    def _is_lasting(self, then: Hashes, now: Hashes, dataset: Dataset) -> bool:
        """An id may count from 1 in each export. Then equal ids have different truths."""
        _, earlier, later = np.intersect1d(then, now, return_indices=True)
        variable = replace(self.variables[0], name=dataset.roles.truth)
        slack = 0 if variable.kind == "category" else np.std(self.truth) / 10
        agree = np.abs(dataset.values_of(variable)[later] - self.truth[earlier]) <= slack
        return bool(agree.sum() >= 0.9 * len(agree))


ARRAYS = ("inputs", "keys", "truth", "held_out")


def met(past: tuple[Fingerprint, ...], dataset: Dataset) -> tuple[Mask, Mask]:
    """The dataset's rows that an earlier table had, and those of them that it did not hold out."""
    old, searched = np.zeros((2, dataset.size), bool)
    if not past:
        return old, searched
    keys = _keys(dataset)
    for footprint in past:
        for then, now in footprint.ways_to_tell(dataset, keys):
            old |= np.isin(now, then) & (now > 0)
            searched |= np.isin(now, then[~footprint.held_out]) & (now > 0)
    return old, searched


def _hashes(dataset: Dataset, variable: Variable) -> Hashes:
    """In single precision, since a spreadsheet may save the last digits differently."""
    values = np.nan_to_num(dataset.values_of(variable), nan=-0.123).astype(np.float32)
    return pd.util.hash_array(values + 0)


def _keys(dataset: Dataset) -> Hashes:
    keys = np.zeros((dataset.size, 2), np.uint64)
    if dataset.roles.id:
        ids = dataset.frame.table[dataset.roles.id].iloc[dataset.positions].astype("str")
        plain = ids.str.strip().str.lower().str.removesuffix(".0").str.lstrip("0")
        keys[:, 0] = pd.util.hash_array(plain.fillna("").to_numpy(object)) * ids.notna().to_numpy()
    if dataset.time:
        keys[:, 1] = pd.util.hash_array(dataset.time[1] + 0.5) * ~np.isnan(dataset.time[1])
    return keys


def _joined(columns: list[Hashes]) -> Hashes:
    result = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        result = result * np.uint64(1_000_003) + column
    return result
