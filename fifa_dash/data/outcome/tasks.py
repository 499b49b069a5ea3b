"""What error and loss mean. All that differs between regression and classification is here."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask, std, subsample
from fifa_dash.data.variables import Variable

Kind = Literal["over", "under", "erratic", "misclassified"]
Rows = Ints | Mask | slice
EVERY_ROW = slice(None)
LOSSES = {
    "absolute": "mean absolute error",
    "squared": "mean squared error",
    "percentage": "mean percentage error",
}


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The truth and the prediction of each row, both coded as `variable`."""

    variable: Variable
    truth: Floats
    prediction: Floats

    task: ClassVar[str]
    #: Whether the error has a direction, and so wants a diverging colour scale.
    signed: ClassVar[bool]
    error_name: ClassVar[str]
    error_meaning: ClassVar[str]
    #: The metric that the paper uses for this task.
    paper_metric: ClassVar[str]

    @property
    @abstractmethod
    def error(self) -> Floats: ...

    @property
    @abstractmethod
    def loss(self) -> Floats: ...

    @property
    @abstractmethod
    def loss_name(self) -> str: ...

    @abstractmethod
    def kind_of(self, rows: Rows) -> Kind:
        """How the model goes wrong on these rows."""

    @abstractmethod
    def signals(self, fit: Rows) -> dict[Kind, Floats]:
        """For each way of going wrong, how far each row does so: from 0 to 1, scaled on `fit`."""

    @abstractmethod
    def headline(self, rows: Rows) -> str:
        """What the model does on these rows, in a few words."""

    @abstractmethod
    def paper_lenses(self) -> dict[str, Floats]:
        """The lenses that the paper adds to the first principal component."""

    @abstractmethod
    def show_error(self, value: float) -> str: ...

    @abstractmethod
    def show_loss(self, value: float, *, signed: bool = False) -> str: ...

    @abstractmethod
    def statistics(self) -> dict[str, float]:
        """The figures by which the paper compares a model before and after a correction."""

    @property
    def loss_is_share(self) -> bool:
        return True

    @cached_property
    def outliers(self) -> Mask:
        """The rows whose error is far beyond all others, as a placeholder's is."""
        size = np.abs(self.error)
        usual = np.quantile(size, 0.97, method="lower") if len(size) else 0
        outliers = (size > 100 * usual) & (usual > 0)
        # A common one is known by being the same extreme value each time.
        for values in (self.truth, self.prediction) if self.signed and len(size) else ():
            for same in (values == values.min(), values == values.max()):
                if (
                    1 < same.sum() < len(same)
                    and np.median(size[same]) > 30 * np.median(size[~same]) > 0
                ):
                    outliers |= same
        return outliers

    def show_finely(self, loss: float) -> str:
        """With the digits to tell a loss from one that is a little lower."""
        return formatting.percent(loss, 3) if self.loss_is_share else self.show_loss(loss)

    def show_gain(self, value: float, *, is_bare: bool = False) -> str:
        """A fall in the mean loss; if `is_bare`, without its unit."""
        if self.loss_is_share:
            return formatting.number(100 * value) + " points" * (not is_bare and value == value)
        return formatting.number(value) if is_bare else self.show_loss(value)

    def take(self, rows: Rows) -> Self:
        own = ((each.name, getattr(self, each.name)) for each in fields(self))
        taken: Any = {name: each[rows] for name, each in own if isinstance(each, np.ndarray)}
        return replace(self, **taken)

    def amount(self, value: float, *, signed: bool = False) -> str:
        """A number in the truth's unit."""
        return self.variable.with_unit(formatting.number(value, signed=signed))

    def capped_loss(self, fit: Rows) -> Floats:
        """The loss from 0 to 1, scaled on `fit`."""
        return _capped(self.loss, fit)

    def confusions(self, rows: Rows) -> list[tuple[str, str, int]]:
        """The true class, the predicted class and the count of each mistake, commonest first."""
        return []

    def measures(self, rows: Rows = EVERY_ROW) -> dict[str, str]:
        """The figures that sum up these rows, by name."""
        return {
            self.error_name: self.show_error(mean(self.error[rows])),
            self.loss_name: self.show_loss(mean(self.loss[rows])),
        }


