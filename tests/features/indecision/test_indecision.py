import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.samples import SAMPLES
from tests import tables

PROBABILITIES = ["p_dent", "p_inclusion", "p_scratch", "p_stain"]


@pytest.fixture(scope="module")
def inspection():
    return SAMPLES["inspection"].analyze()


@pytest.fixture(scope="module")
def plates(inspection):
    return inspection.dataset.frame.table


def calibrated(size, seed=0):
    table = tables.inputs(size, seed)
    probability = 1 / (1 + np.exp(-2.5 * table["a"]))
    truth = (np.random.default_rng([seed, 3]).random(size) < probability) * 1
    return table.assign(truth=truth, prediction=(probability >= 0.5) * 1, probability=probability)


def expected_answers(plates, percentile=30):
    confidence = plates[PROBABILITIES].max(axis=1)
    others = confidence[plates["fault"] == "other"].groupby(plates["predicted_fault"])
    limits = others.quantile(percentile / 100)
    is_sure = confidence >= plates["predicted_fault"].map(limits) - 1e-12
    return limits, plates["predicted_fault"].where(is_sure, "undecided")


@pytest.mark.parametrize("percentile", [None, 0, 75])
def test_a_threshold_is_a_percentile_of_the_catch_all_rows(inspection, plates, percentile):
    indecision = inspection.indecision(percentile=percentile)
    limits, answers = expected_answers(plates, 30 if percentile is None else percentile)
    assert indecision.classes()["threshold"].tolist() == pytest.approx(limits.tolist())
    assert indecision.predict(plates.drop(columns="fault")).tolist() == answers.tolist()
    assert indecision.undecided.tolist() == np.flatnonzero(answers == "undecided").tolist()


def test_the_scores_are_of_the_learnt_classes(inspection, plates):
    before, after = inspection.indecision().scores().to_dict("records")
    known = plates.assign(answer=expected_answers(plates)[1]).query("fault != 'other'")
    is_right, is_decided = known["answer"] == known["fault"], known["answer"] != "undecided"
    assert before["accuracy"] == (known["predicted_fault"] == known["fault"]).mean()
    figures = [is_right.mean(), is_right[is_decided].mean(), is_decided.mean()]
    assert [after[n] for n in ("accuracy", "precision", "decided")] == pytest.approx(
        figures, abs=0.005
    )
    assert after["caught"] == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("precision", [0.9, 0.95])
def test_a_precision_is_reached_on_new_rows_and_stated_rightly(precision):
    indecision = fifa.analyze(calibrated(4_000)).indecision(precision=precision)
    new = calibrated(40_000, 1)
    answers = pd.Series(indecision.predict(new.drop(columns="truth")))
    reached = (answers == new["truth"])[answers != "undecided"].mean()
    assert precision <= reached <= precision + 0.025
    assert indecision.scores()["precision"].iloc[1] == pytest.approx(reached, abs=0.012)


def test_thresholds_are_not_scored_on_the_rows_that_set_them():
    # Confidence says nothing here, so any threshold that reaches the aim does so by luck.
    table = tables.with_mistakes(tables.inputs(3_000), 0.3, tuple("abcdefghijklmnopqrst"))
    analysis = fifa.analyze(
        table.assign(confidence=np.random.default_rng(0).uniform(0.1, 1, 3_000))
    )
    indecision = analysis.indecision(precision=0.72)
    assert 1 - analysis.select(~table.index.isin(indecision.undecided)).loss > 0.76
    assert indecision.scores()["precision"].iloc[1] < 0.745
    assert "never decided" in str(indecision.sections()[0].blocks[3])


def test_the_shares_that_are_shown_are_those_of_the_undecided_rows():
    table = calibrated(400)
    indecision = fifa.analyze(table).indecision(precision=0.9)
    is_undecided = indecision.predict(table) == "undecided"
    shares = [
        indecision.scores(rows)["decided"].iloc[1]
        for rows in (indecision.undecided, ~is_undecided, None)
    ]
    assert shares == pytest.approx([0, 1, 1 - is_undecided.mean()])
    by_class = (~pd.Series(is_undecided)).groupby(table["prediction"]).mean()
    assert indecision.classes()["decided"].tolist() == pytest.approx(by_class.tolist())


@pytest.mark.parametrize("form", ["second", "first", "confidence", "as prediction", "array"])
def test_every_form_of_a_binary_probability_gives_the_same_answers(form):
    table = calibrated(1_000)
    probability, beside = table["probability"], {}
    wanted = fifa.analyze(
        table.assign(p_0=1 - probability, p_1=probability).drop(columns="probability")
    )
    if form == "array":
        beside = {"probabilities": np.column_stack([1 - probability, table.pop("probability")])}
    elif form == "as prediction":
        table["prediction"] = table.pop("probability")
    elif form != "second":
        table["probability"] = (
            1 - probability if form == "first" else np.maximum(probability, 1 - probability)
        )
    answers = fifa.analyze(table, **beside).indecision().predict(table, **beside)
    assert np.flatnonzero(answers == "undecided").tolist() == wanted.indecision().undecided.tolist()


