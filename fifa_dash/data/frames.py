"""Convert the user's tables into one `Frame`, and their choice of rows into a mask."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import infer_dtype, is_float, is_integer

from fifa_dash._utils.arrays import Floats, Ints, Mask, as_numbers, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.limits import check_table
from fifa_dash.data.embeddings import Embeddings
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.network import Network
from fifa_dash.data.setup import Setup
from fifa_dash.io.arrow import as_pandas, is_nested, restore_large_integers, with_exact_categories
from fifa_dash.io.cells import units_in
from fifa_dash.io.files import read_table
from fifa_dash.io.grid import unique_names
from fifa_dash.io.joining import join
from fifa_dash.io.numbers import mixed_number_candidates
from fifa_dash.io.workbooks import WORKBOOK_SUFFIXES

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
_POSITION = "position in the table"


@dataclass(frozen=True, eq=False)
class Frame:
    """A copy of the user's table, with unique text names and rows counted from 0."""

    table: pd.DataFrame
    #: What was passed over in reading and joining.
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    title: str = "Your table"
    #: A column that is known to identify the rows: it was the index, or tables were joined on it.
    key: str | None = None
    is_joined: bool = False
    #: The index of the user's DataFrame.
    labels: pd.Index | None = None
    embeddings: Embeddings | None = None
    images: Images | None = None
    #: The model behind the predictions, and saliency maps by name that the user has brought.
    network: Network | None = None
    maps: dict[str, Floats] = field(default_factory=dict)
    #: The file's order of day and month, if its dates showed one.
    dayfirst: bool | None = None
    #: The file's decimal mark, by which numbers that the user types are parsed.
    decimal: str | None = None
    #: Each column's unit, from its cells or from the file's line of units.
    units: dict[str, str] = field(default_factory=dict)
    #: The numeric columns that other programs would read as text, say for a "?" among the cells.
    nonstandard: tuple[str, ...] = ()

    @property
    def embedded(self) -> list[str]:
        """The columns that were derived from the embeddings."""
        return self.embeddings.projection.names if self.embeddings else []

    def has_the_table_of(self, other: Frame) -> bool:
        """Whether the two tables are equal, apart from their embeddings."""
        own, theirs = (each.table.drop(columns=each.embedded) for each in (self, other))
        return own.equals(theirs)

    def origins_in(self, other: Frame) -> Ints | None:
        """Return each row's position in `other`, if this is that table or a join of it."""
        if self.has_the_table_of(other):
            return np.arange(len(self.table))
        columns = [name for name in other.table if name not in other.embedded]
        if not (self.is_joined and set(columns) < set(self.table)):
            return None
        own, theirs = (_row_keys(each.table[columns]) for each in (self, other))
        origins = theirs.get_indexer(own)
        # A row that the join has duplicated has the same origin as its first copy.
        first_copies = pd.MultiIndex.from_arrays([own.get_level_values(0), 0 * origins])
        origins = np.where(origins < 0, theirs.get_indexer(first_copies), origins)
        return None if (origins < 0).any() else origins

    def with_embeddings(self, embeddings: Embeddings) -> Frame:
        extra = embeddings.projection.columns(embeddings.values)
        return replace(self._with_columns(extra), embeddings=embeddings)

    def with_probabilities(self, probabilities: ArrayLike) -> tuple[Frame, tuple[str, ...]]:
        """Add the array as further columns, and return their names too."""
        values = self.per_row(probabilities, "probabilities")
        extra = pd.DataFrame(values.reshape(len(values), -1), dtype=float)
        # A mere position must not pass for the name of a class.
        extra.columns = [
            f"probability #{name}" if name.isdigit() else name
            for name in map(str, getattr(probabilities, "columns", extra.columns))
        ]
        return self._with_columns(extra), tuple(extra.columns)

    def _with_columns(self, extra: pd.DataFrame) -> Frame:
        others = self.table.drop(columns=extra.columns, errors="ignore")
        return replace(self, table=pd.concat([others, extra], axis=1))

    def per_row(self, array: Any, name: str) -> NDArray[Any]:
        """Return `array` as numbers, after checking that it has one entry per row."""
        if self.is_joined:
            raise InputError(f"An array of {name} has no ids to join on. Join the tables first.")
        values = as_numbers(array, name)
        if values.ndim == 0 or len(values) != len(self.table) or not values.size:
            raise InputError(
                f"{name} must have one row for each of the table's {len(self.table):,}; "
                f"got {values.shape}."
            )
        return values


