"""A classifier's operating point: the costs of errors that its decisions imply."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, union
from fifa_dash.data.outcome.tasks import Classification, Outcome
from fifa_dash.stats.metrics import precision_recall_f1

#: A cost that is estimated from labels may be off by this factor. A smaller cost is ignored,
#: and a prediction is overruled only where it is wrong at any cost within that factor.
COST_TOLERANCE = 2
#: A class is rare with less than this share of the rows of the commonest one.
RARE = 2 / 3
#: The fewest rows from which a threshold or a cost is inferred.
MIN_ROWS = 10
#: Of the rows between a threshold and 0.5, the share that must follow it. A defect may flip some.
MIN_AGREEMENT = 0.75
#: Predictions of a class are uninformative with a precision below this many times its base rate.
MIN_LIFT = 1.5


@dataclass(frozen=True, eq=False)
class CostSensitive(Classification):
    """A classification whose loss weights each error by the cost of its true class."""

    costs: tuple[float, ...] = ()

    loss_name = "cost-weighted error rate"

    @property
    def loss(self) -> Floats:
        return self.error * np.take(self.costs, self.truth.astype(int))

    def statistics(self) -> dict[str, float]:
        costliest = int(np.argmax(self.costs))
        label, is_true = self.variable.categories[costliest], self.truth == costliest
        precision, recall, _ = precision_recall_f1(is_true, self.prediction == costliest)
        return super().statistics() | {
            self.loss_name: self.mean_loss(),
            f"recall of {label!r}": recall,
            f"precision of {label!r}": precision,
        }


@dataclass(frozen=True)
class OperatingPoint:
    """The misclassification costs at which a model decides. With none, all errors count alike."""

    #: Per true class, the cost of missing a row. The mean over the analysed rows is 1.
    costs: tuple[float, ...] = ()
    #: Whether the costs were estimated from labels, and not read off a threshold.
    is_estimated: bool = False

    @classmethod
    def of(cls, outcome: Outcome, groups: Sequence[Mask] = ()) -> OperatingPoint:
        """Infer the costs. False alarms confined to some `groups` are a defect, and imply none."""
        if not isinstance(outcome, Classification):
            return cls()
        sizes = np.bincount(outcome.truth.astype(int), minlength=len(outcome.variable.categories))
        threshold, common = _threshold(outcome), int(sizes.argmax())
        costs = np.ones(len(sizes)) if threshold == 0.5 else np.array([threshold, 1 - threshold])
        costs, is_estimated = costs / costs[common], False
        for rare in np.flatnonzero((sizes > 0) & (sizes < RARE * sizes[common])).tolist():
            # Class weights move the operating point, and leave the threshold where it was.
            cost = _implied_cost(outcome, rare, common, groups)
            if cost > max(COST_TOLERANCE * costs[rare], 1):
                costs[rare], is_estimated = cost, True
        if (costs == 1).all():
            return cls()
        return cls(tuple((costs / np.average(costs, weights=sizes)).tolist()), is_estimated)

    def weighted(self, outcome: Outcome) -> Outcome:
        if not self.costs:
            return outcome
        return CostSensitive(outcome.variable, outcome.truth, outcome.prediction, costs=self.costs)

    def decide(self, scores: Floats, classes: Ints, prediction: Floats) -> Ints:
        """Return per row the class of least expected cost, given log-probabilities as `scores`."""
        if self.costs:
            # The code -1 stands for the classes that are too rare for a column of their own.
            scores = scores + np.log([*self.costs, 1])[classes]
        if self.is_estimated:
            scores = scores + np.log(COST_TOLERANCE) * (prediction[:, None] == classes)
        return classes[scores.argmax(axis=1)]


def _threshold(outcome: Classification) -> float:
    """Estimate a binary model's decision threshold: the cut that best reproduces its labels."""
    if outcome.probabilities is None or outcome.probabilities.shape[1] != 2:
        return 0.5
    probability, is_second = outcome.probabilities[:, 1], outcome.prediction == 1
    is_known = ~np.isnan(probability)
    # With a threshold far from 0.5, a lone column may have been taken for the other class's.
    second, first = (outcome.mean(probability, is_known & each) for each in (is_second, ~is_second))
    probability, is_second = probability[is_known], is_second[is_known]
    if second < first:
        probability = 1 - probability
    values, places = np.unique(probability, return_inverse=True)
    if len(values) < 2:
        return 0.5
    best = int(np.cumsum(np.bincount(places, 1 - 2 * is_second))[:-1].argmax())
    threshold = float(values[best : best + 2].mean())
    between = (probability > threshold) != (probability >= 0.5)
    agrees = is_second[between] == (threshold < 0.5)
    return threshold if len(agrees) >= MIN_ROWS and agrees.mean() >= MIN_AGREEMENT else 0.5


def _implied_cost(outcome: Outcome, rare: int, common: int, groups: Sequence[Mask]) -> float:
    """Estimate the cost of missing the rare class, in false alarms.

    This is the odds against that class for a row on the model's decision boundary, by the response
    bias of signal detection theory.
    """
    is_rare, is_alarm = outcome.truth == rare, outcome.prediction == rare
    rows = np.isin(outcome.truth, (rare, common)) & np.isin(outcome.prediction, (rare, common))
    if (rows & is_alarm & ~is_rare).sum() < MIN_ROWS:
        return 0.0
    least = MIN_LIFT * outcome.mean(is_rare, rows)
    defects = [each for each in groups if outcome.mean(is_rare, each & rows & is_alarm) < least]
    # A weak model's predictions are uninformative too, and its groups may then hold them all.
    if (is_alarm & (rest := rows & ~union(defects, len(rows)))).sum() >= MIN_ROWS:
        rows = rest
    sides = [is_alarm[rows & each] for each in (is_rare, ~is_rare)]
    hit, false_alarm = scipy.stats.norm.ppf([(e.sum() + 0.5) / (len(e) + 1) for e in sides])
    odds = (len(sides[1]) + 1) / (len(sides[0]) + 1)
    return float(odds * np.exp((hit**2 - false_alarm**2) / 2))
