"""Long work that a tab waits for by itself, while the rest of the page stays in use."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dash import Input, ctx, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.jobs import Job
from fifa_dash.dashboard.opened import Opened
from fifa_dash.dashboard.widgets import aria, button, timer

T = TypeVar("T")


def layout(name: str, what: str) -> html.Div:
    parts = [
        html.P(id=f"{name}-stage", role="status"),
        html.Progress(id=f"{name}-progress", **aria(label=f"Progress of {what}")),
        button(f"toggle-{name}", "Cancel"),
        timer(f"{name}-timer"),
    ]
    return html.Div(parts, id=f"{name}-waiting", className="waiting", hidden=True)


def inputs(name: str) -> list[Input]:
    """The callback that calls `finished` must have these among its inputs."""
    return [Input(f"{name}-timer", "n_intervals"), Input(f"toggle-{name}", "n_clicks")]


def finished(
    opened: Opened, name: str, key: Any, work: Callable[[Progress], T], stages: Sequence[str] = ()
) -> Job[T] | None:
    """The job for `key`, once it has ended. Until then the tab shows how far it has come."""
    jobs, fired = opened.jobs.setdefault(name, {}), set(ctx.triggered_prop_ids)
    # A mere tick stops nothing, or two pages that want different things would never get them.
    if fired != {f"{name}-timer.n_intervals"}:
        drop_others(opened, name, key)
    key = repr(key)
    job, is_pressed = jobs.get(key), f"toggle-{name}.n_clicks" in fired
    if job is None or (is_pressed and job.is_cancelled):
        job = jobs[key] = Job(work, stages)
    elif is_pressed:
        job.cancel()
    is_done = job.has_result()
    if not (is_done or job.is_cancelled):
        remote.poll_again(f"{name}-timer", ctx.inputs[f"{name}-timer.n_intervals"])
    show(name, None if is_done else job)
    return job if is_done else None


def drop_others(opened: Opened, name: str, key: Any) -> None:
    jobs = opened.jobs.get(name, {})
    for other in jobs.keys() - {repr(key)}:
        if overtaken := jobs.pop(other, None):
            overtaken.cancel()


def show(name: str, job: Job[Any] | None) -> None:
    set_props(f"{name}-waiting", {"hidden": job is None})
    if job:
        share = 0 if job.is_cancelled else job.share
        set_props(
            f"{name}-stage", {"children": "That was cancelled." if job.is_cancelled else job.stage}
        )
        set_props(f"{name}-progress", {"value": None if share is None else str(share)})
        set_props(f"toggle-{name}", {"children": "Start again" if job.is_cancelled else "Cancel"})