def _row_keys(table: pd.DataFrame) -> pd.MultiIndex:
    """Return each row's hash, with the number of equal rows before it."""
    texts = table.astype({name: "str" for name in table if table[name].dtype == np.dtype(object)})
    hashes = pd.util.hash_pandas_object(texts, index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


Tables: TypeAlias = Table | Frame | Sequence[Table | Frame]


def as_frame(source: Tables, setup: Setup) -> Frame:
    sources = list(source) if isinstance(source, list | tuple) and source else [source]
    sheets = setup.sheet if len(setup.sheet) > 1 else (setup.sheet or (None,)) * len(sources)
    if len(sheets) != len(sources):
        raise InputError(f"Give one sheet, or one for each of the {len(sources)} files.")
    frames = [_load(each, sheet, setup) for each, sheet in zip(sources, sheets, strict=True)]
    if len(frames) == 1:
        return frames[0]
    names = unique_names(
        frame.title if frame.files else f"table {number}" for number, frame in enumerate(frames, 1)
    )
    named = dict(zip(names, frames, strict=True))
    tables = {name: frame.table for name, frame in named.items()}
    table, key, notes, origins = join(tables, setup.join_on or (setup.id,))
    reading_notes = [f"{name}: {note}" for name, frame in named.items() for note in frame.notes]
    files = tuple(file for frame in frames for file in frame.files)
    decimals = {frame.decimal for frame in frames} - {None}
    units = {column: named[name].units.get(own) for column, (name, own) in origins.items()}
    nonstandard = [c for c, (name, own) in origins.items() if own in named[name].nonstandard]
    return Frame(
        table,
        (*reading_notes, *notes),
        files,
        " + ".join(names),
        key=key,
        is_joined=True,
        dayfirst=frames[0].dayfirst,
        decimal=decimals.pop() if len(decimals) == 1 else None,
        units={column: unit for column, unit in units.items() if unit},
        nonstandard=tuple(nonstandard),
    )


def _load(source: Any, sheet: str | None, setup: Setup) -> Frame:
    if isinstance(source, Frame):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_table(source)
    table = read_table(source, sheet=sheet, decimal=setup.decimal, dayfirst=setup.dayfirst)
    file, title = Path(source).expanduser().resolve(), Path(source).name
    if sheet and file.suffix.lower() in WORKBOOK_SUFFIXES:
        title += f" ({sheet})"
    return replace(
        _from_table(table),
        files=(file,),
        title=title,
        labels=None,
        dayfirst=table.attrs.get("dayfirst"),
        decimal=table.attrs.get("decimal"),
        nonstandard=tuple(table.attrs.get("worded", ())),
    )


def _from_table(table: Any) -> Frame:
    if isinstance(table, pa.Table | pa.RecordBatch):
        table = as_pandas(pa.table(table))
    elif hasattr(table, "to_arrow") and hasattr(table, "columns"):
        table = restore_large_integers(table.to_pandas(), table.to_arrow())
    elif hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        if hasattr(table, "npartitions"):
            raise InputError(
                "This takes a table in memory. For a Dask DataFrame there are analyze, "
                "drift_totals and write_rows."
            )
        raise InputError(f"Give a DataFrame or the path of a file; got a {type(table).__name__}.")
    check_table(*table.shape)
    notes, stated = table.attrs.get("notes"), table.attrs.get("units")
    labels, levels = table.index, _index_columns(table)
    table = table.reset_index(drop=True).set_axis([_encodable(str(name)) for name in table], axis=1)
    table = pd.concat([levels, table], axis=1) if len(levels.columns) else table
    table = table.set_axis(unique_names(table.columns), axis=1)
    table.attrs = {}
    for name, column in table.items():
        if (sanitised := _sanitised(column)) is not column:
            table[name] = sanitised
    key = next((name for name in table.columns[: levels.shape[1]] if table[name].is_unique), None)
    notes = tuple(map(str, notes)) if isinstance(notes, list) else ()
    units = (stated if isinstance(stated, dict) else {}) | units_in(table)
    units = {name: unit for name, unit in units.items() if name in table and isinstance(unit, str)}
    return Frame(table, notes, key=key, labels=labels, units=units)


def _sanitised(column: pd.Series) -> pd.Series:
    """Convert cells that pandas cannot count or UTF-8 cannot hold; else return `column` itself."""
    if is_nested(column):
        return pd.Series(pa.array(column).to_pandas(), name=column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = pd.Series(column.cat.categories)
        is_clean = _sanitised(labels) is labels
        return with_exact_categories(column) if is_clean else _sanitised(column.astype(object))
    if column.dtype != object and getattr(column.dtype, "storage", None) != "python":
        return column
    kind = infer_dtype(column)
    if kind == "bytes":
        return column.str.decode("utf-8", "backslashreplace")
    if kind not in {"string", "mixed", "mixed-integer"}:
        return column
    texts = [cell for cell in column.tolist() if isinstance(cell, str)]
    if _encodable(joined := "".join(texts)) != joined:
        cells = [_encodable(cell) if isinstance(cell, str) else cell for cell in column]
        return pd.Series(cells, dtype=object, name=column.name)
    return _with_text_as_numbers(column) if kind != "string" and "," in joined else column


def _with_text_as_numbers(column: pd.Series) -> pd.Series:
    """Parse text such as "504,381" if the numeric cells beside it reveal its decimal mark."""
    stored = column.where(column.map(is_float) | column.map(is_integer)).astype(float)
    cells = column.astype("str").str.strip().fillna("")
    parsed = list(mixed_number_candidates(cells, stored).values()) if stored.count() else []
    if len(parsed) != 1:
        return column
    return column.mask(stored.isna() & parsed[0].notna(), parsed[0])


def _encodable(text: str) -> str:
    """Replace each lone surrogate, which is no character, by its escape."""
    return text.encode(errors="backslashreplace").decode()


def _index_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return the levels of the index as columns, except an unnamed numeric one."""
    levels = {}
    for place, name in enumerate(table.index.names):
        values = table.index.get_level_values(place)
        if name is None and values.dtype.kind not in "iuf":
            name = "time" if values.dtype.kind == "M" else "index"
        if name is not None and name not in table.columns:
            levels[_encodable(str(name))] = pd.Series(values.array, dtype=values.dtype)
    return pd.DataFrame(levels)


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
