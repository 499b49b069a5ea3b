import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fifa_dash.stats.ks import Ranks


@given(
    rows=st.integers(2, 200),
    share=st.floats(0.05, 0.95),
    gaps=st.sampled_from([0, 0.3]),
    seed=st.integers(0, 999),
)
def test_ks_equals_scipys_with_ties_and_gaps(rows, share, gaps, seed):
    rng = np.random.default_rng(seed)
    values = np.array([rng.normal(size=rows).round(digits) for digits in (12, 0, 12, 1, -1)])
    values[2:][rng.random((3, rows)) < gaps] = np.nan
    side = rng.random(rows) < share
    for column, found in zip(values, Ranks.of(values).shifts(side).signed_statistic, strict=True):
        one, other = (column[part & ~np.isnan(column)] for part in (side, ~side))
        if len(one) and len(other):
            assert abs(found) == pytest.approx(stats.ks_2samp(one, other).statistic, abs=1e-12)
        else:
            assert np.isnan(found)
