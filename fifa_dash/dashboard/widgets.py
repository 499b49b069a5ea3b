"""Components and callback wiring that several panels share."""

import re
from typing import Any
from urllib.parse import quote

import dash_cytoscape as cyto
import numpy as np
from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from fifa_dash._utils.errors import InputError
from fifa_dash.io.typed_numbers import parse_entry
from fifa_dash.render.figures.colouring import Legend


def field(label: str, control: Any, about: str = "", **settings: Any) -> html.Div:
    parts = [html.Label(label, htmlFor=control.id), control]
    return html.Div([*parts, html.Small(about)] if about else parts, className="field", **settings)


def dropdown(id: str, label: str, about: str = "", **settings: Any) -> html.Div:
    """Return a dropdown in a labelled group, since Dash labels it with its value alone."""
    control = dcc.Dropdown(id=id, **{"clearable": False, "placeholder": "Choose", **settings})
    return field(label, control, about, role="group", title=label)


def entry(id: str, label: str, about: str, size: str = "", **settings: Any) -> html.Div:
    """Return a short text field for a tab's toolbar."""
    control = dcc.Input(id=id, value="", className=f"entry {size}", **settings)
    return field(label, control, title=about)


def entries(*ids: str) -> list[Input | State]:
    """Return wiring that fires on Enter or blur, but not when a callback sets the values."""
    endings = [Input(id, event) for id in ids for event in ("n_submit", "n_blur")]
    return [*endings, *(State(id, "value") for id in ids)]


def options(labels: dict[Any, str]) -> list[Any]:
    """Return options as a list, since a browser sorts an object's keys if they look numeric."""
    return [{"value": value, "label": label} for value, label in labels.items()]


def switch(id: str, label: str, choices: dict[str, str], **settings: Any) -> html.Div:
    settings = {"value": next(iter(choices)), **settings}
    radios = dcc.RadioItems(options(choices), id=id, inline=True, className="switch", **settings)
    return html.Div(radios, role="group", title=label, **aria(label=label))


def button(id: str, text: str, *, is_main: bool = False, **settings: Any) -> html.Button:
    return html.Button(text, id=id, className="main" if is_main else "plain", **settings)


def close_button(label: str, **settings: Any) -> html.Button:
    return html.Button("\u00d7", className="close", **aria(label=label), **settings)


def upload_button(purpose: str, text: str, about: str) -> list[html.Button | dcc.Store]:
    """Return a tab's file chooser, and the store that assets/upload.js sets after the upload."""
    chooser = button(f"{purpose}-file", text, title=about, **data(chooses=purpose))
    return [chooser, dcc.Store(f"to-{purpose}")]


def dialog(id: str, title: str, body: list[Any], actions: list[Any], kind: str = "") -> html.Dialog:
    close = close_button("Close", **data(closes=id))
    parts = [
        html.Div([html.H2(title, id=f"{id}-title"), close], className="bar"),
        html.Div(body, className="body"),
        html.Div([html.P(id=f"{id}-alert", role="alert"), *actions], className="actions"),
    ]
    labelled = aria(labelledby=f"{id}-title")
    return html.Dialog(parts, id=id, className=kind, disable_n_clicks=True, **labelled)


def plot(id: str | dict[str, str], figure: Any = None) -> dcc.Graph:
    config: Any = {"displayModeBar": False, "doubleClick": False, "showTips": False}
    drawn = {} if figure is None else {"figure": figure}
    return dcc.Graph(id=id, config=config, responsive=True, style={"height": None}, **drawn)


def network(id: str, **settings: Any) -> cyto.Cytoscape:
    """Return a graph that fills its parent, and whose nodes Cytoscape neither drags nor selects."""
    style = {"position": "absolute", "inset": 0}
    return cyto.Cytoscape(id=id, style=style, autoungrabify=True, autounselectify=True, **settings)


def register_brush(app: Dash, id: str | dict[str, Any], function: str = "setByBrush") -> None:
    """Pass a brush or a click in the plot to a clientside function that changes the selection."""
    wiring = (Input(id, "selectedData"), Input(id, "clickData"), State(id, "figure"))
    clientside(app, function, *wiring)


def parse_number(
    text: str | None, decimal: str | None, what: str, least: float = 0, most: float = np.inf
) -> float | None:
    """Parse a text field with the table's decimal mark. A number input would drop typos unseen."""
    if not (text := (text or "").strip()):
        return None
    if not least <= (number := parse_entry(text, decimal)) <= most:
        span = f"from {least} to {most}" if most < np.inf else f"of {least} or more"
        raise InputError(f"{what} must be a number {span}; got {text!r}.")
    return number


def badge(status: str) -> html.Span:
    return html.Span(status.capitalize(), className=f"badge {status.replace(' ', '-')}")


def rule(text: str, **settings: Any) -> html.Span:
    """Return a rule whose lines break between conditions rather than inside one."""
    parts = [each for part in re.split(" (?=and )", text) for each in (html.Span(part), " ")]
    return html.Span(parts[:-1], className="rule", **settings)


def empty(*lines: str) -> html.Div:
    return html.Div([html.P(line) for line in lines], className="empty")


def legend(shown: Legend) -> list[Component]:
    title = html.Div(shown.title, className="title")
    if shown.is_gradient:
        gradient = {"background": f"linear-gradient(to right, {', '.join(shown.scale)})"}
        labels = html.Div([html.Span(label) for label in shown.labels], className="ticks")
        return [title, html.Div(style=gradient, className="gradient"), labels]
    swatches = [
        html.Span([html.I(style={"background": colour}), label])
        for colour, label in zip(shown.scale, shown.labels, strict=True)
    ]
    return [title, html.Div(swatches, className="swatches")]


def svg_url(svg: str) -> str:
    return "data:image/svg+xml," + quote(svg, safe=" /=:")


def clientside(
    app: Dash, name: str, *wiring: Input | Output | State, at_start: bool = False
) -> None:
    """Register the function `fifa.<name>` in assets/ as a clientside callback."""
    function = ClientsideFunction("fifa", name)
    app.clientside_callback(function, *wiring, prevent_initial_call=not at_start)


def data(**values: str) -> dict[str, Any]:
    """Return data-* attributes, by which the scripts in assets/ handle clicks."""
    return {f"data-{name}": value for name, value in values.items()}


def aria(**values: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in values.items()}
