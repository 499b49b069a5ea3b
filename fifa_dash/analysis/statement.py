"""An analysis in a few sentences, with what concerns the whole model first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from fifa_dash._utils.formatting import count, percent

if TYPE_CHECKING:
    from fifa_dash.analysis.analysis import Analysis

#: A group is said to lie in an episode from this share of its rows on, if that is also at least
#: twice the episode's share of the table.
IN_EPISODE = 0.25


def statement_of(analysis: Analysis) -> str:
    sentences = [str(each) for each in (analysis.unanswered, analysis.bias) if each]
    sentences += [_of_groups(analysis), *analysis.entity_effects]
    if analysis.episodes:
        sentences.append(f"{count(len(analysis.episodes), 'episode')} of raised loss.")
    return " ".join([*sentences, *_of_groups_in_episodes(analysis), *_of_empty_groups(analysis)])


def _of_groups(analysis: Analysis) -> str:
    outcome, groups, size = analysis.dataset.outcome, analysis.groups, analysis.dataset.size
    if not outcome.loss.any():
        beyond = " beyond the tolerance" if outcome.error.any() else ""
        return f"The model makes no errors{beyond} on these {size:,} rows."
    if outcome.loss_is_share and (outcome.loss == 1).all():
        return "Every prediction is wrong. Check the columns of the truth and the prediction."
    if not groups:
        return f"No group was confirmed, which is not an all-clear. {analysis.detectable}"
    rows, loss = sum(g.size for g in groups) / size, sum(g.loss_share for g in groups)
    return (
        f"{count(len(groups), 'group')} confirmed on held-out rows, with "
        f"{percent(rows)} of the rows and {percent(loss)} of the loss."
    )


def _of_groups_in_episodes(analysis: Analysis) -> Iterator[str]:
    """A rule on the inputs may only stand for the season in which something else went wrong."""
    for group, episode in product(analysis.groups, analysis.episodes):
        share = episode.members[group.members].mean()
        if share >= max(IN_EPISODE, 2 * episode.members.mean()):
            yield (
                f"{percent(share)} of {group.name} lies in {episode.name}, so the "
                "time may be what sets it apart."
            )


def _of_empty_groups(analysis: Analysis) -> Iterator[str]:
    for group in analysis.my_groups.values():
        if not group.size:
            yield f"Your group {group.name!r} has no rows here. {group.verdict.reason}"
