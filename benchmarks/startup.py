"""From the command to the first useful screen, against a bare Dash app."""

import compileall
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from screen import opened
from timing import side_by_side

BARE = """
import sys, pandas, sklearn, waitress
from dash import Dash, html
app = Dash()
app.layout = html.H1("Ready", id="ready")
server = waitress.create_server(app.server, listen="127.0.0.1:0")
print(f"http://127.0.0.1:{server.effective_port}/", file=sys.stderr, flush=True)
server.run()
"""
OURS = ["-m", "fifa_dash", "serve", "--port", "0", "--no-browser"]


def start(browser: Browser, arguments: list[str], sign: str) -> None:
    command = [sys.executable, *arguments]
    with browser.new_page() as page, subprocess.Popen(command, stderr=-1, text=True) as server:
        try:
            opened(page, server, sign)
        finally:
            server.kill()


if __name__ == "__main__":
    # As an install does, and as it has done for the bare app's libraries.
    compileall.compile_dir(Path(__file__).parents[1] / "fifa_dash", quiet=1)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        own, bare = side_by_side(
            lambda: start(chromium, OURS, "#rule"), lambda: start(chromium, ["-c", BARE], "#ready")
        )
    print(f"Ours {own:.2f} s, bare {bare:.2f} s: {own / bare:.2f} times")
