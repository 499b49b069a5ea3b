"""Find boxes, planes and balls planted in real tables: both recipes, beside two peers."""

import json
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import IO, Any

import pandas as pd
from material import bench, parser

import fifa_dash as fifa

PEERS = ["pysubgroup==0.9.0", "erroranalysis==0.5.5", "shap", "numpy<2"]
TASKS = ("regression", "classification")


def peers_python() -> Path:
    folder = Path(sys.prefix) / "peers"
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS], check=True)
    return python


def ours(table: pd.DataFrame, recipe: str) -> tuple[list[Any], float]:
    """The time includes every group's rule."""
    start = time.perf_counter()
    analysis = fifa.analyze(table, truth="truth", prediction="prediction", recipe=recipe)
    analysis.summary()
    return [group.rows for group in analysis.groups], time.perf_counter() - start


def theirs(table: pd.DataFrame, task: str, ask: IO[str], answers: IO[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := f"{folder}/case.csv", index=False)
        print(json.dumps([path, task]), file=ask, flush=True)
        return json.loads(answers.readline())


def results(data: Path, seeds: list[int]) -> Iterator[dict[str, Any]]:
    planted, tables = bench(data, "planted"), bench(data, "score").tables()
    command = [str(peers_python()), "-W", "ignore", str(Path(__file__).with_name("peers.py"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peers:
        assert peers.stdin and peers.stdout
        for seed, (number, (name, task)) in product(seeds, enumerate(product(tables, TASKS))):
            case = planted.plant(tables[name], task, 100 * seed + number)
            found = {"Guided": ours(case.table, "guided"), "Paper": ours(case.table, "paper")}
            found |= theirs(case.table, task, peers.stdin, peers.stdout)
            for method, (groups, seconds) in found.items():
                for overlap in planted.overlaps(case, groups):
                    yield {"method": method, "table": name, "overlap": overlap, "seconds": seconds}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 105)))
    options = arguments.parse_args()
    table = pd.DataFrame(results(options.data, options.seeds))
    overlaps = table.assign(well=table["overlap"] >= 0.75).groupby("method", sort=False)
    print(
        overlaps.agg(mean=("overlap", "mean"), well=("well", "sum"), of=("well", "size")).round(3)
    )
    by_table = table.groupby(["table", "method"], sort=False)
    print("\nMean overlap\n", by_table["overlap"].mean().unstack().round(2))
    seconds = by_table["seconds"].mean().unstack()
    print(
        "\nMean seconds\n", seconds.assign(ratio=seconds["pysubgroup"] / seconds["Guided"]).round(2)
    )


if __name__ == "__main__":
    main()
