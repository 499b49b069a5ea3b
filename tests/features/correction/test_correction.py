import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fifa_dash as fifa
from fifa_dash import InputError
from tests import tables

NEW, NEW_FAULT = tables.faulty(seed=1)
INPUTS = NEW.drop(columns="truth")


def timed(table):
    return table.assign(time=pd.date_range("2025-01-01", periods=len(table), freq="h"))


def line_of(correction, name):
    return correction.gains().set_index("name").loc[name]


@pytest.fixture
def correction(analysis):
    return analysis.correction().copy()


def test_a_planted_offset_is_taken_out_and_other_rows_are_left_alone(analysis, correction):
    change = correction.predict(INPUTS) - NEW["prediction"]
    inside = analysis.groups[0].contains(INPUTS)
    assert change[NEW_FAULT].mean() == pytest.approx(-6, abs=0.3) and not change[~inside].any()
    error = NEW["prediction"] - NEW["truth"]
    real = error.abs() - (error + change).abs()
    overall = line_of(correction, "Overall")
    assert 0 < overall["low"] < real.mean() < overall["high"]


def test_the_bias_is_a_term_of_its_own_and_a_slope_is_learnt_inside_the_group():
    def made(seed):
        table = tables.inputs(seed=seed)
        fault = (table["a"] > 1) * (8 + 2 * table["c"])
        return tables.with_error(table, tables.noise(3_000, seed) / 2 + 1.5 + fault), fault

    new, fault = made(1)
    lines = fifa.analyze(made(0)[0]).correction().explain(new)
    assert lines["bias_change"].unique() == pytest.approx(-1.5, abs=0.1)
    assert (lines["group_change"] + fault).abs()[fault != 0].median() < 0.4
    assert ((lines["group"] != "") == (fault != 0)).mean() > 0.98
    total = lines[["prediction", "bias_change", "group_change"]].sum(axis=1)
    np.testing.assert_allclose(total, lines["corrected"])


def assert_fitted_alike(one, other, rows=slice(None)):
    """The scoring rows set the switches, so only the rows that both change are compared."""
    before = one.outcome.prediction[rows]
    ours, theirs = (each.outcomes()["Corrected"].prediction[rows] for each in (one, other))
    changed = (ours != before) & (theirs != before)
    assert changed.sum() > 20
    np.testing.assert_allclose(ours[changed], theirs[changed])


@pytest.mark.parametrize("layer", ["local", "paper"])
def test_no_model_behind_the_gain_was_fitted_on_the_scoring_rows(layer):
    table = timed(tables.faulty()[0]).sample(frac=1, random_state=0)
    is_late = (table["time"] > table["time"].quantile(0.75)).to_numpy()
    spoilt = table.assign(truth=table["truth"] - is_late * (table["a"] > 1.2))
    one, other = (fifa.analyze(each).correction(layer) for each in (table, spoilt))
    assert one.scoring_rows.tolist() == np.flatnonzero(is_late).tolist()
    assert_fitted_alike(one, other)
    for name in ("Constant offset", "Global model"):
        predictions = (each.outcomes()[name].prediction for each in (one, other))
        np.testing.assert_array_equal(*predictions)


def test_components_are_found_without_the_scoring_rows_too():
    table = timed(tables.faulty(1_200)[0])
    vectors = np.random.default_rng(0).normal(size=(1_200, 150)) + table[["a"]].to_numpy()
    spoilt = vectors.copy()
    spoilt[-100:, :50] *= 1.5
    one, other = (
        fifa.analyze(table[["truth", "prediction", "time"]], embeddings=each).correction()
        for each in (vectors, spoilt)
    )
    assert_fitted_alike(one, other, slice(200))


def test_a_fault_that_has_ended_is_left_out():
    table = tables.inputs()
    error = tables.noise(3_000) + 6 * (table["a"] > 1) * (table.index < 2_200)
    correction = fifa.analyze(timed(tables.with_error(table, error))).correction()
    line = line_of(correction, "Group 1")
    assert not line["on"] and line["high"] < 0 and "does not help" in line["reason"]
    assert line_of(correction, "Overall")["gain"] == 0
    assert correction.statement.startswith("No part is switched on")
    np.testing.assert_array_equal(correction.predict(INPUTS), NEW["prediction"])


