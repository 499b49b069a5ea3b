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
    assert now.my_groups["B grades"].rule == earlier.my_groups["B grades"].rule
    assert now.notes[0] == "This table lacks 'grade', which the earlier one had."
    assert "No input set its rows apart" in now.my_groups["Odd rows"].verdict.reason
    for ending in ("html", "xlsx", "csv", "png", "graphml"):
        now.report(tmp_path / f"groups.{ending}")
    now.save(tmp_path / "now.fifa")
    assert fifa.load(tmp_path / "now.fifa").my_groups.summary()["size"].tolist()[1:] == [0, 0]
    assert fifa.analyze(next_week(), like=now).my_groups["B grades"].size > 400


def test_under_other_settings_a_hand_picked_group_keeps_its_rows(earlier, tmp_path):
    table = earlier.dataset.frame.table
    again = fifa.analyze(table, like=earlier, leave_out=[("night", "is", True)])
    picked = earlier.my_groups["Odd rows"].rows
    assert again.my_groups["Odd rows"].rows.tolist() == picked[~table["night"][picked]].tolist()
    grades = again.my_groups["B grades"]
    searched = np.setdiff1d(earlier.dataset.positions, earlier.held_out)
    assert grades.before is None and grades.verdict.rows == len(np.setdiff1d(grades.rows, searched))

    # With the rows put back, all is as it was.
    again.save(tmp_path / "again.fifa")
    back = fifa.analyze(table, like=tmp_path / "again.fifa", leave_out=[("b", "<", -2)])
    for name, group in earlier.my_groups.items():
        now = back.my_groups[name]
        assert (now.rows.tolist(), now.verdict.reason) == (
            group.rows.tolist(),
            group.verdict.reason,
        )


def test_a_new_name_changes_the_words_and_no_verdict(earlier):
    later = fifa.analyze(next_week(), like=earlier)
    for analysis in (earlier, later):
        again = fifa.analyze(analysis.dataset.frame.table, like=analysis, names={"a": "Warmth"})
        before, after = analysis.my_groups["Hot"], again.my_groups["Hot"]
        assert after.rule == before.rule.replace("Heat", "Warmth") != before.rule
        assert (after.verdict, after.before) == (before.verdict, before.before)


def week(seed, first_id=0):
    table = tables.faulty(1_000, seed)[0]
    return table.assign(heat_id=first_id + table.index)


@pytest.fixture(scope="module")
def first_week():
    analysis = fifa.analyze(week(1))
    analysis.my_groups.add("Hot", analysis.where(("a", ">", 1.2)))
    analysis.my_groups.add("Seen", analysis.where(("a", ">", 1.3), judge=False))
    return analysis


@pytest.mark.parametrize(
    "again",
    [lambda t: t, lambda t: t.round(1), lambda t: t.assign(heat_id=t["heat_id"] + 9_000)],
    ids=["as it was", "rounded", "renumbered"],
)
def test_rows_of_any_earlier_week_are_no_evidence(first_week, tmp_path, again):
    fifa.analyze(week(2, 1_000), like=first_week).save(tmp_path / "second.fifa")
    table = pd.concat([again(week(1)), third := week(3, 2_000)])
    hot = fifa.analyze(table, like=tmp_path / "second.fifa").my_groups["Hot"]
    assert hot.verdict.rows == (third["a"] > 1.2).sum() < hot.size


def test_ids_that_count_from_0_in_each_export_do_not_make_rows_old(first_week):
    hot = fifa.analyze(week(2), like=first_week).my_groups["Hot"]
    assert hot.verdict.rows == hot.size


def test_a_retrained_model_is_judged_on_the_rows_that_were_held_out(first_week):
    table = week(1)
    groups = fifa.analyze(
        table.assign(prediction=table["prediction"] + 0.1), like=first_week
    ).my_groups
    assert groups["Hot"].verdict.rows == np.isin(groups["Hot"].rows, first_week.held_out).sum()
    assert groups["Hot"].verdict.is_confirmed and groups["Seen"].verdict.status == "no verdict"


def test_figures_that_cannot_be_compared_are_not(earlier):
    table = next_week()
    groups = fifa.analyze(
        table.assign(grade="x" + table["grade"]), like=earlier, tolerance=1
    ).my_groups
    assert "'grade' has other values" in groups["B grades"].verdict.reason
    assert groups.summary()["loss_before"].isna().all()


def test_a_few_picked_rows_do_not_grow_into_a_whole_category(table, analysis):
    own = analysis.copy()
    own.my_groups.add("Few", own.select(table.query("grade == 'A1' and night").index[:14]))
    few = fifa.analyze(week(2), like=own).my_groups["Few"]
    assert (few.size, few.before.size) == (0, 14)
