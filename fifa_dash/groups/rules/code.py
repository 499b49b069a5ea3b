"""Write a rule as a pandas query and as a SQL condition, for the table as the user has it.

A rule speaks of the values that the analysis read. So each column is first brought to that form:
text to numbers, placeholders to gaps, and so on. A clean column stands as it is.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.stored import NUMBER, StoredColumn
from fifa_dash.data.variables import Cell, Variable
from fifa_dash.groups.rules.rule import Rule
from fifa_dash.groups.rules.wording import Language

DAY = 86_400
#: 1970-01-01, as Excel counts.
EXCEL_EPOCH = 25_569


@dataclass(frozen=True)
class Code(Language):
    dataset: Dataset
    _columns: dict[Variable, StoredColumn] = field(default_factory=dict)

    #: The name of each way to read a column, with {} for the column.
    READINGS: ClassVar[dict[str, str]]

    def stored(self, variable: Variable) -> StoredColumn:
        if variable not in self._columns:
            self._columns[variable] = StoredColumn.of(variable, self.dataset)
        return self._columns[variable]

    def name(self, variable: Variable) -> str:
        column = self.stored(variable)
        name = self.READINGS.get(column.form, "{}").format(self.quoted(variable.name))
        if column.form == "numerals":
            name = self.as_number(name, *column.spelling)
        return self.without(name, column.gap_cells) if column.gap_cells else name

    def _condition(self, condition: Condition, alone: bool) -> str:
        column = self.stored(condition.variable)
        if column.form == "unreadable" and isinstance(condition, Range):
            values = column.values[condition.holds(column.values)]
            condition = Among(condition.variable, tuple(values), gaps=condition.gaps)
        return super()._condition(condition, alone)

    def bound(self, variable: Variable, value: float, sign: str) -> str:
        # Whether the values that equal it stand with those below it.
        column, is_below = self.stored(variable), sign in {">", "<="}
        if column.form == "day numbers":
            # Half a millisecond makes up for the rounding of such numbers.
            value = (value + (0.0005 if is_below else -0.0005)) / DAY + EXCEL_EPOCH
        elif column.variable.kind == "date":
            return f"'{self.moment(column, value, is_below)}'"
        return formatting.exact(column.in_any_precision(value, is_below), commas=False)

    def moment(self, column: StoredColumn, seconds: float, is_below: bool) -> str:
        return str(pd.Timestamp(round(seconds * 1e6), unit="us"))

    def among(self, name: str, condition: Among) -> str:
        cells = self.stored(condition.variable).cells_of(condition.values)
        return self.is_in(name, cells, negated=condition.negated)

    @abstractmethod
    def quoted(self, name: str) -> str: ...

    @abstractmethod
    def is_in(self, name: str, cells: Sequence[Cell], *, negated: bool) -> str: ...

    @abstractmethod
    def without(self, name: str, cells: Sequence[Cell]) -> str:
        """The column with these cells as gaps."""

    @abstractmethod
    def as_number(
        self, text: str, changes: dict[str, str], exceptions: dict[str, float]
    ) -> str: ...


class Query(Code):
    READINGS: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("text", "numerals", "unreadable"), "{}.astype('str')"),
        "decimals": "{}.astype('float')",
        "durations": "{}.dt.total_seconds()",
        "dates": "{}.astype('datetime64[us]')",
        "zoned dates": "{}.astype('datetime64[us, UTC]').dt.tz_convert(None)",
    }

    def write(self, rule: Rule) -> str | None:
        """None if a name has a line break or the like, which pandas has no way to write."""
        names = (each.name for box in rule.boxes for each in box.variables)
        has_control = any(ord(letter) < 32 for name in names for letter in name)
        return None if has_control else super().write(rule)

    def quoted(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def is_in(self, name: str, cells: Sequence[Cell], *, negated: bool) -> str:
        test = f"{name}.isin({_listed(cells)})"
        return f"~{test} and {self.present(name)}" if negated else test

    def without(self, name: str, cells: Sequence[Cell]) -> str:
        return f"{name}.mask({name}.isin({_listed(cells)}))"

    def as_number(self, text: str, changes: dict[str, str], exceptions: dict[str, float]) -> str:
        text += "".join(f".str.replace({old!r}, {new!r})" for old, new in changes.items())
        if exceptions:
            numbers = [str(each) for each in exceptions.values()]
            text += f".replace({_listed(list(exceptions))}, {numbers})"
        return f"{text}.str.extract({NUMBER!r}, expand=False).astype('float')"

    def missing(self, name: str) -> str:
        return f"{name}.isna()"

    def present(self, name: str) -> str:
        return f"{name}.notna()"


class Sql(Code):
    AND, OR = " AND ", " OR "
    READINGS: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("text", "numerals", "unreadable"), "CAST({} AS VARCHAR)"),
        "decimals": "CAST({} AS DOUBLE PRECISION)",
        "durations": "EXTRACT(EPOCH FROM {})",
    }

    def quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def moment(self, column: StoredColumn, seconds: float, is_below: bool) -> str:
        """SQLite compares dates as text, so it is written as the column's own are."""
        moment = pd.Timestamp(round(seconds * 1e6), unit="us")
        if column.zone is not None:
            return str(moment.tz_localize("UTC").tz_convert(column.zone))
        if column.has_days_alone:
            return str((moment.floor("D") if is_below else moment.ceil("D")).date())
        is_a_day = moment == moment.floor("D") and not is_below
        return str(moment.date()) if is_a_day else moment.isoformat(column.separator)

    def is_in(self, name: str, cells: Sequence[Cell], *, negated: bool) -> str:
        return f"{name} {'NOT IN' if negated else 'IN'} ({', '.join(map(_literal, cells))})"

    def without(self, name: str, cells: Sequence[Cell]) -> str:
        finite = [each for each in cells if each not in (np.inf, -np.inf)]
        tests = [self.is_in(name, finite, negated=True)] if finite else []
        if len(finite) < len(cells):
            tests.append(f"ABS({name}) < 1E308")
        return f"CASE WHEN {self.AND.join(tests)} THEN {name} END"

    def as_number(self, text: str, changes: dict[str, str], exceptions: dict[str, float]) -> str:
        for old, new in changes.items():
            text = f"REPLACE({text}, {_literal(old)}, {_literal(new)})"
        cases = [
            f"WHEN {text} = {_literal(cell)} THEN {'NULL' if np.isnan(number) else number} "
            for cell, number in exceptions.items()
        ]
        is_number = f"TRIM({text}, ' 0123456789.eE+-') = '' AND TRIM({text}, ' .eE+-') <> ''"
        return f"CASE {''.join(cases)}WHEN {is_number} THEN CAST({text} AS DOUBLE PRECISION) END"

    def missing(self, name: str) -> str:
        return f"{name} IS NULL"

    def present(self, name: str) -> str:
        return f"{name} IS NOT NULL"


def _listed(cells: Sequence[Cell]) -> str:
    """A backtick in a value would start a column's name."""
    return repr(list(cells)).replace("`", "\\x60")


def _literal(value: Cell) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()
