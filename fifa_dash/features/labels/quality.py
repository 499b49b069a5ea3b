"""Score each row's label by out-of-fold probabilities, pure patterns and nearest neighbours."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.data.fingerprints import row_codes
from fifa_dash.data.variables import Columns
from fifa_dash.features.patterns.items import Granularity
from fifa_dash.features.patterns.learning import ClassPatterns, TrainingRows
from fifa_dash.stats.design import normalised_points

#: Limits on the rows that are examined (those with the least probable labels), on the rows that
#: serve as neighbours or fit a regression, on the classes, and on the patterns quoted per fold.
MOST_EXAMINED, MOST_COMPARED, MOST_CLASSES, MOST_QUOTED = 5_000, 50_000, 50, 150
#: Probabilities are floored, since no model is trusted so far. Their logarithm has weight 1.
LEAST_PROBABILITY, PATTERNS_WEIGHT, NEIGHBOURS_WEIGHT = 0.001, 0.5, 1.5
#: A labelling error stands alone. If 6 of 20 neighbours share the label, the model is at fault.
NEIGHBOURS, AGREEING_NEIGHBOURS = 20, 6
#: A row trains no patterns from these odds against its label. One wrong label would spoil the
#: purity of every pattern that its row holds.
MOST_TRAINING_ODDS = 4.0
#: A clear suspect has this doubt, and a label this many times less probable than its base rate.
CLEAR_DOUBT, BELOW_BASE_RATE = 6.0, 4.0


@dataclass(frozen=True, eq=False)
class LabelQuality:
    """The evidence for each examined row's label, and for the likeliest other class."""

    #: Indexed by row, by descending `doubt`: the other class's lead. Classes are codes.
    evidence: pd.DataFrame
    is_sampled: bool

    @classmethod
    def of(
        cls,
        inputs: Columns,
        labels: Ints,
        probabilities: Floats,
        folds: Sequence[Mask],
        granularity: Granularity,
        progress: Progress,
    ) -> LabelQuality:
        """Examine the rows that have probabilities, and a class that the model knows."""
        is_known = np.nansum(probabilities, axis=0) > 0
        usable = np.flatnonzero(is_known[labels] & ~np.isnan(probabilities).any(axis=1))
        check_classes(labels[usable])
        logs = np.log(np.nan_to_num(probabilities).clip(LEAST_PROBABILITY))
        logs[:, ~is_known] = -np.inf
        lead = _best_rival(logs[usable], labels[usable])[1]
        rows = usable[np.argsort(-lead, kind="stable")[:MOST_EXAMINED]]
        progress("Finding each row's neighbours")
        pool = np.union1d(subsample(usable, MOST_COMPARED), rows)
        compared, places = inputs.take(pool), np.searchsorted(pool, rows)
        neighbours = _neighbour_counts(compared, labels[pool], places, len(is_known))
        agreed = rows[neighbours[np.arange(len(rows)), labels[rows]] >= AGREEING_NEIGHBOURS]
        logs[agreed, labels[agreed]] = logs[agreed].max(axis=1)
        trusted = usable[_best_rival(logs[usable], labels[usable])[1] < np.log(MOST_TRAINING_ODDS)]
        parts, is_sampled = [], False
        for number, fold in enumerate(folds, 1):
            check = partial(progress, f"Finding patterns: part {number} of {len(folds)}")
            training = TrainingRows.of(inputs, labels, trusted[~fold[trusted]], granularity)
            own, at, near = (each[fold[rows]] for each in (rows, places, neighbours))
            codes, backing, patterns = training.itemiser.codes(compared), np.zeros_like(near), {}
            for label in np.unique(training.labels).tolist():
                patterns[label] = mined = training.mine(training.labels == label, check)
                # Weighting patterns by their support ranks better than the paper's score.
                backing[:, label] = mined.pure.scores(codes[at], check, mined.pure.supports)
            table = _weighed(labels[own], logs[own], probabilities[own], backing, near)
            parts.append(_with_patterns(table, patterns, codes, at, labels[pool]).set_axis(own))
            is_sampled |= training.is_sampled
        table = pd.concat(parts).sort_values("doubt", ascending=False, kind="stable")
        base_rates = (np.bincount(labels[usable]) / len(usable))[table["label"]]
        is_improbable = table["label_probability"] < base_rates / BELOW_BASE_RATE
        table.insert(3, "is_clear", (table["doubt"] >= CLEAR_DOUBT) & is_improbable)
        return cls(table, is_sampled)

    @property
    def rows(self) -> Ints:
        return self.evidence.index.to_numpy()

    @property
    def suspects(self) -> Ints:
        return self.rows[self.evidence["is_clear"]]

    def table(self, classes: Sequence[object]) -> pd.DataFrame:
        named, coded = pd.Series(classes).to_numpy(), self.evidence
        table = coded.assign(label=named[coded["label"]], likelier=named[coded["likelier"]])
        table.insert(0, "rank", np.arange(1, len(table) + 1))
        return table


