"""Hold the user's model against the table: which output is which class, and do the two agree?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints, as_numbers, subsample
from fifa_dash._utils.formatting import percent
from fifa_dash.data.images.images import Images
from fifa_dash.data.labels import label_key
from fifa_dash.data.networks.network import OUTPUT, Network
from fifa_dash.data.outcome.tasks import Outcome, Regression

LEAST_AGREEMENT = 0.8
_ADVICE = (
    "so it may not be the model behind them. Give the images as the model takes them: "
    "bytes are divided by 255, and other values go in as they are."
)


@dataclass(frozen=True)
class ModelCheck:
    #: Per class, the place of its score in the model's output.
    units: dict[int, int]
    caution: str = ""

    @classmethod
    def of(cls, network: Network, images: Images, outcome: Outcome, positions: Ints) -> ModelCheck:
        def sample(rows: Ints) -> tuple[Floats, Floats]:
            return outcome.prediction[rows], scores_of(network, images[positions[rows]], outcome)

        if isinstance(outcome, Regression):
            return cls._of_amounts(*sample(subsample(np.arange(len(positions)), 32)))
        return cls._of_classes(*sample(_few_per_class(outcome)), outcome.variable.categories)

    @classmethod
    def _of_amounts(cls, predicted: Floats, scores: Floats) -> ModelCheck:
        slack = (predicted.std() * scores[:, 0].std()) * LEAST_AGREEMENT
        if np.cov(predicted, scores[:, 0], bias=True)[0, 1] >= slack:
            return cls({})
        return cls({}, f"The model's output does not follow the table's predictions, {_ADVICE}")

    @classmethod
    def _of_classes(cls, predicted: Floats, scores: Floats, classes: tuple[str, ...]) -> ModelCheck:
        if scores.shape[1] == 1:
            middle = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
            alike = float(np.mean((scores[:, 0] >= middle) == predicted))
            units, agreement = dict.fromkeys(range(len(classes)), 0), max(alike, 1 - alike)
        else:
            units, agreement = _matched(classes, predicted.astype(int), scores)
        caution = f"The model agrees with {percent(agreement)} of the predictions tried, {_ADVICE}"
        return cls(units, caution if agreement < LEAST_AGREEMENT else "")


def scores_of(network: Network, images: Images, outcome: Outcome) -> Floats:
    """Where a function gives labels, each class scores 1 or 0."""
    values, classes = network.outputs(images, [OUTPUT])[OUTPUT], outcome.variable
    if classes.categories and values.shape[1] == 1 and values.dtype.kind != "f":
        codes = classes.encode(pd.Series(values[:, 0]))
        values = codes[:, None] == np.arange(len(classes.categories))
    return as_numbers(values, "The model's output").astype(float)


def _few_per_class(outcome: Outcome) -> Ints:
    classes = np.unique(outcome.prediction)
    each = max(2, 64 // len(classes))
    return np.concatenate(
        [subsample(np.flatnonzero(outcome.prediction == c), each) for c in classes]
    )


def _matched(
    classes: tuple[str, ...], predicted: Ints, scores: Floats
) -> tuple[dict[int, int], float]:
    """The order that agrees with the predictions. Else labels are places, or are sorted."""
    keys, width = list(map(label_key, classes)), scores.shape[1]
    are_places = all(key.isdecimal() and int(key) < width for key in keys)
    plain = dict(enumerate(map(int, keys) if are_places else range(min(len(keys), width))))
    votes, leaning = np.zeros((2, len(classes), width))
    np.add.at(votes, (predicted, scores.argmax(axis=1)), 1)
    leaning[list(plain), list(plain.values())] = 0.5
    found = scipy.optimize.linear_sum_assignment(votes + leaning, maximize=True)
    if (agreement := votes[found].sum() / len(predicted)) >= LEAST_AGREEMENT:
        return dict(zip(found[0].tolist(), found[1].tolist(), strict=True)), float(agreement)
    return plain, float(votes[leaning > 0].sum() / len(predicted))
