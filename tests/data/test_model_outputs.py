import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

import fifa_dash as fifa
from fifa_dash.data.loading import load_dataset
from tests import tables

RNG = np.random.default_rng(0)
INPUTS = tables.inputs(1_000)[["a", "b", "c"]]
#: The probability of class 1.
P1 = expit(3 * INPUTS["b"]).clip(0.001, 0.999)
TRUTH, LABEL = (RNG.random(1_000) < P1).astype(int), (P1 >= 0.5).astype(int)
BINARY = INPUTS.assign(truth=TRUTH, prediction=LABEL)
AMOUNTS = tables.with_error(INPUTS, tables.noise(1_000))
SHARES = softmax(2 * INPUTS.to_numpy(), axis=1)
KINDS = np.array(["cat", "dog", "fox"])
SEVERAL = INPUTS.assign(
    truth=KINDS[(SHARES + RNG.gumbel(size=SHARES.shape) / 5).argmax(axis=1)],
    prediction=KINDS[SHARES.argmax(axis=1)],
)

SCORES = {
    "logits": logit(P1),
    "percent": 100 * P1,
    "percent signs": (100 * P1).map("{:.6f}%".format),
    "of class 0": 1 - P1,
    "percent of class 0": 100 - 100 * P1,
    "logarithms": np.log(P1),
    "just above 1": P1.mask(P1 == 0.999, 1.0000001),
    "text": P1.astype(str),
}


@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), ("no", "yes")])
def test_scores_in_any_form_give_the_same_classes_and_probabilities(scores, classes):
    outcome = load_dataset(INPUTS.assign(truth=np.take(classes, TRUTH), prediction=scores)).outcome
    assert (outcome.prediction == LABEL).all()
    assert outcome.probabilities[:, 1] == pytest.approx(P1, abs=0.0011)


def test_a_linear_models_overshoot_is_cut_at_a_half():
    outcome = load_dataset(BINARY.assign(prediction=0.5 + INPUTS["b"] / 3)).outcome
    assert (outcome.prediction == LABEL).all()


@pytest.mark.parametrize("missing", ["error", np.inf])
@pytest.mark.parametrize("column", [P1, LABEL.astype(float)])
def test_a_word_or_infinity_among_the_outputs_is_no_answer(column, missing):
    cells = column.astype(type(missing) if missing == np.inf else object).mask(
        column.index == 3, missing
    )
    dataset = load_dataset(BINARY.assign(prediction=cells))
    assert dataset.size == 999 and (dataset.outcome.prediction == LABEL.drop(3)).all()


def test_a_new_table_a_saved_file_and_a_wrapped_model_all_keep_the_reading(tmp_path):
    model = LogisticRegression().fit(INPUTS, TRUTH)
    truth = TRUTH.mask(INPUTS["a"] > 0.8, 1)
    plain, inverted = (
        INPUTS.assign(truth=truth, prediction=each)
        for each in (model.predict_proba(INPUTS)[:, 1], 100 * model.predict_proba(INPUTS)[:, 0])
    )
    expected = fifa.analyze(plain).correction().predict(plain)
    assert (expected != model.predict(INPUTS)).sum() > 50
    fifa.analyze(inverted).save(tmp_path / "run.fifa")
    correction = fifa.load(tmp_path / "run.fifa").correction()
    assert (correction.predict(inverted) == expected).all()
    assert (correction.wrap(model).predict(INPUTS) == expected).all()
    assert (
        fifa.analyze(plain, like=tmp_path / "run.fifa").correction().predict(plain) == expected
    ).all()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (BINARY.assign(prediction=300 + 550 * P1), "scores from 301 to 849"),
        (BINARY.assign(prediction=10 * P1), "no probabilities, percents or logits"),
        (BINARY.assign(prediction=2 * LABEL - 1), "the prediction '-1' and '1'"),
        (BINARY.assign(truth=TRUTH + 1), "the truth has '1' and '2'"),
        (
            INPUTS.assign(truth=SHARES.argmax(axis=1) + 1, prediction=SHARES.argmax(axis=1)),
            "name their classes differently",
        ),
        (BINARY.assign(truth=[["x", "w"], ["v"]] * 500), "multi-label"),
        (BINARY.assign(prediction=list(SHARES)), "'prediction' holds lists"),
        (BINARY.assign(truth=["x;w", "v"] * 500, prediction=["w;x", "v"] * 500), "multi-label"),
        (AMOUNTS.assign(truth=[f"{n}.5 {'kM'[n % 2]}Wh" for n in range(1_000)]), "several units"),
    ],
)
def test_outputs_that_cannot_be_read_are_refused_with_the_cause(table, cause):
    with pytest.raises(fifa.InputError, match=cause):
        load_dataset(table)


