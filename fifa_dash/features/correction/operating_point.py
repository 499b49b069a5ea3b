"""A classifier's operating point: the costs of errors that its decisions imply."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, union
from fifa_dash.data.outcome.tasks import Classification, Outcome
from fifa_dash.stats.metrics import precision_recall_f1

#: A cost that is estimated from labels may be off by this factor. A smaller one is not taken up,
#: and a prediction is overruled only where it is wrong at any cost within that factor.
LEEWAY = 2
#: A class is rare with less than this share of the rows of the commonest one.
RARE = 2 / 3
#: Fewer rows show neither a threshold nor a cost.
FEWEST_SHOWING = 10
#: Of the rows between a threshold and 0.5, the share that must follow it. A defect may upset some.
FOLLOWING = 0.75
#: Predictions of a class are uninformative with a precision below this many times its base rate.
LEAST_LIFT = 1.5


@dataclass(frozen=True, eq=False)
class CostSensitive(Classification):
    """An error counts by the cost of its true class."""

    costs: tuple[float, ...] = ()

    loss_name = "cost-weighted error rate"

    @property
    def loss(self) -> Floats:
        return self.error * np.take(self.costs, self.truth.astype(int))

    def statistics(self) -> dict[str, float]:
        dearest = int(np.argmax(self.costs))
        label = self.variable.categories[dearest]
        precision, recall, _ = precision_recall_f1(
            self.truth == dearest, self.prediction == dearest
        )
        return super().statistics() | {
            self.loss_name: self.mean_loss(),
            f"recall of {label!r}": recall,
            f"precision of {label!r}": precision,
        }


@dataclass(frozen=True)
class OperatingPoint:
    """Without costs, all errors count alike."""

    #: Of missing a row, per true class. Their mean over the analysed rows is 1.
    costs: tuple[float, ...] = ()
    #: Whether they were estimated from labels, and not read off a threshold.
    is_estimated: bool = False

    @classmethod
    def of(cls, outcome: Outcome, groups: Sequence[Mask] = ()) -> OperatingPoint:
        """False alarms that are confined to some of the `groups` are a defect, and no purpose."""
        if not isinstance(outcome, Classification):
            return cls()
        sizes = np.bincount(outcome.truth.astype(int), minlength=len(outcome.variable.categories))
        threshold, usual = _threshold(outcome), int(sizes.argmax())
        costs = np.ones(len(sizes)) if threshold == 0.5 else np.array([threshold, 1 - threshold])
        costs, is_estimated = costs / costs[usual], False
        for rare in np.flatnonzero((sizes > 0) & (sizes < RARE * sizes[usual])).tolist():
            # Class weights move the operating point, and leave the threshold where it was.
            if (cost := _implied_cost(outcome, rare, usual, groups)) > max(LEEWAY * costs[rare], 1):
                costs[rare], is_estimated = cost, True
        if (costs == 1).all():
            return cls()
        return cls(tuple((costs / np.average(costs, weights=sizes)).tolist()), is_estimated)

    def weighted(self, outcome: Outcome) -> Outcome:
        if not self.costs:
            return outcome
        return CostSensitive(outcome.variable, outcome.truth, outcome.prediction, costs=self.costs)

    def decide(self, log_probabilities: Floats, classes: Ints, prediction: Floats) -> Ints:
        """Per row, that of the `classes` with the least expected cost."""
        scores = log_probabilities
        if self.costs:
            # The code -1 stands for the classes that are too rare for a column of their own.
            scores = scores + np.log([*self.costs, 1])[classes]
        if self.is_estimated:
            scores = scores + np.log(LEEWAY) * (prediction[:, None] == classes)
        return classes[scores.argmax(axis=1)]


def _threshold(outcome: Classification) -> float:
    """The probability of the second of two classes from which the model predicts that class."""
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
    follows = is_second[between] == (threshold < 0.5)
    return threshold if len(follows) >= FEWEST_SHOWING and follows.mean() >= FOLLOWING else 0.5


def _implied_cost(outcome: Outcome, rare: int, usual: int, groups: Sequence[Mask]) -> float:
    """Of missing the rare class, in false alarms, by the response bias of signal detection theory.

    It is the odds against that class for a row on the model's boundary between the two.
    """
    is_rare, is_called = outcome.truth == rare, outcome.prediction == rare
    rows = np.isin(outcome.truth, (rare, usual)) & np.isin(outcome.prediction, (rare, usual))
    if (rows & is_called & ~is_rare).sum() < FEWEST_SHOWING:
        return 0.0
    least = LEAST_LIFT * outcome.mean(is_rare, rows)
    defects = [each for each in groups if outcome.mean(is_rare, each & rows & is_called) < least]
    # A weak model's predictions are uninformative too, and its groups may then hold them all.
    if (is_called & (rest := rows & ~union(defects, len(rows)))).sum() >= FEWEST_SHOWING:
        rows = rest
    sides = [is_called[rows & each] for each in (is_rare, ~is_rare)]
    hit, false_alarm = scipy.stats.norm.ppf([(e.sum() + 0.5) / (len(e) + 1) for e in sides])
    odds = (len(sides[1]) + 1) / (len(sides[0]) + 1)
    return float(odds * np.exp((hit**2 - false_alarm**2) / 2))
