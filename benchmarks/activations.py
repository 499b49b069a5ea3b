"""Time and memory for 16,000 rows of 9,472 activations, beside one PCA of them. Needs PyTorch."""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from material import parser
from sklearn.decomposition import PCA
from timing import side_by_side

import fifa_dash as fifa


def write(data: Path, cache: Path) -> None:
    from digits import mnist, noisy, trained
    from noisy_digits import Rows

    images, digits = (each[:8_000] for each in mnist(data, "test"))
    both = np.concatenate([images, noisy(images, seed=11)])
    rows = Rows.of(trained(data, 12, cache), both, np.tile(digits, 2))
    rows.table.to_parquet(cache / "table.parquet")
    np.save(cache / "activations.npy", rows.activations)


def peaks(cache: Path) -> list[float]:
    """In GB, the activations themselves included: after the analysis, and after its correction."""
    table = pd.read_parquet(cache / "table.parquet")
    activations = np.load(cache / "activations.npy")

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1_024 / 1e9

    analysis, analysed = fifa.analyze(table, embeddings=activations), peak()
    analysis.correction()
    return [analysed, peak()]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "digits-cnn")
    given = options.parse_args()
    # Each in a process of its own, so that the peak is the analysis's alone.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        apart.submit(write, given.data, given.cache).result()
        analysed, corrected = apart.submit(peaks, given.cache).result()
    table = pd.read_parquet(given.cache / "table.parquet")
    activations = np.load(given.cache / "activations.npy")
    pca, guided, paper = side_by_side(
        lambda: PCA(128, svd_solver="randomized", random_state=0).fit_transform(activations),
        lambda: fifa.analyze(table, embeddings=activations),
        lambda: fifa.analyze(table, embeddings=activations, recipe="paper"),
        rounds=3,
    )
    print(f"PCA {pca:.1f} s; analysis {guided:.1f} s, {guided / pca:.2f} times that")
    print(f"By the paper's recipe {paper:.1f} s, {paper / pca:.2f} times")
    print(f"Peak memory {analysed:.2f} GB, and {corrected:.2f} GB with the correction")


if __name__ == "__main__":
    main()
