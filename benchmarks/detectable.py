"""Plant a fault of just the size that an analysis says it could confirm, and count how often it is.

The tables are simulated. The fault is a corner of two columns, with errors that are larger by a
factor, or with more wrong classes.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

import fifa_dash as fifa
from fifa_dash._utils.arrays import Floats

Noise = Callable[[np.random.Generator, int], Floats]
NOISES: dict[str, Noise | None] = {
    "Normal": lambda rng, rows: rng.normal(size=rows),
    "t, 3": lambda rng, rows: rng.standard_t(3, rows),
    "t, 1.5": lambda rng, rows: rng.standard_t(1.5, rows),
    "Wrong classes": None,
}
ERROR_RATE = 0.1


def is_confirmed(rows: int, columns: int, noise: Noise | None, seed: int) -> bool:
    rng = np.random.default_rng([seed, rows, columns])
    inputs = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    level, draws = rng.normal(50, 9, rows), noise(rng, rows) if noise else rng.random(rows)

    def analysed(strength: Floats | float) -> fifa.Analysis:
        if noise:
            return fifa.analyze(inputs.assign(truth=level, prediction=level + strength * draws))
        is_wrong = draws < strength
        return fifa.analyze(inputs.assign(truth=(level > 50) ^ is_wrong, prediction=level > 50))

    usual = 1 if noise else ERROR_RATE
    stated = analysed(usual).detectable
    fault = inputs[["x0", "x1"]].min(axis=1).rank(ascending=False).to_numpy() <= stated.rows
    raised = stated.loss / np.abs(draws[fault]).mean() if noise else stated.loss
    groups = analysed(np.where(fault, raised, usual)).groups
    return any(fault[each.rows].sum() >= 0.3 * max(each.size, stated.rows) for each in groups)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 120)))
    seeds = arguments.parse_args().seeds
    print(f"| Rows | Columns | {' | '.join(NOISES)} |\n|---|---|{'---|' * len(NOISES)}")
    for rows in (800, 3_000, 12_000):
        for columns in (5, 40):
            hits = (sum(is_confirmed(rows, columns, n, s) for s in seeds) for n in NOISES.values())
            print(f"| {rows:,} | {columns} | {' | '.join(map(str, hits))} |", flush=True)


if __name__ == "__main__":
    main()
