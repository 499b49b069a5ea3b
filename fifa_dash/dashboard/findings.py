"""The list of groups."""

from dash import Dash, Input, Output, html
from dash.development.base_component import Component

from fifa_dash.dashboard.state import Workspace
from fifa_dash.dashboard.widgets import badge, data, rule
from fifa_dash.data.outcomes import Outcome
from fifa_dash.group import Group
from fifa_dash.phrasing import count, percent


def layout() -> html.Section:
    return html.Section(
        [html.Div(html.H2("Findings"), className="bar"), html.Div(id="findings")], className="panel"
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("findings", "children"), Input("source", "value"))
    def show_findings(source: str) -> list[Component]:
        opened = workspace.open(source)
        analysis, outcome = opened.analysis, opened.analysis.dataset.outcome
        parts: list[Component] = [html.P(analysis.statement, id="statement")]
        parts += [_card(group, outcome) for group in analysis.groups]
        if analysis.candidates:
            summary = html.Summary(f"{count(len(analysis.candidates), 'candidate')} not confirmed")
            parts.append(html.Details([summary, *(_card(g, outcome) for g in analysis.candidates)]))
        notes = [html.P(note) for note in (opened.about, *analysis.notes) if note]
        if notes:
            parts.append(html.Details([html.Summary("About this table"), *notes], open=True))
        return parts


def _card(group: Group, outcome: Outcome) -> html.Button:
    is_confirmed = group.verdict.status == "confirmed"
    number = html.Span(
        group.name.split()[-1], className="number" if is_confirmed else "number faint"
    )
    loss, rest = outcome.show_loss(group.loss), outcome.show_loss(group.rest_loss)
    return html.Button(
        [
            html.Span([number, html.Strong(group.headline)], className="headline"),
            rule(group.rule),
            html.Span(f"{count(group.size, 'row')} with {percent(group.loss_share)} of the loss"),
            html.Span(f"{outcome.loss_name.capitalize()} {loss}, rest {rest}"),
            None if is_confirmed else badge(group.verdict.status),
        ],
        className="card",
        **data(group=group.name),
    )
