"""`Patterns` in words, tables and figures."""

from __future__ import annotations

import textwrap
from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.formatting import NO_VALUE, count, listing, number, percent
from fifa_dash.data.variables import Variable
from fifa_dash.features.patterns.learning import CAUSES, MOST_ROWS
from fifa_dash.features.patterns.validation import HELD_OUT, MOST_TESTED
from fifa_dash.render import theme
from fifa_dash.render.blocks import Block, Charts, Grid, Paragraph, notes_of
from fifa_dash.render.figures.lines import shares_along
from fifa_dash.stats.metrics import WEAK_AUC

if TYPE_CHECKING:
    from fifa_dash.features.patterns.result import Patterns

MOST_ERRORS = 10
#: In the network: the training rows drawn per pattern, and in pixels a pattern's line and the
#: thickest edge.
MOST_BEHIND, LINE, THICKEST = 3, 46, 9
SCORES = ("positive", "negative", "novelty")
METHOD_NOTE = (
    "A row is called positive if it holds a pure positive pattern, or no pure pattern at all. A "
    "pattern scores its count of pairs times its size squared, which is our reading of the paper."
)


def statement(patterns: Patterns) -> str:
    evaluation, (negative, positive) = patterns.evaluation, patterns.problem.names
    figures, model = evaluation.metrics(), evaluation.model
    where = "held-out" if patterns.split == HELD_OUT else "later"
    found = (
        f"{count(len(model.training.rows), 'training row')} give "
        f"{count(len(model.positive.pure), 'pure pattern')} of {positive!r} and "
        f"{len(model.negative.pure):,} of {negative!r}."
    )
    tested = count(len(evaluation.tested), f"{where} row")
    if pd.isna(figures["auc"]):
        return f"{found} The {tested} are all of one class, so they cannot judge them."
    weak = " That is little better than guessing." if figures["auc"] < WEAK_AUC else ""
    return (
        f"{found} On {tested}, the recall of {positive!r} is {percent(figures['recall'], 3)}, the "
        f"precision {percent(figures['precision'], 3)} and the AUC {figures['auc']:.3f}.{weak}"
    )


def blocks(patterns: Patterns) -> list[Block]:
    return [
        *pattern_blocks(patterns, patterns.group),
        *(() if patterns.row is None else _row_blocks(patterns, patterns.row)),
        *error_blocks(patterns, patterns.group),
        *split_blocks(patterns),
        *notes(patterns),
    ]


def numbered(positions: Any, most: int = 6) -> str:
    return listing((str(each + 1) for each in positions), most=most)


def pattern_blocks(patterns: Patterns, selected: Any = None) -> list[Block]:
    table, where = patterns.strongest(selected), selected.name if selected else "all rows"
    if table.empty:
        none = f"No pure pattern of two training rows or more occurs in {where}."
        return [
            Paragraph(patterns.statement),
            Paragraph(f"{none} A coarser granularity may give some."),
        ]
    pairs = zip(table["tested_alike"], table["tested_rows"], strict=True)
    cells = {
        "Pattern": table["class"] + ": " + table["pattern"],
        "Training rows": table["training_rows"].map("{:,}".format),
        "Tested alike": [f"{alike:,} of {rows:,}" for alike, rows in pairs],
        "Verdict": table["verdict"],
    }
    caption, holds = f"Pure patterns that cover most of {where}", table["verdict"] == "holds"
    grid = Grid("strongest", caption, pd.DataFrame(cells), ("Verdict",), holds)
    return [Paragraph(patterns.statement), grid]


def error_blocks(patterns: Patterns, selected: Any = None) -> list[Block]:
    errors, where = patterns.errors(selected), f" in {selected.name}" if selected else ""
    if errors.empty:
        return [Paragraph(f"The patterns call no tested row{where} wrongly.")]
    sizes = errors["cause"].value_counts().sort_index()
    causes = listing(f"{size:,} as {CAUSES[cause]} ({cause})" for cause, size in sizes.items())
    # False negatives come first, since they are rarer and graver.
    first = errors.sort_values("cause", ascending=False, kind="stable").head(MOST_ERRORS)
    cells = {
        "Row": [f"{each + 1:,}" for each in first.index],
        "Truth": first["truth"],
        "Cause": first["cause"],
        **{each.capitalize(): first[f"{each}_score"].map(number) for each in SCORES},
    }
    caption = "Their scores" if len(first) == len(errors) else f"The scores of {len(first)} of them"
    return [
        Paragraph(
            f"The patterns call {count(len(errors), 'tested row')}{where} wrongly: {causes}."
        ),
        Grid("errors", caption, pd.DataFrame(cells), ("Truth",)),
    ]


def of_row(patterns: Patterns, row: int) -> str:
    line = patterns.scores([row]).iloc[0]
    scores = ", ".join(f"{each} {number(line[f'{each}_score'])}" for each in SCORES)
    cause = f" Cause {line['cause']}: {CAUSES[line['cause']]}." if line["cause"] else ""
    text = f"Row {row + 1:,} is {line['truth']!r}, and is called {line['called']!r} ({scores})."
    return text + cause + (" It is a training row." if line["is_training"] else "")


def _row_blocks(patterns: Patterns, row: int) -> list[Block]:
    held = patterns.explain(row, 5)
    cells = {
        "Class": held["class"],
        "Pattern": held["pattern"],
        "Score": held["score"].map(number),
        "Training rows": held["behind"].map(numbered),
    }
    grid = Grid("row", "Its weightiest patterns", pd.DataFrame(cells), ("Pattern", "Training rows"))
    return [Paragraph(of_row(patterns, row)), *([grid] if len(held) else [])]


