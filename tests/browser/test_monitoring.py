"""The tabs Drift, Update and Training data."""

import joblib
import pandas as pd
import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from fifa_dash.samples import SAMPLES
from tests.browser import hands


@pytest.fixture
def preheater():
    return SAMPLES["preheater"].analyze()


def test_a_day_is_clicked_and_the_alarm_set_and_a_new_table_checked(visit, preheater, tmp_path):
    page, table = visit(preheater), preheater.dataset.frame.table
    hands.switch_to(page, "Drift")
    first = preheater.drift().alarms()["rang"][0]
    expect(page.locator("#alarm-statement")).to_contain_text(f"The alarm rang on {first}")
    hands.click_on(page, page.locator("#alarm-plot .points path").nth(130))
    hands.expect_rows(page, 24)
    assert table["time"][preheater.selection.rows].dt.date.nunique() == 1
    expect(page.locator("#drift-variables caption")).to_contain_text("Selection (24 rows)")

    hands.enter(page, "#factor", "20")
    expect(page.locator("#alarm-statement")).to_contain_text("did not ring")
    hands.enter(page, "#period", "fortnight")
    expect(page.locator("#drift-sheet")).to_contain_text("period must be")
    hands.enter(page, "#period", "week")
    expect(page.locator("#alarm-hint")).to_contain_text("Click a week")
    hands.drag_in(page, "#alarm-plot", [(0.5, 0.5), (0.6, 0.5)])
    expect(page.locator("#drift-variables caption")).not_to_contain_text("(24 rows)")
    rows = preheater.selection.rows.tolist()
    hands.press(page, "Selection as reference")
    expect(page.locator("#reset-reference")).to_be_visible()
    saved = fifa.load(hands.download(page, tmp_path, "Save")).drift()
    assert saved.reference_rows.tolist() == rows and saved.settings.factor == 20

    new = table[-500:].assign(time=table["time"] + pd.Timedelta(days=30), air_in_c=60)
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    hands.send(page, "Check a new table", tmp_path / "new.csv")
    expect(page.locator("#drift-variables caption")).to_contain_text("New (500 rows)")
    expect(page.locator("#drift-variables .marked", has_text="air_in_c")).to_be_visible()
    hands.press(page, "Back to this table")
    expect(page.locator("#drift-variables caption")).to_contain_text("Later")


@pytest.mark.long
def test_updates_are_replayed_and_the_network_taken_away(visit, preheater, tmp_path):
    page, last = visit(preheater), preheater.dataset.frame.table[-100:]
    hands.switch_to(page, "Update")
    expect(page.locator("#update-sheet")).to_contain_text("stand-in")
    expect(page.locator("#update-sheet")).to_contain_text("selected rows")
    hands.choose(page, "#version", "Last layer, 8 days")
    model = joblib.load(hands.download(page, tmp_path, "Download model"))
    wanted = preheater.store.result(fifa.Updates).predict(last, "last layer", 8).tolist()
    assert model.predict(last).tolist() == pytest.approx(wanted)

    last.drop(columns="pressure_drop_pa").to_csv(tmp_path / "new.csv", index=False)
    with page.expect_download() as fetched:
        hands.send(page, "Predict a new table", tmp_path / "new.csv")
    assert pd.read_csv(fetched.value.path()).iloc[:, -1].tolist() == pytest.approx(wanted)
    hands.enter(page, "#batches", "x")
    expect(page.locator("#update-sheet")).to_contain_text("A batch size must be")


@pytest.mark.long
def test_grades_are_cut_exported_and_tried_with_a_detector(visit, tmp_path):
    analysis = SAMPLES["paper-machine"].analyze()
    analysis.keep(analysis.training_data(seeds=2))
    page, table = visit(analysis), analysis.dataset.frame.table
    hands.switch_to(page, "Training data")
    expect(sheet := page.locator("#training_data-sheet")).to_contain_text("'tissue' is odd")
    hands.choose(page, "#chosen-cluster", "'tissue'")
    expect(sheet).to_contain_text("Chosen: 'tissue'")
    written = pd.read_csv(hands.download(page, tmp_path, "Export chosen rows"))
    assert written["grade"].tolist() == ["tissue"] * 1_000
    hands.click_on(page, sheet.locator(".points path").first)
    expect(page.locator("#rule")).to_contain_text("grade is")

    hands.press(page, "Train detectors")
    expect(page.locator("#training_data-detection")).to_contain_text("False-positive rate")
    hands.press(page, "Open its predictions")
    expect(page.locator("header")).to_contain_text("detector on selected data")
    expect(page.locator("#detect")).to_be_visible()
    page.locator("#cut").get_by_role("slider").press("End")
    expect(sheet).to_contain_text("gives 1 cluster")

    table.iloc[:2_000, :15].to_csv(tmp_path / "raw.csv", index=False)
    hands.send(page, "Another table", tmp_path / "raw.csv")
    expect(page.locator("#training_data-categories tbody tr")).to_have_count(4)
