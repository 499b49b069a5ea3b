import numpy as np
import onnx
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.linear_model import RidgeClassifier

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data.networks.onnx_network import OnnxNetwork
from tests import pictures, tables

TABLE, IMAGES = pictures.marked()
SMUDGED = pictures.is_smudged(IMAGES)


def torch_model():
    torch = pytest.importorskip("torch")
    model = torch.nn.Sequential()
    model.add_module("sums", torch.nn.Conv2d(1, 3, pictures.SIDE))
    model.add_module("flat", torch.nn.Flatten())
    model.add_module("dropout", torch.nn.Dropout(0.5))
    model.add_module("hidden", torch.nn.ReLU(inplace=True))
    model.add_module("scores", torch.nn.Linear(3, 2, bias=False))
    weights = [pictures.AREAS[:, None], pictures.THRESHOLDS, pictures.SCORES.T]
    model.load_state_dict(dict(zip(model.state_dict(), map(torch.tensor, weights), strict=True)))
    return model


MODELS = {
    "function": lambda: pictures.layers,
    "onnx": pictures.onnx_model,
    "onnx of a fixed batch": lambda: pictures.onnx_model(batch=7),
    "torch": torch_model,
}


@pytest.fixture(scope="module", params=MODELS)
def analysis(request):
    return fifa.analyze(TABLE, images=IMAGES, model=MODELS[request.param]())


def share_within(saliency, area):
    """Occlusion blurs an edge by one pixel at this size."""
    near = np.any([np.roll(area, (a, b), (0, 1)) for a in (-1, 0, 1) for b in (-1, 0, 1)], axis=0)
    return saliency.mean[near].sum() / saliency.mean.sum()


def test_the_last_hidden_layer_serves_as_embeddings(analysis):
    expected = pictures.layers(IMAGES)["hidden"]
    np.testing.assert_allclose(analysis.dataset.frame.embeddings.values, expected, atol=1e-4)
    assert not analysis.questions, "activations are known before the outcome"
    wrong = (TABLE["truth"] != TABLE["prediction"]).to_numpy()
    assert tables.overlap(analysis.groups[0].rows, wrong) > 0.95


def test_ks_finds_the_neuron_of_the_smudge(analysis):
    lines, hidden = analysis.select(SMUDGED).neurons(), pictures.layers(IMAGES)["hidden"]
    assert (lines["neuron"][0], lines["direction"][0]) == (2, "higher")
    for line in lines.itertuples():
        here, rest = hidden[SMUDGED, line.neuron], hidden[~SMUDGED, line.neuron]
        assert line.statistic == pytest.approx(ks_2samp(here, rest).statistic, abs=0.01)
        assert (line.silent, line.other_silent) == ((here == 0).mean(), (rest == 0).mean())


def test_a_neuron_s_map_lies_on_what_it_sums_and_is_blank_where_it_is_silent(analysis):
    maps = analysis.select(SMUDGED).neuron_saliency(neurons=[0, 1, 2], most=1_000)
    left = (TABLE["truth"][SMUDGED] == "left").mean()
    assert [each.blank for each in maps] == pytest.approx([1 - left, left, 0])
    for each, area in zip(maps, pictures.AREAS, strict=True):
        assert share_within(each, area) == pytest.approx(1)
        assert each.rows.tolist() == np.flatnonzero(SMUDGED).tolist() and not each.caution


def test_a_class_s_map_shows_the_smudge_although_the_outputs_are_in_another_order(analysis):
    left, right = analysis.groups[0].class_saliency()
    assert (left.name, right.name) == ("Class 'left'", "Class 'right'")
    assert share_within(left, pictures.AREAS[2]) == pytest.approx(1)
    assert share_within(right, pictures.AREAS[1]) == pytest.approx(1)


def test_gradients_are_the_weights_and_the_module_is_left_as_it_was():
    model = torch_model().train()
    analysis = fifa.analyze(TABLE, images=IMAGES, model=model, layers="hidden")
    (saliency,) = analysis.select(SMUDGED).neuron_saliency(neurons=2)
    assert saliency.method == "gradients"
    np.testing.assert_array_equal(saliency.mean, pictures.AREAS[2])
    assert all(each.training and not each._forward_hooks for each in model.modules())
    assert all(weight.grad is None for weight in model.parameters())
    sums = fifa.activations(model, IMAGES, "flat")["flat"]
    assert sums.min() < 0, "the layer after it works in place"


def test_neurons_can_be_compared_with_a_chosen_group(analysis):
    left, right = (
        analysis.select(SMUDGED & (TABLE["truth"] == side)) for side in ("left", "right")
    )
    lines = left.neurons(other=right).set_index("neuron")
    assert lines["direction"][[0, 1]].tolist() == ["higher", "lower"]
    assert lines["statistic"][0] == 1 and lines["statistic"][2] < 0.3


def test_a_function_that_gives_labels_shows_where_the_answer_changes():
    def predict(images):
        return np.where(images[:, 0:2, 0:4].min(axis=(1, 2)) > 100, "left", "right")

    analysis = fifa.analyze(TABLE.assign(prediction=predict(IMAGES)), images=IMAGES, model=predict)
    (saliency,) = analysis.select(SMUDGED).class_saliency("left")
    assert share_within(saliency, pictures.AREAS[2]) == pytest.approx(1)


