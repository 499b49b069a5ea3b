"""The selection's images, its mean image, and saliency for its neurons and classes."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html, no_update

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import remote, waiting
from fifa_dash.dashboard.opened import Opened, Selection, View
from fifa_dash.dashboard.tabs import is_due
from fifa_dash.dashboard.tabs.image_sheets import NO_MODEL, gallery_sheet, map_sheet, neuron_sheet
from fifa_dash.dashboard.widgets import dropdown, empty, options, switch
from fifa_dash.dashboard.workspace import Workspace

NAME, TITLE = "images", "Images"
VIEWS = {"gallery": "Gallery", "neurons": "Neurons", "classes": "Classes", "own": "Your maps"}
CONFUSED = "the most confused"
NO_IMAGES = (
    "This table has no images.",
    "Open it together with a .zip of the files that a column names, or a .npy array; columns such "
    "as pixel0, pixel1 do too. Or try the sample Noisy digits.",
)


def layout() -> list[Any]:
    tools = [
        switch("picture-view", "What to show", VIEWS),
        html.Div(dropdown("layer", "Layer", searchable=False), id="layer-choice"),
        html.Div(dropdown("mapped-class", "Class"), id="class-choice"),
    ]
    stage = [html.Div(id="pictures", className="sheet"), waiting.cover("pictures", "the maps")]
    return [
        html.Div(tools, id="picture-tools", className="tools"),
        html.Div(stage, className="stage"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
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
        shared = workspace.holder(view).analysis.shared
        frame, outcome = shared.context.dataset.frame, shared.context.dataset.outcome
        views = VIEWS | ({} if outcome.variable.categories else {"classes": "Prediction"})
        views = {name: title for name, title in views.items() if name != "own" or frame.maps}
        layers, classes = shared.neurons.layers, outcome.variable.categories
        labels = {-1: CONFUSED, **dict(enumerate(classes))}
        hides = frame.images is None and not shared.explainer.has_neurons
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
        if not is_due(selection, view) or tab != NAME:
            return no_update
        opened = workspace.holder(selection)
        analysis, group = opened.analysis, opened.group(selection)
        other, classes = opened.other(against, group), analysis.dataset.outcome.variable.categories
        hidden = (shown != "neurons" or not layer, shown != "classes" or not classes)
        if (content := _at_once(opened, shown, group, other)) is not None:
            waiting.uncover("pictures")
            return content, *hidden
        assert group is not None
        labels = classes[code : code + 1] if code >= 0 else ()

        def work(progress: Progress) -> Any:
            try:
                if shown == "neurons":
                    return neuron_sheet(group, layer, other, progress)
                own = (
                    group.own_saliency(most=group.shared.explainer.usual) if shown == "own" else []
                )
                return map_sheet(own or group.class_saliency(*labels, progress=progress), group)
            except InputError as error:
                return empty("There are no maps.", remote.on_screen(error))

        key = [selection["steps"], shown, layer, code, against, analysis.my_groups.edition]
        job = waiting.finished(opened, "pictures", key, work)
        is_new = ctx.triggered_id != "pictures-timer"
        return job.result() if job else [] if is_new else no_update, *hidden


def _at_once(opened: Opened, shown: str, group: Group | None, other: Group | None) -> Any:
    """The gallery, or the reason why there is nothing to compute. Otherwise None."""
    frame, explainer = opened.analysis.dataset.frame, opened.analysis.shared.explainer
    if frame.images is None and not (shown == "neurons" and explainer.has_neurons):
        return empty(*NO_IMAGES)
    if shown == "gallery":
        return gallery_sheet(opened, group if group and group.size else None, other)
    if not (explainer.has_neurons if shown == "neurons" else shown == "own" or frame.network):
        return empty(*NO_MODEL)
    if not (group and group.has_rest):
        return empty(
            "Nothing to compare.",
            "Pick a group or lasso some nodes, to see what the model responds to there.",
        )
    return None
