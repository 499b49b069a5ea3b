"""Take what the user passes as a table, or as an array beside it."""

import os
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash.data.files import read_table
from fifa_dash.data.grid import unique_names
from fifa_dash.errors import InputError

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]


def as_frame(source: Table, embeddings: ArrayLike | None = None) -> pd.DataFrame:
    """A frame of our own, with distinct text names and rows counted from 0."""
    table: Any = read_table(source) if isinstance(source, str | os.PathLike) else source
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give a DataFrame or the path of a file; got a {type(table).__name__}.")
    notes = table.attrs.get("notes")
    if isinstance(table.index, pd.DatetimeIndex) and "time" not in table.columns:
        table = table.assign(time=table.index)
    table = table.set_axis(unique_names(table.columns), axis=1).reset_index(drop=True)
    embedded: list[str] = []
    if embeddings is not None:
        extra = per_row(embeddings, len(table), "embeddings").add_prefix("embedding_")
        table = pd.concat([table.drop(columns=extra.columns, errors="ignore"), extra], axis=1)
        embedded = list(extra.columns)
    table.attrs = {"notes": notes if isinstance(notes, list) else [], "embeddings": embedded}
    return table


def per_row(array: ArrayLike, size: int, name: str) -> pd.DataFrame:
    try:
        values = np.asarray(array, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None
    if values.ndim == 0 or len(values) != size:
        raise InputError(
            f"{name} must have one row for each of the table's {size:,}; got {values.shape}."
        )
    return pd.DataFrame(values.reshape(size, -1))
