import numpy as np
import pytest

import fifa_dash as fifa
from fifa_dash.stats.regression import huber_line
from tests import tables


def with_truth(line, scale=1.0):
    table = tables.with_error(tables.inputs(), 0)
    truth = line(table["prediction"]) + tables.noise(3_000)
    return table.assign(truth=scale * truth, prediction=scale * table["prediction"])


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_a_wrong_factor_is_found_though_the_mean_error_is_nil(scale):
    bias = fifa.analyze(with_truth(lambda prediction: 1.3 * prediction - 30, scale)).bias
    assert bias.factor == pytest.approx(1.3, abs=0.01)
    assert bias.offset / scale == pytest.approx(-30, abs=1)


def test_a_mere_offset_has_a_factor_of_one():
    bias = fifa.analyze(with_truth(lambda prediction: prediction + 4)).bias
    assert (bias.factor, bias.offset) == (1, pytest.approx(4, abs=0.1))
    assert "too low" in str(bias) and "times" not in str(bias)


def test_a_fault_at_high_predictions_is_a_group_and_no_factor():
    assert fifa.analyze(tables.faulty()[0]).bias is None


def test_the_bikes_are_half_as_many_again_as_predicted(shared_data):
    analysis = fifa.analyze(shared_data / "predictions" / "bike_rentals.csv")
    assert analysis.bias.factor == pytest.approx(1.5, abs=0.1)
    assert analysis.statement.startswith("Overall bias: the truth is about 1.")


def test_placeholders_on_either_side_do_not_move_the_line():
    x = np.random.default_rng(0).normal(50, 5, 1_000)
    y = 2 * x + 3 + tables.noise(1_000)
    x[:10], y[10:30] = -9_999, 9_999
    slope, intercept = huber_line(x, y)
    assert slope == pytest.approx(2, abs=0.05) and 50 * slope + intercept == pytest.approx(
        103, abs=0.3
    )
