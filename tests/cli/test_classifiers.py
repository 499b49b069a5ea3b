"""The commands indecision, patterns and labels."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.cli import main


@pytest.fixture
def plates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample = Path(__file__).resolve().parents[2] / "sample_data" / "simulated_inspection.csv"
    return pd.read_csv(shutil.copy(sample, "plates.csv"))


def printed(command, capsys):
    capsys.readouterr()
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_saved_thresholds_are_applied_by_correct(plates, capsys, ending):
    result = printed("indecision plates.csv --percentile 50 --groups 2 -o run.fifa", capsys)
    assert (result["catch_all"], result["percentile"], result["groups"]) == (
        "other",
        50,
        ["Group 2"],
    )
    limits = {line["class"]: line["threshold"] for line in result["thresholds"]}
    is_unsure = plates.filter(like="p_").max(axis=1) < plates["predicted_fault"].map(limits)
    is_grouped = plates.index.isin(fifa.load("run.fifa").groups[1].rows)
    plates.drop(columns="fault").to_csv("new.csv", index=False)
    assert main(["correct", "run.fifa", "new.csv", "-o", f"out.{ending}"]) == 0
    written = fifa.read_table(f"out.{ending}")
    assert ((written["corrected_predicted_fault"] == "undecided") == (is_unsure | is_grouped)).all()
    assert ((written["correction_undecided"] == "Group 2") == is_grouped).all()
    assert main(["correct", "run.fifa", "new.csv", "-o", "all.csv", "--always-decide"]) == 0
    assert "undecided" not in Path("all.csv").read_text()


def test_patterns_explain_a_row_of_a_table_without_predictions(plates, capsys):
    plates.iloc[:600, :8].to_csv("bare.csv", index=False, sep=";", decimal=",")
    result = printed(
        "patterns bare.csv --truth fault --positive stain --split 3:7 --row 150", capsys
    )
    assert [line["row"] for line in result["pattern_scores"]] == list(range(181, 601))
    assert len(result["splits"]) == 9 and result["row_patterns"]
    assert main(["patterns", "bare.csv", "--truth", "fault", "--errors"]) == 2
    assert printed("patterns plates.csv --group 1 -o run.xlsx", capsys)["positive"] == "wrong"


def test_labels_are_listed_and_exported_and_never_written_over(plates, capsys):
    result = printed("labels plates.csv --most 10 -o rows.xlsx -o run.html", capsys)
    assert [line["row"] for line in result["suspects"]] == fifa.read_table("rows.xlsx")[
        "row"
    ].tolist()
    assert main(["labels", "plates.csv", "-o", "plates.csv"]) == 2


def test_a_report_gets_the_sections_that_it_is_asked_for(plates):
    plates[:800].replace("dent", "<b>{dent}").rename(columns={"p_dent": "p_<b>{dent}"}).to_csv(
        "few.csv", index=False
    )
    command = "report few.csv -o run.html -o run.xlsx --with indecision patterns labels"
    assert main(command.split()) == 0
    page = Path("run.html").read_text("utf-8")
    titles = ("When not to decide", "Patterns of the classes", "Labels that may be wrong")
    assert all(title in page for title in titles) and "<b>{dent}" not in page
