"""HTML pages: one file each, which needs no network and prints on A4 or Letter."""

from datetime import date
from typing import BinaryIO

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from fifa_dash.render.blocks import Section

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fifa_dash.render", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_sections(title: str, sections: list[Section], stream: BinaryIO) -> None:
    page = TEMPLATES.get_template("result.html").render(
        heading="FiFa Dash",
        title=title,
        results=sections,
        still=still,
        today=date.today(),
        plotly=get_plotlyjs(),
    )
    stream.write(page.encode(errors="replace"))


def still(figure: go.Figure) -> str:
    return figure.update_layout(dragmode=False, meta=None).to_json()
