"""The Mapper graph, and the adapter that builds it with kmapper."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from fifa_dash._utils import limits
from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash.data.outcome.tasks import Grouping
from fifa_dash.mapper.clustering import Clusterer

#: Held-out rows look for their nearest neighbour among about this many search rows.
LANDMARKS = 4_000
#: Very many rows get fewer landmarks, to bound the distances computed, but at least this many.
MOST_DISTANCES, FEWEST_LANDMARKS = 400_000_000, 1_000
#: A node with this share of its rows in a group marks the group, unless its piece of the graph
#: has less than this share of the rows of the largest piece.
RICH_NODE, LEAST_PIECE = 0.75, 0.25


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are clusters of rows, and an edge joins two nodes that share a row.

    Only search rows shape the graph. A held-out row then joins the nodes of the search row
    nearest to its inputs, so the graph and its colours reveal no held-out error.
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
        """Return each node's mean over its search rows, or NaN where they have only gaps."""
        present = ~np.isnan(values)
        counts = self.search_members @ present.astype(float)
        totals = self.search_members @ np.where(present, values, 0)
        return totals / np.where(counts > 0, counts, np.nan)

    def standardised_means(self, error: Floats) -> Floats:
        """Return each node's mean error in standard deviations, winsorised at 0.5% each side."""
        ordered = np.sort(subsample(error[self.search]))
        low, high = ordered[[len(ordered) // 200, -1 - len(ordered) // 200]]
        clipped = np.clip(error, low, high) if low < high else error
        return self.means(clipped) / (clipped[self.search].std() or 1)

    def nodes_of(self, rows: Mask) -> Ints:
        """Return the nodes richest in these rows, down to the best Jaccard overlap with them.

        There are none for rows that lie all over the graph, as those of a stretch of time may.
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
        nodes = np.flatnonzero((shares >= min(-levels[best], RICH_NODE)) & (shares > 0))
        among = self.shared[nodes][:, nodes]
        _, regions = sparse.csgraph.connected_components(among, directed=False)
        held = np.bincount(regions, shares[nodes] * self.sizes[nodes])
        return nodes[held[regions] >= LEAST_PIECE * held.max(initial=0)]

    def __repr__(self) -> str:
        return f"<Graph of {len(self.sizes):,} nodes and {len(self.links):,} edges>"


@dataclass(eq=False)
class _ClustererAdapter:
    """Wraps a clusterer for kmapper, so that no row is lost.

    kmapper drops noise rows and small cells silently; here each becomes a node. It also
    copies its points to float64, so it is given row numbers only and the points stay here.
    """

    clusterer: Clusterer
    points: Floats = field(repr=False)
    nodes: int = 0

    def fit_predict(self, rows: Floats) -> Ints:
        settings = self.clusterer.get_params()
        sizes = ("n_clusters", "n_components", "min_cluster_size", "min_samples")
        needed = max([2, *(settings[key] for key in sizes if isinstance(settings.get(key), int))])
        if len(rows) < needed:
            return np.zeros(len(rows), int)
        try:
            labels = self.clusterer.fit_predict(self.points[rows[:, 0].astype(int)])
        except InputError:
            raise
        except ValueError as error:
            message = f"The clusterer failed on a cell of {len(rows):,} rows: {error}"
            raise InputError(message) from error
        self.nodes += int(np.count_nonzero(np.bincount(labels - labels.min())))
        limits.NODES.check(self.nodes, "The graph")
        return np.where(labels < 0, labels.max() + 1, labels)

    def get_params(self) -> dict[str, Any]:
        return {"min_samples": 1}


def build_graph(
    lens: Floats, points: Floats, cover: Any, clusterer: Clusterer, search: Mask, positions: Ints
) -> Graph:
    """Run kmapper on the search rows. `lens` and `points` have a line for every row."""
    from kmapper import KeplerMapper

    rows = np.flatnonzero(search)
    # kmapper's nerve tests each pair of nodes. It is skipped, since one sparse product does that.
    no_nerve = SimpleNamespace(min_intersection=1, compute=lambda nodes: ({}, []))
    parts = {"clusterer": _ClustererAdapter(clusterer, points), "cover": cover, "nerve": no_nerve}
    mapped = KeplerMapper().map(lens[rows], rows[:, None], **parts, remove_duplicate_nodes=True)
    nodes = membership(mapped["nodes"].values(), len(rows))
    links = np.column_stack(sparse.triu(nodes @ nodes.T, k=1).coords)
    # A cover other than ours may miss search rows, which are then placed like held-out ones.
    covered = np.flatnonzero(np.bincount(nodes.indices))
    neighbours = np.full(len(points), -1)
    neighbours[rows[covered]] = covered
    if len(unplaced := np.flatnonzero(neighbours < 0)):
        landmarks = subsample(covered, landmark_count(LANDMARKS, len(unplaced)))
        neighbours[unplaced] = landmarks[nearest(points[unplaced], points[rows[landmarks]])]
    members = sparse.csr_array(nodes.tocsc()[:, neighbours])
    members.sort_indices()
    return Graph(members, links, search, positions, points)


def membership(nodes: Collection[Sequence[int]], size: int) -> sparse.csr_array:
    """Return a matrix of nodes by rows, with a 1 where the node holds the row."""
    rows = np.fromiter(chain.from_iterable(nodes), np.int64)
    starts = np.cumsum([0, *map(len, nodes)])
    return sparse.csr_array((np.ones(len(rows), np.float32), rows, starts), (len(nodes), size))


def landmark_count(landmarks: int, points: int) -> int:
    return min(landmarks, max(FEWEST_LANDMARKS, MOST_DISTANCES // points))


def nearest(points: Floats, landmarks: Floats) -> Ints:
    """Return each point's nearest landmark. Ties, common among categories, break at random."""
    distinct, which, counts = np.unique(landmarks, axis=0, return_inverse=True, return_counts=True)
    half_lengths = np.einsum("ij,ij->i", distinct, distinct) / 2
    chunks = np.array_split(points, len(points) // 256 + 1)

    def closest_in(chunk: Floats) -> Ints:
        products = chunk @ distinct.T
        products -= half_lengths
        return products.argmax(axis=1)

    closest = np.concatenate(list(map(closest_in, chunks)))
    pick = np.random.default_rng(0).integers(counts[closest])
    return np.argsort(which, kind="stable")[(np.cumsum(counts) - counts)[closest] + pick]
