"""The drawer with the Mapper settings."""

from collections.abc import Sequence
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, set_props

from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs.progress import run_modal
from fifa_dash.dashboard.state import Sessions, View, precompute
from fifa_dash.dashboard.widgets import button, dialog, dropdown, field, options, parse_number
from fifa_dash.groups.discovery import STAGES, Method
from fifa_dash.io.typed_numbers import format_entry
from fifa_dash.mapper.clustering import NAMED, NamedClusterer
from fifa_dash.mapper.cover import Cover
from fifa_dash.mapper.lenses import lens_names

FIELDS = ("recipe", "lenses", "metric", "intervals", "overlap", "clusterer", "clusterer-setting")
_HELP = {
    "recipe": "Fills in each setting that you leave empty.",
    "lenses": "The values along which rows are kept apart.",
    "metric": "What makes two rows similar.",
    "intervals": "Slices per lens. More give smaller nodes.",
    "overlap": "How far slices share rows. More gives more edges.",
    "clusterer": "Splits the rows of each slice into nodes.",
}
_SETTINGS = {"n_clusters": "Clusters", "eps": "Radius", "min_cluster_size": "Fewest rows"}


def rebuild(sessions: Sessions, view: View, alert: str, **settings: Any) -> None:
    analysis = sessions.document(view).analysis

    def work(progress: Progress) -> Analysis:
        return precompute(analysis.rebuild(progress, **settings))

    def finish(rebuilt: Analysis) -> None:
        set_props("detail", {"value": rebuilt.detail})
        client.show_dialog("drawer", False)
        is_current = sessions.current.has_open(view["source"], analysis)
        client.show_analysis(sessions, rebuilt, view["source"] if is_current else None)

    run_modal(sessions, "Rebuilding the graph", work, finish, alert, STAGES)


def layout() -> html.Dialog:
    def choice(id: str, **settings: Any) -> html.Div:
        return dropdown(id, id.capitalize(), _HELP[id], **settings)

    recipes = {"guided": "Guided: follows a model of the error", "paper": "Paper: as published"}
    metrics = {"iqr": "Inputs, by interquartile range", "variance": "Inputs, by standard deviation"}
    default: dict[str, Any] = {"placeholder": "The recipe's own"}
    label = html.Label(id="setting-name", htmlFor="clusterer-setting")
    setting = [label, dcc.Input(id="clusterer-setting")]
    body = [
        choice("recipe", options=options(recipes), searchable=False),
        choice("lenses", multi=True, clearable=True, **default),
        choice("metric", options=options(metrics), searchable=False, clearable=True, **default),
        field("Intervals", dcc.Input(id="intervals", **default), _HELP["intervals"]),
        field("Overlap (%)", dcc.Input(id="overlap", **default), _HELP["overlap"]),
        choice("clusterer", options=list(NAMED), searchable=False, clearable=True, **default),
        html.Div(setting, id="setting-place", className="field", hidden=True),
        html.P("Your named groups stay as they are.", className="fit"),
    ]
    actions = [button("reset-graph", "Reset"), button("apply-graph", "Rebuild", is_main=True)]
    return dialog("drawer", "Graph settings", body, actions, "drawer")


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        *(Output(name, "value") for name in FIELDS),
        Output("lenses", "options"),
        Input("start-drawer", "n_clicks"),
        Input("reset-graph", "n_clicks"),
        State("view", "data"),
    )
    def offer(start: int, reset: int, view: View) -> list[Any]:
        analysis = sessions.document(view).analysis
        client.show_dialog("drawer")
        lenses = {name: name for name in lens_names(analysis.dataset)}
        lenses |= {each.name: each.readable for each in analysis.dataset.columns.variables}
        lenses["pc1"] = "first principal component"
        method = Method() if ctx.triggered_id == "reset-graph" else analysis.method
        return [*_field_values(method, sessions.document(view).decimal), options(lenses)]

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
        on_error=client.error_handler("drawer-alert"),
    )
    def apply(clicks: int, view: View, *values: Any) -> None:
        decimal = (document := sessions.document(view)).decimal
        before = _as_keywords(_field_values(document.analysis.method, decimal), decimal)
        typed = _as_keywords(values, decimal)
        # The fields cannot show a Python object, so a setting stays unless its field has changed.
        changed = {name: each for name, each in typed.items() if each != before[name]}
        rebuild(sessions, view, "drawer-alert", **changed)


def _field_values(method: Method, decimal: str | None) -> list[Any]:
    settings = method.settings
    lenses = [lens for lens in settings.lenses or () if isinstance(lens, str)]
    cover = settings.cover if isinstance(settings.cover, Cover) else Cover()
    named = settings.clusterer if isinstance(settings.clusterer, NamedClusterer) else None

    def text(number: Any, factor: int = 1) -> str:
        is_number = isinstance(number, int | float)
        return format_entry(float(f"{number * factor:g}"), decimal) if is_number else ""

    numbers = (text(cover.intervals), text(cover.overlap, 100))
    clusterer = (named and named.name, text(named and named.setting))
    return [method.recipe, lenses, settings.metric, *numbers, *clusterer]


def _as_keywords(values: Sequence[Any], decimal: str | None) -> dict[str, Any]:
    """Convert the values of the `FIELDS` to keywords for `Analysis.rebuild`."""
    recipe, lenses, metric, intervals, overlap, clusterer, setting = values
    slices = parse_number(intervals, decimal, "The intervals", 1, 200)
    percent = parse_number(overlap, decimal, "The overlap", 0, 95)
    cover = Cover(round(slices) if slices else None, percent and percent / 100)
    named = clusterer and NamedClusterer(clusterer, parse_number(setting, decimal, "The setting"))
    return {
        "recipe": recipe,
        "lenses": lenses or None,
        "metric": metric,
        "cover": None if cover == Cover() else cover,
        "clusterer": named,
    }
