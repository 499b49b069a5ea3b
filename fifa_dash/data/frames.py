"""Take what the user passes as a table, as several to be joined, with the arrays beside it."""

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

from fifa_dash._utils.arrays import Floats, Ints, as_numbers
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


@dataclass(frozen=True, eq=False)
class Frame:
    """A table of our own, with distinct text names and rows counted from 0."""

    table: pd.DataFrame
    #: What was passed over in reading and joining.
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    title: str = "Your table"
    #: A column that is known to name the rows: it was the index, or tables were joined on it.
    key: str | None = None
    is_joined: bool = False
    #: The index of the user's DataFrame.
    labels: pd.Index | None = None
    embeddings: Embeddings | None = None
    images: Images | None = None
    #: The model behind the predictions, and saliency maps by name that the user has brought.
    network: Network | None = None
    maps: dict[str, Floats] = field(default_factory=dict)
    #: The order in which its file wrote day and month, if it showed one.
    dayfirst: bool | None = None
    #: The decimal mark that its file showed, by which a typed number is read.
    decimal: str | None = None
    #: The unit that a column's cells, or the file's line of units, gave it.
    units: dict[str, str] = field(default_factory=dict)
    #: The columns of numbers in which the file has words for gaps, such as "?".
    worded: tuple[str, ...] = ()

    @property
    def embedded(self) -> list[str]:
        """The columns that stand for the embeddings."""
        return self.embeddings.projection.names if self.embeddings else []

    def has_the_table_of(self, other: Frame) -> bool:
        """Whatever their embeddings."""
        own, its = (each.table.drop(columns=each.embedded) for each in (self, other))
        return own.equals(its)

    def origins_in(self, other: Frame) -> Ints | None:
        """Where each row stands in `other`, if this is that table, alone or with more joined on."""
        if self.has_the_table_of(other):
            return np.arange(len(self.table))
        columns = [name for name in other.table if name not in other.embedded]
        if not (self.is_joined and set(columns) < set(self.table)):
            return None
        own, its = (_row_keys(each.table[columns]) for each in (self, other))
        origins = its.get_indexer(own)
        # A row that the join has repeated stems from the same row as its first.
        firsts = its.get_indexer(pd.MultiIndex.from_arrays([own.get_level_values(0), 0 * origins]))
        origins = np.where(origins < 0, firsts, origins)
        return None if (origins < 0).any() else origins

    def with_embeddings(self, embeddings: Embeddings) -> Frame:
        extra = embeddings.projection.columns(embeddings.values)
        return replace(self._with_columns(extra), embeddings=embeddings)

    def with_probabilities(self, probabilities: ArrayLike) -> tuple[Frame, tuple[str, ...]]:
        """The array as further columns, and their names."""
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
        """An array of numbers that goes with the table, row by row."""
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
    """A hash of each row, and how many equal rows came before it."""
    texts = table.astype(
        {name: "str" for name, kind in table.dtypes.items() if kind == np.dtype(object)}
    )
    hashes = pd.util.hash_pandas_object(texts, index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


Tables: TypeAlias = Table | Frame | Sequence[Table | Frame]


def as_frame(source: Tables, setup: Setup) -> Frame:
    sources = list(source) if isinstance(source, list | tuple) and source else [source]
    sheets = setup.sheet if len(setup.sheet) > 1 else (setup.sheet or (None,)) * len(sources)
    if len(sheets) != len(sources):
        raise InputError(f"Give one sheet, or one for each of the {len(sources)} files.")
    frames = [_one(each, sheet, setup) for each, sheet in zip(sources, sheets, strict=True)]
    if len(frames) == 1:
        return frames[0]
    names = unique_names(
        frame.title if frame.files else f"table {number}" for number, frame in enumerate(frames, 1)
    )
    named = dict(zip(names, frames, strict=True))
    table, key, notes, origins = join(
        {n: frame.table for n, frame in named.items()}, setup.join_on or (setup.id,)
    )
    passed_over = [f"{name}: {note}" for name, frame in named.items() for note in frame.notes]
    files = tuple(file for frame in frames for file in frame.files)
    marks = {frame.decimal for frame in frames} - {None}
    units = {column: named[name].units.get(own) for column, (name, own) in origins.items()}
    return Frame(
        table,
        (*passed_over, *notes),
        files,
        " + ".join(names),
        key=key,
        is_joined=True,
        dayfirst=frames[0].dayfirst,
        decimal=marks.pop() if len(marks) == 1 else None,
        units={column: unit for column, unit in units.items() if unit},
        worded=tuple(
            column for column, (name, own) in origins.items() if own in named[name].worded
        ),
    )


def _one(source: Any, sheet: str | None, setup: Setup) -> Frame:
    if isinstance(source, Frame):
        return source
    if not isinstance(source, str | os.PathLike):
        return _own(source)
    table = read_table(source, sheet=sheet, decimal=setup.decimal, dayfirst=setup.dayfirst)
    file, title = Path(source).expanduser().resolve(), Path(source).name
    if sheet and file.suffix.lower() in WORKBOOK_SUFFIXES:
        title += f" ({sheet})"
    return replace(
        _own(table),
        files=(file,),
        title=title,
        labels=None,
        dayfirst=table.attrs.get("dayfirst"),
        decimal=table.attrs.get("decimal"),
        worded=tuple(table.attrs.get("worded", ())),
    )


def _own(table: Any) -> Frame:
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
        if (usable := _usable(column)) is not column:
            table[name] = usable
    key = next((name for name in table.columns[: levels.shape[1]] if table[name].is_unique), None)
    notes = tuple(map(str, notes)) if isinstance(notes, list) else ()
    units = (stated if isinstance(stated, dict) else {}) | units_in(table)
    units = {name: unit for name, unit in units.items() if name in table and isinstance(unit, str)}
    return Frame(table, notes, key=key, labels=labels, units=units)


def _usable(column: pd.Series) -> pd.Series:
    """The column itself, unless it has cells that pandas cannot count or UTF-8 cannot hold."""
    if is_nested(column):
        return pd.Series(pa.array(column).to_pandas(), name=column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = pd.Series(column.cat.categories)
        is_sound = _usable(labels) is labels
        return with_exact_categories(column) if is_sound else _usable(column.astype(object))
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
    """Numbers beside text such as "504,381" show its mark, as a workbook's number cells do."""
    stored = column.where(column.map(is_float) | column.map(is_integer)).astype(float)
    cells = column.astype("str").str.strip().fillna("")
    readings = list(mixed_number_candidates(cells, stored).values()) if stored.count() else []
    if len(readings) != 1:
        return column
    return column.mask(stored.isna() & readings[0].notna(), readings[0])


def _encodable(text: str) -> str:
    """Half of a surrogate pair is no character, so it is written as its escape."""
    return text.encode(errors="backslashreplace").decode()


def _index_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The levels of the index that say something: all but a nameless count of the rows."""
    levels = {}
    for place, name in enumerate(table.index.names):
        values = table.index.get_level_values(place)
        if name is None and values.dtype.kind not in "iuf":
            name = "time" if values.dtype.kind == "M" else "index"
        if name is not None and name not in table.columns:
            levels[_encodable(str(name))] = pd.Series(values.array, dtype=values.dtype)
    return pd.DataFrame(levels)
