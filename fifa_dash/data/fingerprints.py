"""Recognise rows by their hashes: duplicates within a table, and overlaps between two exports.

An overlap is matched in two ways. `seen_rows` has only an earlier table's `Fingerprint`, and takes
any match, since a row that was seen must not count as evidence. `repeated_rows` has both tables,
and matches them one to one, since a new row must not be dropped.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import matching_column

Hashes = NDArray[np.uint64]
#: The inputs that a fingerprint keeps.
MOST_COLUMNS = 8
#: A gap is hashed as this value. Saved files hold hashes, so changing it changes the format.
GAP = -0.123
#: Rows are told apart by their values if over this share of them is distinct.
DISTINCT_SHARE = 0.9
#: Equal rows are duplicates if under this many are expected by chance, and they are under this
#: share of the table. Correlated columns make a row likelier than expected, and it then abounds.
MOST_EXPECTED, LARGEST_SHARE = 0.01, 1 / 30
#: Another export may round an input, by up to this many of its standard deviations.
ROUNDING = 0.05
#: An overlap repeats at least this share of one table's rows. The second share applies where a
#: table repeats its own rows, so that those of another table match by chance.
LEAST_REPEATED, LEAST_REPEATED_OF_ALIKE = 0.5, 0.9


def row_codes(columns: Sequence[Floats] | Floats | Ints) -> Ints:
    """Number the distinct rows of these columns from 0, in order of appearance."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = _combined([hashes, _hashed(column)])
        if len(pd.unique(hashes)) == len(hashes):
            return np.arange(len(hashes))
    return pd.factorize(hashes)[0]


def duplicate_codes(columns: Sequence[Floats]) -> Ints | None:
    """Return `row_codes`, with -1 for a row that could recur by chance; None if all rows differ."""
    codes, size = row_codes(columns), len(columns[0])
    if codes.max() + 1 == size:
        return None
    levels = (pd.factorize(column, use_na_sentinel=False)[0] for column in columns)
    log_expected = sum(np.log(np.bincount(each)[each] / size) for each in levels) + np.log(size)
    is_rare = np.bincount(codes)[codes] / size < LARGEST_SHARE
    return np.where(is_rare & (log_expected < np.log(MOST_EXPECTED)), codes, -1)


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """The hashes by which the rows of an earlier table are recognised in a later one."""

    files: tuple[str, ...]
    #: The truth, and then the inputs that have the most distinct values.
    variables: tuple[Variable, ...]
    #: Rows by those inputs. Then rows by the id and the time, with 0 where there is none.
    inputs: Hashes
    keys: Hashes
    truth: Floats
    held_out: Mask

    @classmethod
    def of(cls, dataset: Dataset, held_out: Mask) -> Fingerprint:
        inputs, outcome = dataset.inputs, dataset.outcome
        distinct = np.array([len(np.unique(subsample(values, 2_000))) for values in inputs.values])
        chosen = [inputs.variables[p] for p in np.argsort(-distinct, kind="stable")[:MOST_COLUMNS]]
        files = tuple(file.name for file in dataset.frame.files)
        hashes, keys = np.column_stack(_input_hashes(dataset, chosen)), _key_hashes(dataset)
        return cls(files, (outcome.variable, *chosen), hashes, keys, outcome.truth, held_out)

    def take(self, rows: Mask) -> Fingerprint:
        names = ("inputs", "keys", "truth", "held_out")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def identifiers(self, dataset: Dataset, its_keys: Hashes) -> list[tuple[Hashes, Hashes]]:
        """Return this table's hashes and the dataset's, for each of id, time and inputs to use."""
        keys = (
            pair for pair in zip(self.keys.T, its_keys.T, strict=True) if all(map(np.any, pair))
        )
        pairs = [pair for pair in keys if self._truths_agree(*pair, dataset)]
        columns, inputs = dataset.frame.table.columns, self.variables[1:]
        if shared := [at for at, each in enumerate(inputs) if matching_column(columns, each.name)]:
            now = _combined(_input_hashes(dataset, [inputs[at] for at in shared]))
            # Rows of a few categories recur by chance, so an id or a time is the better guide.
            if not pairs or len(np.unique(now)) > DISTINCT_SHARE * len(now):
                pairs.append((_combined(self.inputs.T[shared]), now))
        return pairs

    def _truths_agree(self, then: Hashes, now: Hashes, dataset: Dataset) -> bool:
        """Whether nine in ten equal keys have the same truth. An id may restart in each export."""
        _, earlier, later = np.intersect1d(then, now, return_indices=True)
        variable = replace(self.variables[0], name=dataset.roles.truth)
        slack = 0 if variable.kind == "category" else np.std(self.truth) / 10
        agree = np.abs(dataset.values_of(variable)[later] - self.truth[earlier]) <= slack
        return bool(agree.sum() >= 0.9 * len(agree))


