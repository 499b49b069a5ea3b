import copy
import itertools
import warnings
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data.variables import Variable
from fifa_dash.explain.shapley import ShapleySamples
from fifa_dash.features.update.models import Model
from fifa_dash.stats.perceptron import Perceptron
from tests import tables

INPUTS = ["a", "b", "c", "grade"]
SETTINGS = {"reference": range(600), "period": 50}


def fitted(model, inputs, truth):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(inputs, truth)


def pipeline(mlp):
    coding = make_column_transformer((OneHotEncoder(), ["grade"]), remainder=StandardScaler())
    return make_pipeline(coding, mlp)


@pytest.fixture(scope="module")
def plant():
    """A table whose process changes at row 1,200 of 2,400, and a network that this outdates."""
    table = tables.inputs(2_400)[INPUTS]
    truth = 50 + 5 * table["a"] + 3 * table["b"] + 0.5 * tables.noise(2_400)
    truth += (table.index >= 1_200) * (6 + 2 * table["b"])
    mlp = MLPRegressor(hidden_layer_sizes=[8], learning_rate_init=0.02, random_state=0)
    model = TransformedTargetRegressor(pipeline(mlp), transformer=StandardScaler())
    fitted(model, table[:600], truth[:600])
    return table.assign(truth=truth, prediction=model.predict(table)), model


@pytest.fixture(scope="module")
def updates(plant):
    return fifa.analyze(plant[0]).updates(plant[1], batches=[2, 3], **SETTINGS)


