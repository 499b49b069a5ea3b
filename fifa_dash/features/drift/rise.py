"""Split a rise in the loss: more rows in known groups, groups getting worse, and elsewhere."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.outcome.tasks import Grouping, Outcome
from fifa_dash.stats.dependence import Sample
from fifa_dash.stats.intervals import change_from_reference

ELSEWHERE = "Elsewhere"


def rise_table(
    names: Sequence[str], outcomes: Sequence[Outcome], groupings: Sequence[Grouping], known: Floats
) -> pd.DataFrame:
    """A line per group and one for elsewhere. `more_rows` and `worse` add up to the rise.

    `outcomes` and `groupings` are of the reference and of the later rows. `known` is each line's
    loss in the analysis, which stands in where the reference has none of its rows.
    """
    counts = [np.bincount(each.codes, minlength=each.size) for each in groupings]
    before, after = map(Outcome.mean_loss, outcomes, groupings)
    then, now = (rows / rows.sum() for rows in counts)
    usual = np.where(counts[0], before, known)
    return pd.DataFrame(
        {
            "group": [*names, ELSEWHERE],
            "rows_before": counts[0],
            "rows_after": counts[1],
            "share_before": then,
            "share_after": now,
            "loss_before": before,
            "loss_after": after,
            "more_rows": (now - then) * (usual - usual[-1]),
            "worse": np.where(counts[1], now * (after - usual), 0),
        }
    )


def rise_statement(table: pd.DataFrame, reference: Sample, later: Sample, outcome: Outcome) -> str:
    before, after, rise = reference.mean, later.mean, change_from_reference(reference, later)
    change = f"from {outcome.show_finely(before)} to {outcome.show_finely(after)}"
    if not (rise.low > 0 or rise.high < 0):
        return f"The {outcome.loss_name} went {change}, which could be noise."
    sentence = f"The {outcome.loss_name} {'rose' if after > before else 'fell'} {change}."
    if len(table) == 1:
        return f"{sentence} There is no known group to which that could be put down."
    parts = (table["more_rows"].sum(), table["worse"].iloc[:-1].sum())
    more, worse = (round(100 * part / (after - before)) for part in parts)
    return (
        f"{sentence} Of that, {more:,}% comes from the share of rows in known groups, {worse:,}% "
        f"from the loss inside those groups, and {100 - more - worse:,}% from elsewhere."
    )
