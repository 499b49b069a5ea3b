"""The paper's experiment on noisy digits, by its recipe and by the default. Needs PyTorch."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from digits import LAYERS, mnist, noisy, trained
from material import parser
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fifa_dash as fifa
from fifa_dash.data.encoder import Encoder
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.correction.recipes import GRID, community_groups, paper_layers

FOLDS = 5


@dataclass(frozen=True)
class Rows:
    table: pd.DataFrame
    activations: np.ndarray

    @classmethod
    def of(cls, model: object, images: np.ndarray, digits: np.ndarray) -> "Rows":
        layers = fifa.activations(model, images, [*LAYERS, "scores"])
        chances = softmax(layers.pop("scores"), axis=1)
        table = pd.DataFrame(chances).add_prefix("p_")
        table = table.assign(truth=digits, prediction=chances.argmax(axis=1))
        return cls(table, np.hstack(list(layers.values())))

    def __getitem__(self, rows: np.ndarray) -> "Rows":
        return Rows(self.table.iloc[rows].reset_index(drop=True), self.activations[rows])

    def accuracy(self, corrector: Corrector | None = None) -> float:
        predicted = self.table["prediction"]
        if corrector:
            new = self.table.drop(columns="truth")
            predicted = corrector.explain(new, embeddings=self.activations)["corrected"]
        return 100 * float((predicted == self.table["truth"]).mean())


def as_published(mix: Rows, fresh: Rows, clean_accuracy: float, intervals: int | None) -> None:
    """Folds of rows, so a test digit's other copy may have been fitted on, as in the paper."""
    lines, ours = [], []
    for test in np.split(np.random.default_rng(0).permutation(len(mix.table)), FOLDS):
        fit, tested = mix[np.setdiff1d(np.arange(len(mix.table)), test)], mix[test]
        analysis = fifa.analyze(
            fit.table,
            embeddings=fit.activations,
            recipe="paper",
            holdout=0,
            cover=fifa.Cover(intervals),
        )
        dataset = analysis.dataset
        groups = community_groups(analysis.discovery)
        failing = [
            s.members
            for s in groups
            if 1 - dataset.outcome.error[s.members].mean() < clean_accuracy
        ]
        found = {"groups": len(failing), "rows in them": np.any(failing, axis=0).sum()}
        lines.append({"C": "none", "test": tested.accuracy(), "noisy": fresh.accuracy(), **found})
        layers = paper_layers(dataset, analysis.split.search, groups, clean_accuracy)
        for c, layer in zip(GRID, layers, strict=True):
            corrector = Corrector(layer, Encoder.of(dataset), [part.name for part in layer.parts])
            scores = {"test": tested.accuracy(corrector), "noisy": fresh.accuracy(corrector)}
            lines.append({"C": c, **scores, **found})
        correction = analysis.correction(accuracy=clean_accuracy)
        chosen = correction.grid().query("is_chosen")["c"].item()
        scores = {
            "test": tested.accuracy(correction.corrector),
            "noisy": fresh.accuracy(correction.corrector),
        }
        ours.append({"C": chosen, **scores, **found})
    print("\nThe paper's recipe, mean of the folds")
    print(pd.DataFrame(lines).groupby("C", sort=False).mean().round(2))
    print("\nWith C chosen without the test rows, per fold")
    print(with_mean(ours))


def by_default(mix: Rows, fresh: Rows) -> None:
    """Folds of digits, so that no copy of a scored digit was fitted on."""
    lines, size = [], len(fresh.table)
    rng = np.random.default_rng(1)
    for test in np.split(rng.permutation(size), FOLDS):
        rows = rng.permutation(np.flatnonzero(~np.isin(np.arange(2 * size) % size, test)))
        fit, sides = mix[rows], {"noisy": fresh[test], "clean": mix[test]}
        analysis = fifa.analyze(fit.table.assign(digit_id=rows % size), embeddings=fit.activations)
        corrector = analysis.correction().corrector
        peer = make_pipeline(
            PCA(128, random_state=0), StandardScaler(), LogisticRegression(max_iter=1_000)
        )
        peer.fit(fit.activations, fit.table["truth"])
        line: dict[str, float] = {"groups": len(analysis.groups)}
        for name, side in sides.items():
            line[name] = before = side.accuracy()
            line[f"{name} gain"] = side.accuracy(corrector) - before
            line[f"{name}, one LR"] = (
                100 * peer.score(side.activations, side.table["truth"]) - before
            )
        lines.append(line)
    print("\nThe default, per fold")
    print(with_mean(lines))


def with_mean(lines: list[dict[str, float]]) -> str:
    table = pd.DataFrame(lines)
    return pd.concat([table, table.mean().to_frame("mean").T]).round(2).to_string()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--epochs", type=int, default=12, help="default: 12, as in the paper")
    options.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "digits-cnn")
    options.add_argument("--only", choices=["paper", "default"])
    options.add_argument("--intervals", type=int, help="per lens, for the paper's recipe")
    given = options.parse_args()
    model = trained(given.data, given.epochs, given.cache)
    images, digits = mnist(given.data, "test")
    mix = Rows.of(model, np.concatenate([images, noisy(images, seed=11)]), np.tile(digits, 2))
    fresh = Rows.of(model, noisy(images, seed=12), digits)
    clean_accuracy = mix[np.arange(len(digits))].accuracy()
    print(
        f"After {given.epochs} epochs: {clean_accuracy:.2f}% clean, {fresh.accuracy():.2f}% noisy"
    )
    if given.only != "paper":
        by_default(mix, fresh)
    if given.only != "default":
        as_published(mix, fresh, clean_accuracy / 100, given.intervals)


if __name__ == "__main__":
    main()
