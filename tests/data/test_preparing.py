import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data.frames import Frame
from fifa_dash.data.loading import load_dataset, preview, with_role
from fifa_dash.data.setup import Setup


@pytest.fixture(scope="module")
def timed(table):
    return table.assign(time=pd.date_range("2025-03-01", periods=len(table), freq="h"))


@pytest.mark.parametrize(
    ("conditions", "left_out"),
    [
        ([("grade", "is", "a1 ", "B2")], lambda t: t["grade"].isin(["A1", "B2"])),
        (("grade", "is not", ["A1", "A2"]), lambda t: t["grade"].isin(["B1", "B2"])),
        ([("c", "<", "-0,5"), ("d", "is missing")], lambda t: (t["c"] < -0.5) | t["d"].isna()),
        ([("night", "is", True)], lambda t: t["night"]),
        ([("grade", "is", "C9")], lambda t: t.index < 0),
        # A date without a clock is its whole day.
        ([("time", "between", "2025-03-02", "2025-03-03")], lambda t: t.index.isin(range(24, 72))),
        ([("time", "is", "2025-03-02")], lambda t: t.index.isin(range(24, 48))),
        ([("time", "is", "02.03.2025")], lambda t: t.index.isin(range(24, 48))),
        ([("time", ">", "2025-03-10")], lambda t: t.index >= 240),
        ([("time", "<=", pd.Timestamp("2025-03-01 05:00"))], lambda t: t.index <= 5),
    ],
)
def test_rows_are_left_out_and_the_others_keep_their_positions(timed, conditions, left_out):
    dataset = load_dataset(timed, leave_out=conditions)
    kept = np.flatnonzero(~np.asarray(left_out(timed)))
    assert dataset.positions.tolist() == kept.tolist()
    assert dataset.outcome.truth.tolist() == timed["truth"][kept].tolist()
    assert any(note.startswith("Left out") and " where " in note for note in dataset.notes)


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "str", "object"])
def test_a_placeholder_gives_the_same_dataset_as_an_empty_cell(table, dtype):
    incomplete = table.assign(c=table["c"].round(2).mask(table.index % 7 == 0))
    marked = incomplete.assign(c=incomplete["c"].fillna(-999.9).astype(dtype))
    for gaps in ([-999.9], {"C": "-999,9"}):
        dataset = load_dataset(marked, gaps=gaps)
        np.testing.assert_allclose(dataset.columns["c"], incomplete["c"], rtol=1e-6)
    assert (marked["c"].astype(float) < -999).sum() == 429


def test_a_placeholder_in_the_truth_leaves_its_row_out(table):
    marked = table.assign(truth=table["truth"].mask(table.index < 5, -200))
    assert load_dataset(marked, gaps=-200).positions[0] == 5


def test_a_group_reads_placeholders_in_a_new_table_as_it_did_in_its_own(table):
    marked = table.fillna({"d": -200})
    group = fifa.analyze(marked, gaps=[-200]).where(("d", "<", 0))
    assert (group.contains(marked) == (table["d"] < 0)).all()


def test_types_can_be_corrected(table):
    extra = table.assign(
        line=table.index % 3,
        flow=np.where(table.index % 2, table["c"].round(1).astype(str), "shut"),
        day=["n.d.", *(f"{13 + row % 9}/03/2025" for row in range(1, len(table)))],
    )
    dataset = load_dataset(extra, types={"line": "category", "flow": "number", "day": "date"})
    assert dataset.columns.variable("line").categories == ("0", "1", "2")
    assert dataset.columns["flow"][1] == round(table["c"][1], 1)
    assert dataset.time[0].show(dataset.time[1][1]) == "2025-03-14"
    assert "Read 1,500 cells of 'flow' as gaps: they hold no number." in dataset.notes


def test_names_and_units_are_for_reading_and_code_keeps_the_tags(table):
    analysis = fifa.analyze(table, names={"A": "Bath heat"}, units={"a": "MJ", "prediction": "t"})
    group = analysis.groups[0]
    assert (group.rule, group.query) == ("Bath heat > 1.2 MJ", "`a` > 1.2")
    assert group.headline.endswith(" t too high")
    assert group.compare().loc[0, ["variable", "label"]].tolist() == ["a", "Bath heat"]
    assert group.plot("a").layout.xaxis.title.text == "Bath heat (MJ)"


