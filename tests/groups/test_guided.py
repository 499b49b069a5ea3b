import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import fifa_dash as fifa
from tests import tables

ROWS = 6_000
FAULTS = {
    "box": lambda t: (t["a"] > 0.8) & (t["c"] < -0.6),
    "plane": lambda t: t["a"] - t["b"] + t["c"] > 2.8,
    "ball": lambda t: (t["a"] - 0.5) ** 2 + t["b"] ** 2 + (t["c"] + 1) ** 2 < 0.7,
    "category": lambda t: (t["grade"] == "B1") & t["night"],
    "gaps": lambda t: t["d"].isna() & (t["b"] > 0),
    "product": lambda t: t["a"] * t["c"] > 1.6,
}


def planted(effect, pick=FAULTS["box"], rows=ROWS, seed=0):
    table = tables.inputs(rows, seed)
    fault = pick(table).to_numpy()
    return tables.with_error(table, effect(tables.noise(rows, seed), fault)), fault


def raised(noise, fault):
    return noise + 3 * fault


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_any_shape_is_one_group(name):
    table, fault = planted(raised, FAULTS[name])
    (group,) = fifa.analyze(table).groups
    assert tables.overlap(group.rows, fault) > 0.85
    assert group.children == []


@pytest.mark.parametrize(
    ("kind", "effect"),
    [
        ("over", raised),
        ("under", lambda noise, fault: noise - 3 * fault),
        ("erratic", lambda noise, fault: noise * (1 + 3 * fault)),
    ],
)
def test_each_kind_is_found_and_named(kind, effect):
    table, fault = planted(effect)
    analysis = fifa.analyze(table)
    assert analysis.groups[0].kind == kind
    assert tables.overlap(analysis.groups[0].rows, fault) > 0.85


def test_two_bad_lots_among_hundreds_are_named():
    lots = np.random.default_rng(1).integers(300, size=12_000)
    table = tables.inputs(12_000).assign(lot=[f"L{lot}" for lot in lots])
    error = tables.noise(12_000) + 5 * np.isin(lots, [17, 250])
    (group,) = fifa.analyze(tables.with_error(table, error)).groups
    assert group.rule == "lot is 'L17' or 'L250'"


def test_a_classifiers_group_names_its_leading_confusion():
    table = tables.with_mistakes(tables.inputs(), 0.03, classes=("x", "y", "z"))
    fault = (table["a"] > 1) & (table["prediction"] == "y")
    table.loc[fault & (table.index % 5 > 0), "truth"] = "x"
    group = fifa.analyze(table).groups[0]
    counts = (
        table.iloc[group.rows].query("truth != prediction").value_counts(["truth", "prediction"])
    )
    assert group.confusions.iloc[0].tolist() == ["x", "y", counts.iloc[0]]
    assert group.leading_confusions.startswith("'x' taken for 'y'")


def test_an_overall_bias_comes_first_and_hides_no_group():
    table, fault = planted(lambda noise, fault: noise - 5 - 3 * fault)
    analysis = fifa.analyze(table)
    mean = (table["prediction"] - table["truth"]).mean()
    assert analysis.bias.error == pytest.approx(mean)
    assert analysis.statement.startswith(f"Overall bias: the model predicts {-mean:.2f} too low")
    assert tables.overlap(analysis.groups[0].rows, fault) > 0.85
    assert fifa.analyze(planted(lambda noise, fault: noise)[0]).bias is None


@pytest.mark.parametrize("recipe", ["guided", "paper"])
def test_one_placeholder_in_the_truth_hides_no_group_and_is_named(recipe):
    table, fault = tables.faulty()
    table.loc[3, "truth"] = -999_999
    analysis = fifa.analyze(table, recipe=recipe)
    assert tables.overlap(np.concatenate([group.rows for group in analysis.groups]), fault) > 0.8
    assert "as in row 4 (truth -999,999" in " ".join(analysis.notes)


def test_two_neighbouring_faults_of_one_kind_stay_two_connected_regions_of_the_graph():
    table = tables.inputs(ROWS)
    one = ((table["a"] > 1) & (table["b"] > 0.3)).to_numpy()
    other = (table["a"] + table["c"] - table["b"] > 3).to_numpy() & ~one
    analysis = fifa.analyze(tables.with_error(table, raised(tables.noise(ROWS), one | other)))
    graph = analysis.graph
    links = coo_array(
        (np.ones(len(graph.edges)), np.transpose(graph.edges)), (len(graph.nodes),) * 2
    )
    for fault in (one, other):
        group = max(analysis.groups, key=lambda group: tables.overlap(group.rows, fault))
        assert tables.overlap(group.rows, fault) > 0.8
        nodes = [n for n, rows in enumerate(graph.nodes) if np.isin(rows, group.rows).mean() > 0.5]
        assert connected_components(links.tocsr()[nodes][:, nodes], directed=False)[0] == 1
        assert tables.overlap(np.concatenate([graph.nodes[n] for n in nodes]), group.members) > 0.95


