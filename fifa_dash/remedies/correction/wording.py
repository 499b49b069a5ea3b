"""A correction's result in sentences."""

from collections.abc import Sequence

from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.split import Basis
from fifa_dash.groups.verdicts import FEWEST_JUDGED
from fifa_dash.phrasing import count, listing
from fifa_dash.remedies.correction.baselines import GLOBAL, OFFSET
from fifa_dash.remedies.correction.fitting import Evidence
from fifa_dash.remedies.correction.gains import Gain, Scorer
from fifa_dash.remedies.correction.layer import BIAS, Part

UNMATCHED = "Found only without the scoring rows. The overall gain counts them, but none is in use."
_ROWS = {"time": "the latest {}", "order": "the last {} of the table", "blocks": "{} set aside"}
_BASELINES = {OFFSET: "a constant offset", GLOBAL: "one global model"}


def statement(
    outcomes: dict[str, Outcome], scorer: Scorer, basis: Basis, on: Sequence[str], *, by_hand: bool
) -> str:
    before, after, *_ = outcomes.values()
    gain, show = scorer.gain(before.prediction, after.prediction), before.show_finely
    rows = _ROWS[basis].format(count(gain.rows, "row"))
    if gain.helped + gain.harmed:
        sentences = [
            f"On {rows}, which no step of the fitting saw, the {before.loss_name} goes from "
            f"{show(gain.loss_before)} to {show(gain.loss_after)}: "
            f"a gain of {in_words(gain, before)}."
        ]
        sentences += ["That could be luck."] * (gain.low <= 0 < gain.gain)
    else:
        sentences = [f"Made without {rows}, the correction gains nothing on them."]
    if by_hand:
        sentences.append(
            "You set a switch or picked a group with those rows in view, so that may be hopeful."
        )
    for name, words in _BASELINES.items():
        lead = scorer.gain(after.prediction, outcomes[name].prediction)
        if lead.gain > 0 and (lead.low > 0 or lead.gain > gain.loss_before / 100):
            how = "does better" if lead.low > 0 else "may do better"
            sentences.append(f"{words.capitalize()} {how}, with {show(lead.loss_after)}.")
    return " ".join([*sentences, _in_use(on)])


def in_words(gain: Gain, outcome: Outcome) -> str:
    low, high = (outcome.show_gain(end, is_bare=True) for end in (gain.low, gain.high))
    return f"{outcome.show_gain(gain.gain)} ({low} to {high} at 95%)"


def _in_use(on: Sequence[str]) -> str:
    if not on:
        return "No part is switched on, so predictions stay as they are."
    groups = len(on) - (BIAS in on)
    parts = ["the overall bias"] * (BIAS in on) + [count(groups, "group")] * bool(groups)
    return f"Refitted on all rows, it corrects {listing(parts)}."


def reason(
    part: Part, evidence: Evidence, gain: Gain, *, on: bool, counted: bool, by_hand: bool
) -> str:
    """Why a part is on or off, and where the overall gain has it the other way."""
    sentences = [part.remark]
    if by_hand:
        sentences.append(f"You switched it {'on' if on else 'off'}.")
    elif part.fix and not on:
        sentences.append(_why_off(part, gain))
    if gain.rows and on != counted and part.fix:
        sentences.append(
            "The overall gain does not count it: the earlier rows alone did not speak for it."
            if on
            else "The overall gain still counts it: the earlier rows spoke for it."
        )
    if evidence.is_hopeful and gain.rows:
        sentences.append(
            "Its outline was drawn with scoring rows in view, so its gain may be hopeful."
        )
    return " ".join(filter(None, sentences))


def _why_off(part: Part, gain: Gain) -> str:
    if part.classifier:
        return "Left out, since the layer as a whole does not clearly help."
    if not gain.rows:
        return "Left out: none of the scoring rows is in it."
    if gain.helped + gain.harmed < FEWEST_JUDGED:
        return "Left out: it changes too few scoring rows to be judged."
    if gain.gain <= 0:
        return "Left out: it does not help."
    if part.name == BIAS and gain.helps(is_confirmed=False):
        return "Left out: the analysis found no overall bias."
    return "Left out: its gain could be luck."
