"""Flip 5% of the labels, and count how many of them stand among equally many first suspects."""

import numpy as np
import pandas as pd
from material import parser
from sklearn import datasets
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fifa_dash as fifa


def found(inputs: pd.DataFrame, classes: pd.Series, seed: int) -> dict[str, float]:
    rng, (labels, names) = np.random.default_rng(seed), pd.factorize(classes, sort=True)
    flipped = rng.choice(len(labels), size := round(len(labels) / 20), replace=False)
    labels[flipped] = (labels[flipped] + rng.integers(1, len(names), size)) % len(names)
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=500))
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    chances = cross_val_predict(model, inputs, labels, cv=folds, method="predict_proba")
    checker = fifa.LabelChecker().fit(inputs, labels, chances)
    rankings = {
        "logistic regression": np.argsort(chances[np.arange(len(labels)), labels]),
        "with its probabilities": checker.ranking_,
        "the table alone": fifa.suspect_labels(inputs.assign(label=labels), most=size).rows,
    }
    shares = {name: np.isin(flipped, rows[:size]).mean() for name, rows in rankings.items()}
    return shares | {"clear ones flipped": np.isin(checker.suspects_, flipped).mean()}


def main() -> None:
    raw = parser(__doc__).parse_args().data / "raw"
    cancer = fifa.read_table(raw / "breast_cancer.csv")
    steel = fifa.read_table(raw / "steel_plates.csv").query("fault != 'Other_Faults'")
    tables = {
        "breast cancer": (cancer.iloc[:, 1:-1], cancer["class"]),
        "steel plates": (steel.iloc[:, :-1], steel["fault"]),
        "wine": datasets.load_wine(return_X_y=True, as_frame=True),
        "small digits": datasets.load_digits(return_X_y=True, as_frame=True),
    }
    for name, (inputs, classes) in tables.items():
        runs = pd.DataFrame(found(inputs, classes, seed) for seed in range(10))
        print(name, runs.agg(["mean", "min", "max"]).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
