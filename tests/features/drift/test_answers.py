"""Rows without a prediction. All tables are simulated, with 24 rows a day from 1 March."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.cli import main
from tests import tables
from tests.features.drift.test_alarm import plant

DAY, HOUR = np.divmod(np.arange(24 * 24), 24)
EVERY_INPUT = ["a", "b", "c", "d", "grade", "night"]
#: The rows, their columns that are blank, and the days on which the alarm rings.
CASES = {
    "a tail": (DAY >= 20, ["prediction"], [23]),
    "a stretch": ((DAY >= 10) & (DAY < 14), ["prediction"], [13]),
    "a stretch that follows the reference": ((DAY >= 5) & (DAY < 9), ["prediction"], [8]),
    "a stretch that would swell the reference": ((DAY >= 2) & (DAY < 12), ["prediction"], [5]),
    "every other row": ((DAY >= 16) & (HOUR % 2 == 0), ["prediction"], [19]),
    "more than before": (np.where(DAY < 16, HOUR < 12, HOUR < 22), ["prediction"], [19]),
    "no truth yet either": (DAY >= 20, ["truth", "prediction"], [23]),
    "as many as ever": (HOUR % 3 == 0, ["prediction"], []),
    "a stray each day": ((DAY >= 6) & (HOUR == 3), ["prediction"], []),
    "before the model's start": (DAY < 4, ["prediction"], []),
    "only the truth": (DAY >= 20, ["truth"], []),
    "a stop of the plant": ((DAY >= 10) & (DAY < 14), ["truth", "prediction", *EVERY_INPUT], []),
}


def without(table, rows, columns=("prediction",), value=np.nan):
    return table.assign(**{name: table[name].mask(rows, value) for name in columns})


@pytest.mark.parametrize("case", CASES)
def test_the_alarm_rings_on_the_third_day_with_far_fewer_answers(case):
    rows, columns, days = CASES[case]
    table = without(plant([1] * 24).astype({"night": float}), rows, columns)
    analysis = fifa.analyze(dd.from_pandas(table, npartitions=3))
    drift, totals = analysis.drift(), analysis.drift_totals()
    assert drift.alarms()["rang"].tolist() == [f"2025-03-{day:02}" for day in days]
    assert totals.periods().query("rang")["start"].dt.day.tolist()[:1] == days
    for each in (drift, totals):
        assert (each.status == "alarm") == ("gave no answer" in each.statement) == bool(days)


def test_the_days_without_an_answer_can_be_looked_up_and_are_drawn():
    drift = fifa.analyze(without(plant([1] * 24), DAY >= 20, value=np.inf)).drift()
    assert "no answer in 96 of 96 rows (100%), against 0% in the reference" in drift.statement
    assert drift.is_ringing and drift.alarms()["cause"].tolist() == ["no answer"]
    assert drift.rows_of("2025-03-23").tolist() == np.flatnonzero(DAY == 22).tolist()
    assert drift.answers()["unanswered"].tolist()[-5:] == [0, 24, 24, 24, 24]
    assert [shape.type for shape in drift.plots()["alarm"].layout.shapes] == ["line", "rect"]


@pytest.fixture(scope="module")
def patchy():
    """It has never answered for the first four hours of a day."""
    return fifa.analyze(without(plant([1] * 24), HOUR < 4))


@pytest.mark.parametrize(
    ("hours", "dropped", "status"),
    [
        (4, [], "quiet"),
        (16, [], "alarm"),
        (24, [], "alarm"),
        (16, ["truth"], "alarm"),
        (4, ["truth"], "unknown"),
        (24, ["prediction"], "unknown"),
    ],
)
def test_a_new_table_is_set_against_the_share_that_was_usual(patchy, hours, dropped, status):
    new = without(plant([1] * 24, "2025-04-01"), hours > HOUR).drop(columns=dropped)
    assert patchy.drift(new).status == status
    assert patchy.drift_totals(dd.from_pandas(new, npartitions=2)).status == status


def test_unanswered_rows_that_an_export_repeats_do_not_ring(patchy):
    export = pd.concat([patchy.dataset.frame.table, plant([1] * 3, "2025-03-25")])
    assert patchy.drift(export).status == "quiet"


def test_a_pause_each_night_is_usual():
    table = without(plant([1] * 24), HOUR < 8)
    assert fifa.analyze(table).drift(period="2h").status == "quiet"


def test_a_classifier_without_a_time_rings_too():
    table = tables.with_mistakes(tables.inputs(2_000), 0.1)
    drift = fifa.analyze(without(table, table.index >= 1_600)).drift(period=100)
    assert drift.alarms()["rang"].tolist() == ["rows 1,801 to 1,900"]


def test_the_exit_status_tells_of_it_without_any_truth(patchy, tmp_path):
    patchy.save(saved := tmp_path / "run.fifa")
    new = plant([1] * 24, "2025-04-01").assign(prediction=np.nan, truth=np.nan)
    new.to_csv(tmp_path / "new.csv", index=False)
    assert main(["drift", str(saved), str(tmp_path / "new.csv"), "--fail-on-drift"]) == 1


def test_an_outage_in_the_reference_does_not_excuse_a_model_that_has_stopped():
    assert fifa.analyze(without(plant([1] * 24), (DAY == 2) | (DAY >= 20))).drift().is_ringing
