"""The graph against stock kmapper and the KS table against SciPy, on simulated rows."""

import warnings
from functools import partial

import kmapper
import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits
from timing import side_by_side

import fifa_dash as fifa
from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.mapper.clustering import Bisector, Clusterer
from fifa_dash.mapper.graph import build_graph
from fifa_dash.mapper.lenses import make_lenses
from fifa_dash.stats.design import normalised_points

ROWS, COLUMNS, OVERLAP = 100_000, 48, 0.3


def simulated_table() -> pd.DataFrame:
    """Correlated columns, half of them rounded so that they have ties, and one biased corner."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 6)) @ rng.normal(size=(6, COLUMNS))
    values += rng.normal(size=values.shape)
    values[:, ::2] = values[:, ::2].round(1)
    table = pd.DataFrame(values).add_prefix("x")
    truth = values[:, :5].sum(axis=1)
    error = rng.standard_t(5, ROWS) + 3 * ((table["x0"] > 2) & (table["x1"] > 0))
    return table.assign(truth=truth, prediction=truth + error)


def time_graph(analysis: fifa.Analysis, intervals: int, clusterer: Clusterer, name: str) -> None:
    dataset, every_row = analysis.dataset, np.ones(ROWS, bool)
    points = normalised_points(dataset.inputs, "iqr", every_row)
    lenses = make_lenses(["pc1", "error", "truth"], dataset, points, every_row)
    lens = np.column_stack([each.values for each in lenses])
    # kmapper defines overlap otherwise; this value gives it the very same cells.
    stock_cover = kmapper.Cover(intervals, OVERLAP / (1 + OVERLAP))
    cover = fifa.Cover(intervals, OVERLAP)
    ours, stock = side_by_side(
        partial(build_graph, lens, points, cover, clusterer, every_row, dataset.positions),
        partial(kmapper.KeplerMapper().map, lens, points, clusterer=clusterer, cover=stock_cover),
    )
    print(f"| {intervals} intervals, {name} | {ours:.2f} s | {stock:.2f} s | {stock / ours:.1f} |")


def scipy_table(values: Floats, selected: Mask) -> list[float]:
    return [ks_2samp(column[selected], column[~selected]).statistic for column in values]


def time_ks(analysis: fifa.Analysis, share: float) -> None:
    values = analysis.dataset.inputs.values
    score = values[0] + np.random.default_rng(1).normal(scale=2, size=ROWS)
    selected = score > np.quantile(score, 1 - share)
    table = analysis.select(selected).compare()
    assert np.allclose(table["statistic"], sorted(scipy_table(values, selected), reverse=True))
    ours, scipy = side_by_side(
        lambda: analysis.select(selected).compare(),
        partial(scipy_table, values, selected),
        rounds=9,
    )
    figures = f"{1_000 * ours:.1f} ms | {1_000 * scipy:.0f} ms | {scipy / ours:.0f}"
    print(f"| {selected.sum():,} rows | {figures} |")


def main() -> None:
    warnings.simplefilter("ignore")
    analysis = fifa.analyze(simulated_table(), recipe="paper")
    with threadpool_limits(1):
        print("| Graph | Ours | Stock kmapper | Ratio |\n|---|---|---|---|")
        for intervals in (7, 12):
            time_graph(analysis, intervals, KMeans(3, n_init=1, random_state=0), "3-means")
            time_graph(analysis, intervals, Bisector(), "our clusterer")
        (ranking,) = side_by_side(analysis.select([0]).compare, rounds=1)
        print("\n| Selection | Ours | SciPy | Ratio |\n|---|---|---|---|")
        for share in (0.01, 0.03, 0.1, 0.25, 0.5):
            time_ks(analysis, share)
        print(f"\nRanking the columns, once per analysis: {ranking:.2f} s")


if __name__ == "__main__":
    main()
