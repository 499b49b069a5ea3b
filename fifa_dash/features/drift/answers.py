"""The alarm's second cause: the model gives no answer in far more rows than it used to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.features.drift.alarm import QUIET, RANG, UNKNOWN, Alarm, are_judged, ringing
from fifa_dash.features.drift.rates import Rate, runs_of

#: Where the reference has next to no such rows, a few strays must not count as a rise.
LEAST_RISE = 0.05
#: Per period, the rows that the model was to answer, and those of them that it did not.
COUNTS = ["asked", "unanswered"]


@dataclass(frozen=True, eq=False)
class Answers:
    """The arrays have an entry per period, and count its watched rows."""

    asked: Floats
    unanswered: Floats
    reference: Rate
    factor: float
    times: int

    @classmethod
    def within(cls, alarm: Alarm, reference: pd.DataFrame, later: pd.DataFrame) -> Answers:
        """Both have the `COUNTS` of the same periods."""
        _, outages = _usual_and_outages(reference)
        return cls.against(alarm, reference, later[COUNTS] + reference[COUNTS].mul(outages, axis=0))

    @classmethod
    def against(cls, alarm: Alarm, reference: pd.DataFrame, later: pd.DataFrame) -> Answers:
        asked, unanswered = reference[COUNTS].to_numpy(float)[_usual_and_outages(reference)[0]].T
        # With a variance inflation, one outage in the reference would excuse a model that has
        # stopped for good. So the length of a run allows for outages, and the test does not.
        rate = Rate(int(unanswered.sum()), int(asked.sum()))
        own = cls(asked, unanswered, rate, alarm.factor, 1)
        # A pause that recurs in the reference, as each night, is usual at about that length.
        recurring = sorted([0, 0, *map(len, own.spells)])[-2]
        times = max(alarm.times, int(np.ceil(alarm.factor * recurring)))
        asked, unanswered = later[COUNTS].to_numpy(float).T
        return cls(asked, unanswered, rate, alarm.factor, times)

    def take(self, periods: Mask) -> Answers:
        return replace(self, asked=self.asked[periods], unanswered=self.unanswered[periods])

    @property
    def limit(self) -> float:
        """The factor is on the odds, since a share above a half cannot double."""
        share = self.reference.share
        raised = self.factor * share / (1 + (self.factor - 1) * share)
        return max(raised, share + LEAST_RISE * (1 - share))

    @cached_property
    def shares(self) -> Floats:
        return self.unanswered / np.where(self.asked, self.asked, np.nan)

    @cached_property
    def judged(self) -> Mask:
        return are_judged(self.asked)

    @cached_property
    def _runs(self) -> list[Ints]:
        high = self.shares > self.limit
        return self.reference.risen(self.unanswered, self.asked, high, self.judged)

    @property
    def spells(self) -> list[Ints]:
        return [run for run in self._runs if len(run) >= self.times]

    @property
    def ringing(self) -> Mask:
        return ringing(self.spells, self.times, len(self.asked))

    @property
    def is_ringing(self) -> bool:
        return bool(self.spells and self.ringing[self.judged][-1])

    @property
    def status(self) -> str:
        if self.spells:
            return RANG
        return UNKNOWN if self._runs and len(self._runs[0]) == self.judged.sum() else QUIET

    @property
    def finding(self) -> str:
        """Empty if there is nothing to tell."""
        if self.status == QUIET:
            return ""
        periods = np.concatenate(self.spells or self._runs)
        unanswered, asked = (int(each[periods].sum()) for each in (self.unanswered, self.asked))
        return (
            f"The model gave no answer in {unanswered:,} of {formatting.count(asked, 'row')} "
            f"({formatting.percent(unanswered / asked)}), against "
            f"{formatting.percent(self.reference.share)} in the reference."
        )


def _usual_and_outages(reference: pd.DataFrame) -> tuple[Mask, Mask]:
    """Periods before the model's first answer are neither.

    A run without any answer is an outage if it ends the reference, or outweighs the rest of it.
    """
    asked, unanswered = reference[COUNTS].to_numpy(float).T
    has_begun, outages = np.cumsum(asked - unanswered) > 0, np.zeros(len(asked), bool)
    for run in runs_of(asked == unanswered, has_begun & (asked > 0)):
        is_last = not asked[run[-1] + 1 :].any()
        outages[run] = is_last or 2 * asked[run].sum() > asked[has_begun].sum()
    return has_begun & ~outages, outages
