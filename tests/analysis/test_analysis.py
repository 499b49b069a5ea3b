import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.samples import SAMPLES
from tests import tables

RECIPES = ["guided", "paper"]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_planted_bias_is_found_confirmed_and_named(recipe):
    table, fault = tables.faulty()
    analysis = fifa.analyze(table, recipe=recipe)
    assert {group.kind for group in analysis.groups} == {"over"}
    assert tables.overlap(np.concatenate([group.rows for group in analysis.groups]), fault) > 0.8
    assert "a > 1." in analysis.groups[0].rule


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("classes", [(False, True), ("x", "y", "z")])
def test_a_classifiers_weak_region_is_found(recipe, classes):
    table = tables.inputs()
    fault = (table["a"] > 1).to_numpy()
    analysis = fifa.analyze(tables.with_mistakes(table, 0.03 + 0.7 * fault, classes), recipe=recipe)
    assert analysis.groups[0].kind == "misclassified"
    assert tables.overlap(np.concatenate([group.rows for group in analysis.groups]), fault) > 0.7


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", ["adult_income", "bike_rentals", "compas", "gas_turbine_nox"])
def test_groups_of_real_models_keep_their_promises(shared_data, name, recipe):
    table = fifa.read_table(shared_data / "predictions" / f"{name}.csv")
    analysis = fifa.analyze(table, recipe=recipe)
    inputs = table[list(analysis.roles.inputs)]
    assert len(np.unique(np.concatenate(analysis.graph.nodes))) == len(table)
    assert analysis.groups or analysis.candidates
    for group in analysis.groups + analysis.candidates:
        assert group.size >= 15
        assert np.flatnonzero(group.contains(inputs)).tolist() == group.rows.tolist()
    rows = [row for group in analysis.groups for row in group.rows]
    assert len(rows) == len(set(rows))
    excess = analysis.summary().eval("size * (loss - rest_loss)")
    assert excess.is_monotonic_decreasing


def test_rows_are_positions_in_the_table_whatever_its_index_and_gaps():
    table, fault = tables.faulty()
    table.loc[:99, "truth"], fault = np.nan, fault & (table.index >= 100)
    table = table.set_axis(np.random.default_rng(0).choice([*"xyz"], len(table)))
    before = table.copy()
    analysis = fifa.analyze(table)
    assert fault[analysis.groups[0].rows].mean() > 0.9
    assert np.unique(np.concatenate(analysis.graph.nodes)).tolist() == list(range(100, 3_000))
    assert analysis.select([5, 200, 100, 200]).rows.tolist() == [100, 200]
    pd.testing.assert_frame_equal(table, before)


def test_without_held_out_rows_there_are_only_candidates(table):
    analysis = fifa.analyze(table, recipe="paper", holdout=0)
    assert analysis.groups == []
    assert {group.verdict.status for group in analysis.candidates} == {"too little evidence"}
    assert min(len(group.seed) for group in analysis.candidates) >= 15


