"""Behind a proxy, after a killed server, and when an answer fails."""

import http.client
import re
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import fifa_dash as fifa
from tests.browser import hands
from tests.browser.conftest import linked, running, started


@pytest.fixture
def file(table, tmp_path):
    table.head(600).to_csv(tmp_path / "heats.csv", index=False)
    return tmp_path / "heats.csv"


@contextmanager
def proxy(port, *, strips):
    """It passes on /tools/fifa alone, and names the server by its own address, as nginx does."""

    class Passing(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/tools/fifa"):
                return self.send_error(404)
            path = "/" + self.path.removeprefix("/tools/fifa").lstrip("/") if strips else self.path
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                server.request(self.command, path, body, headers | {"X-Forwarded-For": "192.0.2.1"})
                answer = server.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                return self.wfile.write(answer.read())

        do_POST = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Passing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/tools/fifa"
        server.shutdown()


@pytest.mark.long
def test_it_works_under_a_prefix_whether_or_not_that_is_stripped(browser, file, tmp_path):
    with running(file, "--prefix", "tools/fifa") as own:
        for strips in (True, False):
            with proxy(urlsplit(own).port, strips=strips) as address, browser.new_page() as page:
                assert page.request.get(address).status == 403
                complaints = []
                page.on("console", complaints.append)
                page.goto(f"{address}?{urlsplit(own).query}")
                expect(page.locator("#rule")).to_contain_text("a > ")
                saved = hands.download(page, tmp_path, "Save")
                assert page.url == f"{address}/" and fifa.load(saved).groups
                hands.upload(page, file)
                expect(page.locator("#setup")).to_be_visible()
                assert complaints == []


@pytest.mark.long
def test_named_groups_and_notes_survive_a_killed_server(browser, file, table, tmp_path):
    table.tail(500).to_csv(tmp_path / "sent.csv", index=False)
    with browser.new_page() as page:
        with started(file) as (server, address):
            page.goto(address)
            expect(page.locator("#rule")).to_be_visible()
            hands.upload(page, tmp_path / "sent.csv")
            hands.press(page, "Analyse")
            expect(page.locator("#selection-rows")).to_contain_text("of 500")
            hands.name_selection(page, "Sent", "From the upload")
            hands.choose(page, "#source", "heats.csv")
            expect(page.locator("#selection-rows")).to_contain_text("of 600")
            hands.name_selection(page, "Hot", "Ask the lab")
            server.kill()
        page.keyboard.press("Escape")
        expect(page.locator("#failure")).to_contain_text("The server does not answer")
        expect(page.locator(".panel.side")).to_have_attribute("data-failed", "")

        with running(file) as address:
            page.goto(address)
            expect(page.locator("#my-groups")).to_contain_text("Ask the lab")
            page.locator("#source").click()
            page.get_by_role("option", name="sent.csv (recovered").click()
            expect(page.locator("#my-groups")).to_contain_text("From the upload")
            with browser.new_page() as stranger:
                stranger.goto(address)
                expect(stranger.locator("#my-groups")).to_contain_text("Select rows and press Name")
                stranger.locator("#source").click()
                expect(stranger.get_by_role("option", name=re.compile("recovered"))).to_have_count(
                    0
                )


def test_a_panel_that_failed_is_marked_until_it_is_drawn_again(browser, analysis, monkeypatch):
    with linked(analysis.copy()) as address, browser.new_page() as page:
        page.goto(address)
        hands.switch_to(page, "Errors")
        expect(page.locator(".leaf.errors .js-plotly-plot").first).to_be_visible()
        with monkeypatch.context() as broken:
            broken.setattr("fifa_dash.render.theme.layout", lambda **_: 1 / 0)
            page.keyboard.press("Escape")
            expect(page.locator("#failure")).to_contain_text("That failed unexpectedly")
            expect(page.locator(".leaf.errors")).to_have_attribute("data-failed", "")
            hands.press(page, "Dismiss")
        expect(page.locator(".leaf.errors")).to_have_attribute("data-failed", "")
        page.locator("[data-group='Group 1']").click()
        expect(page.locator("[data-failed]")).to_have_count(0)
