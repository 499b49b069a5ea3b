"""The paper's groups: each community with raised loss, as its recogniser draws it."""

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, mask_of
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.rules.rule import Match
from fifa_dash.groups.search.communities import FEWEST_ROWS, communities
from fifa_dash.groups.validation.by_entity import without_proxies
from fifa_dash.mapper.graph import Graph


def paper_communities(graph: Graph, error: Floats) -> list[Ints]:
    """A correction knows a found group by its community, so both must start from these."""
    return communities(graph, error, resolution=2)


def paper_findings(context: SearchContext, graph: Graph) -> list[Finding]:
    """The clearest community comes first, and a confirmed one keeps its rows."""
    outcome, search = context.dataset.outcome, context.split.search
    loss = context.capped_loss
    excess = loss - outcome.mean(loss, search)
    raised = [rows for rows in paper_communities(graph, outcome.error) if excess[rows].sum() > 0]
    raised.sort(key=lambda rows: -excess[rows].sum() / np.sqrt(len(rows)))
    findings: list[Finding] = []
    taken = context.nothing_taken
    for seed in (mask_of(rows, len(search)) for rows in raised):
        if (seed & taken.free).sum() < max(FEWEST_ROWS, seed.sum() / 2):
            continue
        # Even a poor recogniser is kept, so that the community is listed with its verdict.
        fit = context.fitter.fit(Target.of(seed, taken.free & search))
        if fit is None:
            continue
        shape = without_proxies(fit.shape, loss, taken.free & search, context.dataset)
        if (inside := shape.contains(context.dataset) & taken.free).sum() < FEWEST_ROWS:
            continue
        is_repeat = any(Match.of(inside, other.members).overlap > 0.9 for other in findings)
        if is_repeat or not context.is_raised(inside):
            continue
        kind = outcome.kind_of(inside & search)
        recogniser = Recogniser(shape, taken.shapes)
        verdict = context.judge.verdict(inside, kind, taken.free, len(raised), recogniser)
        findings.append(Finding(inside, seed, kind, recogniser, verdict))
        taken = taken.plus(findings[-1:])
    return findings
