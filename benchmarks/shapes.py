"""Simulated tables of three shapes, with faults of 7%, 3% and 0.2% of the rows."""

import numpy as np
import pandas as pd

#: Columns of numbers and of categories. The last is a classifier's.
SHAPES = {"narrow": (8, 0), "wide": (50, 0), "categories": (5, 15)}


def simulated_table(shape: str, rows: int, seed: int = 7) -> pd.DataFrame:
    rng, (numbers, categories) = np.random.default_rng(seed), SHAPES[shape]
    common = rng.normal(size=rows)
    columns = {
        f"x{n}": (rng.normal(size=rows) + 0.5 * common * (n > 4)).round(4) for n in range(numbers)
    }
    for n in range(categories):
        labels = pd.array([f"kind {each}" for each in range([4, 12, 40, 300, 2][n % 5])], "str")
        columns[f"c{n}"] = labels[rng.integers(len(labels), size=rows)]
    table = pd.DataFrame(columns, copy=False)
    table["time"] = pd.date_range("2024-01-01", periods=rows, freq="min")
    fault = (table["x0"] > 1.5) * 1 - ((table["x1"] < -1) & (table["x2"] > 0.9)) + rare_fault(table)
    if not categories:
        truth = 100 + 10 * table["x3"] + 5 * np.sin(table["x4"]) + 2 * rng.normal(size=rows)
        return table.assign(truth=truth, prediction=truth + 4 * fault + rng.normal(size=rows))
    chance = 1 / (1 + np.exp(-4 * table["x3"]))
    is_yes = (rng.random(rows) < chance) ^ ((fault != 0) & (rng.random(rows) < 0.7))
    return table.assign(truth=is_yes * 1, prediction=(chance >= 0.5) * 1, probability=chance)


def rare_fault(table: pd.DataFrame) -> pd.Series:
    return (table["x3"] > 1.7) & (table["x4"] < -1.7)