def split_blocks(patterns: Patterns) -> list[Block]:
    table = patterns.splits().rename(columns={"auc": "AUC"})
    metrics = ["precision", "recall", "AUC"]
    shown = table[metrics].map(lambda value: NO_VALUE if pd.isna(value) else f"{value:.3f}")
    cells = {
        "Split": table["split"],
        "Training rows": table["training_rows"].map(number),
        "Dropped": table["contradictory"].map(number),
        **{each[0].upper() + each[1:]: shown[each] for each in metrics},
        **{cause: table[f"cause_{cause}"].map(number) for cause in CAUSES},
    }

    def draw() -> dict[str, go.Figure]:
        title = theme.axis_of(Variable("training rows to tested rows"))["title"]
        axis = theme.axis_of_labels(table["split"].tolist(), 5, title=title)
        return {"splits": shares_along(table[metrics].astype(float), axis, None)}

    remarks = table[table["remark"] != ""].groupby("remark", sort=False)["split"]
    order = "by time" if patterns.dataset.time else "in the order of the file"
    return [
        Charts(f"The first rows train and the others test, {order}", draw, 180, is_wide=True),
        Grid("splits", "", pd.DataFrame(cells)),
        *notes_of(f"At {listing(splits)}: {remark}" for remark, splits in remarks),
    ]


def notes(patterns: Patterns) -> list[Paragraph]:
    training, lines = patterns.evaluation.model.training, [*patterns.notes]
    if len(dropped := patterns.contradictory):
        lines.append(
            f"Dropped {count(len(dropped), 'training row')} whose items both classes have: "
            f"rows {numbered(dropped)}."
        )
    if training.is_sampled:
        lines.append(
            f"Pairs grow with the square of the rows, so {MOST_ROWS:,} of {training.offered:,} "
            "training rows were sampled, from both classes alike. A pattern is pure among those."
        )
    if len(patterns.evaluation.tested) < (others := patterns.dataset.size - training.offered):
        lines.append(f"{MOST_TESTED:,} of the {others:,} other rows were tested, evenly spread.")
    return notes_of([*lines, METHOD_NOTE])


def network_elements(row: int, held: pd.DataFrame, positive: str) -> list[dict[str, Any]]:
    """Lay out a row, the patterns in `held` and their training rows as columns, for Cytoscape."""
    elements: list[dict[str, Any]] = []

    def node(id: str, label: str, colour: str, x: float, y: float, kind: str, **more: Any) -> None:
        data = {"id": id, "label": label, "colour": colour, **more}
        elements.append({"data": data, "position": {"x": x, "y": y}, "classes": kind})

    def edge(source: str, target: str, colour: str, width: float) -> None:
        ends = {"id": f"{source} to {target}", "source": source, "target": target}
        elements.append({"data": ends | {"colour": colour, "width": width}})

    node("row", f"Row {row + 1:,}", theme.SELECTION, 0, 0, "row")
    heights, colours = dict[int, list[float]](), dict[int, str]()
    items = held["pattern"].str.split(" and ").tolist()
    counts = Counter(chain.from_iterable(items))
    for place, line in enumerate(held.to_dict("records")):
        name, y = f"pattern {place}", LINE * (place - (len(held) - 1) / 2)
        colour = theme.CATEGORICAL[5 if line["class"] == positive else 0]
        # Long patterns are cut short, so their rarest items come first.
        words = " and ".join(sorted(items[place], key=counts.__getitem__))
        text = f"{line['class']}, score {number(line['score'])}: {words}"
        label = textwrap.fill(text, 50, max_lines=3, placeholder=" …")
        node(name, label, colour, 250, y, "pattern", rows=line["behind"])
        width = 1 + (THICKEST - 1) * line["score"] / held["score"].max()
        edge("row", name, colour, width)
        # Rows that are drawn already are preferred, to show which support several patterns.
        for other in sorted(line["behind"], key=lambda each: each not in colours)[:MOST_BEHIND]:
            heights.setdefault(other, []).append(y)
            colours[other] = colour
            edge(name, f"row {other}", colour, max(width / 3, 0.7))
    for place, other in enumerate(sorted(heights, key=lambda each: np.mean(heights[each]))):
        y = LINE * len(held) * ((place + 0.5) / len(heights) - 0.5)
        node(f"row {other}", f"{other + 1:,}", colours[other], 480, y, "behind", rows=[other])
    return elements


def network_styles(palette: theme.Palette) -> list[dict[str, Any]]:
    font = {"font-size": 11, "color": palette.ink, "font-family": "sans-serif"}
    label = {"label": "data(label)", "text-valign": "center"}
    box = {"shape": "round-rectangle", "width": 310, "height": LINE - 6, "text-wrap": "wrap"}
    border = {"border-color": "data(colour)", "border-width": 1.5}
    line = {"width": "data(width)", "line-color": "data(colour)", "opacity": 0.6}
    styles = {
        "node": font | label | {"background-color": "data(colour)"},
        ".row": {"width": 24, "height": 24, "text-valign": "bottom", "text-margin-y": 4},
        ".behind": {"width": 11, "height": 11, "text-halign": "right", "text-margin-x": 4},
        ".pattern": box | border | {"background-color": palette.paper},
        "edge": line | {"curve-style": "straight"},
        "edge[source = 'row']": {"target-endpoint": "-50% 0%"},
        "edge[source != 'row']": {"source-endpoint": "50% 0%"},
    }
    return [{"selector": selector, "style": style} for selector, style in styles.items()]
