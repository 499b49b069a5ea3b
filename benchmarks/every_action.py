"""Time what a user can do, through Python, the command line and the browser, on simulated tables.

Each table is worked through in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow.csv
from screen import screen_actions
from shapes import SHAPES, simulated_table

import fifa_dash as fifa

Actions = Iterator[tuple[str, Callable[[], object]]]
#: A workbook's writer takes minutes for more cells than this, and that is no time of ours.
WORKBOOK_CELLS = 1_500_000


def python_actions(table: pd.DataFrame, folder: Path) -> Actions:
    """In order: later ones use what earlier ones have made."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    made: dict[str, Any] = {}
    yield "analyze", lambda: made.update(analysis=fifa.analyze(table))
    analysis: fifa.Analysis = made["analysis"]
    yield (
        "first screen",
        lambda: (analysis.layout, analysis.summary(), analysis.groups[0].compare()),
    )
    picked = analysis.select(np.unique(np.concatenate(analysis.graph.nodes[::4])))
    yield "compare", lambda: picked.plot(picked.compare()["variable"][0])
    yield "verdict and rule", lambda: (picked.verdict, picked.rule)
    yield "error plots", picked.error_plots
    yield "t-SNE", analysis.tsne
    yield "correction", analysis.correction
    yield "correct a table", lambda: analysis.correction().predict(table)
    yield "drift", lambda: analysis.drift().plots()
    yield "patterns", lambda: analysis.patterns("errors").strongest()
    if analysis.task == "classification":
        yield "indecision", lambda: analysis.indecision().frames()
        yield "suspects", analysis.suspects
        yield "training data", lambda: analysis.training_data(category="c0")
    else:
        yield "updates", lambda: analysis.updates(batches=8)
        inputs = table[list(analysis.roles.inputs)]
        booster = HistGradientBoostingRegressor(early_stopping=False)
        yield "(100 trees of boosting)", lambda: booster.fit(inputs, table["truth"])
    yield "save", lambda: analysis.save(folder / "run.fifa")
    yield "load", lambda: fifa.load(folder / "run.fifa")
    for ending in ("html", "csv", "png", "graphml", *["xlsx"] * (table.size <= 4 * WORKBOOK_CELLS)):
        yield f"export {ending}", partial(analysis.report, folder / f"out.{ending}")


def file_actions(table: pd.DataFrame, folder: Path) -> Actions:
    writers: dict[str, Callable[[Path], object]] = {
        "parquet": table.to_parquet,
        "csv": lambda file: pyarrow.csv.write_csv(pyarrow.table(table), file),
        "jsonl": lambda file: table.to_json(file, orient="records", lines=True, date_format="iso"),
    }
    if table.size <= WORKBOOK_CELLS:
        writers["xlsx"] = lambda file: table.to_excel(file, index=False)
    for ending, write in writers.items():
        write(file := folder / f"table.{ending}")
        yield f"read {ending}", partial(fifa.read_table, file)


def command_actions(folder: Path) -> Actions:
    for line in (
        "--help",
        "find table.parquet",
        "drift run.fifa",
        "correct run.fifa table.parquet -o o.parquet",
    ):
        command = [sys.executable, "-m", "fifa_dash", *line.split()]
        yield f"fifa-dash {line.split()[0]}", partial(_run, command, folder)


def _run(command: list[str], folder: Path) -> None:
    if (
        run := subprocess.run(command, cwd=folder, capture_output=True, check=False)
    ).returncode > 1:
        raise RuntimeError(run.stderr.decode())


def measured(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the most megabytes that this process held meanwhile."""
    process, is_done, held = psutil.Process(), threading.Event(), list[int]()

    def watch() -> None:
        while not is_done.wait(0.01):
            held.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    try:
        action()
    finally:
        is_done.set()
    return time.perf_counter() - start, max([*held, process.memory_info().rss]) / 1e6


def work_through(shape: str, rows: int, ways: list[str]) -> dict[str, tuple[float, float]]:
    fifa.analyze(simulated_table(shape, 300))
    before, table = psutil.Process().memory_info().rss / 1e6, simulated_table(shape, rows)
    figures = {"(the table)": (0.0, table.memory_usage(deep=True).sum() / 1e6)}
    with tempfile.TemporaryDirectory() as name:
        os.environ["FIFA_DASH_HOME"], folder = name, Path(name)
        table.to_parquet(folder / "table.parquet")
        actions = {
            "python": python_actions(table, folder),
            "files": file_actions(table, folder),
            "cli": command_actions(folder),
            "browser": screen_actions(folder / "run.fifa"),
        }
        for title, action in (each for way in ["python", *ways] for each in actions[way]):
            seconds, megabytes = measured(action)
            figures[title] = (seconds, megabytes - before)
            print(
                f"{shape} {rows:,} {title}: {seconds:.2f} s, {megabytes - before:,.0f} MB",
                file=sys.stderr,
            )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument(
        "--ways", nargs="*", default=["files", "cli", "browser"], help="besides Python"
    )
    options = parser.parse_args()
    for shape in options.shapes:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            runs = {
                n: pool.submit(work_through, shape, n, options.ways).result() for n in options.rows
            }
        seconds, memory = (
            pd.DataFrame({n: {k: v[i] for k, v in run.items()} for n, run in runs.items()})
            for i in (0, 1)
        )
        table = seconds.round(2).assign(MB=memory.iloc[:, -1].round())
        if len(runs) > 1:
            for name, figures in {"time grew": seconds, "memory grew": memory}.items():
                table[name] = (figures.iloc[:, -1] / figures.iloc[:, -2]).round(1)
        print(f"\n{shape}: seconds by rows", table.to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
