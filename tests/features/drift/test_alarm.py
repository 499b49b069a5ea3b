import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from tests import tables

#: The size of every error, day by day. The first quarter is the reference, so the limit is 2.
SIZES = [1, 1, 1, 1, 1, 3, 3, 1, 2, 2, 2, 3, 3, 3, 4, 1]


def plant(sizes=SIZES, start="2025-03-01"):
    rows = 24 * len(sizes)
    error = np.repeat(sizes, 24) * np.random.default_rng(0).choice([-1, 1], rows)
    table = tables.with_error(tables.inputs(rows), error)
    return table.assign(time=pd.date_range(start, periods=rows, freq="h"))


@pytest.fixture(scope="module")
def daily():
    return fifa.analyze(plant())


def test_the_alarm_rings_on_the_third_day_running_above_twice_the_reference(daily):
    drift = daily.drift()
    assert drift.reference_rows.tolist() == list(range(96)) and drift.limit == pytest.approx(2)
    assert drift.alarms().iloc[:, :4].to_numpy().tolist() == [
        ["2025-03-14", "2025-03-12", "2025-03-15", 4]
    ]
    assert drift.status == "alarm" and not drift.is_ringing
    assert drift.rows_of("2025-03-14").tolist() == list(range(13 * 24, 14 * 24))


@pytest.mark.parametrize(
    ("settings", "days"),
    [
        ({"times": 2}, [7, 13]),
        ({"factor": 1.5}, [11]),
        ({"times": 5}, []),
        ({"reference_error": 1.75, "times": 1}, [15]),
    ],
)
def test_both_numbers_can_be_set(daily, settings, days):
    assert daily.drift(**settings).alarms()["rang"].tolist() == [f"2025-03-{n:02}" for n in days]


def test_unsorted_and_uneven_rows_give_the_errors_of_a_groupby(table):
    rng = np.random.default_rng(0)
    hours = rng.permutation(rng.exponential(0.5, len(table)).cumsum())
    hours[hours > 700] += 500
    table = table.assign(time=pd.Timestamp("2025-01-01") + pd.to_timedelta(hours.round(2), "h"))
    days = (table["prediction"] - table["truth"]).abs().groupby(table["time"].dt.date)
    periods = fifa.analyze(table).drift().periods()
    assert periods["period"].tolist() == list(map(str, days.groups))
    assert periods["mae"].tolist() == pytest.approx(days.mean().tolist())
    assert periods["rmse"].tolist() == pytest.approx(
        days.agg(lambda e: (e**2).mean() ** 0.5).values
    )


def test_a_stop_or_a_day_of_two_rows_neither_counts_nor_ends_a_run():
    table = plant([1, 1, 1, 1, 1, 3, 1, 3, 1, 3, 1, 1]).drop([*range(144, 168), *range(194, 216)])
    drift = fifa.analyze(table.reset_index(drop=True)).drift()
    assert drift.alarms()["rang"].tolist() == ["2025-03-10"]
    assert drift.periods().set_index("period").at["2025-03-09", "state"] == "too few rows"


def test_a_day_ends_at_the_plants_midnight_also_when_the_clocks_change(tmp_path):
    table = plant(start=pd.Timestamp("2025-03-25", tz="Europe/Stockholm"))
    table.to_csv(tmp_path / "run.csv", index=False)
    wanted = table.groupby(table["time"].dt.date).size().tolist()
    assert 23 in wanted and fifa.analyze(table).drift().periods()["rows"].tolist() == wanted
    from_file = fifa.analyze(tmp_path / "run.csv")
    assert from_file.drift(timezone="europe/stockholm").periods()["rows"].tolist() == wanted
    assert "Periods follow the clock of UTC" in " ".join(from_file.drift().notes)


def test_without_a_time_batches_are_of_rows_or_named_by_a_column():
    table = plant().drop(columns="time").assign(lot=np.repeat(list("qwertyuiopasdfgh"), 24))
    analysis = fifa.analyze(table, ignore=["lot"])
    assert analysis.drift(period=24).alarms()["rang"].tolist() == ["rows 313 to 336"]
    assert analysis.drift(period="lot").alarms()["rang"].tolist() == ["lot f"]
    with pytest.raises(InputError, match="needs a time column"):
        analysis.drift(period="day")


def test_a_table_sorted_by_its_truth_is_no_stream(table):
    with pytest.raises(InputError, match="says nothing of time"):
        fifa.analyze(table.sort_values("truth", ignore_index=True)).drift()


