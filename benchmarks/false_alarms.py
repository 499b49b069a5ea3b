"""Count the groups, lassos and episodes that are confirmed where the errors are pure noise."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from material import bench, parser
from scipy.signal import lfilter

import fifa_dash as fifa
from fifa_dash.arrays import Floats

Noise = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def with_error(table: pd.DataFrame, error: Floats) -> pd.DataFrame:
    prediction = 100 + 5 * table.select_dtypes("number").iloc[:, :3].rank(pct=True).sum(axis=1)
    return table.assign(truth=prediction - error, prediction=prediction)


def plain(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return with_error(table, rng.standard_t(5, len(table)))


def lingering(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    memory, shocks = rng.choice([0.9, 0.95, 0.98]), rng.standard_t(5, len(table) + 500)
    return with_error(table, lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[500:])


def mistakes(table: pd.DataFrame, rng: np.random.Generator, rate: float = 0.1) -> pd.DataFrame:
    predicted = rng.random(len(table)) < 0.4
    return table.assign(truth=predicted ^ (rng.random(len(table)) < rate), prediction=predicted)


def by_error(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(table["prediction"] - table["truth"])]


def stretch(table: pd.DataFrame, rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return table.iloc[rng.integers(len(table) - rows) :].head(rows)


NOISES: dict[str, Noise] = {
    "Plain": plain,
    "Heavy tails": lambda t, rng: with_error(t, rng.standard_t(1.5, len(t))),
    "Lingering": lingering,
    "Repeated rows": lambda t, rng: plain(t[::4], rng).sample(
        len(t), replace=True, random_state=rng
    ),
    "Sorted by truth": lambda t, rng: plain(t, rng).sort_values("truth"),
    "Sorted by error": lambda t, rng: by_error(plain(t, rng)),
    "Wrong classes, 10%": mistakes,
    "Wrong classes, 0.5%": lambda t, rng: mistakes(t, rng, 0.005),
    "500 rows": lambda t, rng: plain(stretch(t, rng, 500), rng),
    "500 rows, wrong classes": lambda t, rng: mistakes(stretch(t, rng, 500), rng),
    "1,000 rows, lingering": lambda t, rng: lingering(stretch(t, rng, 1_000), rng),
}


def alarms(table: pd.DataFrame) -> list[bool]:
    analysis = fifa.analyze(table, truth="truth", prediction="prediction")
    graph = analysis.graph
    reddest = np.argsort(-graph.means(analysis.dataset.outcome.error))[: len(graph.nodes) // 10 + 1]
    lasso = analysis.select(np.concatenate([graph.nodes[node] for node in reddest]))
    return [bool(analysis.groups), lasso.verdict.status == "confirmed", bool(analysis.episodes)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 110)))
    options = arguments.parse_args()
    tables = list(bench(options.data, "score").tables().values())
    print("| Noise | Tables | Group | Lasso | Episode |\n|---|---|---|---|---|")
    total = np.zeros(4, int)
    for kind, (name, noise) in enumerate(NOISES.items()):
        results = [
            [True, *alarms(noise(table, np.random.default_rng([seed, kind, place])))]
            for seed in options.seeds
            for place, table in enumerate(tables)
        ]
        total += np.sum(results, axis=0)
        print(f"| {name} | {' | '.join(map(str, np.sum(results, axis=0)))} |", flush=True)
    print(f"| All | {' | '.join(map(str, total))} |")


if __name__ == "__main__":
    main()
