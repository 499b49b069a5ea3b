from itertools import combinations

import kmapper
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.preprocessing import RobustScaler, StandardScaler

import fifa_dash as fifa
from fifa_dash.data.loading import load_dataset
from fifa_dash.mapper.clustering import Bisector
from fifa_dash.mapper.graph import build_graph
from fifa_dash.stats.design import normalised_points
from tests import tables


def test_the_cover_widens_each_interval_by_half_the_overlap():
    # Worked from section 2.2: [0, 30] in three, p = 0.4, gives [0, 12], [8, 22] and [18, 30].
    lens = np.array([0, 7.9, 8.1, 11.9, 12.1, 17.9, 18.1, 21.9, 22.1, 30])
    cells = fifa.Cover(3, 0.4).transform(np.column_stack([np.arange(10), lens]))
    assert [cell[:, 0].tolist() for cell in cells] == [
        [0, 1, 2, 3],
        [2, 3, 4, 5, 6, 7],
        [6, 7, 8, 9],
    ]


def test_the_graph_equals_stock_kmappers_on_the_same_cells():
    points = np.random.default_rng(0).normal(size=(2_000, 3))
    lens = points[:, :2].clip(-1.5, 1.5)
    clusterer = KMeans(2, random_state=0)
    rows = np.arange(2_000)
    ours = build_graph(lens, points, fifa.Cover(4, 0.25), clusterer, rows >= 0, rows)
    stock = kmapper.KeplerMapper().map(lens, points, clusterer, kmapper.Cover(4, 0.25 / 1.25))
    assert sorted(map(list, ours.nodes)) == sorted(stock["nodes"].values())
    assert len(ours.edges) == sum(map(len, stock["links"].values()))


@given(
    rows=st.integers(8, 120),
    lenses=st.integers(1, 3),
    intervals=st.integers(1, 6),
    overlap=st.floats(0, 0.9),
    clusterer=st.sampled_from([Bisector(), DBSCAN(0.3), DBSCAN(1e-9)]),
    make_cover=st.sampled_from([fifa.Cover, kmapper.Cover]),
)
def test_every_row_is_in_a_node_and_edges_are_exactly_the_shared_rows(
    rows, lenses, intervals, overlap, clusterer, make_cover
):
    points = np.random.default_rng(rows).standard_t(2, size=(rows, 3)).round(1)
    positions = np.arange(rows)
    cover = make_cover(intervals, overlap)
    graph = build_graph(points[:, :lenses], points, cover, clusterer, positions % 4 > 0, positions)
    nodes = [set(node) for node in graph.nodes]
    assert set().union(*nodes) == set(positions)
    sharing = {(a, b) for a, b in combinations(range(len(nodes)), 2) if nodes[a] & nodes[b]}
    assert set(graph.edges) == sharing


@pytest.mark.parametrize(
    ("metric", "scaler"), [("iqr", RobustScaler), ("variance", StandardScaler)]
)
def test_metrics_agree_with_scikit_learns_scalers(table, metric, scaler):
    inputs = load_dataset(table.head(200), inputs=["a", "b", "c"]).inputs
    points = normalised_points(inputs, metric, np.ones(200, bool))
    np.testing.assert_allclose(pdist(points), pdist(scaler().fit_transform(inputs.values.T)), 1e-4)


def test_the_clusterer_parts_two_clouds_and_leaves_one_whole():
    cloud = np.random.default_rng(0).normal(size=(400, 20))
    assert len(set(Bisector().fit_predict(cloud))) == 1
    cloud[:150, 0] += 9
    labels = Bisector().fit_predict(cloud)
    assert {*labels[:150]} | {*labels[150:]} == {0, 1} and {*labels[:150]} != {*labels[150:]}


def test_the_papers_nodes_never_mix_true_classes():
    table = tables.with_mistakes(tables.inputs(), 0.2, classes=("x", "y", "z"))
    graph = fifa.analyze(table, recipe="paper", holdout=0).graph
    assert {table["truth"].iloc[node].nunique() for node in graph.nodes} == {1}


@pytest.mark.parametrize("recipe", ["guided", "paper"])
def test_held_out_errors_shape_neither_the_graph_nor_its_colours(table, recipe):
    analysis, changed = fifa.analyze(table, recipe=recipe), table.copy()
    changed.loc[analysis.held_out, "truth"] += tables.noise(len(analysis.held_out), seed=5)
    other = fifa.analyze(changed, recipe=recipe)
    assert list(map(list, other.graph.nodes)) == list(map(list, analysis.graph.nodes))
    colours = [each.graph.means(each.dataset.outcome.error) for each in (analysis, other)]
    np.testing.assert_array_equal(*colours)


def test_lenses_cover_and_clusterer_can_be_set(table):
    graph = fifa.analyze(
        table, recipe="paper", lenses=["grade"], cover=fifa.Cover(9), clusterer=KMeans(2), holdout=0
    ).graph
    grades = pd.Series(["+".join(set(table["grade"].iloc[node])) for node in graph.nodes])
    assert grades.value_counts().to_dict() == {"A1": 2, "A2": 2, "B1": 2, "B2": 2}


def test_laid_out_nodes_do_not_cover_one_another(analysis):
    layout = analysis.layout
    assert (
        pdist(layout.centres) > 0.95 * pdist(layout.radii[:, None], lambda a, b: a[0] + b[0])
    ).all()
    assert set(map(tuple, layout.edges.tolist())) <= set(analysis.graph.edges)
