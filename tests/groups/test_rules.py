"""Rules for rows whose true description is known."""

import numpy as np
import pytest

import fifa_dash as fifa
from fifa_dash.groups.findings import Finding
from tests import tables

TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.fixture(scope="module")
def flights():
    table = tables.faulty()[0]
    airport = np.random.default_rng(1).integers(40, size=len(table))
    table = table.assign(dest=[f"D{each}" for each in airport], miles=100 * (airport * 7 % 40) + 50)
    return table, fifa.analyze(table)


@pytest.mark.parametrize(
    ("pick", "rule"),
    [
        (lambda t: t["a"] - 0.5 * t["b"] > 1, f"a - 0.5 {TIMES} b > 1"),
        (
            lambda t: ((t["a"] - 0.5) / 2) ** 2 + ((t["b"] + 1) / 0.6) ** 2 < 1,
            "inputs are inside the oval (b -1 ± 0.6, a 0.5 ± 2)",
        ),
    ],
)
def test_a_plane_or_an_oval_is_said_as_what_it_is(table, analysis, pick, rule):
    assert analysis.select(pick(table)).rule == rule


def test_a_found_plane_is_its_rule_with_units_and_is_saved(tmp_path):
    table = tables.inputs()
    table = tables.with_error(table, tables.noise(3_000) + 8 * (table["a"] + 0.5 * table["c"] > 1))
    analysis = fifa.analyze(table, units={"a": "MW", "c": "bar"})
    analysis.save(tmp_path / "run.fifa")
    for (group,) in (analysis.groups, fifa.load(tmp_path / "run.fifa").groups):
        assert group.rule == f"a (MW) + 0.5 {TIMES} c (bar) > 1"
        assert group.rows.tolist() == table.query("a + 0.5 * c > 1").index.tolist()


def test_a_rule_leaves_out_the_rows_of_an_earlier_group():
    table = tables.inputs(6_000)
    first, second = table.eval("a > 0 and b > 0.5"), table.eval("c > 0.5")
    error = tables.noise(6_000) + np.where(first, 20, -6 * second)
    _, group = fifa.analyze(tables.with_error(table, error)).groups
    assert group.rule == "c > 0.5 and (b <= 0.5 or a <= 0)"
    assert table.query(group.query).index.tolist() == group.rows.tolist()


def test_a_difference_of_groups_keeps_its_plane(table, analysis):
    plane = analysis.select(table["a"] - 0.5 * table["b"] > 1).sharpen()
    assert (analysis.where(("c", ">", 0)) - plane).rule == f"c > 0 and a - 0.5 {TIMES} b < 1"


def test_a_number_takes_the_place_of_the_categories_that_stand_for_it(flights):
    table, analysis = flights
    far = analysis.where(("dest", "is", table["dest"][table["miles"] > 2_500].unique()))
    assert far.rule == "dest is among 15 of 40 values"
    assert table.query(far.query).index.tolist() == far.rows.tolist()
    found = Finding(far.members, far.members, "over", far.definition, far.verdict)
    (shape,) = far.shared.context.rule(found).boxes
    assert [each.name for each in shape.variables] == ["miles"]


def test_a_condition_that_does_almost_nothing_is_dropped_unless_it_is_the_users(table, analysis):
    own = analysis.where(("a", ">", 0), ("b", "<=", 2.5), ("c", "<=", 2.5))
    assert own.rule == "a > 0 and b <= 2.5 and c <= 2.5"
    assert own.sharpen().rule == "a > 0"


def test_adjacent_bands_are_merged_and_others_are_not(analysis):
    low = analysis.where(("a", ">", 0), ("a", "<", 1))
    assert (low | analysis.where(("a", "between", 1, 2))).rule == "0 < a <= 2"
    assert (low | analysis.where(("a", ">", 1))).rule == "(0 < a < 1) or (a > 1)"


def test_the_users_long_rule_is_cut_in_words_and_whole_in_code(table, analysis):
    group = analysis.where(("a", ">", 2))
    for start in np.arange(-2, 2, 0.25):
        group |= analysis.where(("b", "between", start, start + 0.125))
    assert len(group.rule) <= 140 and group.rule.endswith("… (in full as code)")
    assert table.query(group.query).index.tolist() == group.rows.tolist()
