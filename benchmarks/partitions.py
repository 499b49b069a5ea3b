"""Twenty million simulated rows, on two workers that together hold less than a third of them."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pandas as pd
from distributed import Client, LocalCluster
from shapes import simulated_table

import fifa_dash as fifa

PARTS, ROWS, CAP = 200, 100_000, "1.2GB"
T = TypeVar("T")


def timed(title: str, work: Callable[[], T]) -> T:
    start, result = time.perf_counter(), work()
    print(f"{title}: {time.perf_counter() - start:.0f} s", flush=True)
    return result


def main(folder: Path) -> None:
    (folder / "table").mkdir()
    size, loss, above = 0, 0.0, 0
    for part in range(PARTS):
        table = simulated_table("wide", ROWS, part)
        table["time"] += pd.Timedelta(minutes=ROWS * part)
        table["time"] = table["time"].astype("int64").floordiv(10).astype(table["time"].dtype)
        table.to_parquet(folder / "table" / f"{part:03}.parquet", use_dictionary=False)
        size, above = size + table.memory_usage().sum(), above + (table["x0"] > 1.5).sum()
        loss += (table["prediction"] - table["truth"]).abs().sum()
    print(f"{PARTS * ROWS:,} rows, {size / 1e9:.1f} GB; each worker may hold {CAP}")
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit=CAP, dashboard_address=None
    )
    with cluster, Client(cluster):
        analysis = timed("analyze, with totals", lambda: fifa.analyze(folder / "table"))
        print(analysis.totals().join(analysis.summary()["rule"]).to_string())
        print(f"By pandas: mean loss {loss / (PARTS * ROWS):.6f}, {above:,} rows with x0 > 1.5")
        print(timed("drift", analysis.drift_totals).statement)
        correction = timed("correction", analysis.correction)
        timed("writing", lambda: analysis.write_rows(folder / "corrected", correction=correction))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
