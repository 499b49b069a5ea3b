"""How much speaks against each row's label, from evidence that the row took no part in."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.threads import one_thread
from fifa_dash.data.variables import Columns
from fifa_dash.features.patterns.items import Granularity
from fifa_dash.features.patterns.learning import Check, Side, Training
from fifa_dash.mapper.metrics import normalised_points

#: Of more rows, those that the probabilities dispute most are looked into.
MOST_EXAMINED, MOST_CLASSES = 5_000, 50
#: Per fold, the most doubted rows for which a pattern is quoted.
MOST_WORDED = 150
#: No model is believed beyond this. Its say counts 1, and the others' as follows.
LEAST_CHANCE, PATTERNS_SAY, NEIGHBOURS_SAY = 0.001, 0.5, 1.5
#: A slip stands alone. Where this many neighbours share a label, it is the model that fails.
NEIGHBOURS, DEFENDING = 20, 6
#: A label is only clearly suspect if it is this many times less likely than for an average row.
UNUSUAL = 4.0
#: The model's odds against a label at which its row teaches no patterns; and a suspect's doubt.
UNTAUGHT, SUSPECT = 4.0, 6.0


@dataclass(frozen=True, eq=False)
class Doubts:
    #: By the place of each examined row, the most doubted first. Classes are codes.
    lines: pd.DataFrame
    is_sampled: bool

    @classmethod
    def of(
        cls,
        inputs: Columns,
        labels: Ints,
        chances: Floats,
        folds: Sequence[Mask],
        granularity: Granularity,
        progress: Callable[[str], object],
    ) -> Doubts:
        """A row whose `chances` are gaps, or whose class the model lacks, is not examined."""
        is_known = np.nansum(chances, axis=0) > 0
        usable = np.flatnonzero(is_known[labels] & ~np.isnan(chances).any(axis=1))
        check_classes(np.unique(labels[usable]))
        logs = np.where(is_known, np.log(np.nan_to_num(chances).clip(LEAST_CHANCE)), -np.inf)
        against = _against(logs[usable], labels[usable])[1]
        rows = usable[np.argsort(-against, kind="stable")[:MOST_EXAMINED]]
        progress("Finding each row's neighbours")
        known = np.union1d(subsample(usable, 50_000), rows)
        compared, places = inputs.take(known), np.searchsorted(known, rows)
        neighbours = _neighbours(compared, labels[known], places, len(is_known))
        defended = rows[neighbours[np.arange(len(rows)), labels[rows]] >= DEFENDING]
        logs[defended, labels[defended]] = logs[defended].max(axis=1)
        # One wrong label among the training rows spoils the purity of every pattern that it holds.
        teaching = usable[_against(logs[usable], labels[usable])[1] < np.log(UNTAUGHT)]
        parts, is_sampled = [], False
        for number, fold in enumerate(folds, 1):
            check = partial(progress, f"Finding patterns: part {number} of {len(folds)}")
            training = Training.of(inputs, labels, teaching[~fold[teaching]], granularity)
            own, near = rows[fold[rows]], neighbours[fold[rows]]
            lines, sides = _weighed(
                training, inputs.take(own), labels[own], chances[own], logs[own], near, check
            )
            parts.append(
                _quoted(
                    lines,
                    sides,
                    training.itemiser.codes(compared),
                    places[fold[rows]],
                    labels[known],
                ).set_axis(own)
            )
            is_sampled |= training.is_sampled
        lines = pd.concat(parts).sort_values("doubt", ascending=False, kind="stable")
        usual = (np.bincount(labels[usable]) / len(usable))[lines["label"]]
        is_clear = (lines["doubt"] >= SUSPECT) & (lines["label_probability"] < usual / UNUSUAL)
        lines.insert(3, "is_clear", is_clear)
        return cls(lines, is_sampled)

    @property
    def rows(self) -> Ints:
        return self.lines.index.to_numpy()

    @property
    def suspects(self) -> Ints:
        return self.rows[self.lines["is_clear"]]

    def table(self, classes: Sequence[object]) -> pd.DataFrame:
        named, lines = pd.Series(classes).to_numpy(), self.lines
        table = lines.assign(label=named[lines["label"]], likelier=named[lines["likelier"]])
        table.insert(0, "rank", np.arange(1, len(table) + 1))
        return table


def _weighed(
    training: Training,
    inputs: Columns,
    labels: Ints,
    chances: Floats,
    logs: Floats,
    neighbours: Ints,
    check: Check,
) -> tuple[pd.DataFrame, dict[int, Side]]:
    """Backing counts a pattern by its training rows, which ranks better than the paper's score."""
    codes, backing, sides = training.itemiser.codes(inputs), np.zeros_like(neighbours), {}
    for label in np.unique(training.labels).tolist():
        sides[label] = side = training.side(training.labels == label, check)
        backing[:, label] = side.pure.scores(codes, check, side.pure.supports)
    evidence = logs + PATTERNS_SAY * np.log1p(backing) + NEIGHBOURS_SAY * np.log1p(neighbours)
    likelier, doubt = _against(evidence, labels)
    rows, classes = np.arange(len(labels)), {"label": labels, "likelier": likelier}
    figures: dict[str, Floats | Ints] = {
        "probability": chances,
        "backing": backing,
        "neighbours": neighbours,
    }
    lines = {
        f"{side}_{name}": each[rows, at]
        for name, each in figures.items()
        for side, at in classes.items()
    }
    return pd.DataFrame(classes | {"doubt": doubt} | lines), sides


