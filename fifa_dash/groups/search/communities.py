"""Communities of the graph: tightly linked nodes of similar error."""

import numpy as np
from scipy import sparse

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.mapper.graph import Graph

#: The paper's least size for a group.
FEWEST_ROWS = 15


def communities(graph: Graph, error: Floats, resolution: float) -> list[Ints]:
    """The search rows of each Louvain community that has enough of them."""
    from sknetwork.clustering import Louvain

    level = graph.levels(error)
    links = graph.overlaps
    one, other = links.coords
    alike = np.exp(-((level[one] - level[other]) ** 2))
    # A trace of weight on the diagonal gives Louvain something to hold in a graph with no edges.
    weights = sparse.csr_matrix(
        (np.where(one == other, 0, links.data * alike) + 1e-6, (one, other))
    )
    labels = Louvain(resolution, return_probs=False, return_aggregate=False).fit_predict(weights)
    # Louvain can leave a community in pieces, and a group must be one region of the graph.
    within = labels[one] == labels[other]
    pieces = sparse.coo_array((links.data[within], (one[within], other[within])), links.shape)
    count, labels = sparse.csgraph.connected_components(pieces, directed=False)
    found = (np.unique(graph.search_members[labels == label].indices) for label in range(count))
    return [rows for rows in found if len(rows) >= FEWEST_ROWS]
