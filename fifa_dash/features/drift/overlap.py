"""The rows of a new table that the analysis already has, since exports overlap."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.stream import Stream

#: Another export may round an input, by up to this many of its standard deviations.
ROUNDING = 0.05
#: An overlap repeats at least this share of one table's rows at the times that both have. The
#: second holds where a table repeats its own rows, so that those of another match by chance.
LEAST_REPEATED, LEAST_REPEATED_OF_ALIKE = 0.5, 0.9


def known_rows(new: Stream, own: Stream, inputs: Sequence[Variable]) -> Mask:
    """A row is known by its time, its truth and its inputs, or the prediction if it has none."""
    known = np.zeros(new.size, bool)
    if not (own.time and new.time):
        return known
    then = np.flatnonzero(np.isin(own.time[1], new.time[1]) & (own.scored | own.unanswered))
    now = np.flatnonzero(np.isin(new.time[1], own.time[1]) & (new.scored | new.unanswered))
    if not (len(then) and len(now)):
        return known
    shared = [v for v in inputs if new.has(v) and not np.isnan(new.values_of(v)).all()]
    shared = shared or [own.output.variable]
    old, fresh = _keys(own, then, shared), _keys(new, now, shared)
    same = _numbered(fresh).isin(_numbered(old))
    same[_rounded(old, fresh, shared)] = True
    are_alike = old.duplicated().mean() > 1 - LEAST_REPEATED_OF_ALIKE
    least = LEAST_REPEATED_OF_ALIKE if are_alike else LEAST_REPEATED
    known[now] = same & (same.sum() >= least * min(len(then), len(now)))
    return known


def _keys(stream: Stream, rows: Ints, variables: Sequence[Variable]) -> pd.DataFrame:
    """In single precision, since a spreadsheet may save the last digits differently."""
    assert stream.time
    # The truth of a row without an answer does not count, and may have come since.
    truth = np.where(stream.scored, stream.outcome.truth, np.nan)
    values = [
        each[rows].astype(np.float32) + 0 for each in (truth, *map(stream.values_of, variables))
    ]
    return pd.DataFrame(dict(enumerate([stream.time[1][rows], *values]))).fillna(np.inf)


def _numbered(keys: pd.DataFrame) -> pd.MultiIndex:
    """With a count among equal rows, so that each analysed row accounts for one new row only."""
    hashes = pd.util.hash_pandas_object(keys, index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


def _rounded(old: pd.DataFrame, fresh: pd.DataFrame, variables: Sequence[Variable]) -> Ints:
    """The new rows that one analysed row matches in time and truth, and nearly in all else."""
    then, now = (each[[0, 1]].drop_duplicates(keep=False).reset_index() for each in (old, fresh))
    pairs = then.merge(now, on=[0, 1])
    are_close = np.ones(len(pairs), bool)
    for place, variable in enumerate(variables, 2):
        values: Floats = old[place].to_numpy(float)
        present = values[np.isfinite(values)]
        slack = ROUNDING * present.std() if variable.kind == "number" and len(present) else 0
        later = fresh[place].to_numpy(float)[pairs["index_y"]]
        are_close &= np.isclose(values[pairs["index_x"]], later, rtol=0, atol=slack)
    return pairs["index_y"].to_numpy()[are_close]
