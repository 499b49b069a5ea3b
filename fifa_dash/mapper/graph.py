"""The Mapper graph, and how it is built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of, subsample
from fifa_dash.data.outcome.tasks import Grouping
from fifa_dash.mapper.clustering import Clusterer, KeepEveryRow
from fifa_dash.mapper.nerve import Nerve

#: Held-out rows look for their nearest neighbour among about this many search rows.
LANDMARKS = 4_000


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are clusters of rows, and an edge joins two nodes that share a row.

    Only search rows shape the graph. A held-out row then joins the nodes of the search row
    nearest to its inputs, so nothing that is drawn from search rows gives its error away.
    """

    #: Nodes by rows of the dataset, with a 1 where the node holds the row.
    members: sparse.csr_array
    #: One pair of nodes per line.
    links: Ints
    search: Mask
    #: Where each row of the dataset stands in the user's table.
    positions: Ints
    #: Each row in the space in which the nodes were clustered.
    points: Floats

    @cached_property
    def nodes(self) -> list[Ints]:
        """For each node, the positions in the table of its rows."""
        return np.split(self.positions[self.members.indices], self.members.indptr[1:-1])

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """The pairs of nodes that share a row."""
        return [(one, other) for one, other in self.links.tolist()]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.members.indptr)

    @cached_property
    def search_members(self) -> sparse.csr_array:
        members = sparse.csr_array(self.members.multiply(self.search))
        members.eliminate_zeros()
        return members

    @cached_property
    def shared(self) -> sparse.csr_array:
        """The search rows that each pair of nodes shares. The diagonal has each node's own."""
        return self.search_members @ self.search_members.T

    @cached_property
    def overlaps(self) -> sparse.coo_array:
        """The rows that each pair of nodes shares, over the geometric mean of their sizes."""
        shared, sizes = self.shared.tocoo(), self.shared.diagonal()
        one, other = shared.coords
        overlap = shared.data / np.sqrt(sizes[one] * sizes[other])
        return sparse.coo_array((overlap, shared.coords), shared.shape)

    def rows_in(self, nodes: Sequence[int] | Ints) -> Mask:
        return mask_of(self.members[np.asarray(nodes, int)].indices, len(self.positions))

    @property
    def grouping(self) -> Grouping:
        """Each node's search rows, for the means of an `Outcome`."""
        members, size = self.search_members, len(self.sizes)
        return Grouping(members.indices, np.repeat(np.arange(size), np.diff(members.indptr)), size)

    def means(self, values: Floats) -> Floats:
        """Each node's mean over its search rows; NaN where they have only gaps."""
        present = ~np.isnan(values)
        counts = self.search_members @ present.astype(float)
        totals = self.search_members @ np.where(present, values, 0)
        return totals / np.where(counts > 0, counts, np.nan)

    def levels(self, error: Floats) -> Floats:
        """Each node's mean error in standard deviations, with the wildest rows reined in."""
        ordered = np.sort(subsample(error[self.search]))
        low, high = ordered[[len(ordered) // 200, -1 - len(ordered) // 200]]
        tamed = np.clip(error, low, high) if low < high else error
        return self.means(tamed) / (tamed[self.search].std() or 1)

    def nodes_of(self, rows: Mask) -> Ints:
        """The nodes that stand for these rows: those richest in them, as far as they match best.

        None do for rows that lie all over the graph, as those of a stretch of time may.
        """
        if not rows.any():
            return np.zeros(0, int)
        shares = self.members @ rows.astype(float) / (self.sizes + 0.5)
        # Each row counts from the richest node that holds it.
        levels, ranks = np.unique(-np.append(shares, 0), return_inverse=True)
        which = np.full(len(rows), ranks[-1])
        np.minimum.at(which, self.members.indices, np.repeat(ranks[:-1], self.sizes))
        both, picked = np.cumsum(np.bincount(which, rows)), np.cumsum(np.bincount(which))
        best = (both / (picked + rows.sum() - both)).argmax()
        if both[best] / picked[best] < min(2 * rows.mean(), (1 + rows.mean()) / 2):
            return np.zeros(0, int)
        nodes = np.flatnonzero((shares >= min(-levels[best], 0.75)) & (shares > 0))
        among = self.shared[nodes][:, nodes]
        _, regions = sparse.csgraph.connected_components(among, directed=False)
        held = np.bincount(regions, shares[nodes] * self.sizes[nodes])
        return nodes[held[regions] >= held.max(initial=0) / 4]

    def __repr__(self) -> str:
        return f"<Graph of {len(self.sizes):,} nodes and {len(self.links):,} edges>"


def build_graph(
    lens: Floats, points: Floats, cover: Any, clusterer: Clusterer, search: Mask, positions: Ints
) -> Graph:
    """Run kmapper on the search rows. `lens` and `points` have a line for every row."""
    from kmapper import KeplerMapper

    rows = np.flatnonzero(search)
    nerve = Nerve(len(rows))
    KeplerMapper().map(
        lens[rows],
        rows[:, None],
        clusterer=KeepEveryRow(clusterer, points),
        cover=cover,
        nerve=nerve,
        remove_duplicate_nodes=True,
    )
    # A cover other than ours may miss search rows, which are then placed like held-out ones.
    covered = np.flatnonzero(np.bincount(nerve.members.indices))
    twins = np.full(len(points), -1)
    twins[rows[covered]] = covered
    if len(unplaced := np.flatnonzero(twins < 0)):
        landmarks = subsample(covered, affordable(LANDMARKS, len(unplaced)))
        twins[unplaced] = landmarks[nearest(points[unplaced], points[rows[landmarks]])]
    members = sparse.csr_array(nerve.members.tocsc()[:, twins])
    members.sort_indices()
    return Graph(members, nerve.edges, search, positions, points)


def affordable(landmarks: int, points: int) -> int:
    """Fewer for very many points, since the work is their product."""
    return min(landmarks, max(1_000, 400_000_000 // points))


def nearest(points: Floats, landmarks: Floats) -> Ints:
    """Ties are common among categories. They go to any of the equals, not always to the first."""
    distinct, which, counts = np.unique(landmarks, axis=0, return_inverse=True, return_counts=True)
    half_lengths = np.einsum("ij,ij->i", distinct, distinct) / 2
    chunks = np.array_split(points, len(points) // 256 + 1)

    def closest_in(chunk: Floats) -> Ints:
        products = chunk @ distinct.T
        products -= half_lengths
        return products.argmax(axis=1)

    closest = np.concatenate(list(map(closest_in, chunks)))
    turn = np.random.default_rng(0).integers(counts[closest])
    return np.argsort(which, kind="stable")[(np.cumsum(counts) - counts)[closest] + turn]
