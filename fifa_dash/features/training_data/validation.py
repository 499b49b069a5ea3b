"""Detect the events twice, with all data and with the selected data, on the same rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.features.drift.periods import seconds_in
from fifa_dash.features.training_data.autoencoders import FOLDS, reconstruction_errors
from fifa_dash.features.training_data.readings import Readings
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.stats.splits import equal_blocks, interleaved_folds

ALL_DATA, SELECTED = "all data", "selected data"
#: The normal rows that a cluster needs for an autoencoder, and the stretches that it is cut into.
FEWEST_TAUGHT, STRETCHES = 200, 100
FLATTERING = (
    "Rows were held out one by one, so each had its neighbours in training. "
    "That flatters a detector: in use, it meets whole stretches that are new to it."
)


@dataclass(frozen=True, eq=False)
class DetectorScores:
    """Its arrays count the scored rows."""

    #: Their places among the readings.
    rows: Ints
    is_ahead: Mask
    clusters: Ints
    stretches: Ints
    #: By training data: seeds by rows, the reconstruction error over its threshold.
    ratios: dict[str, Floats]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        readings: Readings,
        clusters: Ints,
        chosen: int,
        plan: SelectionSettings,
        progress: Progress,
    ) -> DetectorScores:
        if not readings.event:
            raise InputError(
                "A detector needs events.",
                "Name their column with event= (--event).",
                option="event",
            )
        is_ahead, usable = moved_earlier(readings, plan.lead)
        rows = np.flatnonzero(usable)
        is_ahead, of_row = is_ahead[rows], clusters[readings.codes[rows]]
        stretches = _stretches(of_row, is_ahead)
        taught = np.flatnonzero(np.bincount(of_row, ~is_ahead, 1)[1:] >= FEWEST_TAUGHT) + 1
        scored = np.isin(of_row, taught)
        _check(readings, plan, scored & (of_row == chosen), is_ahead)
        matrix = _filled(readings.matrix[rows])
        ratios = np.zeros((2, plan.seeds, len(rows)), np.float32)

        def run(some: Mask | slice, seed: int) -> Floats:
            progress(f"Training autoencoders: seed {seed + 1} of {plan.seeds}")
            shuffle = np.random.default_rng(seed) if plan.split == "rows" else None
            folds = interleaved_folds(stretches, FOLDS, shuffle)
            return reconstruction_errors(
                matrix[some], ~is_ahead[some], folds[some], plan.false_alarms, seed
            )

        with one_thread():
            for seed in range(plan.seeds):
                ratios[:, seed] = run(slice(None), seed)
                for own in (of_row == cluster for cluster in taught):
                    if not own.all():
                        ratios[1, seed, own] = run(own, seed)
        notes = [FLATTERING] * (plan.split == "rows")
        if not scored.all():
            left = np.unique(readings.codes[rows[~scored]])
            notes.append(
                f"{names(readings.category.categories[code] for code in left)} cannot teach an "
                f"autoencoder, with under {FEWEST_TAUGHT} normal rows in a cluster. Those "
                f"{count(int((~scored).sum()), 'row')} are in all data, but are not scored."
            )
        by_data = dict(zip((ALL_DATA, SELECTED), ratios[:, :, scored], strict=True))
        return cls(
            rows[scored], is_ahead[scored], of_row[scored], stretches[scored], by_data, tuple(notes)
        )

    def of_cluster(self, cluster: int) -> DetectorScores:
        own = self.clusters == cluster
        return replace(
            self,
            rows=self.rows[own],
            is_ahead=self.is_ahead[own],
            clusters=self.clusters[own],
            stretches=self.stretches[own],
            ratios={data: each[:, own] for data, each in self.ratios.items()},
        )


def moved_earlier(readings: Readings, lead: int | str) -> tuple[Mask, Mask]:
    """The rows that an event follows within the lead, and all rows but the events themselves.

    A reading taken during an event gives it away. With no lead, those are the ones to detect.
    """
    is_event, clock = readings.is_event, np.arange(len(readings.is_event), dtype=float)
    if isinstance(lead, str):
        if not (readings.time and readings.time[0].kind == "date"):
            raise InputError(f"A lead of {lead} needs a time column with dates. Give it in rows.")
        clock = readings.time[1]
    if not (reach := seconds_in(lead) if isinstance(lead, str) else lead):
        return is_event, np.ones(len(is_event), bool)
    events = np.append(clock[is_event], np.inf)
    return (events[np.searchsorted(events, clock)] - clock <= reach) & ~is_event, ~is_event


def _stretches(clusters: Ints, is_ahead: Mask) -> Ints:
    """Of equally many normal rows, cluster by cluster, so that each fold has its part of them."""
    stretches = np.zeros(len(clusters), int)
    for own in (clusters == cluster for cluster in np.unique(clusters)):
        ranks = (np.cumsum(~is_ahead[own]) - 1).clip(0)
        stretches[own] = equal_blocks(ranks, STRETCHES)
    return stretches


def _check(readings: Readings, plan: SelectionSettings, scored: Mask, is_ahead: Mask) -> None:
    if not readings.is_event.any():
        raise InputError(f"{readings.event!r} marks no event, so a detector cannot be scored.")
    if not scored.any():
        raise InputError(
            f"The chosen cluster lacks the {FEWEST_TAUGHT} normal rows that an autoencoder needs. "
            "Choose another, raise the cut, shorten the lead, or bring more rows."
        )
    if not (scored & is_ahead).any():
        lead = plan.lead if isinstance(plan.lead, str) else count(plan.lead, "row")
        raise InputError(
            f"No row of the chosen cluster lies within {lead} before an event, so a detector "
            "cannot be scored. Choose another, lengthen the lead, or raise the cut."
        )


def _filled(matrix: Floats) -> Floats:
    """Around the medians, at which gaps stand, and so fit for single precision."""
    for column in matrix.T:
        present = subsample(column[~np.isnan(column)])
        column -= np.median(present) if len(present) else 0
        column /= np.fmax.reduce(np.abs(column), initial=0) or 1
    return np.nan_to_num(matrix, copy=False).astype(np.float32)
