import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from fifa_dash import Analysis
from fifa_dash.dashboard import create_app
from fifa_dash.samples import SAMPLES

expect.set_options(timeout=20_000)


@contextmanager
def running(*arguments):
    with started(*arguments) as (_, address):
        yield address


@contextmanager
def started(*arguments):
    """`python app.py`, as a user starts it. Gives the process, and the address that it prints."""
    app = Path(__file__).resolve().parents[2] / "app.py"
    command = [sys.executable, app, *arguments, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield (
                server,
                next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line))),
            )
        finally:
            server.terminate()


@contextmanager
def linked(analysis):
    """The app of `analysis.show()`, in this process."""
    app = create_app(analysis, is_linked=True)
    with make_server("127.0.0.1", 0, app.server, threaded=True) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def samples_address():
    with running() as address:
        yield address


@pytest.fixture(scope="session")
def furnace():
    return SAMPLES["furnace"].analyze()


@pytest.fixture
def visit(browser, samples_address):
    """As a new user, open a file, the samples, or the dashboard that is linked to an analysis.

    The console must stay clean, and no other host be asked.
    """
    complaints = []

    def visit(source=None):
        address = samples_address
        if source:
            is_linked = isinstance(source, Analysis)
            address = stack.enter_context((linked if is_linked else running)(source))
        page = stack.enter_context(browser.new_page(viewport={"width": 1366, "height": 768}))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request", lambda r: r.url.startswith((address, "data:")) or complaints.append(r.url)
        )
        page.goto(address)
        page.wait_for_selector("#canvas .lasso")
        page.wait_for_selector("#legend .title")
        return page

    with ExitStack() as stack:
        yield visit
    assert complaints == []