def test_embeddings_alone_are_input_enough():
    table, fault = tables.faulty()
    vectors = table[["a", "b", "c"]].to_numpy()
    group = fifa.analyze(table[["truth", "prediction"]], embeddings=vectors).groups[0]
    assert fault[group.rows].mean() > 0.9
    found = group.contains(table[["prediction"]], embeddings=vectors)
    assert np.flatnonzero(found).tolist() == group.rows.tolist()


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_model_with_no_errors_gets_a_plain_statement(table, recipe):
    analysis = fifa.analyze(table.assign(prediction=table["truth"]), recipe=recipe)
    assert analysis.statement == "The model makes no errors on these 3,000 rows."
    assert analysis.summary().empty and "rule" in analysis.summary()


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.head(30),
        lambda t: t.convert_dtypes(dtype_backend="pyarrow").head(500),
        lambda t: t.astype({"grade": "category"}).convert_dtypes().head(500),
        lambda t: t.head(500)[["night", "truth", "prediction"]],
        lambda t: t.head(500).assign(truth=t["truth"].mask(t.index == 0, 1e12), c=np.inf),
        lambda t: t.head(500).assign(c=np.where(t.index[:500] == 15, 1.5, np.nan)),
        lambda t: t.head(500).assign(prediction=t["truth"] + 1),
        lambda t: tables.with_mistakes(t.head(500), 1.0),
        lambda t: t.head(40).join(pd.DataFrame(np.random.default_rng(0).random((40, 90)))),
    ],
)
def test_awkward_tables_keep_every_row_in_the_graph(table, change, recipe):
    awkward = change(table)
    analysis = fifa.analyze(awkward, recipe=recipe)
    assert len(np.unique(np.concatenate(analysis.graph.nodes))) == len(awkward)
    assert np.isfinite(analysis.layout.centres).all()
    selection = analysis.select(range(0, len(awkward), 2))
    assert selection.verdict.status != "confirmed"
    assert selection.compare()["statistic"].between(0, 1).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a, t: a.select([]), "holds no row"),
        (lambda a, t: a.select([3_000]), "positions from 0 to 2,999"),
        (lambda a, t: a.select([True, False]), "each of the 3,000 rows"),
        (lambda a, t: a.select(t.index).compare(), "no rest"),
        (lambda a, t: a.groups[0].contains(t[["grade"]]), "no column 'a'"),
        (lambda a, t: fifa.analyze(t, recipe="best"), "recipe must be one of"),
        (lambda a, t: fifa.analyze(t, holdout=25), "holdout must be a share"),
        (lambda a, t: fifa.analyze(t, metric="cosine"), "metric must be one of"),
        (lambda a, t: fifa.Cover(0), "intervals must be"),
    ],
)
def test_a_wrong_call_says_what_is_wanted(analysis, table, call, message):
    with pytest.raises(fifa.InputError, match=message):
        call(analysis, table)


def test_the_furnace_sample_shows_both_misjudged_scrap_types():
    found = {(g.kind, g.rule.split(" > ")[0]) for g in SAMPLES["furnace"].analyze().groups}
    assert {("under", "scrap_c"), ("over", "scrap_d")} <= found


def test_the_library_does_not_import_dash():
    code = "import sys, fifa_dash; fifa_dash.analyze; assert 'dash' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_episode_is_a_worse_time_than_the_rest(shared_data):
    analysis = fifa.analyze(shared_data / "predictions/bike_rentals.csv", tolerance=50)
    assert [each.rule for each in analysis.episodes if each.loss <= each.rest_loss] == []


def test_a_large_table_is_searched_on_samples_that_keep_a_rare_fault():
    table = tables.inputs(150_000)
    fault = ((table["a"] > 1.7) & (table["c"] < -1.7)).to_numpy()
    analysis = fifa.analyze(tables.with_error(table, tables.noise(150_000) + 5 * fault))
    (group,) = analysis.groups
    assert fault.mean() < 0.0025 and tables.overlap(group.rows, fault) > 0.95
    assert "guided by samples" in analysis.notes[-1]


def test_a_group_that_lies_mostly_in_an_episode_is_said_to():
    table, row = tables.inputs(6_000), np.arange(6_000)
    is_bad_week = (row >= 2_000) & (row < 2_400)
    table["a"] = np.where(is_bad_week & (row % 2 == 0), 3, table["a"])
    error = tables.noise(6_000) + 5 * (table["a"] > 1.6) + 4 * is_bad_week
    time = pd.date_range("2025-01-01", periods=6_000, freq="h")
    analysis = fifa.analyze(tables.with_error(table, error).assign(time=time))
    share = is_bad_week[analysis.groups[0].rows].mean()
    told = re.search(r"(\d+)% of Group 1 lies in Episode 1", analysis.statement)
    assert int(told[1]) / 100 == pytest.approx(share, abs=0.02)
    assert "of Group 2 lies" not in analysis.statement
