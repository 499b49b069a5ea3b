import numpy as np
import pytest
from scipy import stats

from fifa_dash.stats import intervals
from fifa_dash.stats.dependence import Sample
from fifa_dash.stats.splits import Split
from tests import tables

ROWS = 1_500
EVERY, IN_ORDER = np.ones(ROWS, bool), Split.in_order(ROWS)
ONE, OTHER = 10 + tables.noise(ROWS, 1), 9 + tables.noise(ROWS, 2)


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("hits", [0, 81, 263])
def test_wilsons_interval_is_scipys_on_the_effective_rows(hits, copies):
    found = intervals.wilson_interval(
        Sample(np.repeat(np.arange(263) < hits, copies) * 1.0, copies)
    )
    oracle = stats.binomtest(hits, 263).proportion_ci(method="wilson")
    assert found.interval == pytest.approx(oracle, abs=1e-5) and found.units == 263


def test_on_independent_rows_the_intervals_of_means_are_scipys():
    pairs = [
        (intervals.mean_estimate(ONE, EVERY, IN_ORDER), stats.ttest_1samp(ONE, 0)),
        (intervals.paired_difference(Sample(ONE - OTHER)), stats.ttest_rel(ONE, OTHER)),
        (
            intervals.difference_of_means(Sample(2 * ONE), Sample(OTHER)),
            stats.ttest_ind(2 * ONE, OTHER, equal_var=False),
        ),
        (
            intervals.change_from_reference(Sample(ONE), Sample(ONE[::-1] + 1)),
            stats.ttest_ind(ONE + 1, ONE),
        ),
    ]
    for found, oracle in pairs:
        assert found.interval == pytest.approx(oracle.confidence_interval(), abs=3e-4)


def test_the_best_of_five_gets_the_interval_of_99_percent():
    found = intervals.paired_difference(Sample(ONE - OTHER), comparisons=5)
    oracle = stats.ttest_rel(ONE, OTHER).confidence_interval(0.99)
    assert found.interval == pytest.approx(oracle, abs=3e-4)


def test_the_cluster_robust_error_of_equal_clusters_is_that_of_their_means():
    found = intervals.cluster_robust_error(Sample(ONE), np.arange(ROWS) // 50)
    assert found == pytest.approx(stats.sem(ONE.reshape(-1, 50).mean(axis=1), ddof=0))


def test_a_ratio_and_a_change_in_one_agree_with_scipys_bootstrap():
    def ratio(top, bottom, axis):
        return top.mean(axis) / bottom.mean(axis)

    top, bottom = ONE[:300], OTHER[:300]
    oracle = stats.bootstrap(
        (top, bottom), ratio, paired=True, n_resamples=2_000, method="percentile", rng=0
    )
    wanted = np.array([ratio(top, bottom, 0), *oracle.confidence_interval])
    by_delta = intervals.paired_ratio(top, bottom, Split.in_order(300))
    change = intervals.paired_bootstrap(
        (bottom[None],) * 2, (top[None], bottom[None]), np.arange(300)
    )
    for found in (by_delta, change.transformed(lambda each: each + 1)):
        assert [found.value, *found.interval] == pytest.approx(wanted, abs=0.002)


#: Each is given noise that is symmetric around 0, and its true value is 0.
ESTIMATORS = {
    "mean": lambda noise, split: intervals.mean_estimate(noise, EVERY, split),
    "difference": lambda noise, split: intervals.paired_difference(Sample.of(noise, EVERY, split)),
    "share": lambda noise, split: intervals.wilson_interval(
        Sample.of((noise > 0) * 1.0, EVERY, split)
    ).transformed(lambda share: share - 0.5),
    "ratio": lambda noise, split: intervals.paired_ratio(50 + noise, 50 - noise, split).transformed(
        np.log
    ),
}


@pytest.mark.parametrize("dependence", ["none", "autocorrelation", "entities"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_interval_holds_the_truth_19_times_in_20(name, dependence):
    """Taken as independent, either kind of dependent rows would give under 60%."""
    entities = np.random.default_rng(0).integers(60, size=ROWS)
    split = Split(~EVERY, np.arange(ROWS), entities) if dependence == "entities" else IN_ORDER

    def holds(seed):
        noise = tables.noise(ROWS, seed, 0.9 * (dependence == "autocorrelation"))
        if dependence == "entities":
            noise = noise + tables.noise(60, seed + 1_000)[entities]
        found = ESTIMATORS[name](noise, split)
        return found.low < 0 < found.high

    assert 0.9 <= np.mean([holds(seed) for seed in range(150)]) < 1
