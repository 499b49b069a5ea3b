"""A table that is sent to a tab, to be checked or predicted, and is not opened as an analysis."""

from __future__ import annotations

from dash import dcc, html

from fifa_dash._utils.errors import InputError
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.extras import UploadedTable
from fifa_dash.dashboard.widgets import button, data
from fifa_dash.dashboard.workspace import Workspace


def chooser(purpose: str, text: str, about: str) -> list[html.Button | dcc.Store]:
    """assets/upload.js sets the store once the files have arrived."""
    return [
        button(f"{purpose}-file", text, title=about, **data(chooses=purpose)),
        dcc.Store(f"to-{purpose}"),
    ]


def arrived(workspace: Workspace) -> UploadedTable:
    draft, workspace.user.draft = workspace.user.draft, Draft()
    remote.show_dialog("upload", False)
    if len(draft.tables) != 1:
        raise InputError("Choose one table, with its images or arrays if it has any.")
    return UploadedTable(draft.tables[0], draft.extras)
