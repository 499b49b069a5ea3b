"""The drawer with the Mapper settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.dialogs import progress
from fifa_dash.dashboard.opened import View, made_ready
from fifa_dash.dashboard.widgets import button, dialog, dropdown, field, number_in, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.groups.discovery import STAGES, Method
from fifa_dash.io.typed_numbers import format_entry
from fifa_dash.mapper.clustering import NAMED, NamedClusterer
from fifa_dash.mapper.cover import Cover
from fifa_dash.mapper.lenses import lens_names

FIELDS = ("recipe", "lenses", "metric", "intervals", "overlap", "clusterer", "clusterer-setting")
_OWN: dict[str, Any] = {"placeholder": "The recipe's own"}
_SETTINGS = {"n_clusters": "Clusters", "eps": "Radius", "min_cluster_size": "Fewest rows"}


def rebuild(workspace: Workspace, view: View, alert: str, **settings: Any) -> None:
    analysis = workspace.holder(view).analysis

    def work(announce: Progress) -> Callable[[], None]:
        return partial(finish, made_ready(analysis.rebuild(announce, **settings)))

    def finish(rebuilt: Any) -> None:
        set_props("detail", {"value": rebuilt.detail})
        remote.show_dialog("drawer", False)
        is_current = workspace.user.still_has(view["source"], analysis)
        remote.show_analysis(workspace, rebuilt, view["source"] if is_current else None)

    progress.start(workspace, "Rebuilding the graph", work, alert, STAGES)


def layout() -> html.Dialog:
    recipes = {"guided": "Guided: follows a model of the error", "paper": "Paper: as published"}
    metrics = {"iqr": "Inputs, by interquartile range", "variance": "Inputs, by standard deviation"}
    chosen = {"searchable": False, "clearable": True, **_OWN}
    body = [
        dropdown(
            "recipe",
            "Recipe",
            "Fills in each setting that you leave empty.",
            options=options(recipes),
            searchable=False,
        ),
        dropdown(
            "lenses",
            "Lenses",
            "The values along which rows are kept apart.",
            multi=True,
            clearable=True,
            **_OWN,
        ),
        dropdown(
            "metric", "Metric", "What makes two rows similar.", options=options(metrics), **chosen
        ),
        field(
            "Intervals",
            dcc.Input(id="intervals", **_OWN),
            "Slices per lens. More give smaller nodes.",
        ),
        field(
            "Overlap (%)",
            dcc.Input(id="overlap", **_OWN),
            "How far slices share rows. More gives more edges.",
        ),
        dropdown(
            "clusterer",
            "Clusterer",
            "Splits the rows of each slice into nodes.",
            options=list(NAMED),
            **chosen,
        ),
        html.Div(
            [
                html.Label(id="setting-name", htmlFor="clusterer-setting"),
                dcc.Input(id="clusterer-setting"),
            ],
            id="setting-place",
            className="field",
            hidden=True,
        ),
        html.P("Your named groups stay as they are.", className="fit"),
    ]
    actions = [button("reset-graph", "Reset"), button("apply-graph", "Rebuild", is_main=True)]
    return dialog("drawer", "Graph settings", body, actions, "drawer")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        *(Output(name, "value") for name in FIELDS),
        Output("lenses", "options"),
        Input("start-drawer", "n_clicks"),
        Input("reset-graph", "n_clicks"),
        State("view", "data"),
    )
    def offer(start: int, reset: int, view: View) -> list[Any]:
        analysis = workspace.holder(view).analysis
        remote.show_dialog("drawer")
        lenses = {name: name for name in lens_names(analysis.dataset)}
        lenses |= {each.name: each.readable for each in analysis.dataset.columns.variables}
        lenses["pc1"] = "first principal component"
        method = Method() if ctx.triggered_id == "reset-graph" else analysis.method
        return [*_as_shown(method, workspace.holder(view).decimal), options(lenses)]

    @app.callback(
        Output("setting-place", "hidden"),
        Output("setting-name", "children"),
        Output("clusterer-setting", "placeholder"),
        Input("clusterer", "value"),
    )
    def offer_setting(clusterer: str | None) -> tuple[bool, str, str]:
        if clusterer is None:
            return True, "", ""
        *_, setting, default = NAMED[clusterer]
        return False, _SETTINGS[setting], str(default)

    @app.callback(
        Input("apply-graph", "n_clicks"),
        State("view", "data"),
        *(State(name, "value") for name in FIELDS),
        on_error=remote.telling("drawer-alert"),
    )
    def apply(clicks: int, view: View, *values: Any) -> None:
        decimal = (opened := workspace.holder(view)).decimal
        before = _as_keywords(decimal, *_as_shown(opened.analysis.method, decimal))
        # An object from Python cannot be shown here, and stays unless its field is changed.
        changed = {
            name: each
            for name, each in _as_keywords(decimal, *values).items()
            if each != before[name]
        }
        rebuild(workspace, view, "drawer-alert", **changed)


def _as_shown(method: Method, decimal: str | None) -> list[Any]:
    settings = method.settings
    lenses = [lens for lens in settings.lenses or () if isinstance(lens, str)]
    cover = settings.cover if isinstance(settings.cover, Cover) else Cover()
    named = settings.clusterer if isinstance(settings.clusterer, NamedClusterer) else None

    def text(number: Any, factor: int = 1) -> str:
        is_number = isinstance(number, int | float)
        return format_entry(float(f"{number * factor:g}"), decimal) if is_number else ""

    numbers = (text(cover.intervals), text(cover.overlap, 100))
    return [
        method.recipe,
        lenses,
        settings.metric,
        *numbers,
        named and named.name,
        text(named and named.setting),
    ]


def _as_keywords(
    decimal: str | None,
    recipe: str,
    lenses: Any,
    metric: Any,
    intervals: Any,
    overlap: Any,
    clusterer: Any,
    setting: Any,
) -> dict[str, Any]:
    slices = number_in(intervals, decimal, "The intervals", 1, 200)
    percent = number_in(overlap, decimal, "The overlap", 0, 95)
    cover = Cover(round(slices) if slices else None, percent and percent / 100)
    return {
        "recipe": recipe,
        "lenses": lenses or None,
        "metric": metric,
        "cover": None if cover == Cover() else cover,
        "clusterer": clusterer
        and NamedClusterer(clusterer, number_in(setting, decimal, "The setting")),
    }
