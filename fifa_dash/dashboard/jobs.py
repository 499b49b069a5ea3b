"""Run long work in a thread, and poll it from the browser.

Dash's own background callbacks fork, which deadlocks once the server has used OpenMP.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, wait
from typing import Any, Generic, TypeVar

from dash import Input, ctx, dcc, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard.widgets import aria, button

T = TypeVar("T")
#: Jobs run one at a time, which is faster than running two at once.
JOB_LOCK = threading.Lock()
#: How long a request waits for a job, so that a quick job needs no second request.
WAIT_SECONDS = 0.25


class Job(Generic[T]):
    """A thread that runs `work`. Cancelling stops it when it next reports its progress."""

    def __init__(self, work: Callable[[Progress], T], stages: Sequence[str] = ()) -> None:
        self.stage, self.is_cancelled = "Waiting for other work to end", False
        self._stages = stages
        self._future: Future[T] = Future()
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    @property
    def share(self) -> float | None:
        """The fraction of the work that is done, if the stages are known."""
        stages = self._stages
        return (stages.index(self.stage) + 0.5) / len(stages) if self.stage in stages else None

    def has_result(self) -> bool:
        """Wait briefly for the result. A job that is cancelled, even meanwhile, has none."""
        return (
            not self.is_cancelled
            and bool(wait([self._future], WAIT_SECONDS).done)
            and not self.is_cancelled
        )

    def result(self) -> T:
        return self._future.result()

    def cancel(self) -> None:
        self.is_cancelled = True

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            with JOB_LOCK:
                self._report("Working")
                self._future.set_result(work(self._report))
        except Exception as error:
            self._future.set_exception(error)

    def _report(self, stage: str) -> None:
        if self.is_cancelled:
            raise CancelledError
        self.stage = stage


#: Jobs by the name of their pane, and then by the `repr` of their key.
JobTable = dict[str, dict[str, Job[Any]]]


def progress_bar(name: str, label: str) -> list[Any]:
    """Return a job's status line and progress bar, and the timer that triggers `poll`."""
    return [
        html.P(id=f"{name}-stage", role="status"),
        html.Progress(id=f"{name}-progress", **aria(label=label)),
        dcc.Interval(id=f"{name}-timer", interval=30, n_intervals=0, max_intervals=0),
    ]


def poll(name: str, job: Job[Any]) -> bool:
    """Return whether the job has its result. If not, show its progress and poll again."""
    if job.has_result():
        return True
    if not job.is_cancelled:
        schedule_tick(f"{name}-timer")
    show_stage(name, job)
    return False


def schedule_tick(timer: str) -> None:
    """Allow one more tick. With a free-running timer, Dash would drop responses that come late."""
    set_props(timer, {"max_intervals": (ctx.inputs[f"{timer}.n_intervals"] or 0) + 1})


def show_stage(name: str, job: Job[Any]) -> None:
    stage, share = ("That was cancelled.", 0) if job.is_cancelled else (job.stage, job.share)
    set_props(f"{name}-stage", {"children": stage})
    set_props(f"{name}-progress", {"value": None if share is None else str(share)})


def overlay(name: str, what: str) -> html.Div:
    """Return the progress overlay of a pane. The rest of the page stays usable."""
    parts = [*progress_bar(name, f"Progress of {what}"), button(f"toggle-{name}", "Cancel")]
    return html.Div(parts, id=f"{name}-waiting", className="waiting", hidden=True)


def hide_overlay(name: str) -> None:
    set_props(f"{name}-waiting", {"hidden": True})


def polling_inputs(name: str) -> list[Input]:
    """Return the inputs that a callback needs in order to call `start_or_poll`."""
    return [Input(f"{name}-timer", "n_intervals"), Input(f"toggle-{name}", "n_clicks")]


def start_or_poll(
    table: JobTable, name: str, key: Any, work: Callable[[Progress], T], stages: Sequence[str] = ()
) -> Job[T] | None:
    """Return the job for `key` once it has ended. Until then, show the overlay and return None."""
    jobs, fired = table.setdefault(name, {}), set(ctx.triggered_prop_ids)
    # A tick cancels nothing, or two pages that want different keys would starve each other.
    if fired != {f"{name}-timer.n_intervals"}:
        cancel_others(table, name, key)
    job, is_pressed = jobs.get(repr(key)), f"toggle-{name}.n_clicks" in fired
    if job is None or (is_pressed and job.is_cancelled):
        job = jobs[repr(key)] = Job(work, stages)
    elif is_pressed:
        job.cancel()
    if poll(name, job):
        hide_overlay(name)
        return job
    set_props(f"{name}-waiting", {"hidden": False})
    set_props(f"toggle-{name}", {"children": "Start again" if job.is_cancelled else "Cancel"})
    return None


def cancel_others(table: JobTable, name: str, key: Any) -> None:
    jobs = table.get(name, {})
    for other in jobs.keys() - {repr(key)}:
        if superseded := jobs.pop(other, None):
            superseded.cancel()
