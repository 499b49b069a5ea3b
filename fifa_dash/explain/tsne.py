"""A two-dimensional t-SNE map of the rows."""

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.progress import Progress
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Columns
from fifa_dash.mapper.graph import Graph, landmark_count, nearest
from fifa_dash.stats.design import normalised_points

#: The rows that are embedded, and the principal components to which wide inputs are reduced.
MOST_ROWS, MOST_AXES = 10_000, 50
#: The cost of an iteration grows with the neighbours. The perplexity is a third of them.
NEIGHBOURS = 30
#: Iterations with early exaggeration and without. Fewer rows get up to three times as many.
STEPS = np.array([50, 100])
STAGES = ("Finding neighbours", "Forming clusters", "Spreading them out", "Placing the other rows")


@dataclass(frozen=True, eq=False)
class TsneMap:
    #: Each row's x and y, from 0 to 1. A row outside the sample lies on its nearest landmark.
    places: Floats
    sample: Ints
    space: str = ""

    def rows_within(self, corners: Floats) -> Mask:
        """Return the rows in a polygon, by winding number, so that a lasso may overlap itself."""
        near = ((self.places >= corners.min(axis=0)) & (self.places <= corners.max(axis=0))).all(1)
        x, y = self.places[near].T
        winding = np.zeros(len(x))
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            if y0 != y1:
                crosses = ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
                winding += np.sign(y1 - y0) * crosses
        near[near] = winding != 0
        return near


def spaces(dataset: Dataset) -> list[str]:
    """Return the spaces that can be mapped. The first is the default."""
    return [name for name in ("inputs", "embeddings") if _columns_in(dataset, name)] + ["graph"]


def points_in(space: str, dataset: Dataset, graph: Graph) -> Floats:
    if space == "graph":
        return graph.points
    inputs, places = dataset.inputs, _columns_in(dataset, space)
    if space == "embeddings":  # Their axes already share one scale.
        return np.nan_to_num(inputs.values[places].T.astype(np.float32))
    chosen = Columns(tuple(inputs.variables[place] for place in places), inputs.values[places])
    return normalised_points(chosen, "variance", np.ones(dataset.size, bool))


def fit_tsne(points: Floats, progress: Progress) -> TsneMap:
    from sklearn.decomposition import PCA

    rng = np.random.default_rng(0)
    sample = np.sort(rng.permutation(len(points))[:MOST_ROWS])
    progress(STAGES[0])
    if points.shape[1] > 2 * MOST_AXES and len(sample) > MOST_AXES and np.ptp(points, axis=0).any():
        points = PCA(MOST_AXES, random_state=0).fit(points[sample]).transform(points)
    points = points - points[sample].mean(axis=0)
    places = _embed(points[sample], rng, progress)
    # Rotate the map so that its longer side is horizontal.
    places = PCA(2).fit_transform(places)
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0)
    sources = np.empty(len(points), int)
    sources[sample] = np.arange(len(sample))
    if len(others := np.setdiff1d(np.arange(len(points)), sample, assume_unique=True)):
        progress(STAGES[3])
        landmarks = subsample(np.arange(len(sample)), landmark_count(len(sample), len(others)))
        sources[others] = landmarks[nearest(points, points[sample[landmarks]])[others]]
    return TsneMap(places[sources], sample)


def _embed(points: Floats, rng: np.random.Generator, progress: Progress) -> Floats:
    """Run t-SNE from a PCA initialisation, which needs far fewer iterations than the usual 750."""
    from openTSNE import TSNEEmbedding, affinity, initialization, nearest_neighbors
    from sklearn.neighbors import NearestNeighbors

    # A single column would have no second component, and without jitter equal rows never separate.
    points = np.column_stack([points, np.zeros(len(points))])
    points += rng.normal(scale=1e-4 * (points.std() or 1), size=points.shape)
    k = min(NEIGHBOURS, len(points) - 1)
    distances, others = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points).kneighbors()
    index = nearest_neighbors.PrecomputedNeighbors(others, distances)
    embedding = TSNEEmbedding(
        initialization.pca(points, random_state=0),
        affinity.PerplexityBasedNN(perplexity=k // 3, knn_index=index, n_jobs=-1),
        negative_gradient_method="bh",
        theta=0.8,
        n_jobs=-1,
    )
    early, late = (STEPS * min(3, MOST_ROWS / len(points))).astype(int)
    progress(STAGES[1])
    embedding = embedding.optimize(early, exaggeration=12, momentum=0.8)
    progress(STAGES[2])
    return np.array(embedding.optimize(late, momentum=0.8))


def _columns_in(dataset: Dataset, space: str) -> list[int]:
    embedded, wanted = set(dataset.frame.embedded), space == "embeddings"
    return [place for name, place in dataset.inputs.places.items() if (name in embedded) == wanted]
