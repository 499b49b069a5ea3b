"""Count the groups, lassos, episodes and gains that are claimed where the errors are pure noise."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from material import bench, parser
from scipy.signal import lfilter
from scipy.special import expit

import fifa_dash as fifa
from fifa_dash._utils.arrays import Floats

Noise = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def with_error(table: pd.DataFrame, error: Floats) -> pd.DataFrame:
    prediction = 100 + 5 * table.select_dtypes("number").iloc[:, :3].rank(pct=True).sum(axis=1)
    return table.assign(truth=prediction - error, prediction=prediction)


def plain(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return with_error(table, rng.standard_t(5, len(table)))


def autocorrelated(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    memory, shocks = rng.choice([0.9, 0.95, 0.98]), rng.standard_t(5, len(table) + 500)
    return with_error(table, lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[500:])


def mistakes(
    table: pd.DataFrame, rng: np.random.Generator, rate: Floats | float = 0.1
) -> pd.DataFrame:
    predicted = rng.random(len(table)) < 0.4
    return table.assign(truth=predicted ^ (rng.random(len(table)) < rate), prediction=predicted)


def by_error(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(table["prediction"] - table["truth"])]


def stretch(table: pd.DataFrame, rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return table.iloc[rng.integers(len(table) - rows) :].head(rows)


NOISES: dict[str, Noise] = {
    "Plain": plain,
    "Heavy tails": lambda t, rng: with_error(t, rng.standard_t(1.5, len(t))),
    "Autocorrelated": autocorrelated,
    "Repeated rows": lambda t, rng: plain(t[::4], rng).sample(
        len(t), replace=True, random_state=rng
    ),
    "Sorted by truth": lambda t, rng: plain(t, rng).sort_values("truth"),
    "Sorted by error": lambda t, rng: by_error(plain(t, rng)),
    "Wrong classes, 10%": mistakes,
    "Wrong classes, 0.5%": lambda t, rng: mistakes(t, rng, 0.005),
    "500 rows": lambda t, rng: plain(stretch(t, rng, 500), rng),
    "500 rows, wrong classes": lambda t, rng: mistakes(stretch(t, rng, 500), rng),
    "1,000 rows, autocorrelated": lambda t, rng: autocorrelated(stretch(t, rng, 1_000), rng),
}


def of_entities(
    count: int,
    column: str | None = None,
    *,
    rows: int = 6_000,
    classes: bool = False,
    runs: bool = False,
) -> Noise:
    """Each entity has an error of its own, and three of the numeric inputs are its attributes."""

    def noise(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        table = table.sample(min(rows, len(table)), random_state=rng).reset_index(drop=True)
        sizes = rng.lognormal(0, 0.5, count)
        who = rng.choice(count, len(table), p=sizes / sizes.sum())
        who = np.sort(who) if runs else who
        for name in table.select_dtypes("number").nunique().nlargest(3).index:
            table[name] = rng.choice(table[name], count)[who]
        own = 1.5 * rng.standard_t(5, count)[who]
        table = table.assign(**{column: who}) if column else table
        if classes:
            return mistakes(table, rng, expit(own - 2.5))
        return with_error(table, own + rng.standard_t(5, len(table)))

    return noise


ENTITIES: dict[str, Noise] = {
    "100 patients, with an id": of_entities(100, "patient_id"),
    "100 patients, no column": of_entities(100),
    "1,500 patients, no column": of_entities(1_500),
    "15 cities, with a name": of_entities(15, "city"),
    "15 cities, no column": of_entities(15),
    "60 batches in runs, with a number": of_entities(60, "batch", runs=True),
    "60 batches in runs, no column": of_entities(60, runs=True),
    "100 patients, wrong classes, no column": of_entities(100, classes=True),
}


def names_entities(rule: str) -> bool:
    """Such a group is true: those entities are worse, and it claims nothing of others."""
    return rule.startswith(("patient_id is", "city is", "batch is"))


def entity_alarms(table: pd.DataFrame) -> list[bool]:
    analysis = fifa.analyze(table, truth="truth", prediction="prediction")
    parts = analysis.correction().gains().query("kind == 'group' and on")
    has_group = not all(names_entities(group.rule) for group in analysis.groups)
    return [has_group, has_lasso(analysis), not all(map(names_entities, parts["rule"]))]


def alarms(table: pd.DataFrame) -> list[bool]:
    analysis = fifa.analyze(table, truth="truth", prediction="prediction")
    return [bool(analysis.groups), has_lasso(analysis), bool(analysis.episodes)]


def has_lasso(analysis: fifa.Analysis) -> bool:
    graph = analysis.graph
    reddest = np.argsort(-graph.means(analysis.dataset.outcome.error))[: len(graph.nodes) // 10 + 1]
    lasso = analysis.select(np.concatenate([graph.nodes[node] for node in reddest]))
    return lasso.verdict.status == "confirmed" and not names_entities(lasso.rule)


def report(
    noises: dict[str, Noise],
    count: Callable[[pd.DataFrame], list[bool]],
    tables: list[pd.DataFrame],
    seeds: list[int],
) -> None:
    total = np.zeros(4, int)
    for kind, (name, noise) in enumerate(noises.items()):
        results = [
            [True, *count(noise(table, np.random.default_rng([seed, kind, place])))]
            for seed in seeds
            for place, table in enumerate(tables)
        ]
        total += np.sum(results, axis=0)
        print(f"| {name} | {' | '.join(map(str, np.sum(results, axis=0)))} |", flush=True)
    print(f"| All | {' | '.join(map(str, total))} |\n")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 110)))
    arguments.add_argument("--only", choices=["rows", "entities"])
    options = arguments.parse_args()
    tables = list(bench(options.data, "score").tables().values())
    if options.only != "entities":
        print("| Noise | Tables | Group | Lasso | Episode |\n|---|---|---|---|---|")
        report(NOISES, alarms, tables, options.seeds)
    if options.only != "rows":
        print("| Entities | Tables | Group | Lasso | Gain |\n|---|---|---|---|---|")
        report(ENTITIES, entity_alarms, tables, options.seeds)


if __name__ == "__main__":
    main()
