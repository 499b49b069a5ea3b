"""Put the guided search's regions before the held-out rows, and decide how they are listed."""

from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash.groups.findings import Finding, SearchContext, Taken
from fifa_dash.groups.regions.shapes import Recogniser
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.groups.search.growing import Region
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict

#: A core has at least this many times the loss of its surroundings. Below it, the loss is even.
SHARPER = 1.15
#: A group with more than this share of the rows is too wide to act on, so any core is listed apart.
WIDE = 0.2
#: Such a region is neither tested nor listed, but its cores may be.
_SLIGHT = Verdict("too little evidence", "Its loss is hardly above the rest.")


def guided_findings(context: SearchContext, regions: list[Region], apart: float) -> list[Finding]:
    """A core with `apart` times the loss of its surroundings is listed on its own."""
    # The regions get four fifths of the false-alarm rate, and the cores of failed ones the rest.
    cores = sum(len(list(region.with_cores())) - 1 for region in regions)
    explained = np.zeros(context.dataset.size, bool)
    for region in regions:
        explained |= region.inside & (region.inside.mean() < WIDE / 2)
    tester = _RegionTester(
        context,
        replace(context.judge, explained=explained),
        1.25 * len(regions),
        core_comparisons=5 * cores,
    )
    findings, taken = [], context.nothing_taken
    for region in regions:
        listed = tester.listed(region, taken, apart)
        findings += listed
        taken = taken.plus(listed)
    return [finding for finding in findings if finding.verdict is not _SLIGHT]


@dataclass(frozen=True, eq=False)
class _RegionTester:
    """Tests a region and its cores, each at its share of the false-alarm rate."""

    context: SearchContext
    judge: SignificanceTest
    comparisons: float
    core_comparisons: float

    def listed(self, region: Region, taken: Taken, apart: float) -> list[Finding]:
        """The region whole, with its cores as children; or else the cores and what is left."""
        if (whole := self._judged(region, taken)) is None:
            return []
        parent = whole.members if whole.is_confirmed else None
        inner = self if whole.is_confirmed else replace(self, comparisons=self.core_comparisons)
        children = inner._cores(region, taken, parent, np.inf)
        if not children or (parent is not None and not self._falls_apart(parent, children, apart)):
            return [replace(whole, children=tuple(children))]
        cores = inner._cores(region, taken, parent, apart)
        surroundings = inner._judged(region, taken.plus(cores))
        return cores + ([surroundings] if surroundings else [])

    def _falls_apart(self, parent: Mask, cores: list[Finding], apart: float) -> bool:
        inside = np.any([core.members for core in cores], axis=0)
        is_wide = np.isfinite(apart) and parent.mean() > WIDE
        return bool(is_wide) or self._stands_out(inside, parent, apart)

    def _cores(
        self, region: Region, taken: Taken, parent: Mask | None, apart: float
    ) -> list[Finding]:
        """The confirmed groups inside. A core that is no sharper than `parent` may hold some."""
        found: list[Finding] = []
        for core in region.cores:
            if parent is None or self._is_sharper(core, parent & taken.free):
                inner = [each for each in self.listed(core, taken, apart) if each.is_confirmed]
            else:
                inner = self._cores(core, taken, parent, apart)
            found += inner
            taken = taken.plus(inner)
        return found

    def _is_sharper(self, core: Region, parent: Mask) -> bool:
        inside = parent & core.inside
        if inside.sum() > 0.8 * parent.sum() or not self._stands_out(inside, parent, SHARPER):
            return False
        return self.judge.p_value(inside, core.kind, parent, Recogniser(core.shape)) < 0.05

    def _stands_out(self, inside: Mask, parent: Mask, ratio: float) -> bool:
        outcome = self.judge.outcome
        return outcome.mean_loss(inside) / ratio > outcome.mean_loss(parent & ~inside)

    def _judged(self, region: Region, taken: Taken) -> Finding | None:
        inside = region.inside & taken.free
        if inside.sum() < FEWEST_ROWS:
            return None
        recogniser, verdict = Recogniser(region.shape, taken.shapes), _SLIGHT
        if self.context.is_raised(inside):
            verdict = self.judge.verdict(
                inside, region.kind, taken.free, self.comparisons, recogniser
            )
        return Finding(inside, region.seed, region.kind, recogniser, verdict)
