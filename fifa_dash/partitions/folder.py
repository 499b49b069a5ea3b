"""A folder of Parquet files, in pieces that all have the same columns and types.

Dask's own reader goes by the first file, and would drop a column that only later ones have.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.io.arrow import NULLABLE_INTEGERS
from fifa_dash.io.column_names import matching_column, name_words
from fifa_dash.io.numbers import are_numbers, to_numbers, unit_in

ENDINGS = {".parquet", ".parq", ".pq"}
CALENDAR_WORDS = {"year", "quarter", "month", "week", "day", "hour", "date", "dt"}
#: Row groups of one file are read together up to this size.
PIECE_BYTES = 128_000_000
#: Without nullable types, a gap would turn the integers of one piece into floats.
_NULLABLE = NULLABLE_INTEGERS | {pa.bool_(): pd.BooleanDtype()}
_TEXT = pa.large_string()


@dataclass(frozen=True, eq=False)
class FolderFile:
    path: Path
    #: Its path within the folder.
    name: str
    #: The file's fields, by their names in the combined table.
    columns: dict[str, pa.Field]
    #: The Hive partition keys in its path, as in line=L2/.
    keys: dict[str, str | None]
    #: The rows and the bytes of each row group.
    sizes: list[tuple[int, int]]

    @classmethod
    def of(cls, path: Path, root: Path, known: dict[str, None]) -> FolderFile:
        """Read the metadata. Columns take the spelling in `known`, and new ones are added to it."""
        with _reading(name := path.relative_to(root).as_posix()):
            metadata = pq.read_metadata(path)
            schema = metadata.schema.to_arrow_schema()
        own = {title: each for each in schema if (title := _column_name(each))}
        others = known.keys() - own.keys()
        columns = {matching_column(others, title) or title: each for title, each in own.items()}
        known.update(dict.fromkeys(columns if metadata.num_rows else ()))
        pairs = (unquote(each).split("=", 1) for each in name.split("/")[:-1] if "=" in each)
        keys = {key: None if text == "__HIVE_DEFAULT_PARTITION__" else text for key, text in pairs}
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        return cls(path, name, columns, keys, [(g.num_rows, g.total_byte_size) for g in groups])

    def first_texts(self, column: str) -> pd.Series:
        with _reading(self.name), pq.ParquetFile(self.path) as file:
            first = next(file.iter_batches(2_000, columns=[self.columns[column].name]))
        return first[0].cast(_TEXT).to_pandas().dropna()


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive row groups of one file, read with the folder's schema."""

    file: FolderFile
    row_groups: range
    schema: pa.Schema
    decimal: str | None

    @property
    def size(self) -> int:
        return sum(self.file.sizes[each][0] for each in self.row_groups)

    def read(self) -> pa.Table:
        with _reading(self.file.name), pq.ParquetFile(self.file.path) as file:
            if len(own := file.read_row_groups(self.row_groups)) != self.size:
                raise ValueError("it has changed since it was analysed")
            columns = [self._column(own, each) for each in self.schema]
        return pa.table(columns, self.schema)

    def _column(self, own: pa.Table, wanted: pa.Field) -> pa.Array:
        if (field := self.file.columns.get(wanted.name)) is None:
            return pa.repeat(self.file.keys.get(wanted.name), len(own)).cast(wanted.type)
        cells = own[field.name]
        if _normalised(field.type) == _TEXT and wanted.type != _TEXT:
            cells = pa.array(to_numbers(cells.cast(_TEXT).to_pandas(), self.decimal))
        try:
            return cells.cast(wanted.type)
        except pa.ArrowInvalid:
            raise ValueError(f"{field.name!r} does not fit the other files' type") from None


@dataclass(frozen=True, eq=False)
class ParquetFolder:
    root: Path
    pieces: list[Piece]
    #: Keys such as month=03, if the files have a time. They are no inputs: later rows differ.
    calendar: list[str]
    notes: list[str]

    @classmethod
    def of(cls, root: Path, decimal: str | None) -> ParquetFolder:
        paths, others = _list_files(root)
        known: dict[str, None] = {}
        files = [FolderFile.of(path, root, known) for path in paths]
        if not (files := [each for each in files if any(rows for rows, _ in each.sizes)]):
            raise InputError(f"{root} holds no Parquet file with rows. Give a table file.")
        notes = [f"Passed over {names(others, most=3)}: not named as Parquet."] if others else []
        types = {name: _common_type(name, files, decimal, notes) for name in known}
        keys = {k: _TEXT for each in files for k in each.keys if not matching_column(known, k)}
        has_time = any(pa.types.is_timestamp(t) or pa.types.is_date(t) for t in types.values())
        calendar = [key for key in keys if has_time and name_words(key) & CALENDAR_WORDS]
        schema = pa.schema(types | keys)
        pieces = (piece for each in files for piece in _pieces(each, schema, decimal))
        return cls(root, [each for each in pieces if each.size], calendar, notes)


