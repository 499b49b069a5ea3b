"""The tabs Images and Correction."""

import numpy as np
import onnx
import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from tests import pictures, tables
from tests.browser import hands


def test_a_switch_changes_the_gain_the_saved_file_and_a_corrected_table(visit, analysis, tmp_path):
    page, new = visit(analysis := analysis.copy()), tables.faulty(100, seed=1)[0]
    new.drop(columns="truth").to_csv(tmp_path / "new.csv", index=False)
    hands.switch_to(page, "Correction")
    expect(page.locator("#correction-sheet .lead")).to_contain_text("it corrects 1 group")
    expect(page.locator("#correction-measures")).to_contain_text("RMSE")

    with page.expect_download() as fetched:
        hands.send(page, "Correct a new table", tmp_path / "new.csv")
    fetched.value.save_as(tmp_path / "out.csv")
    expect(page.locator("#corrected-note")).to_contain_text("of 100 predictions")
    corrected = fifa.read_table(tmp_path / "out.csv")["corrected_prediction"]
    assert corrected.tolist() == pytest.approx(analysis.correction().predict(new))

    (toggle := page.get_by_role("switch", name="Correct Group 1")).click()
    expect(toggle).not_to_be_checked()
    expect(page.locator("#correction-sheet .lead")).to_contain_text("predictions stay as they are")
    assert fifa.load(hands.download(page, tmp_path, "Save")).correction().on == []

    analysis.my_groups.add("Night", analysis.where(("night", "is", True)))
    expect(page.get_by_role("switch", name="Correct Night")).not_to_be_checked()
    expect(toggle).not_to_be_checked()
    hands.switch_to(page, "As in the paper")
    expect(page.locator("#correction-grid tbody tr")).to_have_count(7)


@pytest.mark.long
def test_the_digits_sample_shows_images_neurons_classes_and_a_gain(visit):
    page = visit()
    hands.switch_to(page, "Images")
    expect(page.locator("#pictures")).to_contain_text("This table has no images")
    hands.press(page, "Open")
    page.locator("#upload").get_by_text("Noisy digits").click()
    expect(page.locator(".means .tile")).to_have_count(3)
    expect(page.locator(".gallery button.tile")).to_have_count(60)
    hands.switch_to(page, "Neurons")
    expect(page.locator(".maps")).to_have_count(5)
    hands.choose(page, "#compare-with", "Group 2")
    expect(page.locator("#pictures")).to_contain_text("differ most from Group 2")
    hands.switch_to(page, "Classes")
    hands.choose(page, "#mapped-class", "5")
    expect(page.locator(".maps strong")).to_have_text(["Class '5'"])
    hands.switch_to(page, "Correction")
    expect(page.locator("#correction-sheet .js-plotly-plot")).to_have_count(2)
    hands.switch_to(page, "Images")
    hands.switch_to(page, "Gallery")
    page.locator(".gallery button.tile").first.click()
    hands.expect_rows(page, 1)


@pytest.mark.long
def test_a_table_is_uploaded_with_its_images_and_its_model(visit, tmp_path):
    table, images = pictures.marked()
    table.to_csv(tmp_path / "run.csv", index=False)
    np.save(tmp_path / "x.npy", images)
    onnx.save(pictures.onnx_graph(), tmp_path / "model.onnx")
    page = visit()
    hands.upload(page, *tmp_path.iterdir())
    hands.press(page, "Analyse")
    hands.expect_rows(page, int((table["truth"] != table["prediction"]).sum()))
    hands.switch_to(page, "Images")
    expect(page.locator(".gallery button.tile").first).to_have_text("right\n→ left")
    hands.switch_to(page, "Neurons")
    expect(page.locator(".maps .about").first).to_contain_text("Neuron 2: 0% blank")
