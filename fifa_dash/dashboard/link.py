"""Bring to the page what Python has changed in a linked analysis."""

from dash import Dash, Input, State, dcc

from fifa_dash.dashboard import remote, waiting
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.workspace import Workspace


def layout(workspace: Workspace) -> dcc.Interval:
    return dcc.Interval(id="link", interval=500, max_intervals=int(workspace.is_linked))


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Input("link", "n_intervals"), State("selection", "data"), State("edition", "data")
    )
    def follow_python(ticks: int, view: View | None, edition: int | None) -> None:
        waiting.tick_again("link")
        if view is None or (opened := workspace.user.opened.get(view["source"])) is None:
            return
        if opened.key == view["graph"]:
            steps = opened.news()
            if steps is not None or edition != opened.analysis.my_groups.edition:
                remote.groups_changed(opened, steps)
