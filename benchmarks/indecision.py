"""The steel plates, for which the source has 90.9% without Other_Faults, and 86.1% after."""

import pandas as pd
from material import parser
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split

import fifa_dash as fifa

OTHER = "Other_Faults"


def figures(table: pd.DataFrame, seed: int) -> dict[str, float]:
    inputs = list(table.columns[:-1])
    training, _ = train_test_split(table, test_size=0.2, random_state=seed, stratify=table["fault"])
    training = training[training["fault"] != OTHER]
    model = GradientBoostingClassifier(n_estimators=500, random_state=seed)
    model.fit(training[inputs], training["fault"])
    unseen = table.drop(training.index)
    chances = pd.DataFrame(model.predict_proba(unseen[inputs]), columns=model.classes_)
    unseen = unseen.assign(predicted_fault=model.predict(unseen[inputs]))
    indecision = fifa.analyze(unseen, probabilities=chances.add_prefix("p_")).indecision()
    (_, before), (_, after) = indecision.scores().iterrows()
    return {
        "always deciding": before["accuracy"],
        **after[["accuracy", "precision", "decided", "caught"]],
    }


if __name__ == "__main__":
    plates = fifa.read_table(parser(__doc__).parse_args().data / "raw" / "steel_plates.csv")
    runs = pd.DataFrame(figures(plates, seed) for seed in range(10))
    print(runs.agg(["mean", "min", "max"]).round(3))
