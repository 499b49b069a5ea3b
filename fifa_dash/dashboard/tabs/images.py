"""The selection's images, its mean image, and saliency for its neurons and classes."""

from typing import Any

import numpy as np
from dash import Dash, Input, Output, State, ctx, html, no_update

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import NEURONS, Group
from fifa_dash.dashboard import client, jobs
from fifa_dash.dashboard.panels.comparison import SIGNIFICANCE
from fifa_dash.dashboard.state import Document, Selection, Sessions, View, matches_view
from fifa_dash.dashboard.widgets import data, dropdown, empty, options, switch
from fifa_dash.explain import gallery
from fifa_dash.explain.saliency import Saliency
from fifa_dash.explain.tiles import Tile

NAME, TITLE = "images", "Images"
VIEWS = {"gallery": "Gallery", "neurons": "Neurons", "classes": "Classes", "own": "Your maps"}
CONFUSED = "the most confused"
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
#: The most images in the gallery, and the most examples beside a saliency map.
MOST_IMAGES, MOST_PAIRS = 60, 12


def layout() -> list[Any]:
    tools = [
        switch("picture-view", "What to show", VIEWS),
        html.Div(dropdown("layer", "Layer", searchable=False), id="layer-choice"),
        html.Div(dropdown("mapped-class", "Class"), id="class-choice"),
    ]
    stage = [html.Div(id="pictures", className="sheet"), jobs.overlay("pictures", "the maps")]
    toolbar = html.Div(tools, id="picture-tools", className="tools")
    return [toolbar, html.Div(stage, className="stage")]


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("picture-tools", "hidden"),
        Output("picture-view", "options"),
        Output("picture-view", "value"),
        Output("layer", "options"),
        Output("layer", "value"),
        Output("mapped-class", "options"),
        Output("mapped-class", "value"),
        Input("images-view", "data"),
    )
    def offer_choices(view: View) -> tuple[Any, ...]:
        shared = sessions.document(view).analysis.shared
        frame, outcome = shared.context.dataset.frame, shared.context.dataset.outcome
        views = VIEWS | ({} if outcome.variable.categories else {"classes": "Prediction"})
        views = {name: title for name, title in views.items() if name != "own" or frame.maps}
        layers, classes = shared.neurons.layers, outcome.variable.categories
        labels = {-1: CONFUSED, **dict(enumerate(classes))}
        hides = frame.images is None and not shared.explainer.has_neurons
        first = "neurons" if frame.images is None else "gallery"
        last_layer = next(reversed(layers), None)
        return hides, options(views), first, layers, last_layer, options(labels), -1

    @app.callback(
        Output("pictures", "children"),
        Output("layer-choice", "hidden"),
        Output("class-choice", "hidden"),
        Input("images-selection", "data"),
        Input("picture-view", "value"),
        Input("layer", "value"),
        Input("mapped-class", "value"),
        Input("compare-with", "value"),
        *jobs.polling_inputs("pictures"),
        State("view", "data"),
        State("tab", "value"),
    )
    def show_pictures(
        selection: Selection | None, shown: str, layer: str, code: int, against: str, *others: Any
    ) -> Any:
        *_, view, tab = others
        if not matches_view(selection, view) or tab != NAME:
            return no_update
        document = sessions.document(selection)
        analysis, group = document.analysis, document.group(selection)
        other = document.other_group(against, group)
        classes = analysis.dataset.outcome.variable.categories
        hidden = (shown != "neurons" or not layer, shown != "classes" or not classes)
        if (content := _without_job(document, shown, group, other)) is not None:
            jobs.hide_overlay("pictures")
            return content, *hidden
        assert group is not None
        labels = classes[code : code + 1] if code >= 0 else ()

        def work(progress: Progress) -> Any:
            try:
                if shown == "neurons":
                    return _neurons(group, layer, other, progress)
                if shown == "own" and (
                    own := group.own_saliency(most=group.shared.explainer.default_count)
                ):
                    return _saliency_maps(own, group)
                return _saliency_maps(group.class_saliency(*labels, progress=progress), group)
            except InputError as error:
                return empty("There are no maps.", client.error_message(error))

        key = [selection["steps"], shown, layer, code, against, analysis.my_groups.revision]
        job = jobs.start_or_poll(document.jobs, "pictures", key, work)
        is_new = ctx.triggered_id != "pictures-timer"
        return job.result() if job else [] if is_new else no_update, *hidden


