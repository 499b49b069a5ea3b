"""The wait for a job. The old view stays behind it, dimmed, until the new one is ready."""

import time
from collections.abc import Callable, Sequence

from dash import Dash, Input, State, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import remote, waiting
from fifa_dash.dashboard.jobs import Job
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.widgets import button, dialog
from fifa_dash.dashboard.workspace import Task, Workspace

Work = Callable[[Progress], Callable[[], None]]


def start(
    workspace: Workspace, title: str, work: Work, alert: str, stages: Sequence[str] = ()
) -> None:
    """What `work` returns is called once it has ended, unless the user has cancelled."""
    user = workspace.user
    if user.task:
        user.task.job.cancel()
    user.task = Task(title, Job(work, stages), alert)
    set_props(alert, {"children": None})
    _show(user.task)
    waiting.show_stage("job", user.task.job)
    now = time.time_ns() // 1_000
    set_props("job-timer", {"n_intervals": now, "max_intervals": now})


def layout() -> html.Dialog:
    body = waiting.indicator("job", "Progress")
    return dialog("progress", "", body, [button("cancel-job", "Cancel")])


def register(app: Dash, workspace: Workspace) -> None:
    # At the start too, since a reload must not lose a job.
    @app.callback(
        Input("job-timer", "n_intervals"), State("view", "data"), prevent_initial_call=False
    )
    def follow(ticks: int, view: View | None) -> None:
        user = workspace.user
        if (task := user.task) is None:
            remote.show_dialog("progress", False)
        elif not waiting.poll("job", task.job):
            if user.task is task:
                _show(task)
        elif user.task is task:
            user.task = None
            _end(workspace, view)
            try:
                task.job.result()()
            except Exception as error:
                remote.telling(task.alert if ticks else "failure")(error)

    @app.callback(Input("cancel-job", "n_clicks"), State("view", "data"))
    def cancel(clicks: int, view: View | None) -> None:
        user = workspace.user
        if task := user.task:
            user.task = None
            task.job.cancel()
        _end(workspace, view)


def _show(task: Task) -> None:
    set_props("progress-title", {"children": task.title})
    remote.show_dialog("progress")


def _end(workspace: Workspace, view: View | None) -> None:
    remote.show_dialog("progress", False)
    # The switch moved when it was pressed, and must go back if nothing came of that.
    if view and (opened := workspace.user.opened.get(view["source"])):
        set_props("detail", {"value": opened.analysis.detail})
