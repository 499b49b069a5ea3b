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


def test_a_group_that_cannot_be_identified_stays_listed_with_the_reason(earlier, tmp_path):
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


def three_merged(analysis):
    groups = analysis.my_groups
    groups.add("Bad", analysis.where(("a", ">", 1.2), ("night", "is", True)))
    others = (("b", "between", -0.1, 0.1), ("grade", "is", "A1")), (("c", "<", -2),)
    return groups.merge("Bad", *(analysis.where(*each) for each in others))


MERGED = "(a > 1.2 and night) or (-0.1 <= b <= 0.1 and grade == 'A1') or c < -2"


def test_conditions_survive_ticked_rows_being_taken_out_and_a_saved_file(tmp_path):
    analysis, later = fifa.analyze(tables.faulty()[0]), tables.faulty(seed=1)[0]
    merged = three_merged(analysis)
    analysis.my_groups.subtract("Bad", analysis.select(merged.rows[:3], judge=False))
    analysis.save(tmp_path / "run.fifa")
    loaded = fifa.load(tmp_path / "run.fifa")
    loaded.my_groups.subtract("Bad", loaded.select(merged.rows[3:5], judge=False))
    group = fifa.analyze(later, like=loaded).my_groups["Bad"]
    assert group.rows.tolist() == later.query(MERGED).index.tolist()
    assert group.before.size == merged.size - 5


def test_conditions_that_were_subtracted_are_in_the_rule_exactly(table):
    analysis = fifa.analyze(table)
    group = three_merged(analysis) - analysis.where(("d", "between", 0, 1), ("c", ">", 0))
    wanted = table.query(f"({MERGED}) and not (0 <= d <= 1 and c > 0)").index.tolist()
    assert group.rows.tolist() == wanted == table.query(group.query).index.tolist()


def test_a_lasso_beside_conditions_goes_on_as_its_rule_and_says_so(table):
    analysis, later = fifa.analyze(table), tables.faulty(seed=1)[0]
    group = analysis.where(("grade", "is", "A1"), ("c", "<", -1)) | analysis.select(
        table["b"] > 1.5
    )
    assert (
        "(grade is 'A1' and c < -1) or (b > 1.5)" in analysis.my_groups.add("Both", group).outlook
    )
    rows = fifa.analyze(later, like=analysis).my_groups["Both"].rows
    assert rows.tolist() == later.query("(grade == 'A1' and c < -1) or b > 1.5").index.tolist()


def test_a_group_that_will_come_back_empty_says_so_then_and_now(table):
    analysis = fifa.analyze(table)
    group = analysis.my_groups.add("Odd", analysis.select(np.arange(0, 3_000, 31)))
    assert group.outlook.endswith("in another table this group will be empty.")
    later = fifa.analyze(tables.faulty(seed=1)[0], like=analysis)
    assert "Your group 'Odd' has no rows here." in later.statement


def test_a_group_keeps_its_rows_when_a_file_is_joined_on(table):
    table = table.assign(heat_id=np.arange(3_000))
    analysis = fifa.analyze(table)
    analysis.my_groups.add("Odd", analysis.select(table["heat_id"] % 31 == 0))
    lab = pd.DataFrame({"heat_id": [*range(2_999, 99, -1), 310], "carbon": tables.noise(2_901)})
    joined = fifa.analyze([table, lab], like=analysis)
    assert sorted(joined.rows("Odd")["heat_id"]) == sorted([*range(124, 3_000, 31), 310])


@pytest.mark.parametrize("blank", [np.nan, "", None, "n/a"])
@pytest.mark.parametrize("condition", [("grade", "is", "A1"), ("c", "<", -1)])
def test_an_inherited_leave_out_works_in_a_week_when_its_column_is_blank(table, condition, blank):
    earlier = fifa.analyze(table.head(300), leave_out=condition)
    later = table.tail(300).assign(**{condition[0]: blank})
    assert fifa.analyze(later, like=earlier).dataset.size == 300


def test_a_group_gets_no_verdict_from_a_column_in_another_unit(earlier):
    later = fifa.analyze(next_week().assign(a=lambda table: 100 * table["a"]), like=earlier)
    verdict = later.my_groups["Hot"].verdict
    assert verdict.status == "no verdict" and "Check its unit" in verdict.reason
    assert verdict.reason in later.notes
