"""Wait for a job: the one poller, behind the progress dialog and behind every tab."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dash import Input, ctx, dcc, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard.jobs import Job
from fifa_dash.dashboard.opened import Opened
from fifa_dash.dashboard.widgets import aria, button

T = TypeVar("T")


def indicator(name: str, label: str) -> list[Any]:
    """A job's stage and progress bar, and the timer on which `poll` is to be called."""
    return [
        html.P(id=f"{name}-stage", role="status"),
        html.Progress(id=f"{name}-progress", **aria(label=label)),
        dcc.Interval(id=f"{name}-timer", interval=30, n_intervals=0, max_intervals=0),
    ]


def poll(name: str, job: Job[Any]) -> bool:
    """Whether the job has its result. Until then the indicator shows how far it has come."""
    if job.has_result():
        return True
    if not job.is_cancelled:
        tick_again(f"{name}-timer")
    show_stage(name, job)
    return False


def tick_again(timer: str) -> None:
    """One tick per answer. With a free-running timer, Dash would drop answers that come late."""
    set_props(timer, {"max_intervals": (ctx.inputs[f"{timer}.n_intervals"] or 0) + 1})


def show_stage(name: str, job: Job[Any]) -> None:
    stage, share = ("That was cancelled.", 0) if job.is_cancelled else (job.stage, job.share)
    set_props(f"{name}-stage", {"children": stage})
    set_props(f"{name}-progress", {"value": None if share is None else str(share)})


def cover(name: str, what: str) -> html.Div:
    """What lies over a part of a tab while that waits. The rest of the page stays in use."""
    parts = [*indicator(name, f"Progress of {what}"), button(f"toggle-{name}", "Cancel")]
    return html.Div(parts, id=f"{name}-waiting", className="waiting", hidden=True)


def uncover(name: str) -> None:
    set_props(f"{name}-waiting", {"hidden": True})


def inputs(name: str) -> list[Input]:
    """The callback that calls `finished` must have these among its inputs."""
    return [Input(f"{name}-timer", "n_intervals"), Input(f"toggle-{name}", "n_clicks")]


def finished(
    opened: Opened, name: str, key: Any, work: Callable[[Progress], T], stages: Sequence[str] = ()
) -> Job[T] | None:
    """The job for `key`, once it has ended. Until then its `cover` is shown."""
    jobs, fired = opened.jobs.setdefault(name, {}), set(ctx.triggered_prop_ids)
    # A mere tick stops nothing, or two pages that want different things would never get them.
    if fired != {f"{name}-timer.n_intervals"}:
        drop_others(opened, name, key)
    job, is_pressed = jobs.get(repr(key)), f"toggle-{name}.n_clicks" in fired
    if job is None or (is_pressed and job.is_cancelled):
        job = jobs[repr(key)] = Job(work, stages)
    elif is_pressed:
        job.cancel()
    if poll(name, job):
        uncover(name)
        return job
    set_props(f"{name}-waiting", {"hidden": False})
    set_props(f"toggle-{name}", {"children": "Start again" if job.is_cancelled else "Cancel"})
    return None


def drop_others(opened: Opened, name: str, key: Any) -> None:
    jobs = opened.jobs.get(name, {})
    for other in jobs.keys() - {repr(key)}:
        if overtaken := jobs.pop(other, None):
            overtaken.cancel()
