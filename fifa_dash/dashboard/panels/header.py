"""The top bar: what is open, how the model does overall, and the ways in and out."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.widgets import button, dropdown, in_browser, options
from fifa_dash.dashboard.workspace import FIRST_SAMPLE, SERVED, Workspace
from fifa_dash.io.grid import unique_names


def layout() -> html.Header:
    actions = [
        button("open", "Open", title="Open a table, a saved analysis or a sample"),
        button("edit-setup", "Set-up", title="Change this table's roles, names or rows"),
        button("save", "Save", title="Download a .fifa file with the table and your groups"),
        button("start-export", "Export", is_main=True),
        button("switch-theme", "Dark", title="Switch between light and dark"),
    ]
    return html.Header(
        [
            html.H1([html.Img(src="assets/logo.svg", alt=""), "FiFa Dash"]),
            dropdown("source", "Table", searchable=False, maxHeight=320),
            html.Dl(id="overall"),
            html.Nav(actions),
        ]
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("source", "options"),
        Output("source", "value"),
        Output("view", "data"),
        Output("edition", "data"),
        Output("overall", "children"),
        Input("wanted", "data"),
        Input("source", "value"),
    )
    def show_source(wanted: list[Any] | None, picked: str | None) -> tuple[Any, ...]:
        """A tab asks for what it showed before a reload; a new one gets the user's latest."""
        user, titles = workspace.user, workspace.titles()
        source = picked if ctx.triggered_id == "source" else wanted and wanted[0]
        if not isinstance(source, str) or source not in titles:
            source = next(reversed(user.opened), SERVED if SERVED in titles else FIRST_SAMPLE)
        opened = workspace.open(source)
        user.opened[source] = user.opened.pop(source)
        analysis = opened.analysis
        return (
            options(dict(zip(titles, unique_names(titles.values()), strict=True))),
            source,
            {"source": source, "graph": opened.key},
            analysis.my_groups.edition,
            _overall(analysis),
        )

    in_browser(app, "lastSource", Output("wanted", "data"), Input("open", "id"), at_start=True)
    in_browser(
        app,
        "switchTheme",
        Output("theme", "data"),
        Output("switch-theme", "children"),
        Input("switch-theme", "n_clicks"),
        State("theme", "data"),
        at_start=True,
    )


def _overall(analysis: Analysis) -> list[html.Div]:
    dataset, split, whole = analysis.dataset, analysis.split, analysis.whole
    figures = {"rows": f"{dataset.size:,}"}
    if whole and whole.sampling:
        figures = {"all rows": f"{whole.size:,}", "sample": f"{dataset.table_size:,}"}
    if left_out := dataset.table_size - dataset.size:
        figures["left out"] = f"{left_out:,}"
    figures |= {"held out": f"{split.held_out.sum():,}", **dataset.outcome.summary()}
    return [html.Div([html.Dt(name), html.Dd(value)]) for name, value in figures.items()]
