import json
import pickle
import pickletools
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import MLPRegressor

import fifa_dash as fifa
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.features.update.cleaned import CleanedModel
from fifa_dash.features.update.models import Model
from fifa_dash.storage.conversions import from_record, to_record
from fifa_dash.storage.pickles import pickle_updated_models_as_records
from fifa_dash.storage.records import VERSION
from tests.storage.pickles_and_backups import new_rows, outputs

HERE = Path(__file__).parent
NAMES = list(json.loads((HERE / "pickles-v3" / "expected.json").read_text()))


def loaded(name, version=3):
    with (HERE / f"pickles-v{version}" / name).open("rb") as stream:
        return (joblib if name.endswith(".joblib") else pickle).load(stream)


def globals_in(value):
    # Protocol 3 spells out each module and name in one instruction.
    instructions = pickletools.genops(pickle.dumps(value, protocol=3))
    return {name.replace(" ", ".") for code, name, _ in instructions if code.name == "GLOBAL"}


@pytest.mark.parametrize("version", range(3, VERSION + 1))
@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_of_every_format_version_predicts_as_it_did(name, version):
    folder = HERE / f"pickles-v{version}"
    expected = json.loads((folder / "expected.json").read_text())[name]
    found = outputs(loaded(name, version), new_rows(folder))
    if name in ("regressor.pickle", "paper.pickle"):
        np.testing.assert_allclose(found.pop("predictions"), expected.pop("predictions"), 1e-12)
    assert found == expected


@pytest.mark.parametrize("name", NAMES)
def test_a_new_pickle_names_only_the_public_class(name):
    estimator = loaded(name, VERSION)
    public = type(estimator)
    ours = {each for each in globals_in(estimator) if each.startswith("fifa_dash")}
    assert ours == {f"{public.__module__}.{public.__name__}"}
    assert getattr(fifa, public.__name__) is public


def test_a_wrapped_correction_is_the_model_and_a_record_of_built_in_types():
    estimator = loaded("regressor.pickle")
    state = estimator.__getstate__()
    assert state.keys() == {*estimator.get_params(deep=False), "estimator_", "record"}
    assert state["record"]["version"] == VERSION and not globals_in(state["record"])
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(estimator)).gains_, estimator.gains_)


def test_a_pickle_of_a_newer_format_asks_for_an_upgrade():
    estimator = loaded("regressor.pickle")
    (state := estimator.__getstate__())["record"]["version"] += 1
    with pytest.raises(fifa.InputError, match=r"newer FiFa Dash.*Upgrade"):
        estimator.__setstate__(state)


def test_a_cleaned_model_names_only_its_loader():
    network = MLPRegressor(random_state=0).partial_fit([[0.0], [1.0]], [0, 1])
    model = Model(network, (Variable("a"),), Variable("truth"))
    pickle_updated_models_as_records()
    cleaned = CleanedModel(model, Encoder(Setup.of(gaps=[-200])))
    ours = {each for each in globals_in(cleaned) if each.startswith("fifa_dash")}
    assert ours == {"fifa_dash.storage.pickles.load_cleaned_model"}
    predictions = pickle.loads(pickle.dumps(cleaned)).predict(pd.DataFrame({"a": [1, -200]}))
    np.testing.assert_allclose(predictions, [*network.predict([[1.0]]), np.nan])


def test_an_encoder_keeps_its_network_and_its_components():
    correction = fifa.load(HERE / "images-v4.fifa").correction()
    encoder, pixels = correction.corrector.encoder, correction.dataset.frame.images.pixels[:5]
    needed = [Variable(name) for name in encoder.projection.names]
    one, other = (
        each.take(pd.DataFrame({"n": range(5)}), needed, images=pixels).table
        for each in (encoder, from_record(pickle.loads(pickle.dumps(to_record(encoder)))))
    )
    pd.testing.assert_frame_equal(one, other)
