import json
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.cli import main
from tests import pictures, tables


@pytest.fixture
def file(table, tmp_path):
    table.to_csv(tmp_path / "run.csv", index=False)
    return str(tmp_path / "run.csv")


def test_find_prints_the_librarys_groups_as_json_and_its_guesses_apart(file, analysis, capsys):
    assert main(["find", file, "--json"]) == 0
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert result["rows"] == 3_000
    found = [(group["rule"], group["kind"], group["size"]) for group in result["groups"]]
    assert found == [(group.rule, group.kind, group.size) for group in analysis.groups]
    assert "Took 'truth' as the truth and 'prediction' as the prediction." in err


def test_find_keeps_control_characters_from_the_terminal(table, tmp_path, capsys):
    table.rename(columns={"a": "\x1b[2Ja"}).to_csv(tmp_path / "run.csv", index=False)
    assert main(["find", str(tmp_path / "run.csv")]) == 0
    out = capsys.readouterr().out
    assert "[2Ja > " in out and "\x1b" not in out


@pytest.mark.parametrize("command", ["find", "serve"])
def test_bad_input_exits_2_with_one_message(command, file, capsys):
    assert main([command, file, "--truth", "trth"]) == 2
    out, err = capsys.readouterr()
    assert out == "" and "Did you mean 'truth'?" in err.splitlines()[-1]
    assert main([command, "absent.csv"]) == 2
    assert capsys.readouterr().err.splitlines()[1:] == [
        "fifa-dash: There is no file at absent.csv. Check the name and the folder."
    ]


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "fifa_dash", "find", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--truth" in result.stdout
    assert "fifa_dash.cli" in result.stderr and "numpy" not in result.stderr


def test_correct_applies_the_saved_switches_and_keeps_the_new_table(table, tmp_path, capsys):
    new, fault = tables.faulty(200, seed=1)
    new = new.drop(columns="truth").assign(lot="007", note="=1+1")
    table.to_csv(tmp_path / "old.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    old, run, given, out = (str(tmp_path / n) for n in ("old.csv", "r.fifa", "new.csv", "out.csv"))
    assert main(["find", old, "-o", run]) == 0
    capsys.readouterr()

    assert main(["correct", run, given, "-o", out, "--json"]) == 0
    result, written = json.loads(capsys.readouterr().out), fifa.read_table(out)
    assert [line["name"] for line in result["gains"]][-3:] == [
        "Overall",
        "Constant offset",
        "Global model",
    ]
    change = written["corrected_prediction"] - new["prediction"]
    assert change[fault].mean() == pytest.approx(-6, abs=0.5) and abs(change[~fault]).max() < 1e-9
    assert set(written["lot"]) == {"007"} and set(written["note"]) == {"=1+1"}
    assert set(written["correction_group"][fault]) == {"Group 1"}

    assert main(["correct", run, "-o", str(report := tmp_path / "gains.html")]) == 0
    assert "Rule: a &gt; 1.2" in report.read_text("utf-8")
    capsys.readouterr()

    (analysis := fifa.load(run)).correction().switch("Group 1", False)
    analysis.save(run)
    assert main(["correct", run, given, "-o", out]) == 0
    assert "Changed 0 of 200" in (told := capsys.readouterr().err) and "Finding" not in told
    assert main(["correct", run, given, "-o", given]) == 2
    new.drop(columns="a").to_csv(given, index=False)
    assert main(["correct", run, given, "-o", out]) == 2
    assert "no column 'a'" in capsys.readouterr().err


def test_an_image_model_goes_from_files_to_a_report_and_a_correction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["old", "new"]):
        table, images = pictures.marked(seed=seed)
        table.to_csv(f"{name}.csv", index=False)
        np.save(f"{name}.npy", images)
    onnx.save(pictures.onnx_graph(), "model.onnx")
    for command in (
        "find old.csv --images old.npy --model model.onnx --correction -o run.fifa",
        "report run.fifa -o run.html",
        "correct run.fifa new.csv --images new.npy -o out.xlsx",
    ):
        assert main(command.split()) == 0
    assert (fifa.read_table("out.xlsx")["corrected_prediction"] == table["truth"]).all()
    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert all(
        text in page for text in ("Neuron 2", "right\n→ left", "What a correction would gain")
    )


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_correct_leaves_the_user_s_own_cells_as_they_were(analysis, tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    analysis.copy().save("run.fifa")
    own = {"zoned": "2025-01-01T00:00+01:00", "day": "01/02/2025", "word": "NA", "lot": "007"}
    new = tables.faulty(50, seed=1)[0].round(2).assign(**own)
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    assert main(["correct", "run.fifa", "new.csv", "-o", f"out.{ending}"]) == 0
    reading = {"dtype": dict.fromkeys(own, "str"), "keep_default_na": False, "na_values": [""]}
    written = {
        "csv": lambda: pd.read_csv("out.csv", sep=";", decimal=",", **reading),
        "xlsx": lambda: pd.read_excel("out.xlsx", engine="openpyxl", **reading),
        "parquet": lambda: pd.read_parquet("out.parquet"),
    }[ending]()
    pd.testing.assert_frame_equal(written[new.columns], new)
    assert written["corrected_prediction"].tolist() == pytest.approx(
        analysis.correction().predict(new)
    )


def test_the_server_listens_before_the_slow_libraries_are_imported():
    code = "import sys, fifa_dash.dashboard.factory; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "dash" in loaded and not {"sklearn", "scipy.stats", "kmapper"} & set(loaded)


@pytest.mark.parametrize(
    "line", ["correct run.fifa new.csv -o old.csv", "update run.fifa --predict new.csv old.csv"]
)
def test_the_table_behind_a_saved_analysis_is_never_replaced(line, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.head(300).to_csv("old.csv", index=False)
    table.tail(50).to_csv("new.csv", index=False)
    fifa.analyze("old.csv").save("run.fifa")
    assert main(line.split()) == 2 and len(fifa.read_table("old.csv")) == 300


def test_a_fault_of_ours_is_not_taken_for_the_alarm(file, monkeypatch, capsys):
    monkeypatch.setattr(fifa.Analysis, "drift", lambda *_, **__: 1 / 0)
    assert main(["drift", str(file)]) == 70 and "ZeroDivisionError" in capsys.readouterr().err


def test_a_folded_list_is_printed_in_full_beneath_its_rule(tmp_path, capsys):
    table = tables.inputs().assign(port=[f"P{row % 25}" for row in range(3_000)])
    bad = [f"P{each}" for each in range(10)]
    error = tables.noise(3_000) + 6 * table["port"].isin(bad)
    tables.with_error(table, error).to_csv(file := tmp_path / "ports.csv", index=False)
    assert main(["find", str(file), "--inputs", "a", "b", "port"]) == 0
    rule, in_full = capsys.readouterr().out.split("Where ")[1].splitlines()[:2]
    assert "10 of 25" in rule and all(f"'{port}'" in in_full for port in bad)
