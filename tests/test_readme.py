import re
from pathlib import Path

import fifa_dash as fifa
from tests import tables

ROOT = Path(__file__).resolve().parents[1]


def test_the_readme_example_runs_and_finds_a_group(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert "held-out rows the error rate is" in capsys.readouterr().out


def test_the_references_example_carries_a_group_to_a_later_table(analysis, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    table = tables.faulty(seed=1)[0]
    exec(code, scope := {"fifa": fifa, "analysis": analysis.copy(), "next_week": table})
    wanted = table.query("a > 1 and grade in ['A1', 'A2'] and not night")
    assert scope["later"].my_groups["Hot"].rows.tolist() == wanted.index.tolist()
