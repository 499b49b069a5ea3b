import threading

import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from fifa_dash.groups import discovery
from tests import tables
from tests.browser.hands import choose, expect_rows, name_selection, press, switch_to

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.mark.long
def test_dropped_files_are_joined_and_unmatched_rows_reported(visit, table, tmp_path):
    page, whole = visit(), table.assign(heat_id=table.index + 100)
    inputs, truths = whole.drop(columns=["truth", "prediction"]), whole[["heat_id", "truth"]][7:]
    page.evaluate(
        DROP, {"inputs.csv": inputs.to_csv(index=False), "lab.csv": truths.to_csv(index=False)}
    )
    expect(page.locator("#setup-notes")).to_contain_text("Left out 7 rows of inputs.csv")
    model = whole[["prediction", "heat_id"]].rename(columns={"heat_id": "Heat No"})[::-1]
    model.to_csv(tmp_path / "model.csv", index=False)
    (tmp_path / "wrong.pdf").write_bytes(b"%PDF\0")
    with page.expect_file_chooser() as chooser:
        press(page, "Add a file")
    chooser.value.set_files([tmp_path / "wrong.pdf", tmp_path / "model.csv"])
    expect(page.locator("#setup-alert")).to_contain_text("wrong.pdf cannot be read")
    press(page, "Remove wrong.pdf")
    expect(page.locator("#setup-alert")).to_contain_text("Choose the id column of each")
    for place, column in ((1, "heat_id"), (3, "Heat No")):
        choose(page, f".file:nth-child({place}) label:visible .dash-dropdown", column)
        expect(page.locator("#setup-alert")).not_to_contain_text("of each")
    expect(page.locator("#setup-size")).to_contain_text("2,993 of")
    press(page, "Analyse")
    expect(page.locator("#statement")).to_have_text(fifa.analyze(whole[7:]).statement)

    press(page, "Set-up")
    expect(page.locator(".file")).to_have_count(3)
    page.get_by_label("Placeholders for gaps").fill("-200 9999")
    page.keyboard.press("Enter")
    expect(page.locator("#setup-notes")).to_contain_text("with -200 or 9999 as gaps")


@pytest.mark.long
def test_bad_files_are_explained_and_an_ambiguous_one_can_be_settled(visit, furnace, table):
    page = visit()
    page.evaluate(DROP, {"run.fifa": "no zip"})
    expect(page.locator("#upload-alert")).to_contain_text("run.fifa is damaged")
    page.evaluate(DROP, {"empty.csv": ""})
    expect(page.locator("#setup-alert")).to_contain_text("empty.csv is empty")
    page.evaluate(DROP, {"days.csv": table.assign(day="01/02/2025").to_csv(index=False)})
    expect(page.locator("#setup-alert")).to_contain_text("Choose the order of the dates")
    choose(page, "#date-order", "Day first")
    expect(page.locator("#columns [row-id='day']")).to_contain_text("2025-02-01")
    # Playwright answers No to a question that nothing listens for.
    page.keyboard.press("Escape")
    expect(page.locator("#setup")).to_be_visible()
    page.once("dialog", lambda question: question.accept())
    press(page, "Close")
    expect(page.locator("#setup")).to_be_hidden()
    expect_rows(page, furnace.groups[0].size)


@pytest.mark.parametrize("cancel", ["button", "key"])
def test_a_job_shows_its_stage_and_cancelling_leaves_the_old_view(
    visit, analysis, monkeypatch, cancel
):
    go_on, scanned = threading.Event(), []
    monkeypatch.setattr(discovery.Search, "regions", lambda self: go_on.wait(30) and [])
    monkeypatch.setattr(discovery, "find_episodes", lambda *given: scanned.append(given))
    page = visit(analysis.copy())
    switch_to(page, "Fine")
    expect(page.locator("#job-stage")).to_have_text("Finding groups")
    if cancel == "key":
        page.reload()
        expect(page.locator("#job-stage")).to_be_visible()
        page.keyboard.press("Escape")
    else:
        page.locator("#cancel-job").click()
    expect(page.locator("#detail label:has(:checked)")).to_have_text("Medium")
    expect(page.locator("#progress")).to_be_hidden()
    go_on.set()
    switch_to(page, "t-SNE")
    expect(page.locator("#map-note")).to_contain_text("Drag")
    expect(page.locator("#statement")).to_have_text(analysis.statement)
    assert not scanned


def test_a_job_that_fails_leaves_the_analysis_and_the_groups(visit, analysis, monkeypatch):
    (analysis := analysis.copy()).my_groups.add("Hot", analysis.groups[0], "Ask the lab")
    page = visit(analysis)
    monkeypatch.setattr(discovery, "find_episodes", lambda *_: bytearray(2**60))
    switch_to(page, "Fine")
    expect(page.locator("#failure")).to_contain_text("too little memory")
    expect(page.locator("#detail label:has(:checked)")).to_have_text("Medium")
    page.locator("[data-group='Hot']", has_text="Ask the lab").click()
    expect(page.locator("#selection-name")).to_have_text("Hot")


@pytest.mark.long
def test_a_suspect_input_is_made_context_and_named_groups_stay(visit, table, tmp_path):
    error = table["prediction"] - table["truth"]
    table.assign(later=error + tables.noise(len(table), 5)).to_csv(
        file := tmp_path / "t.csv", index=False
    )
    page = visit(file)
    expect(page.locator(".question")).to_contain_text("Is 'later' known at prediction time?")
    name_selection(page, "Kept")
    press(page, "No, make it context")
    expect(page.locator(".question")).to_have_count(0)
    expect(page.locator("#ks-table .context")).to_have_text("later")
    page.locator("[data-group='Kept']").click()
    expect_rows(page, fifa.analyze(file).groups[0].size)


@pytest.mark.long
def test_only_a_page_that_is_out_of_date_says_so(visit, table, tmp_path):
    table.head(600).to_csv(file := tmp_path / "t.csv", index=False)
    page = visit(file)
    switch_to(page, "t-SNE")
    expect(page.locator("#map-note")).to_contain_text("Drag")
    switch_to(page, "Errors")
    with page.expect_popup() as opening:
        page.evaluate("void open(location.href)")
    expect((other := opening.value).locator("#rule")).to_be_visible()

    press(page, "Set-up")
    cell = page.locator("#columns [row-id='a'] [col-id='names']")
    cell.click()
    cell.locator("input").fill("Heat")
    press(page, "Analyse")
    expect(page.locator("#rule")).to_contain_text("Heat")
    other.keyboard.press("Escape")
    expect(other.locator("#failure")).to_contain_text("out of date")
    expect(page.locator("#failure")).to_be_empty()
