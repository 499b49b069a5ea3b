"""The peers' searches. They need older libraries, so this runs in an environment of its own.

Each line of standard input names a CSV file and a task. The answer is a line of JSON with each
peer's five groups, and the seconds that it took.
"""

import json
import sys
import time
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import pandas as pd
import pysubgroup as ps
from erroranalysis.analyzer import PredictionsAnalyzer

GROUPS = 5


def beam_search(inputs: pd.DataFrame, table: pd.DataFrame, task: str) -> list[Any]:
    """Depth 3 on deciles. Each group's rows are removed, or all five would describe one fault."""
    error = table["prediction"] - table["truth"]
    if task == "regression":
        data, goal = inputs.assign(loss=error.abs()), ps.NumericTarget("loss")
    else:
        data, goal = inputs.assign(loss=error != 0), ps.BinaryTarget("loss", True)
    selectors = ps.create_selectors(data, nbins=10, intervals_only=False, ignore=["loss"])
    groups, free = [], np.ones(len(data), bool)
    for _ in range(GROUPS):
        quality = (ps.StandardQFNumeric if task == "regression" else ps.StandardQF)(0.5)
        search = ps.SubgroupDiscoveryTask(data[free], goal, selectors, quality, GROUPS, depth=3)
        rows = ps.BeamSearch().execute(search).results[0][1].covers(data) & free
        groups.append(rows)
        free &= ~rows
    return groups


def error_tree(inputs: pd.DataFrame, table: pd.DataFrame, task: str) -> list[Any]:
    """The leaves of a depth-4 tree with the most excess loss."""
    truth, prediction = table["truth"].to_numpy(), table["prediction"].to_numpy()
    labels = list(inputs.select_dtypes("object"))
    analyzer = PredictionsAnalyzer(prediction, inputs, truth, list(inputs), labels, task)
    tree = analyzer.compute_error_tree(list(inputs), None, None, max_depth=4)
    rows = {tree[0]["id"]: np.ones(len(inputs), bool)}
    for node in tree[1:]:
        name, method = node["parentNodeName"], node["method"]
        if name in labels:
            chosen = [analyzer.categories[labels.index(name)][int(code)] for code in node["arg"]]
            keep = inputs[name].isin(chosen) == (method == "includes")
        else:
            keep = (inputs[name] <= node["arg"]) == (method == "less and equal")
        rows[node["id"]] = rows[node["parentId"]] & keep.to_numpy()
    parents, loss = {node["parentId"] for node in tree}, np.abs(prediction - truth)
    leaves = [leaf for number, leaf in rows.items() if number not in parents]
    return sorted(leaves, key=lambda leaf: -(loss[leaf] - loss.mean()).sum())[:GROUPS]


def main() -> None:
    for line in sys.stdin:
        path, task = json.loads(line)
        table, answer = pd.read_csv(path), {}
        inputs = table.drop(columns=["truth", "prediction"])
        for name, search in (("pysubgroup", beam_search), ("Error tree", error_tree)):
            start = time.perf_counter()
            with redirect_stdout(sys.stderr):
                groups = search(inputs, table, task)
            answer[name] = [np.flatnonzero(g).tolist() for g in groups], time.perf_counter() - start
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
