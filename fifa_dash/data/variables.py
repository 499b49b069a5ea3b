"""Encode columns as arrays of floats, in a way that can be repeated on a new table."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from functools import cached_property
from itertools import chain
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray
from pandas.api import types

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.io.arrow import MAX_EXACT_INTEGER
from fifa_dash.io.numbers import are_numbers, to_numbers

#: The code of a category that the analysed table did not have.
UNSEEN = -1
#: Larger numbers count as infinite: they are overflows or placeholders, and cannot be squared.
LARGEST = 1e150
Cell = bool | int | float | str
#: Short labels that people type in either case.
_SHORT_WORDS = {"y", "n", "m", "f", "t", "x", "ok", "no", "on", "na", "ja"}
#: Milli and mega, or pico and peta, before the symbol of a unit.
_PREFIXED = re.compile(r"[mMpP]([A-ZΩ][A-Za-z]{0,2}|[gmslt])(/\w+)?")
#: A spelling with under this share of its label's rows is a typing error.
LEAST_SPELLING_SHARE = 0.15
#: The p-value below which the letter case of a prediction depends on that of the truth.
CASE_ALPHA = 1e-4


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


class EncodedRows(Protocol):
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


def label_key(value: object) -> str:
    """Return a key that is equal for labels that differ only in spacing, type or letter case.

    >>> {label_key(each) for each in (1, 1.0, True, "1", " TRUE")}, label_key("007")
    ({'1'}, '007')
    """
    text = _spelling(value).casefold()
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdigit() and not decimals.strip("0"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)


def _spelling(value: object) -> str:
    """Normalise a label, but keep its letter case."""
    return " ".join(unicodedata.normalize("NFKC", _as_text(value)).split())


def _as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def label_index(label: object, labels: Sequence[object]) -> int | None:
    """Return the index of `label` in `labels`, preferring a match in the same letter case."""
    for key in (_spelling, label_key):
        if (wanted := key(label)) in (keys := list(map(key, labels))):
            return keys.index(wanted)
    return None


def case_sensitive_keys(counts: Mapping[object, int]) -> set[str]:
    """Return the keys of those labels of a column whose letter case has a meaning.

    >>> counts = {"mW": 5, "MW": 9, "Co": 7, "CO": 6, "Fe": 8, "North": 3, "north": 4}
    >>> sorted(case_sensitive_keys(counts))
    ['co', 'mw']
    """
    spellings = _count_spellings(counts)
    # Careless typing would affect every label.
    is_careful = any(len(each) == 1 for each in spellings.values())

    def is_meant(key: str, forms: Counter[str]) -> bool:
        is_unit = any(_PREFIXED.fullmatch(s) and s[0].swapcase() + s[1:] in forms for s in forms)
        is_database_key = len(key) > 4 and sum(map(_is_irregular, forms)) > 1
        is_common = forms.most_common(2)[1][1] >= LEAST_SPELLING_SHARE * forms.total()
        return is_unit or is_database_key or (is_careful and _is_symbol(key) and is_common)

    return {key for key, forms in spellings.items() if len(forms) > 1 and is_meant(key, forms)}


def case_sensitive_classes(truth: pd.Series, prediction: pd.Series) -> set[str]:
    """Return the keys of the classes that a model distinguishes by their letter case."""
    predicted, true = (_count_spellings(c.value_counts().to_dict()) for c in (prediction, truth))
    cased = set()
    for key in (key for key in predicted if len(predicted[key]) > 1 and len(true.get(key, ())) > 1):
        pairs = pd.DataFrame({"true": truth, "predicted": prediction}).dropna().map(_spelling)
        pairs = pairs[pairs["true"].isin(true[key]) & pairs["predicted"].isin(predicted[key])]
        counts = pd.crosstab(pairs["true"], pairs["predicted"])
        # Pasted exports agree in case in every row, and typing errors only by chance.
        is_linked = counts.size > 1 and scipy.stats.chi2_contingency(counts).pvalue < CASE_ALPHA
        if _is_symbol(key) or (is_linked and (pairs["true"] != pairs["predicted"]).any()):
            cased.add(key)
    return cased


def _count_spellings(counts: Mapping[object, int]) -> dict[str, Counter[str]]:
    spellings: dict[str, Counter[str]] = {}
    for value, count in counts.items():
        if isinstance(value, str) and count and (text := _spelling(value)).upper() != text.lower():
            spellings.setdefault(label_key(value), Counter())[text] += count
    return spellings


def _is_irregular(text: str) -> bool:
    """Whether the case is mixed as in the keys of many databases, such as a0Bx and A0bX."""
    regular = {text.lower(), text.upper(), text.title(), text.capitalize()}
    return " " not in text and text not in regular


def _is_symbol(key: str) -> bool:
    return len(key) <= 2 and key.isalpha() and key not in _SHORT_WORDS
