"""Read a sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.io.grid import find_table

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
#: A sheet with at most this many lines is taken for a cover page, if another has more.
_MAX_COVER_LINES = 30
_READ_ERRORS = (ValueError, OSError, CalamineError, zipfile.BadZipFile)


def read_sheet(
    content: bytes, file: str, name: str | None
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Return a sheet's table as text, and its numeric cells for `files.RawTable.stored`."""
    with _opened(content, file) as book:
        sheets = book.sheet_names
        if name is not None and name not in sheets:
            raise InputError(f"There is no sheet {name!r}. The sheets are {names(sheets)}.")
        sheet = _default_sheet(book) if name is None else _load_sheet(book, name)
        if not (rows := sheet.to_python(skip_empty_area=False)):
            remedy = "Choose one with a table, with sheet= (--sheet)."
            raise InputError("The sheet is empty.", remedy, option="sheet")
        notes = [f"Took the sheet {sheet.name!r}."] if name is None and len(sheets) > 1 else []
        merged = []
        with suppress(CalamineError):
            merged = sheet.merged_cell_ranges
    # A cell that is merged vertically applies to each of its rows.
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
    lines = range(1, len(rows) + 1)
    grid = pd.DataFrame([[_text(cell) for cell in row] for row in rows], lines, dtype="str")
    values = np.array([[x if type(x) in (float, int) else np.nan for x in r] for r in rows], float)
    del rows, sheet  # They take far more memory than the grid.
    table, labels = find_table(grid, {}, notes)
    numbers = pd.DataFrame(values, lines).loc[labels].reset_index(drop=True)
    return table, {
        title: column
        for title, column in numbers.set_axis(table.columns, axis=1).items()
        if column.count() and table[title].str.contains("[.,]").any()
    }


def sheet_names(file: Path) -> list[str]:
    """Return the names of the sheets, or [] unless the file is a workbook that can be opened."""
    if file.suffix.lower() in WORKBOOK_SUFFIXES:
        # The error is reported when the table is read.
        with suppress(*_READ_ERRORS), _opened(file.read_bytes(), file.name) as book:
            return book.sheet_names
    return []


def default_sheet_name(file: Path) -> str | None:
    with suppress(*_READ_ERRORS), _opened(file.read_bytes(), file.name) as book:
        return _default_sheet(book).name
    return None


def _opened(content: bytes, file: str) -> CalamineWorkbook:
    if zipfile.is_zipfile(io.BytesIO(content)) and content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_unpacked(archive, limits.FILE, file)
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _default_sheet(book: CalamineWorkbook) -> CalamineSheet:
    """Return the first sheet that is longer than a cover page, or else the first with any cell."""
    short = []
    for name in book.sheet_names:
        if (sheet := _load_sheet(book, name)).height > _MAX_COVER_LINES:
            return sheet
        short.append(sheet)
    return max(short, key=lambda sheet: sheet.height > 0)


def _load_sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise InputError(limits.SHEET.refusal(f"The sheet {name!r}")) from error
    limits.SHEET.check(sheet.total_height * sheet.total_width, f"The sheet {name!r}")
    return sheet


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        # pandas writes "0 days" before it, so that it cannot be taken for a time of day.
        return str(pd.Timedelta(cell).round("ms"))
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
