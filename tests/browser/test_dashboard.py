import numpy as np
import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from fifa_dash.samples import SAMPLES
from tests import tables
from tests.browser.hands import CY, drag, node_places, widest_gap


def expect_nodes(page, analysis, nodes):
    group = analysis.select(np.concatenate([analysis.graph.nodes[node] for node in nodes]))
    expect(page.locator("#selection-rows")).to_have_text(f"{group.size:,} of 4,000 rows")
    assert page.evaluate(f"{CY}.$(':selected').map(node => node.data('index'))") == sorted(nodes)
    return group


def test_it_opens_full_on_the_worst_group_of_the_simulated_sample(visit, furnace):
    page, worst = visit(), furnace.groups[0]
    expect(page.locator("header")).to_contain_text("Simulated")
    expect(page.locator("#rule")).to_have_text(worst.rule)
    expect(page.locator("#verdict")).to_contain_text("Confirmed")
    expect(page.locator("[aria-pressed=true]")).to_contain_text(worst.headline)
    expect(page.locator("#distribution .xtitle")).to_have_text(worst.compare()["variable"][0])
    expect(page.locator("#trim-note")).to_contain_text("extreme 0.1%")


def test_a_freehand_lasso_shows_the_librarys_rows_and_top_variable(visit, furnace):
    page = visit()
    places = node_places(page)
    # An L around all but the fullest quarter, which no box could leave out.
    middle = np.array([widest_gap(places[:, axis]) for axis in (0, 1)])
    quarters, counts = np.unique(places > middle, axis=0, return_counts=True)
    left_out = quarters[counts.argmax()]
    low, high = places.min(axis=0) - 12, places.max(axis=0) + 12
    (x0, y0) = np.where(left_out, low, high)
    (x1, y1) = middle
    (x2, y2) = np.where(left_out, high, low)
    drag(page, [(x0, y0), (x2, y0), (x2, y1), (x1, y1), (x1, y2), (x0, y2), (x0, y0)])

    circled = np.flatnonzero(((places > middle) != left_out).any(axis=1)).tolist()
    group = expect_nodes(page, furnace, circled)
    top = group.compare().iloc[0]
    cells = page.locator("#ks-table tr").first.locator("td")
    expect(cells.nth(0)).to_have_text(top["variable"])
    expect(cells.nth(1)).to_have_text(f"{top['statistic']:.2f}")
    expect(page.locator("#verdict")).to_contain_text(f"{group.verdict.rows:,} held-out row")


def test_box_click_shift_alt_undo_reload_and_escape(visit, furnace):
    page = visit()
    places, corner = node_places(page), page.locator("#canvas").bounding_box()
    edge = widest_gap(places[:, 0])
    page.get_by_text("Box", exact=True).click()
    drag(page, [(corner["x"] + 2, corner["y"] + 2), (edge, corner["y"] + corner["height"] - 2)])
    boxed, far = np.flatnonzero(places[:, 0] < edge).tolist(), int(places[:, 0].argmax())
    expect_nodes(page, furnace, boxed)

    for key, node, nodes in (("Shift", far, [*boxed, far]), ("Alt", boxed[0], [*boxed[1:], far])):
        page.keyboard.down(key)
        page.mouse.click(*places[node])
        page.keyboard.up(key)
        expect_nodes(page, furnace, nodes)
    page.keyboard.press("Control+z")
    expect_nodes(page, furnace, [*boxed, far])
    page.mouse.click(*places[far])
    expect_nodes(page, furnace, [far])
    page.reload()
    expect_nodes(page, furnace, [far])
    page.keyboard.press("Escape")
    expect(page.locator("#measures")).to_contain_text("Nothing is selected")
    expect(page.locator("#comparison")).to_be_hidden()


def test_the_comparison_follows_the_clicked_finding_variable_and_other_group(visit, furnace):
    page, (first, second) = visit(), furnace.groups[:2]
    names, table = page.locator("#ks-table button"), second.compare()
    page.locator("[data-group='Group 2']").click()
    expect(names).to_have_text(table["variable"][:10].tolist())
    names.nth(2).click()
    expect(page.locator("#distribution .xtitle")).to_have_text(table["variable"][2])
    page.get_by_text("Least", exact=True).click()
    expect(names.first).to_have_text(table["variable"].iloc[-1])
    page.locator("#compare-with").click()
    page.get_by_role("option", name="Group 1", exact=True).click()
    expect(names.first).to_have_text(second.compare(first)["variable"].iloc[-1])
    expect(page.locator("#distribution .gtitle")).to_contain_text(f"Group 1 ({first.size} rows)")


