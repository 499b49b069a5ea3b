"""The progress dialog. The old view stays behind it, dimmed, until the job has ended."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from dash import Dash, Input, State, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import client, jobs
from fifa_dash.dashboard.jobs import Job
from fifa_dash.dashboard.state import ModalJob, Sessions, View
from fifa_dash.dashboard.widgets import button, dialog

T = TypeVar("T")


def run_modal(
    sessions: Sessions,
    title: str,
    work: Callable[[Progress], T],
    on_done: Callable[[T], object],
    alert: str,
    stages: Sequence[str] = (),
) -> None:
    """Run `work` behind the dialog. Unless it is cancelled, `on_done` then gets its result."""
    session = sessions.current
    if session.modal:
        session.modal.job.cancel()
    session.modal = ModalJob(title, Job(work, stages), on_done, alert)
    set_props(alert, {"children": None})
    _show(session.modal)
    jobs.show_stage("job", session.modal.job)
    now = time.time_ns() // 1_000
    set_props("job-timer", {"n_intervals": now, "max_intervals": now})


def layout() -> html.Dialog:
    body = jobs.progress_bar("job", "Progress")
    return dialog("progress", "", body, [button("cancel-job", "Cancel")])


def register(app: Dash, sessions: Sessions) -> None:
    # Also called on page load, so that a reload picks up a running job.
    @app.callback(
        Input("job-timer", "n_intervals"), State("view", "data"), prevent_initial_call=False
    )
    def follow(ticks: int, view: View | None) -> None:
        session = sessions.current
        if (modal := session.modal) is None:
            client.show_dialog("progress", False)
        elif not jobs.poll("job", modal.job):
            if session.modal is modal:
                _show(modal)
        elif session.modal is modal:
            session.modal = None
            _end(sessions, view)
            try:
                modal.on_done(modal.job.result())
            except Exception as error:
                client.error_handler(modal.alert if ticks else "failure")(error)

    @app.callback(Input("cancel-job", "n_clicks"), State("view", "data"))
    def cancel(clicks: int, view: View | None) -> None:
        session = sessions.current
        if modal := session.modal:
            session.modal = None
            modal.job.cancel()
        _end(sessions, view)


def _show(modal: ModalJob) -> None:
    set_props("progress-title", {"children": modal.title})
    client.show_dialog("progress")


def _end(sessions: Sessions, view: View | None) -> None:
    client.show_dialog("progress", False)
    # The Detail switch moves when clicked, and must move back if the rebuild did not finish.
    if view and (document := sessions.current.documents.get(view["source"])):
        set_props("detail", {"value": document.analysis.detail})
