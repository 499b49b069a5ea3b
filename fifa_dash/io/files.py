"""Read a table from a file of any supported format. Every entry point goes through here."""

import csv
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError, check_choice, missing_file
from fifa_dash.io.arrow import as_pandas
from fifa_dash.io.cells import infer_types, units_in
from fifa_dash.io.grid import find_table
from fifa_dash.io.numbers import are_numbers, to_numbers
from fifa_dash.io.table_writers import may_be_escaped, unescape_formulas
from fifa_dash.io.text_files import decode, parse_csv, parse_json, sniff_separator
from fifa_dash.io.workbooks import WORKBOOK_SUFFIXES, read_sheet

_PARSER_ERRORS = (ValueError, RecursionError, csv.Error, pa.ArrowException, CalamineError)
_UNPACKING_ERRORS = (EOFError, zlib.error, zipfile.BadZipFile)
#: A parser's message may quote a long stretch of the file.
_MAX_ERROR_LENGTH = 200


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read CSV or TSV (gzipped too), a workbook, Parquet or JSON Lines.

    `sheet` names a workbook's sheet; the default is the first with over 30 lines. `decimal`
    ("." or ",") and `dayfirst` say how to read cells such as 1,234 and 01/02/2024, if nothing
    else in the file does. Lines that were skipped are listed in `table.attrs["notes"]`, and
    the units that the file states in `table.attrs["units"]`.
    """
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    return read_raw_table(path, sheet).typed(decimal, dayfirst)


@dataclass(frozen=True, eq=False)
class RawTable:
    """A table as it was read from its file, before the types of its columns are inferred."""

    file: Path
    table: pd.DataFrame
    #: Whether all cells are text, as from CSV or a workbook. Parquet and JSON have types.
    is_text: bool = False
    separator: str | None = None
    #: The user's options for this file, which override the settings of an analysis.
    decimal: str | None = None
    dayfirst: bool | None = None
    #: The cells that a workbook stores as numbers, in the columns with a point or a comma.
    stored: dict[str, pd.Series] = field(default_factory=dict)

    def typed(
        self, decimal: str | None, dayfirst: bool | None = None, only: Collection[str] | None = None
    ) -> pd.DataFrame:
        """Infer the types. Columns not in `only` stay text, so they raise no ambiguity error."""
        decimal, table = self.decimal or decimal, self.table
        if not self.is_text:
            # Even a file with types may hold numbers as text.
            texts = {name: table[name] for name in table if decimal and table[name].dtype == "str"}
            numbers = {name: to_numbers(x, decimal) for name, x in texts.items() if are_numbers(x)}
            typed = table.assign(**numbers)
            typed.attrs["units"] = units_in(table)
            return typed
        with _as_input_errors(self.file):
            dayfirst = dayfirst if self.dayfirst is None else self.dayfirst
            return infer_types(table, decimal, dayfirst, only, self.separator, self.stored)


def read_raw_table(path: str | os.PathLike[str], sheet: str | None = None) -> RawTable:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file; got a {type(path).__name__}.")
    with _as_input_errors(file := Path(path).expanduser()):
        return _read(file, sheet)


@contextmanager
def _as_input_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise missing_file(file) from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{file} cannot be opened ({reason}). Give a table file.") from error
    except (*_PARSER_ERRORS, *_UNPACKING_ERRORS) as error:
        raise InputError(
            f"{file.name} cannot be read as a table ({str(error).strip()[:_MAX_ERROR_LENGTH]}). "
            "Export it again as CSV UTF-8, xlsx or Parquet."
        ) from error


def _read(file: Path, sheet: str | None) -> RawTable:
    limits.FILE.check(file.stat().st_size, file.name)
    is_gzipped = file.suffix.lower() == ".gz"
    content = _gunzip(file) if is_gzipped else file.read_bytes()
    suffix = Path(file.stem if is_gzipped else file.name).suffix.lower()
    if not content or content.isspace():
        raise InputError(f"{file.name} is empty. Give a table with a header and rows.")
    if suffix in {".parquet", ".pq"}:
        return RawTable(file, _read_parquet(content, file.name))
    # SAP and others name tab-separated text .xls. A workbook starts as OLE, zip or XML does.
    if suffix in WORKBOOK_SUFFIXES and (
        suffix != ".xls" or content.startswith((b"\xd0\xcf", b"PK", b"<"))
    ):
        table, stored = read_sheet(content, file.name, sheet)
        return RawTable(file, table, is_text=True, stored=stored)
    limits.ROWS.check(content.count(b"\n"), file.name)
    text, notes = decode(content)
    if suffix in {".json", ".jsonl", ".ndjson"}:
        return RawTable(file, parse_json(text))
    text, separator = sniff_separator(text)
    is_escaped = may_be_escaped(content)
    del content
    grid, widths = parse_csv(text, separator)
    grid = grid.apply(unescape_formulas) if is_escaped else grid
    table, _ = find_table(grid, widths, notes)
    return RawTable(file, table, is_text=True, separator=separator)


def _gunzip(file: Path) -> bytes:
    """Decompress in two passes. The first refuses too large a file without holding it in memory."""
    with gzip.open(file) as stream:
        while stream.read(1 << 22):
            limits.FILE.check(stream.tell(), f"Unpacked, {file.name}")
    return gzip.decompress(file.read_bytes())


def _read_parquet(content: bytes, name: str) -> pd.DataFrame:
    metadata = pyarrow.parquet.read_metadata(io.BytesIO(content))
    limits.check_table(metadata.num_rows, metadata.num_columns, name)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.ARRAYS.check(sum(group.total_byte_size for group in groups), f"Unpacked, {name}")
    return as_pandas(pyarrow.parquet.read_table(io.BytesIO(content), use_pandas_metadata=True))
