"""Join tables that hold different columns of the same rows, on an id."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.io.column_names import (
    ID_WORDS,
    SERIAL_WORDS,
    find_column,
    matching_column,
    name_words,
)
from fifa_dash.io.grid import unique_names

#: Where a joined column came from: the name of its table, and its own name there.
Origin = tuple[str, str]


def join(
    tables: Mapping[str, pd.DataFrame], on: Sequence[str | None]
) -> tuple[pd.DataFrame, str, list[str], dict[str, Origin]]:
    """Return the inner join, the name of its id column, notes, and each column's origin."""
    key_columns = dict(zip(tables, _id_columns(tables, on), strict=True))
    ids = {name: table[key_columns[name]] for name, table in tables.items()}
    column = next(iter(key_columns.values()))
    keys = _normalised_keys(ids)
    repeating = [name for name, key in keys.items() if key.dropna().duplicated().any()]
    if len(repeating) > 1:
        repeated = ids[repeating[1]][keys[repeating[1]].duplicated()].dropna().iloc[0]
        raise InputError(
            f"{column!r} repeats in both {names(repeating[:2])}, as '{repeated}' does, so their "
            "rows cannot be paired. Join on a column that tells the rows apart."
        )
    left = (repeating or list(tables))[0]
    shared = reduce(pd.Index.intersection, (pd.Index(key.dropna()) for key in keys.values()))
    if shared.empty:
        examples = "; ".join(f"{name} has {names(ids[name].head(2))}" for name in tables)
        raise InputError(f"No {column!r} is in every file: {examples}. Write the ids alike in all.")

    notes, parts = [], {}
    order = keys[left][keys[left].isin(shared)]
    for name, key in keys.items():
        matched = key.isin(shared).to_numpy()
        rows = np.flatnonzero(matched)
        if name != left:
            rows = rows[pd.Index(key[matched]).get_indexer(order)]
        parts[name] = tables[name].iloc[rows].reset_index(drop=True)
        if len(unmatched := ids[name][~matched]):
            notes.append(
                f"Left out {count(len(unmatched), 'row')} of {name} with no match in every other "
                f"file: {column} {names(unmatched.astype(object).fillna('(empty)'), most=5)}."
            )
    joined = f"Joined {count(len(tables), 'file')} on {column!r}: {count(len(order), 'row')}."
    if len(repeats := ids[left][order.index[order.duplicated()]].unique()):
        joined += (
            f" {left} repeats {count(len(repeats), 'id')}, such as {names(repeats[:3])}: "
            "each of its rows counts, with the same values from the other files."
        )
    table, origins = _concat_columns(parts, key_columns)
    return table, column, [joined, *notes], origins


def _id_columns(tables: Mapping[str, pd.DataFrame], on: Sequence[str | None]) -> list[str]:
    """Find each table's id column, by its own name in `on` or else by any other name there."""
    if len(on) not in {0, 1, len(tables)}:
        raise InputError(f"Give one column to join on, or one for each of the {len(tables)} files.")
    known = list(filter(None, on)) or [_guess_key(tables)]
    per_table = on if len(on) == len(tables) else [None] * len(tables)
    columns = []
    for (name, table), given in zip(tables.items(), per_table, strict=True):
        options = [each for each in (given, *known) if each]
        key = next((each for each in options if matching_column(table.columns, each)), options[0])
        columns.append(find_column(table.columns, key, f"joining {name}"))
    return columns


def _guess_key(tables: Mapping[str, pd.DataFrame]) -> str:
    """Choose the shared column that is named like an id, or else one whose values are unique."""
    first, *others = tables.values()
    shared = [name for name in first if all(matching_column(t.columns, name) for t in others)]
    if not shared:
        raise _ask_for_key(f"{names(tables)} share no column.", "Name the id of each")
    # Two files' row counters would match, and pair the wrong rows.
    counters = [name for name in shared if name_words(name) & {"unnamed", "column", "index"}]
    options = [n for n in shared if not (n in counters and types.is_numeric_dtype(first[n]))]
    if not options:
        cause = f"{names(tables)} share only the row counter {shared[0]!r}, and their rows"
        raise _ask_for_key(f"{cause} may not pair up by it.", "If they do, name it")
    unique = [name for name in options if first[name].astype("str").is_unique]
    for best in (
        [name for name in unique if name_words(name) & ID_WORDS],
        [name for name in unique if name_words(name) & SERIAL_WORDS],
        [name for name in unique if not types.is_float_dtype(first[name])],
        options,
    ):
        if len(best) == 1:
            return best[0]
    raise _ask_for_key(f"The files share {names(shared)}.", "Name the one to join on")


def _ask_for_key(cause: str, remedy: str) -> InputError:
    return InputError(cause, f"{remedy} with join_on= (--join-on).", option="join_on")


def _normalised_keys(ids: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    """Convert ids to text. Case and leading zeros are dropped, unless that would merge two ids."""

    def text(column: pd.Series) -> pd.Series:
        if types.is_datetime64_any_dtype(column):
            return pd.to_datetime(column, utc=True).dt.strftime("%Y-%m-%d %H:%M:%S.%f")
        cells = column.astype("str").str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
        return cells.mask(cells == "")

    exact = {name: text(column) for name, column in ids.items()}
    loose = {
        name: key.str.lower().str.replace(r"^0+(\d+)$", r"\1", regex=True)
        for name, key in exact.items()
    }
    return loose if all(loose[name].nunique() == exact[name].nunique() for name in ids) else exact


def _concat_columns(
    parts: Mapping[str, pd.DataFrame], keys: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, Origin]]:
    """Put aligned tables side by side. A repeated column is kept once unless its values differ."""
    (first, joined), *others = parts.items()
    origins = [(first, column) for column in joined]
    for name, part in others:
        part = part.drop(columns=keys[name])
        clashes = {c: other for c in part if (other := matching_column(joined.columns, c))}
        same = [c for c, other in clashes.items() if part[c].equals(joined[other])]
        origins += [(name, column) for column in part if column not in same]
        part = part.drop(columns=same).rename(columns={c: f"{c} ({name})" for c in clashes})
        joined = pd.concat([joined, part], axis=1)
    joined = joined.set_axis(unique_names(joined.columns), axis=1)
    return joined, dict(zip(joined, origins, strict=True))
