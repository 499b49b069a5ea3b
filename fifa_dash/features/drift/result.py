"""The public `Drift`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.drift import view
from fifa_dash.features.drift.alarm import RANG
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.shift import ELSEWHERE, OTHERS, OWN_REFERENCE, Shift
from fifa_dash.features.drift.timeline import Timeline
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

#: The rows that a group needs in the reference to be compared with them alone.
FEWEST_OWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Result):
    """How later rows differ from a reference period, and whether their error rang the alarm.

    A method's `later` is a group, positions or a mask; by default, all rows after the reference.
    """

    dataset: Dataset
    #: The settings as used, with the default period filled in.
    settings: DriftSettings
    timeline: Timeline
    #: The comparison of all later rows with the reference.
    overall: Shift
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    #: A warning that opens the statement.
    caveat: str = ""

    feature = "drift"

    @property
    def used_settings(self) -> DriftSettings:
        return self.settings

    @property
    def is_notable(self) -> bool:
        return bool(self.dataset.time) or self.status == RANG

    @property
    def is_of_new_table(self) -> bool:
        return self.overall.later.stream is not self.overall.reference.stream

    @property
    def follows_reference(self) -> bool:
        """Whether the monitored rows all come after the reference."""
        return self.overall.later.name != OTHERS

    @property
    def reference_rows(self) -> np.ndarray:
        """The reference's positions in the analysed table."""
        return np.sort(self.dataset.positions[self.overall.reference.rows])

    @property
    def reference_error(self) -> float:
        return self.timeline.alarm.reference_error

    @property
    def limit(self) -> float:
        return self.timeline.alarm.limit

    @property
    def status(self) -> str:
        """Either "alarm", "quiet", or "unknown" if there was too little to judge."""
        return self.timeline.status

    @property
    def is_ringing(self) -> bool:
        """Whether the alarm still rings in the last period."""
        return self.timeline.is_ringing

    @cached_property
    def statement(self) -> str:
        shift = (self.overall.variables_statement, self.overall.loss_statement)
        return " ".join(filter(None, [self.caveat, self.timeline.statement, *shift]))

    def periods(self) -> pd.DataFrame:
        """Return one row per period, with its RMSE and MAE or its error rate, and its `state`."""
        return self.timeline.table()

    def rows_of(self, *periods: int | str) -> np.ndarray:
        """Return the positions of these periods' rows. Give labels, or indices into `periods()`."""
        timeline, found = self.timeline, [np.zeros(0, int)]
        # The analysis may hold no row of a period in which the model gave no answer.
        known = {
            label: (source, n)
            for source in filter(None, [timeline.no_answer, timeline])
            for n, label in enumerate(source.periods.labels)
        } | {n: (timeline, n) for n in range(len(timeline.periods))}
        for each in periods:
            if each not in known:
                raise InputError(f"There is no period {each!r}. See periods().")
            source, n = known[each]
            cut = source.periods
            found.append(source.stream.positions[cut.order[cut.starts[n] : cut.starts[n + 1]]])
        return np.unique(np.concatenate(found))

    def alarms(self) -> pd.DataFrame:
        """Return one row per run of periods that rang. Its `cause` is "error" or "no answer"."""
        return self.timeline.alarms()

    def answers(self) -> pd.DataFrame:
        """Count the `unanswered` rows per monitored period. It is empty if there are none."""
        if not (own := self.timeline.no_answer):
            return pd.DataFrame(columns=["period", "rows", "unanswered", "rang"])
        counts = {"rows": own.alarm.asked, "unanswered": own.alarm.unanswered}
        table = pd.DataFrame({"period": own.periods.labels, **counts, "rang": own.alarm.ringing})
        return table[table["rows"] > 0].astype(dict.fromkeys(counts, int)).reset_index(drop=True)

    def variables(self, later: Any = None) -> pd.DataFrame:
        """Return the PSI, the Cramér-von Mises statistic and a verdict per variable."""
        return self.shift(later).variables.copy()

    def correlations(self, later: Any = None) -> pd.DataFrame:
        """Return the reference's correlations below the diagonal, and the later rows' above it."""
        return self.shift(later).correlations.copy()

    def plot(self, variable: str, later: Any = None) -> go.Figure:
        """Plot a variable's later distribution over that in the reference."""
        return self.shift(later).plot(variable)

    def rise(self, later: Any = None) -> pd.DataFrame:
        """Split the change in the mean loss by group, into `more_rows` and getting `worse`."""
        return self.shift(later).rise.copy()

    def groups(self) -> pd.DataFrame:
        """Return each group's rows, shares of the rows and of the loss, and loss per period."""
        periods, stream = self.timeline.periods, self.timeline.stream
        outcome, tables, rows = stream.outcome, [], periods.counts(stream.scored)
        total = outcome.total(outcome.loss, periods.grouping(stream.scored))
        for code, name in enumerate([*self.overall.groups, ELSEWHERE]):
            own = stream.scored & (self.overall.later.group_codes == code)
            grouping = periods.grouping(own)
            figures = {
                "rows": (counts := periods.counts(own)),
                "share": counts / np.where(rows, rows, 1),
                "loss_share": outcome.total(outcome.loss, grouping) / np.where(total, total, 1),
                "loss": outcome.mean_loss(grouping),
            }
            tables.append(pd.DataFrame({"period": periods.labels, "group": name, **figures}))
        return pd.concat(tables, ignore_index=True)

    def shift(self, later: Any = None) -> Shift:
        """Compare a selection's rows outside the reference with the reference.

        A group that is spread over time differs from the other rows without any drift, so it is
        compared with its own rows in the reference. A selection inside the reference is compared
        with the rest of the reference.
        """
        if later is None:
            return self.overall
        reference, side = self.overall.reference, self.overall.later
        order, members = side.stream.order, self.members(later)
        rows = order[ranks := np.flatnonzero(members[order])]
        if not self.is_of_new_table:
            if len(outside := rows[~np.isin(rows, reference.rows, kind="table")]):
                own, rows = reference.rows[members[reference.rows]], outside
                if len(own) >= FEWEST_OWN and np.ptp(ranks) >= len(ranks):
                    reference = replace(reference, name=OWN_REFERENCE, rows=own)
            else:
                reference = replace(reference, rows=reference.rows[~np.isin(reference.rows, rows)])
        if not (len(rows) and len(reference.rows)):
            lack = "are the reference itself" if len(rows) else "have no place in time"
            raise InputError(f"These rows {lack}, so there is nothing to compare.")
        name = later.name if hasattr(later, "members") else "Selection"
        return replace(self.overall, reference=reference, later=replace(side, name=name, rows=rows))

    def members(self, rows: Any) -> Mask:
        """Turn a group, positions or a mask into a mask over the stream."""
        stream = self.timeline.stream
        if not self.is_of_new_table:
            return self.dataset.members(rows)
        if np.asarray(rows).dtype.kind not in "biu":
            raise InputError("Give a mask over the new table, or positions in it.")
        is_mask = np.asarray(rows).dtype == bool
        return np.isin(stream.positions, np.flatnonzero(rows) if is_mask else rows)

    def frames(self) -> dict[str, pd.DataFrame]:
        rise = {"rise": self.rise()} if len(self.overall.later.scored) else {}
        return {
            "variables": self.variables(),
            "alarms": self.alarms(),
            **rise,
            "periods": self.periods(),
            **({"answers": self.answers()} if self.timeline.no_answer else {}),
            "groups_over_time": self.groups(),
        }

    def facts(self) -> dict[str, Any]:
        alarm = self.timeline.alarm
        return super().facts() | {
            "status": self.status,
            "is_ringing": self.is_ringing,
            "measure": alarm.measure.key,
            "reference_error": alarm.reference_error,
            "limit": alarm.limit,
            "period": self.settings.period,
        }

    def sections(self) -> list[Section]:
        return [view.section(self)]