def test_detail_lists_a_core_apart_or_as_a_child():
    table = tables.inputs(ROWS)
    wide, core = (table["a"] > 1).to_numpy(), ((table["a"] > 1) & table["night"]).to_numpy()
    coarse = fifa.analyze(
        tables.with_error(table, tables.noise(ROWS) + 4 * wide + 3 * core), detail="coarse"
    )
    (whole,) = coarse.groups
    assert tables.overlap(whole.rows, wide) > 0.95
    assert tables.overlap(whole.children[0].rows, core) > 0.95
    assert (
        np.flatnonzero(whole.children[0].contains(table)).tolist()
        == whole.children[0].rows.tolist()
    )
    fine = coarse.with_detail("fine")
    assert len(fine.graph.nodes) > len(coarse.graph.nodes)
    for wanted in (core, wide & ~core):
        assert max(tables.overlap(group.rows, wanted) for group in fine.groups) > 0.95


def test_the_same_input_gives_the_same_groups(table, analysis):
    again = fifa.analyze(table.copy())
    pd.testing.assert_frame_equal(again.summary(), analysis.summary())
    assert again.graph.edges == analysis.graph.edges


@pytest.mark.parametrize("key", ["truth", "error"])
def test_a_sorted_file_gives_the_same_fault_and_no_episode(key):
    table, fault = planted(raised)
    order = np.argsort(table.eval("truth" if key == "truth" else "prediction - truth"))
    analysis = fifa.analyze(table.iloc[order])
    assert tables.overlap(analysis.groups[0].rows, fault[order]) > 0.85
    assert analysis.episodes == []


def test_a_small_table_uses_every_row_as_evidence():
    table = tables.inputs(400)
    fault = (table["a"] > 1.1).to_numpy().copy()
    held_out = fifa.analyze(tables.with_error(table, tables.noise(400))).held_out
    table.loc[held_out[fault[held_out]][3:], "a"] = 0.0  # Three held-out rows can confirm nothing.
    fault = (table["a"] > 1.1).to_numpy()
    (group,) = fifa.analyze(tables.with_error(table, tables.noise(400) + 5 * fault)).groups
    assert tables.overlap(group.rows, fault) > 0.85
    assert group.verdict.rows > 0.8 * fault.sum()


def test_a_bad_stretch_of_time_is_an_episode_and_no_group():
    table = tables.inputs(ROWS).assign(time=pd.date_range("2024-01-01", periods=ROWS, freq="h"))
    # This input drifts with time, so it can pin down part of the stretch.
    table["wear"] = np.arange(ROWS) + np.random.default_rng(0).normal(0, 150, ROWS)
    stretch = table["time"].between("2024-03-01", "2024-03-14 23:00").to_numpy()
    analysis = fifa.analyze(tables.with_error(table, tables.noise(ROWS) + 8 * stretch))
    (episode,) = analysis.episodes
    assert analysis.groups == []
    assert episode.rule == "time from 2024-03-01 00:00 to 2024-03-14 23:00"
    assert episode.kind == "over"


def test_finding_nothing_states_an_effect_that_would_have_been_found():
    def analysed(seed, rate):
        table = tables.inputs(ROWS, seed)
        fault = table["c"] > table["c"].quantile(0.95)
        return fifa.analyze(tables.with_mistakes(table, np.where(fault, rate, 0.1), seed=seed))

    nothing = analysed(0, 0.1)
    assert "not an all-clear. A group of 300 rows would be confirmed" in nothing.statement
    limit = nothing.detectable.loss
    assert sum(bool(analysed(seed, limit).groups) for seed in range(6)) >= 4
    assert sum(bool(analysed(seed, 0.1 + (limit - 0.1) / 3).groups) for seed in range(6)) <= 2


def test_rush_hours_lead_the_bike_models_faults(shared_data):
    table = fifa.read_table(shared_data / "predictions" / "bike_rentals.csv")
    analysis = fifa.analyze(table)
    rush = (table["workingday"] == 1) & table["hr"].isin([7, 8, 9, 16, 17, 18, 19])
    assert analysis.bias.error == pytest.approx(-84, abs=1)
    assert any(rush[g.rows].mean() > 0.95 and g.error < -170 for g in analysis.groups[:3])


def test_the_income_model_has_a_sharp_group_near_the_top(shared_data):
    analysis = fifa.analyze(shared_data / "predictions" / "adult_income.csv")
    overall = analysis.dataset.outcome.loss.mean()
    assert any(g.size < 16_281 / 4 and g.loss > 2 * overall for g in analysis.groups[:3])


def test_a_lasting_step_is_one_episode_to_the_end():
    table = tables.inputs()
    analysis = fifa.analyze(
        tables.with_error(table, tables.noise(3_000) + 9 * (table.index >= 1_600))
    )
    (episode,) = analysis.episodes
    assert (episode.rule, episode.query) == ("rows 1,601 to 3,000", None)


def test_a_bias_that_one_group_causes_is_no_overall_bias():
    table = tables.inputs()
    analysis = fifa.analyze(tables.with_error(table, 5.0 * (table["a"] > 1.3)))
    assert [group.rule for group in analysis.groups] == ["a > 1.3"]
    assert analysis.bias is None


def test_a_rare_fault_in_a_tail_gets_no_needless_condition():
    table, _ = planted(lambda noise, fault: noise + 9 * fault, lambda t: t["c"] > 2.6, rows=12_000)
    assert [group.rule for group in fifa.analyze(table).groups] == ["c > 2.6"]


def test_a_selection_of_two_faults_is_tested_on_both():
    table = tables.inputs()
    high, low = table["a"] > 1.5, table["c"] > 1.5
    analysis = fifa.analyze(tables.with_error(table, tables.noise(3_000) + 6 * high - 9 * low))
    both = analysis.select(high | low)
    assert both.verdict.rows == (high | low)[analysis.held_out].sum()
