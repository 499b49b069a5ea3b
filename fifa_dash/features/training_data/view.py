"""`TrainingData` and `Detection` in words, tables and figures."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import scipy

from fifa_dash._utils.arrays import Floats, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names, number, percent
from fifa_dash.data.variables import Variable
from fifa_dash.features.training_data.detector import ALL_DATA, COUNTS, SELECTED
from fifa_dash.features.training_data.similarity import ODD, ORDINARY, UNTESTED
from fifa_dash.render import theme
from fifa_dash.render.blocks import Block, Charts, Grid, Paragraph, notes_of
from fifa_dash.stats.metrics import WEAK_AUC

if TYPE_CHECKING:
    from fifa_dash.features.training_data.result import Detection, TrainingData

METRICS = {key: key.replace("_", " ").capitalize() for key in (*COUNTS, "precision", "recall")}
METRICS |= {"f1": "F1", "false_positive_rate": "False-positive rate", "auc": "AUC"}


def statement(selection: TrainingData) -> str:
    table, name = selection.categories(), selection.readings.category.readable
    odd, clusters = table[table["verdict"] == ODD], int(selection.clusters.max())
    sentences = [
        f"The {name} {line['category']!r} is odd: runs of {line['run_rows']:,} of its rows lie at "
        f"{number(line['run_distance'], 2)} from the others, and theirs at {_null_range(line)}."
        for _, line in odd.head(3).iterrows()
    ]
    if len(odd) > 3:
        sentences.append(f"So are {names(odd['category'][3:])}.")
    parted = selection.similarity.clusters(min(selection.cut, selection.widest_cut))
    if len(cleared := table[(parted > 1) & (table["verdict"] == ORDINARY)]):
        usual = table.loc[parted == 1, "distance"].median()
        sentences.append(_could_be_noise(name, cleared.loc[cleared["distance"].idxmax()], usual))
    if (table["verdict"] == UNTESTED).all():
        sentences.append("There are too few rows to tell whether any category is odd.")
    elif odd.empty:
        sentences.append("No category is odd.")
    sentences.append(
        f"The cut at {number(selection.cut)} gives {count(clusters, 'cluster')}. Chosen: "
        f"{names(selection.chosen)}, with {len(selection.rows):,} of "
        f"{count(table['rows'].sum(), 'row')}."
    )
    if clusters == 1 and parted.max() > 1:
        sentences.append(f"A cut at {number(selection.widest_cut)} would part them.")
    return " ".join(sentences)


def _could_be_noise(name: str, line: pd.Series, usual: float) -> str:
    # A run that is nearly the whole category would only repeat the category's distance.
    is_shorter = line["run_rows"] < 0.9 * (line["rows"] - line["events"])
    own = f", and its own at {number(line['run_distance'], 2)}" if is_shorter else ""
    return (
        f"The {name} {line['category']!r} ({count(line['rows'], 'row')}) lies at "
        f"{number(line['distance'], 2)} from the others, against {number(usual, 2)} among them. "
        f"That could be noise: runs of {line['run_rows']:,} of their rows lie at "
        f"{_null_range(line)}{own}."
    )


def _null_range(line: pd.Series) -> str:
    low, high = number(line["usual_low"], 2), number(line["usual_high"], 2)
    return f"{low} to {high}" if line["run_rows"] else ""


def blocks(selection: TrainingData, selected: Any = None, *, is_linked: bool = True) -> list[Block]:
    """`selected` are positions in the table. If `is_linked`, a click on a leaf selects its rows."""
    table, similarity, readings = selection.categories(), selection.similarity, selection.readings
    clusters = table["cluster"].astype("str").fillna("none")
    cells = {
        readings.category.readable: table["category"],
        "Rows": table["rows"].map("{:,}".format),
        **({"Events": table["events"].map("{:,}".format)} if readings.event else {}),
        "Cluster": clusters.mask(table["is_chosen"], clusters + ", chosen"),
        "Distance": table["distance"].map(number),
        "Run length": table["run_rows"].map(lambda rows: f"{rows:,}" if rows else ""),
        "Own runs": table["run_distance"].map(number),
        "Others' runs": table.apply(_null_range, axis=1),
        "Verdict": table["verdict"],
    }
    if selected is not None:
        codes = readings.codes[mask_of(selected, len(readings.frame.table))[readings.positions]]
        cells["Selected"] = list(map("{:,}".format, np.bincount(codes, minlength=len(table))))

    def draw() -> dict[str, go.Figure]:
        compared = table.iloc[similarity.compared]
        column = readings.category.name if is_linked else None
        return {
            "dendrogram": _dendrogram(similarity.tree, compared, selection.cut, column),
            "distances": _heatmap(similarity.tree, selection.distances()),
        }

    kept = (
        f"{count(selection.settings.components, 'component')} of {len(readings.sensors.variables)} "
        f"keep {percent(similarity.pca.explained_variance_ratio)} of the variance. "
        "A category's distance is its median one to the others."
    )
    size, is_odd = len(similarity.compared), table["verdict"] == ODD
    caption = "How alike the categories' normal rows are"
    return [
        Paragraph(selection.statement),
        Charts(caption, draw, max(210, 70 + 17 * size), is_wide=size > 10),
        Grid("categories", "", pd.DataFrame(cells), ("Cluster", "Verdict"), is_odd),
        *notes_of([kept, *selection.notes]),
    ]


def _dendrogram(tree: Floats, table: pd.DataFrame, cut: float, column: str | None) -> go.Figure:
    """`table` has each leaf's `category`, `rows` and `cluster`. A click picks rows by `column`."""
    drawn = scipy.cluster.hierarchy.dendrogram(tree, no_plot=True)
    leaves = list(table.iloc[drawn["leaves"]].itertuples())
    # SciPy puts the leaves at 5, 15, 25 and so on.
    places = ((np.array(drawn["icoord"]) - 5) / 10).tolist()
    x, y = ([e for link in links for e in (*link, None)] for links in (drawn["dcoord"], places))
    line = {"color": theme.GUIDE, "width": 1.5}
    links = go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")
    colours = [theme.CATEGORICAL[(each.cluster - 1) % len(theme.CATEGORICAL)] for each in leaves]
    dots = go.Scatter(
        x=[0] * len(leaves),
        y=list(range(len(leaves))),
        text=[f"{theme.as_text(each.category)}: cluster {each.cluster}" for each in leaves],
        mode="markers",
        marker={"color": colours, "size": 11},
        **theme.HOVER_TEXT,
    )
    ticks = [f"{theme.as_text(each.category, 16)} ({count(each.rows, 'row')})" for each in leaves]
    mark = {"type": "line", "x0": cut, "x1": cut, "yref": "paper", "y0": 0, "y1": 1}
    click = {"y": column, "labels": [each.category for each in leaves], "replaces": True}
    layout = theme.layout(
        showlegend=False,
        shapes=[mark | {"line": {"color": theme.CATEGORICAL[5], "width": 1.5, "dash": "dash"}}],
        xaxis=theme.axis_of(Variable("distance"), showgrid=False),
        yaxis=theme.axis_of_labels(ticks, 60, ticktext=ticks, autorange="reversed"),
        meta=click if column else None,
    )
    return go.Figure([links, dots], layout)


