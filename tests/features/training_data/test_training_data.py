import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.decomposition import PCA

import fifa_dash as fifa
from fifa_dash import InputError
from tests import tables

SENSORS = [f"s{n}" for n in range(6)]
SIZES = {"news": 900, "book": 700, "tissue": 800, "trial": 20, "copy": 600, "test": 3}


@pytest.fixture(scope="module")
def mill():
    """Tissue alone has correlations of its own. Two sensors jump in the two rows before a break."""
    rng, grades = np.random.default_rng(0), np.repeat(list(SIZES), list(SIZES.values()))
    causes = np.transpose([tables.noise(len(grades), n, memory=0.8) for n in range(2)])
    usual, tissue = rng.normal(size=(2, 2, 6))
    values = np.where((grades == "tissue")[:, None], causes @ tissue, causes @ usual)
    values += rng.normal(0, 0.2, values.shape)
    breaks = np.arange(50, len(grades), 70)
    values[np.append(breaks - 1, breaks - 2), :2] += [3, -3]
    return pd.DataFrame(values, columns=SENSORS).assign(
        grade=grades,
        sheet_break=np.isin(np.arange(len(grades)), breaks).astype(int),
        time=pd.date_range("2025-01-01", periods=len(grades), freq="2min"),
    )


@pytest.fixture(scope="module")
def selection(mill):
    return fifa.select_training_data(mill)


@pytest.fixture(scope="module")
def detection(selection):
    return selection.detect(lead="4min", seeds=2)


@pytest.mark.parametrize("components", [1, 2, 4])
def test_distances_are_those_of_one_pca_over_the_stacked_matrices(mill, components):
    found = fifa.select_training_data(mill, components=components).distances()
    normal = mill[mill["sheet_break"] == 0]
    matrices = [normal.loc[normal["grade"] == grade, SENSORS].corr() for grade in found]
    features = PCA(components).fit_transform(np.vstack([each - each.mean() for each in matrices]))
    np.testing.assert_allclose(found, squareform(pdist(features.reshape(5, -1))), atol=1e-9)


def test_a_grade_is_odd_only_against_equally_short_runs(selection):
    table = selection.categories().set_index("category")
    assert table["rows"].to_dict() == SIZES
    assert table.index[table["verdict"] == "odd"].tolist() == ["tissue"]
    assert table.at["trial", "distance"] > 1.5 * table.at["news", "distance"]
    assert table.at["trial", "run_rows"] <= 20 and table.at["test", "verdict"] == "too few rows"
    assert "in no cluster: 'test'" in " ".join(selection.notes)


def test_the_cut_and_the_choice_decide_the_exported_rows(mill, selection, tmp_path):
    assert {"news", "book", "copy"} <= set(selection.chosen) and "tissue" not in selection.chosen
    assert len(selection.with_cut(100).rows) == len(mill) - 3
    selection.with_cut(choose="Tissue").export(tmp_path / "rows.csv")
    written = fifa.read_table(tmp_path / "rows.csv")
    assert written["s0"].tolist() == pytest.approx(mill.query("grade == 'tissue'")["s0"].tolist())


