"""How far one variable has moved: its PSI and its Cramér-von Mises statistic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.stats.two_sample import cramer_von_mises, psi, psi_bound

DECILES = np.arange(1, 10)
#: The reference's commonest categories get a bin each, and the others share one.
MOST_CATEGORIES = 20
#: The customary PSI below which a shift is of no concern.
SLIGHT = 0.1
#: How often a variable of independent rows passes for drifted. It is low, since they are many.
FALSE_ALARMS = 0.005
#: The stretches of the reference that show its own swings, and the most rows read of each.
RUNS, RUN_ROWS = 100, 500
DRIFTED, USUAL, STEADY, ABSENT = "drifted", "within its swings", "steady", "absent"


@dataclass(frozen=True)
class Move:
    psi: float = np.nan
    cvm: float = np.nan
    #: The PSI that the reference's own swings, or sampling noise, could give.
    usual_psi: float = np.nan
    verdict: str = ABSENT
    #: Medians, for numbers.
    before: float = np.nan
    after: float = np.nan
    remark: str = "The new table has no such column."


def move_of(variable: Variable, reference: Floats, later: Floats) -> Move:
    """The `reference` is in the order of time."""
    sides = [np.sort(each) for each in (reference, later)]
    sides = [each[: np.searchsorted(each, np.nan)] for each in sides]
    bins = _binning(variable, sides[0])
    before, after = (
        np.append(bins.counts(side), len(whole) - len(side))
        for side, whole in zip(sides, (reference, later), strict=True)
    )
    size, usual = float(psi(before, after)), _usual_psi(bins, reference, before, after)
    verdict = STEADY if size < SLIGHT else DRIFTED if size > usual else USUAL
    gaps = (before[-1] / len(reference), after[-1] / len(later))
    if variable.kind == "category":
        return Move(
            size, np.nan, usual, verdict, remark=_remark(variable, sides, gaps) or _NO_ORDER
        )
    statistic, untied = cramer_von_mises(*sides) if min(map(len, sides)) > 1 else (np.nan, np.nan)
    remark = _remark(variable, sides, gaps)
    # A PSI stops growing once one decile holds every row, however far they then move.
    if verdict == USUAL and _has_left(*sides):
        verdict, remark = DRIFTED, remark or "Most later values lie outside the reference's range."
    if not remark and np.isnan(statistic):
        remark = "CvM needs two values on each side."
    elif statistic > 2 * untied + 1:
        remark = f"{remark} Equal values inflate its CvM, from {formatting.number(untied)}.".strip()
    medians = [
        side[[(len(side) - 1) // 2, len(side) // 2]].mean() if len(side) else np.nan
        for side in sides
    ]
    return Move(size, statistic, usual, verdict, medians[0], medians[1], remark)


class _NumberBins:
    """The reference's deciles. A value that fills more than one of them gets a bin to itself."""

    def __init__(self, values: Floats) -> None:
        deciles = values[-(-DECILES * len(values) // 10) - 1] if len(values) else values
        edges, repeats = np.unique(deciles, return_counts=True)
        self.edges = np.union1d(edges, np.nextafter(edges[repeats > 1], -np.inf))

    def counts(self, values: Floats) -> Ints:
        return np.diff(np.searchsorted(values, self.edges, "right"), prepend=0, append=len(values))

    def codes(self, values: Floats) -> Ints:
        return np.searchsorted(self.edges, values)


class _CategoryBins:
    """The last but one holds the rare categories, and the last those that the reference lacks."""

    def __init__(self, values: Floats) -> None:
        seen, counts = np.unique(values.astype(int), return_counts=True)
        common = seen[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]
        self.size = len(common) + 2
        self.bins = np.full(seen.max(initial=0) + 2, self.size - 1)
        self.bins[seen] = self.size - 2
        self.bins[common] = np.arange(len(common))

    def counts(self, values: Floats) -> Ints:
        return np.bincount(self.codes(values), minlength=self.size)

    def codes(self, values: Floats) -> Ints:
        return self.bins[np.clip(np.nan_to_num(values), -1, len(self.bins) - 1).astype(int)]


Binning = _NumberBins | _CategoryBins


def binning_of(variable: Variable, reference: Floats) -> Binning:
    return _binning(variable, np.sort(reference[~np.isnan(reference)]))


def counts_in(bins: Binning, values: Floats) -> Ints:
    """The last is of the gaps."""
    present = np.sort(values[~np.isnan(values)])
    return np.append(bins.counts(present), len(values) - len(present))


def _binning(variable: Variable, ordered: Floats) -> Binning:
    return (_CategoryBins if variable.kind == "category" else _NumberBins)(ordered)


def _usual_psi(bins: Binning, reference: Floats, before: Ints, after: Ints) -> float:
    """Plant data wander, so a test for independent rows would call every shift real."""
    n, m = len(reference), int(after.sum())
    noise = psi_bound(int(np.count_nonzero(before)), n, m, FALSE_ALARMS)
    if (length := min(m, n // 20)) < 2:
        return noise
    steps = np.arange(rows := min(length, RUN_ROWS)) * length // rows
    runs = reference[np.linspace(0, n - length, RUNS).astype(int)[:, None] + steps]
    codes = np.where(np.isnan(runs), len(before) - 1, bins.codes(runs))
    codes += len(before) * np.arange(RUNS)[:, None]
    counts = np.bincount(codes.ravel(), minlength=RUNS * len(before)).reshape(RUNS, -1)
    # Noise in a PSI falls with the rows, so that of a short run is scaled to the sides' lengths.
    swing = psi(before, counts).max() * (1 / n + 1 / m) / (1 / length - 1 / n)
    return float(max(noise, swing))


def _has_left(reference: Floats, later: Floats) -> bool:
    if min(len(reference), len(later)) < 5:
        return False
    return not reference[0] <= later[len(later) // 2] <= reference[-1]


_NO_ORDER = "Categories have no order, and so no CvM."


def _shown(variable: Variable, value: float) -> str:
    is_new = variable.kind == "category" and value == UNSEEN
    return "a new value" if is_new else variable.show(value, 6)


def _remark(variable: Variable, sides: list[Floats], gaps: tuple[float, float]) -> str:
    places = ("in the reference", "in the later rows")
    if empty := [place for place, side in zip(places, sides, strict=True) if not len(side)]:
        return f"Empty {formatting.listing(empty)}, so it has no CvM."
    fixed = [
        f"{_shown(variable, side[0])} {place}"
        for place, side in zip(places, sides, strict=True)
        if len(side) > 1 and side[0] == side[-1]
    ]
    if fixed:
        return f"Constant: {formatting.listing(fixed)}."
    if abs(gaps[1] - gaps[0]) > 0.05:
        return "Gaps went from {} to {}.".format(*map(formatting.percent, gaps))
    return ""
