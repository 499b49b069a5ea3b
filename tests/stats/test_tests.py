import numpy as np
import pytest
from scipy import stats

from fifa_dash.stats.dependence import Sample
from fifa_dash.stats.multiple_testing import alpha_spending, holm
from fifa_dash.stats.tests import binomial_p_value, excess_score, rate_p_values, stratified_p_value


@pytest.mark.parametrize(("errors", "size", "hits"), [(15, 20, 2), (15, 100, 4), (200, 60, 14)])
def test_the_p_value_for_wrong_classes_is_close_to_fishers(errors, size, hits):
    wrong = np.zeros(3_000)
    wrong[:hits] = wrong[size : size + errors - hits] = 1
    exact = stats.hypergeom.sf(hits - 1, 3_000, errors, size)
    assert exact / 1.5 < stats.norm.sf(excess_score(wrong, np.arange(3_000) < size, 1)) < exact * 3


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("hits", [0, 7, 12])
def test_the_binomial_test_is_scipys_on_the_effective_rows(hits, copies):
    sample = Sample(np.repeat(np.arange(12) < hits, copies) * 1.0, copies)
    oracle = stats.binomtest(hits, 12, 0.3, alternative="greater")
    assert binomial_p_value(sample, 0.3) == pytest.approx(oracle.pvalue)


@pytest.mark.parametrize("burst", [1, 3])
def test_two_rates_are_tested_by_their_shares_of_the_total_count(burst):
    (found,) = rate_p_values(np.array([9 * burst]), np.array([200]), 4 * burst, 800, burst)
    assert found == pytest.approx(stats.binomtest(9, 13, 0.2, alternative="greater").pvalue)


def test_the_stratified_test_is_mantel_and_haenszels():
    # Per stratum: wrong and right rows inside, then outside. The textbook formula is for these.
    cells = np.array([[8, 12, 5, 25], [15, 5, 20, 20]])
    codes, cell = np.divmod(np.repeat(np.arange(8), cells.ravel()), 4)
    (a, b, c, d), size = cells.T, cells.sum(axis=1)
    variance = (a + b) * (c + d) * (a + c) * (b + d) / (size**2 * (size - 1))
    score = (a - (a + b) * (a + c) / size).sum() / variance.sum() ** 0.5
    found = stratified_p_value(1.0 - cell % 2, cell < 2, codes, 1, are_sampled=False)
    assert found == pytest.approx(stats.norm.sf(score))


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_alpha_spending_never_spends_more_than_the_whole():
    assert 0.999 < sum(1 / alpha_spending(turn) for turn in range(1, 2_000)) < 1
