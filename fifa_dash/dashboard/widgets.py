"""Small pieces that several panels use."""

import re
from typing import Any
from urllib.parse import quote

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
    """Dash names a dropdown by its value alone, so a group around it carries the label."""
    control = dcc.Dropdown(id=id, **{"clearable": False, "placeholder": "Choose", **settings})
    return field(label, control, about, role="group", title=label)


def entry(id: str, label: str, about: str, size: str = "", **settings: Any) -> html.Div:
    """A short text among a tab's tools."""
    return field(
        label, dcc.Input(id=id, value="", className=f"entry {size}", **settings), title=about
    )


def entries(*ids: str) -> list[Input | State]:
    """Wiring that fires when the user leaves one of them, and not when it is filled in for them."""
    endings = [Input(id, event) for id in ids for event in ("n_submit", "n_blur")]
    return [*endings, *(State(id, "value") for id in ids)]


def options(labels: dict[Any, str]) -> list[Any]:
    """As a list, since a browser sorts the keys of a dict if they look like numbers."""
    return [{"value": value, "label": label} for value, label in labels.items()]


def switch(id: str, label: str, choices: dict[str, str], **settings: Any) -> html.Div:
    settings = {"value": next(iter(choices)), **settings}
    radios = dcc.RadioItems(options(choices), id=id, inline=True, className="switch", **settings)
    return html.Div(radios, role="group", title=label, **aria(label=label))


def button(id: str, text: str, *, is_main: bool = False, **settings: Any) -> html.Button:
    return html.Button(text, id=id, className="main" if is_main else "plain", **settings)


def dialog(id: str, title: str, body: list[Any], actions: list[Any], kind: str = "") -> html.Dialog:
    close = html.Button("\u00d7", className="close", **data(closes=id), **aria(label="Close"))
    return html.Dialog(
        [
            html.Div([html.H2(title, id=f"{id}-title"), close], className="bar"),
            html.Div(body, className="body"),
            html.Div([html.P(id=f"{id}-alert", role="alert"), *actions], className="actions"),
        ],
        id=id,
        className=kind,
        disable_n_clicks=True,
        **aria(labelledby=f"{id}-title"),
    )


def plot(id: str | dict[str, str], figure: Any = None) -> dcc.Graph:
    config: Any = {"displayModeBar": False, "doubleClick": False, "showTips": False}
    drawn = {} if figure is None else {"figure": figure}
    return dcc.Graph(id=id, config=config, responsive=True, style={"height": None}, **drawn)


def register_brush(app: Dash, id: str, how: str = "set") -> None:
    """A brush or a click in the plot sets the selection, or else narrows it."""
    wiring = (Input(id, "selectedData"), Input(id, "clickData"), State(id, "figure"))
    in_browser(app, "narrowByBrush" if how == "narrow" else "setByBrush", *wiring)


def number_in(
    text: str | None, decimal: str | None, what: str, least: float = 0, most: float = np.inf
) -> float | None:
    """By the table's `decimal` mark. A number field would drop a slip without a word."""
    if not (text := (text or "").strip()):
        return None
    if not least <= (number := parse_entry(text, decimal)) <= most:
        span = f"from {least} to {most}" if most < np.inf else f"of {least} or more"
        raise InputError(f"{what} must be a number {span}; got {text!r}.")
    return number


def badge(status: str) -> html.Span:
    return html.Span(status.capitalize(), className=f"badge {status.replace(' ', '-')}")


def rule(text: str, **settings: Any) -> html.Span:
    """Lines break between conditions rather than inside one."""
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


def svg_address(svg: str) -> str:
    return "data:image/svg+xml," + quote(svg, safe=" /=:")


def in_browser(
    app: Dash, name: str, *wiring: Input | Output | State, at_start: bool = False
) -> None:
    """Run the function of that name in assets/."""
    function = ClientsideFunction("fifa", name)
    app.clientside_callback(function, *wiring, prevent_initial_call=not at_start)


def data(**values: str) -> dict[str, Any]:
    """Attributes for the scripts in assets/, which answer clicks on the elements that have them."""
    return {f"data-{name}": value for name, value in values.items()}


def aria(**values: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in values.items()}
