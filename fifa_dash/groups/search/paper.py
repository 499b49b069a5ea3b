"""Steps 3 and 4 of `discovery` by the paper's recipe: recognise and test each bad community."""

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, mask_of
from fifa_dash.groups.findings import FEWEST_ROWS, Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.rules.rule import Match
from fifa_dash.groups.search.communities import communities
from fifa_dash.groups.validation.by_entity import without_proxies
from fifa_dash.mapper.graph import Graph

#: A group with more than this Jaccard overlap with an earlier one is a repeat.
REPEAT = 0.9


def paper_communities(graph: Graph, error: Floats) -> list[Ints]:
    """Return the communities. A correction identifies a group by them, so both call this."""
    return communities(graph, error, resolution=2)


def paper_findings(context: SearchContext, graph: Graph) -> list[Finding]:
    """Take the communities by falling z-score of loss. A confirmed one claims its rows."""
    outcome, search, loss = context.dataset.outcome, context.split.search, context.capped_loss
    excess = loss - outcome.mean(loss, search)
    raised = [rows for rows in paper_communities(graph, outcome.error) if excess[rows].sum() > 0]
    raised.sort(key=lambda rows: -excess[rows].sum() / np.sqrt(len(rows)))
    findings: list[Finding] = []
    for seed in (mask_of(rows, len(search)) for rows in raised):
        claimed = context.claimed_by(findings)
        if (seed & claimed.free).sum() < max(FEWEST_ROWS, seed.sum() / 2):
            continue
        # Even a poor recogniser is kept, so that the community is listed with its verdict.
        if (fit := context.fitter.fit(Target.of(seed, claimed.free & search))) is None:
            continue
        shape = without_proxies(fit.shape, loss, claimed.free & search, context.dataset)
        inside = shape.contains(context.dataset) & claimed.free
        is_repeat = any(Match.of(inside, other.members).overlap > REPEAT for other in findings)
        if inside.sum() < FEWEST_ROWS or is_repeat or not context.is_raised(inside):
            continue
        kind, recogniser = outcome.kind_of(inside & search), Recogniser(shape, claimed.shapes)
        verdict = context.test.verdict(inside, kind, claimed.free, len(raised), recogniser)
        findings.append(Finding(inside, seed, kind, recogniser, verdict))
    return findings
