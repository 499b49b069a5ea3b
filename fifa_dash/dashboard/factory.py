"""Put the panels together."""

import os
from importlib.resources import files

from dash import Dash, dcc, html

from fifa_dash._utils import limits
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import backups, downloads, link, scratch
from fifa_dash.dashboard.dialogs import (
    conditions,
    export,
    graph_settings,
    naming,
    progress,
    setup,
    upload,
)
from fifa_dash.dashboard.guard import guard
from fifa_dash.dashboard.panels import (
    comparison,
    dock,
    findings,
    graph,
    header,
    my_groups,
    selection,
)
from fifa_dash.dashboard.proxy import WithoutPrefix, checked_prefix
from fifa_dash.dashboard.remote import telling
from fifa_dash.dashboard.widgets import data
from fifa_dash.dashboard.workspace import Workspace

PANELS = (header, findings, my_groups, graph, selection, comparison, dock, link)
DIALOGS = (upload, setup, naming, conditions, graph_settings, export, progress)
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<base href="{prefix}">{%metas%}<title>{%title%}</title>{%css%}
<link rel="icon" href="assets/logo.svg">
</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(
    analysis: Analysis | None = None,
    *,
    token: str | None = None,
    prefix: str | None = None,
    is_linked: bool = False,
) -> Dash:
    """The dashboard, opened on `analysis` or else on a sample.

    It answers this machine only, unless it has a `token` or FIFA_DASH_TOKEN is set. Each user
    works on a copy of the analysis, unless the dashboard `is_linked` to it. Behind a proxy, give
    its path `prefix`, or set FIFA_DASH_PREFIX.
    """
    token = token or os.environ.get("FIFA_DASH_TOKEN")
    prefix = checked_prefix(prefix or os.environ.get("FIFA_DASH_PREFIX"))
    app = Dash(
        __name__,
        assets_folder=str(files("fifa_dash.assets")),
        title="FiFa Dash",
        update_title=None,
        index_string=PAGE.replace("{prefix}", prefix),
        routes_pathname_prefix="/",
        requests_pathname_prefix=prefix,
        on_error=telling("failure"),
        add_log_handler=False,
        prevent_initial_callbacks=True,
        suppress_callback_exceptions=True,
    )
    # Each of these can also be switched on from the environment.
    tools = ("ui", "props_check", "serve_dev_bundles", "hot_reload", "prune_errors")
    app.enable_dev_tools(False, **{f"dev_tools_{name}": False for name in tools})
    app.server.config.update(DEBUG=False, MAX_CONTENT_LENGTH=limits.FILE.most)
    app.server.wsgi_app = WithoutPrefix(app.server.wsgi_app, prefix)
    guard(app.server, token, prefix, may_be_framed=is_linked)
    scratch.sweep()
    backups.sweep()
    workspace = Workspace(app.server, analysis, is_linked=is_linked, is_shared=bool(token))
    dismiss = html.Button("Dismiss", className="plain", **data(clears="failure"))
    app.layout = html.Div(
        [
            *map(
                dcc.Store, ("wanted", "view", "selection", "edition", "command", "stale", "theme")
            ),
            link.layout(workspace),
            header.layout(),
            html.Div(html.P(id="backup-failure", role="alert"), className="failure"),
            html.Div([html.P(id="failure", role="alert"), dismiss], className="failure"),
            html.Main(
                [
                    findings.layout(my_groups.layout()),
                    graph.layout(),
                    html.Section([selection.layout(), comparison.layout()], className="panel side"),
                    dock.layout(),
                ],
                disable_n_clicks=True,
            ),
            *(each.layout() for each in DIALOGS),
        ],
        className="page",
    )
    for part in (*PANELS, *DIALOGS, downloads):
        part.register(app, workspace)
    return app
