import numpy as np
import pytest

from fifa_dash.stats.dependence import Dependence, Sample, contrast, overdispersion
from fifa_dash.stats.splits import Split
from tests import tables


def inflation(signal, inside, cases):
    every = cases >= 0
    split = Split(~every, np.arange(len(cases)), cases)
    return Dependence.of(signal, inside, every, split, 100).inflation(contrast(inside, every))


def test_variance_inflation_matches_the_formula_for_autocorrelated_noise():
    rows, memory = np.arange(40_000), 0.8
    found = inflation(tables.noise(len(rows), memory=memory), rows // 500 % 5 == 0, rows)
    assert found == pytest.approx((1 + memory) / (1 - memory), rel=0.15)


def test_variance_inflation_counts_a_repeated_row_once():
    cases = np.arange(9_000) % 3_000
    assert inflation(tables.noise(3_000)[cases], cases % 7 == 0, cases) == pytest.approx(3, rel=0.1)


def test_independent_rows_each_count_as_one():
    assert (
        Sample.of(tables.noise(3_000), np.ones(3_000, bool), Split.in_order(3_000)).units == 3_000
    )


def test_the_design_effect_of_equal_clusters_is_kishs():
    cases, every = np.arange(20_000) % 2_000, np.ones(20_000, bool)
    signal = tables.noise(2_000)[cases] + tables.noise(20_000, 1)
    dependence = Dependence.among(signal, every, Split(~every, np.arange(20_000), cases))
    assert dependence.cluster_inflation == pytest.approx(1 + (10 - 1) * 0.5, rel=0.1)


@pytest.mark.parametrize("period", [1, 100])
@pytest.mark.parametrize("burst", [1, 5])
def test_a_burst_counts_once_by_row_and_by_period(burst, period):
    flags = np.repeat(np.random.default_rng(0).random(20_000 // burst) < 0.02, burst)
    counts = flags.reshape(-1, period).sum(axis=1)
    found = overdispersion(counts * 1.0, np.full(len(counts), period))
    assert found == 1 if burst == 1 else 0.8 * burst < found < 2 * burst