def as_pandas(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=_NULLABLE.get)


def _list_files(root: Path) -> tuple[list[Path], list[str]]:
    """Return the Parquet files and the others' names. Writers' own files start with _ or a dot."""
    inside = (each.relative_to(root) for each in root.rglob("*") if each.is_file())
    shown = [each for each in inside if not any(part[0] in "_." for part in each.parts)]
    # So that part-2 comes before part-10.
    shown.sort(key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.as_posix()))
    return (
        [root / each for each in shown if each.suffix.lower() in ENDINGS],
        [each.as_posix() for each in shown if each.suffix.lower() not in ENDINGS],
    )


def _pieces(file: FolderFile, schema: pa.Schema, decimal: str | None) -> list[Piece]:
    groups = range(len(file.sizes))
    step = max(1, PIECE_BYTES // max(size + 1 for _, size in file.sizes))
    return [Piece(file, groups[start : start + step], schema, decimal) for start in groups[::step]]


def _column_name(field: pa.Field) -> str | None:
    """Name a field. pandas also stores an unnamed index, which is dropped if it holds integers."""
    if not field.name.startswith("__index_level_") and field.name != "__null_dask_index__":
        return str(field.name)
    if pa.types.is_integer(field.type):
        return None
    return "time" if pa.types.is_timestamp(field.type) else "index"


def _normalised(dtype: pa.DataType) -> pa.DataType:
    dtype = dtype.value_type if pa.types.is_dictionary(dtype) else dtype
    if pa.types.is_string(dtype) or pa.types.is_string_view(dtype):
        return _TEXT
    return pa.int64() if pa.types.is_integer(dtype) and dtype != pa.uint64() else dtype


def _common_type(
    name: str, files: list[FolderFile], decimal: str | None, notes: list[str]
) -> pa.DataType:
    """Return a type that holds the column in every file, and append to the `notes`."""
    types = {each: _normalised(each.columns[name].type) for each in files if name in each.columns}
    if lacking := [each.name for each in files if each not in types and name not in each.keys]:
        where = f"{count(len(lacking), 'file')}, such as {lacking[0]}"
        notes.append(f"Column {name!r} is missing in {where}, and is read as gaps there.")
    texts = [each for each, dtype in types.items() if dtype == _TEXT]
    others = set(types.values()) - {_TEXT, pa.null()}
    if not texts or any(map(pa.types.is_temporal, others)):
        return _unified(name, types)
    if others - {pa.bool_()} or decimal:
        heads = [cells for each in texts if len(cells := each.first_texts(name))]
        has_fractions = any(each.str.contains(decimal or ".", regex=False).any() for each in heads)
        units = {unit_in(cells) for cells in heads}
        if (others or has_fractions) and all(map(are_numbers, heads)) and len(units) <= 1:
            notes.append(f"Read the text of {name!r} in {texts[0].name} as numbers, or as gaps.")
            return pa.float64()
    return _TEXT


def _unified(name: str, types: dict[FolderFile, pa.DataType]) -> pa.DataType:
    common = pa.null()
    for file, own in types.items():
        # Times with a zone are instants, so different zones can be unified.
        is_zoned = getattr(own, "tz", None) and getattr(common, "tz", None)
        dtype = pa.timestamp(own.unit, common.tz) if is_zoned else own
        try:
            both = [pa.schema({name: common}), pa.schema({name: dtype})]
            common = pa.unify_schemas(both, promote_options="permissive")[0].type
        except pa.ArrowException:
            raise InputError(
                f"Column {name!r} is of type {dtype} in {file.name}, but {common} in the files "
                "before it. Export them alike.",
                column=name,
            ) from None
    return common


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, IndexError, pa.ArrowException) as error:
        raise InputError(f"{file} cannot be read as Parquet ({error}).") from error
