import io
import json
import pickle
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.stats import design
from fifa_dash.storage.records import VERSION
from tests import tables
from tests.storage import fixtures


def assert_same(one, other):
    assert (one.statement, one.settings, one.roles) == (
        other.statement,
        other.settings,
        other.roles,
    )
    assert fixtures.facts(one) == fixtures.facts(other)
    np.testing.assert_array_equal(one.dataset.columns.values, other.dataset.columns.values)
    np.testing.assert_array_equal(one.layout.centres, other.layout.centres)


@pytest.fixture
def saved(analysis, tmp_path):
    analysis.save(tmp_path / "run.fifa")
    return tmp_path / "run.fifa"


def rewritten(path, name, content):
    with zipfile.ZipFile(path) as archive:
        entries = {each: archive.read(each) for each in archive.namelist()} | {name: content}
    with zipfile.ZipFile(path, "w") as archive:
        for each, entry in entries.items():
            archive.writestr(each, entry)
    return path


@pytest.mark.parametrize("name", fixtures.MAKERS)
def test_an_analysis_comes_back_whole(name, tmp_path):
    analysis = fixtures.MAKERS[name]()
    analysis.save(tmp_path / "run.fifa")
    loaded = fifa.load(tmp_path / "run.fifa")
    assert_same(analysis, loaded)
    pd.testing.assert_frame_equal(analysis.rows(), loaded.rows())
    # The selections tried so far still raise the bar for the next.
    verdicts = [each.where((each.roles.inputs[1], ">", 0.5)).verdict for each in (analysis, loaded)]
    assert verdicts[0] == verdicts[1]


@pytest.mark.parametrize(
    ("name", "version"),
    [(name, v) for name, first in fixtures.SINCE.items() for v in range(first, VERSION + 1)],
)
def test_a_file_of_every_format_version_opens_as_it_was_saved(name, version):
    stem = Path(__file__).with_name(f"{name}-v{version}")
    loaded = fifa.load(stem.with_suffix(".fifa"))
    facts, saved = fixtures.facts(loaded), json.loads(stem.with_suffix(".json").read_text())
    if name == "images" and version <= 3:
        # No part of this layer is on, and those versions showed an overall gain all the same.
        assert loaded.correction("paper").gains()["helped"].tolist() == [8, 0, 0, 9]
        del facts["paper"][-1], saved["paper"][-1]
    assert facts == saved


def build_columns_in_reverse(monkeypatch):
    usual = design._columns_of
    monkeypatch.setattr(design, "_columns_of", lambda *given: list(usual(*given))[::-1])


def test_weights_without_keys_keep_their_columns_whatever_order_the_code_has(monkeypatch):
    build_columns_in_reverse(monkeypatch)
    stem = Path(__file__).with_name("regression-v3")
    facts = fixtures.facts(fifa.load(stem.with_suffix(".fifa")))
    assert facts["local"] == json.loads(stem.with_suffix(".json").read_text())["local"]


def test_weights_that_were_fitted_in_another_order_keep_their_columns(
    analysis, table, tmp_path, monkeypatch
):
    analysis = analysis.copy()
    with monkeypatch.context() as patch:
        build_columns_in_reverse(patch)
        expected = analysis.correction("paper").predict(table)
        analysis.save(tmp_path / "run.fifa")
    assert (expected != table["prediction"]).any()
    loaded = fifa.load(tmp_path / "run.fifa").correction("paper")
    np.testing.assert_array_equal(loaded.predict(table), expected)


def test_columns_of_any_type_can_be_saved(table, tmp_path):
    odd = table.assign(
        mixed=[[1, "x", 2.5, None][row % 4] for row in table.index],
        lists=[[row % 2] for row in table.index],
        bands=pd.cut(table["c"], 3),
        codes=pd.Categorical(table.index % 3),
        money=[Decimal(row % 50) / 4 for row in table.index],
        huge=[2**70 + row % 2 for row in table.index],
        wait=pd.to_timedelta(table.index % 90, "min"),
        month=pd.period_range("2000-01", periods=12, freq="M").repeat(250),
        local=pd.date_range("2025-03-01", periods=3_000, freq="h", tz="Europe/Stockholm"),
        flag=pd.array([True, None, False] * 1_000),
        arrow=table["b"].astype("float32[pyarrow]"),
    )
    analysis = fifa.analyze(odd)
    analysis.save(tmp_path / "odd.fifa")
    assert_same(analysis, fifa.load(tmp_path / "odd.fifa"))


