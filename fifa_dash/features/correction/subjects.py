"""The groups that a layer is to correct."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fifa_dash._utils.arrays import Mask, mask_of
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.groups.search.paper import paper_communities
from fifa_dash.groups.validation.selections import is_on_inputs, recogniser_of


@dataclass(frozen=True, eq=False)
class Subject:
    """A group that a layer is to correct."""

    name: str
    members: Mask
    definition: Definition | None = None
    about: str = ""
    #: Only for a group that the user picked: the rows that were not in view at the time.
    unseen: Mask | None = None

    @property
    def is_hand_picked(self) -> bool:
        return self.unseen is not None

    def take(self, rows: Mask) -> Subject:
        unseen = None if self.unseen is None else self.unseen[rows]
        return replace(self, members=self.members[rows], unseen=unseen)

    def recognised_by(self, context: SearchContext) -> Subject:
        """Keep a definition on the plain inputs. Refit any other, such as one on components."""
        own, components = self.definition, set(context.dataset.components)
        if own and is_on_inputs(own, context) and not components & {v.name for v in own.variables}:
            return self
        return replace(self, definition=recogniser_of(self.members, context.split.search, context))


def confirmed_subjects(discovery: Discovery) -> list[Subject]:
    return [
        Subject(f"Group {number}", each.members, each.recogniser)
        for number, each in enumerate(discovery.findings, 1)
        if each.is_confirmed
    ]


def community_subjects(discovery: Discovery) -> list[Subject]:
    """Return the paper's groups, the largest first. They hold search rows only."""
    dataset = discovery.context.dataset
    found = paper_communities(discovery.graph, dataset.outcome.error)
    return [
        Subject(f"Community {number}", mask_of(rows, dataset.size))
        for number, rows in enumerate(sorted(found, key=len, reverse=True), 1)
    ]
