"""Simulated tables whose faults are known row by row."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def inputs(rows=3_000, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["a", "b", "c", "d"])
    table["grade"] = rng.choice(["A1", "A2", "B1", "B2"], rows)
    table["night"] = rng.random(rows) < 0.3
    table.loc[rng.random(rows) < 0.1, "d"] = np.nan
    return table


def noise(rows, seed=0, memory=0.0):
    shocks = np.random.default_rng([seed, 1]).standard_t(5, rows)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)


def with_error(table, error):
    prediction = 100 + 5 * table["a"] + 3 * table["b"]
    return table.assign(truth=prediction - error, prediction=prediction)


def with_mistakes(table, rate, classes=("no", "yes"), seed=0):
    rng = np.random.default_rng([seed, 2])
    predicted = pd.qcut(table["b"], len(classes), labels=False).to_numpy()
    true = (predicted + (rng.random(len(table)) < rate)) % len(classes)
    return table.assign(truth=np.array(classes)[true], prediction=np.array(classes)[predicted])


def faulty(rows=3_000, seed=0):
    """Predictions are 6 too high where a > 1.2. Gives the table and those rows."""
    table = inputs(rows, seed)
    fault = (table["a"] > 1.2).to_numpy()
    return with_error(table, noise(rows, seed) + 6 * fault), fault


def overlap(rows, wanted):
    found = np.isin(np.arange(len(wanted)), rows)
    return (found & wanted).sum() / (found | wanted).sum()