def model_of(mlp):
    return Model(mlp, (), Variable("truth"))


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_training_takes_the_steps_that_scikit_learn_does(activation, classes):
    rng = np.random.default_rng(0)
    inputs, truth = rng.normal(size=(40, 3)), np.arange(40) % (classes or 7)
    mlp = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=[5, 4], activation=activation, alpha=0, max_iter=1, random_state=0
    )
    network = model_of(fitted(mlp, inputs, truth)).network
    # The two agree only if the copy has none of Adam's moments from that fit.
    mlp = model_of(mlp).with_network(network)
    for _ in range(5):
        mlp.partial_fit(inputs, truth)
    targets = np.eye(3)[truth] if classes == 3 else truth[:, None]
    trained = network.trained([(inputs, targets)] * 5, mlp.learning_rate_init)
    for ours, theirs in zip(trained.layers, model_of(mlp).network.layers, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("kind", [MLPRegressor, MLPClassifier])
@pytest.mark.parametrize("early_stopping", [False, True])
def test_training_goes_on_from_the_updated_weights(kind, early_stopping):
    inputs = tables.inputs(200)[["a", "b", "c"]]
    truth = (inputs["a"] > 0) * 1
    mlp = kind(early_stopping=early_stopping, learning_rate_init=0.1, random_state=0)
    fitted(mlp.set_params(hidden_layer_sizes=[4], max_iter=20), inputs, truth)
    # It is wider than the original, as an ensemble is, and never reaches the original's best score.
    wider = Perceptron.initialised([3, 12, 1], 1, np.random.default_rng(0), "relu").copy_at(0)
    wider = replace(wider, output=mlp.out_activation_)
    updated = model_of(mlp).with_network(wider)
    assert updated.get_params() == mlp.get_params() | {"hidden_layer_sizes": (12,)}
    outputs = getattr(updated, "predict_proba", updated.predict)(inputs).reshape(200, -1)
    np.testing.assert_allclose(outputs[:, -1:], wider(inputs.to_numpy()))
    updated.set_params(learning_rate_init=1e-4, max_iter=1)
    warm = fitted(copy.deepcopy(updated).set_params(warm_start=True), inputs, truth)
    partial = updated.set_params(early_stopping=False).partial_fit(inputs, truth)
    for trained in (warm, partial):
        # Adam's first step moves a weight by the learning rate.
        for now, then in zip(model_of(trained).network.layers, wider.layers, strict=True):
            assert np.abs(now - then).max() == pytest.approx(1e-4, rel=0.01)


def test_an_ensemble_as_one_network_gives_its_members_mean():
    rng = np.random.default_rng(0)
    three, inputs = Perceptron.initialised([4, 5, 3, 1], 3, rng, "tanh"), rng.normal(size=(9, 4))
    one = Perceptron.mean_of([three.copy_at(n) for n in range(3)])
    np.testing.assert_allclose(one(inputs), three(inputs).mean(axis=0), atol=1e-6)


def test_shap_importance_is_near_that_of_every_order_and_background():
    values = np.random.default_rng(0).normal(size=(48, 3))

    def model(x):
        return 3 * x[..., 0] + x[..., 1] * x[..., 2] + x[..., 1]

    exact = np.zeros((48, 3))
    for order in itertools.permutations(range(3)):
        mixed = np.tile(values, (48, 1, 1))
        for place in order:
            before = model(mixed).mean(axis=1)
            mixed[:, :, place] = values[:, None, place]
            exact[:, place] += (model(mixed).mean(axis=1) - before) / 6
    mixtures = ShapleySamples.of(np.arange(48), 3, np.random.default_rng(0))
    outputs = model(np.transpose([values[mixtures.rows_for(n), n] for n in range(3)]))
    assert mixtures.importance(outputs) == pytest.approx(np.abs(exact).mean(axis=0), abs=0.05)


def test_every_update_waits_for_the_alarm_and_then_cuts_the_error(plant, updates):
    table, predictions = plant[0], updates.predictions()
    assert predictions.index.tolist() == list(range(600, 2_400))
    assert predictions["No update"].tolist() == pytest.approx(table["prediction"][600:].tolist())
    assert predictions.loc[:1_349].std(axis=1).max() < 1e-9
    assert set(updates.versions().query("version == 1")["after"]) == {"rows 1,301 to 1,350"}
    scores = updates.scores().set_index("name")
    rmse = (predictions.sub(table["truth"][600:], axis=0) ** 2).mean() ** 0.5
    assert scores["rmse"].tolist() == pytest.approx(rmse.tolist())
    assert scores["cut"].tolist() == pytest.approx((1 - rmse / rmse["No update"]).tolist())
    assert len(scores) == 9 and (scores["cut"][1:] > 0.3).all()


@pytest.mark.parametrize("when", ["alarm", "batch"])
def test_no_prediction_depends_on_its_own_or_a_later_truth(plant, when):
    table, model = plant
    changed = table.assign(truth=table["truth"] + 40 * (table.index >= 1_500))
    one, other = (
        fifa.analyze(each).updates(model, batches=2, when=when, **SETTINGS).predictions()
        for each in (table, changed)
    )
    pd.testing.assert_frame_equal(one.loc[:1_549], other.loc[:1_549])
    assert ((one - other).iloc[-1, 1:].abs() > 5).all()


def test_the_last_layer_update_leaves_the_others_and_none_touches_the_users_model(plant, updates):
    table, model = plant
    for method, is_still in (("last layer", [True, False]), ("all layers", [False, False])):
        pairs = zip(updates.weights(method), model.regressor_[-1].coefs_, strict=True)
        assert [np.array_equal(new, old.ravel()) for new, old in pairs] == is_still
    assert model.predict(table[INPUTS]).tolist() == table["prediction"].tolist()


@pytest.mark.parametrize("method", ["last layer", "all layers", "ensemble"])
def test_the_updated_model_is_plain_scikit_learn(plant, updates, method, tmp_path):
    updates.save_model(tmp_path / "new.joblib", method)
    model, last = joblib.load(tmp_path / "new.joblib"), plant[0][-50:]
    assert b"fifa_dash" not in (tmp_path / "new.joblib").read_bytes()
    predicted = model.predict(last[INPUTS])
    assert np.abs(predicted - last["truth"]).mean() < 1.5
    assert updates.predict(last.drop(columns="truth"), method).tolist() == pytest.approx(predicted)
    inner = model.regressor_
    inner[-1].partial_fit(inner[:-1].transform(last[INPUTS]), np.zeros(50))


def test_importance_follows_the_change_in_the_process(updates):
    first, *_, last = (column for _, column in updates.importance("ensemble").items())
    assert first["b"] / first["a"] == pytest.approx(3 / 5, abs=0.2) and first["c"] < 0.2
    assert last["b"] / first["b"] == pytest.approx(5 / 3, abs=0.25)


def test_a_surrogate_is_called_a_stand_in_and_takes_gaps(plant, tmp_path):
    table = plant[0].assign(d=tables.inputs(2_400)["d"])
    updates = fifa.analyze(table).updates(batches=2, **SETTINGS)
    assert updates.is_stand_in and "stand-in" in updates.statement
    assert "Your model" in updates.predictions() and updates.predict(table).notna().all()
    updates.report(tmp_path / "run.xlsx")
    assert len(pd.read_excel(tmp_path / "run.xlsx", "Updates", engine="openpyxl")) == 6


def test_a_new_category_a_gap_and_a_slip_cost_their_own_rows_alone(plant):
    table = plant[0].copy()
    table.loc[[1_500, 1_600], "grade"], table.loc[1_700, "a"] = "Z", np.nan
    table.loc[1_800, "truth"] = -9_999
    updates = fifa.analyze(table).updates(plant[1], batches=2, **SETTINGS)
    assert set(range(600, 2_400)) - set(updates.predictions().index) == {1_500, 1_600, 1_700, 1_800}
    assert updates.scores()["cut"].max() > 0.4


def test_a_classifier_learns_its_new_boundary():
    table = tables.inputs(2_400)[INPUTS]
    truth = np.where(table["a"] + 0.2 * tables.noise(2_400) > (table.index >= 1_200), "hi", "lo")
    mlp = MLPClassifier(hidden_layer_sizes=[8], learning_rate_init=0.02, random_state=0)
    model = fitted(pipeline(mlp), table[:600], truth[:600])
    analysis = fifa.analyze(table.assign(truth=truth, prediction=model.predict(table)))
    updates = analysis.updates(model, batches=2, reference=range(600), period=100)
    assert (updates.model().predict(table[-400:]) != truth[-400:]).mean() < 0.12
    assert set(updates.predictions().stack()) == {"hi", "lo"} and updates.plots()


def test_a_steady_plant_gets_no_update_and_no_claim(plant):
    updates = fifa.analyze(plant[0][:1_200]).updates(plant[1], **SETTINGS)
    assert updates.versions().empty and not updates.scores()["cut"].any()
    assert "never updated" in updates.describe() and updates.plots()


def test_a_model_that_cannot_be_updated_is_refused(plant):
    table, model = plant
    analysis, numbers = fifa.analyze(table), table[["c", "b", "a"]].to_numpy()
    unnamed = fitted(copy.deepcopy(model.regressor_[-1]), numbers, table["truth"])
    for wrong, message in [
        (Ridge().fit(numbers, table["truth"]), "got a Ridge"),
        (MLPRegressor(), "unfitted"),
        (unnamed, "takes 3 columns without names"),
    ]:
        with pytest.raises(InputError, match=message):
            analysis.updates(wrong)


@pytest.mark.parametrize("is_own", [True, False])
def test_the_saved_model_reads_the_table_as_the_user_has_it(plant, is_own, tmp_path):
    table, model = plant
    raw = table.astype({"b": object})
    raw.loc[::40, "a"], raw.loc[5::40, "b"] = -9999, "I/O Timeout"
    raw.loc[9::40, "grade"] = table["grade"][9::40] if is_own else " a1"
    updates = fifa.analyze(raw, gaps=[-9999]).updates(model if is_own else None, **SETTINGS)
    updates.save_model(tmp_path / "new.joblib")
    saved = joblib.load(tmp_path / "new.joblib")
    clean = table[INPUTS].copy()
    clean.loc[::40, "a"] = clean.loc[5::40, "b"] = np.nan
    clean["grade"] = raw["grade"].replace(" a1", "A1")
    clean = clean.dropna() if is_own else clean
    expected = pd.Series(saved.estimator.predict(clean), clean.index).reindex(table.index)
    np.testing.assert_allclose(saved.predict(raw[INPUTS]), expected)
    np.testing.assert_allclose(updates.predict(raw), expected)
    assert saved.score(raw[-400:], raw["truth"][-400:]) > 0.8
    assert not fifa.analyze(raw, gaps=[-9999]).updates(saved, batches=8, **SETTINGS).is_stand_in


def test_an_update_that_does_harm_is_not_the_one_taken_away(plant):
    table, model = plant[0][:1_200].copy(), plant[1]
    # A short upset, from which every update learns what is then no longer true.
    table.loc[600:699, "truth"] += 20
    updates = fifa.analyze(table).updates(model, batches=2, when="batch", **SETTINGS)
    assert "no update of your network lowers" in updates.statement
    np.testing.assert_allclose(updates.model().predict(table[INPUTS]), table["prediction"])
