import sqlite3

import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from tests import tables


@pytest.fixture
def own(analysis):
    return analysis.copy()


def rows_of(mask):
    return np.flatnonzero(mask).tolist()


@pytest.mark.parametrize(
    ("make", "query", "rule"),
    [
        (
            lambda w: w(("a", ">=", 1), ("grade", "is", "a1")),
            "a >= 1 and grade == 'A1'",
            "a >= 1 and grade is 'A1'",
        ),
        (lambda w: w(("b", ">", 0), ("b", "<", 0.5)), "0 < b < 0.5", "0 < b < 0.5"),
        (lambda w: w(("b", ">=", 0)) & w(("b", ">", 1)), "b > 1", "b > 1"),
        (lambda w: w(("a", ">", 2)) | w(("c", "<", -2)), "a > 2 or c < -2", "(a > 2) or (c < -2)"),
        (
            lambda w: w(("a", ">", 1)) - w(("d", ">", 0)),
            "a > 1 and not d > 0",
            "a > 1 and (d <= 0 or missing)",
        ),
        (
            lambda w: w(("a", ">", 1)) - w(("d", "is missing")),
            "a > 1 and d == d",
            "a > 1 and d is present",
        ),
    ],
)
def test_conditions_make_a_group_whose_rule_and_code_are_exact(table, own, make, query, rule):
    group, wanted, fresh = make(own.where), table.query(query), tables.inputs(seed=5)
    assert (group.rows.tolist(), group.rule) == (wanted.index.tolist(), rule)
    assert table.query(group.query).index.tolist() == wanted.index.tolist()
    assert rows_of(group.contains(fresh)) == fresh.query(query).index.tolist()
    database = sqlite3.connect(":memory:")
    table.to_sql("t", database)
    assert database.execute(f"SELECT count(*) FROM t WHERE {group.sql}").fetchone() == (
        len(wanted),
    )
    database.close()


def test_a_condition_on_dates_is_written_as_dates(table):
    timed = table.assign(time=pd.date_range("2025-03-01", periods=len(table), freq="h"))
    group = fifa.analyze(timed).where(("time", "between", "2025-03-02", "2025-03-03"))
    assert group.rule == "2025-03-02 <= time < 2025-03-04"
    assert timed.query(group.query).index.tolist() == group.rows.tolist() == list(range(24, 72))
    assert group.verdict.status == "no verdict"


def test_a_category_that_no_row_has_is_named(own):
    with pytest.raises(InputError, match=r"No row has 'C1' in 'grade'\. It holds 'A1'"):
        own.where(("grade", "is", "C1"))


def test_a_rough_selection_sharpens_to_the_region_behind_it(table, own):
    fault, rng = (table["a"] > 1.2).to_numpy(), np.random.default_rng(0)
    rough = own.select(fault ^ (rng.random(len(table)) < np.where(fault, 0.2, 0.02)))
    sharp = rough.sharpen()
    assert tables.overlap(rough.rows, fault) < 0.75 < 0.97 < tables.overlap(sharp.rows, fault)
    assert rows_of(sharp.contains(table)) == sharp.rows.tolist()
    assert sharp.verdict == rough.verdict


def test_rows_picked_from_held_out_errors_get_no_verdict_even_when_combined(table, own):
    seen = own.select(table["prediction"] - table["truth"] > 4, judge=False)
    for group in (seen, seen | own.groups[0], seen.sharpen(), own.groups[0] - seen):
        assert group.verdict.status == "no verdict"
    assert seen.rule.startswith("a > 1.")
    assert own.select(seen.rows).verdict.is_confirmed


