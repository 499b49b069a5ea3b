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
    name: str
    members: Mask
    definition: Definition | None = None
    about: str = ""
    #: Picked by the user, who may have had any rows in view but those that are `unseen`.
    unseen: Mask | None = None

    @property
    def is_own(self) -> bool:
        return self.unseen is not None

    def take(self, rows: Mask) -> Subject:
        unseen = None if self.unseen is None else self.unseen[rows]
        return replace(self, members=self.members[rows], unseen=unseen)

    def recognised_by(self, context: SearchContext) -> Subject:
        """With a definition that needs no context, and no components of other rows."""
        definition, components = self.definition, set(context.dataset.components)
        if (
            definition
            and is_on_inputs(definition, context)
            and not components & {each.name for each in definition.variables}
        ):
            return self
        return replace(self, definition=recogniser_of(self.members, context.split.search, context))


def confirmed_subjects(discovery: Discovery) -> list[Subject]:
    return [
        Subject(f"Group {number}", each.members, each.recogniser)
        for number, each in enumerate(discovery.findings, 1)
        if each.is_confirmed
    ]


def community_subjects(discovery: Discovery) -> list[Subject]:
    """The paper's groups, the largest first. They hold search rows only."""
    dataset = discovery.context.dataset
    found = paper_communities(discovery.graph, dataset.outcome.error)
    return [
        Subject(f"Community {number}", mask_of(rows, dataset.size))
        for number, rows in enumerate(sorted(found, key=len, reverse=True), 1)
    ]
