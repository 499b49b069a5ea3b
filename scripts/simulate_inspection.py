"""Simulated faults on steel plates, as a camera measures them. No number comes from a real mill."""

import numpy as np
import pandas as pd

MEASURES = ["length_mm", "width_mm", "depth_um", "darkness", "edge_distance_mm"]
#: The median of each measure.
FAULTS = {
    "scratch": [60, 2, 40, 35, 300],
    "dent": [18, 12, 160, 40, 300],
    "stain": [30, 20, 12, 70, 300],
    "inclusion": [12, 5, 70, 65, 120],
}
SPREADS = np.array([0.45, 0.45, 0.5, 0.2, 0.6])


def simulate_faults(size: int, rng: np.random.Generator) -> pd.DataFrame:
    """A fault of the class 'other' is a blend of the four. Zinc makes a stain pale and thick."""
    faults = rng.choice([*FAULTS, "other"], size, p=[0.3, 0.22, 0.22, 0.14, 0.12])
    coatings = rng.choice(["bare", "oiled", "galvanised"], size, p=[0.5, 0.35, 0.15])
    is_own, is_other = faults[:, None] == list(FAULTS), (faults == "other")[:, None]
    shares = np.where(is_other, rng.dirichlet([2] * 4, size), is_own)
    values = np.exp(shares @ np.log(list(FAULTS.values())) + rng.normal(0, SPREADS, (size, 5)))
    values[(faults == "stain") & (coatings == "galvanised")] *= [1, 1, 5, 0.45, 1]
    table = pd.DataFrame(values, columns=MEASURES).round(1)
    return table.assign(coating=coatings, line=rng.choice(["A", "B"], size), fault=faults)


def with_slips(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Every 50th row that has one of the four classes is given another of them."""
    names, faults = list(FAULTS), table["fault"].copy()
    for row in table.index[49::50]:
        if faults[row] in names:
            faults[row] = rng.choice([name for name in names if name != faults[row]])
    return table.assign(fault=faults)
