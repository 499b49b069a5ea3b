"""The commands drift, update and training-data."""

import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.cli import main

SAMPLES = Path(__file__).resolve().parents[2] / "sample_data"


@pytest.fixture
def preheater(tmp_path, monkeypatch):
    """Its first six weeks as old.csv, the next week as calm.csv, and the last as fouled.csv."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(shutil.copy(SAMPLES / "simulated_preheater.csv", "all.csv"))
    parts = {"old": table[:1_008], "calm": table[1_008:1_176], "fouled": table[-168:]}
    for name, part in (
        parts | {"unmeasured": table[-168:].drop(columns="pressure_drop_pa")}
    ).items():
        part.to_csv(f"{name}.csv", index=False)
    return table


def test_drift_tells_a_scheduler_by_its_exit_status(preheater, capsys):
    assert main(["find", "old.csv", "-o", "run.fifa"]) == 0
    for arguments, status in {
        "calm.csv": 0,
        "fouled.csv -o drift.html": 1,
        "fouled.csv --factor 10": 0,
        "unmeasured.csv": 3,
        "absent.csv": 2,
        "fouled.csv --factor 10 --fail-on-drift": 1,
        "calm.csv --times 0": 2,
    }.items():
        assert main(["drift", "run.fifa", *arguments.split()]) == status, arguments
    assert "The alarm rang on" in Path("drift.html").read_text("utf-8")
    capsys.readouterr()
    main(["drift", "run.fifa", "fouled.csv", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["is_ringing"] and [each["rows"] for each in result["periods"]] == [24] * 7


def test_a_saved_analysis_keeps_the_alarms_settings_for_its_report(preheater):
    settings = "--reference time < 2025-02-01 --period week --times 2 -o run.fifa"
    assert main(["drift", "all.csv", *settings.split()]) == 1
    drift = fifa.load("run.fifa").drift()
    assert len(drift.reference_rows) == 26 * 24 and "2 weeks running" in drift.statement
    assert main(["report", "run.fifa", "-o", "run.html"]) == 0
    assert "2 weeks running" in Path("run.html").read_text("utf-8")


def test_update_gives_a_model_that_it_takes_back(preheater, capsys):
    arguments = "all.csv --batches 5 -o new.joblib --predict unmeasured.csv out.csv -o run.html"
    assert main(["update", *arguments.split()]) == 0
    last, model = preheater[-168:], joblib.load("new.joblib")
    predicted = model.predict(last)
    assert pd.read_csv("out.csv").iloc[:, -1].tolist() == pytest.approx(predicted)
    after, before = (
        np.abs(each - last["pressure_drop_pa"]).mean() for each in (predicted, last.iloc[:, -1])
    )
    assert after < before / 2 and "stand-in" in capsys.readouterr().out
    assert main(["update", "all.csv", "--unpickle", "new.joblib", "--batches", "5", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["is_stand_in"] is False
    assert main(["update", "all.csv", "--unpickle", "all.csv"]) == 2


def test_training_data_writes_the_rows_a_report_and_the_detectors_analysis(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(shutil.copy(SAMPLES / "simulated_paper_machine.csv", "mill.csv"))
    arguments = "mill.csv --seeds 2 --rows rows.csv -o run.html -o run.fifa --json"
    assert main(["training-data", *arguments.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [c["category"] for c in result["categories"] if c["verdict"] == "odd"] == ["tissue"]
    wanted = table[table["grade"].isin(result["chosen"])]
    assert pd.read_csv("rows.csv")["speed"].tolist() == wanted["speed"].tolist()
    assert fifa.load("run.fifa").training_data().chosen == result["chosen"]
    assert "Does the choice help a detector?" in Path("run.html").read_text("utf-8")
    assert main(["training-data", "mill.csv", "--rows", "mill.csv"]) == 2
