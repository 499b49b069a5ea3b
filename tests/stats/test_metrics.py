import numpy as np
import pytest

from fifa_dash.stats import metrics

TRUTH, PREDICTED = (np.repeat(each, [1, 2, 3, 4]) > 0 for each in ([1, 0, 1, 0], [1, 1, 0, 0]))
NONE = np.zeros(10, bool)


def test_the_scores_of_a_worked_example():
    assert metrics.confusion(TRUTH, PREDICTED) == [1, 2, 3, 4]
    assert metrics.precision_recall_f1(TRUTH, PREDICTED) == pytest.approx((1 / 3, 1 / 4, 2 / 7))


def test_a_score_that_is_not_defined_is_nan():
    np.testing.assert_equal(metrics.precision_recall_f1(TRUTH, NONE), (np.nan, 0, 0))
    np.testing.assert_equal(metrics.precision_recall_f1(NONE, PREDICTED), (0, np.nan, np.nan))
    assert np.isnan(metrics.auc(NONE, np.arange(10.0)))
