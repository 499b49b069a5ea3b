import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

import fifa_dash as fifa
from fifa_dash.explain import tsne
from tests import tables


def test_clusters_stay_apart_and_rows_beyond_the_sample_join_their_own(monkeypatch):
    monkeypatch.setattr(tsne, "MOST_ROWS", 600)
    points, clusters = make_blobs(1_500, 120, centers=5, random_state=0)
    rows = tsne.fit_tsne(points, lambda stage: None)
    assert len(rows.sample) == 600
    classifier = KNeighborsClassifier().fit(rows.places[rows.sample], clusters[rows.sample])
    assert classifier.score(rows.places, clusters) == 1
    assert trustworthiness(points[rows.sample], rows.places[rows.sample]) > 0.9


def test_a_lasso_takes_the_rows_inside_even_if_it_laps_itself():
    places = np.random.default_rng(0).random((500, 2))
    ell = np.array([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)])
    for corners in (ell, np.concatenate([ell, ell])):
        inside = tsne.TsneMap(places, np.arange(500)).rows_within(corners)
        assert (inside == (places < 0.5).any(axis=1)).all()


@pytest.mark.parametrize("space", ["inputs", "embeddings", "graph"])
def test_thirty_rows_with_one_input_and_no_errors_are_mapped(space):
    table = tables.with_error(tables.inputs(30), 0)[["night", "truth", "prediction"]]
    places = fifa.analyze(table, embeddings=np.arange(30.0) % 7).tsne(space)
    assert len(places) == 30 and places[["x", "y"]].stack().between(0, 1).all()
