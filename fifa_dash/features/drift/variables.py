"""Drift per variable: the population stability index (PSI) and Cramér-von Mises (CvM)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import listing, number, percent
from fifa_dash._utils.threads import parallel_map
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.io.column_names import matching_column
from fifa_dash.stats.two_sample import cramer_von_mises, psi, psi_bound

DRIFTED, ABSENT, WITHIN_SWINGS, STEADY = "drifted", "absent", "within its swings", "steady"
#: The reference's commonest categories get a bin each, and the others share one.
MOST_CATEGORIES = 20
#: The customary PSI below which a shift is of no concern.
SLIGHT_PSI = 0.1
#: The significance level for a variable of independent rows. It is low, since variables are many.
PSI_LEVEL = 0.005
#: The reference's own swings are measured on this many blocks, each at most a `BLOCK_DIVISOR`-th
#: of its length, and subsampled to `BLOCK_ROWS`.
BLOCKS, BLOCK_DIVISOR, BLOCK_ROWS = 100, 20, 500
#: The values that each side needs for a check of the range.
FEWEST_FOR_RANGE = 5
#: A larger change in the share of gaps gets a remark.
NOTABLE_GAPS = 0.05

#: Gives a variable's values in the reference and later, or None if the later table lacks it.
Samples = Callable[[Variable], tuple[Floats, Floats] | None]


def drift_table(reference: Table, later: Table) -> pd.DataFrame:
    """Return the PSI and the CvM of each column of `reference` but its dates. It needs no model.

    Give the reference's rows in the order of time, since a verdict allows for its own swings.
    """
    before, after = (as_frame(each, Setup()).table for each in (reference, later))
    if not (len(before) and len(after)):
        raise InputError("Each of the two tables needs at least one row.")

    def samples(variable: Variable) -> tuple[Floats, Floats] | None:
        if name := matching_column(after.columns, variable.name):
            return variable.encode(before[variable.name]), variable.encode(after[name])
        return None

    variables = (Variable.of(name, before[name]) for name in before)
    return compare_variables((each for each in variables if each.kind != "date"), samples)


def compare_variables(variables: Iterable[Variable], samples: Samples) -> pd.DataFrame:
    """Return one row per variable, sorted by verdict and then by falling PSI."""

    def record(variable: Variable) -> dict[str, object]:
        pair = samples(variable)
        drift = _compare(variable, *pair) if pair else _VariableDrift()
        return {"variable": variable.name, "label": variable.title, **asdict(drift)}

    records = parallel_map(record, variables)
    table = pd.DataFrame(records, columns=["variable", "label", *asdict(_VariableDrift())])
    ranks = table["verdict"].map({DRIFTED: 0, ABSENT: 1, WITHIN_SWINGS: 2, STEADY: 3})
    ranked = table.assign(rank=ranks, size=-table["psi"])
    return table.loc[ranked.sort_values(["rank", "size"]).index].reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Binning:
    """The bins of a PSI, fitted on the reference."""

    #: The upper ends of intervals, and each interval's bin. NaN sorts after the last end, infinity,
    #: and so gaps get the last bin.
    edges: Floats
    bins: Ints

    @classmethod
    def of(cls, variable: Variable, reference: Floats) -> Binning:
        values = np.sort(reference[~np.isnan(reference)])
        if variable.kind == "category":
            seen, counts = np.unique(values, return_counts=True)
            common = seen[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]
            # After the common categories come one bin for the rare ones and one for new ones.
            edges = np.append(np.arange(UNSEEN, seen.max(initial=0) + 1), np.inf)
            bins = len(common) + ~np.isin(edges, seen)
            bins[np.searchsorted(edges, common)] = np.arange(len(common))
            return cls(edges, np.append(bins, len(common) + 2))
        deciles = values[-(-np.arange(1, 10) * len(values) // 10) - 1] if len(values) else values
        edges, repeats = np.unique(deciles, return_counts=True)
        # A value that fills more than one decile gets a bin to itself.
        edges = np.union1d(edges, np.nextafter(edges[repeats > 1], -np.inf))
        return cls(np.append(edges, np.inf), np.arange(len(edges) + 2))

    def counts(self, values: Floats) -> Ints:
        codes = self.bins[np.searchsorted(self.edges, values)]
        return np.bincount(codes, minlength=self.bins[-1] + 1)


@dataclass(frozen=True)
class _VariableDrift:
    psi: float = np.nan
    cvm: float = np.nan
    #: The PSI that the reference's own swings, or sampling noise, could give.
    usual_psi: float = np.nan
    verdict: str = ABSENT
    #: The medians of a numeric variable.
    before: float = np.nan
    after: float = np.nan
    remark: str = "The new table has no such column."


def _compare(variable: Variable, reference: Floats, later: Floats) -> _VariableDrift:
    """The `reference` must be in the order of time."""
    binning, ordered = Binning.of(variable, reference), [np.sort(reference), np.sort(later)]
    before, after = map(binning.counts, ordered)
    sides = [each[: np.searchsorted(each, np.nan)] for each in ordered]
    size, usual = float(psi(before, after)), _usual_psi(binning, reference, before, len(later))
    verdict = STEADY if size < SLIGHT_PSI else DRIFTED if size > usual else WITHIN_SWINGS
    remark = _remark(variable, sides, (before[-1] / len(reference), after[-1] / len(later)))
    if variable.kind == "category":
        remark = remark or "Categories have no order, and so no CvM."
        return _VariableDrift(size, np.nan, usual, verdict, remark=remark)
    cvm, untied = cramer_von_mises(*sides) if min(map(len, sides)) > 1 else (np.nan, np.nan)
    # A PSI stops growing once one decile holds every row, however far the rows then move.
    if verdict == WITHIN_SWINGS and _is_out_of_range(*sides):
        verdict, remark = DRIFTED, remark or "Most later values lie outside the reference's range."
    if not remark and np.isnan(cvm):
        remark = "CvM needs two values on each side."
    elif cvm > 2 * untied + 1:
        remark = f"{remark} Equal values inflate its CvM, from {number(untied)}.".strip()
    return _VariableDrift(size, cvm, usual, verdict, _median(sides[0]), _median(sides[1]), remark)


def _usual_psi(binning: Binning, reference: Floats, counts: Ints, later_rows: int) -> float:
    """Return the chi-square bound on the PSI, or that of the reference's worst block if larger.

    Plant data are autocorrelated, so the bound alone would call every shift real.
    """
    n, m = len(reference), later_rows
    noise = psi_bound(int(np.count_nonzero(counts)), n, m, PSI_LEVEL)
    if (length := min(m, n // BLOCK_DIVISOR)) < 2:
        return noise
    steps = np.arange(rows := min(length, BLOCK_ROWS)) * length // rows
    blocks = reference[np.linspace(0, n - length, BLOCKS).astype(int)[:, None] + steps]
    worst = psi(counts, np.array([binning.counts(each) for each in blocks])).max()
    # Noise in a PSI falls with the rows, so a short block's is scaled to the samples' sizes.
    return float(max(noise, worst * (1 / n + 1 / m) / (1 / length - 1 / n)))


def _median(ordered: Floats) -> float:
    return ordered[[(len(ordered) - 1) // 2, len(ordered) // 2]].mean() if len(ordered) else np.nan


def _is_out_of_range(reference: Floats, later: Floats) -> bool:
    """Whether the later median lies outside the reference's range. Both must be sorted."""
    has_enough = min(len(reference), len(later)) >= FEWEST_FOR_RANGE
    return has_enough and not reference[0] <= later[len(later) // 2] <= reference[-1]


def _remark(variable: Variable, sides: list[Floats], gaps: tuple[float, float]) -> str:
    """Describe a variable that is empty or constant on a side, or whose share of gaps changed."""
    named = dict(zip(("in the reference", "in the later rows"), sides, strict=True))
    if empty := [where for where, side in named.items() if not len(side)]:
        return f"Empty {listing(empty)}, so it has no CvM."
    constants = []
    for where, side in named.items():
        if len(side) > 1 and side[0] == side[-1]:
            is_new = variable.kind == "category" and side[0] == UNSEEN
            constants.append(f"{'a new value' if is_new else variable.show(side[0], 6)} {where}")
    if constants:
        return f"Constant: {listing(constants)}."
    if abs(gaps[1] - gaps[0]) > NOTABLE_GAPS:
        return f"Gaps went from {percent(gaps[0])} to {percent(gaps[1])}."
    return ""
