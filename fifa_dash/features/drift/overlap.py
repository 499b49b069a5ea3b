"""The rows of a new table that the analysis already has, since exports overlap."""

from collections.abc import Sequence

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.fingerprints import repeated_rows
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.stream import Stream


def known_rows(new: Stream, own: Stream, inputs: Sequence[Variable]) -> Mask:
    """Mark the new rows that the analysis has, by time, truth and inputs (or else prediction)."""
    known = np.zeros(new.size, bool)
    if not (own.time and new.time):
        return known
    then = np.isin(own.time[1], new.time[1]) & (own.scored | own.unanswered)
    now = np.isin(new.time[1], own.time[1]) & (new.scored | new.unanswered)
    if not (then.any() and now.any()):
        return known
    shared = [v for v in inputs if new.has(v) and not np.isnan(new.values_of(v)).all()]
    shared = shared or [own.output.variable]

    def columns(stream: Stream, time: Floats, rows: Mask) -> list[Floats]:
        # The truth of a row without an answer does not count, and may have come since.
        truth = np.where(stream.scored, stream.outcome.truth, np.nan)
        return [each[rows] for each in (time, truth, *map(stream.values_of, shared))]

    old, fresh = columns(own, own.time[1], then), columns(new, new.time[1], now)
    known[now] = repeated_rows(old, fresh, shared)
    return known
