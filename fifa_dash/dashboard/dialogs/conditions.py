"""Select the rows that meet conditions on columns."""

from dataclasses import astuple
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.dialogs import criterion
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.widgets import button, dialog, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.criteria import Criterion
from fifa_dash.explain.rows import Rows


def layout() -> html.Dialog:
    body = [
        html.P("The rows that meet all of these are selected. You can then name them."),
        html.Ul(id="where-list", className="chips"),
        criterion.layout("where", "Add another"),
        html.P(id="where-count", className="fit", role="status"),
        dcc.Store("where", data=[]),
    ]
    return dialog(
        "conditions", "Conditions", body, [button("apply-where", "Select", is_main=True)], "roomy"
    )


def register(app: Dash, workspace: Workspace) -> None:
    criterion.register(
        app,
        "where",
        lambda view, name: workspace.holder(view).analysis.dataset.variable(name, "a test"),
    )

    @app.callback(
        Output("where", "data"),
        Output("where-list", "children"),
        Output("where-count", "children"),
        Output("where-column", "value"),
        Input("start-conditions", "n_clicks"),
        Input("where-add", "n_clicks"),
        Input("apply-where", "n_clicks"),
        Input({"where": ALL}, "n_clicks"),
        State("view", "data"),
        State("where", "data"),
        *criterion.states("where"),
        on_error=remote.telling("conditions-alert"),
    )
    def edit(
        start: int, add: int, apply: int, removed: Any, view: View, kept: Any, *typed: Any
    ) -> Any:
        pressed: Any = ctx.triggered_id
        analysis, criteria = workspace.holder(view).analysis, list(map(Criterion.of, kept))
        set_props("conditions-alert", {"children": None})
        if pressed == "start-conditions":
            rows, criteria = Rows(analysis.dataset), []
            titles = {name: rows.title(name) for name in analysis.dataset.frame.table}
            set_props("where-column", {"options": options(titles)})
            remote.show_dialog("conditions")
        elif pressed == "where-add" or (pressed == "apply-where" and (typed[0] or not criteria)):
            criteria.append(criterion.stated(typed, workspace.holder(view).decimal))
        elif pressed != "apply-where":
            if not any(removed):
                return no_update
            del criteria[pressed["where"]]
        size = analysis.where(*criteria).size if criteria else None
        listed = [list(astuple(each)) for each in criteria]
        if pressed == "apply-where":
            if not size:
                raise InputError("No row meets all of these.")
            remote.select([{"where": listed}])
            remote.show_dialog("conditions", False)
        counted = "" if size is None else f"{count(size, 'row')} so far."
        return listed, criterion.chips("where", criteria), counted, None
