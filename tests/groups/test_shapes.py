import numpy as np
import pytest

from fifa_dash.data.conditions import Among, Range
from fifa_dash.data.variables import Variable
from fifa_dash.groups.regions.shapes import Shape
from tests import tables


@pytest.mark.parametrize(
    ("pick", "rule"),
    [
        (lambda t: (t["a"] > 1) & (t["grade"] == "A2"), "a > 1 and grade is 'A2'"),
        (lambda t: t["b"].between(-0.5, 0.2), "-0.5 < b <= 0.2"),
        (lambda t: t["d"].isna() & t["night"], "d is missing and night is True"),
        (lambda t: ~(t["d"] > -1), "d <= -1 or missing"),
        (lambda t: t["grade"].isin(["A1", "B2"]), "grade is 'A1' or 'B2'"),
        (lambda t: (t["grade"] != "B1") & (t["c"] <= -1), "c <= -1 and grade is not 'B1'"),
    ],
)
def test_a_box_comes_back_as_its_own_rule(table, analysis, pick, rule):
    group = analysis.select(pick(table))
    assert group.rule == rule
    assert (group.contains(table) == pick(table)).all()


@pytest.mark.parametrize(
    "pick",
    [
        lambda t: t["a"] - t["b"] + t["c"] > 2.5,
        lambda t: (t["a"] - 0.5) ** 2 + t["b"] ** 2 + (t["c"] + 1) ** 2 < 1,
        lambda t: (t["a"] + t["c"] > 1) & (t["grade"] == "B1"),
    ],
)
def test_a_plane_or_a_ball_is_recognised_in_new_rows(table, analysis, pick):
    group, fresh = analysis.select(pick(table)), tables.inputs(seed=9)
    assert tables.overlap(np.flatnonzero(group.contains(fresh)), pick(fresh).to_numpy()) > 0.9
    assert group.rule_fit.overlap > 0.95


def test_an_unseen_category_or_a_gap_does_not_break_a_recogniser(table, analysis):
    group = analysis.select((table["a"] > 1) & (table["grade"] == "A2"))
    fresh = table.head(4).assign(a=[2, 2, 2, np.nan], grade=[" a2", "Z9", None, "A2"])
    assert group.contains(fresh[["grade", "a"]]).tolist() == [True, False, False, False]


def test_a_condition_that_another_implies_is_dropped():
    hour = Variable("hour")
    awake, evening = Among(hour, (0, 1, 2), negated=True), Range(hour, 17, 18, closed=True)
    assert (Shape((awake,)) & Shape((evening,))).conditions == (evening,)