def test_without_a_time_the_last_rows_score_only_if_errors_are_autocorrelated():
    def scoring(memory):
        table = tables.with_error(tables.inputs(), tables.noise(3_000, memory=memory))
        return fifa.analyze(table).correction().scoring_rows

    assert scoring(0.9).tolist() == list(range(2_250, 3_000)) and scoring(0)[0] < 100


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [30, 400, 2_000])
def test_on_pure_noise_nothing_changes(rows, seed):
    table = tables.inputs(rows, seed)
    amounts = tables.with_error(table, tables.noise(rows, seed, memory=0.6 * (seed % 2)))
    table = amounts if seed < 3 else tables.with_mistakes(table, 0.2)
    corrected = fifa.analyze(table).correction().predict(table)
    assert corrected.tolist() == table["prediction"].tolist()


def test_the_measures_are_those_of_the_scoring_rows(table, correction):
    rows, measures = table.iloc[correction.scoring_rows], correction.measures()
    others = table.drop(index=rows.index)
    offset = rows["prediction"] - (others["prediction"] - others["truth"]).mean()
    for name, predicted in {"Before": rows["prediction"], "Constant offset": offset}.items():
        error = predicted - rows["truth"]
        expected = [
            metrics.r2_score(rows["truth"], predicted),
            metrics.root_mean_squared_error(rows["truth"], predicted),
            *(error.abs().mean(), error.mean(), error.std(ddof=0), error.min(), error.max()),
        ]
        assert measures[name].tolist() == pytest.approx(expected)


def test_it_says_when_a_baseline_wins(correction):
    table = tables.inputs()
    smooth = tables.with_error(table, tables.noise(3_000) / 4 + 3 * np.sin(2 * table["c"]))
    assert "One global model does better" in fifa.analyze(smooth).correction().statement
    assert "better" not in correction.statement


def test_a_switch_changes_the_predictions_and_the_figures(correction):
    correction.switch("group 1", False)
    np.testing.assert_array_equal(correction.predict(INPUTS), NEW["prediction"])
    assert line_of(correction, "Overall")["gain"] == 0 < line_of(correction, "Group 1")["low"]
    correction.switch(1, True)
    assert correction.on == ["Group 1"] and "too high" not in correction.statement
    with pytest.raises(InputError, match="'Overall bias' and 'Group 1'"):
        correction.switch("Group 9", True)


def test_hand_picked_groups_get_a_line_and_must_earn_their_place():
    table = tables.inputs()
    mild = (table["grade"] == "A1").to_numpy()
    # A bias that the loss does not show: its rows scatter less than the others.
    error = np.where(mild, 0.7 + tables.noise(3_000) / 20, tables.noise(3_000))
    analysis = fifa.analyze(tables.with_error(table, error))
    analysis.my_groups.add("A1", analysis.select(mild))
    analysis.my_groups.add("Overall bias", analysis.where(("b", ">", 1), ("grade", "is", "B1")))
    correction = analysis.correction()
    assert correction.on == ["A1"] and "Overall bias (yours)" in set(correction.gains()["name"])
    correction.switch("A1", False)
    analysis.my_groups.delete("Overall bias")
    assert analysis.correction() is not correction and analysis.correction().on == []


