import numpy as np
import pytest

from fifa_dash.data.loading import load_dataset
from tests import tables

CLASSES = tables.with_mistakes(tables.inputs(), 0.1, classes=("x", "y", "z"))
AMOUNTS = tables.faulty()[0]
JITTER = np.random.default_rng(0).normal(size=3_000)


@pytest.mark.parametrize(
    ("table", "column", "what"),
    [
        (AMOUNTS, "truth - prediction", "a measure of the error"),
        (AMOUNTS, "(truth - prediction) ** 2", "a measure of the error"),
        (AMOUNTS, "abs(prediction / truth - 1) * 100", "a measure of the error"),
        (AMOUNTS, "truth * 1.8 + 32", "a copy of the truth"),
        (AMOUNTS, "abs(truth - prediction) > 2", "a flag set from the error"),
        (CLASSES, "truth == prediction", "a flag for the wrong predictions"),
        (CLASSES, "truth.map({'x': 7, 'y': 3, 'z': 5})", "a copy of the truth"),
    ],
)
def test_a_column_that_gives_the_answer_away_is_left_out_and_named(table, column, what):
    dataset = load_dataset(table.assign(extra=eval(column, dict(table.items()))))
    assert "extra" not in dataset.roles.inputs
    assert f"Left out 'extra': {what}" in " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (AMOUNTS, AMOUNTS["truth"] + JITTER),
        (CLASSES, CLASSES["truth"].where(JITTER < 2.2, "x")),
    ],
)
def test_a_column_that_nearly_does_stays_with_a_question(table, column):
    dataset = load_dataset(table.assign(later=column))
    assert "later" in dataset.roles.inputs
    (question,) = dataset.questions.values()
    assert question.startswith("Is 'later' known at prediction time?")


def test_a_leak_that_the_user_names_as_an_input_stays_with_a_question():
    dataset = load_dataset(AMOUNTS.assign(copy=AMOUNTS["truth"]), inputs=["a", "copy"])
    assert dataset.roles.inputs == ("a", "copy")
    assert "looks like a copy of the truth" in dataset.questions["copy"]


def test_a_real_cause_is_no_leak_however_strong():
    table = tables.inputs()
    gain_error = load_dataset(tables.with_error(table, 20 * table["c"] + JITTER))
    assert "c" in gain_error.roles.inputs
    for faulty in (AMOUNTS, tables.with_error(table, JITTER + 50 * table["night"])):
        dataset = load_dataset(faulty)
        assert dataset.roles.inputs == tuple(table.columns)
        assert dataset.questions == {}


@pytest.mark.parametrize("ids", [np.arange(3_000) * 70, np.argsort(JITTER) + 500])
def test_a_row_number_is_no_input_whatever_its_name(ids):
    assert load_dataset(AMOUNTS.assign(heat=ids)).roles.id == "heat"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shift", [5, 6, 7])
def test_a_two_valued_cause_stays_however_narrowly_it_splits_the_errors(seed, shift):
    rng = np.random.default_rng(seed)
    table = tables.inputs(600).assign(furnace=rng.choice(["A", "B"], 600, p=[0.83, 0.17]))
    error = rng.normal(size=600) + shift * (table["furnace"] == "B")
    assert "furnace" in load_dataset(tables.with_error(table, error)).roles.inputs


@pytest.mark.parametrize("noise", [0, 0.3])
def test_an_input_that_sets_the_truth_stays_with_a_question(noise):
    load = np.random.default_rng(1).uniform(10, 100, 3_000).round(1)
    table = AMOUNTS.assign(
        load=load, truth=2 * load + noise * JITTER, prediction=2 * load.clip(max=80)
    )
    assert "load" in load_dataset(table).questions


@pytest.mark.parametrize("name", ["res_time", "heat_loss", "sensor_error", "deviation"])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_cause_stays_whatever_its_name(name, noise):
    table = tables.inputs().rename(columns={"c": name})
    assert (
        name in load_dataset(tables.with_error(table, 3 * table[name] + noise * JITTER)).questions
    )


WRONG, ERROR = CLASSES["truth"] != CLASSES["prediction"], AMOUNTS["prediction"] - AMOUNTS["truth"]


@pytest.mark.parametrize(
    ("table", "name", "column"),
    [
        (CLASSES, "mark", WRONG.map({True: "+"})),
        (CLASSES, "mark", WRONG.map({False: 1})),
        (CLASSES, "mistaken_for", CLASSES["prediction"].where(WRONG)),
        (CLASSES, "cell", CLASSES["truth"] + CLASSES["prediction"]),
        (AMOUNTS, "mark", (ERROR.abs() > 7).map({True: "x"})),
        (AMOUNTS, "excess", ERROR.where(ERROR > 7)),
        (AMOUNTS, "size", np.digitize(ERROR.abs(), [1, 2])),
        (AMOUNTS, "std_residual", ERROR / 2.3),
        (AMOUNTS, "extra", ERROR.round(1)),
    ],
)
def test_a_leak_is_known_where_it_is_mostly_blank_banded_or_rounded(table, name, column):
    assert name not in load_dataset(table.assign(**{name: column})).roles.inputs


def test_a_camera_that_flips_every_label_is_a_cause_and_no_flag():
    assert "camera" in load_dataset(CLASSES.assign(camera=np.where(WRONG, "B", "A"))).questions
    assert (
        "seen" not in load_dataset(CLASSES.assign(seen=np.where(WRONG, "no", "yes"))).roles.inputs
    )
