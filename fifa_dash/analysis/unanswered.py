"""Describe the rows for which the model gave no prediction, and find where they concentrate."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Ints
from fifa_dash.analysis.group import Group, SharedContext, numbered_groups
from fifa_dash.data.cleaning import annotated, cleaned, kept_rows
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.loading import entities_in
from fifa_dash.data.outcome.building import has_truth
from fifa_dash.data.outcome.tasks import Classification, Kind
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.groups.discovery import Method, search_context
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target
from fifa_dash.groups.search.scans import demote_time_proxies, find_episodes, with_bad_entities

#: The most rules that are fitted, which is also the number of comparisons in their tests.
MOST_RULES = 3


@dataclass(frozen=True, eq=False)
class Unanswered:
    #: Positions in the table of the rows that have a truth, and a missing or infinite prediction.
    rows: Ints
    #: The confirmed groups in which they concentrate. A group's `loss` is its share of such rows.
    groups: list[Group]
    sentence: str = field(repr=False)

    @classmethod
    def of(cls, dataset: Dataset, method: Method) -> Unanswered | None:
        if dataset.size == dataset.table_size:
            return None
        asked = _as_classification(dataset)
        if not len(rows := asked.positions[asked.outcome.loss > 0]):
            return None
        groups = []
        if len(rows) >= FEWEST_FITTED:
            context = search_context(asked, method)
            groups = numbered_groups("No answer ", _findings(context), SharedContext.of(context))
        share = formatting.percent(len(rows) / asked.size)
        overall = f"The model gave no answer in {formatting.count(len(rows), 'row')} ({share})."
        places = (
            f"The {'stretch of' if each.finding.is_episode else 'region where'} {each.rule} "
            f"holds {formatting.percent(each.loss_share)} of them."
            for each in groups
        )
        return cls(rows, groups, " ".join([overall, *places]))

    def __str__(self) -> str:
        return self.sentence


def _as_classification(dataset: Dataset) -> Dataset:
    """Return all kept rows with a truth, as a classifier that errs where there is no prediction."""
    setup, time = dataset.setup, dataset.time
    table = cleaned(dataset.frame.table, setup)[0]
    is_asked = kept_rows(table, setup)[0] & has_truth(table[dataset.roles.truth], dataset.outcome)
    table, positions = table[is_asked], np.flatnonzero(is_asked)
    is_unanswered = ~np.isin(positions, dataset.positions)
    answers = Variable("answer", "category", ("given", "none"))
    # The unanswered rows may have categories that no analysed row has.
    variables = (
        annotated(Variable.of_labels(v.name, table[v.name]), setup) if v.categories else v
        for v in dataset.inputs.variables
    )
    inputs = Columns.encode(variables, table)
    return replace(
        dataset,
        roles=replace(dataset.roles, context=()),
        outcome=Classification(answers, np.zeros(len(positions)), is_unanswered * 1.0),
        columns=inputs,
        positions=positions,
        time=time and (time[0], time[0].encode(table[time[0].name])),
        entities=tuple(entities_in(table[name], inputs, setup) for name in dataset.named_entities),
    )


def _findings(context: SearchContext) -> list[Finding]:
    """Fit only boxes, as the cause is a gap, a range or a category that the model cannot take."""
    findings: list[Finding] = []
    kind: Kind = "misclassified"
    for _ in range(MOST_RULES):
        taken = context.claimed_by(findings)
        target = Target.of(context.dataset.outcome.loss, taken.free & context.split.search)
        if (fit := context.fitter.box(target)) is None or fit.penalised_gain <= 0:
            break
        members, recogniser = fit.inside & taken.free, Recogniser(fit.shape, taken.shapes)
        verdict = context.test.verdict(members, kind, taken.free, MOST_RULES, recogniser)
        if not verdict.is_confirmed:
            break
        findings.append(Finding(members, members, kind, recogniser, verdict))
    findings = demote_time_proxies(with_bad_entities(findings, context), context)
    confirmed = [each for each in findings if each.is_confirmed]
    return [*confirmed, *find_episodes(context, context.claimed_by(confirmed).free)]
