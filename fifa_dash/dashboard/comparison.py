"""The KS table, and the distribution of the variable that is clicked in it."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, ctx, dcc, html, no_update

from fifa_dash import phrasing
from fifa_dash.dashboard.state import OPENED, Selection, Workspace
from fifa_dash.dashboard.widgets import data, dropdown, switch
from fifa_dash.figures.distribution import distribution_figure, trim_note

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
        switch("ks-order", {"most": "Most different", "least": "Least"}),
        dropdown("compare-with", "from", options=[REST], value=REST, searchable=False),
    ]
    config: Any = {"displayModeBar": False}
    return html.Div(
        [
            html.Div(tools, className="tools"),
            html.Div(html.Table([head, html.Tbody(id="ks-table")]), className="scroll"),
            html.Div(dropdown("variable", "Distribution of"), className="tools"),
            dcc.Graph(id="distribution", config=config, responsive=True, style={"height": None}),
            html.P(id="trim-note"),
        ],
        id="comparison",
        hidden=True,
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("compare-with", "options"),
        Output("compare-with", "value"),
        Output("variable", "options"),
        *OPENED,
    )
    def offer_choices(source: str, detail: str) -> tuple[list[str], str, list[str]]:
        opened = workspace.open(source, detail)
        return [REST, *opened.listed], REST, list(opened.analysis.dataset.columns.places)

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
        prevent_initial_call=True,
    )
    def show_comparison(
        selection: Selection | None, against: str, order: str, variable: str
    ) -> Any:
        hidden: Any = (True, [], no_update, no_update, no_update, "")
        if selection is None:
            return hidden
        opened = workspace.holder(selection)
        group, other = opened.group(selection), opened.listed.get(against)
        if group is None or group.members.all():
            return hidden
        other = None if other is group else other
        table = workspace.cached(["compare", selection, against], lambda: group.compare(other))
        lines = table.head(LINES) if order == "most" else table[::-1].head(LINES)
        if list(ctx.triggered_prop_ids) != ["variable.value"]:
            variable = lines["variable"].iloc[0]
        shown = group.distribution(variable, other)
        figure = distribution_figure(shown, (group.name, other.name if other else "Rest"))
        # Each category needs a line of its own.
        height = {"minHeight": max(140, 70 + 15 * len(shown.labels))}
        return False, _lines(lines, variable), variable, figure, height, trim_note(shown)


def _lines(table: pd.DataFrame, plotted: str) -> list[html.Tr]:
    return [_line(line, line.variable == plotted) for line in table.itertuples()]


def _line(line: Any, is_plotted: bool) -> html.Tr:
    shift = line.direction
    if line.gaps or line.other_gaps:
        shift += f"; gaps {phrasing.percent(line.gaps)} vs {phrasing.percent(line.other_gaps)}"
    return html.Tr(
        [
            html.Td(
                html.Button(line.variable, className=line.role),
                title=f"{line.variable} ({line.role})",
            ),
            html.Td(
                f"{line.statistic:.2f}",
                title=line.measure,
                style={"--share": f"{line.statistic:.2f}"},
            ),
            html.Td(shift, title=shift),
            html.Td(phrasing.p_value(line.p_adjusted)),
        ],
        className=" ".join(["plotted"] * is_plotted + ["faint"] * (line.p_adjusted > 0.01)),
        **data(variable=line.variable),
    )
