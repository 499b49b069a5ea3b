"""A stream's error period by period, and the alarms that it rings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash import phrasing
from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.drift.alarm import RANG, UNKNOWN, Alarm, are_judged, measures_of, show_size
from fifa_dash.drift.periods import Periods
from fifa_dash.drift.stream import Stream


@dataclass(frozen=True, eq=False)
class Timeline:
    stream: Stream
    periods: Periods
    alarm: Alarm
    #: The rows that the alarm watches.
    watched: Mask
    #: Periods after the last, whose rows an analysis has left out for lack of a truth.
    unscored: int = 0

    @cached_property
    def is_watched(self) -> Mask:
        return self.periods.sums(self.watched) > 0

    @cached_property
    def counted(self) -> Mask:
        """A period that the reference ends in is judged by its later rows alone."""
        return self.stream.scored & (self.watched | ~self.is_watched[self.periods.of_row])

    @cached_property
    def sizes(self) -> Floats:
        return self.periods.sums(self.counted)

    @cached_property
    def judged(self) -> Mask:
        return are_judged(self.sizes) & self.is_watched

    @cached_property
    def errors(self) -> dict[str, Floats]:
        """By measure, the alarm's own first."""
        outcome = self.stream.outcome
        return {
            each.key: each.of_mean(self.periods.means(self.counted, each.terms(outcome)))
            for each in measures_of(outcome, self.alarm.measure.key)
        }

    @property
    def error(self) -> Floats:
        return self.errors[self.alarm.measure.key]

    @cached_property
    def spells(self) -> list[Ints]:
        return self.alarm.spells(self.error, self.judged)

    @property
    def is_ringing(self) -> bool:
        return bool(self.spells) and self.spells[-1][-1] == np.flatnonzero(self.judged)[-1]

    @property
    def status(self) -> str:
        errors = np.pad(self.error[self.is_watched], (0, self.unscored))
        return self.alarm.status(errors, self._judged_to_the_end)

    @property
    def _judged_to_the_end(self) -> Mask:
        return np.pad(self.judged[self.is_watched], (0, self.unscored))

    def table(self) -> pd.DataFrame:
        periods, state = self.periods, np.full(len(self.periods), "below", object)
        state[self.alarm.is_above(self.error)] = "above"
        state[self.alarm.ringing(self.error, self.judged)] = RANG
        state[~self.judged] = "too few rows"
        state[~self.is_watched] = "not watched"
        state[self.sizes == 0] = "no truth"
        is_dated = periods.axis.kind == "date"
        start = pd.to_datetime(periods.places, unit="s") if is_dated else periods.places
        lines = {"period": periods.labels, "start": start, "rows": self.sizes, **self.errors}
        return pd.DataFrame(lines | {"state": pd.array(state, "str")})

    def alarms(self) -> pd.DataFrame:
        labels = self.periods.labels
        return pd.DataFrame(
            [
                (
                    labels[s[self.alarm.times - 1]],
                    labels[s[0]],
                    labels[s[-1]],
                    len(s),
                    self.error[s].max(),
                )
                for s in self.spells
            ],
            columns=["rang", "first", "last", "periods", "highest"],
        )

    @property
    def rule(self) -> str:
        alarm, outcome = self.alarm, self.stream.outcome
        limit, usual = (show_size(outcome, each) for each in (alarm.limit, alarm.reference_error))
        running = phrasing.count(alarm.times, self.periods.noun) + " running" * (alarm.times > 1)
        return (
            f"It rings when the {alarm.measure.name} is above {limit} for {running}: "
            f"{phrasing.exact(alarm.factor)} times the reference's {usual}."
        )

    @property
    def statement(self) -> str:
        return f"{self.finding} {self.rule}"

    @property
    def finding(self) -> str:
        judged = phrasing.count(int(self.judged.sum()), self.periods.noun)
        if not self.judged.any():
            lack = "a truth and a prediction" if not self.stream.scored.any() else "rows enough"
            return f"The alarm cannot be checked: no later {self.periods.noun} has {lack}."
        if self.spells:
            first, more = self.alarms()["rang"].iloc[0], len(self.spells) - 1
            is_moment = self.periods.axis.kind == "date" and first[0].isdigit()
            word = {
                "day": "on",
                "hour": "at",
                "period": "in the period from",
                "batch": "in the batch",
            }
            when = f"{word.get(self.periods.noun, 'in') if is_moment else 'in'} {first}"
            again = f", and {phrasing.count(more, 'more time')} since" * bool(more)
            now = "It is still ringing." if self.is_ringing else "It has since stopped."
            return f"The alarm rang {when}{again}. {now}"
        if self.alarm.cannot_ring:
            return "The alarm cannot ring: no error rate is above 100%. Lower the factor."
        if self.alarm.is_blind(self._judged_to_the_end):
            last = self.periods.labels[np.flatnonzero(self.judged)[-1]]
            return f"The alarm cannot be checked after {last}: it lacks truths or predictions."
        if self.status == UNKNOWN:
            return f"The error is above the limit, but {judged} cannot ring the alarm."
        above = self.alarm.is_above(self.error[self.judged])
        last = ", though the last is above the limit" * bool(above[-1])
        return f"The alarm did not ring in {judged}{last}."
