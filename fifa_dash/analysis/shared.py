"""What all the groups of one table have in common."""

from dataclasses import dataclass, field
from typing import Self

from fifa_dash.data.fingerprints import Fingerprint
from fifa_dash.explain.comparison import Comparer
from fifa_dash.explain.images.explainer import Explainer
from fifa_dash.explain.images.neurons import Neurons
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.validation.selections import AlphaSpending, Choice, examine


@dataclass(frozen=True, eq=False)
class SharedContext:
    """A table with its held-out rows, and what one user has tried on them. Graphs come and go."""

    context: SearchContext
    comparer: Comparer
    neurons: Neurons
    explainer: Explainer
    turns: AlphaSpending = field(default_factory=AlphaSpending)
    #: The earlier tables through which the named groups have come.
    past: tuple[Fingerprint, ...] = ()

    @classmethod
    def of(cls, context: SearchContext) -> Self:
        dataset = context.dataset
        return cls(context, Comparer(dataset), Neurons(dataset), Explainer(dataset))

    def examine(self, choice: Choice) -> Finding:
        search = self.context.split.search
        comparisons = self.turns.comparisons(choice.members[search]) if choice.is_blind else 1
        return examine(choice, self.context, comparisons)
