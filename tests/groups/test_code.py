"""`query` and `sql` on tables as users have them. pandas, SQLite and DuckDB are the oracles."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from tests import tables

ROWS = 400
TENTHS = pd.Series(np.random.default_rng(0).integers(-30, 30, ROWS) / 10)
HOURS = pd.Series(pd.date_range("2025-03-24", periods=ROWS, freq="h"))
ODD = pd.Series(np.arange(ROWS) % 9 == 0)
GRADES = pd.Series(np.array(["A", "b", "B", "C"])[np.arange(ROWS) % 4])
BASE = tables.with_error(tables.inputs(ROWS)[["a", "b"]], tables.noise(ROWS))
ABOVE, BELOW, MISSING = (">", 0.1), ("<", 0.7), ("is missing",)
DAY = ("is", "2025-03-31")
LONG = 1_800_000_000_000_000_000 + pd.Series(np.arange(ROWS) % 5)


def picked(table, group, engines=("pandas", "sqlite", "duckdb")):
    table, found = table.assign(position=np.arange(len(table))), {}
    asked = f"SELECT position FROM t WHERE {group.sql} ORDER BY 1"
    if "pandas" in engines:
        found["pandas"] = table.query(group.query)["position"].tolist()
    if "sqlite" in engines:
        with closing(sqlite3.connect(":memory:")) as database:
            table.map(lambda cell: float(cell) if isinstance(cell, Decimal) else cell).to_sql(
                "t", database
            )
            found["sqlite"] = [row for (row,) in database.execute(asked)]
    if "duckdb" in engines:
        with duckdb.connect() as database:
            database.register("t", table)
            found["duckdb"] = [row for (row,) in database.execute(asked).fetchall()]
    return found


def on_the_day(times):
    return (times >= "2025-03-31") & (times < "2025-04-01")


CASES = {
    "stray text": (TENTHS.astype(object).mask(ODD, "I/O Timeout"), ABOVE, (TENTHS > 0.1) & ~ODD),
    "stray text is missing": (TENTHS.astype(str).mask(ODD, "1.2.3"), MISSING, ODD),
    "empty text among numbers": (TENTHS.astype(str).mask(ODD, ""), BELOW, (TENTHS < 0.7) & ~ODD),
    "placeholder": (TENTHS.mask(ODD, -200), BELOW, (TENTHS < 0.7) & ~ODD),
    "placeholder is missing": (TENTHS.mask(ODD, -200), MISSING, ODD),
    "placeholder in text": (TENTHS.astype(str).mask(ODD, "-200"), BELOW, (TENTHS < 0.7) & ~ODD),
    "infinity": (TENTHS.mask(ODD, np.inf), ABOVE, (TENTHS > 0.1) & ~ODD),
    "decimal commas": (TENTHS.astype(str).str.replace(".", ","), ABOVE, TENTHS > 0.1),
    "units": (TENTHS.astype(str) + " kWh", ABOVE, TENTHS > 0.1),
    "percent": (TENTHS.astype(str) + "%", (">", 0.0015), TENTHS > 0.1),
    "a ledger's minus": (TENTHS.astype(str).mask(ODD, "9-"), ("<", -5), ODD),
    "decimals": (TENTHS.map(lambda each: Decimal(str(each))), ("<=", 0.7), TENTHS <= 0.7),
    "single precision, above": (TENTHS.astype("float32"), ABOVE, TENTHS > 0.1),
    "single precision, below": (TENTHS.astype("float32"), BELOW, TENTHS < 0.7),
    "single precision, equal": (TENTHS.astype("float32"), ("is", 0.7), TENTHS == 0.7),
    "long integers": (LONG, ("is", LONG[3]), LONG[3] == LONG),
    "empty category": (GRADES.mask(ODD, ""), ("is not", "A"), (GRADES != "A") & ~ODD),
    "blank category is missing": (GRADES.mask(ODD, " "), MISSING, ODD),
    "placeholder category": (GRADES.mask(ODD, "-200"), ("is not", "A"), (GRADES != "A") & ~ODD),
    "mixed category": (GRADES.astype(object).mask(ODD, 7), ("is", 7), ODD),
    "times": (HOURS, DAY, on_the_day(HOURS)),
    "times up to midnight": (HOURS, ("<=", "2025-03-31 00:00"), HOURS <= "2025-03-31"),
    "zoned times": (
        HOURS.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo"),
        DAY,
        on_the_day(HOURS),
    ),
    "dates": (HOURS.dt.date, DAY, on_the_day(HOURS)),
    "dates after a time": (HOURS.dt.date, (">=", "2025-03-30 14:00"), HOURS >= "2025-03-31"),
}


@pytest.mark.parametrize(("cells", "test", "wanted"), CASES.values(), ids=CASES)
def test_code_picks_the_rules_rows_from_the_users_own_table(cells, test, wanted):
    table = BASE.assign(x=cells)
    gaps = {"x": [-200]} if cells.astype(str).str.startswith("-200").any() else None
    group = fifa.analyze(table, gaps=gaps).where(("x", *test))
    assert group.rows.tolist() == np.flatnonzero(wanted).tolist()
    for engine, rows in picked(table, group).items():
        assert rows == group.rows.tolist(), engine


@pytest.mark.parametrize(
    "cells",
    [
        HOURS.dt.strftime("%Y-%m-%dT%H:%M:%S"),
        HOURS.dt.strftime("%d.%m.%Y %H:%M"),
        (HOURS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_code_reads_dates_that_are_stored_as_text_or_numbers(cells):
    table = BASE.assign(x=cells)
    group = fifa.analyze(table, types={"x": "date"}).where(("x", *DAY))
    for engine, rows in picked(table, group).items():
        assert rows == np.flatnonzero(on_the_day(HOURS)).tolist(), engine


def test_code_reads_durations_as_seconds():
    table = BASE.assign(x=HOURS - HOURS[0])
    group = fifa.analyze(table).where(("x", ">", 3_600 * 300))
    for rows in picked(table, group, ("pandas", "duckdb")).values():
        assert rows == list(range(301, ROWS))


def test_code_suits_a_file_as_other_programs_read_it_and_as_we_do(tmp_path):
    BASE.assign(x=TENTHS.astype(str).mask(ODD, "?"), day=HOURS.dt.date).to_csv(
        file := tmp_path / "table.csv", index=False
    )
    group = fifa.analyze(file).where(("x", *ABOVE), ("day", ">=", "2025-03-31"))
    wanted = np.flatnonzero((TENTHS > 0.1) & ~ODD & (HOURS >= "2025-03-31")).tolist()
    for table in (pd.read_csv(file), fifa.read_table(file)):
        assert list(picked(table, group).values()) == [wanted] * 3


def test_a_name_with_a_line_break_has_sql_and_no_query_that_pandas_would_refuse():
    table = BASE.assign(**{"Temp\n(°C)": TENTHS})
    group = fifa.analyze(table).where(("Temp\n(°C)", *ABOVE))
    assert group.query is None
    for rows in picked(table, group, ("sqlite", "duckdb")).values():
        assert rows == np.flatnonzero(TENTHS > 0.1).tolist()


def test_a_clean_column_stands_as_it_is():
    group = fifa.analyze(BASE).where(("a", ">", 1))
    assert (group.query, group.sql) == ("`a` > 1", '"a" > 1')


def test_a_found_rule_on_single_precision_picks_the_same_rows_from_the_frame_and_its_file(tmp_path):
    table = tables.inputs().assign(x=(np.arange(3_000) * 7 % 10 / 10).astype("float32"))
    table = tables.with_error(table, tables.noise(3_000) + 4 * (table["x"] > 0.65))
    table.to_csv(file := tmp_path / "table.csv", index=False)
    group = fifa.analyze(table).groups[0]
    assert group.size == 900 == group.contains(file).sum()
    for each in (table, pd.read_csv(file)):
        assert list(picked(each, group).values()) == [group.rows.tolist()] * 3


WHOLE, FEW = (BASE[["a", "b"]] * 30).round(), pd.Series(np.arange(ROWS) < 2)
NUMBERS = {
    "ties": WHOLE,
    "small integers": WHOLE.astype("int8"),
    "single precision": (WHOLE / 10).astype("float32"),
    "gaps": WHOLE.astype("Int64").mask(FEW, axis=0),
    "text": WHOLE.astype(str).mask(FEW, "Bad", axis=0),
}
SURFACES = {
    "\N{MULTIPLICATION SIGN}": WHOLE["a"] - 2 * WHOLE["b"] > 30,
    "oval": (WHOLE["a"] - 10) ** 2 + (WHOLE["b"] + 5) ** 2 < 40**2,
}


@pytest.mark.parametrize("cells", NUMBERS.values(), ids=NUMBERS)
def test_code_picks_the_rows_of_a_formula(cells):
    table = BASE.assign(**cells)
    analysis = fifa.analyze(table)
    for word, inside in SURFACES.items():
        group = analysis.select(inside & cells["a"].notna() & (cells["a"] != "Bad").fillna(False))
        (shape,) = group.boxes
        assert word in group.rule and shape.surfaces and group.rule_fit.overlap > 0.9
        wanted = np.flatnonzero(shape.contains(analysis.dataset)).tolist()
        assert list(picked(table, group).values()) == [wanted] * 3
