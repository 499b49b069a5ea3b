"""A `Correction` in words, tables and figures."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.formatting import count, listing, number, percent
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction.fitting import Evidence, FittedCorrection
from fifa_dash.features.correction.gains import MIN_GAIN, Gain, Scorer
from fifa_dash.features.correction.layer import BIAS, Part
from fifa_dash.features.correction.learners import GLOBAL, OFFSET
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.groups.validation.by_entity import named_in
from fifa_dash.groups.validation.verdicts import FEWEST_TESTED
from fifa_dash.render.blocks import Block, Charts, Grid, Paragraph
from fifa_dash.render.figures.errors import before_and_after
from fifa_dash.stats.splits import Basis

if TYPE_CHECKING:
    from fifa_dash.features.correction.result import Correction

#: The heading of the column that says whether a part is switched on.
IN_USE = "In use"
#: A baseline that leads by this share of the loss is named, even if the lead is not significant.
NOTABLE_LEAD = 0.01
_ROWS = {"time": "the latest {}", "order": "the last {} of the table", "blocks": "{} set aside"}
_BASELINES = {OFFSET: "A constant offset", GLOBAL: "One global model"}


def blocks(correction: Correction) -> list[Block]:
    before, after, *_ = correction.outcomes().values()
    measures = _formatted(correction.measures().T, correction.outcome).T
    figures = partial(before_and_after, correction.dataset, before, after)
    return [
        Paragraph(correction.statement),
        _gains(correction),
        Grid("measures", "", measures.reset_index(names="")),
        *([_grid_of_c(correction)] if correction.layer == "paper" else []),
        Charts("Before and after", figures, 240),
    ]


def _gains(correction: Correction) -> Grid:
    outcome, gains = correction.outcome, correction.gains()

    def cells(line: Any) -> dict[str, str]:
        low, high = (outcome.show_gain(end, is_bare=True) for end in (line.low, line.high))
        return {
            "": line.name,
            IN_USE: "" if pd.isna(line.on) else "yes" if line.on else "no",
            "Rows": f"{line.rows:,}",
            "Helped": f"{line.helped:,}",
            "Harmed": f"{line.harmed:,}",
            "Gain": outcome.show_gain(line.gain) if line.rows else "",
            "95% interval": f"{low} to {high}" if line.rows else "",
        }

    def remark(line: Any) -> str:
        rule = f"Rule: {line.rule}." if line.kind == "group" and line.rule else ""
        return f"{rule} {line.reason}".strip()

    caption = f"A gain is the fall in the {outcome.loss_name} on that line's rows."
    if BIAS in correction.on:
        caption += " A group's comes on top of the bias's."
    return Grid(
        "gains",
        f"{caption} Overall counts just what is switched on.",
        pd.DataFrame(map(cells, gains.itertuples())),
        worded=(IN_USE,),
        marked=(gains["kind"] == "overall").tolist(),
        remarks=list(map(remark, gains.itertuples())),
    )


def _grid_of_c(correction: Correction) -> Grid:
    outcome, grid = correction.outcome, correction.grid()
    chosen = grid["is_chosen"].map({True: " (chosen)", False: ""})
    cells = pd.DataFrame(
        {
            "": "C = " + grid["c"].map(formatting.exact) + chosen,
            "groups": grid["groups"].astype("str"),
            "gain in the trial": grid["trial_gain"].map(outcome.show_gain),
            "gain as scored": grid["gain"].map(outcome.show_gain),
        }
    )
    return Grid("grid", "", cells.join(_formatted(grid[list(outcome.statistics())[:2]], outcome)))


def _formatted(table: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    def show(name: str, value: float) -> str:
        is_loss = name == outcome.loss_name
        return outcome.show_finely(value) if is_loss else outcome.show_statistic(name, value)

    texts = {name: table[name].map(partial(show, name)) for name in table}
    return pd.DataFrame(texts).replace(["nan", "nan%"], formatting.NO_VALUE)


def statement(
    fitted: FittedCorrection, scorer: Scorer, after: Floats, on: Sequence[str], is_optimistic: bool
) -> str:
    """Say what the parts that are `on` gain, at which costs, and which baselines do better."""
    sentences = _on_gain(scorer, after, fitted.basis, on, is_optimistic)
    columns = (_entity_of(part, scorer) for part in fitted.layer.parts if part.name in on)
    if column := next(filter(None, columns), None):
        sentences.append(f"Groups that list values of {column!r} gain nothing for a new one.")
    if fitted.layer.operating_point.costs:
        sentences.append(_on_costs(scorer.outcome, fitted.layer.operating_point))
    for name, words in _BASELINES.items():
        lead = scorer.gain(after, fitted.baselines[name])
        is_ahead = lead.low > 0 or lead.value > NOTABLE_LEAD * lead.loss_before
        if is_ahead and lead.loss_after < scorer.outcome.mean_loss():
            how = "does better" if lead.low > 0 else "may do better"
            sentences.append(f"{words} {how}, with {scorer.outcome.show_finely(lead.loss_after)}.")
    return " ".join(sentences)


def _on_gain(
    scorer: Scorer, after: Floats, basis: Basis, on: Sequence[str], is_optimistic: bool
) -> list[str]:
    if not on:
        return ["No part is switched on, so predictions stay as they are."]
    outcome, gain = scorer.outcome, scorer.gain(scorer.outcome.prediction, after)
    rows, show = _ROWS[basis].format(count(gain.rows, "row")), outcome.show_finely
    parts = ["the overall bias"] if BIAS in on else []
    if groups := len(on) - len(parts):
        parts.append(count(groups, "group"))
    use = f"Refitted on all rows, it corrects {listing(parts)}."
    if not gain.helped + gain.harmed:
        return [f"On {rows}, the correction fitted without them changes nothing.", use]
    ends = (gain.low, gain.high) if gain.value >= 0 else (-gain.high, -gain.low)
    low, high = (outcome.show_gain(end, is_bare=True) for end in ends)
    sentences = [
        f"On {rows}, the correction fitted without them takes the {outcome.loss_name} from "
        f"{show(gain.loss_before)} to {show(gain.loss_after)}: "
        f"{'a gain of' if gain.value >= 0 else 'worse by'} {outcome.show_gain(abs(gain.value))} "
        f"({low} to {high} at 95%)."
    ]
    if gain.low <= 0 < gain.value:
        sentences.append("That could be luck.")
    if is_optimistic and gain.value > 0:
        sentences.append(
            "A group was drawn, or a switch set by hand, with those rows in view, so it may be "
            "too high."
        )
    return [*sentences, use]


def _on_costs(outcome: Outcome, point: OperatingPoint) -> str:
    costs, labels = point.costs, outcome.variable.categories
    ratio = number(max(costs) / min(costs), 2)
    dear, cheap = (labels[costs.index(pick(costs))] for pick in (max, min))
    if point.is_estimated:
        cause = f"The model leans towards {dear!r}"
    else:
        threshold = number(min(costs) / sum(costs), 2)
        cause = f"The model predicts {dear!r} from a probability of {threshold}"
    return f"{cause}, and that is kept: missing a {dear!r} costs {ratio} times missing a {cheap!r}."


def _entity_of(part: Part, scorer: Scorer) -> str | None:
    """Return the column of entities whose values the part lists, if any."""
    entities = named_in(part.definition, scorer.split.entities) if part.definition else None
    return entities.variable.readable if entities and entities.variable else None


def reason(
    part: Part, evidence: Evidence, gain: Gain, scorer: Scorer, *, on: bool, by_hand: bool
) -> str:
    """Say why a part is on or off."""
    sentences = [part.remark]
    if by_hand:
        sentences.append(f"You switched it {'on' if on else 'off'}.")
    elif part.model and not (on or gain.rows) and (column := _entity_of(part, scorer)):
        sentences.append(
            f"Left out: it does nothing for a new {column!r}, and the scoring rows are of new "
            "ones. Switch it on if those that it lists will come back."
        )
    elif part.model and not on:
        sentences.append(_why_off(part, gain))
    if evidence.is_optimistic and gain.value > 0:
        sentences.append(
            "Its rows were chosen with scoring rows in view, so its gain may be too high."
        )
    return " ".join(filter(None, sentences))


def _why_off(part: Part, gain: Gain) -> str:
    if part.classifier:
        return "Left out, since the layer as a whole does not clearly help."
    if not gain.rows:
        return "Left out: none of the scoring rows is in it."
    if gain.helped + gain.harmed < FEWEST_TESTED:
        return "Left out: it changes too few scoring rows to be judged."
    if gain.value <= 0:
        return "Left out: it does not help."
    if gain.is_negligible:
        text = f"Left out: it takes away under {percent(MIN_GAIN)} of the loss."
        if part.name != BIAS:
            text += " If its fault is new in the scoring rows, it cannot be tested yet."
        return text
    if not gain.is_significant:
        return "Left out: its gain could be luck."
    if part.name == BIAS:
        return "Left out: the analysis found no overall bias."
    return "Left out: with an outline drawn without the scoring rows, its gain is not clear."
