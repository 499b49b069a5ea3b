import pickle

import pytest

import fifa_dash as fifa
from fifa_dash.dashboard.client import error_message


def test_an_error_names_its_option_and_column_and_the_screen_names_the_control(tmp_path):
    (file := tmp_path / "days.csv").write_text("day,a\n01/02/2024,1\n03/04/2024,2\n")
    with pytest.raises(fifa.InputError, match="--dayfirst") as raised:
        fifa.read_table(file)
    # Dask's workers send their errors as pickles.
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.option, error.column, str(error)) == ("dayfirst", "day", str(raised.value))
    assert error_message(error) == (
        "In column 'day', '01/02/2024' could be day or month first. Choose the order of the dates."
    )


def test_a_column_that_is_named_like_a_remedy_is_shown_as_it_is(analysis):
    with pytest.raises(fifa.InputError) as raised:
        analysis.where(("Set decimal=x", ">", 1))
    assert "'Set decimal=x' for a condition" in error_message(raised.value)
    assert raised.value.column == "Set decimal=x"
