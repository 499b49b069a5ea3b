"""Plant other kinds of fault than boxes, planes and balls, one per table, and score the search."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from material import bench, parser
from sklearn.cluster import KMeans

import fifa_dash as fifa
from fifa_dash._utils.arrays import Floats, Mask

Planted = tuple[pd.DataFrame, Mask]
Fault = Callable[[pd.DataFrame, np.random.Generator], Planted]


def columns(table: pd.DataFrame, rng: np.random.Generator, count: int) -> Floats:
    """Standardised, each with a random sign. Columns that are mostly one value are passed over."""
    numbers = table.select_dtypes("number")
    rich = [name for name in numbers if numbers[name].value_counts(normalize=True).max() < 0.3]
    values = numbers[list(rng.choice(rich, count, replace=len(rich) < count))].to_numpy(float).T
    signs = rng.choice([-1, 1], (count, 1))
    return signs * (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def top(score: Floats, share: float) -> Mask:
    return score >= np.quantile(score, 1 - share)


def category_bound(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    grade = rng.choice([f"G{number}" for number in range(12)], len(table))
    fault = np.isin(grade, ["G3", "G7"]) & top(columns(table, rng, 1)[0], 0.3)
    return table.assign(grade=grade), fault


def coded_category(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    line = rng.integers(20, size=len(table))
    return table.assign(line=line), np.isin(line, [4, 13]) & top(columns(table, rng, 1)[0], 0.5)


def gaps(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    missing, other = rng.random(len(table)) < 0.1, top(columns(table, rng, 1)[0], 0.5)
    return table.assign(
        probe=np.where(missing, np.nan, rng.normal(size=len(table)))
    ), missing & other


def product(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    return table, top(columns(table, rng, 2).prod(axis=0), 0.05)


def diagonal_band(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    one, other = columns(table, rng, 2)
    return table, top(-np.abs(one - other - 0.8), 0.06)


def three_way(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    return table, top(pd.DataFrame(columns(table, rng, 3).T).rank().min(axis=1).to_numpy(), 0.04)


def regime(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    labels = KMeans(12, n_init=1, random_state=0).fit_predict(columns(table, rng, 5).T)
    return table, labels == np.abs(np.bincount(labels) / len(table) - 0.05).argmin()


def corner(table: pd.DataFrame, rng: np.random.Generator, share: float = 0.04) -> Planted:
    return table, top(pd.DataFrame(columns(table, rng, 2).T).rank().min(axis=1).to_numpy(), share)


def wide(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    noise = pd.DataFrame(rng.normal(size=(len(table), 500))).add_prefix("noise_")
    return table.join(noise), corner(table, rng)[1]


def small(table: pd.DataFrame, rng: np.random.Generator) -> Planted:
    return corner(
        table.sample(500, random_state=rng).sort_index().reset_index(drop=True), rng, 0.07
    )


def with_outcome(
    table: pd.DataFrame, fault: Mask, effect: str, rng: np.random.Generator
) -> pd.DataFrame:
    if effect == "wrong class":
        predicted = rng.integers(3, size=len(table))
        wrong = rng.random(len(table)) < np.where(fault, 0.6, 0.06)
        return table.assign(truth=(predicted + wrong) % 3, prediction=predicted)
    error = rng.standard_t(5, len(table)) / np.sqrt(5 / 3)
    error = {
        "bias": error + 2 * fault * rng.choice([-1, 1]),
        "scatter": error * np.where(fault, 3.5, 1),
        "bias on an offset": error + 2 * fault + 3,
    }[effect]
    prediction = rng.normal(100, 10, len(table))
    return table.assign(truth=prediction - error, prediction=prediction)


FAULTS: dict[str, Fault] = {
    "Two categories and a threshold": category_bound,
    "Two integer codes and a threshold": coded_category,
    "Gaps and a threshold": gaps,
    "Three thresholds": three_way,
    "Product of two columns": product,
    "Diagonal band": diagonal_band,
    "Operating regime": regime,
    "500 irrelevant columns": wide,
    "500 rows": small,
}
EFFECTS = ["bias", "bias on an offset", "scatter", "wrong class"]


def score(planted: Any, table: pd.DataFrame, fault: Fault, effect: str, seed: list[int]) -> float:
    rng = np.random.default_rng(seed)
    table, rows = fault(table, rng)
    case = planted.Case(with_outcome(table, rows, effect, rng), [rows])
    analysis = fifa.analyze(case.table, truth="truth", prediction="prediction")
    return planted.overlaps(case, [group.rows for group in analysis.groups])[0]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=[100, 101])
    options = arguments.parse_args()
    planted, tables = bench(options.data, "planted"), bench(options.data, "score").tables()
    print(f"| Fault | {' | '.join(EFFECTS)} |\n|---|{'---|' * len(EFFECTS)}")
    for name, fault in FAULTS.items():
        cases = [
            (t, [seed, place]) for seed in options.seeds for place, t in enumerate(tables.values())
        ]
        means = [
            np.mean([score(planted, t, fault, effect, seed) for t, seed in cases])
            for effect in EFFECTS
        ]
        print(f"| {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    main()
