"""A file is written by a job, and then fetched from the route here."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dash import Dash, Input, set_props
from flask import abort, send_file
from flask.typing import ResponseReturnValue

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.browser_tabs import MOST_TABS, tab_name
from fifa_dash.dashboard.dialogs import progress
from fifa_dash.dashboard.scratch import Folder
from fifa_dash.dashboard.widgets import in_browser
from fifa_dash.dashboard.workspace import Workspace


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.get("/download")
    def send() -> ResponseReturnValue:
        try:
            downloads = workspace.user.downloads
            _, file = downloads.get(tab_name() or next(reversed(downloads), "")) or abort(404)
        except InputError:
            abort(404)
        response = send_file(file, as_attachment=True, conditional=False, etag=False)
        response.cache_control.no_store = True
        return response

    in_browser(app, "download", Input("download", "data"))


def offer(
    workspace: Workspace,
    name: str,
    ending: str,
    writer: Callable[[Path, Progress], Any],
    *,
    alert: str = "failure",
    note: str | None = None,
) -> None:
    """The element `note` gets the sentences that the writer returns."""

    def work(announce: Progress) -> Callable[[], None]:
        folder = Folder()
        stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:60] or "analysis"
        sentences = writer(file := folder.path / f"{stem}{ending}", announce)

        def finish() -> None:
            downloads = workspace.user.downloads
            downloads.pop(tab_name(), None)
            downloads[tab_name()] = (folder, file)
            if len(downloads) > MOST_TABS:
                del downloads[next(iter(downloads))]
            remote.show_dialog("export", False)
            if note:
                set_props(note, {"children": f"{file.name}: {' '.join(sentences)}"})
            set_props("download", {"data": time.time()})

        return finish

    progress.start(workspace, "Writing the file", work, alert)


def stem_of(title: str) -> str:
    return re.sub(r"(\.[a-zA-Z]{2,7})+(?= \(|$)", "", title.split(" + ")[0])[:36]
