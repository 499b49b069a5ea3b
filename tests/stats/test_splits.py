import numpy as np
import pandas as pd
import pytest

from fifa_dash.data.loading import load_dataset
from fifa_dash.stats.splits import Split, blocked_holdout
from tests import tables


def held_out(table, holdout=0.25):
    return blocked_holdout(load_dataset(table), holdout, np.random.default_rng(0)).held_out


def test_every_fourth_of_120_blocks_is_held_out(table):
    assert (held_out(table) == (np.arange(3_000) // 25 % 4 == 3)).all()


def test_blocks_follow_the_time_and_not_the_file(table):
    timed = table.assign(time=pd.date_range("2024", periods=len(table), freq="h"))
    shuffled = timed.sample(frac=1, random_state=0)
    assert (held_out(shuffled) == held_out(timed)[shuffled.index]).all()


@pytest.mark.parametrize("holdout", [0, 0.1, 0.5])
def test_the_share_held_out_is_the_one_asked_for(table, holdout):
    assert held_out(table, holdout).mean() == pytest.approx(holdout, abs=0.01)


def test_repeats_of_an_id_or_of_a_detailed_row_stay_on_one_side(table):
    patients = np.random.default_rng(0).integers(500, size=len(table))
    sides = pd.Series(held_out(table.assign(patient_id=patients))).groupby(patients).nunique()
    assert sides.max() == 1
    repeated = table.sample(4_000, replace=True, random_state=0)
    assert pd.Series(held_out(repeated)).groupby(repeated.index).nunique().max() == 1


def test_equal_rows_of_a_few_categories_are_separate_cases():
    table = tables.with_mistakes(tables.inputs(), 0.2)[["grade", "night", "truth", "prediction"]]
    assert pd.Series(held_out(table)).groupby(table["grade"]).mean().between(0.2, 0.3).all()


def test_only_a_sorted_file_without_a_time_loses_its_order(table):
    def is_shuffled(table):
        return blocked_holdout(load_dataset(table), 0.25, np.random.default_rng(0)).is_shuffled

    timed = table.assign(time=pd.date_range("2024", periods=len(table), freq="h"))
    assert is_shuffled(table.sort_values("truth"))
    assert not is_shuffled(table) and not is_shuffled(timed.sort_values("truth"))


def test_a_file_sorted_by_error_still_has_rare_errors_on_both_sides():
    table = tables.with_mistakes(tables.inputs(12_000), 0.005)
    wrong = (table["truth"] != table["prediction"]).sort_values()
    assert 0.1 < held_out(table.loc[wrong.index])[wrong].mean() < 0.45


def test_rows_that_are_put_in_another_order_keep_their_cases():
    split = Split(np.zeros(5, bool), np.arange(5), np.array([0, 1, 2, 1, 0]))
    assert split.along(np.array([3, 0, 1])).cases.tolist() == [0, 1, 0]
