"""`Outcome`, and what error and loss mean in a regression and in a classification.

Other modules ask an outcome for its means, and for whatever differs between the tasks.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask, magnitude, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash.data.variables import Variable

Kind = Literal["over", "under", "erratic", "misclassified"]
Rows = Ints | Mask | slice
EVERY_ROW = slice(None)
LOSSES = {
    "absolute": "mean absolute error",
    "squared": "mean squared error",
    "percentage": "mean percentage error",
}
#: An error is an outlier at this many times the 97th percentile. A repeated extreme value is one
#: at this many times the others' median. Heavy tails seldom go that far, and placeholders do.
OUTLIER_RATIO, PLACEHOLDER_RATIO = 100, 30
#: The loss is capped at its 99th percentile, or in a heavy tail at this many times its 90th.
CAP_RATIO = 2.5


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows sorted into `size` groups, such as periods or nodes. A row may be listed for several."""

    rows: Rows
    #: The group of each of those rows.
    codes: Ints
    size: int


@dataclass(frozen=True)
class Measure:
    """A power mean of the absolute errors, such as the MAE or the RMSE."""

    key: str
    name: str
    power: int = 1
    #: Whether it is a share of the rows, and so at most 1.
    is_rate: bool = False

    def terms(self, outcome: Outcome) -> Floats:
        return outcome.absolute_error**self.power

    def of_mean(self, mean: Floats) -> Floats:
        return mean ** (1 / self.power)

    def of(self, outcome: Outcome, rows: Rows | Grouping = EVERY_ROW) -> Any:
        return self.of_mean(outcome.mean(self.terms(outcome), rows))


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The truth and the prediction of each row, both coded as `variable`.

    A mean or a total over some `rows` is a float, and over a `Grouping` an array with one per
    group. The mean of no rows is NaN.
    """

    variable: Variable
    truth: Floats
    prediction: Floats

    task: ClassVar[Literal["regression", "classification"]]
    #: The keywords of `analyze` that only some tasks take.
    options: ClassVar[tuple[str, ...]]
    #: Whether the error has a direction, so that it can show a bias and wants diverging colours.
    signed: ClassVar[bool]
    error_name: ClassVar[str]
    error_meaning: ClassVar[str]
    #: The measures that the alarm can watch, and the format of their ticks on an axis.
    measures: ClassVar[tuple[Measure, ...]]
    tick_format: ClassVar[str]
    #: The distance between rows that the paper uses for this task.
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

    @property
    @abstractmethod
    def loss_is_share(self) -> bool: ...

    @abstractmethod
    def kind_of(self, rows: Rows) -> Kind:
        """Tell in which way the model goes wrong on these rows."""

    @abstractmethod
    def signals(self, fit: Rows) -> dict[Kind, Floats]:
        """Return the search's target for each kind of error: from 0 to 1, scaled on `fit`."""

    @abstractmethod
    def headline(self, rows: Rows) -> str:
        """Say in a few words what the model does on these rows."""

    @abstractmethod
    def paper_lenses(self) -> dict[str, Floats]:
        """Return the lenses that the paper adds to the first principal component."""

    @abstractmethod
    def statistics(self) -> dict[str, float]:
        """Return the figures by which the paper compares a model before and after a correction."""

    @abstractmethod
    def show_statistic(self, name: str, value: float) -> str: ...

    @abstractmethod
    def show_size(self, value: float, *, signed: bool = False) -> str:
        """Write the size of an error, or the value of any of the `measures`."""

    def _sums(self, values: Floats | Mask, rows: Rows | Grouping) -> tuple[Any, Any]:
        """Return the sum of the values and the count of the rows. Every mean comes from these."""
        if isinstance(rows, Grouping):
            codes, size = rows.codes, rows.size
            return np.bincount(codes, values[rows.rows], size), np.bincount(codes, minlength=size)
        taken = values[rows]
        return float(taken.sum()), len(taken)

    def total(self, values: Floats, rows: Rows | Grouping = EVERY_ROW) -> Any:
        return self._sums(values, rows)[0]

    def mean(self, values: Floats | Mask, rows: Rows | Grouping = EVERY_ROW) -> Any:
        total, count = self._sums(values, rows)
        mean = total / np.where(count, count, np.nan)
        return mean if mean.ndim else float(mean)

    def mean_error(self, rows: Rows | Grouping = EVERY_ROW) -> Any:
        return self.mean(self.error, rows)

    def mean_loss(self, rows: Rows | Grouping = EVERY_ROW) -> Any:
        return self.mean(self.loss, rows)

    def loss_share(self, rows: Rows) -> float:
        return self.total(self.loss, rows) / (self.total(self.loss) or 1)

    @property
    def arrays(self) -> dict[str, Any]:
        """The fields that have a value per row, by name."""
        own = ((each.name, getattr(self, each.name)) for each in fields(self))
        return {name: each for name, each in own if isinstance(each, np.ndarray)}

    def take(self, rows: Rows) -> Self:
        return replace(self, **{name: each[rows] for name, each in self.arrays.items()})

    def with_predictions(self, prediction: Floats) -> Self:
        return replace(self, prediction=prediction)

    def as_classification(
        self, cause: str, remedy: str = "", *, option: str | None = None
    ) -> Classification:
        """Return this outcome if it is a classifier's, and else raise that `InputError`."""
        if not isinstance(self, Classification):
            raise InputError(cause, remedy, option=option)
        return self

    @cached_property
    def absolute_error(self) -> Floats:
        return np.abs(self.error)

    @property
    def training_loss(self) -> Floats:
        """The loss that a model minimises when it is fitted to these rows."""
        return self.loss

    def capped_loss(self, fit: Rows) -> Floats:
        """Return the loss from 0 to 1, winsorised and scaled on the rows `fit`."""
        return _capped(self.loss, fit)

    @cached_property
    def outliers(self) -> Mask:
        """The rows whose error is far beyond all others, as a placeholder's is."""
        return np.zeros(len(self.truth), bool)

    @property
    def label_columns(self) -> dict[str, Floats]:
        """The truth and the prediction by name, as far as they are codes of classes."""
        return {}

    def decoded(self, values: pd.Series) -> pd.Series:
        """Return coded predictions as the user knows them."""
        return values

    def confusion_codes(self, rows: Rows = EVERY_ROW) -> Floats:
        """Return each row's cell of the confusion matrix. Without classes there are none."""
        return np.zeros(0)

    def confusions(self, rows: Rows) -> list[tuple[str, str, int]]:
        """List each mistake's true class, predicted class and count, the commonest first."""
        return []

    def summary(self, rows: Rows = EVERY_ROW) -> dict[str, str]:
        """Write the mean error and the mean loss of these rows, by name."""
        return {
            self.error_name: self.show_error(self.mean_error(rows)),
            self.loss_name: self.show_loss(self.mean_loss(rows)),
        }

    def error_variable(self, name: str) -> Variable:
        """Return a variable with the error's unit, for an axis."""
        return Variable(name)

    def error_heading(self, name: str) -> str:
        """Return the heading of a table's column of errors."""
        return self.error_variable(name).title

    def show_error(self, value: float) -> str:
        return self.show_size(value, signed=self.signed)

    def show_loss(self, value: float, *, signed: bool = False) -> str:
        return (formatting.percent if self.loss_is_share else self.show_size)(value, signed=signed)

    def show_finely(self, loss: float) -> str:
        """Write a loss with the digits to tell it from one that is a little lower."""
        return formatting.percent(loss, 3) if self.loss_is_share else self.show_loss(loss)

    def show_gain(self, value: float, *, is_bare: bool = False) -> str:
        """Write a fall in the mean loss; if `is_bare`, without its unit."""
        text = formatting.number(100 * value if self.loss_is_share else value)
        if is_bare or np.isnan(value):
            return text
        return f"{text} points" if self.loss_is_share else self.show_loss(value)


