"""From the bytes of a text file to a grid of cells, or to records."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.api import types
from pydantic_core import from_json

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash.io.arrow import LARGEST_EXACT, as_pandas
from fifa_dash.io.grid import HEAD_ROWS

#: Half of a surrogate pair is no character, so its escape is kept as text.
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>u[dD][89a-fA-F]\w\w))")


def json_table(text: str) -> pd.DataFrame:
    """A list of records, or one on each line."""
    text = _ESCAPE.sub(lambda match: "\\" + match[0] if match["lone"] else match[0], text)
    if text.lstrip().startswith("["):
        return _typed(_records(from_json(text)))
    # In parts, since records take ten times the room of their columns.
    lines, parts = re.finditer(r"\S[^\r\n]*", text), []
    while records := list(map(_record, islice(lines, 10_000))):
        parts.append(_records(records))
    return _typed(pd.concat(parts, ignore_index=True))


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    """Columns get their types, but long whole numbers never become floats."""
    typed = table.infer_objects()
    for name in table.columns[table.dtypes == np.dtype(object)]:
        if types.infer_dtype(table[name]) in {"integer", "integer-na", "mixed-integer-float"}:
            typed[name] = _numbers(table[name])
    return typed


def _numbers(cells: pd.Series) -> pd.Series:
    filled = cells.dropna()
    has_long = any(isinstance(cell, int) and abs(cell) >= LARGEST_EXACT for cell in filled)
    if not has_long or any(cell % 1 for cell in filled):
        return pd.to_numeric(cells)
    whole = [None if pd.isna(cell) else int(cell) for cell in cells]
    for kind in (pa.int64(), pa.uint64()):
        with suppress(OverflowError):
            return as_pandas(pa.table({"cells": pa.array(whole, kind)}))["cells"]
    return pd.Series(whole, dtype=object)


def _record(line: re.Match[str]) -> object:
    try:
        return from_json(line[0])
    except ValueError:
        number = len(line.string[: line.end()].splitlines())
        raise ValueError(f"line {number:,} is not one JSON record") from None


def _records(records: list[object]) -> pd.DataFrame:
    rows = [each for each in records if isinstance(each, dict)]
    if len(rows) < len(records):
        raise ValueError("each row must be an object with named values")
    table = pd.DataFrame(records)
    for name, column in table.items():
        # Or a gap, in this part or another, would make floats of them.
        if column.dtype.kind in "iuf" and column.astype(float).abs().max() >= LARGEST_EXACT:
            table[name] = pd.Series([each.get(name) for each in rows], dtype=object)
    # pandas writes one object of columns unless it is told otherwise.
    if len(table) == 1 and all(isinstance(each, dict) for each in table.iloc[0]):
        columns = {name: pd.Series(cells, dtype=object) for name, cells in rows[0].items()}
        return pd.DataFrame(columns).reset_index(drop=True)
    return table


def decoded(content: bytes) -> tuple[str, list[str]]:
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    note = "Read the text as Windows-1252. If letters look wrong, save it as CSV UTF-8."
    return text, [note] * (match.encoding == "cp1252")


def with_separator(text: str) -> tuple[str, str]:
    """The text without Excel's `sep=` line, and its separator."""
    import clevercsv

    if hint := re.match(r'"?sep=(.)"?\r?\n', text):
        return text[hint.end() :], hint[1]
    head = "\n".join(text[:200_000].splitlines()[:HEAD_ROWS])
    dialect = clevercsv.Sniffer().sniff(head, delimiters=[",", ";", "\t", "|"])
    return text, (dialect and dialect.delimiter) or ","


def text_grid(text: str, separator: str) -> tuple[pd.DataFrame, dict[int, int]]:
    """Every line as a row of text cells, and the true cell count of lines of another width."""
    head = csv.reader(io.StringIO(text[:2_000_000], newline=""), delimiter=separator)
    widths = [len(cells) for cells in islice(head, HEAD_ROWS) if cells]
    columns = [str(index) for index in range(max(widths, key=lambda w: (widths.count(w), w)))]
    limits.check_table(line_breaks := text.count("\n"), len(columns))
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
    if len(lines) < line_breaks:
        _check_quotes(grid, separator)
    counts = dict.fromkeys(lines[:HEAD_ROWS], len(columns))
    return grid, counts | {line: len(cells) for line, cells in uneven.items()}


def _check_quotes(grid: pd.DataFrame, separator: str) -> None:
    """A stray quote takes all up to the next one for a single cell, rows included."""
    for _, cells in grid.items():
        long = cells[cells.str.contains("\n", regex=False)]
        separators = long.str.count(re.escape(separator))
        if len(swallowing := long.index[separators >= max(grid.shape[1] - 1, 3)]):
            raise InputError(
                f"Line {swallowing[0]:,} opens a quote that takes in other rows. Remove it."
            )
