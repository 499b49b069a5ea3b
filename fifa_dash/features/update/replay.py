"""Prequential evaluation: every row is predicted before any update has seen it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.tasks import EVERY_ROW, Grouping, Measure, Outcome
from fifa_dash.features.drift.alarm import Alarm, are_judged
from fifa_dash.features.drift.timeline import Timeline
from fifa_dash.features.update.methods import Updater, Version
from fifa_dash.stats.intervals import Estimate, paired_ratio
from fifa_dash.stats.splits import Split

#: The methods of a `Replay` that do not update the network.
NO_UPDATE, YOURS, CORRECTION = "no update", "your model", "correction layer"
#: The periods that are predicted at once, for speed. An update among them discards the rest.
AHEAD = 16


@dataclass(frozen=True, eq=False)
class Replay:
    """What one method, with one batch size, predicted for the later rows."""

    method: str
    #: In periods, or None if nothing is updated.
    batch: int | None
    name: str
    predictions: Floats
    versions: Sequence[Version]
    #: The predictions against which its cut is measured.
    baseline: Floats

    @property
    def updates(self) -> int:
        return len(self.versions) - 1


@dataclass(frozen=True, eq=False)
class Backtest:
    timeline: Timeline
    #: The rows that may be predicted and learnt from.
    usable: Mask
    #: "alarm" to update when the alarm rings, or "batch" to update after every batch.
    when: str

    @cached_property
    def scored(self) -> Mask:
        return self.usable & self.timeline.monitored & (self.timeline.periods.of_row >= 0)

    def run(self, updater: Updater, alarm: Alarm, batch: int, tick: Callable[[], object]) -> Floats:
        """Return the predictions for the scored rows, and NaN for the others."""
        periods = self.timeline.periods
        judged = are_judged(sizes := periods.counts(self.scored))
        order = periods.order[self.usable[periods.order]]
        starts = np.searchsorted(periods.of_row[order], np.arange(len(periods) + 1))
        predictions, running = np.full(len(self.scored), np.nan), 0
        start = int((sizes > 0).argmax())
        while start < len(periods):
            tick()
            is_timed = self.when == "batch" or (updater.is_continual and len(updater.versions) > 1)
            ahead = np.arange(start, min(start + (batch if is_timed else AHEAD), len(periods)))
            rows = order[starts[start] : starts[ahead[-1] + 1]]
            if len(rows := rows[self.scored[rows]]):
                predictions[rows] = updater.predict(rows)
            is_due, start = is_timed and len(ahead) == batch, int(ahead[-1]) + 1
            above = [] if is_timed else self._above(alarm, ahead, rows, predictions[rows])
            for period, is_above in zip(ahead.tolist(), above, strict=False):
                if judged[period]:
                    running = running + 1 if is_above else 0
                if is_due := running >= alarm.times:
                    # The periods after this one are predicted again, by the new version.
                    start, running = period + 1, 0
                    break
            if is_due:
                past = order[: starts[start]]
                updater.update(start - 1, past, past[starts[max(start - 2 * batch, 0)] :])
        return predictions

    def _above(self, alarm: Alarm, periods: Ints, rows: Ints, predictions: Floats) -> list[bool]:
        outcome = self.timeline.stream.outcome.take(rows).with_predictions(predictions)
        own = Grouping(EVERY_ROW, self.timeline.periods.of_row[rows] - periods[0], len(periods))
        return alarm.is_above(alarm.measure.of(outcome, own)).tolist()


def error_cut(
    measure: Measure, before: Outcome, after: Outcome, split: Split, comparisons: int
) -> Estimate:
    """Estimate the share by which the measure falls, from a paired interval for the ratio.

    Bonferroni's correction allows for picking the best of the `comparisons`.
    """
    then, now = measure.terms(before), measure.terms(after)
    if not (changed := np.flatnonzero(then != now)).size:
        return Estimate(0.0, 0.0, 0.0)
    if not then.any():
        return Estimate(-np.inf, -np.inf, -np.inf)
    # Before the first update both predict the same, so those rows add no sampling noise.
    rows = np.arange(changed[0], len(then))
    same, then, now = then[: changed[0]].sum(), then[rows], now[rows]
    total = Estimate(float(now.sum()), 0.0, np.inf)
    if len(rows) > 2 and then.any() and now.any():
        ratio = paired_ratio(now, then, split.along(rows), comparisons)
        total = ratio.transformed(lambda each: each * then.sum())
    return total.transformed(lambda each: 1 - measure.of_mean((same + each) / (same + then.sum())))
