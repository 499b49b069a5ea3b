"""The seeds of step 3 of `discovery`: Louvain communities of linked nodes with similar error."""

import numpy as np
from scipy import sparse

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.groups.findings import FEWEST_ROWS
from fifa_dash.mapper.graph import Graph


def communities(graph: Graph, error: Floats, resolution: float) -> list[Ints]:
    """Return the search rows of each community that has enough of them."""
    from sknetwork.clustering import Louvain

    level, links = graph.standardised_means(error), graph.overlaps
    one, other = links.coords
    alike = links.data * np.exp(-((level[one] - level[other]) ** 2))
    # A trace of weight on the diagonal lets Louvain run on a graph with no edges.
    weights = sparse.csr_matrix((np.where(one == other, 0, alike) + 1e-6, links.coords))
    labels = Louvain(resolution, return_probs=False, return_aggregate=False).fit_predict(weights)
    # Louvain can leave a community disconnected, so each is split into its connected components.
    within = labels[one] == labels[other]
    pieces = sparse.coo_array((links.data[within], (one[within], other[within])), links.shape)
    count, labels = sparse.csgraph.connected_components(pieces, directed=False)
    found = (np.unique(graph.search_members[labels == label].indices) for label in range(count))
    return [rows for rows in found if len(rows) >= FEWEST_ROWS]
