"""What all the groups of one table have in common."""

from dataclasses import dataclass, field
from typing import Self

from fifa_dash.data.footprints import Footprint
from fifa_dash.explain.comparison import Comparer
from fifa_dash.explain.explainer import Explainer
from fifa_dash.explain.neurons import Neurons
from fifa_dash.groups.choices import Choice, Turns, examine
from fifa_dash.groups.findings import Examiner, Finding


@dataclass(frozen=True, eq=False)
class Study:
    """A table with its held-out rows, and what one user has tried on them. Graphs come and go."""

    examiner: Examiner
    comparer: Comparer
    neurons: Neurons
    explainer: Explainer
    turns: Turns = field(default_factory=Turns)
    #: The earlier tables through which the named groups have come.
    past: tuple[Footprint, ...] = ()

    @classmethod
    def of(cls, examiner: Examiner) -> Self:
        dataset = examiner.dataset
        return cls(examiner, Comparer(dataset), Neurons(dataset), Explainer(dataset))

    def examine(self, choice: Choice) -> Finding:
        search = self.examiner.split.search
        tries = self.turns.tries(choice.members[search]) if choice.is_blind else 1
        return examine(choice, self.examiner, tries)
