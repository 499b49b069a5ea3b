"""Cross-fitting: on a small table, hold out each fold in turn, so that every row is evidence."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser
from fifa_dash.groups.rules.rule import Match
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.groups.search.growing import Region
from fifa_dash.groups.validation.verdicts import SignificanceTest
from fifa_dash.stats.splits import Split

#: Any candidate of a small table is cross-fitted; in a larger one, only those short of rows.
SMALL_TABLE, LARGEST_TABLE, FEW_HELD_OUT = 5_000, 50_000, 25
#: Another search has found the same region if the two overlap by this much.
SAME_REGION = 0.3


def cross_fitted(
    findings: list[Finding], context: SearchContext, search: Callable[[Split], list[Region]]
) -> list[Finding]:
    """Judge candidates again. Each row is in or out as the search that did not see it decides."""
    split, size = context.split, context.dataset.size
    if size > LARGEST_TABLE or not (folds := split.other_folds()):
        return findings
    judge = SignificanceTest(
        context.dataset.outcome, replace(split, held_out=np.ones(size, bool)), cross_fitted=True
    )
    taken, comparisons = context.nothing_taken.plus(findings), 2 * len(findings)
    # Three more searches of a large table are worth it only for a glaring candidate.
    is_small = split.case_count <= SMALL_TABLE
    reluctance = 1 if is_small else 1e12
    searches: list[tuple[Mask, list[Region]]] = []
    result = []
    for finding in findings:
        members = finding.members & taken.free
        is_short = finding.verdict.rows < FEW_HELD_OUT
        is_open = is_short or (is_small and finding.verdict.status != "did not hold")
        # Other searches will not do better than the rows that shaped the candidate itself.
        if (
            isinstance(finding.recogniser, Recogniser)
            and is_open
            and members.sum() >= FEWEST_ROWS
            and judge.verdict(
                members, finding.kind, taken.free, comparisons * reluctance, finding.recogniser
            ).is_confirmed
        ):
            searches = searches or [(fold.held_out, search(fold)) for fold in folds]
            unseen = members & split.held_out
            for held_out, regions in searches:
                unseen |= _counterpart(members, regions) & held_out & taken.free
            verdict = judge.verdict(
                unseen, finding.kind, taken.free, comparisons, finding.recogniser
            )
            if verdict.is_confirmed:
                reason = f"{verdict.reason} Each part of the table was held out in turn."
                recogniser = Recogniser(finding.recogniser.shape, taken.shapes)
                verdict = replace(verdict, reason=reason)
                finding = replace(finding, members=members, recogniser=recogniser, verdict=verdict)
                taken = taken.plus([finding])
        result.append(finding)
    return result


def _counterpart(members: Mask, regions: list[Region]) -> Mask:
    options = [each.inside for region in regions for each in region.with_cores()]
    overlaps = [Match.of(option, members).overlap for option in options]
    if max(overlaps, default=0) < SAME_REGION:
        return np.zeros_like(members)
    return options[int(np.argmax(overlaps))]
