"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file."""

import codecs

import pandas as pd

_FORMULA_START = "(?:[\t\r\n]|\\s*[-=+@\uff1d\uff0b\uff0d\uff20])"
#: Signs alone, or a signed number with at most some words after it: nothing to call or refer to.
_HARMLESS = (
    r"[-+]+|[-+][.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
    r"(?: ?%|[A-Za-z°µ]+| [A-Za-z°µ][A-Za-z0-9°µ²³ /]*)?"
)
#: Our files start with a byte-order mark and a quoted name. Excel quotes only where it must.
_OUR_START = codecs.BOM_UTF8 + b'"'


def escaped(cells: pd.Series) -> pd.Series:
    """A cell that looks escaped already gets one more apostrophe, so that it keeps its own."""
    could_run = cells.str.match(f"'*{_FORMULA_START}") & ~cells.str.fullmatch(f"(?:{_HARMLESS})")
    return cells.mask(could_run, "'" + cells)


def may_be_escaped(content: bytes) -> bool:
    """Whether a file is written as ours are. In any other, an apostrophe belongs to its cell."""
    return content.startswith(_OUR_START) and b"\"'" in content


def unescaped(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(f"'+{_FORMULA_START}"), cells.str.slice(1))
