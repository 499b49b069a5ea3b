"""Give a set of rows a recogniser, a verdict and a rule."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.bins import Bins
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.regions.fitting import Fitter
from fifa_dash.groups.regions.shapes import Definition, Recogniser, Shape
from fifa_dash.groups.rules.rule import Match, Rule, closest_rule
from fifa_dash.groups.validation.by_entity import by_name, named_in
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict
from fifa_dash.stats.splits import Split


@dataclass(frozen=True, eq=False)
class Finding:
    members: Mask
    #: The rows that it grew from: a community of the graph, or the user's selection.
    seed: Mask
    #: The way of going wrong on which it was judged.
    kind: Kind
    recogniser: Definition | None
    verdict: Verdict
    children: tuple[Finding, ...] = ()
    #: Its rule, where that is settled already: by the user's own conditions, or by a saved file.
    boxes: tuple[Shape, ...] | None = None
    #: The rows that it was found without, where those are not the held-out ones.
    unseen: Mask | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.verdict.is_confirmed

    @property
    def is_episode(self) -> bool:
        return self.verdict.status == "episode"


@dataclass(frozen=True, eq=False)
class Taken:
    """The shapes of the groups confirmed so far, and the rows that they leave free."""

    free: Mask
    shapes: tuple[Shape, ...] = ()

    def plus(self, findings: Iterable[Finding]) -> Taken:
        free, shapes = self.free, self.shapes
        for finding in findings:
            if finding.is_confirmed and isinstance(finding.recogniser, Recogniser):
                free, shapes = free & ~finding.members, (*shapes, finding.recogniser.shape)
        return Taken(free, shapes)


def slight_excess(loss: Floats) -> float:
    """The most by which a region's mean may exceed that of these losses, and not be listed."""
    # Under a large overall bias no ratio is high, so a part of the spread is enough too.
    return float(min(loss.mean() / 6, loss.std() / 3))


@dataclass(frozen=True, eq=False)
class SearchContext:
    dataset: Dataset
    split: Split

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(
            Bins.of(self.dataset.inputs, self.split.search, self.capped_loss), self.split.search
        )

    @cached_property
    def judge(self) -> SignificanceTest:
        return SignificanceTest(self.dataset.outcome, self.split)

    @property
    def nothing_taken(self) -> Taken:
        return Taken(np.ones(self.dataset.size, bool))

    def is_raised(self, members: Mask) -> bool:
        """Whether their search rows have enough more loss than the others to be worth a look."""
        mean, loss, search = self.dataset.outcome.mean, self.capped_loss, self.split.search
        if not (rest := search & ~members).any():
            return False
        return mean(loss, members & search) - mean(loss, rest) > slight_excess(loss[rest])

    @cached_property
    def capped_loss(self) -> Floats:
        return self.dataset.outcome.capped_loss(self.split.search)

    def rule(self, finding: Finding) -> Rule:
        if finding.boxes is not None:
            return Rule.of(finding.boxes, finding.members, self.dataset)
        recogniser, members = finding.recogniser, finding.members
        # It holds for those entities alone, so no closer rule on their attributes may replace it.
        if isinstance(recogniser, Recogniser) and (
            entities := named_in(recogniser, self.dataset.entities)
        ):
            inside = {box: members & box.contains(self.dataset) for box in recogniser.boxes}
            boxes = (by_name(box, entities, rows) for box, rows in inside.items() if rows.any())
            return Rule.of(tuple(boxes), members, self.dataset)
        return closest_rule(recogniser, members, self.fitter)

    def match(self, finding: Finding) -> Match:
        """How well the recogniser stands for the seed, on the search rows."""
        search = self.split.search
        if finding.recogniser is None:
            return Match(0, 0, 0)
        inside = (
            finding.recogniser.contains(self.dataset) if finding.members.any() else finding.seed
        )
        return Match.of(inside & search, finding.seed & search)
