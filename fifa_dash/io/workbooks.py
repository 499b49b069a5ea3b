"""A workbook's sheets as grids of text cells."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
#: A sheet with no more lines than this is a cover, if another has more.
COVER_LINES = 30


@dataclass(frozen=True, eq=False)
class Sheet:
    #: Its index holds the line numbers.
    grid: pd.DataFrame
    #: The cells that are stored as numbers, and so are written here with a point. Gaps elsewhere.
    numbers: pd.DataFrame
    notes: list[str]


def read_sheet(content: bytes, file: str, name: str | None) -> Sheet:
    with _opened(content, file) as book:
        if name is not None and name not in book.sheet_names:
            raise InputError(
                f"There is no sheet {name!r}. The sheets are {names(book.sheet_names)}."
            )
        page = _likeliest(book) if name is None else _page(book, name)
        if not (rows := page.to_python(skip_empty_area=False)):
            raise InputError(
                "The sheet is empty.",
                "Choose one with a table, with sheet= (--sheet).",
                option="sheet",
            )
        is_chosen = name is None and len(book.sheet_names) > 1
        merged = []
        with suppress(CalamineError):
            merged = page.merged_cell_ranges
    # A cell that is merged down a block of rows holds for each of them.
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
    cells = [[_text(cell) for cell in row] for row in rows]
    numbers = [[cell if type(cell) in (float, int) else np.nan for cell in row] for row in rows]
    lines = range(1, len(rows) + 1)
    return Sheet(
        pd.DataFrame(cells, lines, dtype="str"),
        pd.DataFrame(np.array(numbers, float), lines),
        [f"Took the sheet {page.name!r}."] * is_chosen,
    )


def sheet_names(file: Path) -> list[str]:
    """Empty for any file but a workbook that can be opened. Reading it tells what is wrong."""
    if file.suffix.lower() in WORKBOOKS:
        with (
            suppress(ValueError, OSError, CalamineError, zipfile.BadZipFile),
            _opened(file.read_bytes(), file.name) as book,
        ):
            return book.sheet_names
    return []


def likeliest_sheet(file: Path) -> str | None:
    with (
        suppress(ValueError, OSError, CalamineError),
        _opened(file.read_bytes(), file.name) as book,
    ):
        return _likeliest(book).name
    return None


@contextmanager
def _opened(content: bytes, file: str) -> Iterator[CalamineWorkbook]:
    if zipfile.is_zipfile(io.BytesIO(content)) and content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_unpacked(archive, limits.FILE, file)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        yield book


def _likeliest(book: CalamineWorkbook) -> CalamineSheet:
    short = []
    for name in book.sheet_names:
        if (page := _page(book, name)).height > COVER_LINES:
            return page
        short.append(page)
    return max(short, key=lambda page: page.height > 0)


def _page(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        try:
            page = book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:
            page = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise InputError(limits.SHEET.refusal(f"The sheet {name!r}")) from error
    limits.SHEET.check(page.total_height * page.total_width, f"The sheet {name!r}")
    return page


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        # With its days, so that it cannot be taken for a time of day.
        return str(pd.Timedelta(cell).round("ms"))
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
