"""The search for wrong labels, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

from fifa_dash._utils.arrays import as_numbers, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import silent
from fifa_dash.data.outcome.building import outside_0_to_1
from fifa_dash.data.variables import label_index
from fifa_dash.estimators.tables import TakesAnyTable, classes_of, inputs_of
from fifa_dash.features.labels.quality import LabelQuality, out_of_fold_probabilities
from fifa_dash.features.patterns.items import checked_granularity

#: The folds of the out-of-sample probabilities and patterns.
FOLDS = 5


class LabelChecker(TakesAnyTable, BaseEstimator):
    """Rank rows by the evidence that their labels are wrong.

    After `fit`, `ranking_` has positions, the most suspect first, and `evidence_` a line for each.
    `suspects_` are those with strong evidence. `granularity` is as for `TransparentClassifier`.
    """

    def __init__(
        self, granularity: int | str | None = None, *, random_state: int | None = 0
    ) -> None:
        self.granularity, self.random_state = granularity, random_state

    def fit(self, X: Any, y: Any, probabilities: Any = None) -> Self:
        """Rank the rows. `probabilities` are out-of-sample ones, by sorted or named classes."""
        inputs = inputs_of(self, X)
        self.classes_, labels = classes_of(X, y)
        parts = KFold(min(FOLDS, len(labels)), shuffle=True, random_state=self.random_state)
        folds = [mask_of(rows, len(labels)) for _, rows in parts.split(labels)]
        if probabilities is None:
            probabilities = out_of_fold_probabilities(inputs, labels, folds)
        else:
            named = list(getattr(probabilities, "columns", ()))
            places = [label_index(each, named) for each in self.classes_.tolist()]
            if set(places) == set(range(len(named))):
                probabilities = probabilities.iloc[:, places]
            probabilities = as_numbers(probabilities, "probabilities")
            shape = (len(labels), len(self.classes_))
            if probabilities.shape != shape or outside_0_to_1(probabilities).any():
                raise InputError(
                    f"probabilities must lie between 0 and 1, in the shape {shape}.",
                    option="probabilities",
                )
        granularity = checked_granularity(self.granularity)
        quality = LabelQuality.of(inputs, labels, probabilities, folds, granularity, silent)
        self.ranking_, self.suspects_ = quality.rows, quality.suspects
        self.evidence_ = quality.table(self.classes_.tolist())
        return self

    def fit_predict(self, X: Any, y: Any, probabilities: Any = None) -> np.ndarray:
        """Return -1 for a suspect and 1 for any other row, as an outlier detector does."""
        return 1 - 2 * mask_of(self.fit(X, y, probabilities).suspects_, len(y))
