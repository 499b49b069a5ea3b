"""The alarm over time, and beside it what has shifted in the selection or in all later rows."""

from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, ctx, html, set_props

from fifa_dash._utils.arrays import mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import blocks, guests, remote
from fifa_dash.dashboard.opened import Opened, Selection, View
from fifa_dash.dashboard.sheets import Request, Sheet
from fifa_dash.dashboard.widgets import (
    button,
    dropdown,
    entries,
    entry,
    number_in,
    options,
    plot,
    register_brush,
)
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.drift import view as drift_view
from fifa_dash.features.drift.periods import CALENDAR
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.shift import Shift
from fifa_dash.io.typed_numbers import format_entry
from fifa_dash.render.blocks import notes_of
from fifa_dash.render.figures.periods import thinning

NAME, TITLE = "drift", "Drift"
#: It shows only why drift cannot be checked. The halves beside it are filled part by part, so that
#: the alarm's plot keeps its brush.
SHEET = Sheet(NAME, "the drift", "Drift cannot be checked.")
FIELDS = ("period", "timezone", "factor", "times")


def layout() -> list[Any]:
    about = (
        "day, week, month, a length such as 8h, a number of rows, or a column that names batches"
    )
    tools = [
        entry("period", "Period", about, list="lengths", placeholder="automatic"),
        html.Datalist([html.Option(value=each) for each in CALENDAR], id="lengths"),
        html.Div(
            entry("timezone", "Zone", "Whose midnight ends a day"),
            id="zone-place",
        ),
        entry("factor", "Alarm above", "How many times the reference error", size="short"),
        entry("times", "\u00d7 reference,", "How many periods running", size="short"),
        html.Span("times running"),
        button("set-reference", "Selection as reference"),
        button("reset-reference", "Reset", title="Go back to the usual reference"),
        *guests.chooser("watch", "Check a new table", "Set later rows against this table"),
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
    return [
        html.Div(tools, className="tools"),
        html.P(id="drift-alert", role="alert"),
        SHEET.layout(over=both),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    register_brush(app, "alarm-plot")
    alert = remote.telling("drift-alert")

    @app.callback(*(Output(name, "value") for name in FIELDS), Input("drift-view", "data"))
    def offer_settings(view: View) -> tuple[str, ...]:
        return _fill(workspace.holder(view))

    @app.callback(*entries(*FIELDS), State("view", "data"), on_error=alert)
    def change_settings(*values: Any) -> None:
        *_, period, zone, factor, times, view = values
        opened = workspace.holder(view)
        factor = number_in(factor, opened.decimal, "The factor")
        typed = DriftSettings().changed(
            period=period.strip() or None,
            timezone=zone.strip() or None,
            factor=factor or 0,
            times=(times or "").strip(),
        )
        # A field that was left as it was must not undo what another browser tab has set since.
        shown, opened.watch = vars(opened.watch or _settings(opened)), typed
        changes = {name: vars(typed)[name] for name in FIELDS if vars(typed)[name] != shown[name]}
        # Read last: the click that left the field may be setting the reference meanwhile.
        _keep(opened, replace(_settings(opened), **changes))

    @app.callback(
        Input("set-reference", "n_clicks"),
        Input("reset-reference", "n_clicks"),
        State("selection", "data"),
        on_error=alert,
    )
    def change_reference(sets: int, resets: int, selection: Selection) -> None:
        opened = workspace.holder(selection)
        analysis, group = opened.analysis, opened.group(selection)
        watch = replace(_settings(opened), reference=None)
        if ctx.triggered_id == "set-reference":
            if group is None:
                raise InputError("First drag over the periods that are to be the reference.")
            watch = watch.changed(reference=mask_of(group.rows, analysis.dataset.table_size))
            remote.select([])
        _keep(opened, watch)

    @app.callback(
        Input("to-watch", "data"),
        Input("close-watched", "n_clicks"),
        State("view", "data"),
        on_error=alert,
    )
    def change_table(nonce: int, clicks: int, view: View) -> None:
        opened = workspace.holder(view)
        opened.watched = guests.arrived(workspace) if ctx.triggered_id == "to-watch" else None
        _keep(opened, _settings(opened))

    @SHEET.drawn_by(app, workspace, Input("drifted", "value"))
    def draw(request: Request, variable: str) -> None:
        opened = request.opened
        watch, guest = _settings(opened), opened.watched
        _show_tools(opened)
        if opened.watch and any(vars(opened.watch)[name] != vars(watch)[name] for name in FIELDS):
            for name, text in zip(FIELDS, _fill(opened), strict=True):
                set_props(name, {"value": text})

        def work(progress: Progress) -> Drift:
            progress("Comparing the periods")
            analysis, roles = opened.analysis, opened.analysis.roles
            table = guest and guest.table.only_sheet_with(roles.prediction)
            drift = analysis.drift_under(watch, table, **(guest.beside() if guest else {}))
            _ = drift.statement, drift.whole.correlations
            return drift

        key = [watch, guest and guest.table.path, opened.analysis.my_groups.edition]
        try:
            drift = request.wait_for(key, work)
        except InputError:
            set_props("drift-halves", {"hidden": True})
            raise
        group = None if guest else request.group
        shift, hint = _shift(drift, group)
        if set(ctx.triggered_prop_ids) != {"drifted.value"}:
            _show_course(drift, group)
            _show_shift(drift, shift, hint)
        _show_variable(shift, variable)


def _fill(opened: Opened) -> tuple[str, ...]:
    """The texts for the `FIELDS`."""
    watch = opened.watch = _settings(opened)
    factor = format_entry(watch.factor, opened.decimal)
    return str(watch.period or ""), watch.timezone or "", factor, str(watch.times)


def _settings(opened: Opened) -> DriftSettings:
    return opened.analysis.store.settings(DriftSettings) or DriftSettings()


def _keep(opened: Opened, settings: DriftSettings) -> None:
    if settings != _settings(opened):
        opened.analysis.store.configure(settings)
    set_props("drift-alert", {"children": None})
    SHEET.redraw()


def _shift(drift: Drift, group: Group | None) -> tuple[Shift, str]:
    try:
        shift = drift.shift(group)
    except InputError as error:
        return drift.whole, str(error)
    if group is None:
        return shift, ""
    only = "Only its rows outside the reference count. " * (len(shift.later.rows) < group.size)
    return shift, f"{only}Press Esc to compare all later rows."


def _show_tools(opened: Opened) -> None:
    has_guest = bool(opened.watched)
    for name in ("set-reference", "watch-file"):
        set_props(name, {"hidden": has_guest})
    set_props("close-watched", {"hidden": not has_guest})
    set_props("reset-reference", {"hidden": _settings(opened).reference is None})


def _show_course(drift: Drift, group: Group | None) -> None:
    timeline, noun = drift.timeline, drift.timeline.periods.noun
    advice = f"Click a {noun}, or drag over several, to select their rows."
    hint = f"{drift.title}." if drift.is_of_new_table else advice
    hint += f" {thinning(len(timeline.periods), noun)}"
    if timeline.has_usual_spikes.any():
        hint = f"A hollow dot above the limit has only the usual spikes. {hint}"
    set_props("drift-halves", {"hidden": False})
    set_props("zone-place", {"hidden": timeline.stream.zone is None and not drift.watch.timezone})
    set_props("period", {"placeholder": str(drift.watch.period)})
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
    set_props("shift-head", {"children": blocks.drawn(head, NAME)})
    set_props("shift-rest", {"children": blocks.drawn(rest, NAME)})


def _show_variable(shift: Shift, chosen: str | None) -> None:
    """Until the user picks one, that which moved most."""
    table = shift.variables.dropna(subset="psi")
    labels = dict(zip(table["variable"], table["label"], strict=True))
    shown = chosen if chosen and chosen in labels else next(iter(labels))
    set_props("drifted", {"options": options(labels), "placeholder": labels[shown]})
    set_props("drifted-plot", {"figure": shift.plot(shown)})
