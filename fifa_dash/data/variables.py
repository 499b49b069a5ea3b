"""Columns as arrays of floats, coded so that a new table can be coded the same way."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash import phrasing
from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.data.numerals import are_numbers, to_numbers

#: The code of a category that the analysed table did not have.
UNSEEN = -1
Cell = bool | int | float | str


@dataclass(frozen=True)
class Variable:
    """How one column is coded: numbers as they are, categories by position, dates in seconds."""

    name: str
    kind: Literal["number", "category", "date"] = "number"
    categories: tuple[str, ...] = field(default=(), hash=False)
    #: What the table itself holds for each category, such as "A4" and "a4 ", or True.
    spellings: tuple[tuple[Cell, ...], ...] = field(default=(), compare=False, repr=False)
    #: The user's readable name for a tag such as TI4012, and its unit.
    label: str = field(default="", compare=False)
    unit: str = field(default="", compare=False)

    @classmethod
    def of(cls, name: str, column: pd.Series) -> Variable:
        if types.is_datetime64_any_dtype(column) or types.infer_dtype(column) in {
            "date",
            "datetime",
        }:
            return cls(name, "date")
        return cls(name) if _holds_numbers(column) else cls.of_labels(name, column)

    @classmethod
    def of_labels(cls, name: str, *columns: pd.Series) -> Variable:
        """One category per label, whatever its letter case, spacing or numeric type."""
        spellings: dict[str, dict[Cell, None]] = {}
        for column in columns:
            counts = _hashable(column).value_counts()
            for value in counts.index[counts > 0].tolist():
                cell = value if isinstance(value, Cell) else str(value)
                spellings.setdefault(label_key(value), {})[cell] = None
        spellings.pop("", None)
        ordered = [tuple(spellings[key]) for key in sorted(spellings, key=_natural_order)]
        return cls(name, "category", tuple(_label(each[0]) for each in ordered), tuple(ordered))

    @property
    def readable(self) -> str:
        return self.label or self.name

    @property
    def title(self) -> str:
        """For an axis or a heading."""
        return f"{self.readable} ({self.unit})" if self.unit else self.readable

    def with_unit(self, number: str) -> str:
        return f"{number} {self.unit}" if self.unit and number != phrasing.NO_VALUE else number

    def encode(self, column: pd.Series) -> Floats:
        """Gaps, infinities and unreadable cells become NaN."""
        if self.kind == "category":
            positions = {label_key(label): code for code, label in enumerate(self.categories)}
            known: Mapping[str, float] = {**positions, "": np.nan}
            codes, values = pd.factorize(_hashable(column))
            return np.array([*(known.get(label_key(v), UNSEEN) for v in values), np.nan])[codes]
        if self.kind == "date":
            moments = pd.to_datetime(column, errors="coerce", utc=True)
            column = (moments - pd.Timestamp("1970", tz=UTC)).dt.total_seconds()
        elif types.is_timedelta64_dtype(column):
            column = column.dt.total_seconds()
        elif not types.is_numeric_dtype(column):
            column = to_numbers(column.astype("str"))
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def show(self, value: float, digits: int = 3) -> str:
        if np.isnan(value):
            return "missing"
        if self.kind == "category":
            return self.categories[int(value)]
        if self.kind == "date":
            moment = datetime(1970, 1, 1) + timedelta(seconds=value)
            return f"{moment:%Y-%m-%d %H:%M}" if digits > 6 else f"{moment:%Y-%m-%d}"
        return phrasing.number(value, digits)


class Source(Protocol):
    """Rows whose columns can be had in coded form."""

    @property
    def size(self) -> int: ...

    def values_of(self, variable: Variable) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Columns:
    """Coded columns: `values[j]` holds every row of `variables[j]`."""

    variables: tuple[Variable, ...]
    values: Floats

    @classmethod
    def encode(cls, variables: Iterable[Variable], table: pd.DataFrame) -> Columns:
        variables = tuple(variables)
        values = np.empty((len(variables), len(table)))
        for row, variable in zip(values, variables, strict=True):
            row[:] = variable.encode(table[variable.name])
        return cls(variables, values)

    @property
    def size(self) -> int:
        return self.values.shape[1]

    @cached_property
    def places(self) -> dict[str, int]:
        return {variable.name: place for place, variable in enumerate(self.variables)}

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.places[name]]

    def values_of(self, variable: Variable) -> Floats:
        return self[variable.name]

    def variable(self, name: str) -> Variable:
        return self.variables[self.places[name]]

    def first(self, count: int) -> Columns:
        return Columns(self.variables[:count], self.values[:count])

    def take(self, rows: Ints | Mask) -> Columns:
        return Columns(self.variables, np.ascontiguousarray(self.values[:, rows]))


def label_key(value: object) -> str:
    """What two spellings of one label share.

    >>> {label_key(each) for each in (1, 1.0, True, "1", " TRUE")}, label_key("007")
    ({'1'}, '007')
    """
    text = " ".join(unicodedata.normalize("NFKC", _label(value)).split()).casefold()
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdigit() and not decimals.strip("0"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)


def _label(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _natural_order(key: str) -> tuple[int, str]:
    return (int(key), "") if key.isdecimal() and len(key) < 19 else (10**19, key)


def _hashable(column: pd.Series) -> pd.Series:
    """Cells of mixed or unknown types may hold lists."""
    is_plain = not types.is_object_dtype(column) or types.infer_dtype(column) in {
        "string",
        "boolean",
    }
    return column if is_plain else column.astype("str")


def _holds_numbers(column: pd.Series) -> bool:
    """Numbers, also when stored as text with the odd "Bad Input" among them."""
    if types.is_bool_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if types.is_numeric_dtype(column) or types.is_timedelta64_dtype(column):
        return True
    return are_numbers(column)
