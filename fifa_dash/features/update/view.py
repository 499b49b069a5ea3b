"""The `Updates` in words, tables and figures."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash.features.drift.view import course
from fifa_dash.features.update import figures as figures
from fifa_dash.features.update.methods import METHODS
from fifa_dash.features.update.scores import CORRECTION, NO_UPDATE, YOURS
from fifa_dash.render.blocks import Block, Charts, Grid, Section, Words, notes_of
from fifa_dash.render.figures.errors import outcome_figures

if TYPE_CHECKING:
    from fifa_dash.features.update.result import Updates

#: The versions and the inputs in a figure of importance.
VERSIONS, INPUTS = 10, 8


def section(updates: Updates) -> Section:
    over_time = [each for batch in updates.batches for each in course_blocks(updates, batch)]
    best = updates.line().batch or updates.batches[0]
    blocks = [*score_blocks(updates), *over_time, *detail_blocks(updates, best)]
    return Section("update", "What an update would gain", blocks)


def statement(updates: Updates) -> str:
    scores, measure = updates.scores().set_index("name"), updates.alarm.measure
    best, errors = scores.loc[updates.line().name], scores.groupby("method")[measure.key].min()
    network = "the stand-in network" if updates.is_stand_in else "your network"

    def shown(method: str) -> str:
        return updates.drift.dataset.outcome.show_size(errors[method])

    rows = formatting.count(len(updates.rows_among()), "later row")
    if not scores.loc[scores["method"].isin(METHODS), "updates"].any():
        why = "its alarm never rang" if updates.replay.when == "alarm" else "no batch was complete"
        sentences = [
            f"On {rows}, {network} was not updated: {why}.",
            f"Its {measure.name} is {shown(NO_UPDATE)}.",
        ]
    elif best["cut"] <= 0:
        sentences = [
            f"On {rows}, no update of {network} lowers its {measure.name} of {shown(NO_UPDATE)}."
        ]
    else:
        sentences = [
            f"On {rows}, the best update of {network} is '{best.name}'. In "
            f"{formatting.count(best['updates'], 'update')} it cuts the {measure.name} from "
            f"{shown(NO_UPDATE)} to {shown(best['method'])}, by {formatting.percent(best['cut'])}"
            + (f" ({_interval(best)})." if best["low"] > 0 else ", which could be noise.")
        ]
    rivals = {YOURS: "Your own model, with no update,", CORRECTION: "The correction layer"}
    least = min(best[measure.key], errors[NO_UPDATE])
    for method, name in rivals.items():
        if errors.get(method, np.inf) < 0.999 * least:
            sentences.append(f"{name} does better, with {shown(method)}.")
            least = errors[method]
    return " ".join(sentences)


def score_blocks(updates: Updates, rows: Any = None) -> list[Block]:
    """With a column for `rows`, as far as they were replayed."""
    scores, outcome = updates.scores(), updates.drift.dataset.outcome
    is_updated = scores["updates"] > 0
    is_on_yours = (scores["method"] == CORRECTION) & (scores["method"] == YOURS).any()

    def sizes(errors: pd.Series) -> list[str]:
        return [outcome.show_size(each) for each in errors]

    cells = {
        "Replay": scores["name"].where(
            scores["method"] != NO_UPDATE,
            "Stand-in, no update" if updates.is_stand_in else "No update",
        ),
        "Updates": scores["updates"].map("{:,}".format),
        **{
            each.name[0].upper() + each.name[1:]: sizes(scores[each.key])
            for each in updates.measures
        },
        "Cut": (
            scores["cut"].map(formatting.percent) + np.where(is_on_yours, " of yours", "")
        ).where(is_updated, ""),
        "95% interval": scores.apply(_interval, axis=1).where(is_updated, ""),
    }
    if picked := _replayed(updates, rows).sum():
        title = f"On {formatting.count(picked, 'selected row')}"
        cells[title] = sizes(updates.scores(rows)[updates.alarm.measure.key])
    is_best = (scores["name"] == updates.line().name) & (scores["low"] > 0)
    caption = "Each row was predicted before any update had seen it"
    return [
        Words(updates.statement),
        Grid("scores", caption, pd.DataFrame(cells), marked=is_best),
        *notes_of(updates.notes),
    ]


def course_blocks(updates: Updates, batch: int) -> list[Block]:
    def draw() -> dict[str, go.Figure]:
        lines = {line.name: line.method for line in updates.lines if line.batch in (batch, None)}
        table = updates.periods()[["rows", *lines]].rename(columns=lines)
        outcome, measure = updates.drift.dataset.outcome, updates.alarm.measure
        figure = figures.course_figure(
            course(updates.drift), table, measure.name, measure.power, outcome
        )
        return {f"error with batches of {batch}": figure}

    return [
        Charts(f"The error over time, with batches of {_length(updates, batch)}", draw, 220, True)
    ]


def detail_blocks(updates: Updates, batch: int, rows: Any = None) -> list[Block]:
    lines = [each for each in updates.lines if each.batch in (batch, None) and each.method != YOURS]
    if not any(len(each.versions) > 1 for each in lines):
        return []
    dataset, replayed = updates.drift.dataset, updates.rows_among()
    methods, picked = [NO_UPDATE, *METHODS], _replayed(updates, rows)[replayed]

    def parities() -> dict[str, go.Figure]:
        drawn, outcome = {}, dataset.outcome.take(replayed)
        for line in lines:
            own = replace(dataset, outcome=outcome.with_predictions(line.predictions[replayed]))
            name = line.method.capitalize()
            sides = (picked, f"{name}, selected") if picked.any() else (~picked, name)
            figure, *_ = outcome_figures(own, *sides).values()
            drawn[f"parity of {line.method}"] = figure.update_layout(dragmode=False, meta=None)
        return drawn

    def violins() -> dict[str, go.Figure]:
        layers = zip(*(updates.weights(each, batch) for each in methods), strict=True)
        return {
            f"weights of layer {n}": figures.weights_figure(
                dict(zip(methods, each, strict=True)), n
            )
            for n, each in enumerate(layers, 1)
        }

    def importances() -> dict[str, go.Figure]:
        tables = {each: updates.importance(each, batch, most=VERSIONS) for each in METHODS}
        means = pd.concat(tables.values(), axis=1).mean(axis=1)
        inputs = means.nlargest(INPUTS).index
        top = max(each.max(axis=None) for each in tables.values())
        labels = {each.name: each.readable for each in updates.original.inputs}
        return {
            f"importance of {each}": figures.importance_figure(
                table.loc[inputs].rename(labels), each, top
            )
            for each, table in tables.items()
        }

    def seconds() -> dict[str, go.Figure]:
        return {"seconds": figures.seconds_figure(updates.scores().dropna(subset="batch"))}

    return [
        Charts(f"Prediction against truth, with batches of {_length(updates, batch)}", parities),
        Charts("The weights of the latest versions", violins, 170),
        Charts(
            "SHAP importance by version: the mean size of each input's effect",
            importances,
            230,
            True,
        ),
        Charts("Compute time of all updates", seconds, 60 + 72 * len(updates.batches), True),
    ]


def _replayed(updates: Updates, rows: Any) -> np.ndarray:
    return updates.replay.scored & (rows is not None and updates.drift.members(rows))


def _length(updates: Updates, batch: int) -> str:
    return updates.line(batch=batch).name.partition(", ")[2]


def _interval(line: pd.Series) -> str:
    if not np.isfinite(line["low"]):
        return "too few rows"
    return f"{formatting.percent(line['low'])} to {formatting.percent(line['high'])}"
