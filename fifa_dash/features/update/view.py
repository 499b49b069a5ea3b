"""The `Updates` in words, tables and figures."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.formatting import count, number, percent
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.view import period_axis
from fifa_dash.features.update.methods import METHODS
from fifa_dash.features.update.replay import CORRECTION, NO_UPDATE, YOURS
from fifa_dash.render import theme
from fifa_dash.render.blocks import Block, Charts, Grid, Paragraph, Section, notes_of
from fifa_dash.render.figures.errors import outcome_figures
from fifa_dash.render.figures.lines import error_axis

if TYPE_CHECKING:
    from fifa_dash.features.update.result import Updates

#: The versions and the inputs in a figure of importance, and the weights in a violin.
MOST_VERSIONS, MOST_INPUTS, MOST_WEIGHTS = 10, 8, 400
#: In the order of the replays, of which the first is not updated.
COLOURS = (theme.GUIDE, *theme.CATEGORICAL)
#: The statement names an alternative whose error is below this share of the best update's.
BETTER = 0.999


def section(updates: Updates) -> Section:
    over_time = [each for batch in updates.batches for each in timeline_blocks(updates, batch)]
    best = updates.replay().batch or updates.batches[0]
    blocks = [*score_blocks(updates), *over_time, *detail_blocks(updates, best)]
    return Section("update", "What an update would gain", blocks)


def statement(updates: Updates) -> str:
    scores, measure = updates.scores().set_index("name"), updates.alarm.measure
    best, errors = scores.loc[updates.replay().name], scores.groupby("method")[measure.key].min()
    network = "the stand-in network" if updates.is_stand_in else "your network"
    shown = errors.map(updates.drift.dataset.outcome.show_size)
    text = f"On {count(len(updates.replayed_rows()), 'later row')}, "
    if not scores.loc[scores["method"].isin(METHODS), "updates"].any():
        why = (
            "its alarm never rang" if updates.backtest.when == "alarm" else "no batch was complete"
        )
        text += f"{network} was not updated: {why}. Its {measure.name} is {shown[NO_UPDATE]}."
    elif best["cut"] <= 0:
        text += f"no update of {network} lowers its {measure.name} of {shown[NO_UPDATE]}."
    else:
        text += (
            f"the best update of {network} is '{best.name}'. In "
            f"{count(best['updates'], 'update')} it cuts the {measure.name} from "
            f"{shown[NO_UPDATE]} to {shown[best['method']]}, by {percent(best['cut'])}"
        )
        text += f" ({_interval(best)})." if best["low"] > 0 else ", which could be noise."
    alternatives = {YOURS: "Your own model, with no update,", CORRECTION: "The correction layer"}
    least = min(best[measure.key], errors[NO_UPDATE])
    for method, name in alternatives.items():
        if errors.get(method, np.inf) < BETTER * least:
            text += f" {name} does better, with {shown[method]}."
            least = errors[method]
    return text


def score_blocks(updates: Updates, rows: Any = None) -> list[Block]:
    """Show the scores, with a further column for those of the `rows` that were replayed."""
    scores, show = updates.scores(), updates.drift.dataset.outcome.show_size
    is_updated, methods = scores["updates"] > 0, scores["method"]
    unchanged = "Stand-in, no update" if updates.is_stand_in else "No update"
    baseline = np.where((methods == CORRECTION) & (methods == YOURS).any(), " of yours", "")
    cells = {
        "Replay": scores["name"].where(methods != NO_UPDATE, unchanged),
        "Updates": scores["updates"].map("{:,}".format),
        **{m.name[0].upper() + m.name[1:]: scores[m.key].map(show) for m in updates.measures},
        "Cut": (scores["cut"].map(percent) + baseline).where(is_updated, ""),
        "95% interval": scores.apply(_interval, axis=1).where(is_updated, ""),
    }
    if selected := _selected(updates, rows).sum():
        errors = updates.scores(rows)[updates.alarm.measure.key]
        cells[f"On {count(selected, 'selected row')}"] = errors.map(show)
    is_best = (scores["name"] == updates.replay().name) & (scores["low"] > 0)
    caption = "Each row was predicted before any update had seen it"
    grid = Grid("scores", caption, pd.DataFrame(cells), marked=is_best)
    return [Paragraph(updates.statement), grid, *notes_of(updates.notes)]


def timeline_blocks(updates: Updates, batch: int) -> list[Block]:
    caption = f"The error over time, with batches of {_batch_length(updates, batch)}"
    name = f"error with batches of {batch}"
    return [Charts(caption, lambda: {name: _errors_figure(updates, batch)}, 220, is_wide=True)]


def detail_blocks(updates: Updates, batch: int, rows: Any = None) -> list[Block]:
    replays = [e for e in updates.replays if e.batch in (batch, None) and e.method != YOURS]
    if not any(each.updates for each in replays):
        return []
    dataset, replayed = updates.drift.dataset, updates.replayed_rows()
    selected = _selected(updates, rows)[replayed]

    def parities() -> dict[str, go.Figure]:
        drawn, outcome = {}, dataset.outcome.take(replayed)
        for replay in replays:
            own = replace(dataset, outcome=outcome.with_predictions(replay.predictions[replayed]))
            name = replay.method.capitalize()
            marked = (selected, f"{name}, selected") if selected.any() else (~selected, name)
            figure, *_ = outcome_figures(own, *marked).values()
            drawn[f"parity of {replay.method}"] = figure.update_layout(dragmode=False, meta=None)
        return drawn

    def violins() -> dict[str, go.Figure]:
        weights = {each: updates.weights(each, batch) for each in (NO_UPDATE, *METHODS)}
        layers = range(1, len(weights[NO_UPDATE]) + 1)
        return {f"weights of layer {n}": _weights_figure(weights, n) for n in layers}

    def importances() -> dict[str, go.Figure]:
        tables = {each: updates.importance(each, batch, most=MOST_VERSIONS) for each in METHODS}
        every = pd.concat(tables.values(), axis=1)
        inputs, top = every.mean(axis=1).nlargest(MOST_INPUTS).index, every.max(axis=None)
        labels = {each.name: each.readable for each in updates.original.inputs}
        return {
            f"importance of {each}": _importance_figure(table.loc[inputs].rename(labels), each, top)
            for each, table in tables.items()
        }

    def seconds() -> dict[str, go.Figure]:
        return {"seconds": _seconds_figure(updates.scores().dropna(subset="batch"))}

    length = _batch_length(updates, batch)
    shap = "SHAP importance by version: the mean size of each input's effect"
    return [
        Charts(f"Prediction against truth, with batches of {length}", parities),
        Charts("The weights of the latest versions", violins, 170),
        Charts(shap, importances, 230, is_wide=True),
        Charts("Compute time of all updates", seconds, 60 + 72 * len(updates.batches), True),
    ]


def _errors_figure(updates: Updates, batch: int) -> go.Figure:
    """Plot each replay's error over time. Neighbouring periods are pooled if there are many."""
    axis, measure = period_axis(updates.drift), updates.alarm.measure
    table = updates.periods().drop(columns="period").reindex(range(len(axis.places)), fill_value=0)
    rows, outcome = table["rows"].to_numpy(), updates.drift.dataset.outcome
    pools = axis.pools(int((rows > 0).argmax()))
    firsts, key, traces = [pool[0] for pool in pools], {}, []
    sizes = np.add.reduceat(rows, firsts)
    replays = (each for each in updates.replays if each.batch in (batch, None))
    for colour, replay in zip(COLOURS, replays, strict=False):
        sums = np.add.reduceat(rows * table[replay.name].to_numpy() ** measure.power, firsts)
        errors = measure.of_mean(sums / np.where(sizes, sizes, np.nan))
        key[colour], shown = replay.method, (theme.as_text(outcome.show_size(e)) for e in errors)
        text = [f"{axis.label(p)}, {replay.method}: {e}" for p, e in zip(pools, shown, strict=True)]
        style = {"line": {"color": colour, "width": 1.5}, "marker": {"size": 3}, **theme.HOVER_TEXT}
        points = axis.pooled(pools) | {"y": errors.tolist(), "text": text}
        traces.append(go.Scatter(**points, mode="lines+markers", **style))
    return go.Figure(traces, axis.layout(key, error_axis(measure.name, outcome)))


