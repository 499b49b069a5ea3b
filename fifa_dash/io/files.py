"""The one reader behind every entry point."""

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
from fifa_dash.io.cells import type_columns, units_in
from fifa_dash.io.escaping import may_be_escaped, unescaped
from fifa_dash.io.grid import find_table
from fifa_dash.io.numbers import are_numbers, to_numbers
from fifa_dash.io.text_files import decoded, json_table, text_grid, with_separator
from fifa_dash.io.workbooks import WORKBOOKS, Sheet, read_sheet

DAMAGE = (
    ValueError,
    RecursionError,
    EOFError,
    zlib.error,
    csv.Error,
    pa.ArrowException,
    CalamineError,
    zipfile.BadZipFile,
)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read CSV or TSV (gzipped too), a workbook, Parquet or JSON Lines.

    `sheet` names a workbook's sheet; the default is the first with over 30 lines. `decimal`
    ("." or ",") and `dayfirst` settle columns such as 1,234 and 01/02/2024 where nothing else
    in the file does. Lines that were passed over are listed in `table.attrs["notes"]`, and
    the units that the file states in `table.attrs["units"]`.
    """
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    return read_written(path, sheet).typed(decimal, dayfirst)


@dataclass(frozen=True, eq=False)
class Written:
    """A table as its file has it."""

    file: Path
    table: pd.DataFrame
    #: Whether its cells are all text, and have yet to be given types.
    is_text: bool = False
    separator: str | None = None
    #: What the user has said of this very file, which goes before an analysis's settings.
    decimal: str | None = None
    dayfirst: bool | None = None
    #: The cells that a workbook stores as numbers, in the columns where a mark could matter.
    stored: dict[str, pd.Series] = field(default_factory=dict)

    def typed(
        self, decimal: str | None, dayfirst: bool | None = None, only: Collection[str] | None = None
    ) -> pd.DataFrame:
        """With `only`, the other columns stay text, and cannot be ambiguous."""
        decimal, table = self.decimal or decimal, self.table
        if not self.is_text:
            # A typed file may hold its numbers as text all the same.
            texts = [
                n for n in table if decimal and table[n].dtype == "str" and are_numbers(table[n])
            ]
            typed = table.assign(**{name: to_numbers(table[name], decimal) for name in texts})
            typed.attrs["units"] = units_in(table)
            return typed
        with _faults_told(self.file):
            dayfirst = dayfirst if self.dayfirst is None else self.dayfirst
            return type_columns(
                table, decimal, dayfirst, only, separator=self.separator, stored=self.stored
            )


def read_written(path: str | os.PathLike[str], sheet: str | None = None) -> Written:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file; got a {type(path).__name__}.")
    with _faults_told(file := Path(path).expanduser()):
        return _read(file, sheet)


@contextmanager
def _faults_told(file: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise missing_file(file) from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{file} cannot be opened ({reason}). Give a table file.") from error
    except DAMAGE as error:
        raise InputError(
            f"{file.name} cannot be read as a table ({str(error).strip()[:200]}). "
            "Export it again as CSV UTF-8, xlsx or Parquet."
        ) from error


def _read(file: Path, sheet: str | None) -> Written:
    limits.FILE.check(file.stat().st_size, file.name)
    is_packed = file.suffix.lower() == ".gz"
    content = _unpacked(file) if is_packed else file.read_bytes()
    suffix = Path(file.stem if is_packed else file.name).suffix.lower()
    if not content or content.isspace():
        raise InputError(f"{file.name} is empty. Give a table with a header and rows.")
    if suffix in {".parquet", ".pq"}:
        return Written(file, _parquet(content, file.name))
    # SAP and others give tab-separated text the ending .xls.
    if suffix in WORKBOOKS and (suffix != ".xls" or content.startswith((b"\xd0\xcf", b"PK", b"<"))):
        return _sheet(file, read_sheet(content, file.name, sheet))
    limits.ROWS.check(content.count(b"\n"), file.name)
    text, notes = decoded(content)
    if suffix in {".json", ".jsonl", ".ndjson"}:
        return Written(file, json_table(text))
    text, separator = with_separator(text)
    is_escaped = may_be_escaped(content)
    del content
    grid, cell_counts = text_grid(text, separator)
    grid = grid.apply(unescaped) if is_escaped else grid
    (table := find_table(grid, cell_counts).table).attrs["notes"][:0] = notes
    return Written(file, table, True, separator)


def _sheet(file: Path, page: Sheet) -> Written:
    found = find_table(page.grid)
    (table := found.table).attrs["notes"][:0] = page.notes
    numbers = page.numbers.loc[found.lines, found.places].reset_index(drop=True)
    stored = {
        name: column
        for name, column in numbers.set_axis(table.columns, axis=1).items()
        if column.count() and table[name].str.contains("[.,]").any()
    }
    return Written(file, table, is_text=True, stored=stored)


def _unpacked(file: Path) -> bytes:
    """It is measured first, so that too large a file is refused without being held."""
    with gzip.open(file) as stream:
        while stream.read(1 << 22):
            limits.FILE.check(stream.tell(), f"Unpacked, {file.name}")
    return gzip.decompress(file.read_bytes())


def _parquet(content: bytes, name: str) -> pd.DataFrame:
    about = pyarrow.parquet.read_metadata(io.BytesIO(content))
    limits.check_table(about.num_rows, about.num_columns, name)
    parts = map(about.row_group, range(about.num_row_groups))
    limits.ARRAYS.check(sum(part.total_byte_size for part in parts), f"Unpacked, {name}")
    return as_pandas(pyarrow.parquet.read_table(io.BytesIO(content), use_pandas_metadata=True))
