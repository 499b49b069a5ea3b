import pandas as pd
import pytest

from fifa_dash import InputError
from fifa_dash.data.loading import load_dataset


@pytest.fixture(scope="module")
def parts(table):
    whole = table.assign(heat=[f"H{row:04}" for row in table.index])
    inputs = whole.drop(columns=["truth", "prediction"])
    return inputs, whole[["heat", "prediction"]], whole[["heat", "truth"]]


def test_three_files_in_any_order_of_rows_give_the_one_table(table, parts, tmp_path):
    inputs, predictions, truths = parts
    inputs.to_csv(tmp_path / "inputs.csv", index=False)
    predictions[::-1].rename(columns={"heat": "HEAT"}).to_parquet(tmp_path / "model.parquet")
    lab = pd.concat([truths[10:], pd.DataFrame({"heat": ["H9999"], "truth": [1.0]})])
    lab.assign(heat=lab["heat"].str.lower()).sample(frac=1, random_state=0).to_csv(
        tmp_path / "lab.csv", sep=";", decimal=",", index=False
    )
    dataset = load_dataset([tmp_path / name for name in ("inputs.csv", "model.parquet", "lab.csv")])
    assert dataset.roles.id == "heat"
    assert dataset.outcome.error == pytest.approx((table["prediction"] - table["truth"])[10:])
    assert dataset.columns["a"] == pytest.approx(table["a"][10:])
    notes = " ".join(dataset.notes)
    assert "Left out 10 rows of inputs.csv with no match in every other file: heat 'H0000'" in notes
    assert "Left out 1 row of lab.csv with no match in every other file: heat 'h9999'" in notes


def test_an_id_that_a_spreadsheet_made_a_number_still_matches(table):
    inputs = table.drop(columns="truth").assign(id=[f"{row:05}" for row in table.index])
    truths = table[["truth"]].assign(id=table.index.astype(float))[::-1]
    assert load_dataset([inputs, truths]).outcome.truth.tolist() == table["truth"].tolist()


def test_an_id_may_repeat_in_one_table(table):
    lots = pd.DataFrame({"lot_id": range(100), "supplier": list("xy") * 50})
    dataset = load_dataset([lots, table.assign(lot_id=table.index % 100)])
    assert dataset.columns["supplier"].tolist() == (table.index % 2).tolist()
    assert "table 2 repeats 100 ids" in dataset.notes[0]


def test_each_table_may_have_its_own_name_for_the_id(table, parts):
    inputs, predictions, truths = parts
    tables = [inputs, predictions, truths.rename(columns={"heat": "Heat No"})[::-1]]
    for join_on in (["heat", "heat", "Heat No"], ["Heat No", "heat", None]):
        assert (
            load_dataset(tables, join_on=join_on).outcome.truth.tolist() == table["truth"].tolist()
        )


def test_a_shared_column_is_kept_once_unless_its_values_differ(parts, table):
    inputs, predictions, truths = parts
    other = predictions.merge(truths).assign(a=table["a"], b=table["b"] + 1)
    columns = load_dataset([inputs, other]).frame.table.columns.tolist()
    assert columns.count("a") == 1 and "b (table 2)" in columns and "a (table 2)" not in columns


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda i, p, t: [i, p, t.rename(columns={"heat": "lot"})], "share no column"),
        (lambda i, p, t: [i, p, t.assign(heat="X" + t["heat"])], "No 'heat' is in every file"),
        (lambda i, p, t: [i, pd.concat([p, p]), pd.concat([t, t])], "repeats in both"),
        (
            lambda i, p, t: [each.assign(lot="L" + each["heat"]) for each in (i, p, t)],
            "Name the one to join on",
        ),
    ],
)
def test_a_join_that_is_unclear_names_its_cause(parts, change, message):
    with pytest.raises(InputError, match=message):
        load_dataset(change(*parts))
