"""Build the Dash app from its panels and dialogs."""

import os
from importlib.resources import files

from dash import Dash, dcc, html

from fifa_dash._utils import limits
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import backups
from fifa_dash.dashboard.client import error_handler
from fifa_dash.dashboard.dialogs import (
    conditions,
    export,
    graph_settings,
    naming,
    progress,
    setup,
    upload,
)
from fifa_dash.dashboard.files import downloads, temporary
from fifa_dash.dashboard.middleware import StripPrefix, checked_prefix, guard
from fifa_dash.dashboard.panels import comparison, dock, findings, graph, header, selection
from fifa_dash.dashboard.state import Sessions
from fifa_dash.dashboard.widgets import data

PANELS = (header, findings, graph, selection, comparison, dock)
DIALOGS = (upload, setup, naming, conditions, graph_settings, export, progress)
#: The browser's state that several panels share. assets/ reads and sets these stores too.
STORES = ("wanted", "view", "selection", "edition", "command", "stale", "theme")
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
    """Return the dashboard as a Dash app, opened on `analysis` or else on a sample.

    Only local requests are served, unless `token` or FIFA_DASH_TOKEN is set. Each user works on a
    copy of the analysis, or on the analysis itself if `is_linked`. Behind a reverse proxy, give
    the proxy's path as `prefix`, or set FIFA_DASH_PREFIX.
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
        on_error=error_handler("failure"),
        add_log_handler=False,
        prevent_initial_callbacks=True,
        suppress_callback_exceptions=True,
    )
    # Environment variables could otherwise switch these development tools on.
    tools = ("ui", "props_check", "serve_dev_bundles", "hot_reload", "prune_errors")
    app.enable_dev_tools(False, **{f"dev_tools_{name}": False for name in tools})
    app.server.config.update(DEBUG=False, MAX_CONTENT_LENGTH=limits.FILE.most)
    app.server.wsgi_app = StripPrefix(app.server.wsgi_app, prefix)
    guard(app.server, token, prefix, may_be_framed=is_linked)
    temporary.sweep()
    backups.sweep()
    sessions = Sessions(app.server, analysis, is_linked=is_linked, is_shared=bool(token))
    dismiss = html.Button("Dismiss", className="plain", **data(clears="failure"))
    side = html.Section([selection.layout(), comparison.layout()], className="panel side")
    page = [
        *map(dcc.Store, STORES),
        dcc.Interval(id="link", interval=500, max_intervals=int(is_linked)),
        header.layout(),
        html.Div(html.P(id="backup-failure", role="alert"), className="failure"),
        html.Div([html.P(id="failure", role="alert"), dismiss], className="failure"),
        html.Main([findings.layout(), graph.layout(), side, dock.layout()], disable_n_clicks=True),
        *(each.layout() for each in DIALOGS),
    ]
    app.layout = html.Div(page, className="page")
    for part in (*PANELS, *DIALOGS, downloads):
        part.register(app, sessions)
    return app
