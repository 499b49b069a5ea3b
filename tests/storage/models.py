"""Models for the pickled fixtures. Unlike scikit-learn's, they load under any of its versions.

The pickles name these classes, and their predictions were recorded: change neither.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class Plane(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.intercept_ = 100
        return self

    def predict(self, X):
        return np.asarray(self.intercept_ + 5 * X["a"] + 3 * X["b"])


class Logistic(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.array(["no", "yes"])
        return self

    def predict_proba(self, X):
        yes = 1 / (1 + np.exp(-2 * np.asarray(X["b"])))
        return np.column_stack([1 - yes, yes])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
