"""Folders of Parquet files as historians export them. Each must read as the clean table does."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fifa_dash as fifa
from tests import tables

ROWS = 400


@pytest.fixture(scope="module")
def clean():
    table, _ = tables.faulty(ROWS)
    time = pd.date_range("2025-01-01", periods=ROWS, freq="3h", tz="Europe/Stockholm")
    return table.assign(time=time, count=np.arange(ROWS) % 7)


def export(table, folder, change=lambda part: part, names=("part-2", "part-10")):
    """In two files, of which the first is changed."""
    for name, part in zip(names, (change(table[:200].copy()), table[200:]), strict=True):
        (file := folder / "in" / f"{name}.Parquet").parent.mkdir(parents=True, exist_ok=True)
        part.to_parquet(file)
    return folder / "in"


CHANGES = {
    "order": lambda part: part[part.columns[::-1]],
    "letter case": lambda part: part.rename(columns={"a": "A"}),
    "fractions": lambda part: part.astype({"count": float}),
    "text": lambda part: part.astype({"truth": str}),
    "commas": lambda part: part.assign(truth=part["truth"].astype(str).str.replace(".", ",")),
    "categories": lambda part: part.astype({"grade": "category"}),
    "unit": lambda part: part.assign(time=part["time"].dt.as_unit("ms")),
    "index": lambda part: part.set_index("time"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_files_that_differ_in_form_give_one_table(clean, change, tmp_path):
    folder = export(clean, tmp_path, CHANGES[change])
    (folder / "_temporary").mkdir()
    clean.to_parquet(folder / "_temporary" / "part-0.parquet")
    pd.DataFrame().to_parquet(folder / "part-0.parquet")
    fifa.analyze(folder).write_rows(tmp_path / "out")
    written = pd.read_parquet(tmp_path / "out").rename(columns=str.lower)
    pd.testing.assert_frame_equal(written[list(clean)], clean, check_dtype=False)


def test_a_column_that_the_first_file_lacks_is_kept(clean, tmp_path):
    analysis = fifa.analyze(export(clean, tmp_path, lambda part: part.drop(columns="count")))
    analysis.write_rows(tmp_path / "out")
    counts = pd.read_parquet(tmp_path / "out")["count"]
    assert counts.fillna(-1).tolist() == [-1] * 200 + clean["count"][200:].tolist()
    assert "'count' is missing in 1 file, such as part-2.Parquet" in analysis.notes[0]


def test_the_names_of_folders_are_text_and_the_calendar_is_no_input(clean, tmp_path):
    names = ("month=01/unit=007/x", "month=02/unit=__HIVE_DEFAULT_PARTITION__/x")
    analysis = fifa.analyze(export(clean, tmp_path, names=names))
    analysis.write_rows(tmp_path / "out")
    keys = pd.read_parquet(tmp_path / "out")[["month", "unit"]].drop_duplicates().fillna("gap")
    assert keys.to_numpy().tolist() == [["01", "007"], ["02", "gap"]]
    assert "month" not in analysis.roles.inputs


def test_the_order_of_day_and_month_holds_for_a_file_that_leaves_it_open(clean, tmp_path):
    time = pd.date_range("2025-01-25", periods=ROWS, freq="h")
    folder = export(clean.assign(time=time.strftime("%d/%m/%Y %H:%M")), tmp_path)
    starts = fifa.analyze(folder).drift_totals(period="day").periods()["start"]
    assert starts.iloc[-1] == pd.Timestamp("2025-02-10")


def test_a_file_that_cannot_join_the_others_is_named(clean, tmp_path):
    folder = export(clean, tmp_path, lambda p: p.assign(time=p["time"].dt.tz_localize(None)))
    with pytest.raises(fifa.InputError, match=r"'time' is of type .* in part-10\.Parquet"):
        fifa.analyze(folder)
    (folder / "part-3.parquet").touch()
    with pytest.raises(fifa.InputError, match=r"part-3\.parquet cannot be read"):
        fifa.analyze(folder)


def test_other_columns_are_written_as_they_were_stored(clean, tmp_path):
    kinds = {
        "tag": (2**63 + 1, pa.uint64()),
        "price": (Decimal("1.50"), pa.decimal128(12, 2)),
        "due": (date(9999, 12, 31), pa.date32()),
        "uuid": (b"\xff\x00", pa.binary()),
    }
    table = pa.Table.from_pandas(clean)
    for name, (cell, kind) in kinds.items():
        table = table.append_column(name, pa.array([None] * 201 + [cell] * 199, kind))
    (folder := tmp_path / "in").mkdir()
    pq.write_table(table[:200], folder / "1.parquet")
    pq.write_table(table[200:], folder / "2.parquet")
    fifa.analyze(clean).write_rows(tmp_path / "out", folder)
    assert pq.read_table(tmp_path / "out").select(kinds) == table.select(kinds)


def test_long_ids_are_never_rounded_to_fit_another_file(clean, tmp_path):
    folder = export(clean.assign(lot=2**60 + 1), tmp_path, lambda part: part.assign(lot=0.5))
    with pytest.raises(fifa.InputError, match="'lot' does not fit"):
        fifa.analyze(folder)


def test_a_new_folder_is_cut_and_left_out_as_a_file_is(tmp_path):
    old = tables.with_error(tables.inputs(8_000), tables.noise(8_000))
    settings = {"sample": 400, "leave_out": [("b", ">", 5)]}
    analysis, row = fifa.analyze(export(old, tmp_path), **settings), np.arange(600)
    new = tables.with_error(tables.inputs(600), tables.noise(600) * (1 + 7 * (row >= 300)))
    new = new.assign(b=new["b"].mask(row >= 400, 9))
    found = analysis.drift_totals(export(new, tmp_path / "new"), period=20)
    assert found.status == "alarm" and found.periods()["rows"].tolist() == [20] * 20


def test_a_gap_among_whole_number_classes_stays_a_gap(tmp_path):
    table = tables.inputs(2_000)
    truth = (table["b"] > 0) * 1
    table = table.assign(truth=truth, prediction=truth.mask(table["a"] > 0.8, 0).astype("Int64"))
    correction = (analysis := fifa.analyze(table)).correction()
    table.loc[0, "prediction"] = pd.NA
    analysis.write_rows(tmp_path / "out", export(table, tmp_path), correction=correction)
    corrected = pd.read_parquet(tmp_path / "out")["corrected_prediction"]
    assert pd.isna(corrected[0]) and (corrected[1:] == truth[1:]).mean() > 0.97
