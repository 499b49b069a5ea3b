"""Pickled estimators and a dashboard backup, with what their release made of them.

`python -m tests.storage.pickles_and_backups` adds the folders of a new format version, and changes
no old one. Use the lowest pinned libraries. Version 3 comes from commit f05fd59, unpacked in OLD:

    PYTHONPATH=OLD:. python -P -m tests.storage.pickles_and_backups
"""

import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import fifa_dash as fifa
from fifa_dash.dashboard.backups import Backup
from fifa_dash.storage.archive import VERSION
from tests import tables
from tests.storage.models import Logistic, Plane


def estimators():
    """Return fitted estimators by file name. They use every kind of region."""
    X, noise = tables.inputs(900).round(2), tables.noise(900)
    plane, logistic = Plane().fit(X, None), Logistic().fit(X, None)
    values = plane.predict(X) - 1 - noise - (X["a"] > 0.5) * (6 + X["c"] + 2 * X["night"])
    flipped = (X["a"] > 0.8) | (np.abs(noise) > 3)
    labels = np.where((X["b"] > 0) != flipped, "yes", "no")

    table = X.assign(truth=values, prediction=plane.predict(X))
    regression = fifa.analyze(table, leave_out=[("b", "<", -2)], gaps=[-200])
    low, plain = regression.where(("a", "<", -0.5)), regression.where(("grade", "is", "A1"))
    regression.my_groups.add("Combined", low - plain)
    regression.my_groups.add("Tilted", regression.select(X["c"] - X["b"] - X["a"] > 1.5))
    for name in regression.my_groups:
        regression.correction().switch(name, True)

    table = X.assign(truth=labels, prediction=logistic.predict(X))
    table[["probability_no", "probability_yes"]] = logistic.predict_proba(X)
    classification = fifa.analyze(table, probabilities=["probability_no", "probability_yes"])
    transparent = fifa.TransparentClassifier().fit(X[:60], labels[:60])
    transparent.predict(X)  # So that its cached values are pickled too.
    return {
        "regressor.pickle": regression.correction().wrap(plane),
        "classifier.joblib": classification.correction().wrap(logistic),
        "paper.pickle": fifa.CorrectedRegressor(plane, layer="paper").fit(X, values),
        "transparent.pickle": transparent,
        "indecision.pickle": fifa.IndecisionClassifier(logistic, precision=0.8).fit(X, labels),
        "labels.pickle": fifa.LabelChecker().fit(X[:60], labels[:60]),
    }


def outputs(estimator, rows):
    if isinstance(estimator, fifa.LabelChecker):
        return {"ranking": estimator.ranking_.tolist()}
    found = {"predictions": estimator.predict(rows).tolist()}
    if isinstance(estimator, fifa.CorrectedRegressor | fifa.CorrectedClassifier):
        found["groups"] = estimator.explain(rows)["group"].tolist()
        found["helped"] = estimator.gains_["helped"].tolist()
        found["statement"] = estimator.statement_
    return found


def new_rows(folder):
    return pd.read_csv(folder / "rows.csv")


def write_pickles(folder):
    folder.mkdir()
    tables.inputs(60, seed=1).round(2).to_csv(folder / "rows.csv", index=False)
    expected = {}
    for name, estimator in estimators().items():
        with (folder / name).open("wb") as stream:
            (joblib if name.endswith(".joblib") else pickle).dump(estimator, stream)
        expected[name] = outputs(estimator, new_rows(folder))
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def named_groups(analysis):
    table = analysis.dataset.frame.table
    return {
        name: {
            "note": group.note,
            "verdict": group.verdict.reason,
            "rows": group.rows.tolist(),
            "contains": np.flatnonzero(group.contains(table)).tolist(),
        }
        for name, group in analysis.my_groups.items()
    }


def write_backup(folder):
    table = tables.faulty(400)[0].round(1).astype({"c": "float32"})
    analysis, backup = fifa.analyze(table), Backup(folder)
    analysis.my_groups.add("Hot", analysis.groups[0])
    backup.write(analysis)
    # These changes are not in the backup's .fifa file.
    analysis.my_groups.annotate("Hot", "Fråga labbet\non Monday")
    analysis.my_groups.add("Above", analysis.where(("c", ">", 0.1)))
    analysis.my_groups.add("Lasso", analysis.select(table["b"] < -1))
    backup.write(analysis)
    folder.with_suffix(".json").write_text(json.dumps(named_groups(analysis)) + "\n")


if __name__ == "__main__":
    for name, write in (("pickles", write_pickles), ("backup", write_backup)):
        if not (folder := Path(__file__).with_name(f"{name}-v{VERSION}")).exists():
            write(folder)
