"""The alarm applied to a stream, period by period."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.formatting import count, exact, percent
from fifa_dash.features.drift import alarm as rules
from fifa_dash.features.drift.alarm import QUIET, RANG, UNKNOWN, Alarm, NoAnswerAlarm, Spikes
from fifa_dash.features.drift.periods import Periods
from fifa_dash.features.drift.stream import Stream

#: The causes of an alarm.
ERROR, NO_ANSWER = "error", "no answer"


@dataclass(frozen=True, eq=False)
class NoAnswerTimeline:
    """An analysis lacks the rows without a prediction, so they need their own stream."""

    stream: Stream
    periods: Periods
    alarm: NoAnswerAlarm


@dataclass(frozen=True, eq=False)
class Timeline:
    stream: Stream
    periods: Periods
    alarm: Alarm
    spikes: Spikes
    #: The rows that can ring the alarm.
    monitored: Mask
    #: The number of further periods at the end whose rows the analysis left out as unscored.
    unscored: int = 0
    #: None if the model answered every row.
    no_answer: NoAnswerTimeline | None = None

    @cached_property
    def is_monitored(self) -> Mask:
        return self.periods.counts(self.monitored) > 0

    @cached_property
    def counted(self) -> Mask:
        """The rows of each period's error. Where the reference ends, only the later ones count."""
        return self.stream.scored & (self.monitored | ~self.is_monitored[self.periods.of_row])

    @cached_property
    def sizes(self) -> Floats:
        return self.periods.counts(self.counted)

    @cached_property
    def judged(self) -> Mask:
        return rules.are_judged(self.sizes) & self.is_monitored

    @cached_property
    def errors(self) -> dict[str, Floats]:
        """Each period's error by each measure, the alarm's first."""
        outcome, grouping = self.stream.outcome, self.periods.grouping(self.counted)
        measures = rules.measures_of(outcome, self.alarm.measure.key)
        return {each.key: each.of(outcome, grouping) for each in measures}

    @cached_property
    def filtered(self) -> Floats:
        """Each period's error as the alarm judges it, without the usual spikes."""
        measure, spikes, periods = self.alarm.measure, self.spikes, self.periods
        if not spikes.rate.count:
            return self.errors[measure.key]
        terms = rules.error_terms(self.stream.outcome, self.counted, measure, spikes.threshold)
        totals = terms.groupby(periods.of_row).agg(rules.TOTALS).reindex(range(len(periods)))
        return spikes.filtered_errors(self.alarm, totals, self.is_monitored)

    @cached_property
    def has_usual_spikes(self) -> Mask:
        """The periods that only the usual spikes lift above the limit."""
        unfiltered = self.errors[self.alarm.measure.key]
        return self.alarm.is_above(unfiltered) & ~self.alarm.is_above(self.filtered)

    @cached_property
    def runs(self) -> list[Ints]:
        return self.alarm.runs(self.filtered, self.judged)

    @property
    def is_ringing(self) -> bool:
        """Whether a run of either cause reaches the last period that was judged."""
        causes = (self, self.no_answer.alarm) if self.no_answer else (self,)
        return any(each.runs and not each.judged[each.runs[-1][-1] + 1 :].any() for each in causes)

    @property
    def status(self) -> str:
        of_answers = self.no_answer.alarm.status if self.no_answer else QUIET
        return rules.worst_status(self._error_status, of_answers)

    @property
    def _error_status(self) -> str:
        errors = np.pad(self.filtered[self.is_monitored], (0, self.unscored))
        return self.alarm.status(errors, self._judged_to_the_end)

    @property
    def _judged_to_the_end(self) -> Mask:
        return np.pad(self.judged[self.is_monitored], (0, self.unscored))

    def table(self) -> pd.DataFrame:
        periods, state = self.periods, np.full(len(self.periods), "below", object)
        state[self.has_usual_spikes] = "usual spikes"
        state[self.alarm.is_above(self.filtered)] = "above"
        state[rules.ringing(self.runs, self.alarm.times, len(periods))] = RANG
        state[~self.judged] = "too few rows"
        state[~self.is_monitored] = "not watched"
        state[self.sizes == 0] = "no truth"
        if self.no_answer:
            rang = np.array(self.no_answer.periods.labels)[self.no_answer.alarm.ringing]
            state[np.isin(periods.labels, rang) & (state != RANG)] = NO_ANSWER
        start = pd.to_datetime(periods.places, unit="s") if self.stream.is_dated else periods.places
        columns = {"period": periods.labels, "start": start, "rows": self.sizes, **self.errors}
        return pd.DataFrame(columns | {"state": pd.array(state, "str")})

    def alarms(self) -> pd.DataFrame:
        """Return one row per run of either cause, in the order in which they rang."""
        unfiltered, records = self.errors[self.alarm.measure.key], []
        causes = [(ERROR, self.periods, self.runs, self.alarm.times, unfiltered)]
        if self.no_answer:
            own = self.no_answer.alarm
            causes.append((NO_ANSWER, self.no_answer.periods, own.runs, own.times, own.shares))
        for cause, periods, runs, times, values in causes:
            for run in runs:
                rang = periods.places[run[times - 1]]
                labels = [periods.labels[run[each]] for each in (times - 1, 0, -1)]
                records.append((rang, *labels, len(run), values[run].max(), cause))
        columns = ["rang", "first", "last", "periods", "highest", "cause"]
        return pd.DataFrame([each[1:] for each in sorted(records)], columns=columns)

    @property
    def rule(self) -> str:
        alarm, outcome, noun = self.alarm, self.stream.outcome, self.periods.noun
        limit, usual = (outcome.show_size(each) for each in (alarm.limit, alarm.reference_error))
        running = count(alarm.times, noun) + (" running" if alarm.times > 1 else "")
        rule = (
            f"It rings when the {alarm.measure.name} is above {limit} for {running}: "
            f"{exact(alarm.factor)} times the reference's {usual}."
        )
        if self.no_answer and (own := self.no_answer.alarm).status != QUIET:
            rule += (
                f" It also rings when over {percent(own.limit)} of the rows have no answer for "
                f"{count(own.times, noun)}."
            )
        return rule

    @property
    def statement(self) -> str:
        return f"{self.finding} {self.rule}"

    @property
    def finding(self) -> str:
        of_answers = self.no_answer.alarm.finding if self.no_answer else ""
        if self.status != RANG:
            return f"{self._finding_without_alarm} {of_answers}".strip()
        first, *more = self.alarms()["rang"]
        is_moment = self.stream.is_dated and first[0].isdigit()
        word = {"day": "on", "hour": "at", "period": "in the period from", "batch": "in the batch"}
        when = f"{word.get(self.periods.noun, 'in') if is_moment else 'in'} {first}"
        again = f", and {count(len(more), 'more time')} since" if more else ""
        now = "It is still ringing." if self.is_ringing else "It has since stopped."
        return " ".join(filter(None, [f"The alarm rang {when}{again}.", of_answers, now]))

    @property
    def _finding_without_alarm(self) -> str:
        judged = count(int(self.judged.sum()), self.periods.noun)
        if not self.judged.any():
            lack = "rows enough" if self.stream.scored.any() else "a truth and a prediction"
            return f"The alarm cannot be checked: no later {self.periods.noun} has {lack}."
        if self.alarm.cannot_ring:
            return "The alarm cannot ring: no error rate is above 100%. Lower the factor."
        if self.alarm.is_stale(self._judged_to_the_end):
            last = self.periods.labels[np.flatnonzero(self.judged)[-1]]
            return f"The alarm cannot be checked after {last}: it lacks truths or predictions."
        if self._error_status == UNKNOWN:
            return f"The error is above the limit, but {judged} cannot ring the alarm."
        if self.status == UNKNOWN:
            return f"Answers are lacking, but {judged} cannot ring the alarm."
        above = self.alarm.is_above(self.filtered[self.judged])
        last = ", though the last is above the limit" if above[-1] else ""
        return f"The alarm did not ring in {judged}{last}."
