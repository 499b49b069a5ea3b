"""The dashboard's actions in Chromium, each until the server has nothing more to answer."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

TABS = ("Errors", "Over time", "t-SNE", "Correction", "Confidence", "Patterns", "Labels", "Drift")
#: No answer is awaited, and no tab's job is under way, for three looks in a row.
SETTLED = """() => {
  const isBusy = window.awaited || document.querySelector("#verdict[data-stale]")
    || [...document.querySelectorAll(".waiting")].some((each) => each.checkVisibility());
  return (window.calm = isBusy ? 0 : (window.calm ?? 0) + 1) > 3 && !(window.calm = 0);
}"""

COUNTING = """const send = fetch; window.awaited = 0;
window.fetch = (...request) => (awaited++, send(...request).finally(() => awaited--));"""


def screen_actions(saved: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    command = [
        sys.executable,
        "-m",
        "fifa_dash",
        "serve",
        str(saved),
        "--port",
        "0",
        "--no-browser",
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        page.add_init_script(COUNTING)
        sizes: list[int] = []
        page.on(
            "response",
            lambda answer: sizes.append(
                int(answer.headers.get("content-length", 0)) * (answer.request.method == "POST")
            ),
        )
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield "screen: start", partial(opened, page, server, "#legend .title")
                yield "screen: select", partial(_select, page)
                for tab in TABS:
                    yield f"screen: {tab}", partial(_show, page, tab)
            finally:
                server.terminate()
    print(f"The answers to the browser had {sum(sizes) / 1e3:,.0f} kB in all.", flush=True)


def opened(page: Page, server: "subprocess.Popen[str]", sign: str) -> None:
    found = (re.search(r"http\S+", line) for line in server.stderr or ())
    page.goto(next(filter(None, found))[0])
    page.wait_for_selector(sign)


def _select(page: Page) -> None:
    page.evaluate("dash_clientside.fifa.pick({nodes: [3, 4, 5, 6, 7, 8]}, {})")
    page.wait_for_function(SETTLED, polling=30)


def _show(page: Page, tab: str) -> None:
    page.locator("#tab").get_by_text(tab, exact=True).click()
    page.wait_for_function(SETTLED, polling=30)
