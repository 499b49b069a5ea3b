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
from fifa_dash.features.drift.rise import ELSEWHERE
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.shift import OTHERS, OWN, Shift
from fifa_dash.features.drift.timeline import Timeline
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

FEWEST_OWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Result):
    """How later rows differ from a reference period, and whether their error rang the alarm.

    A method's `later` is a group, positions or a mask; by default, all rows after the reference.
    """

    dataset: Dataset
    #: With the period that was chosen.
    watch: DriftSettings
    timeline: Timeline
    whole: Shift
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    #: What must be said before any finding.
    caveat: str = ""

    feature = "drift"

    @property
    def used_settings(self) -> DriftSettings:
        return self.watch

    @property
    def is_notable(self) -> bool:
        return bool(self.dataset.time) or self.status == RANG

    @property
    def is_of_new_table(self) -> bool:
        return self.whole.later.stream is not self.whole.reference.stream

    @property
    def follows_reference(self) -> bool:
        """Whether the watched rows all come after the reference."""
        return self.whole.later.name != OTHERS

    @property
    def reference_rows(self) -> np.ndarray:
        """Positions in the analysed table."""
        return np.sort(self.dataset.positions[self.whole.reference.rows])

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
        return bool(self.timeline.is_ringing)

    @cached_property
    def statement(self) -> str:
        sentences = (
            self.caveat,
            self.timeline.statement,
            self.whole.of_variables,
            self.whole.of_loss,
        )
        return " ".join(filter(None, sentences))

    def periods(self) -> pd.DataFrame:
        """A line per period, with its RMSE and MAE or its error rate, and its `state`."""
        return self.timeline.table()

    def rows_of(self, *periods: int | str) -> np.ndarray:
        """The positions of the rows of these periods, given by label or by place in `periods()`."""
        timeline, found = self.timeline, [np.zeros(0, int)]
        # Of a period in which the model gave no answer, an analysis itself may hold no row.
        places = {
            label: (source, n)
            for source in filter(None, [timeline.unanswered, timeline])
            for n, label in enumerate(source.periods.labels)
        } | {n: (timeline, n) for n in range(len(timeline.periods))}
        for each in periods:
            if each not in places:
                raise InputError(f"There is no period {each!r}. See periods().")
            source, n = places[each]
            cut = source.periods
            found.append(source.stream.positions[cut.order[cut.starts[n] : cut.starts[n + 1]]])
        return np.unique(np.concatenate(found))

    def alarms(self) -> pd.DataFrame:
        """A line per run of periods that rang. Its `cause` is "error" or "no answer"."""
        return self.timeline.alarms()

    def answers(self) -> pd.DataFrame:
        """Per watched period, its `unanswered` rows. Empty if the model answered every row."""
        if unanswered := self.timeline.unanswered:
            return unanswered.table()
        return pd.DataFrame(columns=["period", "rows", "unanswered", "rang"])

    def variables(self, later: Any = None) -> pd.DataFrame:
        """PSI, Cramér-von Mises and a verdict per variable."""
        return self.shift(later).variables.copy()

    def correlations(self, later: Any = None) -> pd.DataFrame:
        """Those of the reference below the diagonal, and of the later rows above it."""
        return self.shift(later).correlations.copy()

    def plot(self, variable: str, later: Any = None) -> go.Figure:
        """Its later distribution over that of the reference."""
        return self.shift(later).plot(variable)

    def rise(self, later: Any = None) -> pd.DataFrame:
        """Per group, what `more_rows` in it and its getting `worse` have added to the mean loss."""
        return self.shift(later).rise.copy()

    def groups(self) -> pd.DataFrame:
        """Per period and group: its rows, its shares of the rows and of the loss, and its loss."""
        periods, stream = self.timeline.periods, self.timeline.stream
        outcome, tables, rows = stream.outcome, [], periods.counts(stream.scored)
        total = outcome.total(outcome.loss, periods.grouping(stream.scored))
        for place, name in enumerate([*self.whole.groups, ELSEWHERE]):
            grouping = periods.grouping(own := stream.scored & (self.whole.later.owners == place))
            figures = {
                "rows": (counts := periods.counts(own)),
                "share": counts / np.where(rows, rows, 1),
                "loss_share": outcome.total(outcome.loss, grouping) / np.where(total, total, 1),
                "loss": outcome.mean_loss(grouping),
            }
            tables.append(pd.DataFrame({"period": periods.labels, "group": name, **figures}))
        return pd.concat(tables, ignore_index=True)

    def shift(self, later: Any = None) -> Shift:
        """Rows of the reference are no later rows, unless they are all that was picked.

        A kind of row that the reference has too differs from its other rows without any drift.
        So it is set against its own.
        """
        if later is None:
            return self.whole
        reference, side = self.whole.reference, self.whole.later
        order = side.stream.order
        rows = order[places := np.flatnonzero((members := self.members(later))[order])]
        if not self.is_of_new_table:
            if len(outside := rows[~np.isin(rows, reference.rows, kind="table")]):
                own, rows = reference.rows[members[reference.rows]], outside
                if len(own) >= FEWEST_OWN and np.ptp(places) >= len(places):
                    reference = replace(reference, name=OWN, rows=own)
            else:
                reference = replace(reference, rows=reference.rows[~np.isin(reference.rows, rows)])
        if not (len(rows) and len(reference.rows)):
            lack = "are the reference itself" if len(rows) else "have no place in time"
            raise InputError(f"These rows {lack}, so there is nothing to compare.")
        name = later.name if hasattr(later, "members") else "Selection"
        return replace(self.whole, reference=reference, later=replace(side, name=name, rows=rows))

    def members(self, rows: Any) -> Mask:
        """A group, positions or a mask, as a mask over the stream."""
        stream = self.timeline.stream
        if not self.is_of_new_table:
            return self.dataset.members(rows)
        if np.asarray(rows).dtype.kind not in "biu":
            raise InputError("Give a mask over the new table, or positions in it.")
        is_mask = np.asarray(rows).dtype == bool
        return np.isin(stream.positions, np.flatnonzero(rows) if is_mask else rows)

    def frames(self) -> dict[str, pd.DataFrame]:
        rise = {"rise": self.rise()} if len(self.whole.later.scored) else {}
        return {
            "variables": self.variables(),
            "alarms": self.alarms(),
            **rise,
            "periods": self.periods(),
            **({"answers": self.answers()} if self.timeline.unanswered else {}),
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
            "period": self.watch.period,
        }

    def sections(self) -> list[Section]:
        return [view.section(self)]
