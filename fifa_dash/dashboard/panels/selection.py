"""The selection's rows and error beside the rest, and its verdict and rule."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from fifa_dash._utils.formatting import count, percent
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.opened import Selection
from fifa_dash.dashboard.widgets import badge, button, empty, in_browser, rule
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.outcome.tasks import Outcome

#: Below this overlap, a rule tells more of other rows than of the selection.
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


def register(app: Dash, workspace: Workspace) -> None:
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
        opened = workspace.holder(selection)
        analysis, group = opened.analysis, opened.group(selection)
        opened.publish(group, is_linked=workspace.is_linked)
        marked: dict[str, Any] = {**selection, "nodes": []}
        if group is None:
            advice = "Draw around nodes, or click a finding, to see what sets its rows apart."
            return "Selection", "", empty("Nothing is selected.", advice), "Name", True, marked
        # The browser rings the nodes that it picked itself.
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

    # Apart from the measures, since a hand selection must first get its recogniser.
    @app.callback(
        Output("verdict", "children"), Output("sharpen", "hidden"), Input("judged", "data")
    )
    def show_verdict(selection: Selection) -> tuple[list[Component], bool]:
        opened = workspace.holder(selection)
        if (group := opened.group(selection)) is None:
            return [], True
        if group.members.all():
            return [empty("Every row is selected.", "That leaves no rest to compare with.")], True
        is_rough = group.choice.definition is None and group.finding.recogniser is not None
        return _verdict(group, opened.analysis.groups), not (is_rough and group.size)

    @app.callback(Input("sharpen", "n_clicks"), State("selection", "data"))
    def sharpen(clicks: int, selection: Selection) -> None:
        opened = workspace.holder(selection)
        group, named = opened.group(selection), opened.analysis.my_groups
        if group and group.name in named:
            named.sharpen(group.name)
            remote.groups_changed(opened, None, isEdit=True)
        else:
            remote.select([*selection["steps"], {"sharpen": True}])

    in_browser(app, "obey", Input("command", "data"))
    in_browser(app, "tellStale", Input("stale", "data"))
    in_browser(app, "mark", Input("marked", "data"))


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
        parts.append(
            html.Div([rule(group.rule, id="rule"), fit, _as_code(group)], className="described")
        )
    parts.append(html.P([badge(group.verdict.status), " ", group.judgement]))
    if group.before:
        parts.append(html.P(str(group.before), className="fit"))
    if confusions := group.leading_confusions:
        parts.append(html.P(f"Most often {confusions}.", className="fit"))
    return parts


def _as_code(group: Group) -> html.Details | None:
    if group.sql is None:
        return None
    lines = [
        html.P([f"{name}: ", html.Code(code)])
        for name, code in (("pandas", group.query), ("SQL", group.sql))
        if code
    ]
    return html.Details([html.Summary("As code"), *lines])
