"""The alarm over time, and beside it what has shifted in the selection or in all later rows."""

from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, ctx, html, set_props

from fifa_dash._utils.arrays import mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs.upload import take_upload
from fifa_dash.dashboard.state import Document, Selection, Sessions, View
from fifa_dash.dashboard.tabs.pane import RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import (
    button,
    dropdown,
    entries,
    entry,
    options,
    parse_number,
    plot,
    register_brush,
    upload_button,
)
from fifa_dash.features.drift import view as drift_view
from fifa_dash.features.drift.periods import CALENDAR
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.shift import Shift
from fifa_dash.io.typed_numbers import format_entry
from fifa_dash.render.blocks import notes_of
from fifa_dash.render.figures.lines import subsampling_note

NAME, TITLE = "drift", "Drift"
#: This pane shows only errors. The result is set piece by piece in the two halves that lie over
#: it, so that the alarm plot keeps its brush.
PANE = ResultPane(NAME, "the drift", "Drift cannot be checked.")
FIELDS = ("period", "timezone", "factor", "times")


def layout() -> list[Any]:
    about = (
        "day, week, month, a length such as 8h, a number of rows, or a column that names batches"
    )
    tools = [
        entry("period", "Period", about, list="lengths", placeholder="automatic"),
        html.Datalist([html.Option(value=each) for each in CALENDAR], id="lengths"),
        html.Div(entry("timezone", "Zone", "Whose midnight ends a day"), id="zone-place"),
        entry("factor", "Alarm above", "How many times the reference error", size="short"),
        entry("times", "\u00d7 reference,", "How many periods running", size="short"),
        html.Span("times running"),
        button("set-reference", "Selection as reference"),
        button("reset-reference", "Reset", title="Go back to the usual reference"),
        *upload_button("watch", "Check a new table", "Set later rows against this table"),
        button("close-watched", "Back to this table", hidden=True),
    ]
    course = [
        html.P(id="alarm-statement"),
        plot("alarm-plot"),
        html.P(id="alarm-hint", className="fit"),
    ]
    details = [
        html.Div(id="shift-head", className="blocks"),
        html.Div([dropdown("drifted", "Plot"), plot("drifted-plot")], id="drifted-place"),
        html.Div(id="shift-rest", className="blocks"),
    ]
    halves = [
        html.Div(course, className="course"),
        html.Div(html.Div(details, className="sheet"), className="stage"),
    ]
    both = html.Div(halves, id="drift-halves", className="halves", hidden=True)
    alert = html.P(id="drift-alert", role="alert")
    return [html.Div(tools, className="tools"), alert, PANE.layout(over=both)]


def register(app: Dash, sessions: Sessions) -> None:
    register_brush(app, "alarm-plot")
    alert = client.error_handler("drift-alert")

    @app.callback(*(Output(name, "value") for name in FIELDS), Input("drift-view", "data"))
    def offer_settings(view: View) -> tuple[str, ...]:
        return _field_texts(sessions.document(view))

    @app.callback(*entries(*FIELDS), State("view", "data"), on_error=alert)
    def change_settings(*values: Any) -> None:
        *_, period, zone, factor, times, view = values
        document = sessions.document(view)
        factor = parse_number(factor, document.decimal, "The factor")
        typed = DriftSettings().changed(
            period=period.strip() or None,
            timezone=zone.strip() or None,
            factor=factor or 0,
            times=(times or "").strip(),
        )
        # An unchanged field must not undo what another browser tab has set since.
        shown, document.drift_fields = vars(document.drift_fields or _settings(document)), typed
        changes = {name: vars(typed)[name] for name in FIELDS if vars(typed)[name] != shown[name]}
        # Read the settings last: the click that blurred the field may be setting the reference.
        _apply(document, replace(_settings(document), **changes))

    @app.callback(
        Input("set-reference", "n_clicks"),
        Input("reset-reference", "n_clicks"),
        State("selection", "data"),
        on_error=alert,
    )
    def change_reference(sets: int, resets: int, selection: Selection) -> None:
        document = sessions.document(selection)
        analysis, group = document.analysis, document.group(selection)
        settings = replace(_settings(document), reference=None)
        if ctx.triggered_id == "set-reference":
            if group is None:
                raise InputError("First drag over the periods that are to be the reference.")
            settings = settings.changed(reference=mask_of(group.rows, analysis.dataset.table_size))
            client.select([])
        _apply(document, settings)

    @app.callback(
        Input("to-watch", "data"),
        Input("close-watched", "n_clicks"),
        State("view", "data"),
        on_error=alert,
    )
    def change_table(nonce: int, clicks: int, view: View) -> None:
        document = sessions.document(view)
        document.drift_upload = take_upload(sessions) if ctx.triggered_id == "to-watch" else None
        _apply(document, _settings(document))

    @PANE.callback(app, sessions, Input("drifted", "value"))
    def draw(request: RenderRequest, variable: str) -> None:
        document = request.document
        settings, upload = _settings(document), document.drift_upload
        _show_tools(document)
        shown = document.drift_fields
        if shown and any(vars(shown)[name] != vars(settings)[name] for name in FIELDS):
            for name, text in zip(FIELDS, _field_texts(document), strict=True):
                set_props(name, {"value": text})

        def work(progress: Progress) -> Drift:
            progress("Comparing the periods")
            analysis, roles = document.analysis, document.analysis.roles
            table = upload and upload.table.only_sheet_with(roles.prediction)
            drift = analysis.drift_with(settings, table, **(upload.keywords() if upload else {}))
            _ = drift.statement, drift.overall.correlations
            return drift

        key = [settings, upload and upload.table.path, document.analysis.my_groups.revision]
        try:
            drift = request.wait_for(key, work)
        except InputError:
            set_props("drift-halves", {"hidden": True})
            raise
        group = None if upload else request.group
        shift, hint = _shift(drift, group)
        if set(ctx.triggered_prop_ids) != {"drifted.value"}:
            _show_alarm(drift, group)
            _show_shift(drift, shift, hint)
        _show_variable(shift, variable)


