import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from tests import tables
from tests.browser.hands import choose, drag_in, expect_rows, press, switch_to


@pytest.fixture(scope="module")
def timed():
    table = tables.faulty(1_200)[0]
    times = pd.date_range("2025-03-01", periods=len(table), freq="h")
    return table.assign(time=times, heat_id=[f"{row:05}" for row in table.index])


@pytest.fixture(scope="module")
def found(timed):
    return fifa.analyze(timed)


def after(page, analysis, action):
    """The selection that Python has once the action has changed the page's."""
    before = page.locator("#selection-rows").inner_text()
    action()
    expect(page.locator("#selection-rows")).not_to_have_text(before)
    return analysis.selection


def brush(page, plot, start, end):
    # A tab shows empty axes until its figure arrives, and only that has a key.
    page.wait_for_selector(f"{plot} .gtitle")
    drag_in(page, f"{plot} .nsewdrag", [start, end])


def axis_at(page, plot, share):
    low, high = page.locator(f"{plot} .js-plotly-plot").evaluate("plot => plot.layout.xaxis.range")
    return low + share * (high - low)


@pytest.mark.long
def test_the_grid_is_sorted_and_paged_over_all_rows_and_can_select(visit, timed, found):
    page, rows = visit(analysis := found.copy()), timed.loc[found.groups[0].rows]

    def line(index):
        return page.locator(f"#grid .ag-row[row-index='{index}']")

    def expect_first(ids):
        expect(line(0).get_by_role("gridcell", name=ids.iloc[0], exact=True)).to_be_visible()

    expect_first(rows["heat_id"].loc[[(rows["prediction"] - rows["truth"]).abs().idxmax()]])
    page.locator("#grid").get_by_text("truth", exact=True).click()
    expect_first(ids := rows.sort_values("truth")["heat_id"])
    line(1).get_by_role("checkbox").check()
    press(page, "Next")
    expect_first(ids[50:])
    for index in (0, 2):
        line(index).get_by_role("checkbox").check()
    press(page, "Previous")
    expect_first(ids)
    expect(line(1).get_by_role("checkbox")).to_be_checked()
    picked = after(page, analysis, lambda: press(page, "Select ticked"))
    assert picked.rows.tolist() == sorted(ids.index[[1, 50, 52]])
    expect(page.locator("#verdict")).to_contain_text("No verdict")


@pytest.mark.long
def test_brushing_a_distribution_narrows_in_both_shapes(visit, timed, found):
    page = visit(analysis := found.copy())
    expect(page.locator("#distribution .xtitle")).to_have_text("a")
    choose(page, "#variable", "b")
    expect(page.locator("#distribution .xtitle")).to_have_text("b")
    rows = timed.loc[found.groups[0].rows]
    for shape, start, end in (("Bars", 0.3, 0.8), ("Cumulative", 0.1, 0.55)):
        switch_to(page, shape)
        if shape == "Cumulative":
            expect(page.locator("#distribution")).to_contain_text("KS 0.")
        ends = [axis_at(page, "#distribution", share) for share in (start, end)]
        group = after(
            page, analysis, lambda s=start, e=end: brush(page, "#distribution", (s, 0.5), (e, 0.5))
        )
        inner, outer = (
            rows.index[rows["b"].between(ends[0] + d, ends[1] - d)] for d in (0.1, -0.1)
        )
        assert set(inner) <= set(group.rows) <= set(outer)
        expect(page.locator("#distribution .gtitle")).to_contain_text(f"({group.size} rows)")
        rows = timed.loc[group.rows]
    expect(page.locator("#verdict")).to_contain_text("held-out row")

    choose(page, "#variable", "grade")
    expect(page.locator("#distribution g.ytick")).to_have_count(4)
    label = page.locator("#distribution g.ytick").first.text_content()
    box = page.locator("#distribution .nsewdrag").bounding_box()
    group = after(
        page, analysis, lambda: page.mouse.click(box["x"] + 9, box["y"] + box["height"] / 8)
    )
    assert group.rows.tolist() == rows.index[rows["grade"] == label].tolist()