def test_every_change_to_the_named_groups_can_be_undone(table, own):
    groups, states = own.my_groups, []
    hot, b2 = table["a"] > 1.2, table["grade"] == "B2"
    for change, wanted in [
        (lambda: groups.add(" Hot ", own.select(hot), "first"), {"Hot": hot}),
        (lambda: groups.add("B2", own.select(b2), "second"), {"Hot": hot, "B2": b2}),
        (lambda: groups.rename("Hot", "Warm"), {"Warm": hot, "B2": b2}),
        (lambda: groups.subtract("Warm", "B2"), {"Warm": hot & ~b2, "B2": b2}),
        (lambda: groups.merge("B2", "Warm"), {"B2": hot | b2}),
        (lambda: groups.delete("B2"), {}),
    ]:
        states.append(dict(groups))
        change()
        assert [(n, g.rows.tolist()) for n, g in groups.items()] == [
            (name, rows_of(mask)) for name, mask in wanted.items()
        ]
    assert states[-1]["B2"].note == "second\nfirst"
    for state in reversed(states):
        groups.undo()
        assert dict(groups) == state
    assert not groups.can_undo


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g, a: g.add("hot", a.groups[0]), "already a group"),
        (lambda g, a: g.add("group 7", a.groups[0]), "names its own groups"),
        (lambda g, a: g.add(" ", a.groups[0]), "1 to 80"),
        (lambda g, a: g.add("Rows", [1, 2]), "a group of this analysis"),
        (lambda g, a: g.rename("Cold", "Warm"), "no group 'Cold'. The named groups are 'Hot'"),
        (lambda g, a: g.subtract("Hot", a.groups[0]), "leave 'Hot' no row"),
    ],
)
def test_a_refused_change_leaves_the_groups_as_they_were(own, change, message):
    kept = own.my_groups.add("Hot", own.groups[0])
    with pytest.raises(InputError, match=message):
        change(own.my_groups, own)
    assert dict(own.my_groups) == {"Hot": kept} and own.groups[0].name == "Group 1"


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "paper", "clusterer": "hdbscan"},
        {"cover": fifa.Cover(overlap=0.2), "clusterer": ("k-means", 2)},
        {"lenses": ["a", "error"], "metric": "variance", "clusterer": "single-linkage"},
    ],
)
def test_named_groups_outlast_a_rebuilt_graph(analysis, own, settings):
    kept = own.my_groups.add("Nodes", own.select(own.graph.nodes[0]))
    rebuilt = own.rebuild(**settings)
    assert rebuilt.graph.sizes.tolist() != own.graph.sizes.tolist()
    assert rebuilt.my_groups["Nodes"] is kept and len(kept.compare(rebuilt.groups[0]))
    assert not analysis.my_groups


def test_an_error_raised_by_progress_cancels_the_work(table):
    stages = []

    def cancel(stage):
        stages.append(stage)
        if stage == "Building the graph":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fifa.analyze(table, progress=cancel)
    assert stages == ["Reading the table", "Modelling the error", "Building the graph"]


def test_select_never_takes_other_rows_than_were_meant(table):
    shuffled = table.sample(frac=1, random_state=0)
    analysis, mask = fifa.analyze(shuffled), shuffled["a"] > 1
    rows = analysis.rows().sort_values("b")
    for given in (
        mask,
        mask.astype(int),
        mask.to_numpy() * 1.0,
        rows["a"] > 1,
        rows.query("a > 1").index,
    ):
        assert analysis.select(given).rows.tolist() == rows_of(mask)
    for given, message in (
        (mask.sort_index(), "another order"),
        (mask.index[mask], "other labels"),
    ):
        with pytest.raises(InputError, match=message):
            analysis.select(given)


@pytest.mark.parametrize(
    "condition",
    [
        ("band", "is", "(0, 1]"),
        ("wait", ">", 600),
        ("month", "is", "2025-02"),
        ("time", "<", "2025-01-09 06:00"),
    ],
)
def test_the_query_picks_the_groups_rows_whatever_the_columns_type(table, condition):
    times = pd.date_range("2025-01-01", periods=len(table), freq="h", tz="Asia/Tokyo")
    odd = table.assign(
        band=pd.cut(table["c"], [-9, 0, 1, 9]),
        wait=pd.to_timedelta(table.index % 30, "min"),
        month=times.tz_localize(None).to_period("M"),
        time=times,
    )
    group = fifa.analyze(odd).where(condition)
    assert group.size and odd.query(group.query).index.tolist() == group.rows.tolist()
