"""The selection's rows, paged and sorted on the server."""

from typing import Any

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update

from fifa_dash._utils.formatting import count
from fifa_dash.dashboard.state import Selection, Sessions, View
from fifa_dash.dashboard.widgets import button, clientside
from fifa_dash.explain.rows import RowTable, cell_text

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
    stores = [dcc.Store("page"), dcc.Store("sorting"), dcc.Store("ticked-elsewhere", data=[])]
    return [html.Div(grid, className="grid"), html.Div(tools, className="pager"), *stores]


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(Output("grid", "columnDefs"), Input("rows-view", "data"))
    def show_columns(view: View) -> list[dict[str, Any]]:
        dataset = sessions.document(view).analysis.dataset
        rows = RowTable(dataset)
        head = rows.frame(np.arange(min(PAGE, dataset.size)), {})
        return [
            {
                # The grid would read a dot in a name as a path.
                "field": str(place),
                "colId": f"{view['graph']}-{place}",
                "headerName": (title := rows.title(name)),
                "headerTooltip": name if title == name else f"{title}: {name}",
                "cellDataType": False,
                "sortable": name != rows.groups,
                "type": ["rightAligned"] if head[name].dtype.kind in "iuf" else [],
                "width": _width(title, head[name], is_filled_later=name == rows.groups),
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
        document = sessions.document(selection)
        analysis, group = document.analysis, document.group(selection)
        rows = RowTable(analysis.dataset)
        members = group.members if group else np.ones(analysis.dataset.size, bool)
        is_sorted = sorting and sorting["colId"].startswith(document.key)
        by = rows.columns[int(sorting["colId"].rpartition("-")[2])] if is_sorted else None
        descending = bool(is_sorted and sorting["sort"] == "desc")
        ordered = rows.ordered(members, by, descending=descending)

        turn = {"earlier-rows": -1, "later-rows": 1}.get(str(ctx.triggered_id))
        last = max(len(ordered) - 1, 0) // PAGE
        page = 0 if turn is None else int(np.clip(page + turn, 0, last))
        shown = ordered[page * PAGE :][:PAGE]
        table = rows.frame(shown, {each.name: each.members for each in analysis.reported})
        lines = table.iloc[:, :MOST_COLUMNS].to_numpy(object)
        records = [
            {"position": position, **{str(place): cell_text(c) for place, c in enumerate(cells)}}
            for position, cells in zip(table.index.tolist(), lines, strict=True)
        ]
        note = f"{page * PAGE + bool(records):,} to {page * PAGE + len(shown):,} of "
        note += f"{'' if group else 'all '}{count(len(ordered), 'row')}"
        if not by:
            note += ", worst first"
        if len(rows.columns) > MOST_COLUMNS:
            note += f"; the first {MOST_COLUMNS} columns"
        ticked = {*elsewhere, *(row["position"] for row in here or ())}
        if "rows-selection.data" in ctx.triggered_prop_ids:
            ticked = set()
        here = [record for record in records if record["position"] in ticked]
        return records, here, sorted(ticked - set(table.index)), page, note, page == 0, page == last

    sorting = (Output("sorting", "data"), Input("grid", "columnState"), State("sorting", "data"))
    clientside(app, "sortingOf", *sorting)
    buttons = ("keep-ticked", "drop-ticked")
    ticks = (("grid", "selectedRows"), ("ticked-elsewhere", "data"))
    disabled = [Output(id, "disabled") for id in buttons]
    clientside(app, "offerTicked", *disabled, *(Input(*each) for each in ticks))
    clicks = [Input(id, "n_clicks") for id in buttons]
    clientside(app, "pickTicked", *clicks, *(State(*each) for each in ticks))


def _width(title: str, cells: pd.Series, *, is_filled_later: bool) -> int:
    """Return a column's width in pixels, from the lengths of its title and first cells."""
    longest = cells.map(cell_text).str.len().max()
    characters = max(min(len(title), 13) + 2, longest, 14 if is_filled_later else 0)
    return int(np.clip(8 * characters + 26, 70, 240))
