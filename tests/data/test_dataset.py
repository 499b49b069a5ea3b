import numpy as np
import pandas as pd
import pytest

from fifa_dash import InputError
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.loading import load_dataset
from tests import tables


@pytest.mark.parametrize(
    ("truth", "prediction"),
    [
        ("kwh", "predicted_kwh"),
        ("y_true", "y_pred"),
        ("class", "predicted"),
        ("Actual", "Forecast"),
        ("MeasuredTemp", "PredictedTemp"),
    ],
)
def test_plain_names_give_truth_and_prediction_away(table, truth, prediction):
    dataset = load_dataset(table.rename(columns={"truth": truth, "prediction": prediction}))
    assert (dataset.roles.truth, dataset.roles.prediction) == (truth, prediction)
    assert f"Took {truth!r} as the truth" in dataset.notes[0]


def test_id_time_and_dead_columns_are_kept_out_of_the_inputs_and_named(table):
    extra = table.assign(
        heat_id=np.arange(len(table)) * 3,
        logged=pd.date_range("2024", periods=len(table), freq="h"),
        plant="North",
        comment=[f"note {row}" for row in range(len(table))],
    )
    dataset = load_dataset(extra)
    assert dataset.roles.inputs == ("a", "b", "c", "d", "grade", "night")
    assert (dataset.roles.id, dataset.roles.time) == ("heat_id", "logged")
    assert all(f"'{name}'" in " ".join(dataset.notes) for name in extra.columns[-4:])


def test_error_is_prediction_minus_truth_and_loss_follows_the_choice():
    table = pd.DataFrame({"x": np.arange(40.0) / 7, "truth": 50.0, "prediction": [52.5, 40] * 20})
    assert load_dataset(table).outcome.error[:2].tolist() == [2.5, -10]
    for options, expected in [
        ({}, [2.5, 10]),
        ({"loss": "squared"}, [6.25, 100]),
        ({"loss": "percentage"}, [0.05, 0.2]),
        ({"tolerance": 2.5}, [0, 1]),
    ]:
        assert load_dataset(table, **options).outcome.loss[:2].tolist() == expected


@pytest.mark.parametrize("spell", [float, bool, str, lambda label: f" {label}.0"])
def test_a_class_is_the_same_however_it_is_spelt(spell):
    table = tables.with_mistakes(tables.inputs(200), 0.2, classes=(0, 1))
    wrong = table["truth"] != table["prediction"]
    dataset = load_dataset(table.assign(prediction=table["prediction"].map(spell)))
    assert dataset.outcome.task == "classification"
    assert (dataset.outcome.error == wrong).all()


def test_probabilities_are_matched_to_their_classes_in_any_order():
    table = tables.with_mistakes(tables.inputs(300), 0.2, classes=("x", "y", "z"))
    scores = pd.DataFrame({f"p_{c}": np.where(table["prediction"] == c, 0.8, 0.1) for c in "zxy"})
    expected = np.where(table["truth"] == table["prediction"], 0.8, 0.1)
    for dataset in (
        load_dataset(table.join(scores)),
        load_dataset(table, probabilities=scores.to_numpy()),
    ):
        assert (dataset.outcome.truth_probability == expected).all()
        assert "p_x" not in dataset.roles.inputs


def test_rows_without_truth_or_prediction_are_counted(table):
    incomplete = table.copy()
    incomplete.loc[[3, 5], "truth"], incomplete.loc[[5, 8], "prediction"] = np.nan, np.inf
    dataset = load_dataset(incomplete)
    assert np.setdiff1d(incomplete.index, dataset.positions).tolist() == [3, 5, 8]
    assert "Left out 3 rows without a truth or a prediction." in dataset.notes


def test_stray_text_among_numbers_becomes_a_reported_gap(table):
    dataset = load_dataset(
        table.assign(c=table["c"].astype(str).mask(table.index == 4, "Bad Input"))
    )
    assert np.flatnonzero(np.isnan(dataset.inputs["c"])).tolist() == [4]
    assert "Read 1 cell of 'c' as gaps, such as 'Bad Input'." in dataset.notes


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {"truth": "trth"}, "no column 'trth'.*Did you mean 'truth'"),
        (lambda t: t, {"context": ["grde"]}, "Did you mean 'grade'"),
        (lambda t: t, {"inputs": ["a", "truth"]}, "'truth' has two roles"),
        (lambda t: t, {"loss": "huber"}, "loss must be one of"),
        (lambda t: t, {"attachments": Attachments(np.zeros((5, 2)))}, "one row for each"),
        (lambda t: t.head(12), {}, "Too few rows.*12 rows.*at least 30"),
        (lambda t: t.head(0), {}, "Too few rows"),
        (lambda t: t.assign(truth=np.nan), {}, "0 of them with both"),
        (lambda t: t[["truth", "prediction"]].assign(k=1), {}, "no usable input.*'k'"),
        (lambda t: t.drop(columns="prediction"), {}, "No column is plainly the prediction"),
        (lambda t: t.assign(truth="yes", prediction="ja"), {}, "share no class"),
        (lambda t: t.to_numpy(), {}, "Give a DataFrame"),
    ],
)
def test_bad_input_names_its_cause(table, change, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(change(table), **options)


@pytest.mark.parametrize(
    ("name", "first", "step", "is_the_time"),
    [
        ("created_at", 1_735_689_600, -3_600, True),
        ("Messung", 1_735_689_600_000, -60_000, True),
        ("Datum", 45_700, -1, True),
        ("Probe", 45_700.5, -1 / 24, True),
        ("order_no", 1_735_689_600, -7, False),
        ("income", 58_000, -9, False),
    ],
)
def test_numbers_are_the_time_if_their_name_or_their_steps_say_so(
    table, name, first, step, is_the_time
):
    dataset = load_dataset(table.assign(**{name: first + step * np.arange(len(table))}))
    assert (dataset.roles.time == name) == is_the_time
