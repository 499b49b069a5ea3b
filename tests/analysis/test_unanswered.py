import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from tests import tables

TABLE = tables.with_error(tables.inputs(), tables.noise(3_000))


@pytest.mark.parametrize(
    ("rows", "answer", "rule"),
    [
        (TABLE["c"] > 1, np.inf, "c > 1"),
        (TABLE["d"].isna(), np.nan, "d is missing"),
        (TABLE["grade"] == "B2", np.nan, "grade is 'B2'"),
    ],
)
def test_rows_without_an_answer_are_a_finding_with_a_rule(rows, answer, rule, tmp_path):
    analysis = fifa.analyze(
        table := TABLE.assign(prediction=TABLE["prediction"].mask(rows, answer))
    )
    (group,) = analysis.unanswered.groups
    assert analysis.unanswered.rows.tolist() == np.flatnonzero(rows).tolist()
    assert group.rule == rule and tables.overlap(table.query(group.query).index, rows) > 0.99
    assert analysis.statement.startswith(f"The model gave no answer in {rows.sum():,} rows")
    analysis.save(tmp_path / "run.fifa")
    assert rule in fifa.load(tmp_path / "run.fifa").statement


def test_an_outage_is_described_by_its_time():
    table = TABLE.assign(time=pd.date_range("2025", periods=3_000, freq="h"))
    table.loc[2_400:2_639, "prediction"] = np.nan
    assert "time from 2025-04-11 00:00 to 2025-04-20 23:00" in fifa.analyze(table).statement


def test_gaps_at_random_are_counted_and_get_no_rule():
    table = TABLE.assign(prediction=TABLE["prediction"].mask(tables.noise(3_000, 5) > 1.5))
    unanswered = fifa.analyze(table).unanswered
    assert (len(unanswered.rows), unanswered.groups) == (table["prediction"].isna().sum(), [])


def test_rows_without_a_truth_or_left_out_are_not_the_models_fault():
    table = TABLE.mask(TABLE["a"] > 2).assign(prediction=lambda t: t["prediction"].mask(t["b"] > 1))
    assert fifa.analyze(table, leave_out=("b", ">", 1)).unanswered is None
