"""Lines that sum a table up are no rows, and no row is taken for one."""

import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from tests import tables

SIZE = 120


@pytest.fixture(scope="module")
def heats():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "heat": [f"H{n}" for n in range(SIZE)],
            "grade": rng.choice(["A", "B"], SIZE),
            "load": rng.normal(80, 9, SIZE).round(1),
            "kwh": rng.normal(500, 60, SIZE).round(2),
            "predicted": rng.normal(500, 60, SIZE).round(2),
        }
    )


def lines(table, labels, column="heat"):
    """`labels` maps each line's label to pandas' name for its statistic."""
    numbers = table.select_dtypes("number").agg(list(labels.values())).round(2)
    return numbers.assign(**{column: list(labels)}) if column else numbers


@pytest.fixture
def read(tmp_path):
    def read(*parts, **options):
        columns = max(parts, key=len).columns
        pd.concat(parts)[columns].to_csv(tmp_path / "t.csv", index=False, **options)
        return fifa.read_table(tmp_path / "t.csv")

    return read


BLOCKS = [
    {"Total": "sum", "Max": "max"},
    {"Summe": "sum", "Mittelwert": "mean"},
    {"Keskiarvo": "mean", "Suurin": "max", "Pienin": "min", "Hajonta": "std", "Kpl": "count"},
    {"中央値": "median", "総計": "sum"},
    {"Ortalama": "mean"},
]


@pytest.mark.parametrize("labels", BLOCKS, ids=lambda labels: ascii(list(labels)))
@pytest.mark.parametrize(
    ("dropped", "column"), [([], "heat"), (["heat"], "grade"), (["heat", "grade"], None)]
)
def test_a_block_of_summaries_is_passed_over_whatever_its_labels(
    heats, read, labels, dropped, column
):
    table = heats.drop(columns=dropped)
    pd.testing.assert_frame_equal(read(table, lines(table, labels, column)), table)


def test_summaries_with_decimal_commas_a_heading_and_a_line_that_is_no_statistic(heats, read):
    heading, target = pd.DataFrame({"heat": ["Statistik"]}), pd.DataFrame({"heat": ["Soll"]})
    block = lines(heats, {"Summe": "sum", "Ø": "mean"})
    table = read(heats, heading, block, target.assign(kwh=480), sep=";", decimal=",")
    pd.testing.assert_frame_equal(table, heats)
    assert table.attrs["notes"] == ["Passed over 4 lines below the table."]


def test_a_total_that_is_out_of_date_is_passed_over(heats, read):
    pd.testing.assert_frame_equal(read(heats, lines(heats[9:], {"Yht": "sum"})), heats)


def test_totals_above_the_rows_and_subtotals_among_them_are_passed_over(heats, read):
    pd.testing.assert_frame_equal(read(lines(heats, BLOCKS[0]), heats), heats)
    first, second = heats[:50], heats[50:]
    parts = (first, lines(first, {"A Total": "sum"}), second, lines(second, {"B Total": "sum"}))
    pd.testing.assert_frame_equal(read(*parts, lines(heats, {"Grand Total": "sum"})), heats)


@pytest.mark.parametrize("name", ["Max", "Total", "Mean"])
def test_a_last_row_with_the_name_of_a_statistic_stays(heats, read, name):
    table = heats.assign(grade=[*heats["grade"][:-1], name])
    assert len(read(table)) == SIZE
    assert len(read(table, lines(table, {"Σ": "sum"}))) == SIZE


def test_a_last_row_that_equals_a_statistic_stays(heats, read):
    rising = pd.DataFrame(np.sort(heats[["load", "kwh", "predicted"]], axis=0), columns=[*"abc"])
    assert len(read(rising, rising.tail(1))) == SIZE + 1
    sparse = pd.DataFrame(np.random.default_rng(0).random((SIZE, 8)) < 0.1, columns=[*"abcdefgh"])
    sparse = pd.concat([sparse, sparse.tail(1) & False]).astype(int)
    assert len(read(sparse)) == len(read(sparse, sparse.agg(["sum"]))) == SIZE + 1


def test_a_percentile_below_a_total_is_no_row(tmp_path):
    rows = tables.faulty(300)[0][["a", "truth", "prediction"]].round(2)
    summary = pd.DataFrame({"Total": rows.sum(), "P95": rows.quantile(0.95)}).T.round(2)
    pd.concat([rows.rename(index="C{}".format), summary]).to_csv(file := tmp_path / "heats.csv")
    assert len(fifa.read_table(file)) == 300
