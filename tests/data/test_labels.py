import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.data.variables import Variable, as_written
from tests import tables


@pytest.mark.parametrize(
    ("labels", "count"),
    [
        (["mW", "MW"], 2),
        (["mPa", "MPa", "kPa"], 3),
        (["Co", "CO", "Fe"], 3),
        (["a0Bx9", "A0bX9"], 2),
        (["North", "north", "NORTH ", "South"], 2),
        (["kWh", "KWH", "kwh"], 1),
        (["male", "Male", "female"], 2),
        (["y", "Y", "N"], 2),
        (["A4", "a4", "B2"], 2),
        (["a", "A", "b", "B"], 2),
    ],
)
def test_letter_case_separates_labels_only_where_it_has_a_meaning(labels, count):
    variable = Variable.of("x", column := pd.Series(labels * 10))
    assert len(variable.categories) == count == len(set(variable.encode(column)))


@pytest.mark.parametrize("classes", ["aAbB", ("Apple", "apple", "Pear", "pear")])
def test_classes_that_a_model_tells_apart_by_their_case_are_found_and_corrected(classes):
    table = tables.inputs(1_500)
    truth = pd.Series(np.random.default_rng(0).choice(list(classes), 1_500))
    swapped = truth.str[0].str.swapcase() + truth.str[1:]
    table = table.assign(truth=truth, prediction=truth.mask(fault := table["a"] > 1, swapped))
    analysis = fifa.analyze(table)
    assert tables.overlap(analysis.groups[0].rows, fault) > 0.95
    assert np.mean(analysis.correction().predict(table) == truth) > 0.98


def test_classes_in_careless_case_are_one():
    table = tables.with_mistakes(tables.inputs(1_000), 0.1)
    rng = np.random.default_rng(0)
    careless = {
        n: table[n].mask(rng.random(1_000) < 0.4, table[n].str.title())
        for n in ("truth", "prediction")
    }
    assert fifa.analyze(table.assign(**careless)).select(np.arange(1_000)).loss == pytest.approx(
        np.mean(table["truth"] != table["prediction"])
    )


def test_single_precision_is_read_as_its_shortest_decimal():
    rng = np.random.default_rng(0)
    values = (rng.integers(-99_999, 99_999, 2_000) * 10.0 ** rng.integers(-9, 6, 2_000)).astype("f")
    assert as_written(values).tolist() == [float(str(each)) for each in values]


def test_long_integers_that_repeat_are_told_apart():
    device = 1_800_000_000_000_000_000 + np.arange(3_000) * 7 % 5
    table = tables.inputs().assign(source=device)
    table = tables.with_error(table, tables.noise(3_000) + 5 * (device == device[1]))
    assert fifa.analyze(table).groups[0].rule == f"source is '{device[1]}'"
