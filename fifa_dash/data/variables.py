"""Encode columns as arrays of floats, in a way that can be repeated on a new table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC
from functools import cached_property
from itertools import chain
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.labels import (
    _as_text,
    _spelling,
    case_sensitive_classes,
    case_sensitive_keys,
    label_key,
)
from fifa_dash.io.arrow import MAX_EXACT_INTEGER
from fifa_dash.io.numbers import are_numbers, to_numbers

#: The code of a category that the analysed table did not have.
UNSEEN = -1
#: Larger numbers count as infinite: they are overflows or placeholders, and cannot be squared.
LARGEST = 1e150
Cell = bool | int | float | str


@dataclass(frozen=True)
class Variable:
    """The encoding of one column: numbers as they are, categories by index, dates in seconds."""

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
        holds_dates = types.is_datetime64_any_dtype(column)
        if holds_dates or types.infer_dtype(column) in {"date", "datetime"}:
            return cls(name, "date")
        return cls(name) if _holds_numbers(column) else cls.of_labels(name, column)

    @classmethod
    def of_labels(cls, name: str, *columns: pd.Series) -> Variable:
        """Make one category per label of a column, or of a truth and its prediction."""
        columns = tuple(map(_hashable, columns))
        counts = [each.value_counts().loc[lambda n: n > 0].to_dict() for each in columns]
        cased = case_sensitive_keys(counts[0])
        cased |= case_sensitive_classes(*columns) if len(columns) == 2 else set()
        spellings: dict[tuple[str, str], dict[Cell, None]] = {}
        for value in chain(*counts):
            cell = value if isinstance(value, Cell) else str(value)
            case = _spelling(value) if (key := label_key(value)) in cased else ""
            spellings.setdefault((key, case), {})[cell] = None
        spellings.pop(("", ""), None)
        keys = sorted(spellings, key=lambda each: (_natural_order(each[0]), each[1]))
        ordered = [tuple(spellings[key]) for key in keys]
        return cls(name, "category", tuple(_as_text(each[0]) for each in ordered), tuple(ordered))

    def key_of(self, label: object) -> str:
        """Return the key of a label's category, with its case if categories differ only in that."""
        key = label_key(label)
        return _spelling(label) if key in self._case_sensitive else key

    def _code_of(self, label: object) -> float:
        code = self._by_spelling.get(label)
        return self._by_key.get(self.key_of(label), UNSEEN) if code is None else code

    @cached_property
    def _by_spelling(self) -> dict[object, int]:
        """A fast lookup, since a column may name tens of thousands of entities."""
        return {cell: code for code, cells in enumerate(self.spellings) for cell in cells}

    @cached_property
    def _by_key(self) -> dict[str, float]:
        codes = {self.key_of(label): code for code, label in enumerate(self.categories)}
        return codes | {"": np.nan}

    @cached_property
    def _case_sensitive(self) -> set[str]:
        return {key for key, count in Counter(map(label_key, self.categories)).items() if count > 1}

    @property
    def is_zero_and_one(self) -> bool:
        return list(map(label_key, self.categories)) == ["0", "1"]

    @property
    def readable(self) -> str:
        return self.label or self.name

    @property
    def title(self) -> str:
        """The name and the unit, for an axis or a heading."""
        return f"{self.readable} ({self.unit})" if self.unit else self.readable

    def with_unit(self, number: str) -> str:
        return f"{number} {self.unit}" if self.unit and number != formatting.NO_VALUE else number

    def encode(self, column: pd.Series) -> Floats:
        """Return the column as floats. Missing, infinite and unparsable cells become NaN."""
        if self.kind == "category":
            codes, values = pd.factorize(_hashable(column))
            return np.array([*map(self._code_of, values.tolist()), np.nan])[codes]
        if self.kind == "date":
            moments = pd.to_datetime(column, errors="coerce", utc=True)
            column = (moments - pd.Timestamp("1970", tz=UTC)).dt.total_seconds()
        elif types.is_timedelta64_dtype(column):
            column = column.dt.total_seconds()
        elif not types.is_numeric_dtype(column):
            column = to_numbers(column.astype("str"))
        numbers = _floats(column)
        return np.where(np.abs(numbers) < LARGEST, numbers, np.nan)

    def show(self, value: float, digits: int = 3) -> str:
        if np.isnan(value):
            return "missing"
        if self.kind == "category":
            return self.categories[int(value)]
        if self.kind == "date":
            moment = np.datetime64(int(round(value, 6) // 1), "s")
            return str(np.datetime_as_string(moment, "m" if digits > 6 else "D")).replace("T", " ")
        return formatting.number(value, digits)


class Source(Protocol):
    """Rows whose columns are available in encoded form, such as a dataset or a new table."""

    @property
    def size(self) -> int: ...

    def values_of(self, variable: Variable) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Columns:
    """Encoded columns: `values[j]` holds every row of `variables[j]`."""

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


def as_written(values: NDArray[np.floating[Any]]) -> Floats:
    """Widen narrow floats to the shortest decimals that they stand for, as a file has them.

    >>> as_written(np.float32([0.7, 1234.56, 3e20])).tolist()
    [0.7, 1234.56, 3e+20]
    """
    wide, left = values.astype(float), np.flatnonzero(np.isfinite(values) & (values != 0))
    for digits in np.finfo(values.dtype).precision + np.arange(2):
        places = digits - 1 - np.floor(np.log10(np.abs(some := wide[left])))
        up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
        rounded = np.round(some * up / down) * down / up
        with np.errstate(over="ignore"):
            fits = rounded.astype(values.dtype) == values[left]
        wide[left[fits]], left = rounded[fits], left[~fits]
    return wide


def narrow_float(column: pd.Series) -> np.dtype[Any] | None:
    """Return the column's dtype, if it is a float of less than double precision."""
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    is_narrow = isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.itemsize < 8
    return dtype if is_narrow else None


def _floats(column: pd.Series) -> Floats:
    if dtype := narrow_float(column):
        return as_written(column.to_numpy(dtype, na_value=np.nan))
    return column.to_numpy(float, na_value=np.nan)


def _natural_order(key: str) -> tuple[int, str]:
    is_whole = key.removeprefix("-").isdecimal() and len(key) < 19
    return (int(key), "") if is_whole else (10**19, key)


def _hashable(column: pd.Series) -> pd.Series:
    """Convert cells of mixed or unknown types to text, since they may hold lists."""
    if narrow_float(column):
        return pd.Series(_floats(column), column.index)
    if types.is_object_dtype(column) and types.infer_dtype(column) not in {"string", "boolean"}:
        return column.astype("str")
    return column


def _holds_numbers(column: pd.Series) -> bool:
    """Whether the cells are numbers, even if stored as text with the odd "Bad Input"."""
    if types.is_bool_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if types.is_integer_dtype(column) and column.count():
        # Floats cannot tell such long integers apart. If any collide or repeat, they are labels.
        is_long = max(-int(column.min()), int(column.max())) > MAX_EXACT_INTEGER
        return not is_long or column.astype(float).nunique() == column.count()
    if types.is_numeric_dtype(column) or types.is_timedelta64_dtype(column):
        return True
    return are_numbers(column)
