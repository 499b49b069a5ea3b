"""`Finding`, the result for one set of rows, and the context that all steps of a search share."""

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
from fifa_dash.groups.regions.shapes import Recogniser, Region, Shape
from fifa_dash.groups.rules.closest import closest_rule
from fifa_dash.groups.rules.languages import English
from fifa_dash.groups.rules.rule import Match, Rule
from fifa_dash.groups.validation.by_entity import by_name, named_in
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict
from fifa_dash.stats.splits import Split

#: The paper's least size for a group.
FEWEST_ROWS = 15
#: A region's excess loss must pass a sixth of the other rows' mean. Under a large overall bias no
#: ratio is high, so a third of their standard deviation is enough too.
MEAN_DIVISOR, STD_DIVISOR = 6, 3


@dataclass(frozen=True, eq=False)
class Finding:
    members: Mask
    #: The rows that it grew from: a community of the graph, or the user's selection.
    seed: Mask
    #: The kind of error for which the rows were tested.
    kind: Kind
    recogniser: Region | None
    verdict: Verdict
    children: tuple[Finding, ...] = ()
    #: The rule, if the user's own conditions or a saved file have fixed it already.
    boxes: tuple[Shape, ...] | None = None
    #: The rows that the search did not see, if they differ from the held-out rows.
    unseen: Mask | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.verdict.is_confirmed

    @property
    def is_episode(self) -> bool:
        return self.verdict.status == "episode"


@dataclass(frozen=True, eq=False)
class Claimed:
    """The state of sequential covering: the confirmed shapes, and the rows that they leave free."""

    free: Mask
    shapes: tuple[Shape, ...] = ()

    def plus(self, findings: Iterable[Finding]) -> Claimed:
        free, shapes = self.free, self.shapes
        for finding in findings:
            if finding.is_confirmed and isinstance(finding.recogniser, Recogniser):
                free, shapes = free & ~finding.members, (*shapes, finding.recogniser.shape)
        return Claimed(free, shapes)


def slight_excess(loss: Floats) -> float:
    """Return the excess over these losses' mean up to which a region is too slight to list."""
    return float(min(loss.mean() / MEAN_DIVISOR, loss.std() / STD_DIVISOR))


@dataclass(frozen=True, eq=False)
class SearchContext:
    """A dataset and its split, with the fitter for the search rows and the test for the others."""

    dataset: Dataset
    split: Split

    @cached_property
    def capped_loss(self) -> Floats:
        return self.dataset.outcome.capped_loss(self.split.search)

    @cached_property
    def fitter(self) -> Fitter:
        search = self.split.search
        return Fitter(Bins.of(self.dataset.inputs, search, self.capped_loss), search)

    @cached_property
    def test(self) -> SignificanceTest:
        return SignificanceTest(self.dataset.outcome, self.split)

    def claimed_by(self, findings: Iterable[Finding]) -> Claimed:
        return Claimed(np.ones(self.dataset.size, bool)).plus(findings)

    def is_raised(self, members: Mask) -> bool:
        """Whether the members' excess loss on the search rows is more than slight."""
        mean, loss, search = self.dataset.outcome.mean, self.capped_loss, self.split.search
        if not (rest := search & ~members).any():
            return False
        return mean(loss, members & search) - mean(loss, rest) > slight_excess(loss[rest])

    def rule(self, finding: Finding) -> Rule:
        dataset, region, members = self.dataset, finding.recogniser, finding.members
        if finding.boxes is not None:
            return Rule.of(finding.boxes, members, dataset)
        # A group of named entities holds for them alone, so no rule on attributes may replace it.
        if isinstance(region, Recogniser) and (entities := named_in(region, dataset.entities)):
            inside = {box: members & box.contains(dataset) for box in region.boxes}
            boxes = (by_name(box, entities, rows) for box, rows in inside.items() if rows.any())
            return Rule.of(tuple(boxes), members, dataset)
        return closest_rule(region, members, self.fitter, English(dataset.setup))

    def match(self, finding: Finding) -> Match:
        """Measure how well the recogniser reproduces the seed, on the search rows."""
        if (region := finding.recogniser) is None:
            return Match(0, 0, 0)
        inside = region.contains(self.dataset) if finding.members.any() else finding.seed
        return Match.of(inside & self.split.search, finding.seed & self.split.search)
