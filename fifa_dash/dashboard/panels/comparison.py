"""The KS table, and the distribution of the variable that is clicked in it."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html, no_update

from fifa_dash._utils import formatting
from fifa_dash.dashboard.state import Selection, Sessions, View, matches_view
from fifa_dash.dashboard.widgets import data, dropdown, options, plot, register_brush, switch
from fifa_dash.explain.comparison import shift_in_words
from fifa_dash.render.figures.distribution import distribution_figure, trim_note

LINES = 10
#: A difference whose adjusted p-value is above this is marked as possible chance.
SIGNIFICANCE = 0.01
REST = "the rest"
HEADINGS = {
    "Variable": "Click one to plot it. Those in italics are context, and form no groups.",
    "KS": "From 0, alike, to 1, wholly apart. For categories: total variation.",
    "Shift": "How these rows differ from the others.",
    "p": "Adjusted for the number of variables.",
}


def layout() -> html.Div:
    head = html.Thead(html.Tr([html.Th(name, title=help) for name, help in HEADINGS.items()]))
    tools = [
        switch("ks-order", "Order", {"most": "Most different", "least": "Least"}),
        dropdown("compare-with", "from", options=[REST], value=REST, searchable=False),
    ]
    shapes = switch("shape", "Kind of plot", {"bars": "Bars", "curves": "Cumulative"})
    parts = [
        html.Div(tools, className="tools"),
        html.Div(html.Table([head, html.Tbody(id="ks-table")]), className="scroll"),
        html.Div([dropdown("variable", "Plot"), shapes], className="tools"),
        plot("distribution"),
        html.P(id="trim-note"),
    ]
    return html.Div(parts, id="comparison", hidden=True)


def register(app: Dash, sessions: Sessions) -> None:
    register_brush(app, "distribution", "narrowByBrush")

    @app.callback(
        Output("compare-with", "options"),
        Output("compare-with", "value"),
        Output("variable", "options"),
        Input("view", "data"),
        Input("edition", "data"),
        State("compare-with", "value"),
    )
    def offer_choices(view: View, edition: int, against: str) -> tuple[Any, ...]:
        analysis = sessions.document(view).analysis
        names = [REST, *(name for name, group in analysis.by_name.items() if group.size)]
        is_kept = against in names and "view.data" not in ctx.triggered_prop_ids
        variables = {each.name: each.readable for each in analysis.dataset.columns.variables}
        return names, against if is_kept else REST, options(variables)

    @app.callback(
        Output("comparison", "hidden"),
        Output("ks-table", "children"),
        Output("variable", "value"),
        Output("distribution", "figure"),
        Output("distribution", "style"),
        Output("trim-note", "children"),
        Input("selection", "data"),
        Input("compare-with", "value"),
        Input("ks-order", "value"),
        Input("variable", "value"),
        Input("shape", "value"),
        State("view", "data"),
    )
    def show_comparison(
        selection: Selection | None, against: str, order: str, variable: str, shape: str, view: View
    ) -> Any:
        if not matches_view(selection, view):
            return no_update
        document = sessions.document(selection)
        if (group := document.group(selection)) is None or not group.has_rest:
            return True, [], no_update, no_update, no_update, ""
        other = document.other_group(against, group)
        key = [document.key, selection["steps"], against, document.analysis.my_groups.revision]
        table = sessions.cached(key, lambda: group.compare(other))
        lines = table.head(LINES) if order == "most" else table[::-1].head(LINES)
        # Keep the plotted variable while the user brushes the plot or changes its controls.
        is_brushed = selection["steps"][-1].get("how") == "narrow"
        stays = is_brushed or set(ctx.triggered_prop_ids) <= {"variable.value", "shape.value"}
        if not stays or variable not in document.analysis.dataset.columns.places:
            variable = lines["variable"].iloc[0]
        shown = group.distribution(variable, other)
        if shape == "curves" and shown.edges is not None:
            figure = group.plot(variable, other, cumulative=True)
            note = "The share of each side's values up to each point."
        else:
            figure = distribution_figure(shown, (group.name, other.name if other else "Rest"))
            note = trim_note(shown)
        note += " Click one to narrow." if shown.edges is None else " Drag to narrow."
        # Each category needs a line of its own.
        height = {"minHeight": max(150, 85 + 14 * len(shown.labels))}
        rows = [_line(line, line.variable == variable) for line in lines.itertuples()]
        return False, rows, variable, figure, height, note


def _line(line: Any, is_plotted: bool) -> html.Tr:
    name = html.Button(line.label, className=line.role)
    statistic, shift = f"{line.statistic:.2f}", shift_in_words(line)
    cells = [
        html.Td(name, title=f"{line.variable} ({line.role})"),
        html.Td(statistic, title=line.measure, style={"--share": statistic}),
        html.Td(shift, title=shift),
        html.Td(formatting.p_value(line.p_adjusted)),
    ]
    classes = {"plotted": is_plotted, "faint": line.p_adjusted > SIGNIFICANCE}
    kind = " ".join(each for each, applies in classes.items() if applies)
    return html.Tr(cells, className=kind, **data(variable=line.variable))