@dataclass(frozen=True, eq=False)
class Regression(Outcome):
    measure: str = "absolute"
    #: With a tolerance, a row's loss is 1 where its error goes beyond it.
    tolerance: float | None = None

    task = "regression"
    signed = True
    error_name = "mean error"
    error_meaning = "prediction minus truth"
    paper_metric = "iqr"

    @cached_property
    def error(self) -> Floats:
        error = self.prediction - self.truth
        # A difference in the last digits of a float is rounding, not the model's error.
        return np.where(np.abs(error) > 1e-12 * np.abs(self.truth), error, 0.0)

    @cached_property
    def loss(self) -> Floats:
        return self._loss_of(self.error)

    def _loss_of(self, error: Floats) -> Floats:
        size = np.abs(error / self.truth if self.measure == "percentage" else error)
        if self.tolerance is not None:
            limit = self.tolerance / 100 if self.measure == "percentage" else self.tolerance
            return (size > limit * (1 + 1e-9)).astype(float)
        return size**2 if self.measure == "squared" else size

    @property
    def loss_name(self) -> str:
        if self.tolerance is None:
            return LOSSES[self.measure]
        limit = formatting.exact(self.tolerance)
        limit = f"{limit}%" if self.measure == "percentage" else self.variable.with_unit(limit)
        return f"share beyond ±{limit}"

    def kind_of(self, rows: Rows) -> Kind:
        """A direction counts when it holds three quarters of the absolute error."""
        error = self.error[rows]
        if abs(error.sum()) <= np.abs(error).sum() / 2:
            return "erratic"
        return "over" if error.sum() > 0 else "under"

    def signals(self, fit: Rows) -> dict[Kind, Floats]:
        """Scatter is measured around the usual error, so that an overall bias cannot hide it."""
        loss = self.capped_loss(fit)
        scatter = self._loss_of(self.error - np.median(subsample(self.error[fit])))
        return {
            "over": loss * (self.error > 0),
            "under": loss * (self.error < 0),
            "erratic": _capped(scatter, fit),
        }

    def headline(self, rows: Rows) -> str:
        kind = self.kind_of(rows)
        if kind == "erratic":
            return f"Off by {self.amount(mean(np.abs(self.error[rows])))} either way"
        direction = "high" if kind == "over" else "low"
        return f"Predicts {self.amount(abs(mean(self.error[rows])))} too {direction}"

    def paper_lenses(self) -> dict[str, Floats]:
        return {"error": self.error, "truth": self.truth}

    def statistics(self) -> dict[str, float]:
        error, spread = self.error, std(self.truth)
        rmse = math.hypot(std(error), mean(error))
        return {
            "R²": 1 - (rmse / spread) ** 2 if spread else np.nan,
            "RMSE": rmse,
            self.loss_name: mean(self.loss),
            "mean error": mean(error),
            "standard deviation": std(error),
            "minimum error": float(error.min()),
            "maximum error": float(error.max()),
        }

    def show_error(self, value: float) -> str:
        return self.amount(value, signed=True)

    @property
    def loss_is_share(self) -> bool:
        return self.tolerance is not None or self.measure == "percentage"

    def show_loss(self, value: float, *, signed: bool = False) -> str:
        if self.loss_is_share:
            return formatting.percent(value, signed=signed)
        return (formatting.number if self.measure == "squared" else self.amount)(
            value, signed=signed
        )


@dataclass(frozen=True, eq=False)
class Classification(Outcome):
    #: The model's probability for the class it predicted, and rows by classes for each.
    confidence: Floats | None = None
    probabilities: Floats | None = None

    task = "classification"
    signed = False
    error_name = "error rate"
    error_meaning = "share of wrong classes"
    paper_metric = "variance"

    @cached_property
    def error(self) -> Floats:
        return (self.prediction != self.truth).astype(float)

    @property
    def loss(self) -> Floats:
        return self.error

    @property
    def loss_name(self) -> str:
        return self.error_name

    def kind_of(self, rows: Rows) -> Kind:
        return "misclassified"

    def signals(self, fit: Rows) -> dict[Kind, Floats]:
        return {"misclassified": self.loss}

    def confusions(self, rows: Rows) -> list[tuple[str, str, int]]:
        labels, wrong = self.variable.categories, self.error[rows] > 0
        pairs = self.truth[rows][wrong] * len(labels) + self.prediction[rows][wrong]
        counted = pd.Series(pairs.astype(int)).value_counts().to_dict().items()
        return [(labels[p // len(labels)], labels[p % len(labels)], size) for p, size in counted]

    def headline(self, rows: Rows) -> str:
        return f"Wrong on {formatting.percent(mean(self.error[rows]))} of rows"

    def paper_lenses(self) -> dict[str, Floats]:
        sureness = {} if self.confidence is None else {"confidence": self.confidence}
        return {**sureness, "truth_probability": self.truth_probability, "truth": self.truth}

    @cached_property
    def truth_probability(self) -> Floats:
        if self.probabilities is not None:
            return self.probabilities[np.arange(len(self.truth)), self.truth.astype(int)]
        # Then all we know of the true class is whether the model chose it.
        return (1 - self.error) * (1 if self.confidence is None else self.confidence)

    def statistics(self) -> dict[str, float]:
        return {"accuracy": 1 - mean(self.error)}

    def show_error(self, value: float) -> str:
        return formatting.percent(value)

    def show_loss(self, value: float, *, signed: bool = False) -> str:
        return formatting.percent(value, signed=signed)


def mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def _capped(loss: Floats, fit: Rows) -> Floats:
    """A few wild rows must not carry a group, however heavy the tail."""
    ordered = np.sort(subsample(loss[fit]))
    high, highest = ordered[len(ordered) * np.array([90, 99]) // 100]
    return np.minimum(loss / (min(highest, 2.5 * high) or highest or loss[fit].max() or 1), 1)
