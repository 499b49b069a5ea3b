"""The Mapper graph. The lasso, the hover card and the outlines' movement are in assets/."""

from typing import Any

import numpy as np
from dash import Dash, Input, Output, dcc, html, no_update

from fifa_dash._utils.formatting import count
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.state import Document, Sessions, View
from fifa_dash.dashboard.widgets import (
    aria,
    button,
    clientside,
    dropdown,
    legend,
    network,
    options,
    svg_url,
    switch,
)
from fifa_dash.render.figures import colouring
from fifa_dash.render.figures.colouring import Colouring
from fifa_dash.render.theme import GUIDE, LIGHT, PALETTES, Palette


def layout() -> html.Section:
    graph = network(
        "graph",
        layout={"name": "preset"},
        stylesheet=_styles(LIGHT),
        autoRefreshLayout=False,
        minZoom=0.1,
        maxZoom=8,
    )
    tools = [
        switch("tool", "Tool", {"lasso": "Lasso", "box": "Box", "pan": "Pan"}),
        button("fit", "Fit", title="Show the whole graph"),
        dropdown("colour-by", "Colour", value="error", options=["error"], maxHeight=280),
        button("start-drawer", "Settings", title="How the graph is built"),
    ]
    hint = "Shift adds, Alt subtracts, Esc clears, Ctrl-Z undoes."
    key = html.Div([html.P(id="graph-key"), html.P(hint)])
    parts = [
        dcc.Store("drawing"),
        dcc.Store("colours"),
        html.Div(tools, className="bar"),
        html.Div([html.Img(id="outlines", alt=""), graph], id="canvas"),
        html.Div([html.Div(id="legend", className="legend"), key], className="foot"),
    ]
    return html.Section(parts, className="panel", **aria(label="Graph"))


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("graph", "elements"),
        Output("drawing", "data"),
        Output("graph-key", "children"),
        Output("colour-by", "options"),
        Output("colour-by", "value"),
        Input("view", "data"),
    )
    def show_graph(view: View) -> tuple[Any, ...]:
        document = sessions.document(view)
        drawing, key = document.drawing, document.key
        edges = [
            {"data": {"id": f"{key}-{a}-{b}", "source": f"{key}-{a}", "target": f"{key}-{b}"}}
            for a, b in drawing.edges.tolist()
        ]
        return (
            [*_nodes(document), *edges],
            {**view, "first": document.initial_steps()},
            f"{count(len(drawing.radii), 'node')} of similar rows, sized by count.",
            _colour_choices(document.analysis),
            "error",
        )

    @app.callback(
        Output("graph", "stylesheet"),
        Output("outlines", "src"),
        Input("theme", "data"),
        Input("drawing", "data"),
    )
    def show_theme(theme: str, view: View | None) -> Any:
        if view is None:
            return no_update
        outlines = sessions.document(view).drawing.outlines(PALETTES[theme])
        return _styles(PALETTES[theme]), svg_url(outlines)

    @app.callback(
        Output("colours", "data"),
        Output("legend", "children"),
        Input("colour-by", "value"),
        Input("drawing", "data"),
        Input("theme", "data"),
    )
    def show_colours(choice: str, view: View | None, theme: str) -> Any:
        if view is None:
            return no_update
        chosen = _colouring(sessions.document(view).analysis, choice, PALETTES[theme])
        title = chosen.legend.title
        extra = [] if choice == "error" else [f"{title}: {each}" for each in chosen.values]
        colours = {"graph": view["graph"], "colours": chosen.colours, "lines": extra}
        return colours, legend(chosen.legend)

    clientside(app, "open", Input("drawing", "data"))
    clientside(app, "recolour", Input("colours", "data"))
    clientside(app, "useTool", Input("tool", "value"))
    clientside(app, "fit", Input("fit", "n_clicks"))


def _nodes(document: Document) -> list[dict[str, Any]]:
    """Return the nodes. Their ids are new for each graph, or Cytoscape would keep old positions."""
    graph, outcome = document.analysis.graph, document.analysis.dataset.outcome
    drawing = document.drawing
    held_out = graph.sizes - np.diff(graph.search_members.indptr)
    diameters, centres = (2 * drawing.radii).round(1).tolist(), drawing.centres.round(1).tolist()
    return [
        {
            "data": {
                "id": f"{document.key}-{index}",
                "index": index,
                "colour": GUIDE,
                "diameter": diameters[index],
                "ringed": diameters[index] + 2,
                "card": [
                    f"{count(graph.sizes[index], 'row')}, {held_out[index]:,} of them held out",
                    f"{outcome.error_name}: {outcome.show_error(error)}",
                ],
                **({"label": f" {drawing.labels[index]} "} if index in drawing.labels else {}),
            },
            "position": dict(zip("xy", centres[index], strict=True)),
            "pannable": True,
        }
        for index, error in enumerate(outcome.mean_error(graph.grouping))
    ]


def _colour_choices(analysis: Analysis) -> list[dict[str, str]]:
    outcome, columns = analysis.dataset.outcome, analysis.dataset.every_column
    choices = {"error": outcome.error_name}
    if outcome.loss_name != outcome.error_name:
        choices["loss"] = outcome.loss_name
    return options(choices | {f"column:{n}": each.readable for n, (each, _) in columns.items()})


def _colouring(analysis: Analysis, choice: str, palette: Palette) -> Colouring:
    graph, dataset = analysis.graph, analysis.dataset
    if column := choice.startswith("column:") and dataset.every_column.get(choice[7:]):
        return colouring.by_column(graph, *column, palette)
    colour = colouring.by_loss if choice == "loss" else colouring.by_error
    return colour(graph, dataset.outcome, palette)


def _styles(palette: Palette) -> list[dict[str, Any]]:
    styles = {
        "node": {
            "width": "data(diameter)",
            "height": "data(diameter)",
            "background-color": "data(colour)",
            "border-width": 0.7,
            "border-color": palette.ink,
            "border-opacity": 0.3,
            "overlay-opacity": 0,
        },
        "node:selected": {
            "width": "data(ringed)",
            "height": "data(ringed)",
            "border-width": 2,
            "border-opacity": 1,
        },
        "node[label]": {
            "label": "data(label)",
            "font-family": "sans-serif",
            "z-index": 1,
            "color": palette.paper,
            "font-size": 18,
            "font-weight": "bold",
            "text-margin-y": -8,
            "text-background-color": palette.ink,
            "text-background-opacity": 1,
            "text-background-padding": 3,
            "text-background-shape": "roundrectangle",
        },
        "edge": {"width": 1, "line-color": palette.edge, "curve-style": "straight", "events": "no"},
        "core": {"active-bg-opacity": 0},
    }
    return [{"selector": selector, "style": style} for selector, style in styles.items()]
