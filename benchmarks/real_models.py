"""How well the groups of real models rank held-out rows by their loss."""

import time

import numpy as np
import pandas as pd
from material import parser

import fifa_dash as fifa

MODELS = ["bike_rentals", "adult_income", "gas_turbine_nox"]


def worst_tenth(analysis: fifa.Analysis) -> float:
    """The top tenth's loss over the mean, ranked by the innermost group's search-row loss."""
    loss, held_out = analysis.dataset.outcome.loss, analysis.split.held_out
    rank = np.full(len(loss), np.nan)
    groups = list(analysis.groups)
    for group in groups:
        rank[group.members] = loss[group.members & ~held_out].mean()
        groups += group.children
    rank[np.isnan(rank)] = loss[np.isnan(rank) & ~held_out].mean()
    # Tied rows count at their mean, so that their order cannot help.
    tied = pd.Series(loss[held_out]).groupby(rank[held_out]).transform("mean").to_numpy()
    return float(tied[np.argsort(-rank[held_out])[: len(tied) // 10]].mean() / tied.mean())


def main() -> None:
    data = parser(__doc__).parse_args().data
    print("| Model | Worst tenth | Over ten seeds | Seconds |\n|---|---|---|---|")
    for name in MODELS:
        table = fifa.read_table(data / "predictions" / f"{name}.csv")
        table, start = table.drop(columns="probability", errors="ignore"), time.perf_counter()
        ratios = [worst_tenth(fifa.analyze(table, random_state=seed)) for seed in range(10)]
        seconds = (time.perf_counter() - start) / 10
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {ratios[0]:.2f} | {spread} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
