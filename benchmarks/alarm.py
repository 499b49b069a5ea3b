"""How often the alarm rings on simulated tables with spikes or heavy tails, steady or not."""

import numpy as np
import pandas as pd

from fifa_dash.data.loading import load_dataset
from fifa_dash.features.drift.checking import drift_within
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.groups.findings import SearchContext
from fifa_dash.stats.splits import quarters

ROWS, TABLES = 3_000, 40
#: In the last quarter, the factors on the noise, on the spikes' rate and on their size.
CHANGES = {
    "steady": (1, 1, 1),
    "noise x 3": (3, 1, 1),
    "rate x 5": (1, 5, 1),
    "rate x 10": (1, 10, 1),
    "size x 5": (1, 1, 5),
}
#: The noise's degrees of freedom, and the spikes' rate and size.
KINDS = {
    "Nearly normal": (100, 0, 0),
    "t(5)": (5, 0, 0),
    "t(2)": (2, 0, 0),
    "t(1)": (1, 0, 0),
    "0.2% spikes of 80": (100, 0.002, 80),
    "0.6% spikes of 20": (100, 0.006, 20),
    "0.6% spikes of 80": (100, 0.006, 80),
    "1% spikes of 1,000": (100, 0.01, 1_000),
    "3% spikes of 80": (100, 0.03, 80),
}


def rings(seed: int, step: str, kind: tuple[float, ...], change: tuple[float, ...]) -> bool:
    rng, (freedom, rate, size) = np.random.default_rng(seed), kind
    noise, often, large = (np.where(np.arange(ROWS) < 0.75 * ROWS, 1, each) for each in change)
    error = noise * rng.standard_t(freedom, ROWS) + large * size * (rng.random(ROWS) < often * rate)
    table = pd.DataFrame({"a": rng.normal(size=ROWS), "truth": rng.normal(50, 5, ROWS)})
    time = pd.date_range("2025-01-01", periods=ROWS, freq=step)
    dataset = load_dataset(table.assign(prediction=table["truth"] + error, time=time))
    return (
        drift_within(SearchContext(dataset, quarters(dataset)), {}, DriftSettings()).status
        == "alarm"
    )


if __name__ == "__main__":
    for step in ("15min", "h"):
        print(f"A row every {step}. Of {TABLES} tables, those that rang: {', '.join(CHANGES)}")
        for name, kind in KINDS.items():
            changes = list(CHANGES.values())[: None if kind[1] else 2]
            counts = (sum(rings(n, step, kind, each) for n in range(TABLES)) for each in changes)
            print(f"{name:20}", *(f"{each:3}" for each in counts), flush=True)
