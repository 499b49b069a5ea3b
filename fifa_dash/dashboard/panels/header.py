"""The top bar: the table menu, the model's overall scores, and Open, Save and Export."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.state import FIRST_SAMPLE, SERVED, Sessions
from fifa_dash.dashboard.widgets import button, clientside, dropdown, options
from fifa_dash.io.grid import unique_names


def layout() -> html.Header:
    actions = [
        button("open", "Open", title="Open a table, a saved analysis or a sample"),
        button("edit-setup", "Set-up", title="Change this table's roles, names or rows"),
        button("save", "Save", title="Download a .fifa file with the table and your groups"),
        button("start-export", "Export", is_main=True),
        button("switch-theme", "Dark", title="Switch between light and dark"),
    ]
    logo = html.H1([html.Img(src="assets/logo.svg", alt=""), "FiFa Dash"])
    menu = dropdown("source", "Table", searchable=False, maxHeight=320)
    return html.Header([logo, menu, html.Dl(id="overall"), html.Nav(actions)])


def register(app: Dash, sessions: Sessions) -> None:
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
        """Show the requested source, as after a reload. A new browser tab gets the latest one."""
        session, titles = sessions.current, sessions.titles()
        source = picked if ctx.triggered_id == "source" else wanted and wanted[0]
        if not isinstance(source, str) or source not in titles:
            source = next(reversed(session.documents), SERVED if SERVED in titles else FIRST_SAMPLE)
        document = sessions.open(source)
        session.documents[source] = session.documents.pop(source)
        analysis = document.analysis
        return (
            options(dict(zip(titles, unique_names(titles.values()), strict=True))),
            source,
            {"source": source, "graph": document.key},
            analysis.my_groups.revision,
            _overall(analysis),
        )

    clientside(app, "lastSource", Output("wanted", "data"), Input("open", "id"), at_start=True)
    outputs = (Output("theme", "data"), Output("switch-theme", "children"))
    inputs = (Input("switch-theme", "n_clicks"), State("theme", "data"))
    clientside(app, "switchTheme", *outputs, *inputs, at_start=True)


def _overall(analysis: Analysis) -> list[html.Div]:
    dataset, split, whole = analysis.dataset, analysis.split, analysis.whole
    figures = {"rows": f"{dataset.size:,}"}
    if whole and whole.sampling:
        figures = {"all rows": f"{whole.size:,}", "sample": f"{dataset.table_size:,}"}
    if left_out := dataset.table_size - dataset.size:
        figures["left out"] = f"{left_out:,}"
    figures |= {"held out": f"{split.held_out.sum():,}", **dataset.outcome.summary()}
    return [html.Div([html.Dt(name), html.Dd(value)]) for name, value in figures.items()]
