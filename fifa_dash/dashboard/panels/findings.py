"""The left panel: the bias, groups, episodes and candidates, and the user's named groups."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from fifa_dash._utils.formatting import count, percent
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs.graph_settings import rebuild
from fifa_dash.dashboard.dialogs.setup import analyse
from fifa_dash.dashboard.files.draft import SetupDraft
from fifa_dash.dashboard.state import Sessions, View
from fifa_dash.dashboard.widgets import badge, button, data, rule, switch
from fifa_dash.data.loading import with_role
from fifa_dash.groups.discovery import DETAILS

#: A card warns that its rule is loose if the rule's overlap with the group is below this.
LOOSE_RULE = 0.8


def layout() -> html.Section:
    hint = "Detail: coarse lists wide regions whole, fine lists their sharp cores apart."
    detail = switch("detail", hint, {name: name.capitalize() for name in DETAILS}, value=None)
    my_groups = [
        html.H2(html.Button("My groups", id="my-groups-title", **data(reveals="my-groups"))),
        button("start-conditions", "Conditions", title="Select rows by conditions on columns"),
        button("undo-edit", "Undo", title="Undo the last change to your groups", disabled=True),
    ]
    lists = [
        html.Div(id="findings"),
        html.Div(my_groups, className="bar"),
        html.Div(id="my-groups"),
        html.Div(id="about"),
    ]
    bar = html.Div([html.H2("Findings"), detail], className="bar")
    return html.Section([bar, html.Div(lists, id="lists"), dcc.Store("answer")], className="panel")


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("findings", "children"),
        Output("about", "children"),
        Output("detail", "value"),
        Input("view", "data"),
    )
    def show_findings(view: View) -> tuple[list[Component], Component, str]:
        analysis = sessions.document(view).analysis
        parts: list[Component] = [html.P(analysis.statement, id="statement")]
        parts += [
            html.P(f"{each}.", className="fit") for each in analysis.describe_totals([]).values()
        ]
        questions = [_question(*each) for each in analysis.dataset.questions.items()]
        if len(questions) > 1:
            summary = html.Summary(f"Are {len(questions)} of the inputs known in time?")
            parts.append(html.Details([summary, *questions], className="question"))
        else:
            parts += questions
        for group in analysis.groups + analysis.episodes:
            parts += _card_tree(group, analysis)
        if analysis.candidates:
            summary = html.Summary(f"{count(len(analysis.candidates), 'candidate')} not confirmed")
            parts.append(
                html.Details([summary, *(_card(g, analysis) for g in analysis.candidates)])
            )
        limit = str(analysis.detectable) if analysis.groups else ""
        notes = [html.P(note) for note in (*analysis.notes, limit) if note]
        about = html.Details([html.Summary("About this table"), *notes], open=True)
        return parts, about, analysis.detail

    @app.callback(Input("detail", "value"), State("view", "data"))
    def change_detail(detail: str, view: View) -> None:
        if detail != sessions.document(view).analysis.detail:
            rebuild(sessions, view, "failure", detail=detail)

    @app.callback(Input("answer", "data"), State("view", "data"))
    def make_context(answer: list[Any], view: View) -> None:
        analysis = sessions.document(view).analysis
        frame = analysis.dataset.frame
        setup = with_role(frame, analysis.dataset.setup, answer[0], "context")
        draft = SetupDraft(earlier=analysis, source=view["source"], frame=frame, setup=setup)
        analyse(sessions, draft, "failure")

    @app.callback(
        Output("my-groups", "children"),
        Output("my-groups-title", "children"),
        Output("undo-edit", "disabled"),
        Input("view", "data"),
        Input("edition", "data"),
    )
    def show_groups(view: View, edition: int) -> tuple[list[Component], str, bool]:
        analysis = sessions.document(view).analysis
        groups = analysis.my_groups
        if not groups:
            advice = "Select rows and press Name to keep them here, with your notes."
            return [html.P(advice, className="fit")], "My groups", not groups.can_undo
        cards: list[Component] = [_card(group, analysis) for group in groups.values()]
        return cards, f"My groups ({len(groups)})", not groups.can_undo

    @app.callback(Input("undo-edit", "n_clicks"), State("view", "data"))
    def undo(clicks: int, view: View) -> None:
        document = sessions.document(view)
        document.analysis.my_groups.undo()
        client.groups_changed(document, None, isUndo=True)


def _card(group: Group, analysis: Analysis) -> html.Button:
    outcome, is_named = analysis.dataset.outcome, group.name in analysis.my_groups
    is_found = group.verdict.is_confirmed and not is_named
    mark = html.Span(analysis.mark(group), className="number" if is_found else "number faint")
    loss, rest = outcome.show_loss(group.loss), outcome.show_loss(group.rest_loss)
    figures = [
        html.Span(f"{group.extent}, with {percent(group.loss_share)} of the loss"),
        html.Span(f"{outcome.loss_name[0].upper()}{outcome.loss_name[1:]} {loss}, rest {rest}"),
    ]
    figures += map(html.Span, filter(None, [analysis.describe_totals([group]).get(group.name)]))
    title = html.Strong(group.name if is_named else group.headline)
    is_loose, outlook = 0 < group.rule_fit.overlap < LOOSE_RULE, is_named and group.outlook
    parts = [
        html.Span([mark, title], className="headline"),
        html.Strong(group.headline) if is_named else None,
        rule(group.rule),
        html.Em(f"A loose rule. {group.rule_fit}") if is_loose else None,
        *(figures if group.size else [html.Span(group.verdict.reason)]),
        html.Span(str(group.before), className="before") if group.before else None,
        html.Span(outlook, className="before") if outlook else None,
        html.Span(group.note, className="note") if group.note else None,
        None if is_found else badge(group.verdict.status),
    ]
    return html.Button(parts, className="card", **data(group=group.name))


def _question(column: str, question: str) -> html.Div:
    answer = html.Button("No, make it context", className="plain", **data(answer=column))
    return html.Div([html.P(question), answer], className="question")


def _card_tree(group: Group, analysis: Analysis) -> list[Component]:
    if not group.children:
        return [_card(group, analysis)]
    summary = html.Summary(f"{count(len(group.children), 'sharper group')} inside")
    inner = [part for child in group.children for part in _card_tree(child, analysis)]
    return [_card(group, analysis), html.Details([summary, *inner], className="children")]
