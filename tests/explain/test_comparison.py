import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fifa_dash as fifa


def test_the_table_agrees_with_scipy_against_the_rest_and_another_group(table, analysis):
    rows, others = table["c"] + table["d"].fillna(0) * 0.1 > 1, table["b"] > 0.5
    for other, mask in ((None, ~rows), (analysis.select(others), others)):
        result = analysis.select(rows).compare(other).set_index("variable")
        assert result["statistic"].is_monotonic_decreasing
        for name in "abcd":
            oracle = stats.ks_2samp(table[name][rows].dropna(), table[name][mask].dropna())
            assert result["statistic"][name] == pytest.approx(oracle.statistic)
            assert result["p_value"][name] == pytest.approx(oracle.pvalue, rel=0.1, abs=1e-6)
            assert result["direction"][name] == ("lower" if oracle.statistic_sign > 0 else "higher")
        assert result["gaps"]["d"] == pytest.approx(table["d"][rows].isna().mean())
        assert result["other_gaps"]["d"] == pytest.approx(table["d"][mask].isna().mean())


def test_a_side_of_only_gaps_is_measured_by_the_share_of_gaps(table, analysis):
    gaps = np.flatnonzero(table["d"].isna())
    line = analysis.select(gaps[:200]).compare().iloc[0]
    assert (line["variable"], line["measure"], line["direction"]) == ("d", "gaps", "more gaps")
    assert line["statistic"] == pytest.approx(1 - (len(gaps) - 200) / 2_800)


def test_categories_are_compared_by_their_shares_and_never_by_their_codes(table):
    # 40/10/40/10 against 25 each: the total variation is 0.3, and KS on codes would be 0.15.
    grades = np.repeat([*"ABCD", *"ABCD"], [40, 10, 40, 10, 50, 50, 50, 50])
    analysis = fifa.analyze(table.head(300).assign(grade=grades), context="grade")
    line = analysis.select(range(100)).compare().set_index("variable").loc["grade"]
    assert line["statistic"] == pytest.approx(0.3)
    oracle = stats.chi2_contingency(pd.crosstab(np.arange(300) < 100, grades))
    assert line["p_value"] == pytest.approx(oracle.pvalue)
    assert (line["direction"], line["role"]) == ("more 'A'", "context")


def test_a_category_with_many_rare_values_does_not_stand_out_by_chance(table):
    lots = np.random.default_rng(0).integers(600, size=len(table))
    analysis = fifa.analyze(table.assign(lot=[f"L{lot}" for lot in lots]), context="lot")
    line = analysis.select(table["a"] > 1.5).compare().set_index("variable").loc["lot"]
    assert line["statistic"] < 0.1 and line["p_adjusted"] > 0.05


def test_a_distribution_trims_the_extremes_and_counts_every_row(table):
    with_outlier = table.assign(d=table["d"].mask(table.index == 7, 65_535))
    shown = fifa.analyze(with_outlier).select(table["a"] > 1).distribution("d")
    assert shown.edges[-1] < 10
    assert 1 <= shown.trimmed <= 3
    assert shown.counts.sum() + shown.gaps.sum() + shown.trimmed == len(table)
