"""The one reader behind every entry point."""

import csv
import gzip
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError

from fifa_dash import limits
from fifa_dash.data.cells import are_numbers, to_numbers, type_columns
from fifa_dash.data.grid import HEAD_ROWS, find_table
from fifa_dash.data.workbooks import WORKBOOKS, read_sheet
from fifa_dash.errors import InputError, check_choice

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
    #: The mark that this kind of file has, unless the user says otherwise.
    usual_decimal: str | None = None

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
            return table.assign(**{name: to_numbers(table[name], decimal) for name in texts})
        with _faults_told(self.file):
            dayfirst = dayfirst if self.dayfirst is None else self.dayfirst
            return type_columns(table, decimal, dayfirst, only, self.usual_decimal)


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
        raise InputError(f"There is no file at {file}. Check the name and the folder.") from None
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
        page = read_sheet(content, file.name, sheet)
        (table := find_table(page.grid)).attrs["notes"][:0] = page.notes
        return Written(file, table, is_text=True, usual_decimal="." if page.has_points else None)
    limits.ROWS.check(content.count(b"\n"), file.name)
    text, notes = _decode(content)
    if suffix in {".json", ".jsonl", ".ndjson"}:
        return Written(file, _json(text))
    text, separator = _separator(text)
    del content
    (table := find_table(*_text_grid(text, separator))).attrs["notes"][:0] = notes
    return Written(file, table, True, separator, usual_decimal="." if separator == "," else None)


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
    return pd.read_parquet(io.BytesIO(content))


def _json(text: str) -> pd.DataFrame:
    """A list of records, or one on each line."""
    if text.lstrip().startswith("["):
        return _records(json.loads(text))
    # In parts, since records take ten times the room of their columns.
    lines, parts = (each[0] for each in re.finditer(r"\S[^\r\n]*", text)), []
    while records := json.loads(f"[{','.join(islice(lines, 10_000))}]"):
        parts.append(_records(records))
    return pd.concat(parts, ignore_index=True).infer_objects()


def _records(records: list[object]) -> pd.DataFrame:
    if not all(isinstance(each, dict) for each in records):
        raise ValueError("each row must be an object with named values")
    table = pd.DataFrame(records)
    # pandas writes one object of columns unless it is told otherwise.
    if len(table) == 1 and all(isinstance(each, dict) for each in table.iloc[0]):
        return pd.DataFrame(table.iloc[0].to_dict()).reset_index(drop=True)
    return table


def _decode(content: bytes) -> tuple[str, list[str]]:
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    note = "Read the text as Windows-1252. If letters look wrong, save it as CSV UTF-8."
    return text, [note] * (match.encoding == "cp1252")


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
    limits.check_table(text.count("\n"), len(columns))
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
    if len(lines) < text.count("\n"):
        _check_quotes(grid, separator)
    counts = dict.fromkeys(lines[:HEAD_ROWS], len(columns))
    return grid, counts | {line: len(cells) for line, cells in uneven.items()}


def _check_quotes(grid: pd.DataFrame, separator: str) -> None:
    """A stray quote takes all up to the next one for a single cell, rows included."""
    for _, cells in grid.items():
        long = cells[cells.str.contains("\n", regex=False)]
        if len(
            swallowing := long.index[
                long.str.count(re.escape(separator)) >= max(grid.shape[1] - 1, 3)
            ]
        ):
            raise InputError(
                f"Line {swallowing[0]:,} opens a quote that takes in other rows. Remove it."
            )
