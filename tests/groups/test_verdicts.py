import numpy as np
import pytest
from scipy import stats

import fifa_dash as fifa
from tests import tables


def test_a_fault_seen_on_the_search_rows_alone_does_not_hold(analysis):
    table, fault = tables.faulty()
    cured = fault & np.isin(table.index, analysis.held_out)
    result = fifa.analyze(table.assign(truth=table["truth"] + 6 * cured))
    assert result.groups == []
    assert result.candidates[0].verdict.status == "did not hold"


@pytest.mark.parametrize("recipe", ["guided", "paper"])
@pytest.mark.parametrize("seed", range(4))
def test_noise_earns_no_confirmed_group_even_by_lassoing_the_reddest_nodes(recipe, seed):
    table = tables.with_error(tables.inputs(seed=seed), tables.noise(3_000, seed, 0.3 * seed))
    analysis = fifa.analyze(table, recipe=recipe)
    assert analysis.groups == []
    reddest = np.argsort(-analysis.graph.means(analysis.dataset.outcome.error))[:20]
    lasso = analysis.select(np.concatenate([analysis.graph.nodes[node] for node in reddest]))
    assert lasso.verdict.status != "confirmed"


def test_rows_picked_by_their_own_error_are_not_confirmed():
    error = tables.noise(3_000)
    analysis = fifa.analyze(tables.with_error(tables.inputs(), error))
    assert analysis.select(error > 2).verdict.status != "confirmed"


def test_each_new_selection_spends_less_alpha_and_a_repeat_keeps_its_own():
    table, fault = tables.faulty(600)
    fresh, worn = fifa.analyze(table), fifa.analyze(table)
    for threshold in (0, 0.5):
        assert worn.select(table["c"] > threshold).verdict.status != "confirmed"
    first, third = (each.select(fault).verdict for each in (fresh, worn))
    assert third.p_value / first.p_value == pytest.approx((3 * 4) / (1 * 2))
    assert worn.select(fault).verdict == third


def test_a_verdict_gives_the_held_out_figures(table, analysis):
    group, loss = analysis.groups[0], (table["prediction"] - table["truth"]).abs()
    inside = np.isin(analysis.held_out, group.rows)
    here, rest = loss[analysis.held_out[inside]], loss[analysis.held_out[~inside]]
    assert (group.verdict.rows, group.verdict.loss) == (len(here), pytest.approx(here.mean()))
    oracle = stats.ttest_ind(here, rest, equal_var=False).confidence_interval()
    assert group.verdict.interval == pytest.approx(oracle, abs=0.1)


def test_a_group_that_is_worse_by_rank_alone_is_not_confirmed():
    table, fault = tables.faulty()
    rng = np.random.default_rng(0)
    spiky = np.where(rng.random(3_000) < 0.08, 40, 0.3) * rng.normal(size=3_000)
    analysis = fifa.analyze(tables.with_error(table, np.where(fault, 1.5, spiky)))
    group = analysis.where(("a", ">", 1.2))
    assert group.loss < group.rest_loss and group.verdict.status == "did not hold"
    assert all(each.loss > each.rest_loss for each in analysis.groups)


def test_a_far_worse_group_hides_no_other_and_is_no_part_of_its_rest():
    table = tables.inputs()
    worse, plain = table["b"] > 1.5, table["a"] > 1.2
    table = tables.with_error(table, tables.noise(3_000) + 300 * worse - 5 * (plain & ~worse))
    second = fifa.analyze(table).groups[1]
    assert tables.overlap(second.rows, plain & ~worse) > 0.95
    rest = (table["prediction"] - table["truth"]).abs()[~worse & ~plain].mean()
    assert second.rest_loss == pytest.approx(rest, rel=0.02)
    assert "without far worse rows" in second.verdict.reason


@pytest.mark.parametrize("freedom", [3, 1.5])
def test_a_fault_of_the_smallest_detectable_size_is_confirmed_under_heavy_tails(freedom):
    def is_confirmed(seed):
        table, error = (
            tables.inputs(1_500, seed),
            np.random.default_rng(seed).standard_t(freedom, 1_500),
        )
        stated = fifa.analyze(tables.with_error(table, error)).detectable
        corner = table[["a", "c"]].min(axis=1).rank(ascending=False) <= stated.rows
        error[corner] *= stated.loss / np.abs(error[corner]).mean()
        groups = fifa.analyze(tables.with_error(table, error)).groups
        return any(tables.overlap(group.rows, corner) > 0.3 for group in groups)

    assert sum(map(is_confirmed, range(10))) >= 8
