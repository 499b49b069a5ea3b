"""The Mapper graph. The lasso, the hover card and the outlines' movement are in assets/."""

from typing import Any
from urllib.parse import quote

import dash_cytoscape as cyto
import numpy as np
from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from fifa_dash.dashboard.state import OPENED, Opened, Workspace
from fifa_dash.dashboard.widgets import dropdown, switch
from fifa_dash.figures import colouring, theme
from fifa_dash.figures.colouring import Colouring
from fifa_dash.figures.drawing import draw
from fifa_dash.phrasing import count

STYLES = {
    "node": {
        "width": "data(diameter)",
        "height": "data(diameter)",
        "background-color": "data(colour)",
        "border-width": 0.7,
        "border-color": theme.INK,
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
        "color": "white",
        "font-size": 12,
        "font-weight": "bold",
        "text-margin-y": -7,
        "text-background-color": theme.INK,
        "text-background-opacity": 1,
        "text-background-padding": 3,
        "text-background-shape": "roundrectangle",
    },
    "edge": {"width": 1, "line-color": theme.EDGE, "curve-style": "straight", "events": "no"},
    "core": {"active-bg-opacity": 0},
}


def layout() -> html.Section:
    network = cyto.Cytoscape(
        id="graph",
        layout={"name": "preset"},
        stylesheet=[{"selector": selector, "style": style} for selector, style in STYLES.items()],
        style={"position": "absolute", "inset": 0},
        autoRefreshLayout=False,
        autoungrabify=True,
        autounselectify=True,
        minZoom=0.1,
        maxZoom=8,
    )
    tools = [
        html.H2("Graph"),
        switch("tool", {"lasso": "Lasso", "box": "Box", "pan": "Pan"}),
        html.Button("Fit", id="fit", className="plain", title="Show the whole graph"),
        dropdown("colour-by", "Colour by", value="error", options=["error"]),
    ]
    hint = "Shift adds, Alt subtracts, Esc clears, Ctrl-Z undoes."
    return html.Section(
        [
            dcc.Store("drawing"),
            dcc.Store("colours"),
            html.Div(tools, className="bar"),
            html.Div([html.Img(id="outlines", alt=""), network], id="canvas"),
            html.Div(
                [html.Div(id="legend"), html.Div([html.P(id="graph-key"), html.P(hint)])],
                className="foot",
            ),
        ],
        className="panel",
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("graph", "elements"),
        Output("outlines", "src"),
        Output("drawing", "data"),
        Output("graph-key", "children"),
        Output("colour-by", "options"),
        Output("colour-by", "value"),
        *OPENED,
    )
    def show_graph(source: str, detail: str) -> tuple[Any, ...]:
        opened = workspace.open(source, detail)
        analysis = opened.analysis
        # An episode's rows lie all over the graph.
        regions = {
            name: np.zeros(0, int)
            if group in analysis.episodes
            else analysis.graph.nodes_of(group.members)
            for name, group in opened.listed.items()
        }
        drawing = draw(analysis.layout, [regions[group.name] for group in analysis.groups])
        state = {
            "source": source,
            "detail": detail,
            "graph": opened.key,
            "regions": {name: nodes.tolist() for name, nodes in regions.items()},
            "first": next((group.name for group in analysis.groups + analysis.episodes), None),
        }
        elements = [
            {
                "data": {**node, **drawing.nodes[index]},
                "position": drawing.positions[index],
                "pannable": True,
            }
            for index, node in enumerate(_nodes(opened))
        ]
        elements += [
            {
                "data": {
                    "id": f"{opened.key}-{a}-{b}",
                    "source": f"{opened.key}-{a}",
                    "target": f"{opened.key}-{b}",
                }
            }
            for a, b in analysis.layout.edges.tolist()
        ]
        key = f"{count(len(drawing.nodes), 'node')} of similar rows, sized by count."
        outlines = f"data:image/svg+xml,{quote(drawing.outlines)}"
        return elements, outlines, state, key, _colour_choices(opened), "error"

    @app.callback(
        Output("colours", "data"),
        Output("legend", "children"),
        Input("colour-by", "value"),
        Input("drawing", "data"),
        prevent_initial_call=True,
    )
    def show_colours(choice: str, drawing: Any) -> tuple[dict[str, Any], list[html.Div]]:
        opened = workspace.holder(drawing)
        chosen = _colouring(opened, choice)
        extra = [] if choice == "error" else [f"{chosen.title}: {each}" for each in chosen.values]
        return {"graph": opened.key, "colours": chosen.colours, "lines": extra}, _legend(chosen)

    def in_browser(name: str, *dependencies: Input) -> None:
        app.clientside_callback(
            ClientsideFunction("fifa", name), *dependencies, prevent_initial_call=True
        )

    in_browser("open", Input("drawing", "data"))
    in_browser("recolour", Input("colours", "data"))
    in_browser("useTool", Input("tool", "value"))
    in_browser("fit", Input("fit", "n_clicks"))


def _nodes(opened: Opened) -> list[dict[str, Any]]:
    """Ids are new for each graph, or Cytoscape would keep the old nodes' places."""
    graph, outcome = opened.analysis.graph, opened.analysis.dataset.outcome
    held_out = graph.sizes - np.diff(graph.search_members.indptr)
    return [
        {
            "id": f"{opened.key}-{index}",
            "index": index,
            "colour": theme.ORDINARY,
            "card": [
                f"{count(graph.sizes[index], 'row')}, {held_out[index]:,} of them held out",
                f"{outcome.error_name}: {outcome.show_error(error)}",
            ],
        }
        for index, error in enumerate(graph.means(outcome.error))
    ]


def _colour_choices(opened: Opened) -> list[dict[str, str]]:
    analysis = opened.analysis
    outcome = analysis.dataset.outcome
    choices = {"error": outcome.error_name}
    if outcome.loss_name != outcome.error_name:
        choices["loss"] = outcome.loss_name
    choices |= {f"column:{name}": name for name in analysis.dataset.every_column()}
    return [{"value": value, "label": label} for value, label in choices.items()]


def _colouring(opened: Opened, choice: str) -> Colouring:
    graph, dataset = opened.analysis.graph, opened.analysis.dataset
    if choice.startswith("column:"):
        return colouring.by_column(graph, *dataset.every_column()[choice.removeprefix("column:")])
    return (colouring.by_loss if choice == "loss" else colouring.by_error)(graph, dataset.outcome)


def _legend(chosen: Colouring) -> list[html.Div]:
    title = html.Div(chosen.title, className="title")
    if chosen.is_gradient:
        gradient = {"background": f"linear-gradient(to right, {', '.join(chosen.scale)})"}
        labels = html.Div([html.Span(label) for label in chosen.labels], className="ticks")
        return [title, html.Div(style=gradient, className="gradient"), labels]
    swatches = [
        html.Span([html.I(style={"background": colour}), label])
        for colour, label in zip(chosen.scale, chosen.labels, strict=True)
    ]
    return [title, html.Div(swatches, className="swatches")]
