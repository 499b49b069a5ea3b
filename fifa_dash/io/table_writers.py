"""The workbook, and the rows as CSV. No cell of the user's may become a formula."""

from __future__ import annotations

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
from fifa_dash._utils.writing import TABLE_ENDINGS, PathLike, drafting, replacing, unread_path
from fifa_dash.io.arrow import fits_as_nested
from fifa_dash.io.escaping import escaped

#: Excel's own limits on a sheet.
MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
BATCH = 2_000
#: Python's dates end with the year 9999, which a zone can carry a time past.
LAST_DAY = np.datetime64("9999-12-31")


def write_table(
    table: pd.DataFrame, stream: BinaryIO, separator: str = ",", decimal: str = "."
) -> None:
    table = _writable(table)
    for name, column in table.items():
        if not (types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column)):
            table[name] = escaped(column.astype("str"))
    table.columns = escaped(table.columns.to_series().astype("str"))
    # The byte-order mark tells Excel that this is UTF-8.
    table.to_csv(
        stream,
        sep=separator,
        decimal=decimal,
        index=False,
        encoding="utf-8-sig",
        quoting=csv.QUOTE_NONNUMERIC,
    )


def write_any_table(table: pd.DataFrame, path: Path, sheet: str, *marks: str) -> None:
    """By the ending of the path. `marks` are a CSV's separator and decimal mark."""
    with replacing(path) as stream:
        if (ending := path.suffix.lower()) == ".csv":
            write_table(table, stream, *marks)
        elif ending == ".xlsx":
            write_sheets({sheet: table}, stream)
        else:
            mixed = [n for n in table if table[n].dtype == object and not fits_as_nested(table[n])]
            table.astype(dict.fromkeys(mixed, "str")).to_parquet(stream, index=False)


def _writable(table: pd.DataFrame) -> pd.DataFrame:
    """The table with text for the cells that pandas would shorten, or could not write."""
    table = table.copy(deep=False)
    for place, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "m":
            table.isetitem(place, column.map(str, na_action="ignore"))
        elif column.dtype.kind == "M" and column.dt.tz is not None:
            table.isetitem(place, _with_far_times_as_text(column))
        elif column.dtype == object and types.infer_dtype(column) == "mixed":
            table.isetitem(place, pd.Series(map(_unpacked, column), column.index, object))
    return table


def _with_far_times_as_text(times: pd.Series) -> pd.Series:
    in_utc = times.dt.tz_convert(None).astype("datetime64[us]")
    if not (is_far := in_utc >= LAST_DAY).any():
        return times
    return times.mask(is_far).astype(object).mask(is_far, in_utc.astype("str") + "+00:00")


def _unpacked(cell: object) -> object:
    """NumPy would print a long array in part, and its numbers rounded."""
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


def fitting_a_sheet(rows: pd.DataFrame) -> pd.DataFrame:
    if len(rows) > MOST_ROWS or rows.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"A sheet cannot hold {count(len(rows), 'row')} of {count(rows.shape[1], 'column')}. "
            "Export the rows as CSV."
        )
    return rows


def write_sheets(
    sheets: dict[str, pd.DataFrame], stream: BinaryIO, progress: Progress = silent
) -> None:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    options |= {"remove_timezone": True, "use_zip64": True}
    # After a failure XlsxWriter leaves its scratch files behind, and its zip file open. So they
    # get a folder that is removed, and the zip file is put together in memory.
    with drafting(Path(gettempdir())) as scratch, ExitStack() as open_files:
        scratch.mkdir(0o700)
        book = xlsxwriter.Workbook(packed := io.BytesIO(), options | {"tmpdir": scratch})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            open_files.callback(_close_scratch_file, sheet)
            _write_sheet(book, sheet, _writable(fitting_a_sheet(table)), progress)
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
    for place, (title, column) in enumerate(table.items()):
        is_float = types.is_float_dtype(column)
        longest = 10 if is_float else column.head(200).astype("str").str.len().max()
        width = max(
            len(str(title)) + 4, np.nan_to_num(longest) + 2, 20 * (column.dtype.kind == "M")
        )
        most = 50 if table.shape[1] > 2 else 110
        sheet.set_column(place, place, min(width, most), wrapped if width > most else None)
        sheet.write_string(0, place, str(title), heading)
    sheet.freeze_panes(1, 0)
    if table.shape[1] > 2:
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for start in range(0, len(table), BATCH):
        progress(f"Writing the sheet {sheet.name}: row {start + 1:,} of {len(table):,}")
        batch = table.iloc[start : start + BATCH]
        for row, cells in enumerate(
            batch.astype(object).where(batch.notna(), None).values, start + 1
        ):
            for place, cell in enumerate(cells):
                _write_cell(sheet, row, place, cell)


def _write_cell(sheet: Any, row: int, place: int, cell: object) -> None:
    """Never `sheet.write`, which makes formulas and links of text."""
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, place, cell)
    # Excel keeps 15 digits, so a longer id goes as text.
    elif isinstance(cell, float | int) and abs(cell) < (1e15 if isinstance(cell, int) else np.inf):
        sheet.write_number(row, place, cell)
    elif isinstance(cell, date) and 1900 <= cell.year <= 9999:
        sheet.write_datetime(row, place, cell)
    elif cell is not None and (text := str(cell)):
        sheet.write_string(row, place, text)


def write_rows(table: pd.DataFrame, path: PathLike, read: Iterable[Path]) -> None:
    write_any_table(table, unread_path(path, TABLE_ENDINGS, read), "Rows")
