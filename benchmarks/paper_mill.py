"""The paper mill's grades and breaks beside the paper's figures, and odd grades in pure noise."""

import time

import numpy as np
import pandas as pd
from material import parser
from scipy import signal

import fifa_dash as fifa
from fifa_dash.features.training_data.detector import alarm_metrics

PAPER = pd.DataFrame({"f1": [0.07, 0.095], "auc": [0.707, 0.728]}, ["all data", "selected data"])
SHOWN = ["true_positives", "precision", "recall", "f1", "false_positive_rate", "auc"]


def on_few_rows(detection: fifa.Detection) -> str:
    """The paper scores 2,924 rows, and other ones before than after."""
    chosen_scores, rng = detection.chosen_scores, np.random.default_rng(0)
    draws = pd.DataFrame(
        alarm_metrics(
            chosen_scores.is_ahead[rows := rng.choice(len(ratios), 2_924, replace=False)],
            ratios[rows],
        )
        for ratios in np.repeat(chosen_scores.ratios["all data"], 50, axis=0)
    )
    ends = draws[["true_positives", "f1", "auc"]].quantile([0.025, 0.975])
    return ", ".join(f"{name} {low:.3f} to {high:.3f}" for name, (low, high) in ends.items())


def odd_and_parted(seed: int, memory: float) -> tuple[bool, bool]:
    rng, sizes = np.random.default_rng(seed), [3_000, 1_500, 800, 300, 60, 25]
    causes = signal.lfilter([1], [1, -memory], rng.normal(size=(sum(sizes), 12)), axis=0)
    table = pd.DataFrame(causes @ rng.normal(size=(12, 12))).assign(
        grade=np.repeat(list("abcdef"), sizes)
    )
    selection = fifa.select_training_data(table)
    return (selection.categories()["verdict"] == "odd").any(), len(selection.rows) < len(table)


def main() -> None:
    file = parser(__doc__).parse_args().data / "raw" / "paper_mill.csv.gz"
    table, started = fifa.read_table(file), time.perf_counter()
    selection = fifa.select_training_data(table, category="x28", event="y")
    print(f"{selection.statement} ({time.perf_counter() - started:.1f} s)")
    print(selection.distances().round(1), selection.categories().round(1).to_string(), sep="\n")
    print("The paper:", PAPER, sep="\n")
    for split in ("rows", "stretches"):
        started = time.perf_counter()
        detection = selection.with_cut(selection.widest_cut).detect(lead="4min", split=split)
        print(f"\nsplit={split}: {detection.statement} ({time.perf_counter() - started:.1f} s)")
        print(detection.by_seed().groupby("data")[SHOWN].agg(["mean", "min", "max"]).T.round(3))
        print("All data, in 95% of draws of 2,924 rows:", on_few_rows(detection))
    for memory in (0, 0.9, 0.99):
        odd, parted = np.sum([odd_and_parted(seed, memory) for seed in range(100)], axis=0)
        print(f"Of 100 tables of like grades, correlated at {memory}: {odd} odd, {parted} parted")


if __name__ == "__main__":
    main()