def _without_job(document: Document, shown: str, group: Group | None, other: Group | None) -> Any:
    """Return the gallery, or the reason why there are no maps. None means that a job is needed."""
    frame, explainer = document.analysis.dataset.frame, document.analysis.shared.explainer
    if frame.images is None and not (shown == "neurons" and explainer.has_neurons):
        return empty(*NO_IMAGES)
    if shown == "gallery":
        return _gallery(document, group if group and group.size else None, other)
    if not (explainer.has_neurons if shown == "neurons" else shown == "own" or frame.network):
        return empty(*NO_MODEL)
    if not (group and group.has_rest):
        advice = "Pick a group or lasso some nodes, to see what the model responds to there."
        return empty("Nothing to compare.", advice)
    return None


def _gallery(document: Document, group: Group | None, other: Group | None) -> Any:
    dataset = document.analysis.dataset
    members = group.members if group else np.ones(dataset.size, bool)
    sides = [members, other.members if other else ~members]
    names = [group.name if group else "All", other.name if other else "Rest"]
    means = [_tile(each) for each in gallery.mean_tiles(dataset, sides, names)]
    rows = subsample(np.flatnonzero(members), MOST_IMAGES)
    note = (
        f"{len(rows):,} of {formatting.count(int(members.sum()), 'image')}, as truth → prediction. "
        "Click one to select it; Alt-click removes it."
    )
    tiles = [_tile(each, is_pickable=True) for each in gallery.row_tiles(dataset, rows)]
    parts = [
        [html.P("Mean images", className="fit"), html.Div(means, className="means")],
        [html.P(note, className="fit"), html.Div(tiles, className="tiles")],
    ]
    return html.Div(list(map(html.Div, parts)), className="gallery")


def _neurons(group: Group, layer: str, other: Group | None, progress: Progress) -> list[Any]:
    progress("Comparing the neurons")
    lines, frame = group.neurons(layer, other).head(NEURONS), group.shared.context.dataset.frame
    against = other.name if other else "the rest"
    facts = [
        f"KS {line.statistic:.2f}, {line.direction}"
        f"{', could be luck' if line.p_adjusted > SIGNIFICANCE else ''}. "
        f"Silent on {formatting.percent(line.silent)} "
        f"({against}: {formatting.percent(line.other_silent)})."
        for line in lines.itertuples()
    ]
    lead = f"The neurons that differ most from {against}. "
    try:
        if frame.network:
            maps = group.neuron_saliency(layer, neurons=lines["neuron"].tolist(), progress=progress)
            return _saliency_maps(maps, group, facts, lead)
        trouble = " ".join(NO_MODEL)
    except InputError as error:
        trouble = client.error_message(error)
    listed = [
        html.P([html.Strong(f"Neuron {n}"), f" {fact}"])
        for n, fact in zip(lines["neuron"], facts, strict=True)
    ]
    return [html.P(lead + trouble, className="fit"), *listed]


def _saliency_maps(
    maps: list[Saliency], group: Group, facts: list[str] | None = None, lead: str = ""
) -> list[Any]:
    first = maps[0]
    how = "Your maps" if first.method == "your own" else f"Saliency by {first.method}"
    note = f"{lead}{how}, on {len(first.maps):,} of {formatting.count(group.size, 'image')}."
    note += " Bright pixels matter most."
    lines: list[Any] = [html.P(note, className="fit")]
    if first.caution:
        lines.append(html.P(first.caution, className="question"))
    for each, fact in zip(maps, facts or [""] * len(maps), strict=True):
        blank = f": {formatting.percent(each.blank)} blank"
        about = html.Div([html.Strong(each.name), blank, html.Small(fact)], className="about")
        pairs = [html.Div(list(map(_tile, p)), className="twin") for p in each.pairs(MOST_PAIRS)]
        parts = [about, _tile(each.mean_tile()), html.Div(pairs, className="tiles")]
        lines.append(html.Div(parts, className="maps"))
    return lines


def _tile(tile: Tile, *, is_pickable: bool = False) -> Any:
    title = tile.caption if tile.position is None else f"Row {tile.position + 1:,} {tile.caption}"
    parts = [html.Img(src=tile.address, alt=""), html.Span(tile.caption)]
    classes = {"tile": True, "wrong": tile.is_wrong, "wordy": len(tile.caption) > 18}
    kind = " ".join(each for each, applies in classes.items() if applies)
    if is_pickable:
        return html.Button(parts, className=kind, title=title, **data(row=str(tile.position)))
    return html.Div(parts, className=kind, title=title, disable_n_clicks=True)
