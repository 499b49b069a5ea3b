"""A table in partitions, on a real cluster. Expected values come from pandas on the whole of it."""

import json
import os
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker

import fifa_dash as fifa
from fifa_dash.cli import main
from tests import tables

ROWS = 24_000


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, dashboard_address=None, silence_logs=50
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def whole():
    """Errors are eight times as large in the last tenth, where `c` has moved. Some truths lack."""
    table, is_late = tables.inputs(ROWS), np.arange(ROWS) >= 0.9 * ROWS
    error = tables.noise(ROWS) * (1 + 7 * is_late) + 6 * (table["a"] > 1.2)
    table = tables.with_error(table.assign(c=table["c"] + 2 * is_late), error)
    return table.assign(
        truth=table["truth"].mask(table.index % 97 == 0),
        time=pd.date_range("2025-01-01", periods=ROWS, freq="10min"),
    )


@pytest.fixture(scope="module")
def sampled(client, whole):
    return fifa.analyze(
        dd.from_pandas(whole, npartitions=7), sample=4_000, leave_out=[("b", ">", 2)]
    )


def assert_totals(analysis, table):
    error = (table["prediction"] - table["truth"])[table["b"] <= 2].dropna()
    groups = [*analysis.groups, *analysis.my_groups.values()]
    parts = [*(error[each.contains(table)[error.index]] for each in groups), error]
    wanted = [[len(each), each.mean(), each.abs().mean()] for each in parts]
    np.testing.assert_allclose(analysis.totals()[["size", "error", "loss"]], wanted)


def test_totals_are_of_every_row_and_the_sample_is_named(sampled, whole):
    assert sampled.groups[0].rule.startswith("a > 1.") and "sample of" in sampled.notes[0]
    assert sampled.dataset.table_size == pytest.approx(4_000, rel=0.05)
    (own := sampled.copy()).my_groups.add("Night", own.where(("night", "is", True)))
    assert_totals(own, whole)


def test_the_partitions_do_not_matter_and_a_small_table_is_analysed_whole(sampled, whole):
    other = fifa.analyze(
        dd.from_pandas(whole, npartitions=2), sample=4_000, leave_out=[("b", ">", 2)]
    )
    pd.testing.assert_frame_equal(other.totals(), sampled.totals())
    small = fifa.analyze(dd.from_pandas(whole[:900], npartitions=3))
    plain = fifa.analyze(whole[:900])
    assert small.totals()["size"][0] == plain.groups[0].size


def test_drift_counts_are_those_in_memory(sampled, whole):
    drift = (found := sampled.drift_totals(period="day")).sample
    assert drift.statement.startswith("This is of a sample")
    end = sampled.dataset.frame.table["time"][drift.reference_rows].max().ceil("D")
    plain = fifa.analyze(whole, leave_out=[("b", ">", 2)]).drift(
        period="day", reference=("time", "<", f"{end:%Y-%m-%d}")
    )
    later = plain.periods().query("state != 'not watched'")
    assert found.periods()["error"].tolist()[1:] == pytest.approx(later["rmse"].tolist()[1:])
    assert (
        found.periods()["rang"].tolist() == (later["state"] == "alarm").tolist()
        and found.status == "alarm"
    )
    wanted = plain.variables().set_index("variable")["psi"]
    assert found.variables()["psi"].tolist() == pytest.approx(
        wanted[found.variables()["variable"]].tolist(), abs=0.01
    )


def dies_once(part, mark):
    if mark.with_suffix(".armed").exists() and not mark.exists() and part.index[0] > ROWS / 2:
        get_worker()
        mark.touch()
        os._exit(1)
    return part