def test_new_tables_may_have_gaps_unseen_categories_and_other_spellings(correction):
    expected = correction.predict(INPUTS)
    odd = INPUTS.assign(grade="Z9", d=np.nan, c=1e12).rename(columns=str.upper).iloc[::-1]
    odd.loc[0, "PREDICTION"] = np.nan
    lines = correction.explain(odd)
    assert np.isnan(lines["corrected"][0]) and lines.index.equals(odd.index)
    np.testing.assert_allclose(lines["corrected"].sort_index()[1:], expected[1:], atol=1)
    assert correction.predict(INPUTS[5:6]) == pytest.approx(expected[5])
    assert len(correction.predict(INPUTS[:0])) == 0


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (INPUTS.drop(columns="a"), "no column 'a'"),
        (INPUTS.drop(columns="prediction"), "no column 'prediction'"),
        (INPUTS.drop(columns=["b", "grade"]), "no column 'b' or 'grade'"),
        (INPUTS.assign(a=INPUTS["grade"]), "'a' held numbers"),
    ],
)
def test_a_missing_column_is_named(correction, new, message):
    with pytest.raises(InputError, match=message):
        correction.predict(new)


def mistaken(seed, classes=("x", "y", "z")):
    table = tables.inputs(2_000, seed)
    return tables.with_mistakes(table, 0.02 + 0.93 * (table["a"] > 0.8), classes, seed)


@pytest.mark.parametrize("classes", [("x", "y", "z"), (False, True), (3, 5, 7)], ids=str)
def test_a_classifier_is_corrected_in_its_own_labels(classes):
    correction, new = fifa.analyze(mistaken(0, classes)).correction(), mistaken(1, classes)
    corrected = correction.predict(new.drop(columns="truth"))
    assert (
        (corrected == new["truth"]).mean() > 0.95 > 0.8 > (new["prediction"] == new["truth"]).mean()
    )
    assert corrected.dtype == new["prediction"].to_numpy().dtype
    counts = correction.confusion().query("truth == prediction")[["before", "after"]].sum()
    accuracy = correction.measures().loc["accuracy", ["Before", "Corrected"]]
    assert (counts / len(correction.scoring_rows)).tolist() == pytest.approx(accuracy.tolist())


def test_a_class_that_the_analysis_never_saw_stays():
    new = mistaken(1).assign(prediction="w")
    assert set(fifa.analyze(mistaken(0)).correction().predict(new)) == {"w"}


def test_probabilities_come_as_they_did_for_the_analysis():
    table, new = mistaken(0, (0, 1)), mistaken(1, (0, 1))
    given, others = (0.1 + 0.8 * np.eye(2)[each["prediction"]] for each in (table, new))
    correction = fifa.analyze(table, probabilities=given).correction()
    assert (correction.predict(new, probabilities=others) == new["truth"]).mean() > 0.95
    with pytest.raises(InputError, match="Give probabilities="):
        correction.predict(new)
    correction = fifa.analyze(table.assign(prediction=given[:, 1])).correction()
    assert (correction.predict(new.assign(prediction=others[:, 1])) == new["truth"]).mean() > 0.95


def test_two_files_end_to_end_are_not_taken_for_autocorrelation():
    table = tables.inputs().sort_values("night", ignore_index=True)
    table = tables.with_error(table, tables.noise(3_000) + 6 * table["night"])
    overall = line_of(fifa.analyze(table).correction(), "Overall")
    assert overall["high"] - overall["low"] < overall["gain"] / 2


