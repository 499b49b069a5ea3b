import re
from pathlib import Path

import pytest

import fifa_dash as fifa
from fifa_dash.samples import SAMPLES
from tests import tables

ROOT = Path(__file__).resolve().parents[1]


def test_the_readme_example_runs_and_finds_a_group(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(example_of("README.md"), {})
    assert "held-out rows the mean absolute error is" in capsys.readouterr().out


def test_the_references_example_carries_a_group_to_a_later_table(analysis, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = example_of("docs/python.md")
    table = tables.faulty(seed=1)[0]
    exec(code, scope := {"fifa": fifa, "analysis": analysis.copy(), "next_week": table})
    wanted = table.query("a > 1 and grade in ['A1', 'A2'] and not night")
    assert scope["later"].my_groups["Hot"].rows.tolist() == wanted.index.tolist()


def example_of(page):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    return code


def test_the_correction_example_runs(analysis, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        example_of("docs/correction.md"),
        {"analysis": analysis.copy(), "new_table": tables.faulty(seed=1)[0]},
    )
    assert fifa.load("run.fifa").correction().switches == {"Group 1": False}


def test_the_images_example_finds_the_noise(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(example_of("docs/images.md"), scope := {"fifa": fifa})
    assert (scope["analysis"].rows(scope["group"])["noise"] == "noisy").mean() > 0.95
    assert scope["saliency"].mean.any() and not scope["saliency"].caution


@pytest.mark.parametrize(
    ("page", "finding"),
    [
        ("large", "Over every row"),
        ("indecision", "undecided"),
        ("patterns", "holds"),
        ("labels", "may be wrong"),
        ("drift", "The alarm rang"),
        ("updates", "stand-in"),
        ("training-data", "'tissue' is odd"),
    ],
)
def test_an_example_on_a_sample_shows_its_finding(page, finding, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = example_of(f"docs/{page}.md").replace("sample_data", (ROOT / "sample_data").as_posix())
    exec(code, {"fifa": fifa})
    assert finding in capsys.readouterr().out


def test_every_link_in_the_manual_leads_somewhere():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")):
        for file, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (file or page.name)
            assert target.exists(), (page, file)
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if heading else [""]
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles]
            assert heading in anchors, (page, file, heading)


def test_the_walk_through_tells_what_the_sample_shows():
    page = (ROOT / "docs" / "walkthrough.md").read_text("utf-8")
    furnace = SAMPLES["furnace"].analyze()
    assert [f"`{group.rule}`" in page for group in furnace.groups] == [True, True]
    told = (
        f"{furnace.statement} {furnace.groups[0].verdict.reason} {furnace.correction().statement}"
    )
    assert all(
        each in page and each in told for each in ("13%", "27%", "2,152", "703", "793 to 662")
    )
