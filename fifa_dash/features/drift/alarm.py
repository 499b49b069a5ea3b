"""The alarm: an error above its limit, several periods running."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.building import check_squares
from fifa_dash.data.outcome.tasks import Measure, Outcome
from fifa_dash.features.drift.rates import runs_of
from fifa_dash.features.drift.settings import DriftSettings

#: A period with fewer rows than this, and under half the usual number, is passed over.
FEWEST_JUDGED = 5
RANG, QUIET, UNKNOWN = "alarm", "quiet", "unknown"
#: An error of this many times those of 19 rows in 20 is no part of the usual error.
WILD = 10


def measures_of(outcome: Outcome, first: str) -> list[Measure]:
    return sorted(outcome.measures, key=lambda each: each.key != first)


@dataclass(frozen=True)
class Alarm:
    measure: Measure
    reference_error: float
    factor: float
    times: int

    @classmethod
    def of(cls, watch: DriftSettings, outcome: Outcome, reference: Ints) -> Alarm:
        measure = measures_of(outcome, watch.measure)[0]
        if measure.power == 2:
            check_squares(outcome.error)
        error = measure.of(outcome, reference[~are_wild(outcome, reference)])
        return cls.from_reference(watch, measure, error, len(reference))

    @classmethod
    def from_reference(
        cls, watch: DriftSettings, measure: Measure, error: float, rows: int
    ) -> Alarm:
        # A classifier without a mistake so far is not one that makes none.
        least = 0.5 / rows if measure.is_rate else 0
        return cls(measure, watch.reference_error or max(error, least), watch.factor, watch.times)

    @property
    def limit(self) -> float:
        return self.factor * self.reference_error

    def is_above(self, errors: Floats) -> Mask:
        """Rounding must not lift an error rate of exactly twice the reference above it."""
        return errors > self.limit * (1 + 1e-9)

    def spells(self, errors: Floats, judged: Mask) -> list[Ints]:
        """The periods of each run that rings. One that is not judged neither counts nor ends it.

        >>> errors, judged = np.array([3, 3, 1, 3, 0, 3, 3, 3, 2]), np.arange(9) != 4
        >>> Alarm(Measure("mae", "MAE"), 1, 2, 3).spells(errors, judged)
        [array([3, 5, 6, 7])]
        """
        return runs_of(self.is_above(errors), judged, self.times)

    def ringing(self, errors: Floats, judged: Mask) -> Mask:
        return ringing(self.spells(errors, judged), self.times, len(errors))

    def status(self, errors: Floats, judged: Mask) -> str:
        """Give the watched periods alone."""
        if self.spells(errors, judged):
            return RANG
        is_open = self.is_above(errors[judged]).all()
        return UNKNOWN if is_open or self.cannot_ring or self.is_blind(judged) else QUIET

    def is_blind(self, judged: Mask) -> bool:
        """Whether it could have rung, unseen, since the last period that was judged."""
        return not judged[-max(self.times, 2) :].any()

    @property
    def cannot_ring(self) -> bool:
        return self.measure.is_rate and self.limit >= 1


def ringing(spells: list[Ints], times: int, periods: int) -> Mask:
    """Each run rings from its `times`-th period on."""
    rings = np.zeros(periods, bool)
    for spell in spells:
        rings[spell[times - 1 :]] = True
    return rings


def gravest(*statuses: str) -> str:
    return min(statuses, key=(RANG, UNKNOWN, QUIET).index)


def large_size(outcome: Outcome, rows: Ints) -> float:
    """The error that 19 rows in 20 stay within. Infinite if the rows cannot tell a scale."""
    if len(rows) < 20:
        return np.inf
    place = -1 - max(2, len(rows) // 20)
    return np.partition(outcome.absolute_error[rows], place)[place] or np.inf


def wild_size(outcome: Outcome, rows: Ints) -> float:
    """One slip of a sensor would decide an RMSE."""
    return WILD * large_size(outcome, rows)


def are_wild(outcome: Outcome, rows: Ints) -> Mask:
    return outcome.absolute_error[rows] > wild_size(outcome, rows)


def of_wild(positions: Ints) -> str:
    rows = formatting.count(len(positions), "row")
    return f"{rows} with an error far beyond all others, such as row {positions[0] + 1:,}."


def are_judged(sizes: Floats | Ints) -> Mask:
    usual = np.median(sizes[sizes > 0]) if sizes.any() else 1
    return sizes >= min(FEWEST_JUDGED, usual / 2)
