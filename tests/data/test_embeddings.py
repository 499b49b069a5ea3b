import numpy as np
import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data import embeddings
from tests import tables

DIRECTIONS = np.random.default_rng(0).normal(size=(2, 300))


def wide(seed):
    """Two inputs, spread over 300 noisy activations."""
    table, fault = tables.faulty(1_500, seed)
    noise = np.random.default_rng(seed).normal(size=(1_500, 300))
    return (
        table[["truth", "prediction"]],
        table[["a", "b"]].to_numpy() * [2, 1] @ DIRECTIONS + noise,
        fault,
    )


@pytest.fixture(scope="module")
def reduced():
    table, vectors, _ = wide(0)
    return fifa.analyze(table, embeddings={"first": vectors[:, :200], "last": vectors[:, 200:]})


def test_wide_embeddings_are_reduced_and_still_recognise_new_rows(reduced):
    (table, vectors, _), (new, others, fault) = wide(0), wide(1)
    group = reduced.groups[0]
    assert len(reduced.roles.inputs) == 128 and len(group.neurons("first")) == 200
    assert np.flatnonzero(group.contains(table, embeddings=vectors)).tolist() == group.rows.tolist()
    layers = {"last": others[:, 200:], "first": others[:, :200]}
    assert tables.overlap(np.flatnonzero(group.contains(new, embeddings=layers)), fault) > 0.85


def test_a_later_table_keeps_the_components_of_the_earlier_one(reduced):
    earlier, (new, others, fault) = reduced.copy(), wide(1)
    earlier.my_groups.add("High", earlier.groups[0])
    later = fifa.analyze(new, embeddings=others, like=earlier)
    expected = earlier.groups[0].contains(new, embeddings=others)
    assert later.my_groups["High"].rows.tolist() == np.flatnonzero(expected).tolist()
    assert tables.overlap(later.my_groups["High"].rows, fault) > 0.85


def test_gaps_and_dead_neurons_do_no_harm_and_the_array_is_not_changed():
    table, vectors, fault = wide(0)
    vectors[::7, 3], vectors[5, 4], vectors[:, 5], vectors[:, 6] = np.nan, np.inf, 0, np.nan
    given = vectors.astype(np.float32)
    group = fifa.analyze(table, embeddings=given).groups[0]
    assert tables.overlap(group.rows, fault) > 0.85 and group.neurons()["statistic"].notna().all()
    np.testing.assert_array_equal(given, vectors.astype(np.float32))


def test_other_embeddings_than_the_analysis_had_are_refused(reduced):
    table, vectors, _ = wide(1)
    with pytest.raises(InputError, match="Give embeddings="):
        reduced.groups[0].contains(table)
    with pytest.raises(InputError, match=r"200 values in 'first'.*299 values"):
        reduced.groups[0].contains(table, embeddings=vectors[:, 1:])


def test_components_are_found_on_rows_of_every_kind(monkeypatch):
    monkeypatch.setattr(embeddings, "FITTED_ROWS", 500)
    vectors = np.random.default_rng(0).normal(size=(1_000, 300))
    vectors[1::2] += 3
    reduced = embeddings.Embeddings.of({"layer": vectors}, "given")
    first = reduced.projection.columns(reduced.values)["embedding_pc1"]
    assert abs(first[::2].mean() - first[1::2].mean()) > 10 * first[::2].std()
