"""Draw a result's blocks. A chart whose figure says what it picks sets the selection."""

from collections.abc import Iterable, Mapping
from typing import Any

from dash import ALL, Dash, Input, State, html

from fifa_dash.dashboard.widgets import in_browser, plot
from fifa_dash.render.blocks import Block, Charts, Grid

#: Components in place of a grid's cells, by the grid's name, the line's and the column's.
Controls = Mapping[tuple[str, str, str], Any]


def register(app: Dash) -> None:
    chart = {"chart": ALL}
    wiring = (Input(chart, "selectedData"), Input(chart, "clickData"), State(chart, "figure"))
    in_browser(app, "setByChart", *wiring)


def drawn(blocks: Iterable[Block], tab: str, controls: Controls | None = None) -> list[Any]:
    return [part for block in blocks for part in _parts(block, tab, controls or {})]


def _parts(block: Block, tab: str, controls: Controls) -> list[Any]:
    if isinstance(block, Grid):
        return [_table(block, f"{tab}-{block.name}", controls)]
    if not isinstance(block, Charts):
        return [html.P(block.text, className="fit" if block.kind == "quiet" else "lead")]
    charts = [
        plot(
            {"chart": f"{tab} {name}"}
            if figure.layout.meta
            else f"{tab}-{place}-{name.split()[0]}",
            figure,
        )
        for place, (name, figure) in enumerate(block.draw().items())
    ]
    style = {"gridAutoRows": f"{block.height}px"}
    return [
        html.H3(block.caption),
        html.Div(charts, className="charts" + " full" * block.is_wide, style=style),
    ]


def _table(grid: Grid, id: str, controls: Controls) -> html.Table:
    classes = ["words" if is_words else None for is_words in grid.are_words]

    def cells(kind: Any, contents: Iterable[Any]) -> list[Any]:
        return [kind(each, className=name) for each, name in zip(contents, classes, strict=True)]

    lines = []
    for line in grid.lines():
        pairs = zip(grid.headings, line.cells, strict=True)
        contents = (controls.get((grid.name, line.cells[0], head), text) for head, text in pairs)
        lines.append(
            html.Tr(cells(html.Td, contents), className="marked" if line.is_marked else "")
        )
        if line.remark:
            lines.append(html.Tr(html.Td(line.remark, colSpan=len(classes)), className="remark"))
    head = html.Thead(html.Tr(cells(html.Th, grid.headings)))
    return html.Table(
        [html.Caption(grid.caption), head, html.Tbody(lines)], id=id, className="lines"
    )
