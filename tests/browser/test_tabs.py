"""Two tabs of one browser, typed numbers and a restart. The tables are simulated."""

import pytest
from playwright.sync_api import expect

from tests import tables
from tests.browser.conftest import linked, started
from tests.browser.hands import choose, download, enter, press, send, switch_to, upload


def open_tab(context, address):
    (page := context.new_page()).goto(address)
    page.wait_for_selector("#legend .title")
    return page


@pytest.mark.long
def test_each_tab_analyses_its_own_file_with_its_own_numbers(browser, analysis, tmp_path):
    tables.faulty(600)[0].to_csv(tmp_path / "one.csv", index=False, sep=";", decimal=",")
    tables.faulty(800)[0].to_csv(tmp_path / "other.csv", index=False)
    with linked(analysis.copy()) as address, browser.new_context() as context:
        one = open_tab(context, address)
        # Like a duplicated tab, this one starts with a copy of the first one's storage.
        with context.expect_page() as opening:
            one.evaluate("void open(location.href)")
        (other := opening.value).wait_for_selector("#legend .title")
        for page, name, rows in ((one, "one.csv", 600), (other, "other.csv", 800)):
            upload(page, tmp_path / name)
            expect(page.locator("#setup-size")).to_contain_text(f"{rows} of {rows} rows")
        enter(one, "#tolerance", "1.5")
        choose(one, "#decimal", "1,5")
        expect(one.locator("#tolerance")).to_have_value("1,5")
        enter(one, "#tolerance", "2.125")
        expect(one.locator("#setup-alert")).to_contain_text("Write 2,125 or 2125")
        enter(one, "#tolerance", "2,125")
        expect(one.locator("#setup-alert")).to_be_empty()
        for page, name in ((one, "one.csv"), (other, "other.csv")):
            press(page, "Analyse")
            expect(page.locator("#source")).to_contain_text(name)
        expect(one.locator("#overall")).to_contain_text("share beyond ±2.125")
        expect(other.locator("#overall")).to_contain_text("mean absolute error")
        assert download(one, tmp_path, "Save").name == "one.fifa"


@pytest.mark.long
def test_a_tab_keeps_its_new_table_and_does_not_undo_the_others_settings(
    browser, analysis, tmp_path
):
    tables.faulty(600, seed=1)[0].to_csv(tmp_path / "new.csv", index=False)
    with linked(own := analysis.copy()) as address, browser.new_context() as context:
        one, other = open_tab(context, address), open_tab(context, address)
        for page in (one, other):
            switch_to(page, "Drift")
            expect(page.locator("#alarm-statement")).to_contain_text("did not ring")
        enter(one, "#factor", "2,5")
        expect(one.locator("#shift-rest")).to_contain_text("2.5 times")
        send(one, "Check a new table", tmp_path / "new.csv")
        expect(one.locator("#alarm-hint")).to_contain_text("new.csv")
        enter(other, "#times", "4")
        expect(other.locator("#factor")).to_have_value("2.5")
        expect(other.locator("#shift-rest")).to_contain_text("for 4 batches")
        expect(other.locator("#alarm-hint")).not_to_contain_text("new.csv")
        assert (own.drift().settings.factor, own.drift().settings.times) == (2.5, 4)


@pytest.mark.long
def test_a_correction_that_was_switched_off_stays_off_after_a_kill(browser, table, tmp_path):
    table.to_csv(tmp_path / "run.csv", index=False)
    with browser.new_context() as context:
        for state in ("true", "false"):
            with started(tmp_path / "run.csv") as (server, address):
                switch_to(page := open_tab(context, address), "Correction")
                toggle = page.get_by_role("switch", name="Correct Group 1")
                expect(toggle).to_have_attribute("aria-checked", state)
                toggle.click()
                expect(toggle).not_to_have_attribute("aria-checked", state)
                server.kill()


@pytest.mark.long
def test_a_backup_that_fails_is_told_until_one_succeeds(browser, analysis, home):
    with linked(analysis.copy()) as address, browser.new_context() as context:
        switch_to(page := open_tab(context, address), "Drift")
        expect(page.locator("#alarm-statement")).to_contain_text("did not ring")
        home.rmdir()
        home.touch()
        enter(page, "#factor", "3")
        expect(page.locator("#backup-failure")).to_contain_text("could not be backed up")
        home.unlink()
        enter(page, "#factor", "4")
        expect(page.locator("#backup-failure")).to_be_empty()
