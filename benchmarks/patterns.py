"""Transparent classification beside its paper's figures, and against plain Python sets."""

import importlib
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from material import parser
from timing import side_by_side

import fifa_dash as fifa

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
plain = importlib.import_module("plain_patterns")
SHOWN = ["split", "training_rows", "contradictory", "precision", "recall", "auc", "cause_2.1"]


def show(title: str, patterns: fifa.Patterns) -> None:
    print(title, patterns.splits()[[*SHOWN, "remark"]].round(3).to_string(index=False), sep="\n")


def contraceptive(file: Path) -> None:
    table = fifa.read_table(file)
    inputs, is_first = table.iloc[:, :-1], table.iloc[:, -1] == 1
    settings = {"truth": table.columns[-1], "positive": 1}
    # The paper's items look like z-scores, rounded to one decimal or to none.
    scores = (inputs - inputs.mean()) / inputs.std()
    for name, items in {
        "values": inputs,
        "z to 1": scores.round(),
    }.items():
        dropped = fifa.TransparentClassifier("values").fit(items, is_first).contradictory_
        print(f"\nContraceptive, {name}: {len(table) - len(dropped):,} consistent rows")
        own = items.join(table.iloc[:, -1]).drop(dropped)
        show("Those alone:", fifa.find_patterns(own, granularity="values", **settings))
    show("All rows, default bins:", fifa.find_patterns(table, **settings))


def speed(values: int) -> None:
    rng = np.random.default_rng(1)
    rows = rng.integers(values, size=(2_000, 20))
    truth = rows[:, :3].sum(axis=1) + rng.normal(size=2_000) > 1.5 * (values - 1)
    found: dict[str, int] = {}

    def ours() -> None:
        (learnt,) = fifa.TransparentClassifier("values").fit(rows, truth).learnt_.values()
        found["ours"] = len(learnt.positive.pure) + len(learnt.negative.pure)

    def theirs() -> None:
        found["plain"] = sum(map(len, plain.learn(rows.tolist(), truth)[1]))

    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    own, peer = side_by_side(ours, theirs, rounds=1)
    print(
        f"2,000 x 20, {values} values: {own:.2f} s and {peak / 1e6:.0f} MB, plain {peer:.1f} s, "
        f"{peer / own:.0f} times; patterns {found}"
    )


def main() -> None:
    raw = parser(__doc__).parse_args().data / "raw"
    pd.set_option("display.width", 200)
    show("Breast cancer:", fifa.find_patterns(raw / "breast_cancer.csv", granularity="values"))
    contraceptive(raw / "contraceptive.csv")
    for values in (2, 3, 5, 10):
        speed(values)


if __name__ == "__main__":
    main()
