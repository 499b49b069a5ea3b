"""Networks that learnt the turbine's NOX in 2011, replayed through 2015."""

from typing import Any

import pandas as pd
from material import parser
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fifa_dash as fifa

INPUTS = ["AT", "AP", "AH", "AFDP", "GTEP", "TIT", "TAT", "TEY", "CDP"]
#: The table has hours in order, and no dates.
WATCH: dict[str, Any] = {"reference": ("year", "is", 2011), "period": 24}


def analysed(table: pd.DataFrame, seed: int) -> tuple[fifa.Analysis, Any]:
    mlp = MLPRegressor(
        hidden_layer_sizes=[20], activation="logistic", max_iter=5_000, tol=1e-5, random_state=seed
    )
    model = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), mlp), transformer=StandardScaler()
    )
    first = table[table["year"] == 2011]
    predicted = model.fit(first[INPUTS], first["NOX"]).predict(table[INPUTS])
    return fifa.analyze(table.assign(predicted_NOX=predicted), inputs=INPUTS), model


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=range(10, 15))
    arguments.add_argument("--report", help="write the first seed's report to this .html file")
    options = arguments.parse_args()
    table = fifa.read_table(options.data / "raw" / "gas_turbine.csv.gz")
    is_late, scores = table["year"] >= 2014, list[pd.DataFrame]()
    for seed in options.seeds:
        analysis, model = analysed(table, seed)
        for when in ("alarm", "batch"):
            updates = analysis.updates(model, when=when, **WATCH)
            if not scores:
                print(*updates.statements(), sep="\n")
                print("2014-2015:", updates.drift.shift(is_late).variables_statement)
                if options.report:
                    updates.report(options.report)
            early, late = (updates.scores(rows).set_index("name") for rows in (~is_late, is_late))
            networks = late.index[late["method"].isin(["last layer", "all layers", "ensemble"])]
            chosen = early.loc[networks, "rmse"].idxmin()
            print(
                f"seed {seed}, when={when}: best cut {late.loc[networks, 'cut'].max():.1%}; "
                f"{late.at[chosen, 'cut']:.1%} for '{chosen}', the best on 2012-2013"
            )
            scores.append(
                late.assign(when=when, seconds=late["tuning_seconds"] + late["training_seconds"])
            )
    by_line = pd.concat(scores).groupby(["when", "name"], sort=False)
    means = by_line[["updates", "rmse", "cut", "seconds"]].mean()
    print(means.join(by_line["cut"].agg(["min", "max"])).round(3).to_string())


if __name__ == "__main__":
    main()
