"""The choice of training data, and its trial, in words, tables and figures."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names, number, percent
from fifa_dash.features.training_data.figures import dendrogram_figure, distances_figure
from fifa_dash.features.training_data.outlier_test import ODD, ORDINARY, UNTESTED
from fifa_dash.features.training_data.scores import COUNTS
from fifa_dash.features.training_data.validation import ALL_DATA, SELECTED
from fifa_dash.render.blocks import Block, Charts, Grid, Words, notes_of

if TYPE_CHECKING:
    from fifa_dash.features.training_data.detection import Detection
    from fifa_dash.features.training_data.result import TrainingData

MEASURES = {
    **{key: key.replace("_", " ").capitalize() for key in (*COUNTS, "precision", "recall")},
    "f1": "F1",
    "false_positive_rate": "False-positive rate",
    "auc": "AUC",
}


def statement(selection: TrainingData) -> str:
    table, name = selection.categories(), selection.readings.category.readable
    odd, clusters = table[table["verdict"] == ODD], table["cluster"].fillna(0)
    sentences = [_of_odd(name, line) for _, line in odd.head(3).iterrows()]
    sentences += [f"So are {names(odd['category'][3:])}."] * (len(odd) > 3)
    likeness = selection.likeness
    parted = likeness.clusters(min(selection.cut, likeness.widest_cut))
    if len(doubted := table[(parted > 1) & (table["verdict"] == ORDINARY)]):
        usual = table.loc[parted == 1, "distance"].median()
        sentences.append(_of_doubted(name, doubted.loc[doubted["distance"].idxmax()], usual))
    if not (table["verdict"] != UNTESTED).any():
        sentences.append("There are too few rows to tell whether any category is odd.")
    elif odd.empty:
        sentences.append("No category is odd.")
    sentences.append(
        f"The cut at {number(selection.cut)} gives {count(clusters.max(), 'cluster')}. Chosen: "
        f"{names(selection.chosen)}, with {len(selection.rows):,} of "
        f"{count(table['rows'].sum(), 'row')}."
    )
    if clusters.max() == 1 and parted.max() > 1:
        sentences.append(f"A cut at {number(likeness.widest_cut)} would part them.")
    return " ".join(sentences)


def _of_odd(name: str, line: pd.Series) -> str:
    return (
        f"The {name} {line['category']!r} is odd: runs of {line['run_rows']:,} of its rows lie at "
        f"{number(line['run_distance'], 2)} from the others, and theirs at {_usual(line)}."
    )


def _of_doubted(name: str, line: pd.Series, usual: float) -> str:
    is_cut_short = bool(line["run_rows"] < 0.9 * (line["rows"] - line["events"]))
    own = f", and its own at {number(line['run_distance'], 2)}" * is_cut_short
    return (
        f"The {name} {line['category']!r} ({count(line['rows'], 'row')}) lies at "
        f"{number(line['distance'], 2)} from the others, against {number(usual, 2)} among them. "
        f"That could be noise: runs of {line['run_rows']:,} of their rows lie at "
        f"{_usual(line)}{own}."
    )


def blocks(selection: TrainingData, selected: Any = None, *, is_linked: bool = True) -> list[Block]:
    """`selected` are positions in the table."""
    table, likeness, readings = selection.categories(), selection.likeness, selection.readings
    cells = {
        readings.category.readable: table["category"],
        "Rows": table["rows"].map("{:,}".format),
        **({"Events": table["events"].map("{:,}".format)} if readings.event else {}),
        "Cluster": [_cluster(line) for _, line in table.iterrows()],
        "Distance": table["distance"].map(number),
        "Run length": table["run_rows"].map(lambda rows: f"{rows:,}" if rows else ""),
        "Own runs": table["run_distance"].map(number),
        "Others' runs": table.apply(_usual, axis=1),
        "Verdict": table["verdict"],
    }
    if selected is not None:
        codes = readings.codes[mask_of(selected, len(readings.frame.table))[readings.positions]]
        cells["Selected"] = list(map("{:,}".format, np.bincount(codes, minlength=len(table))))

    def draw() -> dict[str, go.Figure]:
        compared = table.iloc[likeness.compared].reset_index(drop=True)
        column = readings.category.name if is_linked else None
        return {
            "dendrogram": dendrogram_figure(likeness.tree, compared, selection.cut, column),
            "distances": distances_figure(likeness.tree, selection.distances()),
        }

    kept = (
        f"{count(selection.plan.components, 'component')} of {len(readings.sensors.variables)} "
        f"keep {percent(likeness.stack.share)} of the variance. "
        "A category's distance is its median one to the others."
    )
    size = len(likeness.compared)
    caption = "How alike the categories' normal rows are"
    return [
        Words(selection.statement),
        Charts(caption, draw, max(210, 70 + 17 * size), is_wide=size > 10),
        Grid(
            "categories", "", pd.DataFrame(cells), ("Cluster", "Verdict"), table["verdict"] == ODD
        ),
        *notes_of([kept, *selection.notes]),
    ]


def detection_statement(detection: Detection) -> str:
    scores, (low, high) = detection.scores(), detection.f1_gain
    before, after = scores.loc[ALL_DATA], scores.loc[SELECTED]
    if detection.trial.ratios[ALL_DATA].tobytes() == detection.trial.ratios[SELECTED].tobytes():
        sentences = [
            f"One cluster holds every row, so it has all data: the F1 is "
            f"{before['f1']:.3f} and the AUC {before['auc']:.3f}. "
            "Try a lower cut."
        ]
    else:
        verdict = (
            "a real gain" if low > 0 else "a real loss" if high < 0 else "so it could be noise"
        )
        sentences = [
            f"On the rows of {names(detection.selection.chosen)}, training on them alone takes the "
            f"F1 from {before['f1']:.3f} to {after['f1']:.3f} and the AUC from "
            f"{before['auc']:.3f} to {after['auc']:.3f}. "
            f"The change in F1 lies between {low:+.3f} and {high:+.3f}, {verdict}."
        ]
    if max(before["auc"], after["auc"]) < 0.6:
        sentences.append("The detector is little better than guessing, which has an AUC of 0.5.")
    return " ".join(sentences)


def detection_blocks(detection: Detection, rows: Any = None) -> list[Block]:
    plan, seeds = detection.selection.plan, detection.by_seed()
    cells = {"": list(MEASURES.values())}
    for data, own in seeds.groupby("data"):
        cells[str(data).capitalize()] = [_with_range(key, own[key]) for key in MEASURES]
    with suppress(InputError):
        for data, line in detection.scores(rows).iterrows() if rows is not None else ():
            cells[f"{getattr(rows, 'name', 'Selection')}, {data}"] = [
                _shown(key, line[key]) for key in MEASURES
            ]
    lead = plan.lead if isinstance(plan.lead, str) else count(plan.lead, "row")
    ahead = f"lie within {lead} before an event" if plan.lead else "are events"
    trial = detection.trial
    notes = [
        f"Of {count(len(trial.rows), 'chosen row')}, {trial.is_ahead.sum():,} {ahead}. "
        f"Each threshold lets {percent(plan.false_alarms)} of its own training data's unseen "
        "normal rows through.",
        *detection.notes,
    ]
    if rows is not None:
        notes.append(
            "A selected row outside the chosen cluster is judged by its own cluster's data."
        )
    caption = f"On unseen chosen rows: the mean over {count(plan.seeds, 'seed')}, and the range"
    return [
        Words(detection.statement),
        Grid("detection", caption, pd.DataFrame(cells)),
        *notes_of(notes),
    ]


def _shown(key: str, value: float) -> str:
    if np.isnan(value):
        return "no events" if key != "false_positive_rate" else "no normal rows"
    return number(value) if key in COUNTS else f"{value:.3f}"


def _with_range(key: str, values: pd.Series) -> str:
    mean, low, high = (_shown(key, each) for each in values.agg(["mean", "min", "max"]))
    return mean if low == high else f"{mean} ({low} to {high})"


def _cluster(line: pd.Series) -> str:
    return (
        "none"
        if pd.isna(line["cluster"])
        else f"{line['cluster']}" + ", chosen" * line["is_chosen"]
    )


def _usual(line: pd.Series) -> str:
    return (
        f"{number(line['usual_low'], 2)} to {number(line['usual_high'], 2)}"
        if line["run_rows"]
        else ""
    )
