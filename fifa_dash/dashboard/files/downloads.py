"""Downloads. A job writes the file, and the browser then fetches it from /download."""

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
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs.progress import run_modal
from fifa_dash.dashboard.files.temporary import TempFolder
from fifa_dash.dashboard.state import MOST_TABS, Sessions, tab_id
from fifa_dash.dashboard.widgets import clientside


def register(app: Dash, sessions: Sessions) -> None:
    @app.server.get("/download")
    def send() -> ResponseReturnValue:
        try:
            downloads = sessions.current.downloads
            _, file = downloads.get(tab_id() or next(reversed(downloads), "")) or abort(404)
        except InputError:
            abort(404)
        response = send_file(file, as_attachment=True, conditional=False, etag=False)
        response.cache_control.no_store = True
        return response

    clientside(app, "download", Input("download", "data"))


def start_download(
    sessions: Sessions,
    title: str,
    suffix: str,
    extension: str,
    writer: Callable[[Path, Progress], Any],
    *,
    alert: str = "failure",
    note: str | None = None,
) -> None:
    """Write and download a file that is named after a table's `title`, plus `suffix`.

    The sentences that `writer` returns are shown in the element with id `note`.
    """
    # A title lists the names of files, with their extensions.
    stem = re.sub(r"(\.[a-zA-Z]{2,7})+(?= \(|$)", "", title.split(" + ")[0])[:36]
    stem = re.sub(r"[^\w-]+", "_", stem + suffix).strip("_")[:60] or "analysis"

    def work(progress: Progress) -> tuple[TempFolder, Path, Any]:
        folder = TempFolder()
        file = folder.path / f"{stem}{extension}"
        return folder, file, writer(file, progress)

    def finish(written: tuple[TempFolder, Path, Any]) -> None:
        folder, file, sentences = written
        downloads = sessions.current.downloads
        downloads.pop(tab_id(), None)
        downloads[tab_id()] = (folder, file)
        if len(downloads) > MOST_TABS:
            del downloads[next(iter(downloads))]
        client.show_dialog("export", False)
        if note:
            set_props(note, {"children": f"{file.name}: {' '.join(sentences)}"})
        set_props("download", {"data": time.time()})

    run_modal(sessions, "Writing the file", work, finish, alert)
