"""Write a rule in words. `code.py` has the other languages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash.data.cleaning import labelled
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.groups.rules.rule import Rule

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
            f"{name} {sign} {self.bound(condition.variable, bound, sign)}"
            for sign, bound in zip(signs, (condition.low, condition.high), strict=True)
            if np.isfinite(bound)
        )

    def or_missing(self, test: str, name: str) -> str:
        return f"{test}{self.OR}{self.missing(name)}"

    @abstractmethod
    def bound(self, variable: Variable, value: float, sign: str) -> str: ...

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

    def bound(self, variable: Variable, value: float, sign: str) -> str:
        return self.value(variable, value)

    def value(self, variable: Variable, value: float) -> str:
        if variable.kind == "date":
            return _moment(value).removesuffix(":00").removesuffix(" 00:00")
        return labelled(variable, self.setup).with_unit(formatting.exact(value))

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
        return (
            f"{name} is {'not ' * condition.negated}{formatting.listing(words, 'or', MOST_LISTED)}"
        )

    def missing(self, name: str) -> str:
        return f"{name} is missing"

    def present(self, name: str) -> str:
        return f"{name} is present"

    def or_missing(self, test: str, name: str) -> str:
        return f"{test} or missing"


def _moment(seconds: float) -> str:
    return str(np.datetime64(round(seconds), "s")).replace("T", " ")
