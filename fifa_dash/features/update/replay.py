"""Run the stream again. Every row is predicted before any update has seen it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.tasks import EVERY_ROW, Grouping
from fifa_dash.features.drift.alarm import Alarm, are_judged
from fifa_dash.features.drift.timeline import Timeline
from fifa_dash.features.update.methods import Updater

#: The periods that are predicted at once, in the hope that no update comes between them.
AHEAD = 16


@dataclass(frozen=True, eq=False)
class Replay:
    timeline: Timeline
    #: The rows that the network can take.
    usable: Mask
    #: Either "alarm", or "batch" to update after each.
    when: str

    @cached_property
    def scored(self) -> Mask:
        return self.usable & self.timeline.watched & (self.timeline.periods.of_row >= 0)

    @cached_property
    def sizes(self) -> Ints:
        return self.timeline.periods.counts(self.scored)

    def run(
        self, updater: Updater, alarm: Alarm, batch: int, check: Callable[[], object]
    ) -> Floats:
        """The predictions for the scored rows, and NaN for the others."""
        periods, judged = self.timeline.periods, are_judged(self.sizes)
        order = periods.order[self.usable[periods.order]]
        starts = np.searchsorted(periods.of_row[order], np.arange(len(periods) + 1))
        predictions, running = np.full(len(self.scored), np.nan), 0
        start = int((self.sizes > 0).argmax())
        while start < len(periods):
            check()
            is_regular = self.when == "batch" or (updater.goes_on and len(updater.versions) > 1)
            ahead = np.arange(start, min(start + (batch if is_regular else AHEAD), len(periods)))
            rows = order[starts[start] : starts[ahead[-1] + 1]]
            if len(rows := rows[self.scored[rows]]):
                predictions[rows] = updater.predict(rows)
            is_due, start = is_regular and len(ahead) == batch, int(ahead[-1]) + 1
            above = [] if is_regular else self._above(alarm, ahead, rows, predictions[rows])
            for period, is_above in zip(ahead.tolist(), above, strict=False):
                running = (running + 1) * is_above if judged[period] else running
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
