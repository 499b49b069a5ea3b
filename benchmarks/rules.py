"""How well the rules of real models' groups fit their rows, and how long they are."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from material import parser

import fifa_dash as fifa

MODELS = ["bike_rentals", "adult_income", "compas", "gas_turbine_nox"]
FAIR_OVERLAP = 0.8


def rules_of(data: Path, seeds: range) -> Iterator[dict[str, object]]:
    """Yield a record for each confirmed group, and for each sharper group inside one."""
    for name in MODELS:
        table = fifa.read_table(data / "predictions" / f"{name}.csv")
        for seed in seeds:
            groups = list(fifa.analyze(table, random_state=seed).groups)
            for group in groups:
                groups += group.children
                fit = group.rule_fit.overlap
                yield {"model": name, "seed": seed, "rule": group.rule, "overlap": fit}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    given = options.parse_args()
    rules = pd.DataFrame(rules_of(given.data, range(1, given.seeds + 1)))
    print("| Model | Rules | Overlap of 0.8 or more | Least | Exact | Longest | Repeated |")
    print("|---|---|---|---|---|---|---|")
    for name, own in [*rules.groupby("model", sort=False), ("All", rules)]:
        overlap, longest = own["overlap"], own["rule"].str.len().max()
        fair, exact = np.mean(overlap >= FAIR_OVERLAP), np.mean(overlap == 1)
        figures = f"{len(own)} | {fair:.0%} | {overlap.min():.2f} | {exact:.0%} | {longest}"
        print(f"| {name} | {figures} | {own.duplicated(['model', 'seed', 'rule']).sum()} |")


if __name__ == "__main__":
    main()
