"""What a callback can do to the page besides filling its outputs: errors, dialogs, selection."""

import logging
import secrets
import time
from collections.abc import Callable
from typing import Any

from dash import ctx, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.limits import OUT_OF_MEMORY
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.state import Document, Sessions, StaleError, Step

#: Property values, by component id.
Props = dict[str, dict[str, Any]]
#: The library's remedies name keywords and flags. These replace them, by `InputError.option`.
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


def error_message(error: InputError) -> str:
    """Return the error's message, with a remedy that names the dashboard's controls."""
    if error.remedy and error.option in _REMEDIES:
        return f"{error.cause} {_REMEDIES[error.option]}".strip()
    return str(error)


def error_handler(alert: str) -> Callable[[Exception], None]:
    """Return a callback error handler that shows the message in the element with id `alert`."""

    def handle(error: Exception) -> None:
        if alert == "failure":
            # assets/failures.js marks the panels that were waiting for this response.
            ctx.response.set_header("X-Failed", "1")
        if isinstance(error, StaleError) and alert == "failure":
            # The page may have moved on to another graph, so let the browser decide.
            set_props("stale", {"data": {"graph": error.graph, "message": str(error)}})
            return
        message = "That failed unexpectedly. The terminal shows why."
        if isinstance(error, InputError):
            message = error_message(error)
        elif isinstance(error, MemoryError):
            message = OUT_OF_MEMORY
        else:
            logging.getLogger(__name__).error("A callback failed", exc_info=error)
        set_props(alert, {"children": message})

    return handle


def update(props: Props) -> None:
    for id, values in props.items():
        set_props(id, values)


def show_dialog(name: str, is_open: bool = True) -> None:
    """Open or close a dialog. The time makes the attribute change, which assets/page.js watches."""
    set_props(name, {"data-state": f"{'open' if is_open else 'closed'} {time.time_ns()}"})
    set_props(f"{name}-alert", {"children": None})


def show_analysis(sessions: Sessions, analysis: Analysis, source: str | None = None) -> str:
    """Open the analysis in place of `source`, or else as a new source, and return its name."""
    source = source or secrets.token_hex(6)
    sessions.current.add(source, analysis)
    set_props("wanted", {"data": [source, time.time_ns()]})
    return source


def select(steps: list[Step] | None, **flags: bool) -> None:
    """Set the browser's selection. With None, the panels redraw the current one."""
    set_props("command", {"data": {"steps": steps, "at": time.time(), **flags}})


def select_rows(document: Document, rows: Any) -> None:
    """Select rows by position. They get no verdict, since their errors were in view."""
    select(document.steps_to(document.analysis.select(rows, judge=False)))


def groups_changed(document: Document, steps: list[Step] | None, **flags: bool) -> None:
    set_props("edition", {"data": document.analysis.my_groups.revision})
    select(steps, **flags)