def _weighed(
    labels: Ints, logs: Floats, probabilities: Floats, backing: Ints, neighbours: Ints
) -> pd.DataFrame:
    """Sum the evidence, which is rows by classes, and tabulate it for the label and its rival."""
    total = logs + PATTERNS_WEIGHT * np.log1p(backing) + NEIGHBOURS_WEIGHT * np.log1p(neighbours)
    (likelier, doubt), rows = _best_rival(total, labels), np.arange(len(labels))
    table = pd.DataFrame({"label": labels, "likelier": likelier, "doubt": doubt})
    kinds = ("probability", probabilities), ("backing", backing), ("neighbours", neighbours)
    for kind, each in kinds:
        table[f"label_{kind}"], table[f"likelier_{kind}"] = each[rows, labels], each[rows, likelier]
    return table


def _with_patterns(
    table: pd.DataFrame, patterns: dict[int, ClassPatterns], codes: Ints, places: Ints, labels: Ints
) -> pd.DataFrame:
    """Add each row's commonest pattern of the likelier class, and its holders in both classes.

    A pattern is pure among its training rows alone, so its holders are counted in all `codes`.
    """
    quoted, codes = [("", 0, 0)] * len(table), np.asfortranarray(codes)
    for row, line in table[table["likelier_backing"] > 0].nlargest(MOST_QUOTED, "doubt").iterrows():
        pure = (rival := patterns[line["likelier"]]).pure
        held = pure.held_by(codes[places[row]])
        holders = labels[pure.holders_of(best := held[pure.supports[held].argmax()], codes)]
        own, other = ((holders == line[each]).sum() for each in ("label", "likelier"))
        quoted[row] = (rival.words(best), own, other)
    kinds = {"pattern": "str", "label_holders": int, "likelier_holders": int}
    return table.join(pd.DataFrame(quoted, columns=list(kinds)).astype(kinds))


def check_classes(labels: Ints) -> None:
    if not 2 <= (classes := len(np.unique(labels))) <= MOST_CLASSES:
        raise InputError(f"Checking labels takes 2 to {MOST_CLASSES} classes; got {classes:,}.")


def out_of_fold_probabilities(inputs: Columns, labels: Ints, folds: Sequence[Mask]) -> Floats:
    """Return a logistic regression's out-of-fold probabilities, for a table that has none."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    check_classes(labels)
    points = normalised_points(inputs, "variance", np.ones(inputs.size, bool))
    probabilities = np.zeros((inputs.size, labels.max() + 1))
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for fold in folds:
            rows = subsample(np.flatnonzero(~fold), MOST_COMPARED)
            if len(np.unique(labels[rows])) < 2:
                probabilities[np.ix_(fold, labels[rows[:1]])] = 1
                continue
            model = LogisticRegression(max_iter=200).fit(points[rows], labels[rows])
            probabilities[np.ix_(fold, model.classes_)] = model.predict_proba(points[fold])
    # A class with all its rows in one fold is still one that a row could have.
    return np.where(np.bincount(labels) > 0, probabilities.clip(1e-9), 0)


def _neighbour_counts(inputs: Columns, labels: Ints, rows: Ints, classes: int) -> Ints:
    """Count the classes among the nearest neighbours of each of the `rows`."""
    from sklearn.neighbors import NearestNeighbors

    points = normalised_points(inputs, "variance", np.ones(inputs.size, bool))
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, inputs.size), algorithm="brute")
    near = search.fit(points).kneighbors(points[rows], return_distance=False)
    is_other = near != rows[:, None]
    found = ((labels[near][:, :, None] == np.arange(classes)) & is_other[:, :, None]).sum(axis=1)
    # Where a row has more duplicates than that, any of them would do, so all count in proportion.
    codes = row_codes(points.T)
    counts = np.bincount(codes * classes + labels, minlength=len(codes) * classes)
    equal = counts.reshape(-1, classes)[codes[rows]] - (labels[rows, None] == np.arange(classes))
    sizes = equal.sum(axis=1, keepdims=True)
    shares = np.round(NEIGHBOURS * equal / sizes.clip(1)).astype(int)
    return np.where(sizes >= NEIGHBOURS, shares, found)


def _best_rival(evidence: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """Return each row's best class besides its label, and that class's lead over the label."""
    rows, others = np.arange(len(labels)), evidence.copy()
    others[rows, labels] = -np.inf
    return others.argmax(axis=1), others.max(axis=1) - evidence[rows, labels]
