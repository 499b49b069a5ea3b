"""The one reader behind every entry point."""

import csv
import gzip
import io
import os
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from fifa_dash.data.cells import type_columns
from fifa_dash.data.grid import HEAD_ROWS, find_table
from fifa_dash.errors import InputError, check_choice
from fifa_dash.phrasing import names

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
DAMAGE = (ValueError, EOFError, zlib.error, csv.Error, pa.ArrowException, CalamineError)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read CSV or TSV (gzipped too), a workbook, Parquet or JSON Lines.

    `sheet` names a workbook's sheet; the default is the first that holds anything. `decimal`
    ("." or ",") and `dayfirst` settle columns such as 1,234 and 01/02/2024 where nothing else
    in the file does. Lines that were passed over are listed in `table.attrs["notes"]`.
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

    def typed(
        self, decimal: str | None, dayfirst: bool | None = None, only: Collection[str] | None = None
    ) -> pd.DataFrame:
        """With `only`, the other columns stay text, and cannot be ambiguous."""
        if not self.is_text:
            return self.table
        with _faults_told(self.file):
            dayfirst = dayfirst if self.dayfirst is None else self.dayfirst
            decimal = self.decimal or decimal or ("." if self.separator in {None, ","} else None)
            return type_columns(self.table, decimal, dayfirst, only)


def read_written(path: str | os.PathLike[str], sheet: str | None = None) -> Written:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file; got a {type(path).__name__}.")
    with _faults_told(file := Path(path).expanduser()):
        return _read(file, sheet)


@contextmanager
def _faults_told(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file at {file}. Check the name and the folder.") from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{file} cannot be opened ({reason}). Give a table file.") from error
    except DAMAGE as error:
        raise InputError(
            f"{file.name} cannot be read as a table ({str(error).strip()[:200]}). "
            "Export it again as CSV, xlsx or Parquet."
        ) from error


def sheet_names(file: Path) -> list[str]:
    """Empty for any file but a workbook that can be opened."""
    try:
        if file.suffix.lower() not in WORKBOOKS:
            return []
        with CalamineWorkbook.from_path(file) as book:
            return book.sheet_names
    except (*DAMAGE, OSError):
        return []


def first_long_sheet(file: Path, fewest_rows: int) -> str | None:
    """A workbook often starts with a cover."""
    with suppress(*DAMAGE, OSError), CalamineWorkbook.from_path(file) as book:
        long = (
            name for name in book.sheet_names if book.get_sheet_by_name(name).height > fewest_rows
        )
        return next(long, None)
    return None


def _read(file: Path, sheet: str | None) -> Written:
    content, suffix = file.read_bytes(), file.suffix.lower()
    if suffix == ".gz":
        content, suffix = gzip.decompress(content), Path(file.stem).suffix.lower()
    if not content or content.isspace():
        raise InputError(f"{file.name} is empty. Give a table with a header and rows.")
    if suffix in {".parquet", ".pq"}:
        return Written(file, pd.read_parquet(io.BytesIO(content)))
    if suffix in WORKBOOKS:
        return Written(file, find_table(_sheet_grid(content, sheet)), is_text=True)
    text = _decode(content)
    if suffix in {".json", ".jsonl", ".ndjson"}:
        lines = not text.lstrip().startswith("[")
        table = pd.read_json(
            io.StringIO(text), lines=lines, dtype=False, convert_dates=False, precise_float=True
        )
        return Written(file, table)
    text, separator = _separator(text)
    return Written(file, find_table(*_text_grid(text, separator)), True, separator)


def _decode(content: bytes) -> str:
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return text


def _separator(text: str) -> tuple[str, str]:
    """The text without Excel's `sep=` line, and its separator."""
    if hint := re.match(r'"?sep=(.)"?\r?\n', text):
        return text[hint.end() :], hint[1]
    head = "\n".join(text[:200_000].splitlines()[:HEAD_ROWS])
    dialect = clevercsv.Sniffer().sniff(head, delimiters=[",", ";", "\t", "|"])
    return text, (dialect and dialect.delimiter) or ","


def _text_grid(text: str, separator: str) -> tuple[pd.DataFrame, dict[int, int]]:
    """Every line as a row of text cells, and the true cell count of lines of another width."""
    head = csv.reader(io.StringIO(text[:2_000_000], newline=""), delimiter=separator)
    widths = [len(cells) for cells in islice(head, HEAD_ROWS) if cells]
    columns = [str(index) for index in range(max(widths, key=lambda w: (widths.count(w), w)))]
    uneven: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = next(csv.reader([row.text], delimiter=separator, strict=True))
        return "skip"

    grid = pyarrow.csv.read_csv(
        io.BytesIO(text.encode()),
        # Only one thread can number the lines that it sets aside.
        pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    ).to_pandas()
    lines = pd.RangeIndex(1, len(grid) + len(uneven) + 1)
    grid = grid.set_axis(lines.difference(list(uneven))).set_axis(range(len(columns)), axis=1)
    if uneven:
        cells = [dict(enumerate(row)) for row in uneven.values()]
        extra = pd.DataFrame(cells, index=list(uneven), dtype="str")
        grid = pd.concat([grid, extra]).sort_index().fillna("")
    counts = dict.fromkeys(lines[:HEAD_ROWS], len(columns))
    return grid, counts | {line: len(cells) for line, cells in uneven.items()}


def _sheet_grid(content: bytes, sheet: str | None) -> pd.DataFrame:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is not None and sheet not in book.sheet_names:
        raise InputError(f"There is no sheet {sheet!r}. The sheets are {names(book.sheet_names)}.")
    for name in book.sheet_names if sheet is None else [sheet]:
        page = book.get_sheet_by_name(name, load_merged_cells=False)
        if rows := page.to_python(skip_empty_area=False):
            cells = [[_cell_text(cell) for cell in row] for row in rows]
            return pd.DataFrame(cells, index=range(1, len(rows) + 1), dtype="str")
    raise InputError("The sheet is empty. Choose one with a table, with sheet= (--sheet).")


def _cell_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
