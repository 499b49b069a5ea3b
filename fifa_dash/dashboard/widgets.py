"""Small pieces that several panels use."""

import re
from typing import Any

from dash import dcc, html


def dropdown(id: str, label: str, **settings: Any) -> html.Div:
    return html.Div(
        [html.Label(label, htmlFor=id), dcc.Dropdown(id=id, clearable=False, **settings)],
        className="field",
    )


def switch(id: str, choices: dict[str, str], **settings: Any) -> dcc.RadioItems:
    settings = {"value": next(iter(choices)), **settings}
    return dcc.RadioItems(choices, id=id, inline=True, className="switch", **settings)


def badge(status: str) -> html.Span:
    return html.Span(status.capitalize(), className=f"badge {status.replace(' ', '-')}")


def rule(text: str, **settings: Any) -> html.Span:
    """Lines break between conditions rather than inside one."""
    parts = [each for part in re.split(" (?=and )", text) for each in (html.Span(part), " ")]
    return html.Span(parts[:-1], className="rule", **settings)


def empty(*lines: str) -> html.Div:
    return html.Div([html.P(line) for line in lines], className="empty")


def data(**values: str) -> dict[str, Any]:
    """Attributes for assets/selection.js, which answers clicks on the elements that have them."""
    return {f"data-{name}": value for name, value in values.items()}
