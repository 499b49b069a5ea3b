"""Write a rule in words, as a pandas query, and as a SQL condition."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash import phrasing
from fifa_dash.data.cleaning import labelled
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Cell, Variable
from fifa_dash.groups.rules import Rule

#: Of a longer list, such as a hundred products, the words count the others. Code has them all.
MOST_LISTED = 12


class Language(ABC):
    AND, OR = " and ", " or "

    def write(self, rule: Rule) -> str | None:
        alone = sum(len(box.conditions) for box in rule.boxes) == 1
        parts = [
            self.AND.join(self._condition(c, alone) for c in box.conditions) for box in rule.boxes
        ]
        if len(parts) > 1:
            return self.OR.join(f"({part})" for part in parts)
        return parts[0] if parts else None

    def _condition(self, condition: Condition, alone: bool) -> str:
        name = self.name(condition.variable)
        if isinstance(condition, Range):
            test = (
                self.range(name, condition)
                if np.isfinite([condition.low, condition.high]).any()
                else None
            )
        else:
            test = self.among(name, condition) if condition.values else None
        if test is None:
            has_values = isinstance(condition, Range) or condition.negated
            if has_values != condition.gaps:
                return self.present(name) if has_values else self.missing(name)
            both = (self.OR if has_values else self.AND).join(
                [self.present(name), self.missing(name)]
            )
            return f"({both})"
        if not condition.gaps:
            return test
        either = self.or_missing(test, name)
        return either if alone else f"({either})"

    def range(self, name: str, condition: Range) -> str:
        signs = (">=" if condition.closed else ">", "<" if condition.strict else "<=")
        return self.AND.join(
            f"{name} {sign} {self.value(condition.variable, bound)}"
            for sign, bound in zip(signs, (condition.low, condition.high), strict=True)
            if np.isfinite(bound)
        )

    def or_missing(self, test: str, name: str) -> str:
        return f"{test}{self.OR}{self.missing(name)}"

    def value(self, variable: Variable, value: float) -> str:
        if variable.kind == "date":
            return f"'{_moment(value)}'"
        return phrasing.exact(value, commas=False)

    @abstractmethod
    def name(self, variable: Variable) -> str: ...

    @abstractmethod
    def among(self, name: str, condition: Among) -> str: ...

    @abstractmethod
    def missing(self, name: str) -> str: ...

    @abstractmethod
    def present(self, name: str) -> str: ...


@dataclass(frozen=True)
class Words(Language):
    #: For its names and units. A rule may be older than they are.
    setup: Setup

    def name(self, variable: Variable) -> str:
        return labelled(variable, self.setup).readable

    def value(self, variable: Variable, value: float) -> str:
        if variable.kind == "date":
            return _moment(value).removesuffix(":00").removesuffix(" 00:00")
        return labelled(variable, self.setup).with_unit(phrasing.exact(value))

    def range(self, name: str, condition: Range) -> str:
        if not np.isfinite([condition.low, condition.high]).all():
            return super().range(name, condition)
        low, high = (self.value(condition.variable, end) for end in (condition.low, condition.high))
        if low == high and condition.closed and not condition.strict:
            return f"{name} is {low}"
        return f"{low} <{'=' * condition.closed} {name} <{'=' * (not condition.strict)} {high}"

    def among(self, name: str, condition: Among) -> str:
        variable, values = condition.variable, np.array(condition.values)
        if variable.kind == "category":
            labels = map(variable.show, values)
            words = [label if label in {"True", "False"} else f"'{label}'" for label in labels]
        elif (values % 1).any():
            words = [self.value(variable, value) for value in values]
        else:
            runs = np.split(values.astype(int), np.flatnonzero(np.diff(values) != 1) + 1)
            words = [
                w for r in runs for w in ([f"{r[0]} to {r[-1]}"] if len(r) > 2 else map(str, r))
            ]
        return f"{name} is {'not ' * condition.negated}{phrasing.listing(words, 'or', MOST_LISTED)}"

    def missing(self, name: str) -> str:
        return f"{name} is missing"

    def present(self, name: str) -> str:
        return f"{name} is present"

    def or_missing(self, test: str, name: str) -> str:
        return f"{test} or missing"


@dataclass(frozen=True)
class Query(Language):
    #: The table's types, by column. Some must be brought to the form that a rule speaks of.
    dtypes: Mapping[str, Any] = field(default_factory=dict)

    def name(self, variable: Variable) -> str:
        name, dtype = "`" + variable.name.replace("`", "``") + "`", self.dtypes.get(variable.name)
        if getattr(dtype, "tz", None):
            return f"{name}.dt.tz_convert(None)"
        if getattr(dtype, "kind", None) == "m":
            return f"{name}.dt.total_seconds()"
        values = getattr(getattr(dtype, "categories", None), "dtype", dtype)
        is_span = isinstance(values, pd.IntervalDtype | pd.PeriodDtype)
        return f"{name}.astype('str')" if is_span else name

    def among(self, name: str, condition: Among) -> str:
        test = f"{name}.isin({_as_in_the_table(condition)!r})"
        return f"~{test} and {self.present(name)}" if condition.negated else test

    def missing(self, name: str) -> str:
        return f"{name}.isna()"

    def present(self, name: str) -> str:
        return f"{name}.notna()"


class Sql(Language):
    AND, OR = " AND ", " OR "

    def name(self, variable: Variable) -> str:
        return '"' + variable.name.replace('"', '""') + '"'

    def among(self, name: str, condition: Among) -> str:
        values = ", ".join(map(self._literal, _as_in_the_table(condition)))
        return f"{name} {'NOT ' * condition.negated}IN ({values})"

    def missing(self, name: str) -> str:
        return f"{name} IS NULL"

    def present(self, name: str) -> str:
        return f"{name} IS NOT NULL"

    def _literal(self, value: object) -> str:
        return (
            "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()
        )


def _as_in_the_table(condition: Among) -> list[Cell]:
    """Every spelling of each category, so that the code picks the rows that the words do."""
    if condition.variable.kind != "category":
        return [value if value % 1 else int(value) for value in condition.values]
    return [each for code in condition.values for each in condition.variable.spellings[int(code)]]


def _moment(seconds: float) -> str:
    return str(np.datetime64(round(seconds), "s")).replace("T", " ")