@pytest.mark.long
def test_colouring_by_a_column_repaints_nodes_legend_and_hover_card(visit, furnace):
    page, colours = visit(), f"{CY}.nodes().map(node => node.style('background-color')).join()"
    before = page.evaluate(colours)
    page.locator("#colour-by").click()
    page.get_by_placeholder("Search").fill("steel_type")
    page.get_by_role("option", name="steel_type").click()
    expect(page.locator("#legend")).to_contain_text("commonest steel_type")
    page.wait_for_function(f"before => {colours} !== before", arg=before)
    page.mouse.move(*node_places(page)[5])
    expect(page.locator("#hover-card")).to_contain_text(f"{len(furnace.graph.nodes[5])} row")
    expect(page.locator("#hover-card")).to_contain_text("commonest steel_type")


@pytest.mark.parametrize("name", ["power-plant", "land-cover"])
@pytest.mark.long
def test_another_sample_replaces_every_panel(visit, name):
    page, analysis = visit(), SAMPLES[name].analyze()
    page.locator("#source").click()
    page.get_by_role("option", name=SAMPLES[name].title).click()
    expect(page.locator("#statement")).to_have_text(analysis.statement)
    expect(page.locator("#rule")).to_have_text(analysis.groups[0].rule)
    expect(page.locator("#variable")).to_have_text(analysis.groups[0].compare()["variable"][0])
    assert len(node_places(page)) == len(analysis.graph.nodes)
    expect(page.locator("#failure")).to_be_empty()


def test_a_model_with_no_errors_is_stated_plainly(visit, table, tmp_path):
    table.assign(prediction=table["truth"]).to_csv(tmp_path / "perfect.csv", index=False)
    page = visit(tmp_path / "perfect.csv")
    expect(page.locator("#statement")).to_have_text(
        "The model makes no errors on these 3,000 rows."
    )


def test_markup_in_a_column_name_stays_text(visit, table, tmp_path):
    name = "<img src=x onerror=console.error(1)>"
    table.rename(columns={"a": name}).to_csv(tmp_path / "marked.csv", index=False)
    page = visit(tmp_path / "marked.csv")
    expect(page.locator("#rule")).to_contain_text(name)
    expect(page.locator("#distribution .xtitle")).to_have_text(name)


@pytest.mark.parametrize("name", ["adult_income", "bike_rentals", "compas", "gas_turbine_nox"])
@pytest.mark.long
def test_real_models_are_served(visit, shared_data, name):
    file = shared_data / "predictions" / f"{name}.csv"
    page, analysis = visit(file), fifa.analyze(file)
    expect(page.locator("#statement")).to_have_text(analysis.statement)
    largest = int(analysis.graph.sizes.argmax())
    page.mouse.click(*node_places(page)[largest])
    expect(page.locator("#selection-rows")).to_contain_text(f"{analysis.graph.sizes[largest]:,} of")
    expect(page.locator("#ks-table tr").first).to_be_visible()
    expect(page.locator("#failure")).to_be_empty()


def test_shift_on_findings_joins_their_rows(visit, furnace):
    page, (first, second) = visit(), furnace.groups
    page.locator("[data-group='Group 2']").click(modifiers=["Shift"])
    expect(page.locator("#selection-rows")).to_contain_text(f"{first.size + second.size} of")


@pytest.mark.long
def test_a_sharper_group_inside_can_be_picked_and_read_as_code(visit, tmp_path):
    table = tables.inputs(6_000)
    error = tables.noise(6_000) + (table["a"] > 1) * (6 + 2 * table["night"])
    tables.with_error(table, error).to_csv(tmp_path / "nested.csv", index=False)
    page = visit(tmp_path / "nested.csv")
    child = fifa.analyze(tmp_path / "nested.csv").groups[0].children[0]
    page.get_by_text("1 sharper group inside").click()
    page.locator(f"[data-group='{child.name}']").click()
    expect(page.locator("#rule")).to_have_text(child.rule)
    page.get_by_text("As code").click()
    expect(page.locator("#verdict code")).to_have_text([child.query, child.sql])


@pytest.mark.long
def test_the_detail_control_redraws_and_survives_a_reload(visit, furnace):
    page, fine = visit(), furnace.with_detail("fine")
    page.get_by_text("Fine", exact=True).click()
    for _ in range(2):
        expect(page.locator("#statement")).to_have_text(fine.statement)
        expect(page.locator("#graph-key")).to_contain_text(f"{len(fine.graph.nodes)} nodes")
        expect(page.locator("#selection-rows")).to_contain_text(f"{fine.groups[0].size} of")
        expect(page.locator("#failure")).to_be_empty()
        page.reload()
