"""Time a t-SNE of 10,000 rows beside scikit-learn's, and compare how each keeps neighbours."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from material import parser
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.explain.tsne import fit_tsne
from fifa_dash.stats.design import normalised_points

ROWS = 10_000


def tables(data: Path) -> Iterator[tuple[str, Floats]]:
    yield (
        "12 simulated clusters",
        make_blobs(ROWS, 30, centers=12, cluster_std=3, random_state=0)[0],
    )
    for name in ("predictions/adult_income.csv", "raw/gas_turbine.csv.gz", "raw/paper_mill.csv.gz"):
        table = pd.read_csv(data / name).sample(ROWS, random_state=0)
        variables = [Variable.of(column, table[column]) for column in table]
        inputs = Columns.encode((v for v in variables if len(v.categories) < 100), table)
        yield Path(name).name, normalised_points(inputs, "variance", np.ones(ROWS, bool))
    with np.load(data / "raw/mnist.npz") as digits:
        images = next(each for each in digits.values() if each.ndim > 1 and len(each) >= ROWS)
    yield (
        "MNIST, 50 components",
        PCA(50, random_state=0).fit_transform(images[:ROWS].reshape(ROWS, -1)),
    )


def main() -> None:
    data = parser(__doc__).parse_args().data
    fit_tsne(make_blobs(50)[0], len)
    print(
        "| Table | Columns | Ours (s) | scikit-learn (s) | Ratio | Trustworthiness, ours | Theirs |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, points in tables(data):
        start = time.perf_counter()
        ours, middle = fit_tsne(points, len).places, time.perf_counter()
        theirs = TSNE(random_state=0, n_jobs=-1).fit_transform(points)
        times = (middle - start, time.perf_counter() - middle)
        trust = " | ".join(f"{trustworthiness(points, each):.3f}" for each in (ours, theirs))
        figures = f"{times[0]:.1f} | {times[1]:.1f} | {times[1] / times[0]:.1f} | {trust}"
        print(f"| {name} | {points.shape[1]} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
