"""Find the table in a grid of text cells, between a title above and notes below."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.io.parsing import without_gap_words
from fifa_dash.io.summaries import summary_lines
from fifa_dash.io.units import stated_unit

#: The header must stand within this many lines.
HEAD_ROWS = 60
NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
#: A historian may write a line of descriptions as well as one of units.
MOST_UNIT_LINES = 2
#: Such as 1/min, 10^3 m3, 1000 t, 0.1 mm and 0-100, and the 1 of a ratio.
UNIT_WITH_NUMBER = (
    r"\(?(1|0 ?(-|\.\.+) ?10*|10*\s?/\s?[^\d\s].*|10[\^*²³⁶⁹⁻].*|(0[.,]0*1|10+) [^\d\s].*)\)?"
)


@dataclass(frozen=True, eq=False)
class Found:
    #: Its `attrs` hold the notes, and the units that a line below the header states.
    table: pd.DataFrame
    #: The grid's labels for its rows and its columns.
    lines: pd.Index
    places: pd.Index


def find_table(grid: pd.DataFrame, cell_counts: Mapping[int, int] | None = None) -> Found:
    """Cut the named columns out of `grid`, whose index holds line numbers.

    `cell_counts` gives the cells that the first lines of a text file really had.
    """
    grid = grid.apply(lambda column: column.str.strip())
    if not (is_filled := (grid != "").any(axis=1)).all():
        grid = grid[is_filled]
    if len(grid) < 2:
        raise InputError("The file has no rows below its header. Give a table with rows.")
    start = _header_row(grid.head(HEAD_ROWS))
    header, body = grid.iloc[start], grid.iloc[start + 1 :]
    width, units = int((header != "").sum()), body.iloc[: _lines_of_units(body)]
    end = _end_of_rows(body, width)
    passed = {"above the header": start, "of units": len(units), "below the table": len(body) - end}
    body = body.iloc[len(units) : end]
    # Exports that were pasted together keep their headers.
    for _, line in [(None, header), *units.iterrows()] if len(header) > 1 else ():
        alike = body[body[line.str.len().idxmax()] == line[line.str.len().idxmax()]]
        if len(repeats := alike.index[(alike == line).all(axis=1)]):
            body = body.drop(repeats)
            passed["with the header again"] = passed.get("with the header again", 0) + len(repeats)
    below, among = summary_lines(body)
    if len(below) or len(among):
        body = body.drop(below.union(among))
        # The block may have a heading.
        end = _end_of_rows(body, width)
        passed["below the table"] += len(below) + len(body) - end
        body, passed["of totals"] = body.iloc[:end], len(among)
    if cell_counts:
        _check_widths(body, cell_counts.get(grid.index[start]))
    used = header.index[[bool(name) or (body[place] != "").any() for place, name in header.items()]]
    table = body[used].set_axis(unique_names(header[used]), axis=1).reset_index(drop=True)
    table.attrs["notes"] = [
        f"Passed over {count(size, 'line')} {where}." for where, size in passed.items() if size
    ]
    if len(units):
        # Of a line of descriptions and one of units, the units are the shorter.
        stated = min((line[used] for _, line in units.iterrows()), key=lambda s: s.str.len().sum())
        table.attrs["units"] = dict(zip(table, map(stated_unit, stated), strict=True))
    return Found(table, body.index, used)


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
    """First lines with no number in them, whose words stand above columns of numbers."""
    for size in range(MOST_UNIT_LINES):
        if len(below := body.iloc[size + 1 : HEAD_ROWS]) < 5:
            return size
        line = body.iloc[size]
        if (line.str.match(r"[-+(]?[\d.,]*\d") & ~line.str.fullmatch(UNIT_WITH_NUMBER)).any():
            return size
        worded = line.index[without_gap_words(line).notna() & (line != "1")]
        # A 1 is a value, unless it stands among units.
        if (line == "1").any() and line[worded].nunique() < 2:
            return size
        if not any(_are_plain_numbers(below[place]) for place in worded):
            return size
        if _is_like_a_row(line, below[(below != line).any(axis=1)]):
            return size
    return MOST_UNIT_LINES


def _is_like_a_row(line: pd.Series, rows: pd.DataFrame) -> bool:
    """A row of "Bad Input" shares that word or its grade with others, or has an id like theirs."""
    for place, cell in without_gap_words(line).dropna().items():
        form = re.sub(r"\d+", r"\\d+", re.escape(cell))
        if (cell != "1" or place == line.index[0]) and rows[place].map(
            re.compile(form).fullmatch
        ).any():
            return True
    return False


def _are_plain_numbers(cells: pd.Series) -> bool:
    cells = without_gap_words(cells).dropna()
    return bool(len(cells) and cells.str.fullmatch(rf"{NUMBER.pattern}|\d+:\d\d").mean() > 0.8)


def _end_of_rows(body: pd.DataFrame, width: int) -> int:
    """Step back over notes, which are narrow and hold no number."""
    end = len(body)
    while end > 1:
        cells = [cell for cell in body.iloc[end - 1] if cell]
        if len(cells) > width / 2 or _numbers_in(cells):
            break
        end -= 1
    return end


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
