import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data.cleaning import disambiguated
from fifa_dash.data.frames import Frame
from fifa_dash.data.setup import Setup
from fifa_dash.io.typed_numbers import format_entry, parse_entry


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        ("7,125", ",", 7.125),
        ("-7,125", ",", -7.125),
        ("7,125", ".", 7125),
        ("7.125", ".", 7.125),
        ("7.125", None, 7.125),
        ("0,125", None, 0.125),
        ("7,5", ".", 7.5),
        ("7.5", ",", 7.5),
        ("1.250,5", None, 1250.5),
        ("1 250", ",", 1250),
    ],
)
def test_a_number_is_read_by_the_mark_that_it_or_the_table_shows(text, decimal, number):
    assert parse_entry(text, decimal) == number


@pytest.mark.parametrize(
    ("text", "decimal", "remedy"),
    [("7,125", None, "7.125 or 7125"), ("7.125", ",", "7,125 or 7125")],
)
def test_what_stays_ambiguous_is_refused(text, decimal, remedy):
    with pytest.raises(InputError, match=remedy):
        parse_entry(text, decimal)


@given(st.integers(-(10**7), 10**7), st.sampled_from([None, ".", ","]))
def test_a_field_gives_back_the_number_that_it_was_filled_with(thousandths, decimal):
    assert parse_entry(format_entry(thousandths / 1000, decimal), decimal) == thousandths / 1000


def test_a_condition_does_not_guess_at_thousands(analysis, table):
    with pytest.raises(InputError, match="decimal or thousands"):
        analysis.where(("a", ">", "1,125"))
    assert analysis.where(("a", ">", 1.125)).size == (table["a"] > 1.125).sum()


@pytest.mark.parametrize(("decimal", "limit"), [(",", 1.125), (".", 1125)])
def test_text_in_a_condition_is_read_by_the_mark_that_the_file_showed(
    table, tmp_path, decimal, limit
):
    table[:400].to_csv(tmp_path / "run.csv", index=False, sep=";", decimal=decimal)
    fifa.analyze(tmp_path / "run.csv", leave_out=[("c", ">", "1,125")]).save(tmp_path / "run.fifa")
    kept = table[:400].query(f"c <= {limit}")
    group = fifa.load(tmp_path / "run.fifa").where(("a", "<", "1,125"))
    assert group.rows.tolist() == kept.query(f"a < {limit}").index.tolist()


def test_settings_follow_the_tables_mark_unless_they_are_numbers_labels_or_inherited():
    frame = Frame(pd.DataFrame({"load": [1.5, 2.5], "size": ["1,250", "large"]}))
    conditions = [("load", "between", "1,125", 2.125), ("size", "is", "1,250")]
    old = ("load", ">", "1,250")
    setup = Setup.of(decimal=",", gaps=["-9,999", "Bad"], leave_out=[*conditions, old])
    plain = disambiguated(setup, frame, Setup.of(leave_out=[old]))
    assert plain.gaps == {"*": ("-9.999", "Bad")}
    assert [each.values for each in plain.leave_out] == [("1.125", "2.125"), ("1,250",), ("1,250",)]
