import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.cli import main
from tests import tables

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r><t>x</t></r>"]
SCRIPT = "</script><script>alert(1)</script>"


@pytest.fixture(scope="module")
def marked(table):
    remarks = np.resize([*FORMULAS, "-5", "http://x.example"], len(table))
    ids = [f"{row:05}" for row in table.index]
    return table.assign(heat_id=ids, **{"=remark": remarks, "error": 7}).rename(
        columns={"a": SCRIPT}
    )


@pytest.fixture(scope="module")
def named(marked):
    analysis = fifa.analyze(
        marked, units={"truth": "<b>t"}, leave_out=[("b", "<", -2.5)], gaps=[-200]
    )
    analysis.my_groups.add("=1+1", analysis.where(("night", "is", True)), SCRIPT)
    return analysis


def test_the_csv_has_each_row_once_with_its_id_and_groups(marked, named, tmp_path):
    named.report(tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv", dtype={"heat_id": str})
    kept = marked.query("b >= -2.5")
    found, night = kept.query(named.groups[0].query).index, kept.index[kept["night"]]
    wanted = marked.loc[found.union(night)]
    assert rows["heat_id"].tolist() == wanted["heat_id"].tolist()
    assert rows["row"].tolist() == (wanted.index + 1).tolist()
    assert (rows["groups"] == "Group 1; =1+1").sum() == len(found.intersection(night))
    assert (rows["error"] == 7).all()
    assert rows["error (2)"].to_numpy() == pytest.approx(wanted["prediction"] - wanted["truth"])


def test_no_cell_of_the_csv_starts_a_formula(named, tmp_path):
    named.report(tmp_path / "rows.csv", "=1+1")
    rows = pd.read_csv(tmp_path / "rows.csv")
    escaped = {f"'{cell}" for cell in FORMULAS[:6]}
    assert set(rows["'=remark"]) == {*escaped, *FORMULAS[6:], "-5", "http://x.example"}
    assert set(rows["groups"]) == {"'=1+1"}


def test_the_workbook_has_the_librarys_numbers_and_only_text_for_text(named, tmp_path):
    named.report(tmp_path / "groups.xlsx")
    book = openpyxl.load_workbook(tmp_path / "groups.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert {*FORMULAS, SCRIPT, "=remark", "b < -2.5"} <= {cell.value for cell in cells}
    sheets = pd.read_excel(
        tmp_path / "groups.xlsx", None, dtype={"heat_id": str}, engine="openpyxl"
    )
    assert sheets["Groups"]["loss"].tolist() == pytest.approx([g.loss for g in named.reported])
    differences = sheets["Differences"].query("group == 'Group 1'")["statistic"]
    assert differences.tolist() == pytest.approx(named.groups[0].compare()["statistic"].tolist())
    assert sheets["Rows"]["heat_id"].is_unique and sheets["Rows"]["heat_id"].str.len().eq(5).all()


def test_the_report_describes_each_group_and_its_code_reproduces_them(marked, named, tmp_path):
    named.report(tmp_path / "groups.html")
    page = (tmp_path / "groups.html").read_text(encoding="utf-8")
    assert SCRIPT not in page and "<b>t" not in page
    text = html.unescape(page)
    for group in named.reported:
        assert all(part in text for part in (group.rule, group.verdict.reason, group.note))
    assert "b < -2.5" in text and "-200 in every column" in text
    exec(
        html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]), scope := {"table": marked}
    )
    pd.testing.assert_frame_equal(scope["analysis"].summary(), named.summary())


def test_graphml_and_png_hold_the_graph(table, analysis, tmp_path):
    analysis.report(tmp_path / "graph.graphml")
    graph = ElementTree.parse(tmp_path / "graph.graphml").find("{*}graph")
    nodes, edges = graph.findall("{*}node"), graph.findall("{*}edge")
    assert [int(node[0].text) for node in nodes] == list(map(len, analysis.graph.nodes))
    assert len(edges) == len(analysis.graph.edges)
    one, other = (analysis.graph.nodes[int(edges[0].get(end)[1:])] for end in ("source", "target"))
    assert int(edges[0][0].text) == len(np.intersect1d(one, other))
    worst = max(nodes, key=lambda node: float(node[1].text))
    assert worst[-1].text == "Group 1"
    analysis.report(tmp_path / "graph.png")
    with Image.open(tmp_path / "graph.png") as image:
        at = [round(2 * (float(worst[place].text) + 24)) for place in (4, 5)]
        assert "#{:02x}{:02x}{:02x}".format(*image.getpixel(at)) == worst[3].text


@pytest.mark.parametrize("ending", ["html", "xlsx", "csv", "png", "graphml"])
def test_odd_analyses_can_be_exported(table, ending, tmp_path):
    perfect = fifa.analyze(table.assign(prediction=table["truth"]).head(40))
    classifier = fifa.analyze(tables.with_mistakes(tables.inputs(300), 0.2))
    everything, one = classifier.select(np.arange(300)), classifier.select([3])
    for analysis, groups in ((perfect, None), (classifier, [everything, one])):
        analysis.report(file := tmp_path / f"groups.{ending}", groups)
        assert file.stat().st_size > 40
        file.unlink()


def test_an_export_never_replaces_the_table(table, tmp_path):
    table.to_csv(file := tmp_path / "heats.csv", index=False)
    content, analysis = file.read_bytes(), fifa.analyze(file)
    with pytest.raises(InputError, match="a table that was analysed"):
        analysis.report(file)
    with pytest.raises(InputError, match=r"ends in \.fifa"):
        analysis.save(file)
    assert file.read_bytes() == content


def test_the_command_line_saves_reports_and_carries_over(table, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.fillna({"d": -200}).to_csv("heats.csv", index=False)
    settings = ["--gaps", "-200", "--names", "a=Heat", "--leave-out", "b", "<", "-2"]
    assert main(["find", "heats.csv", *settings, "-o", "run.fifa"]) == 0
    wanted = fifa.analyze(table, leave_out=[("b", "<", -2)]).groups[0]
    assert main(["report", "run.fifa", "-o", "rows.csv", "-o", "r.html", "--group", "1"]) == 0
    assert pd.read_csv("rows.csv")["row"].tolist() == (wanted.rows + 1).tolist()

    saved = fifa.load("run.fifa")
    saved.my_groups.add("Hot", saved.groups[0])
    saved.save("run.fifa")
    tables.faulty(1_000, seed=2)[0].to_csv("next.csv", index=False)
    capsys.readouterr()
    assert main(["find", "next.csv", "--like", "run.fifa", "--json"]) == 0
    (hot,) = json.loads(capsys.readouterr().out)["my_groups"]
    assert hot["rule"].startswith("Heat > ") and hot["before"]["size"] == wanted.size
    content = Path("heats.csv").read_bytes(), Path("run.fifa").read_bytes()
    assert main(["report", "next.csv", "--like", "run.fifa", "-o", "heats.csv"]) == 2
    assert main(["find", "next.csv", "-o", "run.fifa"]) == 2
    assert "would be lost: 'Hot'" in capsys.readouterr().err
    assert (Path("heats.csv").read_bytes(), Path("run.fifa").read_bytes()) == content
    for bad in (["-o", "r.pdf"], ["-o", "r.csv", "--group", "9"], ["-o", "r.csv", "--id", "a"]):
        assert main(["report", "run.fifa", *bad]) == 2
        assert capsys.readouterr().err.count("\n") == 1
