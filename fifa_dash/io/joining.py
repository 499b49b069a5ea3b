"""Join tables that hold different columns of the same cases."""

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

#: The name of a table, and of its column.
Origin = tuple[str, str]


def join(
    tables: Mapping[str, pd.DataFrame], on: Sequence[str | None]
) -> tuple[pd.DataFrame, str, list[str], dict[str, Origin]]:
    """The rows whose id is in every table, the id's column, notes, and each column's origin."""
    key_columns = dict(zip(tables, id_columns(tables, on), strict=True))
    ids = {name: table[key_columns[name]] for name, table in tables.items()}
    column = next(iter(key_columns.values()))
    keys = _keys(ids)
    repeating = [name for name, key in keys.items() if key.dropna().duplicated().any()]
    if len(repeating) > 1:
        repeated = ids[repeating[1]][keys[repeating[1]].duplicated()].dropna().iloc[0]
        raise InputError(
            f"{column!r} repeats in both {names(repeating[:2])}, as '{repeated}' does, so their "
            "rows cannot be paired. Join on a column that tells the rows apart."
        )
    leader = (repeating or list(tables))[0]
    shared = reduce(pd.Index.intersection, (pd.Index(key.dropna()) for key in keys.values()))
    if shared.empty:
        examples = "; ".join(f"{name} has {names(ids[name].head(2))}" for name in tables)
        raise InputError(f"No {column!r} is in every file: {examples}. Write the ids alike in all.")

    notes, parts = [], {}
    order = keys[leader][keys[leader].isin(shared)]
    for name, key in keys.items():
        matched = key.isin(shared).to_numpy()
        rows = np.flatnonzero(matched)
        if name != leader:
            rows = rows[pd.Index(key[matched]).get_indexer(order)]
        parts[name] = tables[name].iloc[rows].reset_index(drop=True)
        if len(unmatched := ids[name][~matched]):
            notes.append(
                f"Left out {count(len(unmatched), 'row')} of {name} with no match in every other "
                f"file: {column} {names(unmatched.astype(object).fillna('(empty)'), most=5)}."
            )
    joined = f"Joined {count(len(tables), 'file')} on {column!r}: {count(len(order), 'row')}."
    if len(again := ids[leader][order.index[order.duplicated()]].unique()):
        joined += (
            f" {leader} repeats {count(len(again), 'id')}, such as {names(again[:3])}: "
            "each of its rows counts, with the same values from the other files."
        )
    table, origins = _side_by_side(parts, key_columns)
    return table, column, [joined, *notes], origins


def id_columns(tables: Mapping[str, pd.DataFrame], on: Sequence[str | None]) -> list[str]:
    """`on` has one name for all tables, or one each. A table without takes another's."""
    if len(on) not in {0, 1, len(tables)}:
        raise InputError(f"Give one column to join on, or one for each of the {len(tables)} files.")
    known = list(filter(None, on)) or [_guess_key(tables)]
    own = on if len(on) == len(tables) else [None] * len(tables)
    columns = []
    for (name, table), given in zip(tables.items(), own, strict=True):
        offered = [each for each in (given, *known) if each]
        held = next((each for each in offered if matching_column(table.columns, each)), offered[0])
        columns.append(find_column(table.columns, held, f"joining {name}"))
    return columns


def _guess_key(tables: Mapping[str, pd.DataFrame]) -> str:
    """Of the columns that all have, the one named like an id, or else one that never repeats."""
    first, *others = tables.values()
    shared = [name for name in first if all(matching_column(t.columns, name) for t in others)]
    if not shared:
        raise InputError(
            f"{names(tables)} share no column.",
            "Name the id of each with join_on= (--join-on).",
            option="join_on",
        )
    # Two files' row counters would match, and pair the wrong rows.
    counters = [
        name
        for name in shared
        if name_words(name) & {"unnamed", "column", "index"} and types.is_numeric_dtype(first[name])
    ]
    offered = [name for name in shared if name not in counters]
    if not offered:
        raise InputError(
            f"{names(tables)} share only the row counter {shared[0]!r}, and their rows may not "
            "pair up by it.",
            "If they do, name it with join_on= (--join-on).",
            option="join_on",
        )
    unique = [name for name in offered if first[name].astype("str").is_unique]
    for choices in (
        [name for name in unique if name_words(name) & ID_WORDS],
        [name for name in unique if name_words(name) & SERIAL_WORDS],
        [name for name in unique if not types.is_float_dtype(first[name])],
        offered,
    ):
        if len(choices) == 1:
            return choices[0]
    raise InputError(
        f"The files share {names(shared)}.",
        "Name the one to join on with join_on= (--join-on).",
        option="join_on",
    )


def _keys(ids: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    """Ids as text. Letter case and leading zeros count only where they tell two ids apart."""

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


def _side_by_side(
    parts: Mapping[str, pd.DataFrame], keys: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, Origin]]:
    """A column that a later table repeats is kept once, unless its values differ."""
    (first, joined), *others = parts.items()
    origins = [(first, own) for own in joined]
    for name, part in others:
        part = part.drop(columns=keys[name])
        twins = {own: twin for own in part if (twin := matching_column(joined.columns, own))}
        same = [own for own, twin in twins.items() if part[own].equals(joined[twin])]
        origins += [(name, own) for own in part if own not in same]
        part = part.drop(columns=same).rename(columns={own: f"{own} ({name})" for own in twins})
        joined = pd.concat([joined, part], axis=1)
    joined = joined.set_axis(unique_names(joined.columns), axis=1)
    return joined, dict(zip(joined, origins, strict=True))
