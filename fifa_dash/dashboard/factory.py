"""Put the panels together."""

import logging
import os
from importlib.resources import files

from dash import Dash, dcc, html, set_props

from fifa_dash.analysis import Analysis
from fifa_dash.dashboard import comparison, findings, graph, header, selection
from fifa_dash.dashboard.guard import guard
from fifa_dash.dashboard.state import Workspace
from fifa_dash.errors import InputError

PANELS = (header, findings, graph, selection, comparison)
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title>{%css%}<link rel="icon" href="assets/logo.svg"></head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(
    analysis: Analysis | None = None, *, title: str = "", token: str | None = None
) -> Dash:
    """The dashboard for `analysis`, or else for the samples.

    It answers this machine only, unless it has a `token` or FIFA_DASH_TOKEN is set.
    """
    app = Dash(
        __name__,
        assets_folder=str(files("fifa_dash.assets")),
        title="FiFa Dash",
        update_title=None,
        index_string=PAGE,
        on_error=_show_failure,
        add_log_handler=False,
    )
    guard(app.server, token or os.environ.get("FIFA_DASH_TOKEN"))
    workspace = Workspace(app.server, analysis, title)
    app.layout = html.Div(
        [
            dcc.Store("selection"),
            header.layout(workspace),
            html.Div(id="failure", role="alert"),
            html.Main(
                [
                    findings.layout(workspace),
                    graph.layout(),
                    html.Section([selection.layout(), comparison.layout()], className="panel"),
                ]
            ),
        ],
        className="page",
    )
    for panel in PANELS:
        panel.register(app, workspace)
    return app


def _show_failure(error: Exception) -> None:
    """The style sheet dims the panels while this shows, so that none looks current."""
    if isinstance(error, InputError):
        message = str(error)
    else:
        logging.getLogger(__name__).error("A panel failed", exc_info=error)
        message = "A panel could not be updated. The terminal shows why; reload to go on."
    set_props("failure", {"children": message})
