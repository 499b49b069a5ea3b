"""The HTML report: one file that needs no network, and prints on A4 or Letter."""

from datetime import date
from importlib.metadata import version
from typing import Any, BinaryIO

import numpy as np
from plotly.offline import get_plotlyjs

from fifa_dash._utils import formatting
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.report.contents import CAUTION, Contents
from fifa_dash.analysis.report.pictures import pictures
from fifa_dash.data.images.tiles import png_address
from fifa_dash.explain.comparison import shift_in_words
from fifa_dash.explain.rows import Rows, cell_text
from fifa_dash.render.figures.picture import picture, thumbnail
from fifa_dash.render.html import TEMPLATES, still

KS_LINES, PLOTTED, EXAMPLES = 8, 4, 5


def write_html(contents: Contents, stream: BinaryIO) -> None:
    analysis = contents.analysis
    sections = [_section(contents, *each) for each in _distinct(contents)]
    outlined = contents.drawing(section["group"] for section in sections)
    results = contents.sections
    page = TEMPLATES.get_template("page.html").render(
        heading="Where the model fails",
        title=analysis.title,
        results=results,
        still=still,
        analysis=analysis,
        outcome=analysis.dataset.outcome,
        contents=contents,
        sections=sections,
        graph=png_address(picture(outlined, contents.colouring)),
        caution=CAUTION,
        today=date.today(),
        version=version("fifa-dash"),
        plotly=get_plotlyjs() if sections or results else "",
        formatting=formatting,
        shift=shift_in_words,
    )
    stream.write(page.encode(errors="replace"))


def _distinct(contents: Contents) -> list[tuple[Group, list[Group]]]:
    """A found group that the user has only named is told of once, with that name and note."""
    found: list[tuple[Group, list[Group]]] = []
    for group in contents.groups:
        twins = (named for first, named in found if np.array_equal(first.members, group.members))
        if group.size and (named := next(twins, None)) is not None:
            named.append(group)
        else:
            found.append((group, []))
    return found


def _section(contents: Contents, group: Group, twins: list[Group]) -> dict[str, Any]:
    contents.progress(f"Describing {group.name}")
    section = {
        "group": group,
        "mark": contents.analysis.mark(group),
        "name": ": ".join(each.name for each in (group, *twins)),
        "notes": [each.note for each in (group, *twins) if each.note],
        "before": next((each.before for each in (group, *twins) if each.before), None),
    }
    if not group.has_rest:
        return section
    differences = group.compare().head(KS_LINES)
    variables = differences["variable"].tolist()
    named = twins[0] if twins else group
    figures = [*map(named.plot, variables[:PLOTTED]), *named.error_plots().values()]
    drawing = contents.drawing([group])
    return section | {
        "differences": list(differences.itertuples()),
        "figures": list(map(still, figures)),
        "pictures": pictures(named, contents.progress),
        "examples": _examples(contents, group, variables[:2]),
        "graph": drawing.regions and png_address(thumbnail(drawing, contents.colouring)),
    }


def _examples(contents: Contents, group: Group, variables: list[str]) -> dict[str, Any]:
    """Spread evenly from the worst row to the best, since the worst alone would overstate it."""
    dataset = contents.analysis.dataset
    rows = Rows(dataset)
    ordered = rows.ordered(group.members)
    chosen = ordered[np.unique(np.linspace(0, len(ordered) - 1, EXAMPLES).round().astype(int))]
    columns = [*rows.columns[: rows.columns.index(rows.groups)], *variables]
    table = rows.frame(chosen, {})[columns]
    return {"titles": list(map(rows.title, columns)), "lines": table.map(cell_text).to_numpy()}