@pytest.mark.parametrize(
    "names", [("prediction", "pred_label"), ("predicted_score", "predicted_class")]
)
def test_labels_go_before_the_scores_beside_them(names):
    table = INPUTS.assign(truth=TRUTH, **dict(zip(names, (0.4 * P1, LABEL), strict=True)))
    roles = load_dataset(table).roles
    assert (roles.prediction, roles.probabilities) == (names[1], names[:1])


@pytest.mark.parametrize(
    "columns",
    [
        {"p0": 1 - P1, "p1": P1},
        {"p1": P1},
        {"prob_0": 1 - P1},
        {"score": 100 * P1},
        {"score_0": 100 - 100 * P1, "score_1": 100 * P1},
        {"proba_0": 1 - P1, "proba_1": P1, "confidence": np.maximum(P1, 1 - P1)},
        {"probability": P1, "logit": logit(P1), "old_prediction": 1 - LABEL},
    ],
)
def test_a_classifiers_scores_are_its_probabilities_and_no_inputs(columns):
    dataset = load_dataset(BINARY.assign(**columns))
    assert dataset.roles.inputs == ("a", "b", "c")
    assert dataset.outcome.probabilities[:, 1] == pytest.approx(P1)


def test_the_probability_of_class_0_is_not_taken_for_the_confidence_under_a_low_threshold():
    rare = expit(INPUTS["b"] - 3)
    table = BINARY.assign(prediction=(rare > 0.1).astype(int), probability=1 - rare)
    assert load_dataset(table).outcome.probabilities[:, 1] == pytest.approx(rare)


@pytest.mark.parametrize("pattern", ["p_{}", "{}", "probability {}", "{}_prob", None])
def test_a_column_for_a_class_that_does_not_occur_is_passed_over(pattern):
    shares = pd.DataFrame(0.98 * SHARES, columns=KINDS).assign(elk=0.02)[
        ["cat", "elk", "dog", "fox"]
    ]
    if pattern:
        analysis = fifa.analyze(SEVERAL.join(shares.rename(columns=pattern.format)))
    else:
        analysis = fifa.analyze(SEVERAL, probabilities=shares.to_numpy())
    assert analysis.roles.inputs == ("a", "b", "c")
    assert analysis.dataset.outcome.probabilities == pytest.approx(0.98 * SHARES)
    indecision = analysis.indecision(precision=0.8)
    answers = indecision.predict(analysis.dataset.frame.table)
    assert np.flatnonzero(answers == "undecided").tolist() == list(indecision.undecided)


@pytest.mark.parametrize(
    "names",
    [
        ("prediction_lower", "prediction_upper"),
        ("lwr", "upr"),
        ("q05", "q95"),
        ("lo-80", "hi-80"),
        ("old_prediction", "xgb"),
        ("pred_v2", "baseline"),
        ("prediction_linear", "model_b"),
    ],
)
def test_bounds_and_other_models_are_context(names):
    columns = dict(zip(names, (AMOUNTS["prediction"] - 2, AMOUNTS["prediction"] + 2), strict=True))
    roles = load_dataset(AMOUNTS.assign(**columns)).roles
    assert (roles.inputs, roles.context) == (("a", "b", "c"), names)


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        (BINARY, {"p0": expit(INPUTS["a"]), "p1": 1 - expit(INPUTS["a"])}),
        (BINARY, {"rain_probability": expit(INPUTS["a"]), "credit_score": 600 + 50 * INPUTS["b"]}),
        (BINARY, {"score": expit(INPUTS["a"] + INPUTS["b"])}),
        (AMOUNTS, {"p1": 3 + INPUTS["a"], "low": INPUTS["c"], "predicted_rain": INPUTS["a"]}),
        (AMOUNTS, dict.fromkeys(["baseline_truth", "estimated_truth"], 100 + 5 * INPUTS["a"])),
    ],
)
def test_inputs_that_are_only_named_like_outputs_stay(table, columns):
    dataset = load_dataset(table.assign(**columns), truth="truth", prediction="prediction")
    assert dataset.roles.inputs == ("a", "b", "c", *columns)


@pytest.mark.parametrize("placeholder", [-1, -999, 99])
def test_a_placeholder_among_probabilities_is_no_answer(placeholder):
    dataset = load_dataset(BINARY.assign(prediction=P1.mask(P1.index == 3, placeholder)))
    assert (dataset.outcome.prediction == LABEL.drop(3)).all()


@pytest.mark.parametrize(
    ("word", "is_a_class"), [("TIMEOUT", False), ("error", False), ("error", True)]
)
def test_a_services_complaint_is_no_answer_unless_the_truth_has_it(word, is_a_class):
    table, rows = SEVERAL.copy(), SEVERAL.index < 10
    table.loc[rows, ["prediction", "truth"][: 1 + is_a_class]] = word
    assert load_dataset(table).size == (1_000 if is_a_class else 990)