def seen_rows(past: tuple[Fingerprint, ...], dataset: Dataset) -> tuple[Mask, Mask]:
    """Mark the dataset's rows that an earlier table had, and those that it did not hold out."""
    old, searched = np.zeros((2, dataset.size), bool)
    if not past:
        return old, searched
    keys = _key_hashes(dataset)
    for fingerprint in past:
        for then, now in fingerprint.identifiers(dataset, keys):
            old |= np.isin(now, then) & (now > 0)
            searched |= np.isin(now, then[~fingerprint.held_out]) & (now > 0)
    return old, searched


def repeated_rows(old: list[Floats], new: list[Floats], variables: Sequence[Variable]) -> Mask:
    """Mark the new rows that repeat old ones, unless they are too few to be an overlap.

    The columns are the time, the truth and the `variables`, at the times that both tables have.
    """
    old, new = ([time, *map(_single_precision, others)] for time, *others in (old, new))
    then, now = (pd.Series(_combined(map(_hashed, each))) for each in (old, new))
    # Each old row accounts for one new row only.
    is_repeat = np.array(now.groupby(now).cumcount() < now.map(then.value_counts()))
    is_repeat[_rounded_repeats(old, new, variables)] = True
    are_alike = then.duplicated().mean() > 1 - DISTINCT_SHARE
    least = LEAST_REPEATED_OF_ALIKE if are_alike else LEAST_REPEATED
    return is_repeat & (is_repeat.sum() >= least * min(len(then), len(now)))


def _rounded_repeats(old: list[Floats], new: list[Floats], variables: Sequence[Variable]) -> Ints:
    """Return the new rows that one old row matches in time and truth, and nearly in all else."""
    keys = (pd.Series(_combined(map(_hashed, each[:2]))) for each in (old, new))
    then, now = (each.drop_duplicates(keep=False).reset_index(name="key") for each in keys)
    earlier, later = then.merge(now, on="key")[["index_x", "index_y"]].to_numpy().T
    are_close = np.ones(len(later), bool)
    for variable, before, after in zip(variables, old[2:], new[2:], strict=True):
        present = before[np.isfinite(before)].astype(float)
        slack = ROUNDING * present.std() if variable.kind == "number" and len(present) else 0
        are_close &= np.isclose(before[earlier], after[later], rtol=0, atol=slack, equal_nan=True)
    return later[are_close]


def _input_hashes(dataset: Dataset, variables: Iterable[Variable]) -> list[Hashes]:
    return [_hashed(_single_precision(dataset.values_of(each))) for each in variables]


def _key_hashes(dataset: Dataset) -> Hashes:
    keys = np.zeros((dataset.size, 2), np.uint64)
    if dataset.roles.id:
        ids = dataset.frame.table[dataset.roles.id].iloc[dataset.positions].astype("str")
        plain = ids.str.strip().str.lower().str.removesuffix(".0").str.lstrip("0")
        keys[:, 0] = pd.util.hash_array(plain.fillna("").to_numpy(object)) * ids.notna().to_numpy()
    if dataset.time:
        # The hash of 0 is 0, which would mean that the row has no time.
        keys[:, 1] = _hashed(dataset.time[1] + 0.5) * ~np.isnan(dataset.time[1])
    return keys


def _single_precision(values: Floats) -> Floats:
    """Drop the last digits, which a spreadsheet may save differently."""
    return values.astype(np.float32)


def _hashed(values: Floats | Ints) -> Hashes:
    # Adding 0 turns -0.0 into 0.0.
    return pd.util.hash_array(np.where(np.isnan(values), GAP, values) + 0)


def _combined(columns: Iterable[Hashes]) -> Hashes:
    """Return one hash per row, as a polynomial in the hashes of its cells."""
    return reduce(lambda total, each: total * 1_000_003 + each, columns, np.ones(1, np.uint64))
