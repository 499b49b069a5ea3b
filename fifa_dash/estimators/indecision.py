"""Classification with a reject option, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import check_cv, cross_val_predict
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError, check_between
from fifa_dash.estimators.tables import classes_of, place_of
from fifa_dash.features.indecision.settings import DEFAULT_PERCENTILE, UNDECIDED, checked_percentile
from fifa_dash.features.indecision.thresholds import RankedPredictions, are_below


class IndecisionClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier that answers `undecided` below a confidence threshold per predicted class.

    Parameters
    ----------
    estimator
        A classifier with `predict_proba`. A fitted one stays as it is, and must not have been
        trained on the rows given to `fit`. An unfitted one is fitted there.
    catch_all, percentile
        A class in `y` that the estimator is not trained on. Each threshold is that percentile of
        the confidence with which its rows are taken for the class.
    precision, cv
        Or else the precision to reach, on predictions that are cross-validated if need be.
    undecided
        By default "undecided" among text classes and -1 among others, which the metrics can sort.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        catch_all: Any = None,
        percentile: float = DEFAULT_PERCENTILE,
        precision: float | None = None,
        cv: Any = 5,
        undecided: Any = None,
    ) -> None:
        self.estimator, self.catch_all, self.percentile = estimator, catch_all, percentile
        self.precision, self.cv, self.undecided = precision, cv, undecided

    def fit(self, X: Any, y: Any) -> Self:
        """Set `thresholds_`, one per class: 0 always decides, and infinity never does."""
        if (self.catch_all is None) == (self.precision is None):
            raise InputError("Give either a catch_all class or a precision.")
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError("Thresholds need probabilities, and this model has no predict_proba.")
        by_precision = self.catch_all is None
        if by_precision:
            level = check_between("precision", self.precision, 0, 1)
        else:
            level = checked_percentile(self.percentile)
        classes, labels = classes_of(X, y)
        y = classes[labels]
        other = -1 if by_precision else place_of(self.catch_all, classes, "catch_all")
        probabilities, predictions = self._fit_estimator(X, y, labels != other)
        self.classes_ = np.asarray(self.estimator_.classes_)
        if not by_precision and classes[other] in self.classes_.tolist():
            raise InputError(f"The model was trained on {self.catch_all!r}. Give it unfitted.")
        default = UNDECIDED if isinstance(self.classes_[0], str) else -1
        self.undecided_ = default if self.undecided is None else self.undecided
        if self.undecided_ in self.classes_.tolist():
            raise InputError(f"{self.undecided_!r} is a class. Choose another as undecided=.")
        predicted, confidence = self._confidence(probabilities, predictions)
        is_right = self.classes_[predicted] == y
        ranked = RankedPredictions(predicted, confidence, is_right, len(self.classes_))
        fit = ranked.by_precision if by_precision else ranked.by_percentile
        self.thresholds_ = fit(by_precision | (labels == other), [level])[0]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def decided(self, X: Any) -> Mask:
        return self._decisions(X)[1]

    def predict(self, X: Any) -> np.ndarray:
        """Predict a class or `undecided`, as objects if only one of the two is text."""
        labels, is_decided = self._decisions(X)
        is_mixed = isinstance(self.undecided_, str) != (labels.dtype.kind == "U")
        return np.where(is_decided, labels.astype(object) if is_mixed else labels, self.undecided_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, with an undecided row counted as wrong."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    def _decisions(self, X: Any) -> tuple[np.ndarray, Mask]:
        predicted, confidence = self._confidence(self.predict_proba(X), self.estimator_.predict(X))
        return self.classes_[predicted], ~are_below(confidence, self.thresholds_[predicted])

    def _confidence(self, probabilities: Floats, labels: np.ndarray) -> tuple[Ints, Floats]:
        """Return each label's place and probability. It need not be the likeliest class."""
        places = (np.ravel(labels)[:, None] == self.classes_).argmax(axis=1)
        return places, probabilities[np.arange(len(places)), places]

    def _fit_estimator(self, X: Any, y: np.ndarray, known: Mask) -> list[np.ndarray]:
        """Set `estimator_`, and return its probabilities and labels, out-of-sample where needed."""
        methods = ("predict_proba", "predict")
        try:
            check_is_fitted(self.estimator)
            self.estimator_ = self.estimator
        except NotFittedError:
            inputs = X if known.all() else _safe_indexing(X, known)
            self.estimator_ = clone(self.estimator).fit(inputs, y[known])
            if known.all():
                folds = list(check_cv(self.cv, y, classifier=True).split(X, y))
                model = self.estimator
                return [cross_val_predict(model, X, y, cv=folds, method=each) for each in methods]
        return [getattr(self.estimator_, method)(X) for method in methods]
