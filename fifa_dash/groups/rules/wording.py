"""Write a rule in words. `code.py` has the other languages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash.data.cleaning import annotated
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.groups.rules.rule import Rule

#: Words list this many values and count the others. A query and SQL list them all.
MOST_LISTED = 12


class Language(ABC):
    AND, OR = " and ", " or "
    MISSING, PRESENT = "{} is missing", "{} is present"

    def write(self, rule: Rule) -> str | None:
        alone = sum(len(box.conditions) for box in rule.boxes) == 1
        parts = [self.AND.join(self._condition(c, alone) for c in b.conditions) for b in rule.boxes]
        if len(parts) > 1:
            return self.OR.join(f"({part})" for part in parts)
        return parts[0] if parts else None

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
    def bound(self, variable: Variable, value: float, sign: str) -> str: ...

    @abstractmethod
    def name(self, variable: Variable) -> str: ...

    @abstractmethod
    def among(self, name: str, condition: Among) -> str: ...


@dataclass(frozen=True)
class Words(Language):
    #: The source of labels and units, which may be newer than the rule.
    setup: Setup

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
            runs = np.split(values.astype(int), np.flatnonzero(np.diff(values) != 1) + 1)
            spans = ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run) for run in runs)
            words = [word for span in spans for word in span]
        verb = "is not" if condition.negated else "is"
        return f"{name} {verb} {formatting.listing(words, 'or', MOST_LISTED)}"

    def or_missing(self, test: str, name: str) -> str:
        return f"{test} or missing"
