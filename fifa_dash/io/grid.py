"""Find the table in a grid of text cells: its header, its lines of units and its footer."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.io.parsing import mask_missing
from fifa_dash.io.summaries import summary_lines
from fifa_dash.io.units import header_unit

#: The lines that are searched for the header. They leave room for a long title block.
HEAD_LINES = 60
#: An export of plant data may have a line of descriptions as well as one of units.
_MAX_UNIT_LINES = 2
#: A line of units stands above a numeric column. A column counts as one if it has at least this
#: many rows and more than this share of numbers, which leaves room for status messages.
_MIN_ROWS_BELOW, _NUMERIC_SHARE = 5, 0.8
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
#: Units that start with a digit: 1/min, 10^3 m3, 1000 t, 0.1 mm, 0-100, and the 1 of a ratio.
_UNIT_WITH_NUMBER = (
    r"\(?(1|0 ?(-|\.\.+) ?10*|10*\s?/\s?[^\d\s].*|10[\^*²³⁶⁹⁻].*|(0[.,]0*1|10+) [^\d\s].*)\)?"
)


def find_table(
    grid: pd.DataFrame, widths: Mapping[int, int], notes: list[str]
) -> tuple[pd.DataFrame, tuple[pd.Index, pd.Index]]:
    """Return the table in `grid`, and the grid's labels for its rows and columns.

    The grid is indexed by line number, as are the `widths` that a text file's lines really had.
    The table's `attrs` hold the header's units, and the `notes` plus those on skipped lines.
    """
    grid = grid.apply(lambda column: column.str.strip())
    if not (is_filled := (grid != "").any(axis=1)).all():
        grid = grid[is_filled]
    if len(grid) < 2:
        raise InputError("The file has no rows below its header. Give a table with rows.")
    start = _header_position(grid.head(HEAD_LINES))
    header, body = grid.iloc[start], grid.iloc[start + 1 :]
    units = [body.iloc[line] for line in range(_count_unit_lines(body))]
    end = _footnotes_start(body, header)
    skipped = Counter({"above the header": start, "of units": len(units)})
    body, skipped["below the table"] = body.iloc[len(units) : end], len(body) - end
    # Exports that were pasted together repeat their headers.
    for line in [header, *units] if len(header) > 1 else []:
        alike = body[body[line.str.len().idxmax()] == line[line.str.len().idxmax()]]
        if len(repeats := alike.index[(alike == line).all(axis=1)]):
            body = body.drop(repeats)
            skipped["with the header again"] += len(repeats)
    footer, totals = summary_lines(body)
    if len(footer) or len(totals):
        body = body.drop(footer.union(totals))
        end = _footnotes_start(body, header)  # The footer may have had a heading.
        skipped["below the table"] += len(footer) + len(body) - end
        body, skipped["of totals"] = body.iloc[:end], len(totals)
    _check_widths(body, widths.get(header.name))
    used = header.index[[bool(name) or (body[key] != "").any() for key, name in header.items()]]
    table = body[used].set_axis(unique_names(header[used]), axis=1).reset_index(drop=True)
    passed = [f"Passed over {count(n, 'line')} {where}." for where, n in skipped.items() if n]
    table.attrs["notes"] = notes + passed
    if units:
        # Of a line of descriptions and one of units, the units are the shorter.
        shortest = min((line[used] for line in units), key=lambda line: line.str.len().sum())
        table.attrs["units"] = dict(zip(table, map(header_unit, shortest), strict=True))
    return table, (body.index, used)


def unique_names(header: Iterable[object]) -> list[str]:
    """Name the unnamed columns by position, and number the repeats of a name."""
    given = [str(name) or f"column {number}" for number, name in enumerate(header, 1)]
    taken, seen = set(given), Counter[str]()
    for index, name in enumerate(given):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            given[index] = f"{name} ({seen[name]})"
    return given


def _header_position(head: pd.DataFrame) -> int:
    """Find the first line as wide as the table. Its first cell may be empty, above an index."""
    filled = (head != "").to_numpy()
    filled = filled[:, filled.any(axis=0)]
    widths = filled.sum(axis=1)
    is_full = (widths + ~filled[:, 0] >= np.median(widths[len(widths) // 2 :])) & (widths > 1)
    line = int(is_full.argmax())
    # A header with unnamed columns is narrower than the rows below it.
    is_data = any(map(_NUMBER.fullmatch, head.iloc[line]))
    return line - 1 if line and is_data and widths[line - 1] > widths[line] / 2 else line


def _count_unit_lines(body: pd.DataFrame) -> int:
    for position in range(_MAX_UNIT_LINES):
        below = body.iloc[position + 1 : HEAD_LINES]
        if len(below) < _MIN_ROWS_BELOW or not _is_unit_line(body.iloc[position], below):
            return position
    return _MAX_UNIT_LINES


def _is_unit_line(line: pd.Series, below: pd.DataFrame) -> bool:
    """Whether the line holds no number, and has text above a column of numbers."""
    if (line.str.match(r"[-+(]?[\d.,]*\d") & ~line.str.fullmatch(_UNIT_WITH_NUMBER)).any():
        return False
    filled = mask_missing(line).dropna()
    texts = filled[filled != "1"]
    # A 1 is a value, unless it stands among units.
    if len(texts) < len(filled) and texts.nunique() < 2:
        return False
    if not any(_are_plain_numbers(below[column]) for column in texts.index):
        return False
    # A data row of "Bad Input" shares that text or a category with other rows, or has a similar id.
    others = below[(below != line).any(axis=1)]
    for column, cell in filled.items():
        similar = re.compile(re.sub(r"\d+", r"\\d+", re.escape(cell)))
        if (cell != "1" or column == line.index[0]) and others[column].map(similar.fullmatch).any():
            return False
    return True


def _are_plain_numbers(cells: pd.Series) -> bool:
    is_number = mask_missing(cells).dropna().str.fullmatch(rf"{_NUMBER.pattern}|\d+:\d\d")
    return bool(is_number.mean() > _NUMERIC_SHARE)


def _footnotes_start(body: pd.DataFrame, header: pd.Series) -> int:
    """Find where the trailing lines start that are at most half full and hold no number."""
    width = (header != "").sum()
    for end in range(len(body), 1, -1):
        cells = [cell for cell in body.iloc[end - 1] if cell]
        if len(cells) > width / 2 or any(map(_NUMBER.fullmatch, cells)):
            return end
    return min(len(body), 1)


def _check_widths(body: pd.DataFrame, width: int | None) -> None:
    """Refuse a row with more cells than the header, since its values have shifted."""
    if width is not None and (is_too_wide := (body.iloc[:, width:] != "").any(axis=1)).any():
        raise InputError(
            f"Line {is_too_wide.idxmax():,} has more cells than the header's {width}. "
            "Put quotes around values that hold the separator, name every column, "
            f"or move the header into the first {HEAD_LINES} lines."
        )