def _weights_figure(weights: dict[str, list[Floats]], layer: int) -> go.Figure:
    violins = [
        go.Violin(
            x0=place,
            y=subsample(np.sort(layers[layer - 1]), MOST_WEIGHTS).round(5).tolist(),
            name=method,
            line={"color": COLOURS[place], "width": 1},
            points=False,
            spanmode="hard",
            hoverinfo="skip",
        )
        for place, (method, layers) in enumerate(weights.items())
    ]
    x, y = theme.axis_across(list(weights)), theme.axis_of(Variable(f"layer {layer}"))
    return go.Figure(violins, theme.layout(showlegend=False, xaxis=x, yaxis=y))


def _importance_figure(table: pd.DataFrame, method: str, top: float) -> go.Figure:
    heatmap = go.Heatmap(
        z=table.to_numpy().tolist(),
        text=table.map(lambda value: number(round(value, 4), 2)).to_numpy().tolist(),
        texttemplate="%{text}",
        textfont={"size": 9, "color": theme.LIGHT.ink},
        hoverinfo="skip",
        colorscale=[(0, "rgba(108,92,231,0.03)"), (1, "rgba(108,92,231,0.65)")],
        zmin=0,
        zmax=top or 1,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    x = theme.axis_of_labels([f"V{each}" if each else "original" for each in table], 10)
    y = theme.axis_of_labels(list(table.index), 24, autorange="reversed")
    layout = theme.layout(**theme.key({theme.SELECTION: method}), xaxis=x, yaxis=y)
    return go.Figure([heatmap], layout)


def _seconds_figure(scores: pd.DataFrame) -> go.Figure:
    key = {theme.CATEGORICAL[4]: "tuning", theme.CATEGORICAL[0]: "training"}
    bars = [
        go.Bar(
            x=scores[f"{name}_seconds"].tolist(),
            y=list(range(len(scores))),
            orientation="h",
            marker={"color": colour},
            hovertemplate=f"{name} %{{x:.3f}} s<extra></extra>",
        )
        for colour, name in key.items()
    ]
    x = theme.axis_of(Variable("seconds"))
    y = theme.axis_of_labels(list(scores["name"]), 40, autorange="reversed")
    return go.Figure(bars, theme.layout(barmode="stack", **theme.key(key), xaxis=x, yaxis=y))


def _selected(updates: Updates, rows: Any) -> Mask:
    return updates.backtest.scored & (rows is not None and updates.drift.members(rows))


def _batch_length(updates: Updates, batch: int) -> str:
    return updates.replay(batch=batch).name.partition(", ")[2]


def _interval(score: pd.Series) -> str:
    is_known = np.isfinite(score["low"])
    return f"{percent(score['low'])} to {percent(score['high'])}" if is_known else "too few rows"
