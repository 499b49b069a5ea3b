"""The selection's images, its mean image, and saliency for its neurons and classes."""

from typing import Any

import numpy as np
from dash import Dash, Input, Output, State, ctx, html, no_update

from fifa_dash import phrasing
from fifa_dash.arrays import thinned
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.opened import Opened, Selection, View
from fifa_dash.dashboard.tabs import feed, register_feed, waiting
from fifa_dash.dashboard.widgets import data, dropdown, empty, options, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.errors import InputError
from fifa_dash.explain import gallery
from fifa_dash.explain.saliency import Saliency
from fifa_dash.group import Group
from fifa_dash.group_views import NEURONS
from fifa_dash.groups.discovery import Progress
from fifa_dash.vision.tiles import Tile

NAME, TITLE = "images", "Images"
VIEWS = {"gallery": "Gallery", "neurons": "Neurons", "classes": "Classes", "own": "Your maps"}
SHOWN, PAIRS, CONFUSED = 60, 12, "the most confused"
NO_IMAGES = (
    "This table has no images.",
    "Open it together with a .zip of the files that a column names, or a .npy array; columns such "
    "as pixel0, pixel1 do too. Or try the sample Noisy digits.",
)
NO_MODEL = (
    "Saliency needs the model itself.",
    "Open the table and its images together with the model's .onnx file. From Python, model= also "
    "takes a PyTorch module or a function.",
)


