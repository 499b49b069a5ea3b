"""Simulated process data over time. No number here comes from a real plant."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

PREHEATER_INPUTS = ["load_mw", "gas_in_c", "gas_out_c", "air_in_c", "air_out_c", "oxygen_pct"]
SENSORS = [
    *("speed", "headbox_pressure", "consistency", "couch_vacuum", "press_load", "steam_pressure"),
    *("dryer_temperature", "draw", "tension", "moisture", "basis_weight", "vibration"),
]


def wander(rng: np.random.Generator, memory: float, *shape: int) -> np.ndarray:
    """Noise of variance 1 that lingers along the first axis."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape), axis=0)


def simulate_preheater(days: int, rng: np.random.Generator, *, drifts: bool) -> pd.DataFrame:
    """Hourly readings of an air preheater, and the pressure that its flue gas loses.

    If it `drifts`, low-load running grows from day 50 on, and ash fouls it from day 105 on.
    """
    hours = np.arange(24 * days)
    day, size = hours / 24, len(hours)
    chance = np.where(day[::4] > 50, 0.16, 0.03) if drifts else 0.0
    is_low = np.repeat(rng.random(size // 4) < chance, 4)
    load = 530 + 70 * np.sin(2 * np.pi * (hours - 9) / 24) + 25 * wander(rng, 0.9, size)
    load = np.where(is_low, 300 + 20 * wander(rng, 0.7, size), load)
    fouling = drifts * np.clip((day - 105) / 12, 0, 1)
    air_in = 24 + 3 * np.sin(2 * np.pi * (hours - 10) / 24) + 2 * wander(rng, 0.95, size)
    gas_in = 270 + 0.16 * load + 4 * wander(rng, 0.8, size)
    oxygen = 6.5 - 0.006 * load + 0.3 * wander(rng, 0.8, size)
    passed_on = 0.68 - 0.025 * fouling + 0.006 * wander(rng, 0.7, size)
    flow = load * 21 / (21 - oxygen) * (gas_in + 273) / 400_000
    # At low load a bypass opens, which the model has never seen.
    drop = 900 * flow**1.8 * (1 + 0.09 * fouling) - 40 * is_low + 14 * wander(rng, 0.4, size)
    return pd.DataFrame(
        {
            "time": pd.date_range("2025-01-06", periods=size, freq="h"),
            "load_mw": load,
            "gas_in_c": gas_in,
            "gas_out_c": gas_in - passed_on * (gas_in - air_in) + 2 * wander(rng, 0.5, size),
            "air_in_c": air_in,
            "air_out_c": air_in + (passed_on + 0.17) * (gas_in - air_in) + rng.normal(0, 2, size),
            "oxygen_pct": oxygen,
            "pressure_drop_pa": drop,
        }
    ).round(dict.fromkeys([*PREHEATER_INPUTS, "pressure_drop_pa"], 1) | {"oxygen_pct": 2})


def simulate_paper_machine(rng: np.random.Generator) -> pd.DataFrame:
    """Readings every two minutes. Three hidden causes move the sensors.

    The four printing grades share the way they do so, and tissue has another, with more noise.
    The trial grade is a printing grade too, and differs only in having few rows.
    """
    runs = ["news", "book", "tissue", "copy", "news", "label", "tissue", "book", "copy", "news"]
    grades = np.repeat([*runs[:5], "trial", *runs[5:]], [*[500] * 5, 24, *[500] * 5])
    size, is_tissue = len(grades), (grades == "tissue")[:, None]
    printing, tissue = rng.normal(size=(2, 3, len(SENSORS)))
    causes = wander(rng, 0.9, size, 3)
    values = np.where(is_tissue, causes @ tissue, causes @ printing)
    values += np.where(is_tissue, 0.6, 0.3) * wander(rng, 0.3, size, len(SENSORS))
    breaks = rng.choice(np.arange(10, size, 12), 70, replace=False)
    for lead in range(3):
        values[np.ix_(breaks - lead, [7, 8, 11])] += (1.3 - 0.15 * lead) * np.array([1, -1, 1])
    usual = np.array([1_100, 180, 9, 55, 90, 350, 120, 25, 400, 7, 60, 4])
    table = pd.DataFrame(usual * (1 + 0.02 * values), columns=SENSORS)
    table = table.round(dict(zip(SENSORS, 3 - np.log10(usual).astype(int), strict=True)))
    table.insert(0, "time", pd.date_range("2025-03-03", periods=size, freq="2min"))
    table.insert(1, "grade", grades)
    return table.assign(sheet_break=np.isin(np.arange(size), breaks).astype(int))
