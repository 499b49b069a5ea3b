"""The t-SNE map, computed in the background. Its lasso is in assets/brushes.js."""

from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import jobs
from fifa_dash.dashboard.state import Selection, Sessions, View, matches_view
from fifa_dash.dashboard.widgets import clientside, dropdown, legend, options, svg_url
from fifa_dash.explain.tsne import STAGES, spaces
from fifa_dash.render.figures import dots
from fifa_dash.render.figures.colouring import Legend
from fifa_dash.render.theme import PALETTES, Palette

NAME, TITLE = "tsne", "t-SNE"
SPACES = {"inputs": "the inputs", "embeddings": "the embeddings", "graph": "the graph's space"}


def layout() -> list[Any]:
    tools = [
        dropdown("space", "Map of", searchable=False),
        dropdown("dot-colour", "Colour by", searchable=False),
        html.Div(id="dot-legend", className="legend"),
        html.P(id="map-note", className="fit"),
    ]
    layers = [html.Img(id="map-dots", alt="t-SNE of the rows"), html.Img(id="map-picked", alt="")]
    parts = [html.Div(layers, id="map"), jobs.overlay("map", "the t-SNE")]
    stage = html.Div(parts, className="stage")
    return [html.Div(tools, className="aside"), stage, dcc.Store("map-ready")]


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("space", "options"),
        Output("space", "value"),
        Output("dot-colour", "options"),
        Output("dot-colour", "value"),
        Input("tsne-view", "data"),
    )
    def offer_choices(view: View) -> tuple[Any, ...]:
        dataset = sessions.document(view).analysis.dataset
        titles = {"truth": "true class", "prediction": "predicted class"}
        classes = {name: titles[name] for name in dataset.outcome.label_columns}
        colours = {"error": "error", **classes, "group": "group"}
        offered = spaces(dataset)
        return (
            options({each: SPACES[each] for each in offered}),
            offered[0],
            options(colours),
            "error",
        )

    @app.callback(
        Output("map-ready", "data"),
        Input("tsne-selection", "data"),
        Input("space", "value"),
        *jobs.polling_inputs("map"),
        State("map-ready", "data"),
        State("view", "data"),
    )
    def follow_job(
        selection: Selection | None, space: str, ticks: int, clicks: int, ready: Any, view: View
    ) -> Any:
        wanted = {**view, "space": space}
        if not matches_view(selection, view) or wanted == ready:
            return no_update
        document = sessions.document(view)
        work = partial(document.analysis.tsne_map, space)
        job = jobs.start_or_poll(document.jobs, "map", space, work, STAGES)
        return job and job.result() and wanted

    @app.callback(
        Output("map-dots", "src"),
        Output("dot-legend", "children"),
        Output("map-note", "children"),
        Input("map-ready", "data"),
        Input("dot-colour", "value"),
        Input("theme", "data"),
        Input("edition", "data"),
        State("view", "data"),
    )
    def show_dots(ready: Any, colour: str, theme: str, edition: int, view: View) -> Any:
        if not ready or ready["graph"] != view["graph"]:
            return no_update
        analysis = sessions.document(view).analysis
        rows, size = analysis.tsne_map(ready["space"]), analysis.dataset.size
        layers, key = _coloured(analysis, colour, PALETTES[theme])
        note = "Drag to lasso." if colour == "group" else "Faint dots are held out. Drag to lasso."
        if len(rows.sample) < size:
            sample = f"A sample of {len(rows.sample):,} of {size:,} rows."
            note = f"{sample} {note} It takes the other rows like them too."
        return svg_url(dots.dots(rows, layers)), legend(key), note

    @app.callback(
        Output("map-picked", "src"),
        Input("map-ready", "data"),
        Input("tsne-selection", "data"),
        Input("dot-colour", "value"),
        Input("theme", "data"),
    )
    def show_picked(ready: Any, selection: Selection | None, colour: str, theme: str) -> Any:
        if not ready or not matches_view(selection, ready):
            return no_update
        document, palette = sessions.document(selection), PALETTES[theme]
        layers, _ = _coloured(document.analysis, colour, palette)
        picked, _ = document.rows_and_name(selection)
        rows = document.analysis.tsne_map(ready["space"])
        return svg_url(dots.ringed(rows, layers, picked, palette))

    clientside(app, "useMap", Input("map-ready", "data"))


def _coloured(analysis: Analysis, colour: str, palette: Palette) -> tuple[dots.Layers, Legend]:
    outcome, search = analysis.dataset.outcome, analysis.split.search
    if colour == "group":
        groups = {group.name: group.members for group in analysis.reported}
        return dots.by_group(groups, analysis.dataset.size, palette)
    if colour in outcome.label_columns:
        return dots.by_class(outcome, outcome.label_columns[colour], search, palette)
    return dots.by_error(outcome, search, palette)
