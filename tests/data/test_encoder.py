"""Every new table gets the same checks, whatever it is given to."""

import numpy as np
import pytest

import fifa_dash as fifa
from tests import tables

TABLE, NEW = (tables.faulty(1_200, seed)[0] for seed in (0, 1))
INPUTS = ["a", "b", "c", "d", "grade", "night"]


@pytest.fixture(scope="module")
def uses():
    """Functions that return a feature's notes on a new table."""
    analysis = fifa.analyze(TABLE)
    updates = analysis.updates(batches=4, reference=range(600), period=100)
    labelled = tables.with_mistakes(TABLE, 0.03 + 0.7 * (TABLE["a"] > 0.8))
    indecision = fifa.analyze(labelled).indecision(groups="Group 1")
    return {
        "correction": lambda new: analysis.correction().explain(new).attrs["notes"],
        "update": lambda new: updates.predict(new).attrs["notes"],
        "indecision": lambda new: indecision.explain(new.assign(prediction="no")).attrs["notes"],
        "drift": lambda new: analysis.drift(new).notes,
    }


def with_cells(rows, columns, value):
    table = NEW.astype(dict.fromkeys(columns, object))
    table.loc[rows, columns] = value
    return table


@pytest.mark.parametrize("use", ["correction", "update", "indecision", "drift"])
@pytest.mark.parametrize(
    ("new", "note"),
    [
        (NEW.assign(a=NEW["a"] * 1_000), "Check its unit"),
        (NEW.assign(a=NEW["a"] / 100), "Check its unit"),
        (with_cells([3, 7], ["a"], "Bad"), "In 2 rows, 'a' has a value that counts as a gap"),
        (with_cells([3, 7], INPUTS, None), "In 2 rows, every input is empty"),
    ],
    ids=["larger", "smaller", "text", "empty"],
)
def test_units_text_cells_and_empty_rows_get_a_note(uses, use, new, note):
    assert note in " ".join(uses[use](new))
    assert note not in " ".join(uses[use](NEW))


def test_a_bare_array_comes_with_a_warning_of_another_unit(analysis):
    classifier = fifa.TransparentClassifier().fit(TABLE[INPUTS][:100], TABLE["b"][:100] > 0)
    new = NEW.assign(a=NEW["a"] * 1_000)
    for predict, table in ((analysis.correction().predict, new), (classifier.predict, new[INPUTS])):
        with pytest.warns(UserWarning, match="'a' is about"):
            predict(table)


def test_an_empty_row_is_neither_corrected_nor_predicted():
    analysis = fifa.analyze(TABLE.assign(truth=TABLE["truth"] - 2))
    new = with_cells([3], INPUTS, None)
    is_kept = analysis.correction().predict(new) == NEW["prediction"]
    predicted = analysis.updates(batches=4, reference=range(600), period=100).predict(new)
    assert np.flatnonzero(is_kept).tolist() == np.flatnonzero(predicted.isna()).tolist() == [3]


def test_a_bare_prediction_warns_of_a_column_that_has_only_text(analysis, table):
    correction = analysis.copy().correction()
    with pytest.warns(UserWarning, match="'a' held numbers, and here it has only text"):
        correction.predict(table.head(40).assign(a="offline"))
    with pytest.raises(fifa.InputError) as raised:
        correction.predict(table.drop(columns="a"))
    assert raised.value.column == "a"
