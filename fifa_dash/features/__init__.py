"""The methods that build on an analysis. Each has a folder here, and a line in `FEATURES`.

This module imports none of them, so that the command line can list them at once.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    #: Of its folder here, and of its modules in `cli/` and `dashboard/tabs/`.
    name: str
    #: The method of `Analysis` that gives its `Result`.
    method: str
    command: str
    #: Whether every report tries it. Otherwise a report has it once it has been kept.
    is_always_reported: bool = False
    #: Whether its results rest on the groups of one graph, and so end with that graph.
    follows_graph: bool = False


#: In the order of the tabs, the commands and the report's sections.
FEATURES = (
    Feature("correction", "correction", "correct", is_always_reported=True, follows_graph=True),
    Feature("indecision", "indecision", "indecision"),
    Feature("patterns", "patterns", "patterns"),
    Feature("labels", "suspects", "labels"),
    Feature("drift", "drift", "drift", is_always_reported=True),
    Feature("update", "updates", "update"),
    Feature("training_data", "training_data", "training-data"),
)