@dataclass(frozen=True, eq=False)
class Regression(Outcome):
    """The error is the prediction minus the truth, and the loss a function of its size."""

    #: One of `LOSSES`.
    loss_function: str = "absolute"
    #: With a tolerance, a row's loss is 1 where its error goes beyond it.
    tolerance: float | None = None

    task = "regression"
    options = ("loss", "tolerance")
    signed = True
    error_name = "mean error"
    error_meaning = "prediction minus truth"
    measures = (Measure("rmse", "RMSE", power=2), Measure("mae", "MAE"))
    tick_format = ""
    paper_metric = "iqr"

    @cached_property
    def error(self) -> Floats:
        error = self.prediction - self.truth
        # A difference in the last digits of a float is rounding, not the model's error.
        return np.where(np.abs(error) > 1e-12 * np.abs(self.truth), error, 0.0)

    @cached_property
    def loss(self) -> Floats:
        return self._loss_of(self.absolute_error)

    def _loss_of(self, size: Floats) -> Floats:
        is_relative = self.loss_function == "percentage"
        size = size / np.abs(self.truth) if is_relative else size
        if self.tolerance is not None:
            limit = self.tolerance / 100 if is_relative else self.tolerance
            return (size > limit * (1 + 1e-9)).astype(float)
        return size**2 if self.loss_function == "squared" else size

    @property
    def loss_name(self) -> str:
        if self.tolerance is None:
            return LOSSES[self.loss_function]
        limit, is_relative = formatting.exact(self.tolerance), self.loss_function == "percentage"
        return f"share beyond ±{f'{limit}%' if is_relative else self.variable.with_unit(limit)}"

    @property
    def loss_is_share(self) -> bool:
        return self.tolerance is not None or self.loss_function == "percentage"

    @property
    def training_loss(self) -> Floats:
        return self.error**2

    @cached_property
    def outliers(self) -> Mask:
        if not len(size := self.absolute_error):
            return np.zeros(0, bool)
        usual = np.quantile(size, 0.97, method="lower")
        outliers = (size > OUTLIER_RATIO * usual) & (usual > 0)
        # A common placeholder shifts that percentile, but is the same extreme value each time.
        for values in (self.truth, self.prediction):
            for same in (values == values.min(), values == values.max()):
                if (
                    1 < same.sum() < len(same)
                    and np.median(size[same]) > PLACEHOLDER_RATIO * np.median(size[~same]) > 0
                ):
                    outliers |= same
        return outliers

    def kind_of(self, rows: Rows) -> Kind:
        """A direction counts when it holds three quarters of the absolute error."""
        error = self.total(self.error, rows)
        if abs(error) <= self.total(self.absolute_error, rows) / 2:
            return "erratic"
        return "over" if error > 0 else "under"

    def signals(self, fit: Rows) -> dict[Kind, Floats]:
        """Scatter is measured around the median error, so that an overall bias cannot hide it."""
        loss = self.capped_loss(fit)
        scatter = self._loss_of(np.abs(self.error - np.median(subsample(self.error[fit]))))
        return {
            "over": loss * (self.error > 0),
            "under": loss * (self.error < 0),
            "erratic": _capped(scatter, fit),
        }

    def headline(self, rows: Rows) -> str:
        kind = self.kind_of(rows)
        if kind == "erratic":
            return f"Off by {self.show_size(self.mean(self.absolute_error, rows))} either way"
        direction = "high" if kind == "over" else "low"
        return f"Predicts {self.show_size(abs(self.mean_error(rows)))} too {direction}"

    def paper_lenses(self) -> dict[str, Floats]:
        return {"error": self.error, "truth": self.truth}

    def statistics(self) -> dict[str, float]:
        bias, scatter, spread = self.mean_error(), self._std(self.error), self._std(self.truth)
        rmse = math.hypot(scatter, bias)
        return {
            "R²": 1 - (rmse / spread) ** 2 if spread else np.nan,
            "RMSE": rmse,
            self.loss_name: self.mean_loss(),
            "mean error": bias,
            "standard deviation": scatter,
            "minimum error": float(self.error.min()),
            "maximum error": float(self.error.max()),
        }

    def _std(self, values: Floats) -> float:
        """Scale before squaring. scikit-learn does not, and takes tiny errors for none."""
        scaled = values / (unit := magnitude(values))
        return unit * math.sqrt(self.mean((scaled - self.mean(scaled)) ** 2))

    def error_variable(self, name: str) -> Variable:
        return Variable(name, unit=self.variable.unit)

    def show_statistic(self, name: str, value: float) -> str:
        return f"{value:.3f}" if name == "R²" else self.show_size(value)

    def show_size(self, value: float, *, signed: bool = False) -> str:
        return self.variable.with_unit(formatting.number(value, signed=signed))

    def show_loss(self, value: float, *, signed: bool = False) -> str:
        if self.loss_function == "squared" and not self.loss_is_share:
            return formatting.number(value, signed=signed)
        return super().show_loss(value, signed=signed)


