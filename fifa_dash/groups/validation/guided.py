"""Step 4 of `discovery`: test the guided search's regions and cores, and cross-fit small tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Mask, union
from fifa_dash.groups.findings import FEWEST_ROWS, Claimed, Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser
from fifa_dash.groups.rules.rule import Match
from fifa_dash.groups.search.guided import Candidate, Candidates
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict

#: Weighted Bonferroni: the regions get 4/5 of the false-alarm rate, and cores of failed ones 1/5.
REGION_DIVISOR, CORE_DIVISOR = 1.25, 5
#: A core has this many times the loss of its surroundings, at this level of significance, and at
#: most this share of its region's rows.
CORE_RATIO, CORE_ALPHA, LARGEST_CORE = 1.15, 0.05, 0.8
#: A group with more than this share of the rows is too wide to act on, so any core is listed apart.
WIDE = 0.2
#: Any candidate of a small table is cross-fitted; in a larger one, only those short of rows.
SMALL_TABLE, LARGEST_TABLE, FEW_HELD_OUT = 5_000, 50_000, 25
#: More searches of a larger table are slow, and worth it only at a p-value this many times lower.
LARGE_TABLE_MARGIN = 1e12
#: Another fold's search has found the same region if the two have this Jaccard overlap.
SAME_REGION = 0.3
#: A region with this verdict is neither tested nor listed, but its cores may be.
_SLIGHT = Verdict("too little evidence", "Its loss is hardly above the rest.")


def guided_findings(context: SearchContext, regions: Candidates, apart: float) -> list[Finding]:
    """Test the regions in order, and list a core alone at `apart` times the loss around it."""
    cores = sum(len(list(region.with_cores())) - 1 for region in regions)
    narrow = (region.inside for region in regions if region.inside.mean() < WIDE / 2)
    test = replace(context.test, explained=union(narrow, context.dataset.size))
    tester = _RegionTester(context, test, REGION_DIVISOR * len(regions), CORE_DIVISOR * cores)
    findings: list[Finding] = []
    for region in regions:
        findings += tester.findings(region, context.claimed_by(findings), apart)
    return [finding for finding in findings if finding.verdict is not _SLIGHT]


@dataclass(frozen=True, eq=False)
class _RegionTester:
    """Tests a region and its cores, each at its share of the false-alarm rate."""

    context: SearchContext
    test: SignificanceTest
    comparisons: float
    core_comparisons: float

    def findings(self, region: Candidate, claimed: Claimed, apart: float) -> list[Finding]:
        """Return the region with its cores as children, or else the cores and the remainder."""
        if (whole := self._tested(region, claimed)) is None:
            return []
        parent = whole.members if whole.is_confirmed else None
        inner = self if whole.is_confirmed else replace(self, comparisons=self.core_comparisons)
        children = inner._cores(region, claimed, parent, np.inf)
        if not children or (parent is not None and not self._is_split(parent, children, apart)):
            return [replace(whole, children=tuple(children))]
        cores = inner._cores(region, claimed, parent, apart)
        remainder = inner._tested(region, claimed.plus(cores))
        return [*cores, remainder] if remainder else cores

    def _is_split(self, parent: Mask, cores: list[Finding], apart: float) -> bool:
        inside = union((core.members for core in cores), len(parent))
        is_wide = np.isfinite(apart) and parent.mean() > WIDE
        return bool(is_wide) or self._has_ratio(inside, parent, apart)

    def _cores(
        self, region: Candidate, claimed: Claimed, parent: Mask | None, apart: float
    ) -> list[Finding]:
        """List the confirmed cores. One that is no worse than `parent` may still hold some."""
        found: list[Finding] = []
        for core in region.cores:
            now = claimed.plus(found)
            if parent is None or self._is_worse(core, parent & now.free):
                found += [each for each in self.findings(core, now, apart) if each.is_confirmed]
            else:
                found += self._cores(core, now, parent, apart)
        return found

    def _is_worse(self, core: Candidate, parent: Mask) -> bool:
        inside = parent & core.inside
        return (
            inside.sum() <= LARGEST_CORE * parent.sum()
            and self._has_ratio(inside, parent, CORE_RATIO)
            and self.test.p_value(inside, core.kind, parent, Recogniser(core.shape)) < CORE_ALPHA
        )

    def _has_ratio(self, inside: Mask, parent: Mask, ratio: float) -> bool:
        mean_loss = self.test.outcome.mean_loss
        return mean_loss(inside) / ratio > mean_loss(parent & ~inside)

    def _tested(self, region: Candidate, claimed: Claimed) -> Finding | None:
        inside, kind = region.inside & claimed.free, region.kind
        if inside.sum() < FEWEST_ROWS:
            return None
        recogniser, verdict = Recogniser(region.shape, claimed.shapes), _SLIGHT
        if self.context.is_raised(inside):
            verdict = self.test.verdict(inside, kind, claimed.free, self.comparisons, recogniser)
        return Finding(inside, region.seed, kind, recogniser, verdict)


def cross_fitted(
    findings: list[Finding], context: SearchContext, search: Callable[[SearchContext], Candidates]
) -> list[Finding]:
    """Test unconfirmed findings again with each fold held out in turn, so that every row counts.

    A row is inside or outside as the search that did not see it decides.
    """
    dataset, split = context.dataset, context.split
    if dataset.size > LARGEST_TABLE or not (folds := split.other_folds()):
        return findings
    every_row = replace(split, held_out=np.ones(dataset.size, bool))
    test = SignificanceTest(dataset.outcome, every_row, cross_fitted=True)
    claimed, comparisons = context.claimed_by(findings), 2 * len(findings)
    is_small = split.case_count <= SMALL_TABLE
    screening = comparisons if is_small else comparisons * LARGE_TABLE_MARGIN
    searches: list[tuple[Mask, Candidates]] = []
    result = list(findings)
    for place, finding in enumerate(findings):
        free, kind, region = claimed.free, finding.kind, finding.recogniser
        members, is_short = finding.members & free, finding.verdict.rows < FEW_HELD_OUT
        is_open = is_short or (is_small and finding.verdict.status != "did not hold")
        if not (isinstance(region, Recogniser) and is_open and members.sum() >= FEWEST_ROWS):
            continue
        # The other searches will not do better than the rows that shaped the region itself.
        if not test.verdict(members, kind, free, screening, region).is_confirmed:
            continue
        searches = searches or [(f.held_out, search(SearchContext(dataset, f))) for f in folds]
        unseen = members & split.held_out
        for held_out, regions in searches:
            unseen |= _counterpart(members, regions) & held_out & free
        if (verdict := test.verdict(unseen, kind, free, comparisons, region)).is_confirmed:
            reason = f"{verdict.reason} Each part of the table was held out in turn."
            verdict = replace(verdict, reason=reason)
            region = Recogniser(region.shape, claimed.shapes)
            result[place] = replace(finding, members=members, recogniser=region, verdict=verdict)
            claimed = claimed.plus([result[place]])
    return result


def _counterpart(members: Mask, regions: Candidates) -> Mask:
    """Return the rows of the region or core that matches `members` best, or no rows."""
    options = [each.inside for region in regions for each in region.with_cores()]
    overlaps = [Match.of(option, members).overlap for option in options]
    if max(overlaps, default=0) < SAME_REGION:
        return np.zeros_like(members)
    return options[int(np.argmax(overlaps))]
