"""The tabs Confidence, Patterns and Labels."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from fifa_dash.samples import SAMPLES
from tests.browser import hands


@pytest.mark.long
def test_thresholds_are_set_saved_and_applied(visit, tmp_path):
    page = visit(analysis := SAMPLES["inspection"].analyze())
    hands.switch_to(page, "Confidence")
    expect(sheet := page.locator("#indecision-sheet")).to_contain_text("percentile 30 of")
    assert analysis.decider is None
    page.locator("#threshold-level").get_by_role("slider").press("End")
    expect(sheet).to_contain_text("percentile 100 of")
    expect(page.locator("#use-thresholds input")).to_be_checked()
    hands.choose(page, "#threshold-basis", "A precision to reach (%)")
    expect(sheet).to_contain_text("the aim of 90%")
    (level := page.locator("#threshold-level input")).select_text()
    level.press_sequentially("80,0")
    level.press("Enter")
    expect(sheet).to_contain_text("the aim of 80%")
    hands.choose(page, "#undecided-groups", "Group 1")
    expect(sheet).to_contain_text("Every row of Group 1 is undecided")
    page.locator("#indecision-sheet .lead").click()
    hands.press(page, "Select the undecided rows")
    hands.expect_rows(page, size := len(analysis.indecision().undecided))
    assert len(fifa.load(hands.download(page, tmp_path, "Save")).indecision().undecided) == size

    analysis.dataset.frame.table.to_csv(tmp_path / "new.csv", index=False)
    hands.switch_to(page, "Correction")
    with page.expect_download():
        hands.send(page, "Correct a new table", tmp_path / "new.csv")
    expect(page.locator("#corrected-note")).to_contain_text(f"left {size:,} undecided")
    hands.switch_to(page, "Confidence")
    page.locator("#use-thresholds input").click()
    expect(sheet).to_contain_text("percentile 30 of")
    assert analysis.decider is None


@pytest.mark.long
def test_suspects_are_selected_and_exported_and_a_row_is_drawn(visit, tmp_path):
    page = visit(analysis := SAMPLES["inspection"].analyze())
    hands.switch_to(page, "Labels")
    hands.enter(page, "#most-suspects", "1")
    expect(page.locator("#labels-suspects tbody tr")).to_have_count(1)
    (row,) = pd.read_csv(hands.download(page, tmp_path, "Export these rows"))["row"]
    hands.press(page, "Select these rows")
    hands.expect_rows(page, 1)

    hands.switch_to(page, "Patterns")
    hands.choose(page, "#pattern-target", "Class 'stain'")
    expect(page.locator("#row-statement")).to_contain_text(f"Row {row:,} is 'not stain'")
    expect(page.locator("#patterns-splits tbody tr")).to_have_count(9)
    network = "document.getElementById('pattern-network')._cyreg.cy"
    held = analysis.store.result(fifa.Patterns).explain(int(row) - 1, 1)
    page.wait_for_function(
        f"{network}.$('.pattern').data('rows').length == {len(held['behind'][0])}"
    )
    page.wait_for_function(
        f"{network}.width() == document.getElementById('pattern-network').clientWidth"
    )
    place = page.evaluate(f"{network}.$('.pattern')[0].renderedPosition()")
    page.locator("#pattern-network").click(position=place)
    hands.expect_rows(page, len(held["behind"][0]))
    hands.enter(page, "#granularity", "1")
    expect(page.locator("#patterns-sheet")).to_contain_text("Bins must be 2 to")


@pytest.mark.long
def test_a_regression_is_told_what_the_tabs_need(visit):
    page = visit()
    for tab, sheet in {"Confidence": "#indecision-sheet", "Labels": "#labels-sheet"}.items():
        hands.switch_to(page, tab)
        expect(page.locator(sheet)).to_contain_text("this is a regression")
