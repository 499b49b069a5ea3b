"""The nerve of the clusters: an edge wherever two of them share a row."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from fifa_dash._utils.arrays import Ints


class Nerve:
    """In the form that kmapper takes. One sparse product replaces a test per pair of nodes."""

    min_intersection = 1

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def compute(
        self, nodes: Mapping[str, Sequence[int]]
    ) -> tuple[dict[str, list[str]], list[list[str]]]:
        ids = list(nodes)
        self.members = membership(nodes.values(), self.rows)
        self.edges = edges_of(self.members)
        pairs = [[ids[one], ids[other]] for one, other in self.edges.tolist()]
        links = defaultdict(list)
        for one, other in pairs:
            links[one].append(other)
        return links, [[node] for node in ids] + pairs


def membership(nodes: Collection[Sequence[int]], size: int) -> sparse.csr_array:
    """A matrix of nodes by rows, with a 1 where the node holds the row."""
    rows = np.fromiter(chain.from_iterable(nodes), np.int64)
    starts = np.cumsum([0, *map(len, nodes)])
    return sparse.csr_array((np.ones(len(rows), np.float32), rows, starts), (len(nodes), size))


def edges_of(members: sparse.csr_array) -> Ints:
    return np.column_stack(sparse.triu(members @ members.T, k=1).coords)
