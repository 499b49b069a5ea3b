"""The natural bounds of a regression's truth, which no corrected value passes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.outcome.tasks import Outcome

#: A truth is a share if it stays within one of these, and comes this near to it.
WHOLES, NEAR = (1.0, 100.0), 0.95


@dataclass(frozen=True)
class Bounds:
    low: float | None = None
    high: float | None = None
    #: The model's largest error.
    reach: float = 0.0

    @classmethod
    def of(cls, outcome: Outcome) -> Bounds:
        if not outcome.signed:
            return cls()
        least, most = outcome.truth.min(), outcome.truth.max()
        reach = float(np.abs(outcome.error).max())
        if least < 0:
            return cls(None, 0.0 if most <= 0 else None, reach)
        return cls(0.0, next((each for each in WHOLES if NEAR * each <= most <= each), None), reach)

    def clip(self, corrected: Floats, prediction: Floats) -> Floats:
        """A prediction that passes a bound by more than the model ever erred shows it to be none,
        as when a table of summer's temperatures is followed by winter's.
        """
        clipped = np.clip(corrected, self.low, self.high)
        beyond = np.abs(prediction - np.clip(prediction, self.low, self.high))
        return np.where(beyond > self.reach, corrected, clipped)
