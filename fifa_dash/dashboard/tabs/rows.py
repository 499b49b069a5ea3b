"""The selection's rows, paged and sorted on the server."""

from typing import Any

import dash_ag_grid as dag
import numpy as np
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update

from fifa_dash._utils.formatting import count
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.widgets import button, in_browser
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.explain.rows import Rows, cell_text

NAME, TITLE = "rows", "Rows"
PAGE, MOST_COLUMNS = 50, 200


def layout() -> list[Any]:
    grid = dag.AgGrid(
        id="grid",
        rowData=[],
        # The server sorts, so the grid must leave each page as it comes.
        defaultColDef={"comparator": {"function": "asGiven"}, "suppressMovable": True},
        dashGridOptions={
            "rowSelection": {"mode": "multiRow"},
            "selectionColumnDef": {"width": 42, "pinned": "left"},
            "suppressMultiSort": True,
            "enableCellTextSelection": True,
            "animateRows": False,
            "rowBuffer": 2,
            "rowHeight": 25,
            "headerHeight": 28,
        },
        style={"height": "100%"},
    )
    tools = [
        button("earlier-rows", "Previous"),
        button("later-rows", "Next"),
        html.Span(id="page-note"),
        button("keep-ticked", "Select ticked", disabled=True),
        button("drop-ticked", "Remove ticked", disabled=True),
    ]
    stores = [
        dcc.Store("page"),
        dcc.Store("sorting"),
        dcc.Store("ticked-elsewhere", data=[]),
    ]
    return [html.Div(grid, className="grid"), html.Div(tools, className="pager"), *stores]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("grid", "columnDefs"), Input("rows-view", "data"))
    def show_columns(view: View) -> list[dict[str, Any]]:
        dataset = workspace.holder(view).analysis.dataset
        rows = Rows(dataset)
        glance = rows.frame(np.arange(min(PAGE, dataset.size)), {})
        return [
            {
                # The grid would read a dot in a name as a path.
                "field": str(place),
                "colId": f"{view['graph']}-{place}",
                "headerName": (title := rows.title(name)),
                "headerTooltip": name if title == name else f"{title}: {name}",
                "cellDataType": False,
                "sortable": name != rows.groups,
                "type": ["rightAligned"] * (glance[name].dtype.kind in "iuf"),
                "width": _width(
                    title, glance[name].map(cell_text).str.len().max(), name == rows.groups
                ),
            }
            for place, name in enumerate(rows.columns[:MOST_COLUMNS])
        ]

    @app.callback(
        Output("grid", "rowData"),
        Output("grid", "selectedRows"),
        Output("ticked-elsewhere", "data"),
        Output("page", "data"),
        Output("page-note", "children"),
        Output("earlier-rows", "disabled"),
        Output("later-rows", "disabled"),
        Input("rows-selection", "data"),
        Input("sorting", "data"),
        Input("earlier-rows", "n_clicks"),
        Input("later-rows", "n_clicks"),
        State("page", "data"),
        State("grid", "selectedRows"),
        State("ticked-elsewhere", "data"),
    )
    def show_page(
        selection: Selection | None,
        sorting: Any,
        earlier: int,
        later: int,
        page: int,
        here: Any,
        elsewhere: list[int],
    ) -> Any:
        if selection is None:
            return no_update
        opened = workspace.holder(selection)
        analysis, group = opened.analysis, opened.group(selection)
        rows = Rows(analysis.dataset)
        members = group.members if group else np.ones(analysis.dataset.size, bool)
        is_sorted = sorting and sorting["colId"].startswith(opened.key)
        by = rows.columns[int(sorting["colId"].rpartition("-")[2])] if is_sorted else None
        ordered = rows.ordered(
            members, by, descending=bool(is_sorted and sorting["sort"] == "desc")
        )

        turn = {"earlier-rows": -1, "later-rows": 1}.get(str(ctx.triggered_id))
        last = max(len(ordered) - 1, 0) // PAGE
        page = 0 if turn is None else int(np.clip(page + turn, 0, last))
        shown = ordered[page * PAGE :][:PAGE]
        table = rows.frame(shown, {each.name: each.members for each in analysis.reported})
        records = [
            {"position": position, **{str(place): cell_text(c) for place, c in enumerate(cells)}}
            for position, cells in zip(
                table.index.tolist(), table.iloc[:, :MOST_COLUMNS].to_numpy(object), strict=True
            )
        ]
        note = f"{page * PAGE + bool(records):,} to {page * PAGE + len(shown):,} of "
        note += (
            f"{'' if group else 'all '}{count(len(ordered), 'row')}{'' if by else ', worst first'}"
        )
        if len(rows.columns) > MOST_COLUMNS:
            note += f"; the first {MOST_COLUMNS} columns"
        ticked = {*elsewhere, *(row["position"] for row in here or ())}
        if "rows-selection.data" in ctx.triggered_prop_ids:
            ticked = set()
        here = [record for record in records if record["position"] in ticked]
        return records, here, sorted(ticked - set(table.index)), page, note, page == 0, page == last

    in_browser(
        app,
        "sortingOf",
        Output("sorting", "data"),
        Input("grid", "columnState"),
        State("sorting", "data"),
    )
    ticked = ("keep-ticked", "drop-ticked")
    in_browser(
        app,
        "offerTicked",
        *(Output(id, "disabled") for id in ticked),
        Input("grid", "selectedRows"),
        Input("ticked-elsewhere", "data"),
    )
    in_browser(
        app,
        "pickTicked",
        *(Input(id, "n_clicks") for id in ticked),
        State("grid", "selectedRows"),
        State("ticked-elsewhere", "data"),
    )


def _width(title: str, longest_cell: int, is_filled_later: bool) -> int:
    return int(
        np.clip(8 * max(min(len(title), 13) + 2, longest_cell, 14 * is_filled_later) + 26, 70, 240)
    )
