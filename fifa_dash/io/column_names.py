"""Find a column by its name, whatever its letter case and spacing."""

import difflib
import re
from collections.abc import Collection, Hashable, Iterable

import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names

ID_WORDS = {"id", "uuid", "guid"}
SERIAL_WORDS = {"index", "idx", "no", "nr", "number", "row", "key", "serial", "unnamed", "column"}
Name = Hashable
Names = Name | Iterable[Name]
#: An error suggests even a loosely similar name, and lists a few lines of the others.
_MIN_SIMILARITY, _MAX_LISTED = 0.5, 20


def matching_column(columns: Collection[str], name: Name) -> str | None:
    """Return the one column that equals `name` apart from case and spacing, or else None."""
    if str(name) in columns:
        return str(name)
    matches = [column for column in columns if normalise_name(column) == normalise_name(name)]
    return matches[0] if len(matches) == 1 else None


def find_column(columns: Collection[str], name: Name, role: str) -> str:
    if (found := matching_column(columns, name)) is not None:
        return found
    known = {normalise_name(column): column for column in columns}
    near = difflib.get_close_matches(normalise_name(name), known, n=1, cutoff=_MIN_SIMILARITY)
    hint = f"Did you mean {known[near[0]]!r}? " if near else ""
    hint += f"The columns are {names(columns, most=_MAX_LISTED)}."
    # A role that is a single word is the keyword by which the column was named.
    option = role if role.isidentifier() else None
    raise InputError(
        f"There is no column {str(name)!r} for {role}. {hint}", option=option, column=name
    )


def find_columns(table: pd.DataFrame, given: Iterable[str], role: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(find_column(table.columns, name, role) for name in given))


def normalise_name(name: Name) -> str:
    return " ".join(str(name).replace("_", " ").split()).casefold()


def name_words(name: str) -> set[str]:
    """Split a name, in camelCase too, into lower-case words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-zD])", " ", name)
    return set(re.findall(r"[^\W_]+", spaced.casefold()))
