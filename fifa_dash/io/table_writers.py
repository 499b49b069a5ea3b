"""Write tables as CSV, xlsx or Parquet, such that no cell can run as a spreadsheet formula."""

import codecs
import csv
import io
import traceback
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from tempfile import gettempdir
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import xlsxwriter
from pandas.api import types
from xlsxwriter.exceptions import FileCreateError

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import (
    TABLE_SUFFIXES,
    PathLike,
    atomic_write,
    check_not_input,
    temporary_path,
)
from fifa_dash.io.arrow import fits_as_nested
from fifa_dash.io.numbers import INTEGER_LIMIT
from fifa_dash.io.parsing import TYPE_SAMPLE_SIZE

#: Excel's own limits on a sheet, less the header.
_MAX_ROWS, _MAX_COLUMNS = 1_048_575, 16_384
#: Rows become Python objects in batches, which bounds the memory and paces the progress reports.
_BATCH = 2_000
#: Column widths in characters. Longer text wraps, and a sheet of two columns has room for prose.
_FLOAT_WIDTH, _DATE_WIDTH, _MAX_WIDTH, _MAX_PROSE_WIDTH = 12, 20, 50, 110
#: A title needs extra room for the filter button.
_PADDING, _TITLE_PADDING = 2, 4
#: Python's dates end with the year 9999, and a time zone can shift a time of this day past it.
_LAST_DAY = np.datetime64("9999-12-31")
_FORMULA_START = "(?:[\t\r\n]|\\s*[-=+@\uff1d\uff0b\uff0d\uff20])"
#: Signs alone, or a signed number and some words, can neither call a function nor refer to a cell.
_HARMLESS = (
    r"[-+]+|[-+][.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
    r"(?: ?%|[A-Za-z°µ]+| [A-Za-z°µ][A-Za-z0-9°µ²³ /]*)?"
)
#: Our CSV files start with a byte-order mark and a quote. Excel quotes only where it must.
_OUR_START = codecs.BOM_UTF8 + b'"'


def write_rows(table: pd.DataFrame, path: PathLike, read: Iterable[Path]) -> None:
    write_by_suffix(table, check_not_input(path, TABLE_SUFFIXES, read), "Rows")


def write_table(
    table: pd.DataFrame, stream: BinaryIO, separator: str = ",", decimal: str = "."
) -> None:
    table = _writable(table)
    for name, column in table.items():
        if not (types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column)):
            table[name] = _escape_formulas(column.astype("str"))
    table.columns = _escape_formulas(table.columns.to_series().astype("str"))
    # The byte-order mark tells Excel that this is UTF-8.
    table.to_csv(
        stream,
        sep=separator,
        decimal=decimal,
        index=False,
        encoding="utf-8-sig",
        quoting=csv.QUOTE_NONNUMERIC,
    )


def write_by_suffix(table: pd.DataFrame, path: Path, sheet: str, *marks: str) -> None:
    """Write in the format of the path's suffix. `marks` are a CSV's separator and decimal mark."""
    with atomic_write(path) as stream:
        if (ending := path.suffix.lower()) == ".csv":
            write_table(table, stream, *marks)
        elif ending == ".xlsx":
            write_sheets({sheet: table}, stream)
        else:
            mixed = [n for n in table if table[n].dtype == object and not fits_as_nested(table[n])]
            table.astype(dict.fromkeys(mixed, "str")).to_parquet(stream, index=False)


def _escape_formulas(cells: pd.Series) -> pd.Series:
    """Prefix formulas with an apostrophe. One that already has it gets a second, to round-trip."""
    could_run = cells.str.match(f"'*{_FORMULA_START}") & ~cells.str.fullmatch(f"(?:{_HARMLESS})")
    return cells.mask(could_run, "'" + cells)


def unescape_formulas(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(f"'+{_FORMULA_START}"), cells.str.slice(1))


def may_be_escaped(content: bytes) -> bool:
    """Whether a CSV file looks like ours. In any other, an apostrophe belongs to its cell."""
    return content.startswith(_OUR_START) and b"\"'" in content