def layout() -> list[Any]:
    tools = [
        switch("picture-view", "What to show", VIEWS),
        html.Div(dropdown("layer", "Layer", searchable=False), id="layer-choice"),
        html.Div(dropdown("mapped-class", "Class"), id="class-choice"),
    ]
    stage = [html.Div(id="pictures", className="sheet"), waiting.layout("pictures", "the maps")]
    return [
        html.Div(tools, id="picture-tools", className="tools"),
        html.Div(stage, className="stage"),
        feed(NAME),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    register_feed(app, NAME)

    @app.callback(
        Output("picture-tools", "hidden"),
        Output("picture-view", "options"),
        Output("picture-view", "value"),
        Output("layer", "options"),
        Output("layer", "value"),
        Output("mapped-class", "options"),
        Output("mapped-class", "value"),
        Input("view", "data"),
    )
    def offer_choices(view: View) -> tuple[Any, ...]:
        study = workspace.holder(view).analysis.study
        frame, outcome = study.examiner.dataset.frame, study.examiner.dataset.outcome
        views = VIEWS | ({"classes": "Prediction"} if outcome.signed else {})
        views = {name: title for name, title in views.items() if name != "own" or frame.maps}
        layers, classes = study.neurons.layers, outcome.variable.categories
        labels = {-1: CONFUSED, **dict(enumerate(classes))}
        hides = frame.images is None and not study.explainer.has_neurons
        first = "neurons" if frame.images is None else "gallery"
        return (
            hides,
            options(views),
            first,
            layers,
            next(reversed(layers), None),
            options(labels),
            -1,
        )

    @app.callback(
        Output("pictures", "children"),
        Output("layer-choice", "hidden"),
        Output("class-choice", "hidden"),
        Input("images-selection", "data"),
        Input("picture-view", "value"),
        Input("layer", "value"),
        Input("mapped-class", "value"),
        Input("compare-with", "value"),
        *waiting.inputs("pictures"),
        State("view", "data"),
        State("tab", "value"),
    )
    def show_pictures(
        selection: Selection | None, shown: str, layer: str, code: int, against: str, *others: Any
    ) -> Any:
        *_, view, tab = others
        if selection is None or selection["graph"] != view["graph"] or tab != NAME:
            return no_update
        opened = workspace.holder(selection)
        analysis, group = opened.analysis, opened.group(selection)
        other, classes = opened.other(against, group), analysis.dataset.outcome.variable.categories
        hidden = (shown != "neurons" or not layer, shown != "classes" or not classes)
        if (content := _at_once(opened, shown, group, other)) is not None:
            waiting.show("pictures", None)
            return content, *hidden
        assert group is not None
        labels = classes[code : code + 1] if code >= 0 else ()

        def work(progress: Progress) -> Any:
            try:
                if shown == "neurons":
                    return _neurons(group, layer, other, progress)
                own = group.own_saliency(most=group.study.explainer.usual) if shown == "own" else []
                return _maps(own or group.class_saliency(*labels, progress=progress), group)
            except InputError as error:
                return empty("There are no maps.", remote.on_screen(str(error)))

        key = [selection["steps"], shown, layer, code, against, analysis.my_groups.edition]
        job = waiting.finished(opened, "pictures", key, work)
        is_new = ctx.triggered_id != "pictures-timer"
        return job.result() if job else [] if is_new else no_update, *hidden


def _at_once(opened: Opened, shown: str, group: Group | None, other: Group | None) -> Any:
    """The gallery, or the reason why there is nothing to compute. Otherwise None."""
    frame, explainer = opened.analysis.dataset.frame, opened.analysis.study.explainer
    if frame.images is None and not (shown == "neurons" and explainer.has_neurons):
        return empty(*NO_IMAGES)
    if shown == "gallery":
        return _gallery(opened, group if group and group.size else None, other)
    if not (explainer.has_neurons if shown == "neurons" else shown == "own" or frame.network):
        return empty(*NO_MODEL)
    if not (group and group.has_rest):
        return empty(
            "Nothing to compare.",
            "Pick a group or lasso some nodes, to see what the model responds to there.",
        )
    return None


def _gallery(opened: Opened, group: Group | None, other: Group | None) -> Any:
    dataset = opened.analysis.dataset
    members = group.members if group else np.ones(dataset.size, bool)
    sides = [members, other.members if other else ~members]
    names = [group.name if group else "All", other.name if other else "Rest"]
    means, rows = gallery.mean_tiles(dataset, sides, names), thinned(np.flatnonzero(members), SHOWN)
    note = (
        f"{len(rows):,} of {phrasing.count(int(members.sum()), 'image')}, as truth → prediction. "
        "Click one to select it; Alt-click removes it."
    )
    tiles = [_tile(each, is_pickable=True) for each in gallery.row_tiles(dataset, rows)]
    parts = [
        [
            html.P("Mean images", className="fit"),
            html.Div(list(map(_tile, means)), className="means"),
        ],
        [html.P(note, className="fit"), html.Div(tiles, className="tiles")],
    ]
    return html.Div(list(map(html.Div, parts)), className="gallery")


def _neurons(group: Group, layer: str, other: Group | None, progress: Progress) -> list[Any]:
    progress("Comparing the neurons")
    lines, frame = group.neurons(layer, other).head(NEURONS), group.study.examiner.dataset.frame
    against = other.name if other else "the rest"
    facts = [
        f"KS {line.statistic:.2f}, {line.direction}{', could be luck' * (line.p_adjusted > 0.01)}. "
        f"Silent on {phrasing.percent(line.silent)} "
        f"({against}: {phrasing.percent(line.other_silent)})."
        for line in lines.itertuples()
    ]
    lead = f"The neurons that differ most from {against}. "
    try:
        if frame.network:
            maps = group.neuron_saliency(layer, neurons=lines["neuron"].tolist(), progress=progress)
            return _maps(maps, group, facts, lead)
        trouble = " ".join(NO_MODEL)
    except InputError as error:
        trouble = remote.on_screen(str(error))
    told = [
        html.P([html.Strong(f"Neuron {n}"), f" {fact}"])
        for n, fact in zip(lines["neuron"], facts, strict=True)
    ]
    return [html.P(lead + trouble, className="fit"), *told]


def _maps(
    maps: list[Saliency], group: Group, facts: list[str] | None = None, lead: str = ""
) -> list[Any]:
    first = maps[0]
    how = "Your maps" if first.method == "your own" else f"Saliency by {first.method}"
    note = f"{lead}{how}, on {len(first.maps):,} of {phrasing.count(group.size, 'image')}."
    note += " Bright pixels matter most."
    lines: list[Any] = [
        html.P(note, className="fit"),
        *[html.P(first.caution, className="question")] * bool(first.caution),
    ]
    for each, fact in zip(maps, facts or [""] * len(maps), strict=True):
        about: list[Any] = [
            html.Strong(each.name),
            f": {phrasing.percent(each.blank)} blank",
            html.Small(fact),
        ]
        pairs = [html.Div(list(map(_tile, pair)), className="pair") for pair in each.pairs(PAIRS)]
        lines.append(
            html.Div(
                [
                    html.Div(about, className="about"),
                    _tile(each.mean_tile()),
                    html.Div(pairs, className="tiles"),
                ],
                className="maps",
            )
        )
    return lines


def _tile(tile: Tile, *, is_pickable: bool = False) -> Any:
    title = tile.caption if tile.position is None else f"Row {tile.position + 1:,} {tile.caption}"
    parts = [html.Img(src=tile.address, alt=""), html.Span(tile.caption)]
    settings: dict[str, Any] = {"className": "tile" + " wrong" * tile.is_wrong, "title": title}
    if is_pickable:
        return html.Button(parts, **settings, **data(row=str(tile.position)))
    return html.Div(parts, **settings, disable_n_clicks=True)