def _quoted(
    lines: pd.DataFrame, sides: dict[int, Side], codes: Ints, places: Ints, labels: Ints
) -> pd.DataFrame:
    """With a pattern each. It is pure among its training rows alone, so all rows are counted."""
    quoted, codes = [("", 0, 0)] * len(lines), np.asfortranarray(codes)
    for row, line in lines[lines["likelier_backing"] > 0].nlargest(MOST_WORDED, "doubt").iterrows():
        pure = (side := sides[line["likelier"]]).pure
        held = pure.held_by(codes[places[row]])
        alike = labels[pure.holders_of(best := held[pure.supports[held].argmax()], codes)]
        quoted[row] = (
            side.words(best),
            (alike == line["label"]).sum(),
            (alike == line["likelier"]).sum(),
        )
    kinds = {"pattern": "str", "label_holders": int, "likelier_holders": int}
    return lines.join(pd.DataFrame(quoted, columns=list(kinds)).astype(kinds))


def check_classes(present: Ints) -> None:
    if not 2 <= len(present) <= MOST_CLASSES:
        raise InputError(
            f"Checking labels takes 2 to {MOST_CLASSES} classes; got {len(present):,}."
        )


def own_chances(inputs: Columns, labels: Ints, folds: Sequence[Mask]) -> Floats:
    """For a table without a model's probabilities: a logistic regression's, on unseen folds."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    check_classes(np.unique(labels))
    points = normalised_points(inputs, "variance", np.ones(inputs.size, bool))
    chances = np.zeros((inputs.size, labels.max() + 1))
    with (
        one_thread(),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for fold in folds:
            rows = subsample(np.flatnonzero(~fold), 50_000)
            if len(np.unique(labels[rows])) < 2:
                chances[np.ix_(fold, labels[rows[:1]])] = 1
                continue
            model = LogisticRegression(max_iter=200).fit(points[rows], labels[rows])
            chances[np.ix_(fold, model.classes_)] = model.predict_proba(points[fold])
    # A class with all its rows in one fold is still one that a row could have.
    return np.where(np.bincount(labels) > 0, chances.clip(1e-9), 0)


def _neighbours(inputs: Columns, labels: Ints, rows: Ints, classes: int) -> Ints:
    """Per row and class, how many of the row's nearest have it."""
    from sklearn.neighbors import NearestNeighbors

    points = normalised_points(inputs, "variance", np.ones(inputs.size, bool))
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, inputs.size), algorithm="brute")
    near = search.fit(points).kneighbors(points[rows], return_distance=False)
    is_other = near != rows[:, None]
    found = ((labels[near][:, :, None] == np.arange(classes)) & is_other[:, :, None]).sum(axis=1)
    # Where more rows than that are equal, any of them would do, so all have their share.
    twins = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(points), index=False))[0]
    equal = np.bincount(twins * classes + labels, minlength=len(twins) * classes).reshape(
        -1, classes
    )
    equal = equal[twins[rows]] - (labels[rows, None] == np.arange(classes))
    sizes = equal.sum(axis=1, keepdims=True)
    return np.where(
        sizes >= NEIGHBOURS, np.round(NEIGHBOURS * equal / sizes.clip(1)), found
    ).astype(int)


def _against(evidence: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """The best other class, and its lead over the label."""
    rows, others = np.arange(len(labels)), evidence.copy()
    others[rows, labels] = -np.inf
    return others.argmax(axis=1), others.max(axis=1) - evidence[rows, labels]
