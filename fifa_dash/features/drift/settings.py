"""The settings of a drift check: its reference, its periods and its alarm."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self
from zoneinfo import available_timezones

import numpy as np

from fifa_dash._utils.arrays import Ints, Mask
from fifa_dash._utils.errors import InputError, check_between, check_choice, check_integer
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Regression
from fifa_dash.render.result import FeatureSettings

MEASURES = {each.key: each.name for each in Regression.measures}


@dataclass(frozen=True)
class DriftSettings(FeatureSettings):
    """The keywords of `Analysis.drift`. None stands for a default that depends on the table."""

    #: Half-open ranges of positions in the table.
    reference: tuple[tuple[int, int], ...] | None = None
    period: int | str | None = None
    timezone: str | None = None
    factor: float = 2.0
    times: int = 3
    measure: str = "rmse"
    reference_error: float | None = None

    feature = "drift"

    def transferred(self, then: Dataset, now: Dataset) -> Self:
        """Keep the reference only for the same table, since it consists of positions."""
        return self if now.frame.has_the_table_of(then.frame) else replace(self, reference=None)

    def reference_among(self, positions: Ints) -> Mask | None:
        if self.reference is None:
            return None
        return np.searchsorted(np.ravel(self.reference), positions, "right") % 2 == 1

    @staticmethod
    def checked(name: str, value: Any) -> Any:
        match name:
            case "reference":
                ends = np.flatnonzero(np.diff(value, prepend=False, append=False))
                return tuple(map(tuple, ends.reshape(-1, 2).tolist()))
            case "period" if isinstance(value, Integral | float) or str(value).strip().isdecimal():
                return check_integer(name, value, 1)
            case "period":
                return str(value).strip()
            case "timezone":
                zones = {each.casefold(): each for each in available_timezones()}
                if (zone := zones.get(str(value).strip().casefold())) is None:
                    raise InputError(
                        f"There is no time zone {value!r}. Give such as Europe/Stockholm."
                    )
                return zone
            case "times":
                return check_integer(name, value, 1)
            case "measure":
                check_choice(name, measure := str(value).lower(), MEASURES)
                return measure
        return check_between(name, value, 0)
