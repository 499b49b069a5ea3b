"""Time a lasso until its panels are painted, beside callbacks that compute nothing.

There are two such baselines. "Replayed" is the dashboard itself, with each answer taken from a
recording. "Bare" is a small Dash app with a graph, a grid and two ready-made figures.
"""

import argparse
import json
import os
import shutil
import threading
from multiprocessing import get_context
from multiprocessing.queues import Queue
from typing import Any

import dash_ag_grid as dag
import dash_cytoscape as cyto
import numpy as np
import pandas as pd
import waitress
from dash import Dash, Input, Output, dcc, html
from flask import Response, request
from playwright.sync_api import Page, sync_playwright

import fifa_dash as fifa
from fifa_dash.dashboard import create_app

LASSOS = 15
#: What must have changed before a frame counts as painted. The verdict may come later.
SIDE = ["#selection-rows", "#ks-table", "#distribution .gtitle"]
PANELS = {
    "Rows": [*SIDE, "#grid .ag-center-cols-container .ag-row"],
    "Errors": [*SIDE, "#first-plot .gtitle", "#second-plot .gtitle"],
}
BARE = ["#grid .ag-center-cols-container .ag-row", "#one .gtitle", "#two .gtitle"]
#: From the event to the frame after the last panel has changed.
WATCH = """([selectors, event]) => {
  const texts = () => selectors.map((selector) => document.querySelector(selector)?.textContent);
  const before = texts();
  window.painted = new Promise((resolve) => addEventListener(event, () => {
    const start = performance.now();
    const look = () => texts().every((text, place) => text && text !== before[place])
      ? setTimeout(() => resolve(performance.now() - start)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
    setTimeout(resolve, 5000, null);
  }, { once: true, capture: true }));
}"""
CY = "document.getElementById('graph')._cyreg.cy"


def simulated(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    faults = 4 * (table["x0"] > 1.5) - 3 * ((table["x1"] < -1) & (table["x2"] > 0.5))
    truth = 100 + 10 * table["x3"]
    return table.assign(truth=truth, prediction=truth + faults + rng.normal(size=rows))


def dashboard(rows: int) -> Dash:
    app, answers = create_app(fifa.analyze(simulated(rows, 50))), dict[str, bytes]()

    def key() -> str | None:
        if request.method != "POST" or '"nodes"' not in (text := request.get_data(as_text=True)):
            return None
        return json.dumps(json.loads(text, object_hook=lambda o: {**o, "turn": 0}))

    @app.server.before_request
    def replay() -> Response | None:
        answer = answers.get(key() or "")
        return Response(answer, mimetype="application/json") if answer else None

    @app.server.after_request
    def record(response: Response) -> Response:
        if name := key():
            answers[name] = response.get_data()
        return response

    return app


def bare() -> Dash:
    app, rng = Dash(update_title=None), np.random.default_rng(0)
    places = rng.random((150, 2)) * 400
    nodes = [
        {"data": {"id": str(n)}, "position": {"x": x, "y": y}} for n, (x, y) in enumerate(places)
    ]
    lines, heights = rng.random((LASSOS + 2, 50, 8)).round(3), rng.random(30).tolist()
    app.layout = [
        cyto.Cytoscape(
            id="graph", elements=nodes, layout={"name": "preset"}, style={"height": 250}
        ),
        dag.AgGrid(id="grid", columnDefs=[{"field": f} for f in "abcdefgh"], style={"height": 200}),
        html.Div(
            [dcc.Graph(id=id, style={"height": 250}) for id in ("one", "two")],
            style={"display": "flex"},
        ),
    ]

    @app.callback(
        Output("grid", "rowData"),
        Output("one", "figure"),
        Output("two", "figure"),
        Input("graph", "selectedNodeData"),
    )
    def answer(selected: list[Any] | None) -> tuple[Any, ...]:
        count = len(selected or ())
        figure = {
            "data": [{"type": "bar", "y": heights}],
            "layout": {"title": {"text": f"{count} nodes"}},
        }
        return (
            [dict(zip("abcdefgh", line, strict=True)) for line in lines[count].tolist()],
            figure,
            figure,
        )

    return app


def serve(rows: int, addresses: "Queue[str]") -> None:
    """In a process of its own, as a user's server is."""
    for app in (dashboard(rows), bare()):
        server: Any = waitress.create_server(app.server, listen="127.0.0.1:0", threads=6)
        threading.Thread(target=server.run).start()
        addresses.put(f"http://127.0.0.1:{server.effective_port}/")


def timed_lasso(page: Page, panels: list[str], corners: Any) -> float | None:
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=3)
    page.evaluate(WATCH, [panels, "pointerup"])
    page.mouse.up()
    return settled(page)


def timed_bare(page: Page, nodes: int) -> float | None:
    page.evaluate(WATCH, [BARE, "lasso"])
    select = f"{CY}.batch(() => {CY}.nodes().unselect().slice(0, {nodes}).select())"
    page.evaluate(f"dispatchEvent(new Event('lasso')); void {select}")
    return settled(page)


def settled(page: Page) -> float | None:
    time = page.evaluate("painted")
    page.wait_for_function("!document.querySelector('[data-dash-is-loading]')")
    page.wait_for_timeout(700)
    return time


def loops(page: Page, rng: np.random.Generator) -> Any:
    """Squares around nodes drawn by lot."""
    box: Any = page.locator("#canvas").bounding_box()
    corner, size = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
    places = page.evaluate(f"{CY}.nodes().map(node => Object.values(node.renderedPosition()))")
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    for place in rng.permutation(places)[:LASSOS]:
        yield (corner + np.clip(place + square * rng.uniform(20, 60), 2, size - 2)).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    spawn, rng = get_context("spawn"), np.random.default_rng(0)
    addresses = spawn.Queue()
    spawn.Process(target=serve, args=(parser.parse_args().rows, addresses), daemon=True).start()
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path)
        ours, theirs = (browser.new_page(viewport={"width": 1366, "height": 768}) for _ in "ab")
        for page, last in ((ours, PANELS["Rows"][-1]), (theirs, BARE[-1])):
            page.goto(addresses.get())
            page.wait_for_selector(last)
        print(
            "| Open tab | Lassos | Ours (ms) | Replayed (ms) | Ratio | Bare (ms) | Ratio |\n"
            + "|---" * 7
            + "|"
        )
        for tab, panels in PANELS.items():
            ours.locator("#tab").get_by_text(tab).click()
            ours.wait_for_selector(panels[-1])
            times: list[list[float | None]] = []
            for turn, corners in enumerate(loops(ours, rng), 1):
                pair: list[float | None] = []
                for _ in ("computed", "replayed"):
                    ours.locator("[data-group='Group 1']").click()
                    ours.wait_for_timeout(700)
                    pair.append(timed_lasso(ours, panels, corners))
                times.append([*pair, timed_bare(theirs, turn)])
            # A lasso that leaves the grid's first row as it was cannot be timed.
            timed = [each for each in times if None not in each]
            own, replayed, plain = np.median(np.array(timed), axis=0)
            ratios = f"{replayed:.0f} | {own / replayed:.2f} | {plain:.0f} | {own / plain:.2f}"
            print(f"| {tab} | {len(timed)} | {own:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
