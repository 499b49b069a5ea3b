"""Give a set of rows a recogniser, a verdict and a rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash.arrays import Ints, Mask, mask_of
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcomes import Kind
from fifa_dash.data.split import Split
from fifa_dash.groups.communities import FEWEST_ROWS
from fifa_dash.groups.fitting import Fitter
from fifa_dash.groups.rules import Match, Rule, closest_rule
from fifa_dash.groups.shapes import Recogniser, Shape
from fifa_dash.groups.target import FEWEST_FITTED
from fifa_dash.groups.verdicts import Judge, Verdict


@dataclass(frozen=True, eq=False)
class Finding:
    members: Mask
    #: The rows that it grew from: a community of the graph, or the user's selection.
    seed: Mask
    kind: Kind
    recogniser: Recogniser | None
    #: How well the recogniser's rows stand for the seed.
    match: Match
    verdict: Verdict
    rule: Rule


@dataclass(frozen=True, eq=False)
class Examiner:
    dataset: Dataset
    split: Split

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.dataset.inputs, self.split.search)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.dataset.outcome, self.split)

    def communities(self, found: list[Ints]) -> list[Finding]:
        """Examine those with raised loss, the clearest first. A confirmed one keeps its rows."""
        outcome, search = self.dataset.outcome, self.split.search
        excess = outcome.loss - outcome.loss[search].mean()
        raised = [rows for rows in found if excess[rows].sum() > 0]
        raised.sort(key=lambda rows: -excess[rows].sum() / np.sqrt(len(rows)))
        findings: list[Finding] = []
        taken: list[Shape] = []
        free = np.ones(self.dataset.size, bool)
        for seed in (mask_of(rows, len(free)) for rows in raised):
            if (seed & free).sum() < max(FEWEST_ROWS, seed.sum() / 2):
                continue
            # Even a poor recogniser is kept, so that the community is listed with its verdict.
            if (shape := self.fitter.around(seed, free & search, least_merit=-np.inf)) is None:
                continue
            inside = shape.contains(self.dataset.inputs) & free
            if inside.sum() < FEWEST_ROWS:
                continue
            kind = outcome.kind_of(inside & search)
            verdict = self.judge.verdict(inside, kind, free, tries=len(raised))
            recogniser, match = Recogniser(shape, tuple(taken)), Match.of(inside & search, seed)
            rule = closest_rule(shape, inside, self.fitter)
            findings.append(Finding(inside, seed, kind, recogniser, match, verdict, rule))
            if verdict.status == "confirmed":
                taken.append(shape)
                free &= ~inside
        return findings

    def selection(self, members: Mask, tries: float) -> Finding:
        """The verdict is on a recogniser fitted to the search rows, never on the rows as picked."""
        outcome, search = self.dataset.outcome, self.split.search
        shape = self.fitter.around(members, search)
        rule = closest_rule(shape, members, self.fitter)
        if shape is None:
            is_small = (members & search).sum() < FEWEST_FITTED
            cause = "Too few rows are selected" if is_small else "No input sets these rows apart"
            verdict = Verdict("too little evidence", f"{cause}, so none like them can be found.")
            kind = outcome.kind_of(members)
            return Finding(members, members, kind, None, Match(0, 0, 0), verdict, rule)
        inside = shape.contains(self.dataset.inputs)
        kind = outcome.kind_of(inside & search)
        verdict = self.judge.verdict(inside, kind, np.ones_like(inside), tries)
        match = Match.of(inside, members)
        return Finding(members, members, kind, Recogniser(shape), match, verdict, rule)
