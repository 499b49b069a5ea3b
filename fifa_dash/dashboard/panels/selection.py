"""The selection's rows and error beside the rest, and its verdict and rule."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from fifa_dash._utils.formatting import count, percent
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import client, jobs
from fifa_dash.dashboard.state import Selection, Sessions, View
from fifa_dash.dashboard.widgets import badge, button, clientside, empty, rule
from fifa_dash.data.outcome.tasks import Outcome

#: A rule is hidden below this overlap, since it mostly describes rows outside the selection.
LOOSEST_RULE = 0.1


def layout() -> html.Div:
    sharpen = "Take the rows that the inputs set apart, in place of this rough selection"
    title = [
        html.Div([html.H2("Selection", id="selection-name"), html.Span(id="selection-rows")]),
        button("sharpen", "Sharpen", title=sharpen, hidden=True),
        button("start-naming", "Name", hidden=True),
    ]
    parts = [html.Div(title, className="bar"), html.Div(id="measures"), html.Div(id="verdict")]
    return html.Div([*parts, dcc.Store("marked"), dcc.Store("judged")])


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("selection-name", "children"),
        Output("selection-rows", "children"),
        Output("measures", "children"),
        Output("start-naming", "children"),
        Output("start-naming", "hidden"),
        Output("marked", "data"),
        Input("selection", "data"),
    )
    def show_measures(selection: Selection) -> tuple[Any, ...]:
        document = sessions.document(selection)
        analysis, group = document.analysis, document.group(selection)
        document.publish_selection(group, is_linked=sessions.is_linked)
        marked: dict[str, Any] = {**selection, "nodes": []}
        if group is None:
            advice = "Draw around nodes, or click a finding, to see what sets its rows apart."
            return "Selection", "", empty("Nothing is selected.", advice), "Name", True, marked
        # The browser highlights the nodes of a lasso itself.
        if any("nodes" not in step for step in selection["steps"]):
            marked["nodes"] = analysis.graph.nodes_of(group.members).tolist()
        return (
            group.name,
            f"{group.size:,} of {count(analysis.dataset.size, 'row')}",
            _measures(group, analysis.dataset.outcome),
            "Edit" if group.name in analysis.my_groups else "Name",
            False,
            marked,
        )

    # A separate callback, so that the measures need not wait for a classifier to be fitted.
    @app.callback(
        Output("verdict", "children"), Output("sharpen", "hidden"), Input("judged", "data")
    )
    def show_verdict(selection: Selection) -> tuple[list[Component], bool]:
        document = sessions.document(selection)
        if (group := document.group(selection)) is None:
            return [], True
        if group.members.all():
            return [empty("Every row is selected.", "That leaves no rest to compare with.")], True
        is_rough = group.choice.definition is None and group.finding.recogniser is not None
        return _verdict(group, document.analysis.groups), not (is_rough and group.size)

    @app.callback(Input("sharpen", "n_clicks"), State("selection", "data"))
    def sharpen(clicks: int, selection: Selection) -> None:
        document = sessions.document(selection)
        group, named = document.group(selection), document.analysis.my_groups
        if group and group.name in named:
            named.sharpen(group.name)
            client.groups_changed(document, None, isEdit=True)
        else:
            client.select([*selection["steps"], {"sharpen": True}])

    @app.callback(
        Input("link", "n_intervals"), State("selection", "data"), State("edition", "data")
    )
    def follow_python(ticks: int, view: View | None, edition: int | None) -> None:
        """Poll a linked analysis for a selection or named groups that Python has changed."""
        jobs.schedule_tick("link")
        document = sessions.current.documents.get(view["source"]) if view else None
        if view and document and document.key == view["graph"]:
            steps = document.pending_steps()
            if steps is not None or edition != document.analysis.my_groups.revision:
                client.groups_changed(document, steps)

    clientside(app, "obey", Input("command", "data"))
    clientside(app, "tellStale", Input("stale", "data"))
    clientside(app, "mark", Input("marked", "data"))


def _measures(group: Group, outcome: Outcome) -> html.Table:
    here, rest = outcome.summary(group.members), outcome.summary(~group.members)
    here["share of the loss"] = percent(group.loss_share)
    rest["share of the loss"] = percent(1 - group.loss_share if outcome.loss.any() else 0)
    head = html.Tr([html.Td(), *(html.Th(name, scope="col") for name in here)])
    lines = [
        html.Tr([html.Th(side, scope="row"), *map(html.Td, figures.values())])
        for side, figures in (("Here", here), ("Rest", rest))
    ]
    return html.Table([html.Thead(head), html.Tbody(lines)])


def _verdict(group: Group, others: list[Group]) -> list[Component]:
    parts: list[Component] = []
    if group.rule_fit.overlap >= LOOSEST_RULE:
        fit = html.Span(group.rule_note(others), className="fit")
        described = [rule(group.rule, id="rule"), fit, _as_code(group)]
        parts.append(html.Div(described, className="described"))
    parts.append(html.P([badge(group.verdict.status), " ", group.judgement]))
    if group.before:
        parts.append(html.P(str(group.before), className="fit"))
    if confusions := group.leading_confusions:
        parts.append(html.P(f"Most often {confusions}.", className="fit"))
    return parts


def _as_code(group: Group) -> html.Details | None:
    if group.sql is None:
        return None
    codes = {"pandas": group.query, "SQL": group.sql}
    lines = [html.P([f"{name}: ", html.Code(code)]) for name, code in codes.items() if code]
    return html.Details([html.Summary("As code"), *lines])
