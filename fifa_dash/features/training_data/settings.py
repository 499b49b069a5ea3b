"""The settings for choosing training data, and for the detector that tests the choice."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

from fifa_dash._utils.arrays import as_list
from fifa_dash._utils.errors import InputError, check_between, check_choice, check_integer
from fifa_dash._utils.formatting import count
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.drift.periods import seconds_in
from fifa_dash.render.result import FeatureSettings


@dataclass(frozen=True)
class SelectionSettings(FeatureSettings):
    """Each field is the keyword of `select_training_data`, or of `detect`, by that name."""

    category: str | None = None
    event: str | None = None
    inputs: tuple[str, ...] | None = None
    components: int = 2
    cut: float | None = None
    #: A category of the cluster that is chosen.
    choose: str | None = None
    lead: int | str = 2
    false_alarms: float = 0.04
    seeds: int = 10
    split: str = "stretches"

    feature = "training_data"

    @property
    def of_tree(self) -> tuple[Any, ...]:
        """The settings that decide the tree. The others only cut it, or concern the detector."""
        return self.category, self.event, self.components

    @property
    def lead_text(self) -> str:
        return self.lead if isinstance(self.lead, str) else count(self.lead, "row")

    def transferred(self, then: Dataset, now: Dataset) -> Self:
        """Drop the cut for another table, since it is a distance in this table's tree."""
        return self if now.frame.has_the_table_of(then.frame) else replace(self, cut=None)

    @staticmethod
    def checked(name: str, value: Any) -> Any:
        match name:
            case "inputs":
                return tuple(map(str, as_list(value)))
            case "components":
                return check_integer(name, value, 1)
            case "seeds":
                return check_integer(name, value, 1, 100)
            case "split":
                check_choice(name, value, ("stretches", "rows"))
            case "cut":
                return check_between(name, value, 0)
            case "false_alarms":
                return check_between(name, value, 0, 1)
            case "lead" if not isinstance(value, str) or value.strip().isdecimal():
                return check_integer(name, value, 0)
            case "lead" if seconds_in(value) is None:
                raise InputError(
                    f"lead must be a number of rows, or such as 4min; got {value!r}.", option="lead"
                )
            case "lead":
                return value.strip()
        return str(value)
