import numpy as np
from sklearn.preprocessing import RobustScaler, StandardScaler

from fifa_dash.stats.design import commonest_levels, mean_and_std, median_and_scale, standardise


def test_scores_are_scikit_learns_with_gaps_at_the_centre():
    matrix = np.random.default_rng(0).lognormal(size=(50, 3))
    matrix[::7, 0], matrix[:, 2] = np.nan, 0.1
    expected = np.nan_to_num(StandardScaler().fit_transform(matrix))
    np.testing.assert_allclose(standardise(matrix, *mean_and_std(matrix)), expected, atol=1e-12)
    robust = [standardise(each, *median_and_scale(each, "iqr"), limit=2) for each in matrix.T]
    expected = np.nan_to_num(RobustScaler().fit_transform(matrix)).clip(-2, 2)
    np.testing.assert_allclose(np.transpose(robust), expected, atol=1e-12)


def test_of_equally_common_levels_the_lowest_are_kept():
    values = np.append(np.arange(100.0), [70, np.nan, np.nan, np.nan])
    assert commonest_levels(values, 4) == [70, 0, 1, 2]
