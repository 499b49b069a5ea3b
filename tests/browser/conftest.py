import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


@contextmanager
def running(*arguments):
    """`python app.py`, as a user starts it. Gives the address that it prints."""
    app = Path(__file__).resolve().parents[2] / "app.py"
    command = [sys.executable, app, *arguments, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def samples_address():
    with running() as address:
        yield address


@pytest.fixture
def visit(browser, samples_address):
    """Open a file, or the samples. The console must stay clean, and no other host be asked."""
    complaints = []

    def visit(file=None):
        address = stack.enter_context(running(file)) if file else samples_address
        page = stack.enter_context(browser.new_page(viewport={"width": 1366, "height": 768}))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request", lambda r: r.url.startswith((address, "data:")) or complaints.append(r.url)
        )
        page.goto(address)
        page.wait_for_selector("#lasso")
        page.wait_for_selector("#legend .title")
        return page

    with ExitStack() as stack:
        yield visit
    assert complaints == []
