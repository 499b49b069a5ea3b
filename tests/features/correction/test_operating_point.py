"""A correction keeps a classifier's operating point, and a regression's natural bounds."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import fifa_dash as fifa
from fifa_dash.data.loading import load_dataset
from fifa_dash.features.correction.gains import Scorer
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.stats.splits import quarters

CUT = 0.09


def screened(seed, outputs="probability", defect=None, cut=CUT):
    """A calibrated model of a rare class. Where c > 1 it may miss that class, or always call it."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(8_000, 3)), columns=list("abc"))
    own = expit(-3.6 + 1.2 * table["a"] + 0.6 * table["b"])
    true = own.mask(table["c"] > 1, 0.4) if defect == "misses" else own
    own = own.mask(table["c"] > 1, 0.9) if defect == "false alarms" else own
    columns = {
        "probability": {"probability": own},
        "class weights": {"probability": expit(logit(own) - logit(cut))},
        "labels": {},
    }
    truth = (rng.random(8_000) < true) * 1
    return table.assign(truth=truth, prediction=(own > cut) * 1, **columns[outputs])


def recall(truth, prediction):
    return np.asarray(prediction)[np.asarray(truth) == 1].mean()


@pytest.mark.parametrize(
    ("outputs", "layer"),
    [
        ("probability", "local"),
        ("class weights", "local"),
        ("labels", "local"),
        ("labels", "paper"),
    ],
)
def test_a_rare_class_that_is_over_called_on_purpose_stays_so(outputs, layer):
    correction, new = fifa.analyze(screened(0, outputs)).correction(layer), screened(1, outputs)
    assert correction.predict(new).tolist() == new["prediction"].tolist()
    before, *others = correction.measures().loc["recall of '1'"]
    assert min(others) > 0.8 * before, "the baselines keep it too"


def test_the_gain_is_the_fall_in_the_cost_that_the_threshold_implies():
    table = screened(0, defect="misses")
    correction = fifa.analyze(table).correction()
    rows, costs = table.iloc[correction.scoring_rows], np.where(table["truth"], 1 - CUT, CUT)
    before, after = (
        ((each != rows["truth"]) * costs[rows.index]).mean() / costs.mean()
        for each in (rows["prediction"], correction.predict(rows))
    )
    overall = correction.gains().set_index("name").loc["Overall"]
    assert overall["loss_before"] == pytest.approx(before, rel=0.01)
    assert overall["gain"] == pytest.approx(before - after, rel=0.1)
    assert "from a probability of 0.09" in correction.statement


@pytest.mark.parametrize(
    ("outputs", "layer"), [("probability", "local"), ("labels", "local"), ("probability", "paper")]
)
def test_a_region_where_the_rare_class_is_missed_is_mended(outputs, layer):
    correction = fifa.analyze(screened(0, outputs, "misses")).correction(layer)
    new = screened(1, outputs, "misses")
    corrected, inside = correction.predict(new), new["c"] > 1
    assert recall(new["truth"][inside], corrected[inside]) > 0.8
    assert corrected[~inside].sum() >= 0.95 * new["prediction"][~inside].sum()


@pytest.mark.parametrize(("outputs", "cut"), [("probability", CUT), ("labels", 0.5)])
def test_a_region_of_false_alarms_is_mended_and_implies_no_cost(outputs, cut):
    correction = fifa.analyze(screened(0, outputs, "false alarms", cut)).correction()
    new, sound = screened(1, outputs, "false alarms", cut), screened(1, outputs, cut=cut)
    assert (correction.predict(new) == sound["prediction"]).mean() > 0.97


@pytest.mark.parametrize(("withdrawn", "is_significant"), [(20, False), (80, True)])
def test_a_few_alarms_without_a_hit_are_not_known_to_be_false(withdrawn, is_significant):
    """At the threshold, 20 alarms hold no hit with a probability of 15%, and 80 with 0.05%."""
    outcome = (dataset := load_dataset(screened(0))).outcome
    after = outcome.prediction.copy()
    after[np.flatnonzero(outcome.prediction > outcome.truth)[::10][:withdrawn]] = 0
    scorer = Scorer(OperatingPoint.of(outcome).weighted(outcome), quarters(dataset))
    assert scorer.gain(outcome.prediction, after).is_significant == is_significant


def test_one_of_several_classes_may_be_favoured():
    table, rng = screened(0)[list("abc")], np.random.default_rng(1)
    odds = np.exp([0 * table["a"], 1.2 * table["a"] - 3.2, table["c"] - 0.5]).T
    drawn = rng.random((8_000, 1)) * odds.sum(axis=1, keepdims=True) > odds.cumsum(axis=1)
    table = table.assign(truth=drawn.sum(axis=1), prediction=(odds * [1, 10, 1]).argmax(axis=1))
    corrected = fifa.analyze(table).correction().predict(table)
    assert (corrected == 1).sum() >= 0.95 * (table["prediction"] == 1).sum()


def test_an_estimator_keeps_the_threshold_of_its_model():
    table = screened(0)
    X, y = table[list("abc")], table["truth"]
    model = FixedThresholdClassifier(LogisticRegression(), threshold=CUT).fit(X, y)
    corrected = fifa.CorrectedClassifier(model).fit(X, y).predict(X)
    assert corrected.tolist() == model.predict(X).tolist()
    cautious = fifa.IndecisionClassifier(model, precision=0.1).fit(X, y)
    assert cautious.predict(X).tolist() == model.predict(X).tolist()


def bounded(seed, top):
    """The model is too high by a fifth of `top` where a > 0.5, and too low where a < -0.5."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(2_000, 2)), columns=list("ab"))
    truth = (0.5 + 0.4 * table["b"] + rng.normal(0, 0.03, 2_000)).clip(0, 1)
    error = 0.2 * np.sign(table["a"]) * (table["a"].abs() > 0.5) + rng.normal(0, 0.03, 2_000)
    return table.assign(truth=top * truth, prediction=top * (truth + error))


@pytest.mark.parametrize(("top", "layer"), [(1, "local"), (100, "local"), (100, "paper")])
def test_a_corrected_share_stays_a_share(top, layer):
    correction = fifa.analyze(bounded(0, top)).correction(layer)
    changed = correction.explain(bounded(1, top)).query("corrected != prediction")["corrected"]
    assert (changed.min(), changed.max()) == (0, top)
    before, *others = (each.prediction for each in correction.outcomes().values())
    for after in others:
        assert after[after != before].min() >= 0 and after[after != before].max() <= top


def test_values_beyond_those_seen_are_not_clipped():
    for top, shift in ((60, 30), (100, 200), (60, -200)):
        correction, new = fifa.analyze(bounded(0, top)).correction(), bounded(1, top)
        corrected = correction.predict(new.assign(prediction=new["prediction"] + shift))
        assert np.abs(corrected - new["truth"] - shift).mean() < 0.1 * top
