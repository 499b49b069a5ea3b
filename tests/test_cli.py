import json
import subprocess
import sys

import pytest

from fifa_dash.cli import main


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
