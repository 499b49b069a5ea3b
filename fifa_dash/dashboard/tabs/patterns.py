"""The pure patterns of the selection, and those of one row with the training rows behind them."""

from typing import Any

from dash import Dash, Input, Output, State, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import client, jobs
from fifa_dash.dashboard.state import Sessions, View
from fifa_dash.dashboard.tabs.pane import RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import button, clientside, dropdown, entry, network, options
from fifa_dash.features.patterns import view as patterns_view
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.patterns.validation import HELD_OUT, SEQUENTIAL
from fifa_dash.features.patterns.view import network_elements, network_styles
from fifa_dash.render.theme import LIGHT, PALETTES

NAME, TITLE = "patterns", "Patterns"
PANE = ResultPane(NAME, "the patterns", "No patterns can be found.")
#: A separate pane, since the splits take nine times as long as the patterns above.
SPLITS = ResultPane("splits", "the splits", parent=PANE)
CONTROLS = ("pattern-target", "granularity", "pattern-split")
#: The target that stands for the model's errors, and the most rows that the Draw menu lists.
ERRORS, MOST_OFFERED = "", 100


def layout() -> list[Any]:
    about = "Bins per numeric column, or 'values' to take each value as it is"
    splits = options({HELD_OUT: "Held-out rows"} | {s: f"Later rows, {s}" for s in SEQUENTIAL})
    miscalled = "The tested rows that the patterns call wrongly"
    tools = [
        dropdown("pattern-target", "Of", value=ERRORS),
        entry("granularity", "Bins", about, size="short", placeholder="auto", debounce=True),
        dropdown("pattern-split", "Test on", options=splits, value=HELD_OUT, searchable=False),
        dropdown("pattern-row", "Draw"),
        button("select-miscalled", "Select miscalled", title=miscalled),
    ]
    preset, styles = {"name": "preset", "padding": 6}, network_styles(LIGHT)
    graph = network("pattern-network", layout=preset, stylesheet=styles, maxZoom=1.4)
    row = [html.P(id="row-statement"), html.Div(graph, className="stage")]
    halves = [PANE.layout(SPLITS.layout()), html.Div(row, className="network")]
    stage = html.Div(html.Div(halves, className="halves"), className="stage")
    return [html.Div(tools, className="tools"), stage]


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("pattern-target", "options"),
        Output("pattern-target", "value"),
        Output("granularity", "value"),
        Output("pattern-split", "value"),
        Input("patterns-view", "data"),
    )
    def offer_settings(view: View) -> tuple[Any, ...]:
        analysis = sessions.document(view).analysis
        classes = analysis.dataset.outcome.variable.categories
        offered = options({ERRORS: "The model's errors"} | {c: f"Class {c!r}" for c in classes})
        if (kept := analysis.store.result(Patterns)) is None:
            return offered, ERRORS, "", HELD_OUT
        target = kept.positive if kept.problem.target == "truth" else ERRORS
        return offered, target, str(kept.problem.granularity or ""), kept.split

    @PANE.callback(app, sessions, *(Input(id, "value") for id in CONTROLS))
    def draw(request: RenderRequest, positive: str, bins: str, split: str) -> Any:
        analysis, group, key = request.analysis, request.group, [positive, bins, split]
        # Jobs run one at a time, so the splits of earlier settings would delay this one.
        jobs.cancel_others(request.document.jobs, SPLITS.name, key)

        def work(progress: Progress) -> Patterns:
            target = "truth" if positive else "errors"
            found = analysis.patterns(
                target, positive=positive or None, granularity=bins, split=split, progress=progress
            )
            found.reuse(analysis.store.latest(Patterns))
            return found

        try:
            analysis.keep(patterns := request.wait_for(key, work))
        except InputError:
            analysis.store.outdate(Patterns)
            _offer_rows({})
            raise
        _offer_rows(_rows_to_draw(patterns, group))
        shown = [
            *patterns_view.pattern_blocks(patterns, group),
            *patterns_view.error_blocks(patterns, group),
        ]
        return render([*shown, *patterns_view.notes(patterns)], NAME)

    @SPLITS.callback(app, sessions, *(State(id, "value") for id in CONTROLS))
    def draw_splits(request: RenderRequest, *key: str) -> Any:
        if (patterns := request.analysis.store.result(Patterns)) is None:
            return None
        request.wait_for(list(key), patterns.splits)
        return render(patterns_view.split_blocks(patterns), NAME)

    @app.callback(
        Output("row-statement", "children"),
        Output("pattern-network", "elements"),
        Input("pattern-row", "value"),
        Input("pattern-row", "options"),
        Input("dock-size", "value"),
        State("view", "data"),
    )
    def show_row(row: int | None, offered: Any, size: str, view: View) -> tuple[str, list[Any]]:
        patterns = sessions.document(view).analysis.store.result(Patterns)
        if row is None or patterns is None:
            return "", []
        held = patterns.explain(row, most := 8 if size == "large" else 4)
        drawn = held.groupby("class").head(most // max(held["class"].nunique(), 1))
        return patterns_view.of_row(patterns, row), network_elements(row, drawn, patterns.positive)

    clientside(app, "fitNetwork", Input("pattern-network", "elements"))

    @app.callback(
        Output("pattern-network", "stylesheet"),
        Input("theme", "data"),
        Input("patterns-view", "data"),
    )
    def show_theme(theme: str, view: View) -> Any:
        return network_styles(PALETTES[theme])

    @app.callback(Input("pattern-network", "tapNodeData"), State("view", "data"))
    def select_tapped(node: dict[str, Any] | None, view: View) -> None:
        if node and node.get("rows"):
            client.select_rows(sessions.document(view), node["rows"])

    @app.callback(Input("select-miscalled", "n_clicks"), State("view", "data"))
    def select_errors(clicks: int, view: View) -> None:
        document = sessions.document(view)
        patterns = document.analysis.store.result(Patterns)
        if patterns is None or (errors := patterns.errors()).empty:
            raise InputError("The patterns call no tested row wrongly.")
        client.select_rows(document, errors.index)


def _offer_rows(rows: dict[int, str]) -> None:
    """List these rows in the Draw menu, and redraw the splits."""
    set_props("pattern-row", {"options": options(rows), "value": next(iter(rows), None)})
    SPLITS.redraw()


def _rows_to_draw(patterns: Patterns, group: Group | None) -> dict[int, str]:
    """Return labels of rows to draw, tested ones if possible. Up to half are errors, first."""
    table = patterns.scores()
    if group:
        among = table[table.index.isin(group.rows)]
        table = among if len(among) else patterns.scores(group.rows[:MOST_OFFERED])
    parts = table.sort_values("cause", ascending=False, kind="stable").groupby(table["cause"] == "")
    causes = parts.head(MOST_OFFERED // 2)["cause"]
    return {
        row: f"Row {row + 1:,}" + (f", cause {cause}" if cause else "")
        for row, cause in causes.items()
    }
