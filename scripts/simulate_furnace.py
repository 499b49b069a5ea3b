"""A simulated electric arc furnace, with the variables of Table A4 in "Fibers of Failure".

No number here comes from a real plant. Two faults are built in, and appear only in campaigns
that charge far more of one scrap type than usual:

- scrap C is heavy, and beyond 12,000 kg it melts slowly and costs extra energy;
- scrap D is oily, and beyond 11,000 kg it burns and saves energy.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Values = NDArray[np.float64]
SCRAP = [f"scrap_{letter}" for letter in "abcdefg"]
#: Table 2 of the paper.
MODEL_INPUTS = [
    *("total_weight", *SCRAP, "propane", "oxygen_burner", "oxygen_lance"),
    *("process_time", "tap_to_tap_time", "all_delays"),
]
#: Typical weight percent. Iron makes up the rest of the metal.
METALS = {
    **{"cr": 17, "ni": 8, "mo": 1, "mn": 1.2, "c": 1.1, "si": 0.5, "cu": 0.3, "co": 0.15},
    **{"v": 0.07, "w": 0.05, "ti": 0.04, "nb": 0.03, "al": 0.05, "n": 0.05, "p": 0.03, "s": 0.02},
    **dict.fromkeys(["sn", "pb", "zn", "as", "sb", "b", "ca", "mg", "zr"], 0.01),
}
OXIDES = {
    **{"cao": 46, "sio2": 24, "mgo": 9, "al2o3": 5, "cr2o3": 5, "feo": 3, "mno": 2.5},
    **{"tio2": 1, "fe2o3": 1, "nio": 0.4, "p2o5": 0.2, "caf2": 2.9},
}


def simulate_heats(count: int, rng: np.random.Generator, campaigns: bool = True) -> pd.DataFrame:
    steel_type = np.repeat(rng.integers(8, size=count), rng.integers(2, 9, size=count))[:count]
    charge = _charge(steel_type, rng, campaigns)
    process = _process(charge["total_weight"].to_numpy(), rng)
    heats = pd.concat([charge, _composition(steel_type, rng), process], axis=1)
    energy = _energy(heats, rng)
    order = _production_order(steel_type, heats["tap_to_tap_time"], rng)
    return pd.concat([order, heats, energy], axis=1)


def _charge(
    steel_type: NDArray[np.int64], rng: np.random.Generator, campaigns: bool
) -> pd.DataFrame:
    count = len(steel_type)
    usual = np.array([22, 16, 6, 5, 12, 10, 8]) * np.random.default_rng(1).uniform(0.8, 1.2, (8, 7))
    weights = usual[steel_type] * rng.gamma(16, 1 / 16, (count, 7))
    if campaigns:
        campaign = np.repeat(rng.choice(3, count, p=[0.86, 0.08, 0.06]), 3)[:count]
        for number, scrap in ((1, 2), (2, 3)):
            weights[campaign == number, scrap] = rng.uniform(13, 24, (campaign == number).sum())
    metal = rng.normal(79_000, 3_000, count)
    scrap = (weights / weights.sum(axis=1, keepdims=True) * metal[:, None]).round(-1).astype(int)
    slag = rng.normal(4_200, 450, count).round(-1).astype(int)
    totals = {"total_weight": scrap.sum(axis=1) + slag, "metal_weight": scrap.sum(axis=1)}
    return pd.DataFrame({**totals, "slag_weight": slag, **dict(zip(SCRAP, scrap.T, strict=True))})


def _composition(steel_type: NDArray[np.int64], rng: np.random.Generator) -> pd.DataFrame:
    def analysis(typical: dict[str, float]) -> pd.DataFrame:
        recipes = np.random.default_rng(2).uniform(0.8, 1.2, (8, len(typical)))
        values = recipes[steel_type] * rng.lognormal(0, 0.1, (len(steel_type), len(typical)))
        return pd.DataFrame(values * list(typical.values()), columns=list(typical))

    metals, oxides = analysis(METALS), analysis(OXIDES)
    metals["fe"] = 100 - metals.sum(axis=1)
    oxides = oxides.div(oxides.sum(axis=1), axis=0) * 100
    both = metals.add_prefix("metal_").join(oxides.add_prefix("oxide_"))
    return both.round(
        {name: 1 if mean > 2 else 2 if mean > 0.1 else 3 for name, mean in both.mean().items()}
    )


def _process(weight: Values, rng: np.random.Generator) -> pd.DataFrame:
    def around(mean: float | Values, spread: float) -> Values:
        return mean * rng.lognormal(0, spread, len(weight))

    def delays(chance: float, seconds: float) -> Values:
        return (rng.random(len(weight)) < chance) * rng.exponential(seconds, len(weight))

    common, rare, very_rare = around(240, 0.6), delays(0.2, 500), delays(0.02, 2_000)
    all_delays = common + rare + very_rare
    charging, melting, remelting = around(7, 0.2), around(weight / 2_300, 0.07), around(6, 0.3)
    refining, tapping, preparation = around(11, 0.2), around(4, 0.2), around(9, 0.35)
    working = charging + melting + remelting + refining + all_delays / 60
    table = {
        "preheater_energy": around(1_900, 0.25),
        "propane": around(42, 0.25),
        "oxygen_burner": around(210, 0.2),
        "oxygen_lance": around(620, 0.25),
        "nitrogen": around(55, 0.3),
        "process_time": working + tapping,
        "tap_to_tap_time": working + tapping + preparation,
        "first_to_last_power_on": working - charging / 3,
        "charging_time": charging,
        "melting_remelting_time": melting + remelting,
        "melting_time": melting,
        "refining_time": refining,
        "tapping_time": tapping,
        "preparation_time": preparation,
        "all_delays": all_delays,
        "wait_delays": all_delays * rng.beta(2, 3, len(weight)),
        "rare_delays": rare + very_rare,
        "very_rare_delays": very_rare,
        "common_delays": common,
    }
    return pd.DataFrame(table).round().astype(int)


def _energy(heats: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A heat balance in kWh. Its terms stand for the plant's own energy model."""
    heavy = np.maximum(heats["scrap_c"] - 12_000, 0)
    oily = np.maximum(heats["scrap_d"] - 11_000, 0)
    sinks = {
        "steel_energy": heats[SCRAP] @ np.array([0.37, 0.39, 0.41, 0.36, 0.38, 0.40, 0.35]),
        "slag_energy": 0.55 * heats["slag_weight"],
        "offgas_energy": 1_500 + 1.1 * heats["oxygen_lance"],
        "cooling_energy": 48 * heats["process_time"] + 2_400 * np.tanh(heavy / 2_000),
        "radiation_energy": 14 * heats["tap_to_tap_time"],
        "delay_energy": 18 * np.sqrt(heats["all_delays"]),
        "electrical_loss_energy": 22 * heats["melting_time"],
    }
    sources = {
        "burner_energy": 14 * heats["propane"] + 0.8 * heats["oxygen_burner"],
        "oxidation_energy": 4.2 * heats["oxygen_lance"] + 2_200 * np.tanh(oily / 2_000),
        "hot_heel_energy": 900 - 20 * heats["preparation_time"],
    }
    demand, supply = sum(sinks.values()), sum(sources.values()) + 0.6 * heats["preheater_energy"]
    kwh = demand - supply + 650 * rng.standard_t(6, len(heats))
    terms = {**sinks, **sources, "demand_energy": demand, "effective_energy": 0.78 * kwh + supply}
    # The energy model only estimates each term.
    table = pd.DataFrame(terms) * rng.lognormal(0, 0.12, (len(heats), len(terms)))
    power_on = kwh / 48_000 * 3_600 * rng.lognormal(0, 0.04, len(heats))
    power_off = np.maximum(heats["tap_to_tap_time"] * 60 - power_on, 300)
    return (
        table.assign(power_on_time=power_on, power_off_time=power_off, kwh=kwh).round().astype(int)
    )


def _production_order(
    steel_type: NDArray[np.int64], minutes: pd.Series, rng: np.random.Generator
) -> pd.DataFrame:
    start = pd.Timestamp("2025-01-06 06:00") + pd.to_timedelta(minutes.cumsum(), unit="min")
    sequence = pd.Series(np.diff(steel_type, prepend=-1) != 0).cumsum()
    number = np.arange(len(steel_type))
    return pd.DataFrame(
        {
            "heat_id": 10_001 + number,
            "time": start.dt.strftime("%Y-%m-%d %H:%M"),
            "steel_type": [f"{'AB'[code // 4]}{code % 4 + 1}" for code in steel_type],
            "heat_in_sequence": sequence.groupby(sequence).cumcount() + 1,
            "heat_on_lining": number % 350 + 1,
            "ladle": [f"L{code}" for code in rng.integers(1, 7, len(number))],
            "shift": np.array(["night", "morning", "evening"])[(start.dt.hour + 2) // 8 % 3],
        }
    )