def test_a_clusterer_object_is_named_and_its_graph_kept(table, tmp_path):
    analysis = fifa.analyze(table, clusterer=KMeans(2, random_state=0))
    analysis.save(tmp_path / "run.fifa")
    loaded = fifa.load(tmp_path / "run.fifa")
    assert loaded.graph.edges == analysis.graph.edges
    assert "the clusterer KMeans(n_clusters=2, random_state=0)" in loaded.notes[-1]


def test_the_file_tells_no_path_of_the_machine(table, tmp_path):
    table.to_csv(tmp_path / "heats.csv", index=False)
    fifa.analyze(tmp_path / "heats.csv").save(tmp_path / "run.fifa")
    with zipfile.ZipFile(tmp_path / "run.fifa") as archive:
        text = archive.read("analysis.json").decode()
    assert "heats.csv" in text and tmp_path.name not in text


def test_a_cut_or_altered_file_is_called_damaged_or_opens_unchanged(analysis, saved):
    content, rng = saved.read_bytes(), np.random.default_rng(0)
    flips = [*rng.integers(len(content), size=20), *rng.integers(-900, 0, size=20)]
    for place in [None, *flips]:
        changed = bytearray(content if place else content[: len(content) // 2])
        changed[place or 0] ^= 0x55
        saved.write_bytes(changed)
        try:
            assert_same(analysis, fifa.load(saved))
        except InputError as error:
            assert "run.fifa is damaged" in str(error)


def test_a_newer_format_asks_for_an_upgrade(saved):
    stamp = {"format": "fifa-dash", "version": VERSION + 1, "written_by": "9.0"}
    with pytest.raises(InputError, match=r"newer FiFa Dash \(9.0.*Upgrade"):
        fifa.load(rewritten(saved, "format.json", json.dumps(stamp)))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_opening_a_file_runs_no_code(saved, tmp_path):
    np.save(array := io.BytesIO(), np.array([Trap(tmp_path / "ran")]), allow_pickle=True)
    for content in (array.getvalue(), pickle.dumps(Trap(tmp_path / "ran"))):
        with pytest.raises(InputError, match="damaged"):
            fifa.load(rewritten(saved, "truth.npy", content))
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(saved, monkeypatch):
    def fail(*arguments, **options):
        raise OSError(28, "No space left on device")

    content = saved.read_bytes()
    other = fifa.analyze(tables.faulty(500)[0])
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(InputError, match="No space left"):
        other.save(saved)
    assert saved.read_bytes() == content and list(saved.parent.iterdir()) == [saved]


@settings(max_examples=12)
@given(
    st.integers(30, 300),
    st.booleans(),
    st.sampled_from(["guided", "paper"]),
    st.text(max_size=30),
    st.data(),
)
def test_any_analysis_comes_back_whole(tmp_path_factory, size, has_classes, recipe, text, data):
    table = tables.inputs(size, size)
    table = tables.with_mistakes(table, 0.3) if has_classes else tables.faulty(size, size)[0]
    table = table.replace("A1", f"x{text}").rename(columns={"c": f"x{text}"})
    table.loc[data.draw(st.lists(st.integers(0, size - 1), max_size=size - 30)), "truth"] = None
    analysis = fifa.analyze(table, recipe=recipe)
    rows = data.draw(st.lists(st.sampled_from(analysis.dataset.positions.tolist()), min_size=1))
    analysis.my_groups.add("Mine", analysis.select(rows), text)
    analysis.save(file := tmp_path_factory.getbasetemp() / "any.fifa")
    assert_same(analysis, fifa.load(file))


def test_a_switch_that_waits_for_a_refit_is_saved(analysis, tmp_path):
    (analysis := analysis.copy()).correction().switch("Group 1", False)
    analysis.with_detail("coarse").save(tmp_path / "run.fifa")
    assert fifa.load(tmp_path / "run.fifa").correction().on == []


def test_thresholds_on_single_precision_keep_the_rows_that_version_3_gave_them():
    analysis = fifa.load(Path(__file__).with_name("single-precision-v3.fifa"))
    table = analysis.dataset.frame.table
    assert analysis.my_groups["Above"].size == (table["a"].astype(float) > 0.1).sum()
    for group in analysis.by_name.values():
        assert np.flatnonzero(group.contains(table)).tolist() == group.rows.tolist()
        assert table.query(group.query).index.tolist() == group.rows.tolist()
