import sqlite3
from contextlib import closing

import numpy as np
import pytest

import fifa_dash as fifa
from tests import tables

NUMBER, LABEL = 'O2 `flow` "m³/h"', "lot's #; @name"


@pytest.fixture(scope="module")
def awkward():
    table = tables.faulty()[0].rename(columns={"d": NUMBER})
    rng = np.random.default_rng(0)
    labels = np.array(
        ["x'); DROP TABLE t; --", 'say "hi"\\', "Plain", "plain ", "`a`", None], object
    )
    return table.assign(
        **{LABEL: rng.choice(labels, len(table))}, hour=rng.integers(24, size=len(table))
    )


@pytest.mark.parametrize(
    ("pick", "words"),
    [
        (
            lambda t: t[NUMBER].between(-0.5, 1) & ~t["night"],
            f"-0.5 < {NUMBER} <= 1 and night is False",
        ),
        (lambda t: ~(t[NUMBER] < 1) & (t["a"] > 0), f"({NUMBER} > 1 or missing) and a > 0"),
        (lambda t: t[LABEL].str.contains("[;\\\\]", na=False), None),
        (lambda t: t[LABEL].str.contains("lain", na=False), None),
        (lambda t: t[LABEL].notna() & (t[LABEL] != "`a`"), f"{LABEL} is not '`a`'"),
        (lambda t: t[LABEL].isna(), f"{LABEL} is missing"),
        (lambda t: t["hour"].isin([7, 8, 9, 17]), "hour is 7 to 9 or 17"),
        (lambda t: t["hour"].between(6, 11), "6 <= hour <= 11"),
    ],
)
def test_words_query_and_sql_pick_the_same_rows(awkward, pick, words):
    wanted = np.flatnonzero(pick(awkward)).tolist()
    group = fifa.analyze(awkward).select(wanted)
    assert words in (None, group.rule)
    assert awkward.query(group.query).index.tolist() == wanted
    with closing(sqlite3.connect(":memory:")) as database:
        awkward.to_sql("t", database, index_label="position")
        found = database.execute(f"SELECT position FROM t WHERE {group.sql} ORDER BY 1").fetchall()
    assert [position for (position,) in found] == wanted


def test_two_corners_get_one_rule_of_four_conditions(table, analysis):
    corners = ((table["a"] > 1) & (table["c"] > 0)) | ((table["a"] <= -1) & (table["c"] <= 0))
    group = analysis.select(corners)
    assert group.rule.count(") or (") == 1 and group.rule.count(" and ") == 2
    assert table.query(group.query).index.tolist() == group.rows.tolist()


def test_the_stated_fit_is_that_of_the_query(table, analysis):
    group = analysis.select((table["a"] * table["b"] * table["c"] > 0.5) | (table["a"] > 1))
    picked = table.query(group.query).index
    both = len(picked.intersection(group.rows))
    assert group.rule_fit.precision == pytest.approx(both / len(picked))
    assert group.rule_fit.recall == pytest.approx(both / group.size)
    assert group.rule_fit.overlap < 0.9
