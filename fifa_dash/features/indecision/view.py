"""An `Indecision` in words, tables and figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.formatting import count, exact, listing, names, percent
from fifa_dash.features.indecision.figures import boxes_figure, classes_map, curve_figure
from fifa_dash.features.indecision.thresholds import ALWAYS, NEVER, UNDECIDED
from fifa_dash.render.blocks import Block, Charts, Grid, Words, notes_of

if TYPE_CHECKING:
    from fifa_dash.features.indecision.result import Indecision

MOST_LINES, MOST_BOXES, FEW_SETTING = 30, 12, 10


def statement(indecision: Indecision) -> str:
    (_, before), (_, after) = indecision.scores().iterrows()
    own, rows = indecision.thresholds, count(int(after["rows"]), "unseen row")
    rows += f" outside {own.catch_all!r}" * (own.catch_all is not None)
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
    if after["decided"] < 1 and not indecision.is_gain_clear:
        sentences.append("Any gain in precision could be noise.")
    if after.get("catch_all_rows"):
        caught = f"{percent(after['caught'])} of {count(int(after['catch_all_rows']), 'row')}"
        sentences.append(f"Of {own.catch_all!r}, {caught} are undecided.")
        sentences.append(
            f"With them, the precision is {_share(after['precision_with_catch_all'])}."
        )
    elif own.limits and own.catch_all is None:
        verdict = "reaches" if after["precision"] >= own.level else "falls short of"
        sentences.append(f"That {verdict} the aim of {_share(own.level)}.")
    return " ".join(sentences)


def blocks(indecision: Indecision, selected: Any = None) -> list[Block]:
    """`selected` is a group."""
    return [*score_blocks(indecision, selected), map_block(indecision, selected)]


def score_blocks(indecision: Indecision, selected: Any) -> list[Block]:
    classes = indecision.classes()
    shown: list[Block] = [Words(indecision.statement), _scores(indecision, selected)]
    if indecision.thresholds.limits:
        height = max(200, 70 + 26 * min((classes["predicted"] > 0).sum(), MOST_BOXES))
        caption = "Confidence per predicted class, and what other thresholds would give"
        shown.insert(1, Charts(caption, lambda: _figures(indecision), int(height)))
        shown.append(_classes(classes, is_carried=indecision.thresholds.is_carried))
    return [*shown, *notes_of([*_notes(indecision, classes), *indecision.notes])]


def map_block(indecision: Indecision, selected: Any) -> Charts:
    caption = "A t-SNE, before and after" + ". Selected rows are larger" * bool(selected)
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
    cells |= {
        key.capitalize(): table[key].map(_share) for key in ("decided", "precision", "accuracy")
    }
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
    caption = "The thresholds" + f" of the {len(table)} commonest classes" * (
        len(table) < len(whole)
    )
    table_of = pd.DataFrame(cells)
    return Grid("thresholds", caption, table_of.drop(columns="Set by") if is_carried else table_of)


def _notes(indecision: Indecision, classes: pd.DataFrame) -> list[str]:
    own = indecision.thresholds
    used = classes[is_used := classes["predicted"] + classes["set_by"] > 0]
    notes = ["Precision counts the decided rows. Accuracy counts an undecided row as wrong."]
    if own.groups:
        notes.append(
            f"Every row of {listing(own.groups)} is undecided"
            + ("." if own.is_carried else ", so only held-out rows score.")
        )
    if not own.limits or own.is_carried:
        return notes
    remarks = {"The model never predicts {}.": classes[~is_used]}
    if own.catch_all is None:
        remarks["No confidence gives {} that precision, or too few rows show it."] = used[
            used["threshold"] == NEVER
        ]
    else:
        notes.append(
            f"Each threshold is percentile {exact(own.level)} of the {own.catch_all!r} "
            "rows that were taken for its class."
        )
        remarks["None was taken for {}, so there is no threshold."] = used[used["set_by"] == 0]
        remarks[f"Under {FEW_SETTING} were taken for {{}}, so the threshold is rough."] = used[
            used["set_by"].between(1, FEW_SETTING - 1)
        ]
    return notes + [
        text.format(names(lines["class"])) for text, lines in remarks.items() if len(lines)
    ]


def _figures(indecision: Indecision) -> dict[str, go.Figure]:
    validation, own, dataset = indecision.validation, indecision.thresholds, indecision.dataset
    answers, labels = validation.answers, dataset.outcome.variable.categories
    kinds = {"right": answers.is_right, "wrong": ~answers.is_right & validation.is_known}
    if own.catch_all is not None:
        kinds[f"{own.catch_all!r}"] = ~validation.is_known
    sizes = np.bincount(answers.predicted)
    codes = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_BOXES)])
    rows = {labels[code]: answers.predicted == code for code in codes}
    return {
        "boxes": boxes_figure(
            answers.confidence,
            rows,
            kinds,
            dict(zip(labels, own.by_code(labels), strict=False)),
            dataset.roles.prediction,
        ),
        "curve": curve_figure(
            indecision.curve(interval=False), own.level, is_precision=own.catch_all is None
        ),
    }


def _maps(indecision: Indecision, selected: Any) -> dict[str, go.Figure]:
    outcome, rows = indecision.dataset.outcome, indecision.row_map()
    labels = [*outcome.variable.categories, UNDECIDED]
    answers = np.where(indecision.is_undecided, len(labels) - 1, outcome.prediction)
    sizes = np.bincount(outcome.truth.astype(int), minlength=len(labels))
    grey = [len(labels) - 1, indecision.validation.catch_all]
    coloured = [each for each in np.argsort(-sizes, kind="stable").tolist() if each not in grey]
    members = None if selected is None else selected.members
    return {
        name: classes_map(rows, codes, labels, coloured, title, members)
        for name, codes, title in (
            ("before", outcome.truth, "True class"),
            ("after", answers, "Answer"),
        )
    }


def _share(value: float) -> str:
    return percent(value, 3)
