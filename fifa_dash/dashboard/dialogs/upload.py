"""Open a file or a sample. assets/upload.js streams each file to the route here."""

import time
from collections.abc import Callable
from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from flask import request
from flask.typing import ResponseReturnValue

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.api import load
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.dialogs import progress, setup
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.opened import View, made_ready
from fifa_dash.dashboard.uploads import Upload
from fifa_dash.dashboard.widgets import aria, button, data, dialog
from fifa_dash.dashboard.workspace import SERVED, Workspace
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
    body = [
        html.Button(drop, className="drop", autoFocus=True, **data(chooses="new")),
        html.Div(
            sending,
            id="sending",
            hidden=True,
            **data(most=str(limits.FILE.most), refusal=limits.FILE.refusal("The file")),
        ),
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


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.post("/upload")
    def receive() -> ResponseReturnValue:
        try:
            user = workspace.user
            limits.FILE.check(request.content_length or 0, "The file")
            if request.args.get("first"):
                user.draft = Draft()
            user.draft.add(Upload.receive(request.args.get("name", ""), request.stream))
        except (InputError, OSError) as error:
            return getattr(error, "strerror", str(error)), 400, {"Content-Type": "text/plain"}
        return "", 204

    @app.callback(Input("open", "n_clicks"), State("view", "data"))
    def offer(clicks: int, view: View | None) -> None:
        set_props("closer", {"hidden": not view or view["source"] in {SERVED, *SAMPLES}})
        remote.show_dialog("upload")

    @app.callback(Input({"sample": ALL}, "n_clicks"))
    def open_sample(clicks: list[int]) -> None:
        pressed: Any = ctx.triggered_id
        set_props("wanted", {"data": [pressed["sample"], time.time()]})
        remote.show_dialog("upload", False)

    @app.callback(Input("closing", "submit_n_clicks"), State("view", "data"))
    def close_table(clicks: int, view: View) -> None:
        workspace.user.close(view["source"])
        set_props("wanted", {"data": [None, time.time()]})
        remote.show_dialog("upload", False)

    @app.callback(Input("uploaded", "data"), on_error=remote.telling("upload-alert"))
    def read(nonce: int) -> None:
        draft = workspace.user.draft
        if len(draft.saved) > 1:
            raise InputError("Open one saved analysis at a time.")
        if not (draft.tables or (draft.saved and not draft.extras)):
            raise InputError("Images, arrays and a model go with a table. Open them together.")
        known = workspace.user.known()

        def work(announce: Progress) -> Callable[[], None]:
            announce("Reading")
            saved = [load(upload.path) for upload in draft.saved]
            if draft.tables:
                draft.earlier = next(iter(saved), draft.earlier)
                draft.begin(known)
            else:
                made_ready(saved[0])

            def finish() -> None:
                remote.show_dialog("upload", False)
                if draft.tables:
                    setup.show_form(draft)
                else:
                    workspace.user.draft = Draft()
                    remote.show_analysis(workspace, saved[0])

            return finish

        progress.start(workspace, "Opening", work, "upload-alert")