def _heatmap(tree: Floats, distances: pd.DataFrame) -> go.Figure:
    order = scipy.cluster.hierarchy.leaves_list(tree)
    table, labels = distances.iloc[order, order], list(distances.index[order])
    heatmap = go.Heatmap(
        z=table.to_numpy().tolist(),
        text=table.map(lambda value: number(round(value, 2), 2)).to_numpy().tolist(),
        texttemplate="%{text}" if len(labels) <= 24 else None,
        textfont={"size": 9, "color": theme.LIGHT.ink},
        colorscale=[(0, "rgba(133,144,163,0.05)"), (1, "rgba(221,102,53,0.8)")],
        showscale=False,
        xgap=1,
        ygap=1,
        **theme.HOVER_TEXT,
    )
    yaxis = theme.axis_of_labels(labels, 16, autorange="reversed")
    return go.Figure([heatmap], theme.layout(xaxis=theme.axis_of_labels(labels, 10), yaxis=yaxis))


def detection_statement(detection: Detection) -> str:
    scores, (low, high) = detection.scores(), detection.f1_gain
    before, after, ratios = (
        scores.loc[ALL_DATA],
        scores.loc[SELECTED],
        detection.chosen_scores.ratios,
    )
    verdict = "a real gain" if low > 0 else "a real loss" if high < 0 else "so it could be noise"
    if np.array_equal(ratios[ALL_DATA], ratios[SELECTED], equal_nan=True):
        text = (
            f"One cluster holds every row, so it has all data: the F1 is {before['f1']:.3f} and "
            f"the AUC {before['auc']:.3f}. Try a lower cut."
        )
    else:
        text = (
            f"On the rows of {names(detection.selection.chosen)}, training on them alone takes the "
            f"F1 from {before['f1']:.3f} to {after['f1']:.3f} and the AUC from "
            f"{before['auc']:.3f} to {after['auc']:.3f}. "
            f"The change in F1 lies between {low:+.3f} and {high:+.3f}, {verdict}."
        )
    if max(before["auc"], after["auc"]) < WEAK_AUC:
        text += " The detector is little better than guessing, which has an AUC of 0.5."
    return text


def detection_blocks(detection: Detection, rows: Any = None) -> list[Block]:
    settings, is_ahead = detection.selection.settings, detection.chosen_scores.is_ahead
    cells = {"": list(METRICS.values())}
    for data, own in detection.by_seed().groupby("data"):
        cells[str(data).capitalize()] = [_mean_and_range(key, own[key]) for key in METRICS]
    ahead = f"lie within {settings.lead_text} before an event" if settings.lead else "are events"
    notes = [
        f"Of {count(len(is_ahead), 'chosen row')}, {is_ahead.sum():,} {ahead}. "
        f"Each threshold lets {percent(settings.false_alarms)} of its own training data's unseen "
        "normal rows through.",
        *detection.notes,
    ]
    if rows is not None:
        name = getattr(rows, "name", "Selection")
        with suppress(InputError):  # None of them may have been scored.
            for data, line in detection.scores(rows).iterrows():
                cells[f"{name}, {data}"] = [_metric(key, line[key]) for key in METRICS]
        notes += ["A selected row outside the chosen cluster is judged by its own cluster's data."]
    caption = f"On unseen chosen rows: the mean over {count(settings.seeds, 'seed')}, and the range"
    grid = Grid("detection", caption, pd.DataFrame(cells))
    return [Paragraph(detection.statement), grid, *notes_of(notes)]


def _metric(key: str, value: float) -> str:
    if np.isnan(value):
        return "no events" if key != "false_positive_rate" else "no normal rows"
    return number(value) if key in COUNTS else f"{value:.3f}"


def _mean_and_range(key: str, values: pd.Series) -> str:
    mean, low, high = (_metric(key, each) for each in values.agg(["mean", "min", "max"]))
    return mean if low == high else f"{mean} ({low} to {high})"
