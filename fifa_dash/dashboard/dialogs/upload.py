"""The Open dialog, and the /upload route, to which assets/upload.js streams each file."""

import time
from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from flask import request
from flask.typing import ResponseReturnValue

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.api import load
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs import setup
from fifa_dash.dashboard.dialogs.progress import run_modal
from fifa_dash.dashboard.files.draft import SetupDraft
from fifa_dash.dashboard.files.uploads import Upload, UploadedTable
from fifa_dash.dashboard.state import SERVED, Sessions, View, precompute
from fifa_dash.dashboard.widgets import aria, button, data, dialog
from fifa_dash.samples import SAMPLES


def layout() -> html.Dialog:
    drop = [
        html.Strong("Drop files here, or click to choose"),
        html.Span(
            "A table with the model's inputs, its predictions and the true values: CSV, "
            "Excel, Parquet or JSON Lines. Several files are joined on their id."
        ),
        html.Span(
            "For an image model, add a .zip or a .npy of the images, and the model as .onnx."
        ),
        html.Span(
            "A saved .fifa file opens as it was. With a new table, it lends that table its "
            "settings and named groups."
        ),
    ]
    samples = [
        html.Button([html.Strong(each.title), each.about], id={"sample": name}, className="card")
        for name, each in SAMPLES.items()
    ]
    sending = [
        html.Progress(id="upload-progress", **aria(label="Upload")),
        html.Button("Cancel", id="cancel-upload", className="plain"),
    ]
    limit = data(most=str(limits.FILE.most), refusal=limits.FILE.refusal("The file"))
    body = [
        html.Button(drop, className="drop", autoFocus=True, **data(chooses="new")),
        html.Div(sending, id="sending", hidden=True, **limit),
        html.H3("Or try a sample"),
        *samples,
        dcc.Store("uploaded"),
    ]
    close = dcc.ConfirmDialogProvider(
        button("close-table", "Close the open table"),
        id="closing",
        message="Close this table? Named groups that you have not saved are lost.",
    )
    return dialog("upload", "Open", body, [html.Div(close, id="closer")])


def register(app: Dash, sessions: Sessions) -> None:
    @app.server.post("/upload")
    def receive() -> ResponseReturnValue:
        try:
            session = sessions.current
            limits.FILE.check(request.content_length or 0, "The file")
            if request.args.get("first"):
                session.draft = SetupDraft()
            session.draft.add(Upload.receive(request.args.get("name", ""), request.stream))
        except (InputError, OSError) as error:
            return getattr(error, "strerror", str(error)), 400, {"Content-Type": "text/plain"}
        return "", 204

    @app.callback(Input("open", "n_clicks"), State("view", "data"))
    def offer(clicks: int, view: View | None) -> None:
        set_props("closer", {"hidden": not view or view["source"] in {SERVED, *SAMPLES}})
        client.show_dialog("upload")

    @app.callback(Input({"sample": ALL}, "n_clicks"))
    def open_sample(clicks: list[int]) -> None:
        pressed: Any = ctx.triggered_id
        set_props("wanted", {"data": [pressed["sample"], time.time()]})
        client.show_dialog("upload", False)

    @app.callback(Input("closing", "submit_n_clicks"), State("view", "data"))
    def close_table(clicks: int, view: View) -> None:
        sessions.current.close(view["source"])
        set_props("wanted", {"data": [None, time.time()]})
        client.show_dialog("upload", False)

    @app.callback(Input("uploaded", "data"), on_error=client.error_handler("upload-alert"))
    def read(nonce: int) -> None:
        draft = sessions.current.draft
        if len(draft.saved) > 1:
            raise InputError("Open one saved analysis at a time.")
        if not (draft.tables or (draft.saved and not draft.attachments)):
            raise InputError("Images, arrays and a model go with a table. Open them together.")
        known = sessions.current.earlier_analyses()

        def work(progress: Progress) -> list[Analysis]:
            progress("Reading")
            saved = [load(upload.path) for upload in draft.saved]
            if draft.tables:
                draft.earlier = next(iter(saved), draft.earlier)
                draft.read_uploads(known)
            else:
                precompute(saved[0])
            return saved

        def finish(saved: list[Analysis]) -> None:
            client.show_dialog("upload", False)
            if draft.tables:
                setup.show_form(draft)
            else:
                sessions.current.draft = SetupDraft()
                client.show_analysis(sessions, saved[0])

        run_modal(sessions, "Opening", work, finish, "upload-alert")


def take_upload(sessions: Sessions) -> UploadedTable:
    """Remove and return the table that was uploaded with a tab's `upload_button`."""
    draft, sessions.current.draft = sessions.current.draft, SetupDraft()
    client.show_dialog("upload", False)
    if len(draft.tables) != 1:
        raise InputError("Choose one table, with its images or arrays if it has any.")
    return UploadedTable(draft.tables[0], draft.attachments)