@dataclass(frozen=True, eq=False)
class Classification(Outcome):
    """The error and the loss are both 1 for a wrong class, and 0 for the right one."""

    #: The model's probability for the class it predicted, and rows by classes for each.
    confidence: Floats | None = None
    probabilities: Floats | None = None

    task = "classification"
    options = ("probabilities",)
    signed = False
    error_name = loss_name = "error rate"
    error_meaning = "share of wrong classes"
    loss_is_share = True
    measures = (Measure("error_rate", error_name, is_rate=True),)
    tick_format = ".0%"
    paper_metric = "variance"

    @cached_property
    def error(self) -> Floats:
        return (self.prediction != self.truth).astype(float)

    @property
    def loss(self) -> Floats:
        return self.error

    def with_predictions(self, prediction: Floats) -> Self:
        """The probabilities are dropped, since they were of the earlier predictions."""
        return replace(self, prediction=prediction, confidence=None, probabilities=None)

    def kind_of(self, rows: Rows) -> Kind:
        return "misclassified"

    def signals(self, fit: Rows) -> dict[Kind, Floats]:
        return {"misclassified": self.loss}

    @property
    def label_columns(self) -> dict[str, Floats]:
        return {"truth": self.truth, "prediction": self.prediction}

    def decoded(self, values: pd.Series) -> pd.Series:
        return values.map(dict(enumerate(self.variable.categories)))

    def confusion_codes(self, rows: Rows = EVERY_ROW) -> Floats:
        return self.truth[rows] * len(self.variable.categories) + self.prediction[rows]

    def confusions(self, rows: Rows) -> list[tuple[str, str, int]]:
        labels, cells = self.variable.categories, self.confusion_codes(rows)[self.error[rows] > 0]
        counted = pd.Series(cells.astype(int)).value_counts().to_dict().items()
        return [(labels[c // len(labels)], labels[c % len(labels)], size) for c, size in counted]

    def headline(self, rows: Rows) -> str:
        return f"Wrong on {self.show_size(self.mean_error(rows))} of rows"

    def paper_lenses(self) -> dict[str, Floats]:
        given = {} if self.confidence is None else {"confidence": self.confidence}
        return {**given, "truth_probability": self.truth_probability, "truth": self.truth}

    @cached_property
    def truth_probability(self) -> Floats:
        if self.probabilities is not None:
            return self.probabilities[np.arange(len(self.truth)), self.truth.astype(int)]
        # Then all we know of the true class is whether the model chose it.
        return (1 - self.error) * (1 if self.confidence is None else self.confidence)

    def statistics(self) -> dict[str, float]:
        return {"accuracy": 1 - self.mean_error()}

    def error_heading(self, name: str) -> str:
        return "wrong"

    def show_statistic(self, name: str, value: float) -> str:
        return f"{value:.1%}"

    def show_size(self, value: float, *, signed: bool = False) -> str:
        return formatting.percent(value, signed=signed)


TASKS: dict[str, type[Outcome]] = {each.task: each for each in (Regression, Classification)}


def takes(task: str | None, option: str) -> bool:
    """Tell whether a task takes one of the `Outcome.options`. One that is still unknown may."""
    return task not in TASKS or option in TASKS[task].options


def _capped(loss: Floats, fit: Rows) -> Floats:
    """Winsorise and scale, so that a few outliers cannot carry a group, however heavy the tail."""
    ordered = np.sort(subsample(loss[fit]))
    high, highest = ordered[len(ordered) * np.array([90, 99]) // 100]
    return np.minimum(loss / (min(highest, CAP_RATIO * high) or highest or loss[fit].max() or 1), 1)
