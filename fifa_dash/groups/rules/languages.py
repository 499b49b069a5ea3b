"""Write a rule in English, as a pandas query and as a SQL condition."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash.data.cleaning import annotated
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Cell, Variable
from fifa_dash.groups.regions.shapes import Axis, Part, Shape, Surface
from fifa_dash.groups.rules.stored import NUMBER, StoredColumn

#: The most characters in a rule's words: two lines on a card. A query and SQL have no limit.
LONGEST_RULE = 140
#: Words fold a list of more values than the first number, or to save room than the second.
MOST_LISTED, NEVER_FOLDED = 8, 2
DAY = 86_400
#: 1970-01-01, as Excel counts.
EXCEL_EPOCH = 25_569


class Language(ABC):
    AND, OR = " and ", " or "
    MISSING, PRESENT = "{} is missing", "{} is present"
    TIMES = " * "

    def write(self, boxes: Sequence[Shape]) -> str | None:
        alone = sum(len(box.parts) for box in boxes) == 1
        parts = [self._all_of(box.parts, alone) for box in boxes]
        if len(parts) > 1:
            return self.OR.join(f"({part})" for part in parts)
        return parts[0] if parts else None

    def _all_of(self, parts: Sequence[Part], alone: bool = False) -> str:
        return self.AND.join(
            self.formula(each) if isinstance(each, Surface) else self._condition(each, alone)
            for each in parts
        )

    def formula(self, surface: Surface) -> str:
        """Write an inequality whose first term is positive, with the constant on the right."""
        *weights, constant = surface.weights
        sign, text = np.sign(weights[0]), ""
        for term, weight in zip(surface.terms, weights, strict=False):
            factors = [] if abs(weight) == 1 else [self.number(abs(weight))]
            if text:
                text += " + " if sign * weight > 0 else " - "
            text += self.TIMES.join([*factors, self.product(term)])
        return f"{text} {'>' if sign > 0 else '<'} {self.number(-sign * constant)}"

    def product(self, term: Sequence[Axis]) -> str:
        return self.TIMES.join(map(self.factor, term))

    def factor(self, axis: Axis) -> str:
        text = self.operand(axis.variable)
        if axis.centre:
            text = f"({text} {'-' if axis.centre > 0 else '+'} {self.number(abs(axis.centre))})"
        return text if axis.scale == 1 else f"({text} / {self.number(axis.scale)})"

    def _condition(self, condition: Condition, alone: bool) -> str:
        name = self.name(condition.variable)
        if isinstance(condition, Range):
            test = self.range(name, condition)
        else:
            test = self.among(name, condition) if condition.values else ""
        if not test:  # The condition takes every value or none, so only gaps matter.
            has_values = isinstance(condition, Range) or condition.negated
            present, missing = self.PRESENT.format(name), self.MISSING.format(name)
            if has_values != condition.gaps:
                return present if has_values else missing
            return f"({present}{self.OR if has_values else self.AND}{missing})"
        if not condition.gaps:
            return test
        either = self.or_missing(test, name)
        return either if alone else f"({either})"

    def range(self, name: str, condition: Range) -> str:
        signs = (">=" if condition.closed else ">", "<" if condition.strict else "<=")
        return self.AND.join(
            f"{name} {sign} {self.bound(condition.variable, bound, sign)}"
            for sign, bound in zip(signs, (condition.low, condition.high), strict=True)
            if np.isfinite(bound)
        )

    def or_missing(self, test: str, name: str) -> str:
        return f"{test}{self.OR}{self.MISSING.format(name)}"

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def operand(self, variable: Variable) -> str:
        """Write a column as it stands in a formula."""

    @abstractmethod
    def bound(self, variable: Variable, value: float, sign: str) -> str: ...

    @abstractmethod
    def name(self, variable: Variable) -> str: ...

    @abstractmethod
    def among(self, name: str, condition: Among) -> str: ...


@dataclass(frozen=True)
class English(Language):
    #: The source of labels and units, which may be newer than the rule.
    setup: Setup
    most_listed: int = MOST_LISTED

    TIMES = " \N{MULTIPLICATION SIGN} "

    def write(self, boxes: Sequence[Shape]) -> str | None:
        """Fold the longest lists until the words are within the limit, or else cut them short."""
        for most in range(MOST_LISTED, NEVER_FOLDED - 1, -1):
            if len(text := replace(self, most_listed=most)._factored(boxes)) <= LONGEST_RULE:
                return text or None
        ending = " … (in full as code)"
        text = text[: LONGEST_RULE - len(ending)]
        end = max(text.rfind(self.AND), text.rfind(self.OR))
        return (text[:end] if end > 0 else text) + ending

    def abridges(self, boxes: Sequence[Shape]) -> bool:
        """Whether `write` folds a list, or cuts the words short."""
        return (self.write(boxes) or "") != replace(self, most_listed=sys.maxsize)._factored(boxes)

    def excess_length(self, boxes: Sequence[Shape]) -> int:
        """Return the number of characters that are beyond the limit even when lists are folded."""
        folded = replace(self, most_listed=NEVER_FOLDED)._factored(boxes)
        if len(folded) <= LONGEST_RULE:
            return 0
        # A few short values take less room than their count in words.
        return max(min(len(folded), len(self._factored(boxes))) - LONGEST_RULE, 0)

    def _factored(self, boxes: Sequence[Shape]) -> str:
        """Write the conditions that all alternatives share once, in front."""
        first = boxes[0].parts if len(boxes) > 1 else ()
        if not (shared := [part for part in first if all(part in box.parts for box in boxes)]):
            return super().write(boxes) or ""
        rests = [[part for part in box.parts if part not in shared] for box in boxes]
        if not all(rests):
            return self._all_of(shared)
        either = self.OR.join(
            f"({self._all_of(rest)})" if len(rest) > 1 else self._all_of(rest) for rest in rests
        )
        return f"{self._all_of(shared)}{self.AND}({either})"

    def formula(self, surface: Surface) -> str:
        if not surface.is_oval:
            return super().formula(surface)
        spans = (
            f"{self.name(a.variable)} {self.number(a.centre)} ± {self.bound(a.variable, a.scale)}"
            for a in surface.axes
        )
        side = "inside" if surface.weights[-1] > 0 else "outside"
        return f"inputs are {side} the oval ({', '.join(spans)})"

    def product(self, term: Sequence[Axis]) -> str:
        is_square = len(term) == 2 and term[0] == term[1]
        return f"{self.factor(term[0])}²" if is_square else super().product(term)

    def number(self, value: float) -> str:
        return formatting.exact(value)

    def operand(self, variable: Variable) -> str:
        return annotated(variable, self.setup).title

    def name(self, variable: Variable) -> str:
        return annotated(variable, self.setup).readable

    def bound(self, variable: Variable, value: float, sign: str = "") -> str:
        if variable.kind == "date":
            moment = str(np.datetime64(round(value), "s")).replace("T", " ")
            return moment.removesuffix(":00").removesuffix(" 00:00")
        return annotated(variable, self.setup).with_unit(formatting.exact(value))

    def range(self, name: str, condition: Range) -> str:
        if not np.isfinite([condition.low, condition.high]).all():
            return super().range(name, condition)
        low, high = (self.bound(condition.variable, end) for end in (condition.low, condition.high))
        if low == high and condition.closed and not condition.strict:
            return f"{name} is {low}"
        above, below = "<=" if condition.closed else "<", "<" if condition.strict else "<="
        return f"{low} {above} {name} {below} {high}"

    def among(self, name: str, condition: Among) -> str:
        variable, values = condition.variable, np.array(condition.values)
        if variable.kind == "category":
            labels = map(variable.show, values)
            words = [label if label in {"True", "False"} else f"'{label}'" for label in labels]
        elif (values % 1).any():
            words = [self.bound(variable, value) for value in values]
        else:
            runs = ([*map(int, run)] for run in runs_of(condition.values))
            spans = ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run) for run in runs)
            words = [word for span in spans for word in span]
        verb = "is not" if condition.negated else "is"
        if len(words) <= self.most_listed:
            return f"{name} {verb} {formatting.listing(words, 'or')}"
        among = f"of {len(variable.categories):,}" if variable.categories else "listed"
        return f"{name} {verb} among {len(values):,} {among} values"

    def or_missing(self, test: str, name: str) -> str:
        return f"{test} or missing"


@dataclass(frozen=True)
class Code(Language):
    """Code for the table as the user has it.

    A rule refers to the values as the analysis read them. So the code first converts each column
    that is not clean: text to numbers, placeholders to gaps, and so on.
    """

    dataset: Dataset
    _columns: dict[Variable, StoredColumn] = field(default_factory=dict)

    #: The quote around a name, and the conversion for each stored form, with {} for the column.
    QUOTE: ClassVar[str]
    READINGS: ClassVar[dict[str, str]]

    def number(self, value: float) -> str:
        """Write a number with a decimal point, so that no database divides as integers."""
        text = formatting.exact(value, commas=False)
        return text if "." in text else f"{text}.0"

    def operand(self, variable: Variable) -> str:
        """Widen the column to double precision, since narrower types overflow or round."""
        is_double = self.stored(variable).cells.dtype == np.float64
        name = self.name(variable)
        return name if is_double else self.READINGS["decimals"].format(name)

    def stored(self, variable: Variable) -> StoredColumn:
        if variable not in self._columns:
            self._columns[variable] = StoredColumn.of(variable, self.dataset)
        return self._columns[variable]

    def name(self, variable: Variable) -> str:
        column, quote = self.stored(variable), self.QUOTE
        quoted = quote + variable.name.replace(quote, 2 * quote) + quote
        name = self.READINGS.get(column.form, "{}").format(quoted)
        if column.form == "numerals":
            name = self.as_number(name, *column.spelling)
        return self.without(name, column.missing_cells) if column.missing_cells else name

    def _condition(self, condition: Condition, alone: bool) -> str:
        column = self.stored(condition.variable)
        if column.form == "unreadable" and isinstance(condition, Range):
            values = column.values[condition.holds(column.values)]
            condition = Among(condition.variable, tuple(values), gaps=condition.gaps)
        return super()._condition(condition, alone)

    def bound(self, variable: Variable, value: float, sign: str) -> str:
        # `is_below`: whether values equal to the bound fall on its lower side.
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
    def is_in(self, name: str, cells: Sequence[Cell], *, negated: bool) -> str: ...

    @abstractmethod
    def without(self, name: str, cells: Sequence[Cell]) -> str:
        """Write the column with these cells as gaps."""

    @abstractmethod
    def as_number(self, text: str, changes: dict[str, str], exceptions: dict[str, float]) -> str:
        """Write the conversion of a column of text to numbers."""


class Query(Code):
    QUOTE, MISSING, PRESENT = "`", "{}.isna()", "{}.notna()"
    READINGS: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("text", "numerals", "unreadable"), "{}.astype('str')"),
        "decimals": "{}.astype('float')",
        "durations": "{}.dt.total_seconds()",
        "dates": "{}.astype('datetime64[us]')",
        "zoned dates": "{}.astype('datetime64[us, UTC]').dt.tz_convert(None)",
    }

    def write(self, boxes: Sequence[Shape]) -> str | None:
        """Return None if a name has a control character, which a pandas query cannot hold."""
        names = (each.name for box in boxes for each in box.variables)
        has_control = any(ord(letter) < 32 for name in names for letter in name)
        return None if has_control else super().write(boxes)

    def is_in(self, name: str, cells: Sequence[Cell], *, negated: bool) -> str:
        test = f"{name}.isin({_listed(cells)})"
        return f"~{test} and {self.PRESENT.format(name)}" if negated else test

    def without(self, name: str, cells: Sequence[Cell]) -> str:
        return f"{name}.mask({name}.isin({_listed(cells)}))"

    def as_number(self, text: str, changes: dict[str, str], exceptions: dict[str, float]) -> str:
        text += "".join(f".str.replace({old!r}, {new!r})" for old, new in changes.items())
        if exceptions:
            numbers = [str(each) for each in exceptions.values()]
            text += f".replace({_listed(list(exceptions))}, {numbers})"
        return f"{text}.str.extract({NUMBER!r}, expand=False).astype('float')"


class Sql(Code):
    AND, OR = " AND ", " OR "
    QUOTE, MISSING, PRESENT = '"', "{} IS NULL", "{} IS NOT NULL"
    READINGS: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("text", "numerals", "unreadable"), "CAST({} AS VARCHAR)"),
        "decimals": "CAST({} AS DOUBLE PRECISION)",
        "durations": "EXTRACT(EPOCH FROM {})",
    }

    def moment(self, column: StoredColumn, seconds: float, is_below: bool) -> str:
        """Write a time in the column's own format, since SQLite compares dates as text."""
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


def runs_of(values: Sequence[float]) -> list[tuple[float, ...]]:
    """Split sorted values into runs of consecutive numbers.

    >>> runs_of([7, 8, 9, 17])
    [(7, 8, 9), (17,)]
    """
    starts = [at for at, value in enumerate(values) if not at or value != values[at - 1] + 1]
    return [tuple(values[start:end]) for start, end in pairwise([*starts, len(values)])]


def _listed(cells: Sequence[Cell]) -> str:
    """Write a list. Backticks are escaped, since they would start a column's name."""
    return repr(list(cells)).replace("`", "\\x60")


def _literal(value: Cell) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()