def test_a_classifier_is_monitored_by_its_error_rate():
    table = tables.with_mistakes(tables.inputs(4_000), np.repeat([0.1, 0.5], [3_000, 1_000]))
    drift = fifa.analyze(table).drift(period=200)
    wrong = (table["truth"] != table["prediction"]).groupby(table.index // 200).mean()
    assert drift.periods()["error_rate"].tolist() == pytest.approx(wrong.tolist())
    assert drift.alarms()["rang"].tolist() == ["rows 3,401 to 3,600"] and drift.is_ringing


@pytest.mark.parametrize(
    ("sizes", "dropped", "status"),
    [
        ([1, 3, 3, 1], [], "quiet"),
        ([1, 5, 5, 5], [], "alarm"),
        ([5, 5], [], "unknown"),
        ([5, 5, 5], ["truth"], "unknown"),
    ],
)
def test_a_new_table_is_set_against_all_analysed_rows(sizes, dropped, status):
    analysis, new = fifa.analyze(plant([1] * 16)), plant(sizes, "2025-04-01").drop(columns=dropped)
    drift = analysis.drift(new.assign(c=new["c"] + 3).drop(columns="d").rename(columns=str.upper))
    verdicts = drift.variables().set_index("variable")["verdict"]
    assert (drift.status, verdicts["c"], verdicts["d"]) == (status, "drifted", "absent")
    assert "nan" not in drift.statement and drift.plots()


def test_weeks_in_which_the_model_already_failed_do_not_raise_the_limit():
    drift = fifa.analyze(plant([1] * 8 + [4] * 8)).drift(plant([4] * 3, "2025-04-01"))
    assert drift.limit == pytest.approx(2) and drift.status == "alarm"


def test_one_slip_of_a_sensor_in_the_reference_does_not_silence_the_alarm():
    table = plant()
    table.loc[5, "truth"] = 0
    drift = fifa.analyze(table).drift()
    assert drift.limit == pytest.approx(2) and "such as row 6." in " ".join(drift.notes)


def test_a_model_that_has_stopped_predicting_gets_no_all_clear(daily):
    new = plant([1] * 7, "2025-04-01")
    drift = daily.drift(new.assign(prediction=new["prediction"][:24]))
    assert drift.is_ringing and drift.alarms()["rang"].tolist() == ["2025-04-04"]


def test_days_at_the_end_without_a_truth_are_no_all_clear():
    table = plant(np.ones(16))
    assert fifa.analyze(table).drift().status == "quiet"
    drift = fifa.analyze(table.assign(truth=table["truth"][: 13 * 24])).drift()
    assert drift.status == "unknown" and "cannot be checked after 2025-03-13" in drift.statement


def test_a_later_export_has_the_order_of_day_and_month_that_the_first_showed(tmp_path):
    for name, table in {"old.csv": plant(), "new.csv": plant([1, 1], "2025-04-02")}.items():
        table.to_csv(tmp_path / name, index=False, date_format="%d/%m/%Y %H:%M")
    fifa.analyze(tmp_path / "old.csv").save(tmp_path / "run.fifa")
    drift = fifa.load(tmp_path / "run.fifa").drift(tmp_path / "new.csv")
    assert drift.periods()["period"].tolist() == ["2025-04-02", "2025-04-03"]


def test_rows_that_an_export_repeats_do_not_ring_again(daily):
    drift = daily.drift(plant([*SIZES, 1, 1]).pipe(lambda new: pd.concat([plant(), new[-48:]])))
    assert drift.periods()["period"].tolist() == ["2025-03-17", "2025-03-18"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"factor": 0}, "factor"),
        ({"times": 1.5}, "times"),
        ({"period": "fortnight"}, "period must be"),
        ({"period": "year"}, "All rows lie in one year"),
        ({"timezone": "Mars"}, "no time zone"),
        ({"reference": [1, 2]}, "needs at least 5"),
        ({"reference": range(384)}, "holds every row"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(daily, settings, message):
    with pytest.raises(InputError, match=message):
        daily.drift(**settings)


def test_a_true_class_that_is_not_known_yet_is_no_error():
    table = tables.with_mistakes(tables.inputs(900), 0.05, ("x", "y"))
    later = table.assign(truth=table["truth"].mask(table.index % 2 == 0, "?"))
    periods = fifa.analyze(table).drift(later, period=300).periods()
    known = table[1::2]
    wanted = (known["truth"] != known["prediction"]).groupby(known.index // 300).mean()
    assert periods["error_rate"].tolist() == pytest.approx(wanted.tolist())


def test_years_of_days_are_drawn_by_their_best_and_worst():
    sizes = np.ones(2_000)
    sizes[[1_234, 1_501, 1_700, 1_701, 1_702]] = 9, 0.1, 5, 4, 3
    drift = fifa.analyze(plant(sizes)).drift(period="day")
    dots = [each for each in drift.plots()["alarm"].data if each.mode == "markers"]
    heights = {day: y for each in dots for (day, _), y in zip(each.customdata, each.y, strict=True)}
    assert len(heights) <= 400
    assert [heights[day] for day in (1_234, 1_501, 1_702)] == pytest.approx([9, 0.1, 3])