@pytest.mark.long
def test_the_error_plots_select_but_earn_no_verdict(visit, timed, found):
    page, error = visit(analysis := found.copy()), timed["prediction"] - timed["truth"]
    switch_to(page, "Errors")
    group = after(page, analysis, lambda: brush(page, "#second-plot", (0.1, 0.5), (0.3, 0.5)))
    ends = error[group.rows].agg(["min", "max"])
    assert group.size == error.between(*ends).sum() and ends["max"] < 0
    expect(page.locator("#verdict")).to_contain_text("No verdict")
    expect(page.locator("#first-plot .gtitle")).to_contain_text(f"({group.size} rows)")

    group = after(page, analysis, lambda: brush(page, "#first-plot", (0.3, 0.3), (0.6, 0.6)))
    assert re.fullmatch(r"[\d.]+ <= truth <= [\d.]+ and [\d.]+ <= prediction <= [\d.]+", group.rule)
    assert group.rows.tolist() == timed.query(group.query).index.tolist()

    switch_to(page, "Over time")
    group = after(page, analysis, lambda: brush(page, "#time-plot", (0.4, 0.5), (0.6, 0.5)))
    assert group.size == np.ptp(group.rows) + 1 == pytest.approx(260, abs=30)
    assert group.verdict.status == "no verdict"


@pytest.mark.long
def test_a_cell_of_the_confusion_matrix_selects_its_rows(visit):
    table = tables.with_mistakes(tables.inputs(600), 0.2, ("007", "<b>x"))
    page = visit(analysis := fifa.analyze(table))
    switch_to(page, "Errors")
    expect(page.locator("#first-plot g.ytick")).to_have_text(["007", "<b>x"])
    expect(page.get_by_text("There are no probabilities")).to_be_visible()
    box = page.locator("#first-plot .nsewdrag").bounding_box()
    at = (box["x"] + 0.75 * box["width"], box["y"] + 0.25 * box["height"])
    group = after(page, analysis, lambda: page.mouse.click(*at))
    assert (
        group.rows.tolist() == table.query("truth == '007' and prediction != truth").index.tolist()
    )
    switch_to(page, "Over time")
    expect(page.get_by_text("This table has no time")).to_be_visible()


@pytest.mark.long
def test_a_lasso_on_the_tsne_selects_the_rows_that_lie_there(visit, found, monkeypatch):
    monkeypatch.setattr("fifa_dash.explain.tsne.MOST_ROWS", 500)
    page = visit(analysis := found.copy())
    switch_to(page, "t-SNE")
    expect(page.locator("#map-note")).to_contain_text("A sample of 500 of 1,200 rows")
    corners = [(0.005, 0.005), (0.5, 0.005), (0.5, 0.995), (0.005, 0.995)]
    group = after(page, analysis, lambda: drag_in(page, "#map", corners))
    x = analysis.tsne()["x"]
    assert set(x.index[x < 0.495]) <= set(group.rows) <= set(x.index[x < 0.505])
    choose(page, "#dot-colour", "group")
    expect(page.locator("#dot-legend")).to_contain_text("Group 1")


@pytest.mark.long
def test_the_dark_theme_repaints_the_graph_and_is_remembered(visit):
    page = visit()
    light = page.locator("#legend .gradient").get_attribute("style")
    press(page, "Dark")
    for _ in range(2):
        expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 30)")
        expect(page.locator("#legend .gradient")).not_to_have_attribute("style", light)
        page.reload()


@pytest.mark.long
def test_every_control_has_a_name_and_the_keyboard_is_enough(visit, furnace):
    page = visit()
    for opener in (None, "Open", "Set-up", "Export", "Name", "Conditions", "Settings"):
        if opener:
            page.get_by_role("button", name=opener, exact=True).press("Enter")
            expect(page.locator("dialog[open]")).to_have_count(1)
        tree = page.locator("dialog[open]" if opener else "body").aria_snapshot()
        assert not re.findall(r"- (?:button|textbox|checkbox|radio|combobox)(?! \").*", tree)
        if opener:
            page.keyboard.press("Escape")
    expect(page.get_by_role("group", name="Colour", exact=True)).to_contain_text("mean error")
    page.locator("[data-group='Group 1']").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_rows(page, furnace.groups[1].size)
    page.locator("#tab input:checked").press("ArrowRight")
    expect(page.locator("#first-plot .gtitle")).to_contain_text("Group 2")
