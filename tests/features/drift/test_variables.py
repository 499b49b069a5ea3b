import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fifa_dash as fifa
from tests import tables

TIED = st.lists(st.integers(0, 6), min_size=2, max_size=60)
UNTIED = st.lists(st.floats(-1e6, 1e6, allow_subnormal=False), min_size=2, max_size=60)


def drift_of(reference, later):
    return fifa.drift_table(pd.DataFrame({"x": reference}), pd.DataFrame({"x": later})).iloc[0]


@given(TIED | UNTIED, TIED | UNTIED)
def test_cramer_von_mises_is_scipys(reference, later):
    wanted = stats.cramervonmises_2samp(reference, later, method="asymptotic").statistic
    assert drift_of(reference, later)["cvm"] == pytest.approx(wanted, abs=1e-9)


def test_gaps_take_no_part_in_cramer_von_mises():
    reference, later = tables.inputs(900)["d"], tables.inputs(400, seed=1)["d"] + 0.2
    wanted = stats.cramervonmises_2samp(reference.dropna(), later.dropna()).statistic
    assert drift_of(reference, later)["cvm"] == pytest.approx(wanted)


def test_psi_of_a_worked_example():
    # Each tenth of 1 to 100 holds 10%. Later, the first holds 5% and the last 15%:
    # -0.05 ln(0.5) + 0.05 ln(1.5) = 0.034657 + 0.020273.
    later = np.repeat(np.arange(5, 100, 10), [5, *[10] * 8, 15])
    found = drift_of(np.arange(1, 101), later)
    assert found["psi"] == pytest.approx(0.05493, abs=1e-5) and found["verdict"] == "steady"


def test_psi_of_categories_counts_gaps_and_new_values():
    # -0.3 ln(0.4) - 0.1 ln(0.75) + 0.1 ln(2), and 30% against half a row of 100: 0.295 ln(60).
    reference = ["a"] * 50 + ["b"] * 40 + [None] * 10
    found = drift_of(reference, ["A"] * 20 + ["b"] * 30 + [None] * 20 + ["c"] * 30)
    assert found["psi"] == pytest.approx(0.27489 + 0.02877 + 0.06931 + 1.20783, abs=1e-4)


@pytest.mark.parametrize(
    ("reference", "later", "verdict", "remark"),
    [
        ([5.0] * 200, [5.0] * 100, "steady", "Constant: 5 in the reference and 5 in the later"),
        ([5.0] * 200, [4.0] * 100, "drifted", "Constant: 5 in the reference and 4 in the later"),
        ([5.0] * 200, [6.0] * 100, "drifted", "Constant: 5 in the reference and 6 in the later"),
        (tables.noise(200), [np.nan] * 100, "drifted", "Empty in the later rows"),
        ([np.nan] * 200, tables.noise(100), "drifted", "Empty in the reference"),
        (tables.noise(200), [0.5], "within its swings", "CvM needs two values"),
    ],
)
def test_a_constant_or_empty_column_gets_a_psi_and_a_remark(reference, later, verdict, remark):
    found = drift_of(reference, later)
    assert np.isfinite(found["psi"]) and found["verdict"] == verdict and remark in found["remark"]


def test_a_wandering_variable_has_not_drifted_until_it_leaves_its_swings():
    values = pd.DataFrame({f"x{n}": tables.noise(4_100, n, memory=0.98) for n in range(40)})
    reference, later = values[:4_000], values[4_000:]
    steady = fifa.drift_table(reference, later)
    assert (steady["psi"] > 0.25).all() and (steady["verdict"] == "drifted").sum() <= 2
    assert (fifa.drift_table(reference, later + 8)["verdict"] == "drifted").all()