def last_quarter_corrected(table):
    first, last = table[: len(table) * 3 // 4], table[len(table) * 3 // 4 :]
    corrected = fifa.analyze(first).correction().predict(last.drop(columns="truth"))
    return last.assign(corrected=corrected)


def test_the_bikes_reach_their_target(shared_data):
    last = last_quarter_corrected(fifa.read_table(shared_data / "predictions/bike_rentals.csv"))
    assert metrics.r2_score(last["truth"], last["corrected"]) >= 0.83


def test_on_the_turbine_a_defect_is_mended_and_the_other_rows_are_not_harmed(shared_data):
    """Its own errors wander, so that a global model of them does harm."""
    table = fifa.read_table(shared_data / "predictions/gas_turbine_nox.csv")
    offset = 40.0 * (table["AH"] > table["AH"].quantile(0.85))
    last = last_quarter_corrected(table.assign(prediction=table["prediction"] + offset))
    is_hit = offset[last.index] > 0
    before, after = ((last[each] - last["truth"]).abs() for each in ("prediction", "corrected"))
    assert after[is_hit].mean() < before[is_hit].mean() / 2
    assert after[~is_hit].mean() < 1.02 * before[~is_hit].mean()


def test_rows_of_a_kind_that_was_left_out_are_not_corrected(table):
    left_out = [("grade", "is", "A1"), ("truth", "<", 80)]
    corrected = fifa.analyze(table, leave_out=left_out).correction().predict(NEW.assign(truth=0))
    changed = NEW["grade"][corrected != NEW["prediction"]]
    assert set(changed) == {"A2", "B1", "B2"}


def test_the_figures_are_of_just_what_is_on():
    table = tables.inputs()
    ended = 6 * (table["b"] > 1.2) * (table.index < 2_200)
    error = tables.noise(3_000) + 6 * (table["a"] > 1.2) - ended * (table["a"] <= 1.2)
    correction = fifa.analyze(timed(tables.with_error(table, error))).correction()
    (lasting,) = correction.on
    rows = tables.with_error(table, error).iloc[correction.scoring_rows]
    before, after = (
        metrics.mean_absolute_error(rows["truth"], each)
        for each in (rows["prediction"], correction.predict(rows))
    )
    assert line_of(correction, "Overall")["gain"] == pytest.approx(before - after, rel=0.05)
    measured = correction.measures().loc["mean absolute error", "Corrected"]
    assert measured == pytest.approx(after, rel=0.05)
    correction.switch(lasting, False)
    assert line_of(correction, "Overall")["gain"] == 0
    with pytest.raises(InputError, match="True or False"):
        correction.switch(lasting, "off")


@pytest.mark.parametrize("seed", range(4))
def test_a_fault_that_is_new_in_the_scoring_rows_is_not_corrected_untested(seed):
    table = tables.inputs(seed=seed)
    error = tables.noise(3_000, seed) + 9 * (table["a"] > 0.8) * (table.index >= 2_250)
    assert fifa.analyze(timed(tables.with_error(table, error))).correction().on == []


def test_a_switch_follows_its_rows_through_names_and_graphs(analysis):
    analysis = analysis.copy()
    analysis.my_groups.add("Found", analysis.groups[0])
    analysis.my_groups.add("Night", analysis.where(("night", "is", True)))
    analysis.correction().switch("found", False)
    analysis.correction().switch("Night", True)
    analysis.my_groups.rename("Night", "Dark")
    assert analysis.correction().on == ["Dark"]
    assert analysis.rebuild(recipe="paper").rebuild(recipe="guided").correction().on == ["Dark"]


def test_what_cannot_be_used_is_noted_and_percentages_are_refused(correction):
    notes = correction.explain(INPUTS.assign(c=np.nan, grade="Z9")).attrs["notes"]
    assert "'c' has no value" in notes[0] and "never saw: 'Z9'" in notes[1]
    assert correction.explain(INPUTS).attrs["notes"] == []
    thousands = correction.explain(INPUTS.assign(prediction=INPUTS["prediction"] / 1_000))
    assert "Check its unit" in thousands.attrs["notes"][0]
    table = mistaken(0, (0, 1))
    binary = fifa.analyze(table.assign(prediction=0.1 + 0.8 * table["prediction"])).correction()
    with pytest.raises(InputError, match="from 0 to 1"):
        binary.predict(table.assign(prediction=10 + 80 * table["prediction"]))


def test_the_score_is_that_of_a_correction_made_from_the_earlier_rows_alone():
    table = tables.inputs()
    error = tables.noise(3_000, memory=0.5) + 1 + 6 * (table["a"] > 1.2) - 5 * (table["b"] > 1.5)
    table = timed(tables.with_error(table, error))
    scored = fifa.analyze(table).correction().outcomes()["Corrected"].prediction
    alone = fifa.analyze(table[:2_250]).correction()
    assert len(alone.on) > 1
    # Rows at the very edge of a group may lie outside the region that all rows give.
    assert np.isclose(scored, alone.predict(table[2_250:])).mean() > 0.99
