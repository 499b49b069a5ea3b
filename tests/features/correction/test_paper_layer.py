import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data.loading import load_dataset
from fifa_dash.data.outcome.predictions import CodedTable
from fifa_dash.features.correction.recipes import TargetGroup, paper_layers
from tests import tables

TABLE = tables.inputs(2_000)[["a", "b"]]
REGION = (TABLE["a"] > 1).to_numpy()
#: A part of the region that no input tells from the rest of it.
MOST = REGION & (np.arange(2_000) % 4 > 0)
EVERY_ROW = np.ones(2_000, bool)


def layer_of(error, members):
    dataset = load_dataset(tables.with_error(TABLE, error))
    return dataset, paper_layers(dataset, EVERY_ROW, [TargetGroup("One", members)], grid=[1.0])[0]


def test_the_rows_that_the_classifier_picks_get_the_group_s_mean_error():
    error = tables.noise(2_000) + 5 * REGION
    dataset, layer = layer_of(error, MOST)
    matrix = layer.design.matrix(CodedTable(dataset, layer.output), np.arange(2_000))
    picked = LogisticRegression(C=1, tol=1e-8).fit(matrix, MOST).predict(matrix)
    (proposal,) = layer.proposals(dataset)
    assert proposal.rows.tolist() == np.flatnonzero(picked).tolist()
    expected = dataset.outcome.prediction[picked] - error[MOST].mean()
    np.testing.assert_allclose(proposal.values, expected)


@pytest.mark.parametrize(
    ("others", "remark"),
    # The picked rows are 3 parts the group, at +1, and 1 part the others.
    [
        (1, "sign and magnitude agree"),
        (-7, "sign condition fails"),
        (9, "magnitude condition fails"),
    ],
)
def test_a_group_qualifies_only_by_sign_and_magnitude(others, remark):
    (part,) = layer_of(np.select([MOST, REGION], [1.0, others], 0.0), MOST)[1].parts
    assert remark in part.remark and (part.model is not None) == (others == 1)


def test_the_paper_s_recipe_takes_unconfirmed_groups_and_shows_each_c(table):
    correction = fifa.analyze(table, recipe="paper", holdout=0).correction()
    grid, gains = correction.grid(), correction.gains().set_index("name")
    assert grid["c"].tolist() == [0.001, 0.01, 0.1, 1, 10, 100, 1_000]
    assert grid["is_chosen"].tolist() == (grid.index == grid["trial_gain"].idxmax()).tolist()
    assert grid.query("is_chosen")["gain"].item() == pytest.approx(gains["gain"]["Overall"], 0.05)
    new, fault = tables.faulty(seed=1)
    assert (correction.predict(new) - new["prediction"])[fault].mean() < -3
    refused = gains[gains["reason"].str.contains("condition fails")]
    assert len(refused) and not refused["on"].any()
    with pytest.raises(InputError, match="condition fails"):
        correction.switch(refused.index[0], True)


def test_a_classifier_s_rows_take_the_true_class_of_a_group_below_the_accuracy():
    table = TABLE.assign(prediction=np.where(TABLE["b"] > 0, "x", "y"))
    table["truth"] = table["prediction"].mask(REGION, "z")
    analysis = fifa.analyze(table)
    corrected = analysis.correction("paper").predict(table)
    assert (corrected == table["truth"]).mean() > 0.98 and analysis.correction().layer == "local"
    dataset, groups = analysis.dataset, [TargetGroup("Fine", (TABLE["a"] < -1).to_numpy())]
    (part,) = paper_layers(dataset, EVERY_ROW, groups, accuracy=0.9905, grid=[1.0])[0].parts
    assert part.model is None and part.remark == "Its accuracy of 100.00% is not below 99.05%."


def test_on_pure_noise_the_paper_s_layer_is_left_out():
    table = tables.with_error(TABLE, tables.noise(2_000))
    assert fifa.analyze(table, recipe="paper", holdout=0).correction().on == []