def _field_texts(document: Document) -> tuple[str, ...]:
    """Return the texts of the `FIELDS`, and remember the settings that they show."""
    settings = document.drift_fields = _settings(document)
    factor = format_entry(settings.factor, document.decimal)
    return str(settings.period or ""), settings.timezone or "", factor, str(settings.times)


def _settings(document: Document) -> DriftSettings:
    return document.analysis.store.settings_or_defaults(DriftSettings)


def _apply(document: Document, settings: DriftSettings) -> None:
    if settings != _settings(document):
        document.analysis.store.configure(settings)
    set_props("drift-alert", {"children": None})
    PANE.redraw()


def _shift(drift: Drift, group: Group | None) -> tuple[Shift, str]:
    try:
        shift = drift.shift(group)
    except InputError as error:
        return drift.overall, str(error)
    if group is None:
        return shift, ""
    hint = "Press Esc to compare all later rows."
    if len(shift.later.rows) < group.size:
        hint = f"Only its rows outside the reference count. {hint}"
    return shift, hint


def _show_tools(document: Document) -> None:
    has_upload = bool(document.drift_upload)
    for name in ("set-reference", "watch-file"):
        set_props(name, {"hidden": has_upload})
    set_props("close-watched", {"hidden": not has_upload})
    set_props("reset-reference", {"hidden": _settings(document).reference is None})


def _show_alarm(drift: Drift, group: Group | None) -> None:
    timeline, noun = drift.timeline, drift.timeline.periods.noun
    advice = f"Click a {noun}, or drag over several, to select their rows."
    hint = f"{drift.title}." if drift.is_of_new_table else advice
    hint += f" {subsampling_note(len(timeline.periods), noun)}"
    if timeline.has_usual_spikes.any():
        hint = f"A hollow dot above the limit has only the usual spikes. {hint}"
    set_props("drift-halves", {"hidden": False})
    set_props(
        "zone-place", {"hidden": timeline.stream.zone is None and not drift.settings.timezone}
    )
    set_props("period", {"placeholder": str(drift.settings.period)})
    set_props("timezone", {"placeholder": str(timeline.stream.zone or "")})
    finding = f"{timeline.finding} {drift.caveat}".strip()
    set_props("alarm-statement", {"children": finding, "className": drift.status})
    set_props("alarm-plot", {"figure": drift_view.figure(drift, group.members if group else None)})
    set_props("alarm-hint", {"children": hint})


def _show_shift(drift: Drift, shift: Shift, hint: str) -> None:
    head = [*notes_of([hint]), *drift_view.variable_blocks(shift)]
    rest = [
        *drift_view.correlation_blocks(shift),
        *drift_view.group_blocks(drift, shift),
        *drift_view.alarm_blocks(drift),
        *notes_of([drift.timeline.rule, *drift.notes]),
    ]
    set_props("shift-head", {"children": render(head, NAME)})
    set_props("shift-rest", {"children": render(rest, NAME)})


def _show_variable(shift: Shift, chosen: str | None) -> None:
    """Plot the chosen variable, or else the one that shifted most."""
    table = shift.variables.dropna(subset="psi")
    labels = dict(zip(table["variable"], table["label"], strict=True))
    shown = chosen if chosen and chosen in labels else next(iter(labels))
    set_props("drifted", {"options": options(labels), "placeholder": labels[shown]})
    set_props("drifted-plot", {"figure": shift.plot(shown)})
