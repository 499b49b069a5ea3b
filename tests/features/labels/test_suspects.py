import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.samples import SAMPLES
from tests import tables


@pytest.fixture(scope="module")
def inspection():
    return SAMPLES["inspection"].analyze()


@pytest.fixture(scope="module")
def suspects(inspection):
    return inspection.suspects()


def test_the_samples_slips_are_listed_and_the_models_own_fault_is_not(inspection, suspects):
    table = inspection.dataset.frame.table
    slips = table[49::50].query("fault != 'other'").index
    fault = table.query("coating == 'galvanised' and fault == 'stain' and p_stain < 0.05").index
    assert slips.isin(suspects.rows).mean() > 0.85 and np.isin(suspects.rows, slips).mean() > 0.75
    assert len(fault) > 30 and fault.difference(slips).isin(suspects.rows).mean() < 0.15
    assert "does not know 'other'" in " ".join(suspects.notes)


def test_each_suspect_has_its_evidence(inspection, suspects):
    table, listed = inspection.dataset.frame.table, suspects.table()
    assert listed["doubt"].is_monotonic_decreasing and (listed["pattern"][:20] != "").all()
    for row, line in listed.iterrows():
        assert line["label"] == table["fault"][row] != line["likelier"]
        assert line["likelier_probability"] == table[f"p_{line['likelier']}"][row]


def test_the_export_has_the_rows_as_they_are(inspection, suspects, tmp_path):
    table, group = inspection.dataset.frame.table, inspection.where(("line", "is", "A"))
    suspects.first(100).export(tmp_path / "rows.csv", group)
    written = pd.read_csv(tmp_path / "rows.csv")
    wanted = table.iloc[suspects.first(100).rows].query("line == 'A'")
    assert (written["row"] - 1).tolist() == wanted.index.tolist()
    assert written[table.columns].to_numpy().tolist() == wanted.to_numpy().tolist()


@pytest.mark.parametrize("flipped", [[], [5, 300, 555]])
def test_a_table_needs_no_model(flipped):
    table = tables.inputs(600).assign(a=lambda t: t["a"] + 3 * np.sign(t["a"]))
    truth = (table["a"] > 0) ^ table.index.isin(flipped)
    assert sorted(fifa.suspect_labels(table.assign(label=truth)).rows) == flipped
    assert np.flatnonzero(fifa.LabelChecker().fit_predict(table, truth) < 0).tolist() == flipped


def test_labels_that_nothing_tells_are_not_suspect():
    table = tables.inputs(600).assign(label=np.arange(600) * 7 % 11 < 5)
    assert "does not show that all are right" in fifa.suspect_labels(table).statement


def test_a_rare_class_and_a_minority_among_equal_rows_are_not_suspect():
    table, rng = tables.inputs(1_500), np.random.default_rng(5)
    rare = table.assign(label=rng.random(1_500) < 0.04 * np.exp(0.3 * table["a"]))
    assert len(fifa.suspect_labels(rare).rows) <= 2
    mixed = table[["grade", "night"]].assign(label=rng.random(1_500) < 0.2 + 0.6 * table["night"])
    suspects = fifa.suspect_labels(mixed)
    assert not len(suspects.rows)
    row, line = next(suspects.first(1).table().iterrows())
    assert line["label_neighbours"] == pytest.approx(4, abs=2) and line["label_holders"] > 20, row


def test_probabilities_are_matched_by_their_names():
    table = tables.inputs(300)
    chance = 1 / (1 + np.exp(-9 * table["a"]))
    truth = ((table["a"] > 0) ^ (table.index == table["a"].idxmax())) * 1
    checker = fifa.LabelChecker().fit(table, truth, pd.DataFrame({1: chance, 0: 1 - chance}))
    assert checker.suspects_.tolist() == [table["a"].idxmax()]


def test_a_regression_and_a_single_class_are_refused(analysis):
    with pytest.raises(InputError, match="regression"):
        analysis.suspects()
    with pytest.raises(InputError, match="2 to 50 classes"):
        fifa.suspect_labels(tables.inputs(100).assign(label="a"))
