import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.features.patterns import mining
from tests import plain_patterns, tables


@given(
    st.integers(0, 999),
    st.integers(2, 150),
    st.sampled_from([1, 3, 8, 9, 33, 70]),
    st.integers(2, 5),
)
def test_scores_are_those_of_plain_sets(seed, size, width, values):
    rng = np.random.default_rng(seed)
    rows = rng.integers(values, size=(size + 70, width)) * (rng.random((size + 70, width)) < 0.7)
    truth = np.arange(size) % rng.integers(2, 5) == 0
    with_gaps = np.where(rows == 1, np.nan, rows)
    model = fifa.TransparentClassifier("values").fit(with_gaps[:size], truth)
    wanted = plain_patterns.scores(rows[:size].tolist(), truth, rows[size:].tolist())
    assert model.pattern_scores(with_gaps[size:]).to_numpy().tolist() == wanted


def test_many_rows_are_scored_in_parts_as_at_once(monkeypatch):
    rows = np.random.default_rng(0).integers(3, size=(300, 6))
    model = fifa.TransparentClassifier().fit(rows[:100], np.arange(100) % 2)
    at_once = model.pattern_scores(rows)
    monkeypatch.setattr(mining, "AT_ONCE", 70)
    pd.testing.assert_frame_equal(model.pattern_scores(rows), at_once)


def test_a_worked_example_has_each_cause():
    training = pd.DataFrame(
        [*map(list, ["aax", "aay", "bbx", "bby", "ccc", "ccc"])], columns=[*"pqr"]
    )
    model = fifa.TransparentClassifier(positive="bad")
    model.fit(training, ["bad", "bad", "good", "good", "bad", "good"])
    later = pd.DataFrame([*map(list, ["aaz", "ccc", "bbx", "aax"])], columns=[*"pqr"])
    assert model.contradictory_.tolist() == [4, 5]
    assert model.predict(later).tolist() == ["bad", "bad", "good", "bad"]
    assert model.pattern_scores(later, ["good", "good", "bad", "bad"]).to_numpy().tolist() == [
        [2**2, 0, 0, "1.1"],
        [0, 0, 4, "1.2"],
        [0, 2**2 + 3**2, 0, "2.1"],
        [2**2 + 3**2, 0, 0, ""],
    ]
    (line,) = model.explain(later[:1]).to_dict("records")
    assert line["pattern"] == "p is 'a' and q is 'a'" and line["behind"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("granularity", "top"), [(2, "x0 > 49"), (4, "x0 > 74"), (None, "x0 > 79")]
)
def test_the_granularity_sets_the_bins(granularity, top):
    values = np.arange(100)[:, None]
    model = fifa.TransparentClassifier(granularity).fit(values, values[:, 0] >= 50)
    assert model.explain([[500]])["pattern"].tolist() == [top]


def test_the_breast_cancer_recall_is_the_papers(shared_data):
    file = shared_data / "raw" / "breast_cancer.csv"
    for split, missed in {"1:9": [], "2:8": [223], "3:7": [223]}.items():
        patterns = fifa.find_patterns(file, granularity="values", split=split)
        assert (patterns.errors().query("cause == '2.1'").index + 1).tolist() == missed
    assert (patterns.splits()["recall"] == 1).sum() == 7
    # Its one worked example: at 2:8, row 627 holds three pure positive patterns, and scores 16.
    held = fifa.find_patterns(file, granularity="values", split="2:8").explain(626)
    assert held.query("`class` == '4'")["score"].agg(["size", "sum"]).tolist() == [3, 16]


@pytest.fixture(scope="module")
def mistaken():
    """A classifier is wrong on every night shift of grade A1, and on 2% of the other rows."""
    table = tables.inputs(1_200)
    rate = np.where((table["grade"] == "A1") & table["night"], 1, 0.02)
    return fifa.analyze(tables.with_mistakes(table, rate, ("x", "y", "z")))


