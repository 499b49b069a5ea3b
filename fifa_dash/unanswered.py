"""The rows for which the model gave no answer. They have no error, but they are a finding."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from fifa_dash import phrasing
from fifa_dash.arrays import Ints
from fifa_dash.data.cleaning import cleaned, kept_rows, labelled
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.loading import entities_in
from fifa_dash.data.outcomes import Classification
from fifa_dash.data.scoring import has_truth
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.group import Group, listed
from fifa_dash.groups.bad_entities import with_bad_entities
from fifa_dash.groups.discovery import Method, examiner_of
from fifa_dash.groups.episodes import beyond_episodes, find_episodes
from fifa_dash.groups.findings import Examiner, Finding
from fifa_dash.groups.shapes import Recogniser
from fifa_dash.groups.target import FEWEST_FITTED, Target
from fifa_dash.study import Study

MOST_RULES = 3


@dataclass(frozen=True, eq=False)
class Unanswered:
    #: Positions in the table of the rows that have a truth, and a gap or infinity as prediction.
    rows: Ints
    #: Where they gather, as confirmed on held-out rows. A group's `loss` is its share of such rows.
    groups: list[Group]
    sentence: str = field(repr=False)

    @classmethod
    def of(cls, dataset: Dataset, method: Method) -> Unanswered | None:
        if dataset.size == dataset.table_size:
            return None
        asked = _asked(dataset)
        if not len(rows := asked.positions[asked.outcome.loss > 0]):
            return None
        groups = []
        if len(rows) >= FEWEST_FITTED:
            examiner = examiner_of(asked, method)
            groups = listed("No answer ", _findings(examiner), Study.of(examiner))
        share = phrasing.percent(len(rows) / asked.size)
        told = f"The model gave no answer in {phrasing.count(len(rows), 'row')} ({share})."
        places = (
            f"The {'stretch of' if each.finding.is_episode else 'region where'} {each.rule} "
            f"holds {phrasing.percent(each.loss_share)} of them."
            for each in groups
        )
        return cls(rows, groups, " ".join([told, *places]))

    def __str__(self) -> str:
        return self.sentence


def _asked(dataset: Dataset) -> Dataset:
    """All kept rows with a truth, as a classifier that is wrong where there is no prediction."""
    table = cleaned(dataset.frame.table, dataset.setup)[0]
    is_asked = kept_rows(table, dataset.setup)[0]
    is_asked &= has_truth(table[dataset.roles.truth], dataset.outcome)
    table, positions = table[is_asked], np.flatnonzero(is_asked)
    is_unanswered = ~np.isin(positions, dataset.positions)
    answers = Variable("answer", "category", ("given", "none"))
    # Such rows may have categories of their own, which the model has never met.
    variables = (
        labelled(Variable.of_labels(each.name, table[each.name]), dataset.setup)
        if each.categories
        else each
        for each in dataset.inputs.variables
    )
    inputs = Columns.encode(variables, table)
    return replace(
        dataset,
        roles=replace(dataset.roles, context=()),
        outcome=Classification(answers, np.zeros(len(positions)), is_unanswered * 1.0),
        columns=inputs,
        positions=positions,
        time=dataset.time
        and (dataset.time[0], dataset.time[0].encode(table[dataset.time[0].name])),
        entities=tuple(
            entities_in(table[name], inputs, dataset.setup) for name in dataset.named_entities
        ),
    )


def _findings(examiner: Examiner) -> list[Finding]:
    """Boxes alone: such rows stem from a gap, a range or a category that the model cannot take."""
    findings: list[Finding] = []
    for _ in range(MOST_RULES):
        taken = examiner.nothing_taken.plus(findings)
        target = Target.of(examiner.dataset.outcome.loss, taken.free & examiner.split.search)
        if (fit := examiner.fitter.box(target)) is None or fit.merit <= 0:
            break
        members, recogniser = fit.inside & taken.free, Recogniser(fit.shape, taken.shapes)
        verdict = examiner.judge.verdict(
            members, "misclassified", taken.free, MOST_RULES, recogniser
        )
        if not verdict.is_confirmed:
            break
        findings.append(Finding(members, members, "misclassified", recogniser, verdict))
    findings = beyond_episodes(with_bad_entities(findings, examiner), examiner)
    confirmed = [each for each in findings if each.is_confirmed]
    return [*confirmed, *find_episodes(examiner, examiner.nothing_taken.plus(confirmed).free)]
