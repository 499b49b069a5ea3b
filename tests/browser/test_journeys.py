"""The two users' whole jobs, with the downloaded files checked against the library."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from tests import tables
from tests.browser.hands import (
    choose,
    download,
    expect_rows,
    export,
    lasso,
    name_selection,
    press,
    upload,
)

SETTINGS = {
    "truth": "LAB1",
    "prediction": "APC1",
    "context": ["c"],
    "gaps": [-200],
    "names": {"a": "Bath heat"},
    "units": {"a": "MJ"},
    "leave_out": [("grade", "is", "B2")],
    "tolerance": 2.5,
}


def week(seed):
    table = tables.faulty(1_500, seed)[0].round(3).fillna({"d": -200})
    times = pd.date_range(f"2025-0{3 * seed}-01", periods=len(table), freq="h")
    table = table.assign(heat_id=[f"0{seed}{row:04}" for row in table.index], time=times)
    return table.rename(columns={"truth": "LAB1", "prediction": "APC1"})


def cell(page, column, field):
    return page.locator(f"#columns [row-id='{column}'] [col-id='{field}']")


def test_an_engineer_gets_from_a_workbook_to_a_report_and_on_to_next_week(visit, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "week 1.xlsx", engine="openpyxl") as writer:
        pd.DataFrame({"About": ["Simulated"]}).to_excel(writer, sheet_name="Cover", index=False)
        week(1).to_excel(writer, sheet_name="Heats", index=False)
        week(3).head(400).to_excel(writer, sheet_name="Trial", index=False)
    wanted = fifa.analyze(book, sheet="Heats", **SETTINGS)
    wanted.my_groups.add("Hot baths", wanted.groups[0], "Ask <b>the lab")
    page = visit()

    upload(page, book)
    sheet = ".file label:visible .dash-dropdown"
    expect(page.locator(sheet)).to_have_text("Heats")
    choose(page, sheet, "Cover")
    expect(cell(page, "About", "values")).to_have_text("Simulated")
    choose(page, sheet, "Heats")
    expect(cell(page, "heat_id", "role")).to_have_text("id")
    expect(cell(page, "time", "type")).to_have_text("date")
    expect(page.locator("#setup-alert")).to_contain_text("holds the truth")
    choose(page, "#truth", "LAB1")
    choose(page, "#prediction", "APC1")
    expect(cell(page, "APC1", "role")).to_have_text("prediction")
    cell(page, "c", "role").click()
    page.get_by_role("option", name="context").click()
    for field, text in (("names", "Bath heat"), ("units", "MJ")):
        cell(page, "a", field).click()
        cell(page, "a", field).locator("input").fill(text)
    page.get_by_label("Placeholders for gaps").fill("-200")
    choose(page, "#out-column", "grade")
    choose(page, "#out-labels", "B2")
    page.keyboard.press("Escape")
    press(page, "Leave out")
    expect(page.locator("#setup-size")).to_contain_text(f"{wanted.dataset.size:,} of 1,500")
    page.get_by_label("Tolerance").fill("2,5")
    press(page, "Analyse")

    expect(page.locator("#statement")).to_have_text(wanted.statement)
    expect(page.locator("#rule")).to_have_text(wanted.groups[0].rule)
    name_selection(page, "Hot baths", "Ask <b>the lab")
    expect(page.locator("#my-groups .card")).to_be_in_viewport(ratio=0.9)
    report = export(page, tmp_path, "Report")
    sheets = pd.read_excel(export(page, tmp_path, "Excel"), None, dtype=object, engine="openpyxl")
    figures = ["size", "loss", "rest_loss", "effect"]
    assert sheets["Groups"].loc[0, figures].tolist() == pytest.approx(
        wanted.summary().loc[0, figures].tolist()
    )
    assert sheets["Rows"]["heat_id"].tolist() == week(1)["heat_id"][wanted.groups[0].rows].tolist()
    saved = download(page, tmp_path, "Save")
    assert fifa.load(saved).settings == wanted.settings

    with page.context.browser.new_context(offline=True) as offline:
        paper = offline.new_page()
        paper.goto(report.as_uri())
        for text in (wanted.groups[0].verdict.reason, "Ask <b>the lab", "grade is B2", "a: MJ"):
            expect(paper.locator("body")).to_contain_text(text)
        expect(paper.locator(".xtitle").first).to_have_text("Bath heat (MJ)")
        assert paper.evaluate("document.body.scrollWidth === document.body.clientWidth")

    # Another sheet is another table, and leaves this one open.
    press(page, "Set-up")
    choose(page, sheet, "Trial")
    expect(page.locator("#setup-size")).to_contain_text("of 400 rows")
    press(page, "Analyse")
    expect(page.locator("#source")).to_have_text("week 1.xlsx (Trial)")
    choose(page, "#source", "week 1.xlsx (Heats)")
    expect(page.locator("#statement")).to_have_text(wanted.statement)

    # The first user still has last week's table open. The second brings the saved file.
    week(2).to_csv(export_2 := tmp_path / "week 2.csv", sep=";", decimal=",", index=False)
    now = fifa.analyze(export_2, like=wanted).my_groups["Hot baths"]
    for user, files in ((page, [export_2]), (visit(), [saved, export_2])):
        upload(user, *files)
        expect(user.locator("#follows")).to_contain_text("1 named group of week 1.xlsx")
        press(user, "Analyse")
        expect(user.locator("#source")).to_have_text("week 2.csv")
        user.locator("[data-group='Hot baths']").click()
        expect(user.locator("#verdict")).to_contain_text(now.verdict.reason)
        expect(user.locator("#verdict")).to_contain_text(str(now.before))


@pytest.mark.long
def test_an_analyst_carves_out_groups_and_takes_them_back_to_code(visit, table, tmp_path):
    table.to_parquet(file := tmp_path / "run.parquet")
    page, analysis = visit(file), fifa.analyze(file)

    region = analysis.graph.nodes_of(analysis.groups[0].members)
    nodes = lasso(page, region[: 2 * len(region) // 3])
    rough = analysis.select(np.concatenate([analysis.graph.nodes[node] for node in nodes]))
    expect_rows(page, rough.size)
    press(page, "Sharpen")
    expect_rows(page, (hot := rough.sharpen()).size)
    name_selection(page, "Hot")

    press(page, "Conditions")
    choose(page, "#where-column", "b")
    expect(page.locator("#where-test")).to_have_text("is above")
    page.locator("#where-first").fill("1.5")
    page.keyboard.press("Enter")
    expect(page.locator("#where-list")).to_contain_text("b > 1.5")
    choose(page, "#where-column", "grade")
    choose(page, "#where-labels", "A1")
    page.keyboard.press("Escape")
    press(page, "Select")
    high = table.query("b > 1.5 and grade == 'A1'").index
    expect_rows(page, len(high))
    name_selection(page, "High b", "a note")
    choose(page, "#compare-with", "Hot")
    top = analysis.select(high).compare(hot).iloc[0]
    expect(page.locator("#ks-table td").nth(1)).to_have_text(f"{top['statistic']:.2f}")

    def edit(action, other=None):
        press(page, "Edit")
        if other:
            choose(page, "#other-group", other)
        press(page, action)
        expect(page.locator("#naming")).to_be_hidden()

    edit("Merge in", "Hot")
    expect_rows(page, len(np.union1d(high, hot.rows)))
    expect(page.locator("#my-groups .card")).to_have_count(1)
    page.keyboard.press("Control+z")
    expect(page.locator("#my-groups .card")).to_have_count(2)
    edit("Delete")
    press(page, "Undo")
    expect_rows(page, len(high))
    edit("Subtract", "Hot")
    expect_rows(page, len(left := np.setdiff1d(high, hot.rows)))
    press(page, "Edit")
    page.get_by_label("Name", exact=True).fill("Cool")
    page.keyboard.press("Enter")
    expect(page.locator("#selection-name")).to_have_text("Cool")

    press(page, "Settings")
    choose(page, "#recipe", "Paper: as published")
    choose(page, "#clusterer", "k-means")
    page.get_by_label("Intervals").fill("4")
    press(page, "Rebuild")
    rebuilt = analysis.rebuild(recipe="paper", clusterer="k-means", cover=fifa.Cover(4))
    for _ in range(2):
        expect(page.locator("#graph-key")).to_contain_text(f"{len(rebuilt.graph.nodes)} nodes")
        expect(page.locator("#selection-name")).to_have_text("Cool")
        expect(page.locator("#my-groups .card")).to_have_count(2)
        page.reload()
    expect_rows(page, len(left))

    rows = pd.read_csv(export(page, tmp_path, "Rows as CSV", "Only Cool"))
    assert (rows["row"] - 1).tolist() == left.tolist()
    assert rows["error"].to_numpy() == pytest.approx((table["prediction"] - table["truth"])[left])
    graph = ElementTree.parse(export(page, tmp_path, "Graph as GraphML"))
    assert len(graph.findall(".//{*}edge")) == len(rebuilt.graph.edges)
    assert export(page, tmp_path, "Graph as PNG").read_bytes().startswith(b"\x89PNG")
    groups = fifa.load(download(page, tmp_path, "Save")).my_groups
    assert (groups["Cool"].rows.tolist(), groups["Cool"].note) == (left.tolist(), "a note")
    assert np.flatnonzero(groups["Hot"].contains(table)).tolist() == hot.rows.tolist()


@pytest.mark.long
def test_two_users_see_nothing_of_each_others_work(visit, furnace, table, tmp_path):
    one, other = visit(), visit()
    one.locator("[data-group='Group 2']").click()
    expect(one.locator("#selection-name")).to_have_text("Group 2")
    name_selection(one, "Private")
    table.to_csv(tmp_path / "secret.csv", index=False)
    upload(one, tmp_path / "secret.csv")
    press(one, "Analyse")
    expect(one.locator("#source")).to_have_text("secret.csv")
    download(one, tmp_path, "Save")

    # Not even with the first user's own addresses.
    stored = one.evaluate("({...sessionStorage})")
    other.evaluate("stored => Object.assign(sessionStorage, stored)", stored)
    other.reload()
    expect_rows(other, furnace.groups[0].size)
    expect(other.locator("#my-groups-title")).to_have_text("My groups")
    other.locator("#source").click()
    expect(other.get_by_role("option", name="Land cover from satellite")).to_be_visible()
    assert "secret" not in other.content() and "Private" not in other.content()
    statuses = [user.request.get(f"{user.url}download").status for user in (one, other)]
    assert statuses == [200, 404]


@pytest.mark.long
def test_python_and_the_dashboard_share_groups_and_selection(visit, table, analysis):
    analysis = analysis.copy()
    page = visit(analysis)
    expect_rows(page, analysis.groups[0].size)
    analysis.selection = table["b"] > 1
    expect_rows(page, (table["b"] > 1).sum())
    name_selection(page, "From the page", "noted")
    assert analysis.my_groups["From the page"].rows.tolist() == table.query("b > 1").index.tolist()

    analysis.my_groups.add("From Python", analysis.where(("night", "is", True)))
    page.locator("[data-group='From Python']").click()
    expect_rows(page, table["night"].sum())
    assert analysis.selection is analysis.my_groups["From Python"]
    analysis.selection = None
    expect(page.locator("#measures")).to_contain_text("Nothing is selected")