def test_an_ignored_column_is_not_guessed_to_be_the_time(timed):
    roles = load_dataset(timed, ignore=["time", "b"]).roles
    assert roles.time is None and "b" not in roles.inputs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"leave_out": ["grade == 'A1'"]}, "a column, a test and values"),
        ({"leave_out": [("grade", "==", "A1")]}, "test must be one of"),
        ({"leave_out": [("grade", ">", "A1")]}, "holds categories"),
        ({"leave_out": [("a", "between", 1)]}, "takes 2 values; got 1"),
        ({"leave_out": [("a", ">", "high")]}, "give a number; got 'high'"),
        ({"leave_out": [("time", ">", "01/02/2025")]}, "give a date such as"),
        ({"leave_out": [("a", ">", -9)]}, "Too few rows.*Left out 3,000 rows where a > -9"),
        ({"leave_out": [("grade", "is", "A1,A2")]}, "Give each value"),
        ({"leave_out": [("grade", "is", "A1", "night", "is", "True")]}, "each condition"),
        ({"names": {"a": "b"}}, "Two columns would be called 'b'"),
        ({"names": {"grde": "Grade"}}, "Did you mean 'grade'"),
        ({"units": ["kg"]}, "must be a dict"),
        ({"types": {"a": "text"}}, "type must be one of"),
        ({"types": {"grade": "number"}}, "'grade' holds no numbers"),
        ({"types": {"a": "date"}}, "'a' holds no dates"),
    ],
)
def test_a_bad_setting_names_its_cause(timed, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(timed, **options)


def test_the_preview_shows_what_the_analysis_takes_and_follows_corrections(timed):
    frame = Frame(timed.assign(copy=timed["truth"]).rename(columns={"prediction": "P7"}))
    setup = Setup()
    assert "holds the prediction" in str(preview(frame, setup).problem)
    assert preview(frame, setup).roles["time"] == "time"
    setup = with_role(frame, with_role(frame, setup, "P7", "prediction"), "b", "context")
    shown = preview(frame, setup)
    assert not shown.problem and shown.types["grade"] == "category"
    assert [shown.roles[name] for name in ("a", "b", "copy")] == ["input", "context", "ignored"]
    assert with_role(frame, setup, "b", "input").inputs is None
    assert preview(frame, with_role(frame, setup, "copy", "input")).roles["copy"] == "input"


@pytest.mark.parametrize("share", [0.001, 0.04, 0.3])
def test_a_placeholder_in_the_truth_is_pointed_out_however_common(table, share):
    rows = round(share * len(table))
    notes = load_dataset(table.assign(truth=table["truth"].mask(table.index < rows, -9999))).notes
    assert any(note.startswith(f"Found {rows} errors") and "-9,999" in note for note in notes)


def test_an_unmarked_placeholder_in_an_input_is_pointed_out(table):
    notes = load_dataset(table.fillna({"d": -200}).assign(count=table.index % 1_000)).notes
    assert [note[:46] for note in notes if "placeholder" in note] == [
        "-200 stands far from all other values of 'd'. "
    ]


def test_an_index_of_ids_or_times_is_kept_as_columns(timed):
    named = timed.assign(heat=[f"H{row}" for row in timed.index])
    for frame in (named.set_index("heat"), named.set_index(["heat", "time"])):
        dataset = load_dataset(frame)
        assert (dataset.roles.id, dataset.roles.time) == ("heat", "time")
        assert dataset.frame.table["heat"].tolist() == named["heat"].tolist()
    parts = [named.drop(columns="truth"), named.set_index("heat")[["truth"]][::-1]]
    assert load_dataset(parts).outcome.truth.tolist() == named["truth"].tolist()


def test_a_column_of_bytes_is_read_as_text(table):
    dataset = load_dataset(table.assign(line=[b"L1", b"L\xff", None] * 1_000))
    assert dataset.columns.variable("line").categories == ("L1", "L\\xff")
