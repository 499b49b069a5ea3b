"""Find the table in a grid of text cells, between a title above and notes below."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from fifa_dash.data.numerals import to_numbers
from fifa_dash.data.readings import without_gap_words
from fifa_dash.errors import InputError
from fifa_dash.phrasing import count

#: The header must stand within this many lines.
HEAD_ROWS = 60
NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)


def find_table(grid: pd.DataFrame, cell_counts: Mapping[int, int] | None = None) -> pd.DataFrame:
    """Cut the named columns out of `grid`, whose index holds line numbers.

    `cell_counts` gives the cells that the first lines of a text file really had.
    """
    grid = grid.apply(lambda column: column.str.strip())
    grid = grid[(grid != "").any(axis=1)]
    if len(grid) < 2:
        raise InputError("The file has no rows below its header. Give a table with rows.")
    start = _header_row(grid.head(HEAD_ROWS))
    header, body = grid.iloc[start], grid.iloc[start + 1 :]
    end, units = _end_of_rows(body, width=int((header != "").sum())), _lines_of_units(body)
    passed = {"above the header": start, "of units": units, "below the table": len(body) - end}
    body = body.iloc[units:end]
    while _ends_in_sums(body):
        body, passed["below the table"] = body.iloc[:-1], passed["below the table"] + 1
    # Exports that were pasted together keep their headers.
    alike = body[body[header.str.len().idxmax()] == header[header.str.len().idxmax()]]
    if len(repeats := alike.index[(alike == header).all(axis=1)]) and len(header) > 1:
        body, passed["with the header again"] = body.drop(repeats), len(repeats)
    notes = [
        f"Passed over {count(size, 'line')} {where}." for where, size in passed.items() if size
    ]
    if cell_counts:
        _check_widths(body, cell_counts.get(grid.index[start]))
    used = (header != "") | (body != "").any()
    table = body.loc[:, used].set_axis(unique_names(header[used]), axis=1).reset_index(drop=True)
    table.attrs["notes"] = notes
    return table


def unique_names(header: Iterable[object]) -> list[str]:
    """Name the unnamed columns by position, and number the repeats of a name."""
    given = [str(name) or f"column {place}" for place, name in enumerate(header, 1)]
    taken, seen = set(given), Counter[str]()
    for place, name in enumerate(given):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            given[place] = f"{name} ({seen[name]})"
    return given


def _header_row(head: pd.DataFrame) -> int:
    """The first row as wide as the table. An index column has no name, so that cell may lack."""
    filled = (head != "").to_numpy()
    filled = filled[:, filled.any(axis=0)]
    widths = filled.sum(axis=1)
    full = (widths + ~filled[:, 0] >= np.median(widths[len(widths) // 2 :])) & (widths > 1)
    row = int(full.argmax())
    # A header with unnamed columns is narrower than the rows below it.
    if row and _numbers_in(head.iloc[row]) and widths[row - 1] > widths[row] / 2:
        return row - 1
    return row


def _lines_of_units(body: pd.DataFrame) -> int:
    """A first line with no number in it, whose words stand above columns of numbers."""
    first, below = body.iloc[0], body.iloc[1:HEAD_ROWS]
    if len(below) < 5 or first.str.match(r"[-+(]?[\d.,]*\d").any():
        return 0
    worded = first.index[without_gap_words(first).notna()]
    are_numbers = [below[name].str.fullmatch(NUMBER.pattern).mean() > 0.8 for name in worded]
    return int(any(are_numbers))


def _end_of_rows(body: pd.DataFrame, width: int) -> int:
    """Step back over notes, which are narrow and hold no number, and over a line of totals."""
    end = len(body)
    while end > 1:
        cells = [cell for cell in body.iloc[end - 1] if cell]
        note = len(cells) <= width / 2 and not _numbers_in(cells)
        total = TOTAL.fullmatch(cells[0]) and (body.iloc[:end] == cells[0]).to_numpy().sum() == 1
        if not (note or total):
            break
        end -= 1
    return end


def _ends_in_sums(body: pd.DataFrame) -> bool:
    """A line of totals is known by its numbers, whatever its label and its language."""
    if len(body) <= 10:
        return False
    last, glance = body.iloc[-1], body.iloc[:-1].head(HEAD_ROWS)
    for mark in ".,":
        totals = to_numbers(last, mark).dropna().abs().nlargest(3)
        for name, total in totals.items():
            if total > 2 * to_numbers(glance[name], mark).abs().max():
                values = to_numbers(body[name].iloc[:-1], mark)
                if (
                    np.isclose(abs(values.sum()), total, rtol=1e-4)
                    and values.abs().max() < total / 2
                ):
                    return True
    return False


def _check_widths(body: pd.DataFrame, width: int | None) -> None:
    """A row with more cells than the header has shifted values, so it cannot be trusted."""
    if width is not None and (spill := (body.iloc[:, width:] != "").any(axis=1)).any():
        raise InputError(
            f"Line {spill.idxmax():,} has more cells than the header's {width}. "
            "Put quotes around values that hold the separator, name every column, "
            f"or move the header into the first {HEAD_ROWS} lines."
        )


def _numbers_in(cells: Iterable[str]) -> bool:
    return any(NUMBER.fullmatch(cell) for cell in cells)
