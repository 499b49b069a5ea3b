"""The pure patterns of the selection, and those of one row with the training rows behind them."""

from typing import Any

import dash_cytoscape as cyto
from dash import Dash, Input, Output, State, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import blocks, remote, waiting
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.sheets import Request, Sheet
from fifa_dash.dashboard.widgets import button, dropdown, entry, in_browser, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.patterns import view as patterns_view
from fifa_dash.features.patterns.network import network_elements, network_styles
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.patterns.validation import HELD_OUT, SEQUENTIAL
from fifa_dash.render.theme import LIGHT, PALETTES

NAME, TITLE = "patterns", "Patterns"
SHEET = Sheet(NAME, "the patterns", "No patterns can be found.")
#: On their own, since they take nine times as long as the patterns above.
SPLITS = Sheet("splits", "the splits", follows=SHEET)
CONTROLS = ("pattern-target", "granularity", "pattern-split")
ERRORS, MOST_OFFERED = "", 100


def layout() -> list[Any]:
    about = "Bins per numeric column, or 'values' to take each value as it is"
    splits = options(
        {HELD_OUT: "Held-out rows"} | {each: f"Later rows, {each}" for each in SEQUENTIAL}
    )
    tools = [
        dropdown("pattern-target", "Of", value=ERRORS),
        entry("granularity", "Bins", about, size="short", placeholder="auto", debounce=True),
        dropdown("pattern-split", "Test on", options=splits, value=HELD_OUT, searchable=False),
        dropdown("pattern-row", "Draw"),
        button(
            "select-miscalled",
            "Select miscalled",
            title="The tested rows that the patterns call wrongly",
        ),
    ]
    network = cyto.Cytoscape(
        id="pattern-network",
        layout={"name": "preset", "padding": 6},
        stylesheet=network_styles(LIGHT),
        style={"position": "absolute", "inset": 0},
        autoungrabify=True,
        autounselectify=True,
        maxZoom=1.4,
    )
    row = [html.P(id="row-statement"), html.Div(network, className="stage")]
    halves = [SHEET.layout(SPLITS.layout()), html.Div(row, className="network")]
    stage = html.Div(html.Div(halves, className="halves"), className="stage")
    return [html.Div(tools, className="tools"), stage]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("pattern-target", "options"),
        Output("pattern-target", "value"),
        Output("granularity", "value"),
        Output("pattern-split", "value"),
        Input("patterns-view", "data"),
    )
    def offer_settings(view: View) -> tuple[Any, ...]:
        analysis = workspace.holder(view).analysis
        classes = analysis.dataset.outcome.variable.categories
        offered = options(
            {ERRORS: "The model's errors"} | {each: f"Class {each!r}" for each in classes}
        )
        if (kept := analysis.store.result(Patterns)) is None:
            return offered, ERRORS, "", HELD_OUT
        target = kept.positive if kept.task.target == "truth" else ERRORS
        return offered, target, str(kept.task.granularity or ""), kept.split

    @SHEET.drawn_by(app, workspace, *(Input(id, "value") for id in CONTROLS))
    def draw(request: Request, positive: str, bins: str, split: str) -> Any:
        analysis, group, key = request.analysis, request.group, [positive, bins, split]
        # The splits of other settings would hold this up.
        waiting.drop_others(request.opened, SPLITS.name, key)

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
            _show_beside({})
            raise
        _show_beside(_rows_to_draw(patterns, group))
        shown = [
            *patterns_view.pattern_blocks(patterns, group),
            *patterns_view.error_blocks(patterns, group),
        ]
        return blocks.drawn([*shown, *patterns_view.notes(patterns)], NAME)

    @SPLITS.drawn_by(app, workspace, *(State(id, "value") for id in CONTROLS))
    def draw_splits(request: Request, *key: str) -> Any:
        if (patterns := request.analysis.store.result(Patterns)) is None:
            return None
        request.wait_for(list(key), patterns.splits)
        return blocks.drawn(patterns_view.split_blocks(patterns), NAME)

    @app.callback(
        Output("row-statement", "children"),
        Output("pattern-network", "elements"),
        Input("pattern-row", "value"),
        Input("pattern-row", "options"),
        Input("dock-size", "value"),
        State("view", "data"),
    )
    def show_row(row: int | None, offered: Any, size: str, view: View) -> tuple[str, list[Any]]:
        patterns = workspace.holder(view).analysis.store.result(Patterns)
        if row is None or patterns is None:
            return "", []
        held = patterns.explain(row, most := 8 if size == "large" else 4)
        drawn = held.groupby("class").head(most // max(held["class"].nunique(), 1))
        return patterns_view.of_row(patterns, row), network_elements(row, drawn, patterns.positive)

    in_browser(app, "fitNetwork", Input("pattern-network", "elements"))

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
            remote.select_rows(workspace.holder(view), node["rows"])

    @app.callback(Input("select-miscalled", "n_clicks"), State("view", "data"))
    def select_errors(clicks: int, view: View) -> None:
        opened = workspace.holder(view)
        patterns = opened.analysis.store.result(Patterns)
        if patterns is None or (errors := patterns.errors()).empty:
            raise InputError("The patterns call no tested row wrongly.")
        remote.select_rows(opened, errors.index)


def _show_beside(rows: dict[int, str]) -> None:
    """Offer these rows for drawing, and have the splits follow."""
    set_props("pattern-row", {"options": options(rows), "value": next(iter(rows), None)})
    SPLITS.redraw()


def _rows_to_draw(patterns: Patterns, group: Group | None) -> dict[int, str]:
    """Tested rows where there are any: half of them errors, which come first."""
    table = patterns.scores()
    if group:
        among = table[table.index.isin(group.rows)]
        table = among if len(among) else patterns.scores(group.rows[:MOST_OFFERED])
    parts = table.sort_values("cause", ascending=False, kind="stable").groupby(table["cause"] == "")
    causes = parts.head(MOST_OFFERED // 2)["cause"]
    return {
        row: f"Row {row + 1:,}" + f", cause {cause}" * bool(cause) for row, cause in causes.items()
    }
