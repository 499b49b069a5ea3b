"""What a callback can make the page do, besides filling its own outputs."""

import logging
import secrets
import time
from collections.abc import Callable
from typing import Any

from dash import ctx, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.limits import OUT_OF_MEMORY
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.opened import Opened, Step
from fifa_dash.dashboard.workspace import StaleError, Workspace

#: The library's remedies name its keywords and flags. On the screen, each of these has a control.
_REMEDIES = {
    "category": "Choose a Category, such as grade.",
    "dayfirst": "Choose the order of the dates.",
    "decimal": "Choose the decimal mark.",
    "embeddings": "Open the table together with its embeddings.",
    "event": "Choose their column under Events.",
    "granularity": "",
    "images": "Open the table together with its images.",
    "inputs": "Make some of them context under Set-up.",
    "join_on": "Choose the id column of each file.",
    "layers": "Open the model without an array of activations.",
    "prediction": "Choose the column of predictions under Set-up.",
    "probabilities": "Choose their columns under Set-up.",
    "sheet": "Choose one with a table.",
    "table": "",
    "target": "Choose the model's errors.",
    "task": "Choose another task under Set-up.",
    "truth": "Choose its column under Set-up.",
}


def on_screen(error: InputError) -> str:
    if error.remedy and error.option in _REMEDIES:
        return f"{error.cause} {_REMEDIES[error.option]}".strip()
    return str(error)


def telling(alert: str) -> Callable[[Exception], None]:
    """An error handler that shows the message in the element `alert`."""

    def tell(error: Exception) -> None:
        if alert == "failure":
            # For assets/failures.js, which marks the panels that were waiting for this answer.
            ctx.response.set_header("X-Failed", "1")
        if isinstance(error, StaleError) and alert == "failure":
            # A panel may be late for a graph that its page has left. Only the page can tell.
            set_props("stale", {"data": {"graph": error.graph, "message": str(error)}})
            return
        message = "That failed unexpectedly. The terminal shows why."
        if isinstance(error, InputError):
            message = on_screen(error)
        elif isinstance(error, MemoryError):
            message = OUT_OF_MEMORY
        else:
            logging.getLogger(__name__).error("A callback failed", exc_info=error)
        set_props(alert, {"children": message})

    return tell


def show_dialog(name: str, is_open: bool = True) -> None:
    """assets/page.js watches this attribute, which must change even if the state does not."""
    set_props(name, {"data-state": f"{'open' if is_open else 'closed'} {time.time_ns()}"})
    set_props(f"{name}-alert", {"children": None})


def show_analysis(workspace: Workspace, analysis: Analysis, source: str | None = None) -> str:
    """In place of what is open as `source`, or else as a new source."""
    source = source or secrets.token_hex(6)
    workspace.user.add(source, analysis)
    set_props("wanted", {"data": [source, time.time_ns()]})
    return source


def select(steps: list[Step] | None, **flags: bool) -> None:
    """None keeps the steps, and has the panels look at them again."""
    set_props("command", {"data": {"steps": steps, "at": time.time(), **flags}})


def select_rows(opened: Opened, rows: Any) -> None:
    """Positions that were picked with the errors in view, and so get no verdict."""
    select(opened.steps_to(opened.analysis.select(rows, judge=False)))


def groups_changed(opened: Opened, steps: list[Step] | None, **flags: bool) -> None:
    set_props("edition", {"data": opened.analysis.my_groups.edition})
    select(steps, **flags)