def _writable(table: pd.DataFrame) -> pd.DataFrame:
    """Convert the cells that pandas would shorten, or could not write."""
    table = table.copy(deep=False)
    for index, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "m":
            table.isetitem(index, column.map(str, na_action="ignore"))
        elif column.dtype.kind == "M" and column.dt.tz is not None:
            utc = column.dt.tz_convert(None).astype("datetime64[us]")
            if (is_late := utc >= _LAST_DAY).any():
                others = column.mask(is_late).astype(object)
                table.isetitem(index, others.mask(is_late, utc.astype("str") + "+00:00"))
        elif column.dtype == object and types.infer_dtype(column) == "mixed":
            # NumPy would abbreviate a long array, and round its numbers.
            cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in column]
            table.isetitem(index, pd.Series(cells, column.index, object))
    return table


def check_fits_sheet(rows: pd.DataFrame) -> pd.DataFrame:
    if len(rows) > _MAX_ROWS or rows.shape[1] > _MAX_COLUMNS:
        size = f"{count(len(rows), 'row')} of {count(rows.shape[1], 'column')}"
        raise InputError(f"A sheet cannot hold {size}. Export the rows as CSV.")
    return rows


def write_sheets(
    sheets: dict[str, pd.DataFrame], stream: BinaryIO, progress: Progress = silent
) -> None:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    options |= {"remove_timezone": True, "use_zip64": True}
    # After a failure XlsxWriter leaves its scratch files behind, and its zip file open. So the
    # scratch files go in a temporary folder, and the zip file is built in memory.
    with temporary_path(Path(gettempdir())) as scratch, ExitStack() as open_files:
        scratch.mkdir(0o700)
        book = xlsxwriter.Workbook(packed := io.BytesIO(), options | {"tmpdir": scratch})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            open_files.callback(_close_scratch_file, sheet)
            _write_sheet(book, sheet, _writable(check_fits_sheet(table)), progress)
        try:
            book.close()
        except FileCreateError as error:
            # This closes the zip file now, while its buffer is still open.
            traceback.clear_frames((cause := error.args[0]).__traceback__)
            raise cause from None
    stream.write(packed.getbuffer())


def _close_scratch_file(sheet: Any) -> None:
    with suppress(OSError):
        sheet.row_data_fh.close()


def _write_sheet(book: Any, sheet: Any, table: pd.DataFrame, progress: Progress) -> None:
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    heading = book.add_format({"bold": True, "bottom": 1})
    limit = _MAX_WIDTH if table.shape[1] > 2 else _MAX_PROSE_WIDTH
    for index, (title, column) in enumerate(table.items()):
        width = max(len(str(title)) + _TITLE_PADDING, _content_width(column))
        sheet.set_column(index, index, min(width, limit), wrapped if width > limit else None)
        sheet.write_string(0, index, str(title), heading)
    sheet.freeze_panes(1, 0)
    if table.shape[1] > 2:
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for start in range(0, len(table), _BATCH):
        progress(f"Writing the sheet {sheet.name}: row {start + 1:,} of {len(table):,}")
        batch = table.iloc[start : start + _BATCH]
        for (row, index), cell in np.ndenumerate(batch.astype(object).where(batch.notna(), None)):
            _write_cell(sheet, 1 + start + row, index, cell)


def _content_width(column: pd.Series) -> float:
    if types.is_float_dtype(column):
        return _FLOAT_WIDTH
    longest = np.nan_to_num(column.head(TYPE_SAMPLE_SIZE).astype("str").str.len().max())
    return max(longest + _PADDING, _DATE_WIDTH if column.dtype.kind == "M" else 0)


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    """Write a cell by its type, since `sheet.write` would turn text into formulas and links."""
    limit = INTEGER_LIMIT if isinstance(cell, int) else np.inf  # A longer id goes as text.
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, float | int) and abs(cell) < limit:
        sheet.write_number(row, column, cell)
    elif isinstance(cell, date) and 1900 <= cell.year <= 9999:  # Excel has no other dates.
        sheet.write_datetime(row, column, cell)
    elif cell is not None and (text := str(cell)):
        sheet.write_string(row, column, text)
