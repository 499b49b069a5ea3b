"""What the tab Images shows: a gallery, neurons, or maps."""

from typing import Any

import numpy as np
from dash import html

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import NEURONS, Group
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.opened import Opened
from fifa_dash.dashboard.widgets import data
from fifa_dash.data.images.tiles import Tile
from fifa_dash.explain.images import gallery
from fifa_dash.explain.images.saliency import Saliency

SHOWN, PAIRS = 60, 12
NO_MODEL = (
    "Saliency needs the model itself.",
    "Open the table and its images together with the model's .onnx file. From Python, model= also "
    "takes a PyTorch module or a function.",
)


def gallery_sheet(opened: Opened, group: Group | None, other: Group | None) -> Any:
    dataset = opened.analysis.dataset
    members = group.members if group else np.ones(dataset.size, bool)
    sides = [members, other.members if other else ~members]
    names = [group.name if group else "All", other.name if other else "Rest"]
    means, rows = (
        gallery.mean_tiles(dataset, sides, names),
        subsample(np.flatnonzero(members), SHOWN),
    )
    note = (
        f"{len(rows):,} of {formatting.count(int(members.sum()), 'image')}, as truth → prediction. "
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


def neuron_sheet(group: Group, layer: str, other: Group | None, progress: Progress) -> list[Any]:
    progress("Comparing the neurons")
    lines, frame = group.neurons(layer, other).head(NEURONS), group.shared.context.dataset.frame
    against = other.name if other else "the rest"
    facts = [
        f"KS {line.statistic:.2f}, {line.direction}{', could be luck' * (line.p_adjusted > 0.01)}. "
        f"Silent on {formatting.percent(line.silent)} "
        f"({against}: {formatting.percent(line.other_silent)})."
        for line in lines.itertuples()
    ]
    lead = f"The neurons that differ most from {against}. "
    try:
        if frame.network:
            maps = group.neuron_saliency(layer, neurons=lines["neuron"].tolist(), progress=progress)
            return map_sheet(maps, group, facts, lead)
        trouble = " ".join(NO_MODEL)
    except InputError as error:
        trouble = remote.on_screen(error)
    told = [
        html.P([html.Strong(f"Neuron {n}"), f" {fact}"])
        for n, fact in zip(lines["neuron"], facts, strict=True)
    ]
    return [html.P(lead + trouble, className="fit"), *told]


def map_sheet(
    maps: list[Saliency], group: Group, facts: list[str] | None = None, lead: str = ""
) -> list[Any]:
    first = maps[0]
    how = "Your maps" if first.method == "your own" else f"Saliency by {first.method}"
    note = f"{lead}{how}, on {len(first.maps):,} of {formatting.count(group.size, 'image')}."
    note += " Bright pixels matter most."
    lines: list[Any] = [
        html.P(note, className="fit"),
        *[html.P(first.caution, className="question")] * bool(first.caution),
    ]
    for each, fact in zip(maps, facts or [""] * len(maps), strict=True):
        about: list[Any] = [
            html.Strong(each.name),
            f": {formatting.percent(each.blank)} blank",
            html.Small(fact),
        ]
        pairs = [html.Div(list(map(_tile, pair)), className="twin") for pair in each.pairs(PAIRS)]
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
    settings: dict[str, Any] = {
        "className": "tile" + " wrong" * tile.is_wrong + " wordy" * (len(tile.caption) > 18),
        "title": title,
    }
    if is_pickable:
        return html.Button(parts, **settings, **data(row=str(tile.position)))
    return html.Div(parts, **settings, disable_n_clicks=True)
