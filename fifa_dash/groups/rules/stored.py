"""How the user's table stores a column, so that generated pandas and SQL code can read it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.cleaning import cleaned_column, placeholders_of
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Cell, Variable, as_written, narrow_float
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.dates import may_be_excel_dates
from fifa_dash.io.numbers import to_numbers, unit_in

#: "text" must be cast to text first, "numerals" are numbers stored as text, and "unreadable" are
#: dates in a format that generated code cannot parse.
Form = Literal[
    "plain", "text", "numerals", "decimals", "durations",
    "dates", "zoned dates", "day numbers", "unreadable",
]  # fmt: skip
#: A number as any program reads it.
NUMBER = r"^ *([-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?) *$"
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_SEPARATORS: list[dict[str, str]] = [{}, {",": "."}, {",": ""}, {".": "", ",": "."}]


@dataclass(frozen=True, eq=False)
class StoredColumn:
    variable: Variable
    #: The cells that are not empty, without duplicates if they are text.
    cells: pd.Series
    dataset: Dataset

    @classmethod
    def of(cls, variable: Variable, dataset: Dataset) -> StoredColumn:
        table = dataset.frame.table
        # A group from an earlier table may need a column that this one lacks.
        name = matching_column(table.columns, variable.name)
        cells = pd.Series([], dtype=float) if name is None else table[name].dropna()
        if variable.kind == "category" or cells.dtype.kind == "O":
            cells = cells[~(cells.astype("str") if cells.dtype == object else cells).duplicated()]
        return cls(variable, cells.rename(name or variable.name), dataset)

    @cached_property
    def values(self) -> Floats:
        """The value that the analysis encoded for each of the cells."""
        if self.cells.empty:
            return np.zeros(0)
        name = str(self.cells.name)
        return self.variable.encode(cleaned_column(self.cells.to_frame(), name, self.dataset.setup))

    @cached_property
    def form(self) -> Form:
        cells = self.cells
        held = types.infer_dtype(getattr(cells.dtype, "categories", cells))
        if self.variable.kind == "date":
            return self._form_of_dates(held)
        if self.variable.kind == "category":
            return "plain" if held in {"string", "boolean", "integer", "floating"} else "text"
        if cells.dtype.kind == "m":
            return "durations"
        if held == "decimal":
            return "decimals"
        is_standard = cells.name not in self.dataset.frame.nonstandard
        return "plain" if is_standard and types.is_numeric_dtype(cells) else "numerals"

    def _form_of_dates(self, held: str) -> Form:
        if self.zone is not None:
            return "zoned dates"
        if self.cells.dtype.kind == "M" and held != "date":
            # Whoever reads the file again gets text.
            return "dates" if self.dataset.frame.files else "plain"
        if may_be_excel_dates(self.cells):
            return "day numbers"
        return "dates" if self.cells.astype("str").str.fullmatch(_ISO_DATE).all() else "unreadable"

    @property
    def zone(self) -> Any:
        return getattr(self.cells.iloc[0], "tzinfo", None) if len(self.cells) else None

    @cached_property
    def has_days_alone(self) -> bool:
        """Whether the dates have no time of day."""
        return bool(self.cells.head(200).astype(object).map(str).str.len().max() == 10)

    @property
    def separator(self) -> str:
        """The character between the date and the time of day."""
        return "T" if self.cells.head(1).astype("str").str.contains(r"\dT\d").any() else " "

    @cached_property
    def missing_cells(self) -> list[Cell]:
        """The cells that were read as missing: placeholders, infinities and empty text."""
        if self.form == "numerals" or (self.variable.kind == "date" and self.form != "unreadable"):
            return []
        found = self._literals(self.cells[np.isnan(self.values)])
        if self.variable.kind == "category" or self.form not in {"plain", "decimals"}:
            return found
        # Next week's table may have a placeholder that this one lacks.
        given = placeholders_of(self.variable.name, self.dataset.setup)
        numbers = (to_numbers(pd.Series([each])).iloc[0] for each in given)
        return self._numbers([*found, *(each for each in numbers if each == each)])

    def cells_of(self, values: Sequence[float]) -> list[Cell]:
        """Return every spelling of these encoded values."""
        if self.variable.kind == "number":
            return self._numbers(values)
        found = self._literals(self.cells[np.isin(self.values, values)])
        spellings = self.variable.spellings
        absent = [each for each in values if spellings and each not in self.values]
        return [*found, *(spellings[int(each)][0] for each in absent)]

    @cached_property
    def spelling(self) -> tuple[dict[str, str], dict[str, float]]:
        """The replacements that make plain numbers of most cells, and the values of the others."""
        texts = self.cells.astype("str")
        unit = unit_in(texts)
        endings = [{}, {"%": "e-2"}, *([{unit: ""}] if unit else [])]
        options = []
        for changes in ({**ending, **marks} for ending in endings for marks in _SEPARATORS):
            options.append((changes, exceptions := self._exceptions(texts, changes)))
            if len(exceptions) <= 1:
                break
        return min(options, key=lambda each: len(each[0]) + len(each[1]))

    def _exceptions(self, texts: pd.Series, changes: dict[str, str]) -> dict[str, float]:
        for old, new in changes.items():
            texts = texts.str.replace(old, new)
        read = texts.str.extract(NUMBER, expand=False).to_numpy(float, na_value=np.nan)
        # A database would try to parse text such as 1.2.3, and fail.
        is_malformed = texts.str.fullmatch(r"[ .eE+-]*\d[ \d.eE+-]*").to_numpy() & np.isnan(read)
        is_wrong = ~np.isclose(read, self.values, rtol=1e-12, atol=0, equal_nan=True) | is_malformed
        return dict(zip(texts[is_wrong], self.values[is_wrong].tolist(), strict=True))

    def in_any_precision(self, bound: float, is_below: bool) -> float:
        """Return a bound that splits narrow floats alike, whether or not they are first widened.

        Single precision's 0.1 widens to 0.100000001, which is above a bound of 0.1.
        """
        if (dtype := narrow_float(self.cells)) is None:
            return bound
        nearest = np.array([bound], dtype)
        if (as_written(nearest)[0] - bound) * (1 if is_below else -1) > 0:
            nearest = np.nextafter(nearest, dtype.type(-np.inf if is_below else np.inf))
        return float((max if is_below else min)(as_written(nearest)[0], float(nearest[0])))

    def _numbers(self, values: Sequence[Any]) -> list[Cell]:
        numbers = np.array(values, float)
        if dtype := narrow_float(self.cells):
            numbers = np.append(as_written(numbers.astype(dtype)), numbers.astype(dtype))
        return [int(each) if each.is_integer() else each for each in np.unique(numbers).tolist()]

    def _literals(self, cells: pd.Series) -> list[Cell]:
        if self.form == "decimals":
            cells = cells.astype(float)
        elif self.form in {"text", "unreadable"}:
            cells = cells.astype("str")
        return cells.drop_duplicates().infer_objects().tolist()
