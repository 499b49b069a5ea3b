"""An `Indecision` in words, tables and figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Floats, subsample
from fifa_dash._utils.formatting import count, exact, listing, names, percent
from fifa_dash.data.variables import Variable
from fifa_dash.features.indecision.settings import ALWAYS, NEVER, UNDECIDED
from fifa_dash.render import theme
from fifa_dash.render.blocks import Block, Charts, Grid, Paragraph, notes_of
from fifa_dash.render.figures.errors import box_parts
from fifa_dash.render.figures.lines import shares_along

if TYPE_CHECKING:
    from fifa_dash.features.indecision.result import Indecision

#: The most classes in the table, in the box plot and in a map's legend, and the most dots on a map.
MOST_LINES, MOST_BOXES, MOST_LISTED, MOST_DOTS = 30, 12, 9, 2_500
#: A threshold that fewer rows set is called rough.
FEW_ROWS = 10


def statement(indecision: Indecision) -> str:
    (_, before), (_, after) = indecision.scores().iterrows()
    own, rows = indecision.thresholds, count(int(after["rows"]), "unseen row")
    if own.catch_all is not None:
        rows += f" outside {own.catch_all!r}"
    if not after["decided"] > 0:
        return f"Of {rows}, none is decided. Ask for less."
    if np.isnan(after["precision"]):
        return (
            f"Of {rows}, {_share(after['decided'])} are decided: too few to test their precision. "
            "Ask for less."
        )
    sentences = [
        f"Of {rows}, {_share(after['decided'])} are decided. The precision goes from "
        f"{_share(before['precision'])} to {_share(after['precision'])} ({_share(after['low'])} to "
        f"{_share(after['high'])}), and the accuracy to {_share(after['accuracy'])}."
    ]
    if after["decided"] < 1 and not indecision.is_gain_significant:
        sentences.append("Any gain in precision could be noise.")
    if after.get("catch_all_rows"):
        caught = f"{percent(after['caught'])} of {count(int(after['catch_all_rows']), 'row')}"
        precision = _share(after["precision_with_catch_all"])
        sentences.append(f"Of {own.catch_all!r}, {caught} are undecided.")
        sentences.append(f"With them, the precision is {precision}.")
    elif own.limits and own.catch_all is None:
        verdict = "reaches" if after["precision"] >= own.level else "falls short of"
        sentences.append(f"That {verdict} the aim of {_share(own.level)}.")
    return " ".join(sentences)


def score_blocks(indecision: Indecision, selected: Any) -> list[Block]:
    """Return all but the maps. `selected` is a group to score beside the table, or None."""
    classes = indecision.classes()
    shown: list[Block] = [Paragraph(indecision.statement), _scores(indecision, selected)]
    if indecision.thresholds.limits:
        height = max(200, 70 + 26 * min((classes["predicted"] > 0).sum(), MOST_BOXES))
        caption = "Confidence per predicted class, and what other thresholds would give"
        shown.insert(1, Charts(caption, lambda: _figures(indecision), int(height)))
        shown.append(_classes(classes, is_carried=indecision.thresholds.is_carried))
    return [*shown, *notes_of([*_notes(indecision, classes), *indecision.notes])]


def map_block(indecision: Indecision, selected: Any) -> Charts:
    caption = "A t-SNE, before and after" + (". Selected rows are larger" if selected else "")
    return Charts(caption, lambda: _maps(indecision, selected), 340)


def _scores(indecision: Indecision, selected: Any) -> Grid:
    table = indecision.scores().rename(index=str.capitalize)
    if selected is not None:
        own = indecision.scores(selected).rename(index=lambda side: f"{selected.name}, {side}")
        table = pd.concat([table, own])
    label = indecision.thresholds.catch_all
    rows = "Rows" if indecision.validation.scored.all() else "Held-out rows"
    rows = rows if label is None else f"{rows} outside {label!r}"
    cells = {"Answers": table.index, rows: table["rows"].map("{:,}".format)}
    for key in ("decided", "precision", "accuracy"):
        cells[key.capitalize()] = table[key].map(_share)
    if label is not None:
        cells[f"{label!r} undecided"] = table["caught"].map(_share)
        cells[f"Precision with {label!r}"] = table["precision_with_catch_all"].map(_share)
    return Grid("scores", "", pd.DataFrame(cells))


def _classes(whole: pd.DataFrame, *, is_carried: bool) -> Grid:
    table = whole.loc[whole["predicted"].nlargest(MOST_LINES).index.sort_values()]
    words = {ALWAYS: "none", NEVER: "never decided"}
    pairs = zip(table["precision_before"], table["precision"], strict=True)
    cells = {
        "Predicted class": table["class"],
        "Rows": table["predicted"].map("{:,}".format),
        "Threshold": table["threshold"].map(lambda each: words.get(each) or _share(each)),
        "Set by": table["set_by"].map(lambda rows: count(rows, "row")),
        "Decided": table["decided"].map(_share),
        "Precision": [" → ".join(map(_share, pair)) for pair in pairs],
    }
    if is_carried:
        del cells["Set by"]
    which = f" of the {len(table)} commonest classes" if len(table) < len(whole) else ""
    return Grid("thresholds", f"The thresholds{which}", pd.DataFrame(cells))


def _notes(indecision: Indecision, classes: pd.DataFrame) -> list[str]:
    own, set_by = indecision.thresholds, classes["set_by"]
    notes = ["Precision counts the decided rows. Accuracy counts an undecided row as wrong."]
    if own.groups:
        end = "." if own.is_carried else ", so only held-out rows score."
        notes.append(f"Every row of {listing(own.groups)} is undecided{end}")
    if not own.limits or own.is_carried:
        return notes

    def note(text: str, which: pd.Series) -> None:
        if which.any():
            notes.append(text.format(names(classes["class"][which])))

    if own.catch_all is not None:
        notes.append(
            f"Each threshold is percentile {exact(own.level)} of the {own.catch_all!r} "
            "rows that were taken for its class."
        )
    is_used = classes["predicted"] + set_by > 0
    note("The model never predicts {}.", ~is_used)
    if own.catch_all is None:
        is_unreached = is_used & (classes["threshold"] == NEVER)
        note("No confidence gives {} that precision, or too few rows show it.", is_unreached)
    else:
        note("None was taken for {}, so there is no threshold.", is_used & (set_by == 0))
        is_rough = set_by.between(1, FEW_ROWS - 1)
        note(f"Under {FEW_ROWS} were taken for {{}}, so the threshold is rough.", is_rough)
    return notes


def _figures(indecision: Indecision) -> dict[str, go.Figure]:
    is_precision = indecision.thresholds.catch_all is None
    title = Variable("precision to reach" if is_precision else "percentile of the catch-all class")
    axis = theme.axis_of(title, showgrid=False, tickformat=".1~%" if is_precision else None)
    scores = indecision.curve(interval=False).set_index("level")
    shares, level = scores[["precision", "accuracy", "decided"]], indecision.thresholds.level
    return {"boxes": _boxes(indecision), "curve": shares_along(shares, axis, level)}


def _boxes(indecision: Indecision) -> go.Figure:
    """Plot the confidence per predicted class: a box each for right, wrong and catch-all rows."""
    ranked, is_known = indecision.validation.ranked, indecision.validation.is_known
    own, labels = indecision.thresholds, indecision.dataset.outcome.variable.categories
    kinds = {"right": ranked.is_right, "wrong": ~ranked.is_right & is_known}
    if own.catch_all is not None:
        kinds[repr(own.catch_all)] = ~is_known
    sizes = np.bincount(ranked.predicted)
    codes = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_BOXES)])
    colours, mark = (*theme.CATEGORICAL[:2], theme.GUIDE), theme.CATEGORICAL[5]
    traces, step, has_value = [], 0.8 / len(kinds), ~np.isnan(ranked.confidence)
    for place, (rows, colour) in enumerate(zip(kinds.values(), colours, strict=False)):
        values = (ranked.confidence[rows & has_value & (ranked.predicted == c)] for c in codes)
        if boxes := {at: box_parts(subsample(each)) for at, each in enumerate(values) if len(each)}:
            box = go.Box(
                y=[at - 0.4 + step * (place + 0.5) for at in boxes],
                **pd.DataFrame(list(boxes.values())).to_dict("list"),
                width=0.8 * step,
                orientation="h",
                line={"color": colour, "width": 1.2},
                hoverinfo="skip",
            )
            traces.append(box)
    limits = own.by_code(labels)[codes]
    marked = limits[limits > 0]
    thresholds = go.Scatter(
        x=np.minimum(marked, 1.02).tolist(),
        y=np.flatnonzero(limits > 0).tolist(),
        text=[f"threshold {_share(each)}" if each <= 1 else "never decided" for each in marked],
        mode="markers",
        marker={"symbol": "line-ns", "size": 17, "line": {"color": mark, "width": 3}},
        **theme.HOVER_TEXT,
    )
    key = dict(zip(colours, (theme.as_text(each, 16) for each in kinds), strict=False))
    shown = [labels[code] for code in codes]
    layout = theme.layout(
        **theme.key(key | {mark: "threshold"}),
        yaxis=theme.axis_of_labels(shown, 18, range=[len(shown) - 0.5, -0.5]),
        xaxis=theme.axis_of(Variable("confidence"), tickformat=".0%"),
        # A click on a threshold selects its class.
        meta={"y": indecision.dataset.roles.prediction, "labels": shown, "replaces": True},
    )
    return go.Figure([*traces, thresholds], layout)


def _maps(indecision: Indecision, selected: Any) -> dict[str, go.Figure]:
    """Plot the true classes and the answers on a t-SNE. The commonest classes get a colour."""
    outcome, rows = indecision.dataset.outcome, indecision.tsne_map()
    labels, sample = [*outcome.variable.categories, UNDECIDED], subsample(rows.sample, MOST_DOTS)
    counts = np.bincount(outcome.truth.astype(int), minlength=len(labels))
    grey = [len(labels) - 1, indecision.validation.catch_all]
    coloured = [each for each in np.argsort(-counts, kind="stable").tolist() if each not in grey]
    colours = dict(zip(coloured, theme.CATEGORICAL, strict=False))
    sizes = np.full(len(outcome.truth), 4.0)
    if selected is not None:
        sizes = np.where(selected.members, 6.5, 3.5)

    def dots(code: int, codes: Floats) -> go.Scatter:
        own, colour = sample[codes[sample] == code], colours.get(code, theme.MUTED)
        x, y = rows.places[own].round(3).T.tolist()
        return go.Scatter(
            x=x,
            y=y,
            name=theme.as_text(labels[code], 16),
            mode="markers",
            marker={"color": colour, "size": sizes[own].tolist(), "line": {"width": 0}},
            hoverinfo="name",
            showlegend=code in colours or len(labels) <= MOST_LISTED,
        )

    def figure(codes: Floats, title: str) -> go.Figure:
        present = sorted(map(int, np.unique(codes[sample])), key=lambda code: code not in colours)
        hidden = {"visible": False, "fixedrange": True}
        inert = {"itemclick": False, "itemdoubleclick": False}
        layout = theme.layout(
            xaxis=hidden,
            yaxis=hidden | {"autorange": "reversed"},
            legend={"title": {"text": title, "side": "top"}, "orientation": "h", "y": 0, **inert},
            dragmode="lasso",
            meta={"space": rows.space, "has_errors": True},
        )
        return go.Figure([dots(code, codes) for code in present], layout)

    answers = np.where(indecision.is_undecided, len(labels) - 1, outcome.prediction)
    return {"before": figure(outcome.truth, "True class"), "after": figure(answers, "Answer")}


def _share(value: float) -> str:
    return percent(value, 3)