def test_a_groups_pure_pattern_is_its_fault_and_holds_on_held_out_rows(mistaken):
    patterns, table = mistaken.patterns("errors"), mistaken.dataset.frame.table
    fault = table.query("grade == 'A1' and night").index
    line = patterns.strongest(mistaken.groups[0]).iloc[0]
    assert (line["pattern"], line["verdict"]) == ("grade is 'A1' and night is 'True'", "holds")
    assert line["tested_rows"] == line["tested_alike"] == fault.isin(mistaken.held_out).sum()
    behind = patterns.explain(fault[0])["behind"].explode()
    assert (
        set(fault) - set(mistaken.held_out) <= set(behind)
        and not behind.isin(mistaken.held_out).any()
    )


def test_patterns_of_noise_do_not_hold():
    patterns = fifa.analyze(tables.with_mistakes(tables.inputs(1_200), 0.2)).patterns("errors")
    assert "holds" not in set(patterns.strongest()["verdict"])
    assert "little better than guessing" in patterns.statement


def test_one_class_is_set_against_the_rest_over_sequential_splits(mistaken):
    patterns = mistaken.patterns(positive="X", split="3:7")
    scores, line = patterns.scores(), patterns.splits().set_index("split").loc["3:7"]
    assert scores.index.tolist() == list(range(360, 1_200)) and set(scores["truth"]) == {
        "x",
        "not x",
    }
    wanted = metrics.precision_recall_fscore_support(
        scores["truth"], scores["called"], labels=["x"]
    )
    assert [line["precision"], line["recall"]] == pytest.approx([wanted[0][0], wanted[1][0]])
    assert ((scores["cause"] != "") == (scores["truth"] != scores["called"])).all()


def test_a_class_missing_from_the_training_part_is_told(mistaken):
    table = mistaken.dataset.frame.table.drop(columns="prediction").sort_values("truth")
    splits = fifa.find_patterns(table, positive="z").splits()
    assert splits["remark"][0] == "No training row is 'z'." and splits["recall"][:6].isna().all()
    with pytest.raises(InputError, match=r"No training row is 'z'\. Choose another split"):
        fifa.find_patterns(table, positive="z", split="1:9")


def test_beyond_the_limit_a_sample_keeps_the_rare_class_and_says_so():
    table = tables.inputs(9_000).assign(truth=lambda t: t["a"] > 2)
    patterns = fifa.find_patterns(table[["a", "grade", "truth"]], granularity=50)
    training = patterns.evaluation.model.training
    assert "2,000 of 6,750 training rows were sampled" in str(patterns.sections()[0].blocks[-2])
    tested = patterns.scores().index
    taught = table["truth"].iloc[np.append(training.rows, training.dropped)]
    assert taught.sum() == table["truth"].drop(tested).sum()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"positive": "w"}, "No row has the class 'w'"),
        ({"granularity": 1}, "Bins must be"),
        ({"split": "5:6"}, "split must be"),
        ({"target": "errors", "positive": "x"}, "Give no class"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(mistaken, settings, message):
    with pytest.raises(InputError, match=message):
        mistaken.patterns(**settings)


def test_the_rare_class_is_positive_however_few_its_rows():
    table = tables.inputs(200).assign(label=lambda t: np.where(t.index % 25, "ok", "scrap"))
    assert fifa.find_patterns(table).positive == "scrap"


def test_a_regression_has_patterns_of_its_largest_errors_alone(analysis):
    assert "a > " in analysis.patterns("errors").strongest()["pattern"][0]
    with pytest.raises(InputError, match="no classes"):
        analysis.patterns()


def test_no_pattern_holds_where_the_class_and_the_inputs_only_wander_side_by_side():
    def verdicts(seed):
        *inputs, cause = (tables.noise(1_200, 10 * seed + n, memory=0.98) for n in range(4))
        table = pd.DataFrame(dict(zip("abc", inputs, strict=True))).assign(truth=cause > 0.5)
        return fifa.find_patterns(table, split="5:5").strongest()["verdict"]

    assert sum((verdicts(seed) == "holds").any() for seed in range(6)) <= 1
