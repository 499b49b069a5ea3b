"""The selection's rows and error beside the rest, and its verdict and rule."""

from dash import Dash, Input, Output, html
from dash.development.base_component import Component

from fifa_dash.dashboard.state import Selection, Workspace
from fifa_dash.dashboard.widgets import badge, empty, rule
from fifa_dash.data.outcomes import Outcome
from fifa_dash.group import Group
from fifa_dash.phrasing import count, percent


def layout() -> html.Div:
    title = html.Div(
        [html.H2("Selection", id="selection-name"), html.Span(id="selection-rows")], className="bar"
    )
    return html.Div([title, html.Div(id="measures"), html.Div(id="verdict")])


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("selection-name", "children"),
        Output("selection-rows", "children"),
        Output("measures", "children"),
        Input("selection", "data"),
        prevent_initial_call=True,
    )
    def show_measures(selection: Selection) -> tuple[str, str, Component]:
        opened = workspace.holder(selection)
        if (group := opened.group(selection)) is None:
            advice = "Draw around nodes, or click a finding, to see what sets its rows apart."
            return "Selection", "", empty("Nothing is selected.", advice)
        dataset = opened.analysis.dataset
        rows = f"{group.size:,} of {count(dataset.size, 'row')}"
        return group.name, rows, _measures(group, dataset.outcome)

    # Apart from the measures, since a hand selection must first get its recogniser.
    @app.callback(
        Output("verdict", "children"), Input("selection", "data"), prevent_initial_call=True
    )
    def show_verdict(selection: Selection) -> list[Component]:
        opened = workspace.holder(selection)
        if (group := opened.group(selection)) is None:
            return []
        if group.members.all():
            return [empty("Every row is selected.", "That leaves no rest to compare with.")]
        others = opened.analysis.groups
        return workspace.cached(["verdict", selection], lambda: _verdict(group, others))


def _measures(group: Group, outcome: Outcome) -> html.Table:
    here, rest = outcome.measures(group.members), outcome.measures(~group.members)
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
    if group.rule_fit.overlap:
        fit = html.Span(group.rule_note(others), className="fit")
        parts.append(
            html.Div([rule(group.rule, id="rule"), fit, _as_code(group)], className="described")
        )
    verdict: list[Component | str] = [badge(group.verdict.status), " ", group.verdict.reason]
    if group.name == "Selection" and group.match.overlap:
        match = percent(group.match.overlap)
        verdict.insert(0, f"For rows with inputs like these ({match} overlap with yours): ")
    parts.append(html.P(verdict))
    if confusions := group.leading_confusions:
        parts.append(html.P(f"Most often {confusions}.", className="fit"))
    return parts


def _as_code(group: Group) -> html.Details | None:
    if group.query is None:
        return None
    lines = [
        html.P([f"{name}: ", html.Code(code)])
        for name, code in (("pandas", group.query), ("SQL", group.sql))
    ]
    return html.Details([html.Summary("As code"), *lines])
