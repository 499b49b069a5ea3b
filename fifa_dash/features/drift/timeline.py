"""A stream's error period by period, and the alarms that it rings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.features.drift.alarm import (
    QUIET,
    RANG,
    UNKNOWN,
    Alarm,
    are_judged,
    gravest,
    measures_of,
)
from fifa_dash.features.drift.answers import COUNTS, Answers
from fifa_dash.features.drift.periods import Periods
from fifa_dash.features.drift.spikes import TOTALS, Spikes, error_terms
from fifa_dash.features.drift.stream import Stream

#: Why the alarm rang, and the state of a period that only the usual spikes lift above the limit.
ERROR, NO_ANSWER, USUAL_SPIKES = "error", "no answer", "usual spikes"


@dataclass(frozen=True, eq=False)
class Unanswered:
    """The rows without a prediction. An analysis lacks them, so they have periods of their own."""

    stream: Stream
    periods: Periods
    answers: Answers

    def table(self) -> pd.DataFrame:
        answers = self.answers
        lines = {
            "period": self.periods.labels,
            "rows": answers.asked.astype(int),
            "unanswered": answers.unanswered.astype(int),
            "rang": answers.ringing,
        }
        return pd.DataFrame(lines)[answers.asked > 0].reset_index(drop=True)


def answer_counts(stream: Stream, periods: Periods, rows: Mask) -> pd.DataFrame:
    counts = (periods.counts(rows & each) for each in (stream.asked, stream.unanswered))
    return pd.DataFrame(dict(zip(COUNTS, counts, strict=True)))


@dataclass(frozen=True, eq=False)
class Timeline:
    stream: Stream
    periods: Periods
    alarm: Alarm
    spikes: Spikes
    #: The rows that the alarm watches.
    watched: Mask
    #: Periods after the last, whose rows an analysis has left out for lack of a truth.
    unscored: int = 0
    #: None if the model answered every row.
    unanswered: Unanswered | None = None

    @cached_property
    def is_watched(self) -> Mask:
        return self.periods.counts(self.watched) > 0

    @cached_property
    def counted(self) -> Mask:
        """A period that the reference ends in is judged by its later rows alone."""
        return self.stream.scored & (self.watched | ~self.is_watched[self.periods.of_row])

    @cached_property
    def sizes(self) -> Floats:
        return self.periods.counts(self.counted)

    @cached_property
    def judged(self) -> Mask:
        return are_judged(self.sizes) & self.is_watched

    @cached_property
    def errors(self) -> dict[str, Floats]:
        """By measure, the alarm's own first."""
        outcome, grouping = self.stream.outcome, self.periods.grouping(self.counted)
        measures = measures_of(outcome, self.alarm.measure.key)
        return {each.key: each.of(outcome, grouping) for each in measures}

    @cached_property
    def error(self) -> Floats:
        """As the alarm takes it."""
        if not self.spikes.rate.count:
            return self.errors[self.alarm.measure.key]
        terms = error_terms(self.stream.outcome, self.counted, self.alarm.measure, self.spikes.size)
        totals = terms.groupby(self.periods.of_row).agg(TOTALS).reindex(range(len(self.periods)))
        return self.spikes.judged_errors(self.alarm, totals, self.is_watched)

    @cached_property
    def has_usual_spikes(self) -> Mask:
        """The periods that would be below the limit without them."""
        plain = self.errors[self.alarm.measure.key]
        return self.alarm.is_above(plain) & ~self.alarm.is_above(self.error)

    @cached_property
    def spells(self) -> list[Ints]:
        return self.alarm.spells(self.error, self.judged)

    @property
    def is_ringing(self) -> bool:
        if self.unanswered and self.unanswered.answers.is_ringing:
            return True
        return bool(self.spells) and self.spells[-1][-1] == np.flatnonzero(self.judged)[-1]

    @property
    def status(self) -> str:
        of_answers = self.unanswered.answers.status if self.unanswered else QUIET
        return gravest(self._status_of_error, of_answers)

    @property
    def _status_of_error(self) -> str:
        errors = np.pad(self.error[self.is_watched], (0, self.unscored))
        return self.alarm.status(errors, self._judged_to_the_end)

    @property
    def _judged_to_the_end(self) -> Mask:
        return np.pad(self.judged[self.is_watched], (0, self.unscored))

    def table(self) -> pd.DataFrame:
        periods, state = self.periods, np.full(len(self.periods), "below", object)
        state[self.has_usual_spikes] = USUAL_SPIKES
        state[self.alarm.is_above(self.error)] = "above"
        state[self.alarm.ringing(self.error, self.judged)] = RANG
        state[~self.judged] = "too few rows"
        state[~self.is_watched] = "not watched"
        state[self.sizes == 0] = "no truth"
        if self.unanswered:
            rang = self.unanswered.table().query("rang")["period"]
            state[np.isin(periods.labels, rang) & (state != RANG)] = NO_ANSWER
        is_dated = periods.axis.kind == "date"
        start = pd.to_datetime(periods.places, unit="s") if is_dated else periods.places
        lines = {"period": periods.labels, "start": start, "rows": self.sizes, **self.errors}
        return pd.DataFrame(lines | {"state": pd.array(state, "str")})

    def alarms(self) -> pd.DataFrame:
        plain = self.errors[self.alarm.measure.key]
        lines = _lines(self.periods, self.spells, self.alarm.times, plain, ERROR)
        if self.unanswered:
            periods, answers = self.unanswered.periods, self.unanswered.answers
            lines += _lines(periods, answers.spells, answers.times, answers.shares, NO_ANSWER)
        columns = ["rang", "first", "last", "periods", "highest", "cause"]
        return pd.DataFrame([line[1:] for line in sorted(lines)], columns=columns)

    @property
    def rule(self) -> str:
        alarm, outcome = self.alarm, self.stream.outcome
        limit, usual = (outcome.show_size(each) for each in (alarm.limit, alarm.reference_error))
        running = formatting.count(alarm.times, self.periods.noun) + " running" * (alarm.times > 1)
        rule = (
            f"It rings when the {alarm.measure.name} is above {limit} for {running}: "
            f"{formatting.exact(alarm.factor)} times the reference's {usual}."
        )
        if self.unanswered and (answers := self.unanswered.answers).status != QUIET:
            rule += (
                f" It also rings when over {formatting.percent(answers.limit)} of the rows have no "
                f"answer for {formatting.count(answers.times, self.periods.noun)}."
            )
        return rule

    @property
    def statement(self) -> str:
        return f"{self.finding} {self.rule}"

    @property
    def finding(self) -> str:
        of_answers = self.unanswered.answers.finding if self.unanswered else ""
        if self.status != RANG:
            return f"{self._without_an_alarm} {of_answers}".strip()
        alarms = self.alarms()
        first, more = alarms["rang"].iloc[0], len(alarms) - 1
        is_moment = self.periods.axis.kind == "date" and first[0].isdigit()
        word = {"day": "on", "hour": "at", "period": "in the period from", "batch": "in the batch"}
        when = f"{word.get(self.periods.noun, 'in') if is_moment else 'in'} {first}"
        again = f", and {formatting.count(more, 'more time')} since" if more else ""
        now = "It is still ringing." if self.is_ringing else "It has since stopped."
        return " ".join(filter(None, [f"The alarm rang {when}{again}.", of_answers, now]))

    @property
    def _without_an_alarm(self) -> str:
        judged = formatting.count(int(self.judged.sum()), self.periods.noun)
        if not self.judged.any():
            lack = "a truth and a prediction" if not self.stream.scored.any() else "rows enough"
            return f"The alarm cannot be checked: no later {self.periods.noun} has {lack}."
        if self.alarm.cannot_ring:
            return "The alarm cannot ring: no error rate is above 100%. Lower the factor."
        if self.alarm.is_blind(self._judged_to_the_end):
            last = self.periods.labels[np.flatnonzero(self.judged)[-1]]
            return f"The alarm cannot be checked after {last}: it lacks truths or predictions."
        if self._status_of_error == UNKNOWN:
            return f"The error is above the limit, but {judged} cannot ring the alarm."
        if self.status == UNKNOWN:
            return f"Answers are lacking, but {judged} cannot ring the alarm."
        above = self.alarm.is_above(self.error[self.judged])
        last = ", though the last is above the limit" if above[-1] else ""
        return f"The alarm did not ring in {judged}{last}."


def _lines(
    periods: Periods, spells: list[Ints], times: int, values: Floats, cause: str
) -> list[tuple[float, str, str, str, int, float, str]]:
    """Those of `Timeline.alarms`, each after the time at which it rang."""
    labels = periods.labels
    return [
        (
            periods.places[s[times - 1]],
            labels[s[times - 1]],
            labels[s[0]],
            labels[s[-1]],
            len(s),
            values[s].max(),
            cause,
        )
        for s in spells
    ]
