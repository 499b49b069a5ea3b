"""Detect events with autoencoders, trained on all data and on each cluster's data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.features.drift.periods import seconds_in
from fifa_dash.features.training_data.readings import Readings
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.stats import metrics
from fifa_dash.stats.design import mean_and_std, median_and_scale, standardise
from fifa_dash.stats.intervals import paired_bootstrap
from fifa_dash.stats.perceptron import Perceptron
from fifa_dash.stats.splits import equal_blocks, interleaved_folds

ALL_DATA, SELECTED = "all data", "selected data"
COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
#: The normal rows that a cluster needs for an autoencoder, and its blocks of time and their folds.
FEWEST_NORMAL, BLOCKS, FOLDS = 200, 100, 5
#: An autoencoder's widest layer, and its training steps, batch size and learning rate.
WIDEST, STEPS, BATCH, RATE = 32, 1_500, 64, 0.004
LEAKAGE_NOTE = (
    "Rows were held out one by one, so each had its neighbours in training. "
    "That flatters a detector: in use, it meets whole stretches that are new to it."
)


@dataclass(frozen=True, eq=False)
class DetectorScores:
    """The out-of-fold anomaly scores of both detectors. Each array runs over the scored rows."""

    #: Their positions in the table.
    positions: Ints
    #: The label: whether an event follows within the lead.
    is_ahead: Mask
    clusters: Ints
    blocks: Ints
    #: By training data: seeds by rows, the reconstruction error over its threshold.
    ratios: dict[str, Floats]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        readings: Readings,
        category_clusters: Ints,
        chosen: int,
        settings: SelectionSettings,
        progress: Progress,
    ) -> DetectorScores:
        rows, is_ahead = _labelled_rows(readings, settings.lead)
        clusters = category_clusters[readings.codes[rows]]
        large = np.flatnonzero(np.bincount(clusters, ~is_ahead, 1)[1:] >= FEWEST_NORMAL) + 1
        if chosen not in large:
            raise InputError(
                f"The chosen cluster lacks the {FEWEST_NORMAL} normal rows that an autoencoder "
                "needs. Choose another, raise the cut, shorten the lead, or bring more rows."
            )
        if not is_ahead[clusters == chosen].any():
            raise InputError(
                f"No row of the chosen cluster lies within {settings.lead_text} before an event, "
                "so a detector cannot be scored. Choose another, lengthen the lead, or raise the "
                "cut."
            )
        # Each cluster is cut into blocks of equally many normal rows, so every fold has its share.
        blocks = np.zeros(len(rows), int)
        for own in (clusters == each for each in np.unique(clusters)):
            blocks[own] = equal_blocks((np.cumsum(~is_ahead[own]) - 1).clip(0), BLOCKS)
        # This fills the gaps, and scales the readings so that they fit single precision.
        sensors = (each[rows] for each in readings.sensors.values)
        scaled = [standardise(each, *median_and_scale(each, "largest")) for each in sensors]
        matrix = np.stack(scaled, axis=1, dtype=np.float32)

        def run(own: Mask | slice, seed: int) -> Floats:
            progress(f"Training autoencoders: seed {seed + 1} of {settings.seeds}")
            shuffle = np.random.default_rng(seed) if settings.split == "rows" else None
            folds = interleaved_folds(blocks, FOLDS, shuffle)[own]
            return _error_ratios(matrix[own], ~is_ahead[own], folds, settings.false_alarms, seed)

        ratios = np.zeros((2, settings.seeds, len(rows)), np.float32)
        with one_thread():
            for seed in range(settings.seeds):
                ratios[:, seed] = run(slice(None), seed)
                for own in (clusters == each for each in large):
                    if not own.all():
                        ratios[1, seed, own] = run(own, seed)
        notes = [LEAKAGE_NOTE] if settings.split == "rows" else []
        if not (scored := np.isin(clusters, large)).all():
            left = np.unique(readings.codes[rows[~scored]])
            notes.append(
                f"{names(readings.category.categories[code] for code in left)} cannot teach an "
                f"autoencoder, with under {FEWEST_NORMAL} normal rows in a cluster. Those "
                f"{count(int((~scored).sum()), 'row')} are in all data, but are not scored."
            )
        positions, by_data = readings.positions[rows], {ALL_DATA: ratios[0], SELECTED: ratios[1]}
        return cls(positions, is_ahead, clusters, blocks, by_data, tuple(notes)).take(scored)

    def take(self, rows: Mask) -> DetectorScores:
        arrays = (self.positions[rows], self.is_ahead[rows], self.clusters[rows], self.blocks[rows])
        ratios = {data: each[:, rows] for data, each in self.ratios.items()}
        return DetectorScores(*arrays, ratios, self.notes)

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"data": data, "seed": seed, **alarm_metrics(self.is_ahead, each)}
            for data, ratios in self.ratios.items()
            for seed, each in enumerate(ratios)
        )

    def f1_gain(self) -> tuple[float, float]:
        """Return the 95% interval of the gain in F1, by a paired bootstrap of seeds and blocks."""
        # F1 is twice the true positives, over the predicted and the actual positives together.
        before, after = (
            (2.0 * (alarms & self.is_ahead), 1.0 * alarms + self.is_ahead)
            for alarms in (self.ratios[ALL_DATA] > 1, self.ratios[SELECTED] > 1)
        )
        blocks = pd.factorize(self.clusters * BLOCKS + self.blocks)[0]
        return paired_bootstrap(before, after, blocks).interval


def _labelled_rows(readings: Readings, lead: int | str) -> tuple[Ints, Mask]:
    """Return the rows to use, and for each whether an event follows within the lead.

    A reading taken during an event gives it away, so it is dropped unless the lead is 0.
    """
    if not readings.event:
        hint = "Name their column with event= (--event)."
        raise InputError("A detector needs events.", hint, option="event")
    is_event, rows = readings.is_event, np.arange(len(readings.is_event))
    clock: Floats = rows.astype(float)
    if isinstance(lead, str):
        if not (readings.time and readings.time[0].kind == "date"):
            raise InputError(f"A lead of {lead} needs a time column with dates. Give it in rows.")
        clock = readings.time[1]
    if not is_event.any():
        raise InputError(f"{readings.event!r} marks no event, so a detector cannot be scored.")
    if not (reach := seconds_in(lead) if isinstance(lead, str) else lead):
        return rows, is_event
    events, others = np.append(clock[is_event], np.inf), clock[~is_event]
    return rows[~is_event], events[np.searchsorted(events, others)] - others <= reach


def _error_ratios(
    matrix: Floats, is_normal: Mask, folds: Ints, false_alarms: float, seed: int
) -> Floats:
    """Return each row's out-of-fold reconstruction error, divided by the alarm threshold.

    The normal rows of the next fold set that threshold, and those of the others train the network.
    """
    rng, width = np.random.default_rng(seed), matrix.shape[1]
    outer, inner = min(WIDEST, 2 * width), int(np.clip(width // 3, 1, WIDEST // 2))
    networks = Perceptron.initialised([width, outer, inner, outer, width], FOLDS, rng, "tanh")
    training = [np.flatnonzero(is_normal & ((folds - fold) % FOLDS > 1)) for fold in range(FOLDS)]
    means, stds = np.stack([mean_and_std(matrix[subsample(rows)]) for rows in training], axis=1)
    drawn = np.stack([rng.choice(rows, (STEPS, BATCH)) for rows in training], axis=1)
    batches = (standardise(matrix[rows], means[:, None], stds[:, None]) for rows in drawn)
    networks = networks.trained(((each, each) for each in batches), RATE)

    def errors(fold: int, rows: Ints | Mask) -> Floats:
        scaled = standardise(matrix[rows], means[fold], stds[fold])
        return np.square(networks.copy_at(fold)(scaled) - scaled, dtype=float).mean(axis=1)

    ratios = np.zeros(len(matrix))
    for fold in range(FOLDS):
        calibration = subsample(np.flatnonzero(is_normal & (folds == (fold + 1) % FOLDS)))
        threshold = np.quantile(errors(fold, calibration), 1 - false_alarms)
        ratios[folds == fold] = errors(fold, folds == fold) / max(float(threshold), 1e-12)
    return ratios


def alarm_metrics(is_ahead: Mask, ratios: Floats) -> dict[str, float]:
    """Return the metrics of alarms at ratios above 1. Recall, F1 and AUC need a positive row."""
    alarms = ratios > 1
    counts = _, false_positives, _, true_negatives = metrics.confusion(is_ahead, alarms)
    precision, recall, f1 = metrics.precision_recall_f1(is_ahead, alarms)
    return dict(zip(COUNTS, counts, strict=True)) | {
        "precision": precision if alarms.any() else 0.0,
        "recall": recall,
        "f1": f1,
        "false_positive_rate": false_positives / (false_positives + true_negatives or np.nan),
        "auc": metrics.auc(is_ahead, ratios),
    }
