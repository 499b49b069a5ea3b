"""The list of the groups that the user has named."""

from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from fifa_dash.dashboard import remote
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.panels.findings import card
from fifa_dash.dashboard.widgets import button, data
from fifa_dash.dashboard.workspace import Workspace


def layout() -> list[Component]:
    title = html.Button("My groups", id="my-groups-title", **data(reveals="my-groups"))
    tools = [
        button("start-conditions", "Conditions", title="Select rows by conditions on columns"),
        button("undo-edit", "Undo", title="Undo the last change to your groups", disabled=True),
    ]
    return [html.Div([html.H2(title), *tools], className="bar"), html.Div(id="my-groups")]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("my-groups", "children"),
        Output("my-groups-title", "children"),
        Output("undo-edit", "disabled"),
        Input("view", "data"),
        Input("edition", "data"),
    )
    def show_groups(view: View, edition: int) -> tuple[list[Component], str, bool]:
        analysis = workspace.holder(view).analysis
        groups = analysis.my_groups
        if not groups:
            advice = "Select rows and press Name to keep them here, with your notes."
            return [html.P(advice, className="fit")], "My groups", not groups.can_undo
        cards: list[Component] = [card(group, analysis) for group in groups.values()]
        return cards, f"My groups ({len(groups)})", not groups.can_undo

    @app.callback(Input("undo-edit", "n_clicks"), State("view", "data"))
    def undo(clicks: int, view: View) -> None:
        opened = workspace.holder(view)
        opened.analysis.my_groups.undo()
        remote.groups_changed(opened, None, isUndo=True)
