"""The list of findings: the overall bias, the groups, the episodes, and what was not confirmed."""

from dash import Dash, Output, html
from dash.development.base_component import Component

from fifa_dash.dashboard.state import OPENED, Workspace
from fifa_dash.dashboard.widgets import badge, data, rule, switch
from fifa_dash.data.outcomes import Outcome
from fifa_dash.group import Group
from fifa_dash.groups.discovery import DETAILS
from fifa_dash.phrasing import count, percent


def layout(workspace: Workspace) -> html.Section:
    detail = switch(
        "detail",
        {name: name.capitalize() for name in DETAILS},
        value=workspace.first_detail,
        persistence=workspace.first_detail,
        persistence_type="session",
    )
    hint = "Detail: coarse lists wide regions whole, fine lists their sharp cores apart."
    bar = html.Div([html.H2("Findings"), html.Div(detail, title=hint)], className="bar")
    return html.Section([bar, html.Div(id="findings")], className="panel")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("findings", "children"), *OPENED)
    def show_findings(source: str, detail: str) -> list[Component]:
        opened = workspace.open(source, detail)
        analysis, outcome = opened.analysis, opened.analysis.dataset.outcome
        parts: list[Component] = [html.P(analysis.statement, id="statement")]
        parts += [html.P(question, className="question") for question in analysis.questions]
        for group in analysis.groups + analysis.episodes:
            parts += _family(group, outcome)
        if analysis.candidates:
            summary = html.Summary(f"{count(len(analysis.candidates), 'candidate')} not confirmed")
            parts.append(html.Details([summary, *(_card(g, outcome) for g in analysis.candidates)]))
        limit = str(analysis.detectable) if analysis.groups else ""
        if notes := [html.P(note) for note in (opened.about, limit, *analysis.notes) if note]:
            parts.append(html.Details([html.Summary("About this table"), *notes], open=True))
        return parts


def _family(group: Group, outcome: Outcome) -> list[Component]:
    if not group.children:
        return [_card(group, outcome)]
    summary = html.Summary(f"{count(len(group.children), 'sharper group')} inside")
    inner = [part for child in group.children for part in _family(child, outcome)]
    return [_card(group, outcome), html.Details([summary, *inner], className="children")]


def _card(group: Group, outcome: Outcome) -> html.Button:
    label, number = group.name.split()
    is_confirmed = group.verdict.is_confirmed
    mark = html.Span(
        number if is_confirmed else label[0] + number, className=f"number {label.lower()}"
    )
    loss, rest = outcome.show_loss(group.loss), outcome.show_loss(group.rest_loss)
    return html.Button(
        [
            html.Span([mark, html.Strong(group.headline)], className="headline"),
            rule(group.rule),
            html.Span(f"{count(group.size, 'row')} with {percent(group.loss_share)} of the loss"),
            html.Span(f"{outcome.loss_name.capitalize()} {loss}, rest {rest}"),
            None if is_confirmed else badge(group.verdict.status),
        ],
        className="card",
        **data(group=group.name),
    )
