"""The list of findings: the overall bias, the groups, the episodes, and what was not confirmed."""

from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from fifa_dash._utils.formatting import count, percent
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard.dialogs.graph_settings import rebuild
from fifa_dash.dashboard.dialogs.setup import analyse
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.widgets import badge, data, rule, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.preview import with_role
from fifa_dash.groups.discovery import DETAILS


def layout(my_groups: list[Component]) -> html.Section:
    hint = "Detail: coarse lists wide regions whole, fine lists their sharp cores apart."
    detail = switch("detail", hint, {name: name.capitalize() for name in DETAILS}, value=None)
    lists = html.Div([html.Div(id="findings"), *my_groups, html.Div(id="about")], id="lists")
    bar = html.Div([html.H2("Findings"), detail], className="bar")
    return html.Section([bar, lists, dcc.Store("answer")], className="panel")


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("findings", "children"),
        Output("about", "children"),
        Output("detail", "value"),
        Input("view", "data"),
    )
    def show_findings(view: View) -> tuple[list[Component], Component, str]:
        analysis = workspace.holder(view).analysis
        parts: list[Component] = [html.P(analysis.statement, id="statement")]
        parts += [html.P(f"{each}.", className="fit") for each in analysis.told_totals([]).values()]
        questions = [_question(*each) for each in analysis.dataset.questions.items()]
        if len(questions) > 1:
            summary = html.Summary(f"Are {len(questions)} of the inputs known in time?")
            parts.append(html.Details([summary, *questions], className="question"))
        else:
            parts += questions
        for group in analysis.groups + analysis.episodes:
            parts += _family(group, analysis)
        if analysis.candidates:
            summary = html.Summary(f"{count(len(analysis.candidates), 'candidate')} not confirmed")
            parts.append(html.Details([summary, *(card(g, analysis) for g in analysis.candidates)]))
        limit = str(analysis.detectable) if analysis.groups else ""
        notes = [html.P(note) for note in (*analysis.notes, limit) if note]
        about = html.Details([html.Summary("About this table"), *notes], open=True)
        return parts, about, analysis.detail

    @app.callback(Input("detail", "value"), State("view", "data"))
    def change_detail(detail: str, view: View) -> None:
        if detail != workspace.holder(view).analysis.detail:
            rebuild(workspace, view, "failure", detail=detail)

    @app.callback(Input("answer", "data"), State("view", "data"))
    def make_context(answer: list[Any], view: View) -> None:
        analysis = workspace.holder(view).analysis
        frame, setup = analysis.dataset.frame, analysis.dataset.setup
        draft = Draft(earlier=analysis, source=view["source"], frame=frame)
        analyse(
            workspace,
            replace(draft, setup=with_role(frame, setup, answer[0], "context")),
            "failure",
        )


def card(group: Group, analysis: Analysis) -> html.Button:
    outcome, is_named = analysis.dataset.outcome, group.name in analysis.my_groups
    is_found = group.verdict.is_confirmed and not is_named
    mark = html.Span(analysis.mark(group), className="number" if is_found else "number faint")
    loss, rest = outcome.show_loss(group.loss), outcome.show_loss(group.rest_loss)
    figures = [
        html.Span(f"{group.extent}, with {percent(group.loss_share)} of the loss"),
        html.Span(f"{outcome.loss_name[0].upper()}{outcome.loss_name[1:]} {loss}, rest {rest}"),
    ]
    figures += map(html.Span, filter(None, [analysis.told_totals([group]).get(group.name)]))
    title = html.Strong(group.name if is_named else group.headline)
    return html.Button(
        [
            html.Span([mark, title], className="headline"),
            html.Strong(group.headline) if is_named else None,
            rule(group.rule),
            html.Em(f"A loose rule. {group.rule_fit}")
            if 0 < group.rule_fit.overlap < 0.8
            else None,
            *(figures if group.size else [html.Span(group.verdict.reason)]),
            html.Span(str(group.before), className="before") if group.before else None,
            html.Span(outlook, className="before")
            if is_named and (outlook := group.outlook)
            else None,
            html.Span(group.note, className="note") if group.note else None,
            None if is_found else badge(group.verdict.status),
        ],
        className="card",
        **data(group=group.name),
    )


def _question(column: str, question: str) -> html.Div:
    answer = html.Button("No, make it context", className="plain", **data(answer=column))
    return html.Div([html.P(question), answer], className="question")


def _family(group: Group, analysis: Analysis) -> list[Component]:
    if not group.children:
        return [card(group, analysis)]
    summary = html.Summary(f"{count(len(group.children), 'sharper group')} inside")
    inner = [part for child in group.children for part in _family(child, analysis)]
    return [card(group, analysis), html.Details([summary, *inner], className="children")]