def test_a_regression_has_the_saliency_of_its_output():
    def predict(images):
        return images[:, *pictures.LEFT].mean(axis=(1, 2))

    table = TABLE.assign(prediction=predict(IMAGES), truth=predict(IMAGES) + 9 * SMUDGED)
    (saliency,) = fifa.analyze(table, images=IMAGES, model=predict).groups[0].class_saliency()
    assert share_within(saliency, pictures.AREAS[0]) == pytest.approx(1) and not saliency.caution


def test_maps_that_the_user_brings_go_with_their_rows():
    maps = -np.ones((len(TABLE), 7, 7)) * (TABLE["truth"] == "left").to_numpy()[:, None, None]
    group = fifa.analyze(TABLE, images=IMAGES, saliency={"cam": maps}).select(SMUDGED)
    (saliency,) = group.own_saliency()
    assert saliency.blank == pytest.approx((TABLE["truth"][SMUDGED] == "right").mean())
    assert saliency.name == "cam" and saliency.maps.max() == 1 and saliency.plot().width > 0


def test_a_model_that_did_not_make_the_predictions_is_called_out():
    table = TABLE.assign(prediction=np.roll(TABLE["prediction"], 1))
    group = fifa.analyze(table, images=IMAGES, model=pictures.layers).select(SMUDGED)
    assert "may not be the model" in (caution := group.class_saliency()[0].caution)
    assert caution in group.shared.context.dataset.notes


def test_embeddings_have_saliency_only_if_they_are_the_model_s():
    hidden = pictures.layers(IMAGES)["hidden"]
    own, other = (
        fifa.analyze(TABLE, images=IMAGES, embeddings=each, model=pictures.layers).select(SMUDGED)
        for each in (hidden, hidden[:, ::-1])
    )
    assert own.neuron_saliency()[0].name == "Neuron 2"
    with pytest.raises(InputError, match="not the model's activations"):
        other.neuron_saliency()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": pictures.onnx_model(), "layers": "dense"}, "no layer 'dense'.*'hidden'"),
        ({"model": lambda images: images.nope}, "failed on images of shape"),
        ({"model": lambda images: {"hidden": np.zeros(1)}}, "one result per image"),
        ({"model": 3}, "PyTorch module"),
        ({"model": "absent.onnx"}, "no model at"),
        ({"model": __file__}, "cannot be read as an ONNX model"),
        ({"layers": "hidden"}, "Give model="),
        ({"saliency": np.zeros((3, 4, 4))}, "one row for each"),
    ],
)
def test_a_model_that_cannot_serve_is_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        fifa.analyze(TABLE, images=IMAGES, **options)


def test_a_stored_model_cannot_read_other_files(tmp_path):
    model = pictures.onnx_graph()
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(InputError, match="refers to other files"):
        fifa.activations(OnnxNetwork((tmp_path / "m.onnx").read_bytes()), IMAGES)
    assert fifa.activations(tmp_path / "m.onnx", IMAGES)["hidden"].shape == (len(IMAGES), 3)


def test_a_function_is_not_saved_and_can_be_given_again(tmp_path):
    fifa.analyze(TABLE, images=IMAGES, model=pictures.layers).save(tmp_path / "run.fifa")
    with pytest.raises(InputError, match="needs the model"):
        fifa.load(tmp_path / "run.fifa").groups[0].class_saliency()
    assert fifa.load(tmp_path / "run.fifa", model=pictures.layers).groups[0].neuron_saliency()


def test_a_dense_module_with_a_functional_relu_has_silent_neurons():
    torch = pytest.importorskip("torch")

    class Dense(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.last, self.first = torch.nn.Linear(3, 2), torch.nn.Linear(pictures.SIDE**2, 3)
            self.first.weight.data = torch.tensor(pictures.AREAS.reshape(3, -1))
            self.first.bias.data = torch.tensor(pictures.THRESHOLDS)

        def forward(self, images):
            return self.last(torch.relu(self.first(images.flatten(1))))

    layers = fifa.activations(Dense(), IMAGES.astype(int))
    np.testing.assert_allclose(layers["before last"], pictures.layers(IMAGES)["hidden"], atol=1e-4)


def test_a_scikit_learn_classifier_gets_its_pixels_by_name():
    pixels = pd.DataFrame(IMAGES.reshape(len(IMAGES), -1)).add_prefix("pixel")
    model = RidgeClassifier(alpha=1e6).fit(pixels, SMUDGED)
    table = pixels.assign(truth=TABLE["truth"] == "left", prediction=model.predict(pixels))
    (saliency,) = fifa.analyze(table, model=model).select(SMUDGED).class_saliency(True)
    assert share_within(saliency, pictures.AREAS[2]) > 0.9 and not saliency.caution


def test_named_groups_follow_the_same_model_and_not_one_with_other_neurons():
    def retrained(images):
        layers = pictures.layers(images)
        return layers | {"hidden": layers["hidden"][:, ::-1]}

    earlier = fifa.analyze(TABLE, images=IMAGES, model=pictures.layers)
    (table, images) = pictures.marked(seed=1)
    earlier.my_groups.add("Smudged", earlier.groups[0])
    same, other = (
        fifa.analyze(table, images=images, model=model, like=earlier).my_groups["Smudged"]
        for model in (pictures.onnx_model(), retrained)
    )
    assert same.loss > 0.95 and other.size == 0 and "other ones" in other.verdict.reason
    again = fifa.analyze(TABLE, images=IMAGES, model=retrained, like=earlier)
    assert again.my_groups["Smudged"].rows.tolist() == earlier.groups[0].rows.tolist()