def test_a_binary_model_may_have_a_catch_all_class_too():
    table = calibrated(1_000)
    table["truth"] = table["truth"].astype(str).mask(table.index % 10 == 0, "unknown")
    others = table.query("truth == 'unknown' and prediction == 0")
    limits = fifa.analyze(table).indecision().thresholds.limits
    assert limits["0"] == pytest.approx(np.percentile(1 - others["probability"], 30))


def test_a_failure_mode_is_undecided_even_without_probabilities():
    table = tables.with_mistakes(inputs := tables.inputs(), np.where(inputs["a"] > 1, 0.7, 0.02))
    analysis = fifa.analyze(table)
    with pytest.raises(InputError, match="need the model's probabilities"):
        analysis.indecision()
    indecision = analysis.indecision(groups=True)
    assert indecision.undecided.tolist() == analysis.groups[0].rows.tolist()
    assert set(indecision.explain(table)["because"][indecision.undecided]) == {"Group 1"}
    assert (
        indecision.scores()["rows"].tolist() == [len(analysis.held_out)] * 2 and indecision.plots()
    )
    with pytest.raises(InputError, match="not confirmed"):
        analysis.indecision(groups=analysis.where(("a", "<", -1)))


def test_a_class_that_is_never_predicted_is_no_catch_all_if_the_model_knows_it():
    table = calibrated(1_000).assign(p_2=0.01, p_1=lambda t: 0.99 * t.pop("probability"))
    table = table.assign(
        p_0=0.99 - table["p_1"], truth=table["truth"].mask(table.index % 30 == 0, 2)
    )
    indecision = fifa.analyze(table).indecision()
    assert indecision.thresholds.catch_all is None
    assert "The model never predicts '2'." in map(str, indecision.sections()[0].blocks)
    assert indecision.predict(table[:1].assign(prediction=2)).tolist() == ["undecided"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"catch_all": "dent"}, "was trained on that class"),
        ({"catch_all": "rust"}, "No row has the true class"),
        ({"percentile": 0.3}, "give 30"),
        ({"precision": 95}, "between 0 and 1"),
        ({"precision": 0.9, "percentile": 30}, "not both"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(inspection, settings, message):
    with pytest.raises(InputError, match=message):
        inspection.indecision(**settings)


def test_kept_thresholds_go_on_to_next_week(inspection, plates):
    (first := inspection.copy()).keep(first.indecision(percentile=60))
    for table in (plates[:150], plates[:300].query("fault != 'other'")):
        later, wanted = (
            fifa.analyze(table, like=first).indecision(),
            expected_answers(plates, 60)[1],
        )
        assert later.predict(plates).tolist() == wanted.tolist() and later.plots()
        decided = (wanted[table.query("fault != 'other'").index] != "undecided").mean()
        assert later.scores()["decided"].iloc[1] == pytest.approx(decided)


def test_the_estimator_keeps_the_catch_all_class_from_its_model(plates):
    X, y = np.log(plates.iloc[:, :5]), plates["fault"]
    model = fifa.IndecisionClassifier(LogisticRegression(max_iter=500), catch_all="other").fit(X, y)
    plain = LogisticRegression(max_iter=500).fit(X[y != "other"], y[y != "other"])
    table = plates.assign(predicted_fault=plain.predict(X))
    table[PROBABILITIES] = plain.predict_proba(X)
    assert model.predict(X).tolist() == expected_answers(table)[1].tolist()
    with pytest.raises(InputError, match="no predict_proba"):
        model.set_params(estimator=LinearSVC()).fit(X, y)


def test_the_estimator_reaches_a_precision_on_new_rows():
    old, new = calibrated(4_000), calibrated(40_000, 1)
    model = fifa.IndecisionClassifier(LogisticRegression(), precision=0.95)
    answers = model.fit(old[["a", "b"]], old["truth"]).predict(new[["a", "b"]])
    assert 0.95 <= (answers == new["truth"])[model.decided(new[["a", "b"]])].mean() <= 0.975
    assert set(answers) == {0, 1, -1}


def test_the_interval_counts_a_patient_once_however_many_the_visits():
    patients = np.random.default_rng(0).permutation(1_500) % 150
    once = calibrated(150)
    table = once.iloc[patients].assign(c=tables.noise(1_500), patient=patients)
    scores = fifa.analyze(table.reset_index(drop=True), entity="patient").indecision().scores()
    right = (once["truth"] == once["prediction"]).sum()
    oracle = stats.binomtest(right, 150).proportion_ci(method="wilson")
    assert scores[["low", "high"]].iloc[0].tolist() == pytest.approx(oracle, abs=0.005)
