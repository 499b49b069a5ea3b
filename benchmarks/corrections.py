"""Corrections of real models, fitted on the first three quarters and scored on the last; and of
pure noise, where they should change nothing; and how often the stated interval holds the truth.
"""

import time

import numpy as np
import pandas as pd
from material import parser
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score

import fifa_dash as fifa

SEEDS = 10


def real(table: pd.DataFrame) -> str:
    first, last = table[: len(table) * 3 // 4], table[len(table) * 3 // 4 :]
    error = first["prediction"] - first["truth"]
    inputs = table.columns.difference(["time", "truth"])
    boosted = HistGradientBoostingRegressor(random_state=0).fit(first[inputs], error)
    plain = [last["prediction"] - each for each in (0, error.mean(), boosted.predict(last[inputs]))]
    ours, seconds = [], 0.0
    for seed in range(SEEDS):
        analysis, start = fifa.analyze(first, random_state=seed), time.perf_counter()
        correction = analysis.correction()
        seconds += (time.perf_counter() - start) / SEEDS
        ours.append(r2_score(last["truth"], correction.predict(last.drop(columns="truth"))))
    cells = [f"{each:.3f}" for each in (*(r2_score(last["truth"], p) for p in plain), ours[0])]
    return " | ".join([*cells, f"{min(ours):.3f} to {max(ours):.3f}", f"{seconds:.1f}"])


def simulated(rows: int, seed: int, memory: float, fault: float) -> pd.DataFrame:
    rng = np.random.default_rng([rows, seed])
    table = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_t(5, rows))
    error = noise + fault * (table["x0"] > 1) * (1 + table["x1"] / 4)
    return table.assign(truth=100 + 5 * table["x2"] - error, prediction=100 + 5 * table["x2"])


def changes_noise(rows: int, seed: int, memory: float) -> bool:
    return bool(fifa.analyze(simulated(rows, seed, memory, fault=0)).correction().on)


def claims_a_gain(rows: int, seed: int, memory: float) -> bool:
    """In a hard region, which is a true group. The latest rows score, and the search saw them."""
    table = simulated(rows, seed, memory, fault=0)
    error = (table["prediction"] - table["truth"]) * (1 + 3 * (table["x0"] > 0.8))
    times = pd.date_range("2025-01-01", periods=rows, freq="h")
    table = table.assign(truth=table["prediction"] - error, time=times)
    return bool(fifa.analyze(table).correction().on)


def holds_the_truth(rows: int, seed: int, memory: float) -> bool:
    """The true gain is that of the finished correction on 100,000 further rows."""
    correction = fifa.analyze(simulated(rows, seed, memory, fault=5)).correction()
    new, stated = simulated(100_000, seed, memory, fault=5), correction.gains().set_index("name")
    before, after = ((p - new["truth"]).abs() for p in (new["prediction"], correction.predict(new)))
    return bool(stated["low"]["Overall"] <= (before - after).mean() <= stated["high"]["Overall"])


def main() -> None:
    data = parser(__doc__).parse_args().data
    print(
        "| Model | Before | Constant offset | Global boosting | Corrected | Ten seeds | Seconds |"
    )
    for name in ("bike_rentals", "gas_turbine_nox"):
        print(f"| {name} | {real(fifa.read_table(data / 'predictions' / f'{name}.csv'))} |")
    print("\n| Rows | Memory | Of 40: noise changed | Hard region changed | Intervals that held |")
    for rows in (500, 5_000):
        for memory in (0, 0.9):
            counts = (
                sum(each(rows, seed, memory) for seed in range(40))
                for each in (changes_noise, claims_a_gain, holds_the_truth)
            )
            print(f"| {rows:,} | {memory} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main()