def test_a_worker_that_is_killed_changes_nothing(client, whole, tmp_path):
    table = dd.from_pandas(whole, npartitions=7)
    table = table.map_partitions(dies_once, mark := tmp_path / "died", meta=table._meta)
    analysis = fifa.analyze(table, sample=4_000, leave_out=[("b", ">", 2)])
    analysis.my_groups.add("Night", analysis.where(("night", "is", True)))
    mark.with_suffix(".armed").touch()
    assert_totals(analysis, whole)
    mark.unlink()
    told = analysis.write_rows(tmp_path / "out", correction=analysis.correction())
    changed = (analysis.correction().predict(whole) != whole["prediction"]).sum()
    assert told[1] == f"Changed {changed:,} of 24,000 predictions."
    written = pd.read_parquet(tmp_path / "out")
    assert mark.exists() and written["time"].tolist() == whole["time"].tolist()
    assert written["corrected_prediction"].tolist() == pytest.approx(
        analysis.correction().predict(whole)
    )
    assert (written["groups"].str.contains("Night") == (whole["night"] & (whole["b"] <= 2))).all()


def test_the_commands_take_a_folder_and_a_scheduler(client, whole, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    dd.from_pandas(whole, npartitions=12).to_parquet(tmp_path / "heats")
    there = f"--scheduler {client.scheduler.address}"
    assert main(f"find heats --sample 3000 --json -o run.fifa --rows grouped {there}".split()) == 0
    assert json.loads(capsys.readouterr().out)["totals"][-1]["size"] == whole["truth"].count()
    assert main(f"correct run.fifa heats -o corrected {there}".split()) == 0
    assert pd.read_parquet("corrected")["a"].tolist() == whole["a"].tolist()
    assert main(f"drift heats --sample 3000 {there}".split()) == 1
    assert main(f"drift run.fifa heats {there}".split()) == 1
    assert main(["drift", "run.fifa"]) == 2 and "holds only a sample" in capsys.readouterr().err
    assert main(f"correct run.fifa heats -o grouped {there}".split()) == 2
    assert sorted(each.name for each in Path().iterdir()) == [
        "corrected",
        "grouped",
        "heats",
        "run.fifa",
    ]


def test_a_saved_analysis_keeps_its_totals(sampled, tmp_path):
    sampled.save(tmp_path / "run.fifa")
    loaded = fifa.load(tmp_path / "run.fifa")
    loaded.my_groups.add("Later", loaded.where(("c", ">", 1)))
    pd.testing.assert_frame_equal(loaded.totals(), sampled.totals())
    with pytest.raises(fifa.InputError, match="Analyse them again"):
        loaded.write_rows(tmp_path / "out")


@pytest.mark.parametrize(
    ("harm", "status"), [("outlier in the reference", "alarm"), ("no truth", "unknown")]
)
def test_the_alarm_handles_bad_truths_as_in_memory(client, whole, harm, status):
    table = whole.copy()
    if harm == "no truth":
        table.loc[int(0.9 * ROWS) - 200 :, "truth"] = np.nan
    else:
        table.loc[5, "truth"] = 99_999
    analysis = fifa.analyze(dd.from_pandas(table, npartitions=3), sample=2_000)
    assert analysis.drift_totals(period="day").status == status
    assert fifa.analyze(table).drift(period="day").status == status


def test_a_new_table_in_partitions_drifts_as_it_does_in_memory(client, whole):
    analysis, new = fifa.analyze(whole[:3_000]), whole[18_000:].drop(columns="b")
    found, plain = analysis.drift_totals(dd.from_pandas(new, npartitions=3)), analysis.drift(new)
    assert found.periods()["error"].tolist() == pytest.approx(plain.periods()["rmse"].tolist())
    shifts = (each.variables().set_index("variable")["psi"].dropna() for each in (found, plain))
    assert dict(next(shifts)) == pytest.approx(dict(next(shifts))) and found.status == "alarm"


def test_faults_that_the_sample_misses_are_reported(client, whole, sampled, tmp_path):
    table = whole.assign(truth=whole["truth"].mask(whole.index == 20_001, -999_999))
    analysis = fifa.analyze(dd.from_pandas(table, npartitions=3), sample=500)
    assert analysis.dataset.outcome.loss.max() < 100 and "as in row 20,002" in analysis.notes[-1]
    new = dd.from_pandas(whole.assign(a=np.nan), npartitions=3)
    told = sampled.write_rows(tmp_path / "out", new, correction=sampled.correction())
    assert "In the first of 3 partitions: 'a' has no value in any row." in told
