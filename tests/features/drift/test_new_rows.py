"""Times that are numbers, and exports that overlap. All tables are simulated."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from tests import tables
from tests.features.drift.test_alarm import plant

CLOCKS = {
    "seconds": lambda hours: 1_735_689_600 + 3_600 * hours,
    "milliseconds": lambda hours: 1_735_689_600_000 + 3_600_000 * hours,
    "Excel": lambda hours: 45_658 + hours / 24,
    "Excel, a row every second": lambda hours: 45_658 + hours / 86_400,
    "Excel, whole days": lambda hours: 45_658 + hours // 24,
}


def timed(sizes, clock, first=0):
    table = plant(sizes)
    return table.assign(time=CLOCKS[clock](first + np.arange(len(table))))


def newest_first(table):
    return table[::-1].reset_index(drop=True)


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_file_with_the_newest_row_first_is_monitored_forwards(clock):
    table = newest_first(timed([1] * 12 + [4] * 4, clock))
    analysis = fifa.analyze(dd.from_pandas(table, npartitions=2))
    drift = analysis.drift(period=16)
    assert drift.periods()["rmse"].tolist() == pytest.approx([1] * 18 + [4] * 6)
    assert drift.is_ringing and drift.reference_rows.tolist() == list(range(288, 384))
    assert analysis.drift(period=24).periods()["period"].is_unique
    rang = analysis.drift_totals(period=24).periods()["rang"]
    assert rang.tolist()[-4:] == [False, False, True, True]
    # It repeats the last two days, which must not be counted again.
    new = pd.concat([timed([1] * 12 + [4] * 4, clock)[-48:], timed([1, 1, 4, 4], clock, 384)])
    later = analysis.drift(newest_first(new), period=32)
    assert later.periods()["rmse"].tolist() == pytest.approx([1, 8.5**0.5, 4])


@pytest.mark.parametrize("clock", ["seconds", "milliseconds", "Excel"])
def test_a_new_table_may_count_the_time_that_the_analysis_had_as_dates(clock):
    analysis = fifa.analyze(plant([1] * 16, "2024-12-01"))
    drift = analysis.drift(newest_first(timed([1, 4, 4, 4], clock)))
    assert drift.alarms()["rang"].tolist() == ["2025-01-04"]


def line(seed, rate=0.05, step="D"):
    table = tables.with_mistakes(tables.inputs(1_000, seed), rate, seed=seed)
    hours = pd.date_range("2025-03-01", periods=1_000, freq="h")
    return table.assign(time=hours.floor(step))


@pytest.fixture(scope="module", params=["D", "h"])
def lines(request):
    return fifa.analyze(first := line(0, step=request.param)), first, line(1, 0.5, request.param)


def checked_rows(drift):
    return drift.periods()["rows"].sum()


def test_another_line_with_the_same_dates_and_classes_is_new(lines):
    analysis, first, other = lines
    assert checked_rows(analysis.drift(other)) == 1_000 and analysis.drift(other).is_ringing
    assert checked_rows(analysis.drift(pd.concat([first, other]))) == 1_000
    assert checked_rows(analysis.drift(other[["time", "grade", "truth", "prediction"]])) == 1_000


def test_an_overlap_is_known_though_a_column_is_absent_or_blank(lines):
    analysis, first, other = lines
    new = pd.concat([first[700:], other.assign(time=other["time"] + pd.Timedelta(days=60))])
    assert checked_rows(analysis.drift(new.drop(columns="a").assign(c=np.nan))) == 1_000


def test_an_overlap_is_known_though_its_inputs_are_rounded():
    old, new = plant([1] * 16), plant([1] * 2, "2025-03-17")
    export = pd.concat([old[-100:], new]).round(dict.fromkeys("abcd", 2))
    assert checked_rows(fifa.analyze(old).drift(export)) == 48
