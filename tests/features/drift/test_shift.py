import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fifa_dash as fifa
from tests import tables


@pytest.fixture(scope="module")
def known():
    """Every error is 1 in size, and 6 in grade A1, which has a quarter of the rows."""
    return fifa.analyze(graded(0.25, 6, 1))


def graded(share, inside, outside):
    table = tables.inputs(2_000)
    is_inside = np.random.default_rng(1).permutation(2_000) < 2_000 * share
    error = np.where(is_inside, inside, outside * np.sign(tables.noise(2_000)))
    return tables.with_error(table.assign(grade=np.where(is_inside, "A1", "B1")), error)


@pytest.mark.parametrize(
    ("later", "parts"),
    [
        ((0.5, 6, 1), (1.25, 0, 0)),
        ((0.25, 10, 1), (0, 1, 0)),
        ((0.25, 6, 3), (0, 0, 1.5)),
        ((0.5, 10, 3), (1.25, 2, 1)),
    ],
)
def test_a_rise_is_split_into_more_rows_worse_groups_and_elsewhere(known, later, parts):
    drift = known.drift(graded(*later))
    rise = drift.rise().set_index("group")
    assert (rise["more_rows"].sum(), *rise["worse"]) == pytest.approx(parts)
    assert f"{parts[0] / sum(parts):.0%} comes from the share of rows" in drift.statement


def test_a_change_within_the_noise_is_called_so(analysis):
    assert "could be noise" in analysis.drift().statement


def test_each_groups_shares_over_time_are_those_of_a_groupby(analysis, table):
    own = analysis.drift(period=300).groups().query("group == 'Group 1'")
    loss = (table["prediction"] - table["truth"]).abs()
    inside = pd.Series(table.index.isin(analysis.groups[0].rows))
    sums = pd.DataFrame({"n": inside, "in": loss * inside, "all": loss}).groupby(loss.index // 300)
    assert own["share"].tolist() == pytest.approx((sums.sum()["n"] / 300).tolist())
    assert own["loss_share"].tolist() == pytest.approx(sums.sum().eval("`in` / all").tolist())


def test_a_group_is_set_against_its_own_rows_in_the_reference(analysis, table):
    drift, picked = analysis.drift(reference=range(1_000)), analysis.where(("b", ">", 0.5))
    reference, later = table[:1_000].query("b > 0.5"), table[1_000:].query("b > 0.5")
    found = drift.variables(picked).set_index("variable").loc["b"]
    wanted = stats.cramervonmises_2samp(reference["b"], later["b"]).statistic
    assert found["verdict"] == "steady" and found["cvm"] == pytest.approx(wanted)
    both = drift.correlations(picked)
    np.testing.assert_allclose(np.tril(both), np.tril(reference[both.columns].corr()))
    np.testing.assert_allclose(np.triu(both), np.triu(later[both.columns].corr()))


def test_a_period_is_set_against_the_whole_reference(analysis, table):
    found = (
        analysis.drift(reference=range(1_000)).variables(range(900, 1_200)).set_index("variable")
    )
    wanted = stats.cramervonmises_2samp(table["b"][:1_000], table["b"][1_000:1_200]).statistic
    assert found.at["b", "cvm"] == pytest.approx(wanted)


def test_a_stuck_a_dead_and_a_waking_sensor_are_each_reported(table, tmp_path):
    analysis = fifa.analyze(table.assign(valve=0.0))
    drift = analysis.drift(table.assign(b=0.1, c=np.nan, valve=tables.noise(len(table))))
    found = drift.variables().set_index("variable").loc[["b", "c", "valve"]]
    assert set(found["verdict"]) == {"drifted"}
    assert found["remark"].str.split().str[0].tolist() == ["Constant:", "Empty", "Constant:"]
    drift.report(tmp_path / "drift.html")
    assert "was constant or empty on one side" in (tmp_path / "drift.html").read_text("utf-8")


def test_a_rise_counts_each_new_entity_once_and_the_same_ones_not_at_all():
    machines = np.random.default_rng(0).integers(40, size=2_000)
    error = 10 + 2 * tables.noise(40)[machines] + tables.noise(2_000, 1)

    def fleet(rise):
        return tables.with_error(tables.inputs(2_000), error + rise).assign(machine=machines)

    analysis = fifa.analyze(fleet(0.6 * (np.arange(2_000) >= 1_000)), entity="machine")
    assert "error rose" in analysis.drift(reference=range(1_000)).statement
    others = fleet(0.8).assign(machine=machines + 40)
    assert "could be noise" in analysis.drift(others).statement
