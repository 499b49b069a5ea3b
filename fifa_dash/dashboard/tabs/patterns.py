"""The pure patterns of the selection, and those of one row with the training rows behind them."""

from typing import Any

import dash_cytoscape as cyto
from dash import Dash, Input, Output, State, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import blocks, remote
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.tabs import is_due, waiting
from fifa_dash.dashboard.widgets import button, dropdown, empty, entry, in_browser, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.patterns import view as patterns_view
from fifa_dash.features.patterns.network import network_elements, network_styles
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.patterns.validation import HELD_OUT, SEQUENTIAL
from fifa_dash.render.theme import LIGHT, PALETTES

NAME, TITLE = "patterns", "Patterns"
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
    splits_place = [
        html.Div(id="pattern-splits", className="blocks"),
        waiting.layout("splits", "the splits"),
        dcc.Store("splits-wanted"),
    ]
    sheet = [
        html.Div(id="pattern-sheet", className="blocks"),
        html.Div(splits_place, className="later"),
    ]
    halves = [
        html.Div(html.Div(sheet, className="sheet"), className="stage"),
        html.Div(row, className="network"),
    ]
    stage = [html.Div(halves, className="halves"), waiting.layout("patterns", "the patterns")]
    return [html.Div(tools, className="tools"), html.Div(stage, className="stage")]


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
        if (kept := analysis.kept.patterns) is None:
            return offered, ERRORS, "", HELD_OUT
        target = kept.positive if kept.task.target == "truth" else ERRORS
        return offered, target, str(kept.task.granularity or ""), kept.split

    @app.callback(
        Output("pattern-sheet", "children"),
        Input("patterns-selection", "data"),
        Input("pattern-target", "value"),
        Input("granularity", "value"),
        Input("pattern-split", "value"),
        *waiting.inputs("patterns"),
        State("view", "data"),
        State("tab", "value"),
    )
    def show_patterns(
        selection: Selection | None, positive: str, bins: str, split: str, *others: Any
    ) -> Any:
        *_, view, tab = others
        if not is_due(selection, view) or tab != NAME:
            return no_update
        opened = workspace.holder(selection)
        analysis, earlier = opened.analysis, opened.analysis.kept.patterns

        # The splits of other settings would hold this up.
        waiting.drop_others(opened, "splits", [positive, bins, split])

        def work(progress: Progress) -> Patterns:
            target = "truth" if positive else "errors"
            found = analysis.patterns(
                target, positive=positive or None, granularity=bins, split=split, progress=progress
            )
            found.reuse(earlier)
            return found

        if (job := waiting.finished(opened, "patterns", [positive, bins, split], work)) is None:
            return no_update
        try:
            analysis.keep(patterns := job.result())
        except InputError as error:
            analysis.kept.patterns = None
            set_props("pattern-row", {"options": [], "value": None})
            return empty("No patterns can be found.", remote.on_screen(str(error)))
        finally:
            set_props("splits-wanted", {"data": {**selection, "of": [positive, bins, split]}})
        offered = _rows_to_draw(patterns, group := opened.group(selection))
        set_props("pattern-row", {"options": options(offered), "value": next(iter(offered), None)})
        shown = [
            *patterns_view.pattern_blocks(patterns, group),
            *patterns_view.error_blocks(patterns, group),
        ]
        return blocks.drawn([*shown, *patterns_view.notes(patterns)], NAME)

    # On their own, since they take nine times as long as the patterns above.
    @app.callback(
        Output("pattern-splits", "children"),
        Input("splits-wanted", "data"),
        *waiting.inputs("splits"),
    )
    def show_splits(wanted: Any, *others: Any) -> Any:
        opened = workspace.holder(wanted)
        if (patterns := opened.analysis.kept.patterns) is None:
            waiting.show("splits", None)
            return None
        if (job := waiting.finished(opened, "splits", wanted["of"], patterns.splits)) is None:
            return no_update
        job.result()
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
        patterns = workspace.holder(view).analysis.kept.patterns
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
        if (patterns := opened.analysis.kept.patterns) is None or (
            errors := patterns.errors()
        ).empty:
            raise InputError("The patterns call no tested row wrongly.")
        remote.select_rows(opened, errors.index)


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
