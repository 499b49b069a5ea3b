import numpy as np
import pytest
from playwright.sync_api import expect

from tests import tables
from tests.browser import hands


@pytest.mark.long
def test_a_bad_machine_is_named_and_a_lasso_shows_its_rule_when_it_is_named(visit, tmp_path):
    table = tables.inputs(1_800).assign(
        machine=np.char.add("M", (np.arange(1_800) % 12).astype(str))
    )
    table = tables.with_error(table, tables.noise(1_800) + 4 * (table["machine"] == "M7"))
    table.assign(prediction=table["prediction"].mask(table["c"] > 1.5)).to_csv(
        file := tmp_path / "plant.csv", index=False
    )
    page = visit()
    hands.upload(page, file)
    expect(page.locator("#columns").get_by_text("entity", exact=True)).to_be_visible()
    hands.press(page, "Analyse")
    expect(page.locator("#statement")).to_contain_text("where c > 1.5 holds 100% of them")
    expect(page.locator("#findings .card").first).to_contain_text("from 1 value of 'machine'")
    hands.lasso(page, [0, 1, 2])
    hands.press(page, "Name")
    expect(page.locator("#outlook")).to_contain_text("another table this group will be")
