"""Rows as a program names them: by position, or by a mask."""

from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, Mask, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash.data.frames import Frame

_POSITION = "position in the table"


def positions_index(positions: Ints) -> pd.Index:
    """Return an index whose name distinguishes it from the user's own labels."""
    return pd.Index(positions, name=_POSITION)


def as_mask(rows: Any, frame: Frame) -> Mask:
    """Convert a group, row positions or a mask into a mask over the whole table."""
    rows, size = rows.rows if hasattr(rows, "members") else rows, len(frame.table)
    labels = pd.RangeIndex(size) if frame.labels is None else frame.labels
    is_labels = isinstance(rows, pd.Index) and rows.name != _POSITION
    if is_labels and not labels.equals(pd.RangeIndex(size)):
        raise InputError(
            "Rows are positions, and this table's index has other labels. "
            "Give a mask, or table.index.get_indexer(labels)."
        )
    if isinstance(rows, pd.Series) and (rows.dtype.kind == "b" or _is_flag(rows.to_numpy(), size)):
        index, rows = rows.index, rows.to_numpy(bool, na_value=False)
        if index.name == _POSITION:
            return mask_of(index[rows].to_numpy(), size)
        if not index.equals(labels) and len(index) == size and index.isin(labels).all():
            raise InputError(
                "The mask's index is in another order than the table's. Give mask.loc[table.index] "
                "to go by label, or mask.to_numpy() to go by position."
            )
    given = np.atleast_1d(list(rows) if isinstance(rows, set | frozenset) else rows)
    if given.dtype == bool or _is_flag(given, size):
        if given.shape != (size,):
            raise InputError(
                f"A mask needs a value for each of the {size:,} rows; got {given.shape}."
            )
        return given.astype(bool)
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= size):
        raise InputError(f"Give a mask, or row positions from 0 to {size - 1:,}.")
    return mask_of(given.astype(int), size)


def _is_flag(values: Any, size: int) -> bool:
    """Whether there is a 0 or 1 for every row, which is a mask and no list of positions."""
    is_numeric = values.dtype.kind in "iuf"
    return bool(is_numeric and values.shape == (size,) and np.isin(values, [0, 1]).all())
