"""The user's settings for a table. Those that are left open are guessed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from fifa_dash._utils.arrays import as_list
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash.data.conditions import Criterion
from fifa_dash.data.outcome.scores import Link
from fifa_dash.io.column_names import matching_column

TYPES = ("number", "category", "date")
#: The key in `gaps` whose placeholders apply to all columns.
EVERY_COLUMN = "*"
#: The fields that each analysis infers from its table. A new table for it must agree with them.
_INFERRED = {"links", "stated_units"}


@dataclass(frozen=True)
class Setup:
    """Each field is the keyword of `analyze` by that name, except those in `_INFERRED`."""

    truth: str | None = None
    prediction: str | None = None
    task: str | None = None
    inputs: tuple[str, ...] | None = None
    context: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    probabilities: tuple[str, ...] | None = None
    id: str | None = None
    time: str | None = None
    entity: str | None = None
    loss: str | None = None
    tolerance: float | None = None
    leave_out: tuple[Criterion, ...] = ()
    gaps: dict[str, tuple[str, ...]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    #: These two have one entry for all files, or one per file.
    join_on: tuple[str | None, ...] = ()
    sheet: tuple[str | None, ...] = ()
    decimal: str | None = None
    dayfirst: bool | None = None
    #: How a classifier's scores were read, and the units that the table itself stated.
    links: tuple[Link, ...] = ()
    stated_units: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, **keywords: Any) -> Setup:
        given = {name: value for name, value in keywords.items() if value is not None}
        return cls(**{name: _normalised(name, value) for name, value in given.items()})

    def keywords(self) -> dict[str, Any]:
        """Return the settings that differ from the defaults, as keywords for `analyze`."""
        leave_out = tuple((c.column, c.test, *c.values) for c in self.leave_out)
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in (vars(self) | {"leave_out": leave_out}).items()
            if name not in _INFERRED and value != getattr(Setup(), name)
        }

    def unit_of(self, column: str) -> str:
        return self.units.get(column) or dict(self.stated_units).get(column, "")

    def within(self, columns: Collection[str]) -> Setup:
        """Drop the optional settings of columns that a later table does not have."""

        def has(name: str | None) -> bool:
            return name == EVERY_COLUMN or matching_column(columns, name) is not None

        absent = [role for role in ("id", "time", "entity") if not has(getattr(self, role))]
        changes: dict[str, Any] = dict.fromkeys(absent)
        for role in ("context", "ignore"):
            changes[role] = tuple(filter(has, getattr(self, role)))
        for keyword in ("gaps", "types", "names", "units"):
            changes[keyword] = {n: value for n, value in getattr(self, keyword).items() if has(n)}
        return replace(self, **changes)


def _normalised(keyword: str, value: Any) -> Any:
    """Validate a keyword's value, and convert it to the built-in types that a file can hold."""
    match keyword:
        case "truth" | "prediction" | "id" | "time" | "entity":
            return _column_name(value, keyword)
        case "inputs" | "context" | "ignore" | "probabilities":
            return tuple(_column_name(each, keyword) for each in as_list(value))
        case "sheet" | "join_on":
            return tuple(None if each is None else str(each) for each in as_list(value))
        case "tolerance":
            return float(value) if isinstance(value, Real) else value
        case "leave_out":
            is_one = isinstance(value, tuple | list) and value and isinstance(value[0], str)
            return tuple(map(Criterion.of, [value] if is_one else as_list(value)))
        case "gaps":
            per_column = value if isinstance(value, Mapping) else {EVERY_COLUMN: value}
            listed = {str(name): as_list(each) for name, each in per_column.items()}
            return {name: tuple(map(str, each)) for name, each in listed.items() if each}
        case "types" | "names" | "units":
            if not isinstance(value, Mapping):
                raise InputError(f"{keyword} must be a dict from column names to texts.")
            for kind in value.values() if keyword == "types" else ():
                check_choice("A type", kind, TYPES)
            return {str(name): str(text).strip() for name, text in value.items() if text}
    return value


def _column_name(given: Any, role: str) -> str:
    if given.__hash__ is None:
        raise InputError(f"{role} must be the name of a column; got a {type(given).__name__}.")
    return str(given)
