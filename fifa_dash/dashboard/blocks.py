"""Draw a result's blocks. A chart whose figure says what it picks sets the selection."""

from collections.abc import Iterable
from typing import Any

from dash import ALL, Dash, Input, State, html

from fifa_dash.dashboard.remote import on_screen
from fifa_dash.dashboard.widgets import in_browser, plot
from fifa_dash.render.blocks import Block, Charts, Grid


def register(app: Dash) -> None:
    chart = {"chart": ALL}
    wiring = (Input(chart, "selectedData"), Input(chart, "clickData"), State(chart, "figure"))
    in_browser(app, "setByChart", *wiring)


def drawn(blocks: Iterable[Block], tab: str) -> list[Any]:
    return [part for block in blocks for part in _parts(block, tab)]


def _parts(block: Block, tab: str) -> list[Any]:
    if isinstance(block, Grid):
        return [_table(block, f"{tab}-{block.name}")]
    if not isinstance(block, Charts):
        return [html.P(on_screen(block.text), className="fit" if block.kind == "quiet" else "lead")]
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


def _table(grid: Grid, id: str) -> html.Table:
    def cells(kind: Any, texts: list[tuple[str, bool]]) -> list[Any]:
        return [kind(text, className="words" if is_words else None) for text, is_words in texts]

    lines = [
        html.Tr(cells(html.Td, texts), className="marked" * is_marked)
        for is_marked, texts in grid.lines()
    ]
    head = html.Thead(html.Tr(cells(html.Th, grid.headings())))
    return html.Table(
        [html.Caption(grid.caption), head, html.Tbody(lines)], id=id, className="lines"
    )