def test_like_grades_are_all_kept_and_two_families_are_parted(mill):
    like = mill[mill["grade"].isin(["news", "book", "copy"])]
    assert len(fifa.select_training_data(like).rows) == len(like)
    two = mill[mill["grade"].isin(["news", "tissue"])]
    families = fifa.select_training_data(
        two.assign(grade=two["grade"] + (two.index // 300).astype(str))
    )
    assert families.chosen == ["news0", "news1", "news2"]


def test_labels_move_earlier_and_the_events_themselves_are_not_scored(mill, detection):
    predictions, breaks = detection.predictions(), mill.index[mill["sheet_break"] == 1]
    ahead = predictions.index[predictions["event_ahead"]]
    assert set(ahead) == {*(breaks - 1), *(breaks - 2)} & set(predictions.index)
    assert len(ahead) > 60 and predictions.index.intersection(breaks).empty


@pytest.mark.parametrize("data", ["all data", "selected data"])
def test_the_scores_are_scikit_learns(detection, data):
    truth, rang, ratio = (column for _, column in detection.predictions(data).items())
    line = detection.by_seed().set_index(["data", "seed"]).loc[(data, 0)]
    (quiet, false), (missed, hits) = metrics.confusion_matrix(truth, rang)
    ratios = metrics.precision_recall_fscore_support(truth, rang, average="binary")[:3]
    rest = [false / (false + quiet), metrics.roc_auc_score(truth, ratio)]
    assert line.tolist() == pytest.approx([hits, false, missed, quiet, *ratios, *rest])
    assert line["auc"] > 0.9


def test_each_threshold_lets_the_stated_share_of_normal_rows_through(mill, detection):
    rates = detection.scores(mill.index)["false_positive_rate"]
    assert rates.tolist() == pytest.approx([0.04, 0.04], abs=0.02)


def test_the_figures_are_those_of_the_chosen_rows(selection, detection):
    tissue = selection.with_cut(choose="tissue")
    own = tissue.detect(lead="4min", seeds=2)
    assert set(own.predictions().index) <= set(tissue.rows)
    before, after = detection.scores(tissue.rows)["f1"]
    assert f"F1 from {before:.3f} to {after:.3f}" in own.statement
    assert own.f1_gain[0] <= after - before <= own.f1_gain[1] and own.f1_gain != detection.f1_gain


def test_a_detectors_predictions_open_as_an_analysis(detection):
    analysis, predictions = detection.analysis(), detection.predictions()
    wrong = predictions["event_ahead"] != predictions["predicted_event_ahead"]
    assert analysis.task == "classification" and set(analysis.roles.inputs) == {*SENSORS, "grade"}
    assert analysis.select(predictions.index).loss == pytest.approx(wrong.mean())


def test_events_that_nothing_foretells_give_no_claim(mill):
    table = mill.assign(sheet_break=np.roll(mill["sheet_break"], 30))
    statement = fifa.select_training_data(table).detect(seeds=2).statement
    assert "could be noise" in statement and "little better than guessing" in statement


def test_rows_without_events_get_a_stated_result(mill, detection):
    assert detection.scores(np.arange(40))["true_positives"].tolist() == [0, 0]
    quiet = fifa.select_training_data(mill.assign(sheet_break=0), event="sheet_break")
    with pytest.raises(InputError, match="marks no event"):
        quiet.detect()


def test_constant_and_empty_sensors_are_named_and_give_no_nan(mill):
    is_book = mill["grade"] == "book"
    table = mill.assign(dead=1.5, s4=mill["s4"].mask(is_book, 0.1), s5=mill["s5"].mask(is_book))
    selection = fifa.select_training_data(table)
    assert np.isfinite(selection.distances()).all(axis=None)
    assert all(name in " ".join(selection.notes) for name in ("'dead'", "'s4'", "'s5'"))
    assert np.isfinite(selection.detect(seeds=1).scores()).all(axis=None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"category": "s0"}, "Choose a column with 2 to 60"),
        ({"event": "grade", "category": "sheet_break"}, "two values"),
        ({"components": 7}, "components"),
        ({"choose": "test"}, "in no cluster"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(mill, settings, message):
    with pytest.raises(InputError, match=message):
        fifa.select_training_data(mill, **settings)


def test_the_paper_mills_grade_51_stands_apart_and_is_called_noise(shared_data):
    selection = fifa.select_training_data(
        shared_data / "raw/paper_mill.csv.gz", category="x28", event="y"
    )
    distances = selection.categories().set_index("category")["distance"]
    assert distances["51"] > 2 * distances.drop("51").median()
    assert "51" in selection.chosen and "51" not in selection.with_cut(selection.widest_cut).chosen
    assert "'51' (26 rows)" in selection.statement and "could be noise" in selection.statement
