"""Decode a text file, and parse it as JSON records or as CSV."""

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
from fifa_dash.io.arrow import MAX_EXACT_INTEGER, as_pandas
from fifa_dash.io.grid import HEAD_LINES

#: A lone surrogate is no character, so its JSON escape is kept as text.
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>u[dD][89a-fA-F]\w\w))")
#: JSON Lines are parsed in batches, since records take ten times the memory of columns.
_JSON_BATCH = 10_000
#: The characters searched for the first lines. Sniffing the dialect is slow, so it gets fewer.
_HEAD_LENGTH, _SNIFF_LENGTH = 2_000_000, 200_000
#: Arrow fails on a row that is longer than its block, so the block is large.
_BLOCK_SIZE = 1 << 24
#: A multi-line cell with fewer separators than this is ordinary text, even in a narrow table.
_MIN_SEPARATORS = 3


def parse_json(text: str) -> pd.DataFrame:
    """Parse a JSON array of records, or JSON Lines."""
    text = _ESCAPE.sub(lambda match: "\\" + match[0] if match["lone"] else match[0], text)
    if text.lstrip().startswith("["):
        return _infer_dtypes(_to_frame(from_json(text)))
    lines, batches = re.finditer(r"\S[^\r\n]*", text), []
    while records := list(map(_parse_line, islice(lines, _JSON_BATCH))):
        batches.append(_to_frame(records))
    return _infer_dtypes(pd.concat(batches, ignore_index=True))


def _infer_dtypes(table: pd.DataFrame) -> pd.DataFrame:
    """Infer the dtypes, but never turn large integers into floats."""
    typed = table.infer_objects()
    for name in table.columns[table.dtypes == np.dtype(object)]:
        if types.infer_dtype(table[name]) in {"integer", "integer-na", "mixed-integer-float"}:
            typed[name] = _exact_numbers(table[name])
    return typed


def _exact_numbers(cells: pd.Series) -> pd.Series:
    filled = cells.dropna()
    has_large = any(isinstance(cell, int) and abs(cell) >= MAX_EXACT_INTEGER for cell in filled)
    if not has_large or any(cell % 1 for cell in filled):
        return pd.to_numeric(cells)
    integers = [None if pd.isna(cell) else int(cell) for cell in cells]
    for kind in (pa.int64(), pa.uint64()):
        with suppress(OverflowError):
            return as_pandas(pa.table({"cells": pa.array(integers, kind)}))["cells"]
    return pd.Series(integers, dtype=object)


def _parse_line(line: re.Match[str]) -> object:
    try:
        return from_json(line[0])
    except ValueError:
        number = len(line.string[: line.end()].splitlines())
        raise ValueError(f"line {number:,} is not one JSON record") from None


def _to_frame(records: list[object]) -> pd.DataFrame:
    rows = [each for each in records if isinstance(each, dict)]
    if len(rows) < len(records):
        raise ValueError("each row must be an object with named values")
    table = pd.DataFrame(records)
    for name, column in table.items():
        # A missing value, in this batch or another, would turn large integers into floats.
        if column.dtype.kind in "iuf" and column.astype(float).abs().max() >= MAX_EXACT_INTEGER:
            table[name] = pd.Series([each.get(name) for each in rows], dtype=object)
    # By default, pandas' to_json writes a single object with an entry per column.
    if len(table) == 1 and all(isinstance(each, dict) for each in table.iloc[0]):
        columns = {name: pd.Series(cells, dtype=object) for name, cells in rows[0].items()}
        return pd.DataFrame(columns).reset_index(drop=True)
    return table


def decode(content: bytes) -> tuple[str, list[str]]:
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    note = "Read the text as Windows-1252. If letters look wrong, save it as CSV UTF-8."
    return text, [note] if match.encoding == "cp1252" else []


def sniff_separator(text: str) -> tuple[str, str]:
    """Return the text without Excel's `sep=` line, and the separator of its CSV dialect."""
    import clevercsv

    if hint := re.match(r'"?sep=(.)"?\r?\n', text):
        return text[hint.end() :], hint[1]
    head = "\n".join(text[:_SNIFF_LENGTH].splitlines()[:HEAD_LINES])
    dialect = clevercsv.Sniffer().sniff(head, delimiters=[",", ";", "\t", "|"])
    return text, (dialect and dialect.delimiter) or ","


def parse_csv(text: str, separator: str) -> tuple[pd.DataFrame, dict[int, int]]:
    """Return a grid of text cells, and the real widths of the first and of the ragged lines."""
    head = csv.reader(io.StringIO(text[:_HEAD_LENGTH], newline=""), delimiter=separator)
    widths = [len(cells) for cells in islice(head, HEAD_LINES) if cells]
    columns = [str(index) for index in range(max(widths, key=lambda w: (widths.count(w), w)))]
    limits.check_table(line_breaks := text.count("\n"), len(columns))
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = next(csv.reader([row.text], delimiter=separator, strict=True))
        return "skip"

    grid = pyarrow.csv.read_csv(
        io.BytesIO(text.encode()),
        # Arrow knows the number of an invalid row only when it runs on one thread.
        pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=_BLOCK_SIZE),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    ).to_pandas()
    lines = pd.RangeIndex(1, len(grid) + len(ragged) + 1)
    grid = grid.set_axis(lines.difference(list(ragged))).set_axis(range(len(columns)), axis=1)
    if ragged:
        cells = [dict(enumerate(row)) for row in ragged.values()]
        extra = pd.DataFrame(cells, index=list(ragged), dtype="str")
        grid = pd.concat([grid, extra]).sort_index().fillna("")
    if len(lines) < line_breaks:
        _check_quotes(grid, separator)
    head_widths = dict.fromkeys(lines[:HEAD_LINES], len(columns))
    return grid, head_widths | {line: len(cells) for line, cells in ragged.items()}


def _check_quotes(grid: pd.DataFrame, separator: str) -> None:
    """Refuse a stray quote, which makes one cell of all rows up to the next quote."""
    for _, cells in grid.items():
        counts = cells[cells.str.contains("\n", regex=False)].str.count(re.escape(separator))
        if len(bad := counts.index[counts >= max(grid.shape[1] - 1, _MIN_SEPARATORS)]):
            raise InputError(f"Line {bad[0]:,} opens a quote that takes in other rows. Remove it.")
