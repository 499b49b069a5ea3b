import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import fifa_dash as fifa


def rows(seed):
    """Linear, but for a step that the model never met."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1_500, 3)), columns=["a", "b", "c"])
    plain = 3 * X["b"] + rng.normal(size=1_500) / 3
    return X, plain, plain + 8 * (X["a"] > 1)


X, PLAIN, STEPPED = rows(0)
NEW, _, NEW_STEPPED = rows(1)


def test_a_fitted_model_is_corrected_and_not_refitted():
    model = LinearRegression().fit(X, PLAIN)
    weights = model.coef_.copy()
    corrected = fifa.CorrectedRegressor(model).fit(X, STEPPED)
    assert corrected.score(NEW, NEW_STEPPED) > 0.97 > 0.5 > model.score(NEW, NEW_STEPPED)
    assert (model.coef_ == weights).all() and "Group 1" in set(corrected.gains_["name"])


def test_it_follows_scikit_learn_s_conventions():
    frozen = FrozenEstimator(LinearRegression().fit(X.to_numpy(), PLAIN))
    for model in (frozen, LinearRegression()):
        estimator = clone(fifa.CorrectedRegressor(model, settings={"detail": "coarse"}))
        assert is_regressor(estimator) and estimator.get_params()["settings"] == {
            "detail": "coarse"
        }
        assert cross_val_score(estimator, X.to_numpy(), STEPPED, cv=2).min() > 0.85
        with pytest.raises(NotFittedError):
            estimator.predict(NEW)


def test_a_classifier_uses_the_model_s_probabilities():
    model = LogisticRegression().fit(X, np.where(PLAIN > 0, "high", "low"))
    truth, new_truth = (np.where(each > 0, "high", "low") for each in (STEPPED, NEW_STEPPED))
    corrected = fifa.CorrectedClassifier(model).fit(X, truth)
    assert is_classifier(corrected) and corrected.classes_.tolist() == ["high", "low"]
    assert corrected.score(NEW, new_truth) > model.score(NEW, new_truth) + 0.04


@pytest.mark.parametrize("columns", [["p_0", "p_1"], ["p_1", "p_0"], ["p_1"], ["confidence"], []])
def test_a_wrapped_correction_predicts_as_the_correction_does(columns):
    model = LogisticRegression().fit(X[["b", "c"]], (PLAIN > 0).astype(int))

    def scored(inputs):
        chances = pd.DataFrame(model.predict_proba(inputs[["b", "c"]])).add_prefix("p_")
        chances["confidence"] = chances.max(axis=1)
        return inputs.join(chances[columns]).assign(prediction=model.predict(inputs[["b", "c"]]))

    correction = fifa.analyze(scored(X).assign(truth=(STEPPED > 0).astype(int))).correction()
    deployed = pickle.loads(pickle.dumps(correction.wrap(model)))
    expected = correction.explain(scored(NEW))
    assert expected["changed"].sum() > 50
    pd.testing.assert_frame_equal(deployed.explain(NEW), expected)
    assert X.to_numpy()[7, 0].tobytes() not in pickle.dumps(deployed), "it holds no analysed row"


@parametrize_with_checks([fifa.TransparentClassifier(), fifa.LabelChecker()])
def test_scikit_learns_conventions_hold(estimator, check):
    check(estimator)
