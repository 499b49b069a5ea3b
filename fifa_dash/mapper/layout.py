"""Lay a graph out on a plane by stress majorisation, and push overlapping nodes apart."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash.mapper.graph import Graph

MOST_NODES = 3_000
#: The radii of the smallest and the largest node, where an edge is about 1 long.
RADII = (0.13, 0.6)
#: Width over height of the panel, and the most that the graph is stretched to fill it.
ASPECT, MOST_STRETCH = 1.7, 1.5
#: The least gap between any two nodes, along an edge, and between parts that share no row.
NODE_GAP, EDGE_GAP, BRIDGE = 0.14, 0.2, 2.0
#: Each node keeps the edges to this many neighbours.
NEIGHBOURS = 2
#: This power shortens far distances, so that long chains curl up and leave the nodes larger.
DISTANCE_SCALE, DISTANCE_POWER = 1.25, 0.85


@dataclass(frozen=True, eq=False)
class Layout:
    centres: Floats
    radii: Floats
    #: The edges to draw. With all of them, overlapping cells would make a hairball.
    edges: Ints


def lay_out(graph: Graph, error: Floats) -> Layout:
    """Place nodes by their distance along the graph. A change in error lengthens an edge."""
    if len(graph.sizes) > MOST_NODES:
        raise InputError(
            f"The graph has {len(graph.sizes):,} nodes, and at most {MOST_NODES:,} can be drawn. "
            "Use fewer intervals or fewer clusters."
        )
    radii = RADII[0] + (RADII[1] - RADII[0]) * np.sqrt(graph.sizes / graph.sizes.max())
    edges = _strongest_edges(graph)
    level = graph.standardised_means(error)
    steps = np.abs(level[edges[:, 0]] - level[edges[:, 1]]) / (level.std() or 1)
    bridges = _bridges(edges, level)
    links = np.concatenate([edges, bridges])
    slack = np.append(EDGE_GAP + np.minimum(steps, 1), np.full(len(bridges), BRIDGE))
    network = sparse.csr_array((radii[links].sum(axis=1) + slack, links.T), shape=(len(radii),) * 2)
    centres = _embed(network)
    width, height = np.ptp(centres, axis=0) + 1
    centres *= np.clip([ASPECT * height / width, width / ASPECT / height], 1, MOST_STRETCH)
    return Layout(_spread(centres, radii), radii, edges)


def _bridges(edges: Ints, level: Floats) -> Ints:
    """Return invisible links that tie each component to the node most like it in error."""
    network = sparse.coo_array((np.ones(len(edges)), edges.T), shape=(len(level),) * 2)
    parts = sparse.csgraph.connected_components(network, directed=False)[1]
    # Ends are preferred, since a part tied to the middle of another would lie across it.
    crowding = np.bincount(edges.ravel(), minlength=len(level)) * level.std() / 5
    first, *others = np.argsort(-np.bincount(parts), kind="stable")
    placed, bridges = parts == first, []
    for part in others:
        here, there = np.flatnonzero(parts == part), np.flatnonzero(placed)
        costs = np.abs(level[here, None] - level[there]) + crowding[here, None] + crowding[there]
        one, other = np.unravel_index(costs.argmin(), costs.shape)
        bridges.append((here[one], there[other]))
        placed[here] = True
    return np.array(bridges, int).reshape(-1, 2)


def _strongest_edges(graph: Graph) -> Ints:
    """Keep each node's strongest edges, and a spanning forest so that no part comes loose."""
    overlap = graph.overlaps.toarray()
    np.fill_diagonal(overlap, 0)
    keep = sparse.csgraph.minimum_spanning_tree(np.where(overlap > 0, 2 - overlap, 0)).toarray() > 0
    np.put_along_axis(keep, np.argsort(-overlap, axis=1)[:, :NEIGHBOURS], True, axis=1)
    return np.argwhere(np.triu((keep | keep.T) & (overlap > 0)))


def _embed(network: sparse.csr_array) -> Floats:
    """Run stress majorisation (SMACOF), starting from classical scaling on a few pivots."""
    size = network.shape[0]
    if size == 1:
        return np.zeros((1, 2))
    paths = sparse.csgraph.shortest_path(network, directed=False)
    distances = DISTANCE_SCALE * paths**DISTANCE_POWER
    squares = distances[:, :: max(1, size // 50)] ** 2
    squares = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    centres = np.linalg.svd(squares, full_matrices=False)[0][:, :2] * distances.max()
    centres += np.random.default_rng(0).normal(scale=0.05, size=centres.shape)
    weights = 1 / (distances + np.eye(size)) ** 2
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / size)
    wanted = weights * distances
    for _ in range(80 if size < 800 else 25):
        ratios = wanted / (scipy.spatial.distance.cdist(centres, centres) + 1e-9)
        centres = solver @ (ratios.sum(axis=1, keepdims=True) * centres - ratios @ centres)
    centres -= centres.mean(axis=0)
    return centres @ np.linalg.svd(centres, full_matrices=False)[2].T


def _spread(centres: Floats, radii: Floats) -> Floats:
    """Push overlapping nodes apart, so that each can be seen and picked."""
    for _ in range(80):
        tree = scipy.spatial.KDTree(centres)
        one, other = tree.query_pairs(2 * RADII[1] + NODE_GAP, output_type="ndarray").T
        offset = centres[one] - centres[other]
        distance = np.hypot(*offset.T) + 1e-9
        lack = np.maximum(radii[one] + radii[other] + NODE_GAP - distance, 0)
        if not (lack > NODE_GAP / 4).any():
            break
        push = offset * (0.6 * lack / distance)[:, None]
        np.add.at(centres, one, push)
        np.subtract.at(centres, other, push)
    return centres
