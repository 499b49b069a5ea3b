"""Simulated analyses that use every part of the format.

`python -m tests.storage.fixtures` adds the files of a new format version. It changes no old one.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

import fifa_dash as fifa
from fifa_dash.analysis.corrections import fitted_corrections
from fifa_dash.features.indecision.settings import Thresholds
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.storage.records import VERSION
from tests import pictures, tables


def regression():
    def week(seed):
        table = tables.inputs(600, seed).round(2).fillna({"d": -200})
        error = (
            tables.noise(600, seed) + 6 * (table["a"] > 1) + 4 * table.index.isin(range(200, 260))
        )
        times = pd.date_range(f"2025-0{seed}-01", periods=600, freq="h")
        return (
            tables.with_error(table, error)
            .round(2)
            .assign(time=times, heat_id=table.index + 600 * seed)
        )

    first = fifa.analyze(
        week(1),
        gaps=[-200],
        names={"a": "Värme"},
        units={"truth": "kWh"},
        leave_out=[("b", "<", -2)],
    )
    first.my_groups.add("Carried", first.groups[0], "Ask the lab")
    analysis = fifa.analyze(table := week(2), like=first)
    groups = analysis.my_groups
    groups.add("Plane", analysis.select(table["a"] - table["b"] + table["c"] > 1.5))
    groups.add("Both", analysis.where(("night", "is", True)) - analysis.where(("d", "<", 0)))
    groups.add("Seen", analysis.where(("time", "<", "2025-02-03"), judge=False))
    analysis.correction().switch("Plane", True)
    analysis.keep(analysis.drift(reference=("time", "<", "2025-02-08"), period="12h", factor=1.5))
    analysis.keep(analysis.training_data(category="grade", cut=0.2, choose="B1"))
    return analysis


def classification():
    table = tables.inputs(500).round(2)
    table = tables.with_mistakes(table, 0.03 + 0.7 * (table["a"] > 0.8), ("x", "y", "z"))
    rng = np.random.default_rng(0)
    analysis = fifa.analyze(
        table,
        probabilities=0.1 + 0.7 * pd.get_dummies(table["prediction"]).to_numpy(),
        embeddings=rng.normal(size=(500, 2)).round(1),
        recipe="paper",
        lenses=["pc1", "error"],
        cover=fifa.Cover(4, 0.4),
        clusterer=("k-means", 2),
    )
    analysis.keep(analysis.indecision(precision=0.93, groups=analysis.where(("a", ">", 0.8))))
    return analysis


def images():
    table, pixels = pictures.marked(200)
    model = pictures.onnx_model()
    maps = {"edges": np.abs(np.diff(pixels / 255, axis=1)).round(1)}
    analysis = fifa.analyze(
        table, images=pixels, model=model, layers=["flat", "hidden"], saliency=maps
    )
    analysis.correction().switch("Group 1", False)
    analysis.correction("paper")
    return analysis


def entities():
    table = tables.inputs(900).round(2).astype({"a": "float32"})
    who = np.arange(900) * 7 % 60
    table = tables.with_mistakes(table, 0.03 + 0.8 * (who % 12 == 5))
    percent = np.where(table["prediction"] == "no", 80, 30)
    analysis = fifa.analyze(table.assign(prediction=percent + table["c"], patient=who))
    ticked = analysis.select([0, 1, 2], judge=False)
    analysis.my_groups.add("Less three", analysis.where(("a", ">", 0.1)) - ticked)
    analysis.correction().switch("Group 1", True)
    return analysis


MAKERS = {each.__name__: each for each in (regression, classification, images, entities)}
#: The format version that first could hold each.
SINCE = {"regression": 1, "classification": 1, "images": 2, "entities": 4}


def facts(analysis):
    """What a user could see of it, with long lists as checksums."""

    def checksum(values):
        return zlib.crc32(repr(np.asarray(values).tolist()).encode())

    table = analysis.dataset.frame.table
    groups = {
        name: [
            *(
                group.rule,
                group.note,
                str(group.before),
                group.verdict.status,
                group.verdict.reason,
            ),
            checksum(group.rows),
            group.definition and checksum(group.contains(table)),
        ]
        for name, group in analysis.by_name.items()
    }
    frame, more = analysis.dataset.frame, {}
    for layer in (each.layer for each in fitted_corrections(analysis.store)):
        correction = analysis.correction(layer)
        corrected = correction.predict(table)
        rounded = corrected.round(6) if corrected.dtype == float else corrected
        more[layer] = [correction.on, checksum(rounded), checksum(correction.gains()["helped"])]
    if analysis.store.settings(SelectionSettings):
        drift, selection = analysis.drift(), analysis.training_data()
        more["plant"] = [
            round(drift.limit, 9),
            drift.alarms()["rang"].tolist(),
            checksum(selection.rows),
        ]
    if analysis.decider:
        answers = analysis.decider.explain(table)
        more["undecided"] = [
            repr(analysis.store.settings(Thresholds).limits),
            checksum(answers["because"]),
        ]
    if frame.images:
        arrays = [frame.images.pixels, frame.embeddings.values, *frame.maps.values()]
        more["arrays"] = [*map(checksum, arrays), zlib.crc32(frame.network.content)]
    return more | {
        "table": checksum(table.astype("str").fillna("")),
        "error": checksum(analysis.dataset.outcome.error),
        "held out": checksum(analysis.held_out),
        "nodes": checksum(np.concatenate(analysis.graph.nodes)),
        "edges": checksum(analysis.graph.edges),
        "settings": repr(analysis.settings),
        "groups": groups,
    }


if __name__ == "__main__":
    for name, make in MAKERS.items():
        if not (file := Path(__file__).with_name(f"{name}-v{VERSION}.fifa")).exists():
            (analysis := make()).save(file)
            file.with_suffix(".json").write_text(json.dumps(facts(analysis), indent=1) + "\n")
