"""The KS table, and the distribution of the variable that is clicked in it."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, State, ctx, html, no_update

from fifa_dash._utils import formatting
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.widgets import data, dropdown, options, plot, register_brush, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.explain.comparison import shift_in_words
from fifa_dash.render.figures.distribution import distribution_figure, trim_note

LINES = 10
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
    return html.Div(
        [
            html.Div(tools, className="tools"),
            html.Div(html.Table([head, html.Tbody(id="ks-table")]), className="scroll"),
            html.Div([dropdown("variable", "Plot"), shapes], className="tools"),
            plot("distribution"),
            html.P(id="trim-note"),
        ],
        id="comparison",
        hidden=True,
    )


def register(app: Dash, workspace: Workspace) -> None:
    register_brush(app, "distribution", "narrow")

    @app.callback(
        Output("compare-with", "options"),
        Output("compare-with", "value"),
        Output("variable", "options"),
        Input("view", "data"),
        Input("edition", "data"),
        State("compare-with", "value"),
    )
    def offer_choices(view: View, edition: int, against: str) -> tuple[Any, ...]:
        analysis = workspace.holder(view).analysis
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
        if selection is None or selection["graph"] != view["graph"]:
            return no_update
        opened = workspace.holder(selection)
        if (group := opened.compared(selection)) is None:
            return True, [], no_update, no_update, no_update, ""
        other = opened.other(against, group)
        key = [opened.key, selection["steps"], against, opened.analysis.my_groups.edition]
        table = workspace.cached(key, lambda: group.compare(other))
        lines = table.head(LINES) if order == "most" else table[::-1].head(LINES)
        # The plot stays on its variable while the user works in it.
        is_brushed = selection["steps"][-1].get("how") == "narrow"
        stays = is_brushed or set(ctx.triggered_prop_ids) <= {"variable.value", "shape.value"}
        if not stays or variable not in opened.analysis.dataset.columns.places:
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
        return False, _lines(lines, variable), variable, figure, height, note


def _lines(table: pd.DataFrame, plotted: str) -> list[html.Tr]:
    return [_line(line, line.variable == plotted) for line in table.itertuples()]


def _line(line: Any, is_plotted: bool) -> html.Tr:
    shift = shift_in_words(line)
    return html.Tr(
        [
            html.Td(
                html.Button(line.label, className=line.role),
                title=f"{line.variable} ({line.role})",
            ),
            html.Td(
                f"{line.statistic:.2f}",
                title=line.measure,
                style={"--share": f"{line.statistic:.2f}"},
            ),
            html.Td(shift, title=shift),
            html.Td(formatting.p_value(line.p_adjusted)),
        ],
        className=" ".join(["plotted"] * is_plotted + ["faint"] * (line.p_adjusted > 0.01)),
        **data(variable=line.variable),
    )
