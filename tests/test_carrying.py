import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from tests import tables


@pytest.fixture(scope="module")
def earlier(table):
    analysis = fifa.analyze(
        table.rename(columns={"prediction": "P7"}),
        prediction="P7",
        context=["c"],
        names={"a": "Heat"},
        leave_out=[("b", "<", -2)],
        tolerance=3,
    )
    analysis.my_groups.add("Hot", analysis.groups[0], "Ask the lab")
    analysis.my_groups.add("B grades", analysis.where(("grade", "is", "B1", "B2")))
    analysis.my_groups.add("Odd rows", analysis.select(np.arange(0, 3_000, 97)))
    return analysis


def next_week(fault=6, seed=3):
    table = tables.inputs(1_000, seed)
    error = tables.noise(1_000, seed) + fault * (table["a"] > 1.2)
    return tables.with_error(table, error).rename(columns={"prediction": "P7"})


@pytest.mark.parametrize(("fault", "holds"), [(6, True), (0, False)])
def test_next_weeks_table_gets_the_settings_and_shows_how_each_group_does(
    earlier, tmp_path, fault, holds
):
    earlier.save(tmp_path / "last.fifa")
    table = next_week(fault)
    now, kept = fifa.analyze(table, like=tmp_path / "last.fifa"), table.query("b >= -2")
    assert now.settings == earlier.settings
    group, hot = now.my_groups["Hot"], kept.query(earlier.groups[0].query)
    assert (group.rows.tolist(), group.note) == (hot.index.tolist(), "Ask the lab")
    assert group.rule == earlier.groups[0].rule
    assert group.loss == pytest.approx(((hot["P7"] - hot["truth"]).abs() > 3).mean())
    assert (group.verdict.is_confirmed, group.verdict.rows) == (holds, len(hot))
    assert (group.before.size, group.before.loss) == (
        earlier.groups[0].size,
        earlier.groups[0].loss,
    )


def test_rows_that_were_in_last_weeks_table_are_no_evidence(earlier):
    table = pd.concat([earlier.dataset.frame.table[-800:], next_week()], ignore_index=True)
    group = fifa.analyze(table, like=earlier).my_groups["Hot"]
    assert group.verdict.rows == (group.rows >= 800).sum() < group.size


def test_a_category_that_is_absent_for_a_week_is_not_forgotten(earlier):
    second = fifa.analyze(next_week().query("grade not in ['A1', 'B1']"), like=earlier)
    table = next_week(seed=4)
    third = fifa.analyze(table, like=second).my_groups["B grades"]
    assert third.rows.tolist() == table.query("grade in ['B1', 'B2'] and b >= -2").index.tolist()


def test_a_group_that_cannot_be_told_stays_listed_with_the_reason(earlier, tmp_path):
    now = fifa.analyze(next_week().drop(columns=["grade", "c"]), like=earlier)
    assert "'grade', which this table lacks" in now.my_groups["B grades"].verdict.reason
    assert "No input set its rows apart" in now.my_groups["Odd rows"].verdict.reason
    for ending in ("html", "xlsx", "csv", "png", "graphml"):
        now.report(tmp_path / f"groups.{ending}")
    now.save(tmp_path / "now.fifa")
    assert fifa.load(tmp_path / "now.fifa").my_groups.summary()["size"].tolist()[1:] == [0, 0]
    assert fifa.analyze(next_week(), like=now).my_groups["B grades"].size > 400


def test_under_other_settings_a_hand_picked_group_keeps_its_rows(earlier):
    table = earlier.dataset.frame.table
    again = fifa.analyze(table, like=earlier, leave_out=[("night", "is", True)])
    picked = earlier.my_groups["Odd rows"].rows
    assert again.my_groups["Odd rows"].rows.tolist() == picked[~table["night"][picked]].tolist()
    grades = again.my_groups["B grades"]
    unseen = np.intersect1d(earlier.held_out, again.held_out)
    assert grades.before is None and grades.verdict.rows == np.isin(grades.rows, unseen).sum()


def test_a_new_name_changes_the_words_and_no_verdict(earlier):
    later = fifa.analyze(next_week(), like=earlier)
    for analysis in (earlier, later):
        again = fifa.analyze(analysis.dataset.frame.table, like=analysis, names={"a": "Warmth"})
        before, after = analysis.my_groups["Hot"], again.my_groups["Hot"]
        assert after.rule == before.rule.replace("Heat", "Warmth") != before.rule
        assert (after.verdict, after.before) == (before.verdict, before.before)
