"""Nearest-neighbour graphs with Gaussian weights."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph


def knn_graph(points: ArrayLike, k: int = 8) -> Graph:
    """Join each point to its ``k`` nearest, with weights exp(−d²/σ²)."""
    points = np.asarray(points, dtype=np.float64)
    distances, nearest = KDTree(points).query(points, k + 1)
    weights = np.exp(-((distances[:, 1:] / distances[:, -1].mean()) ** 2))
    sources = np.repeat(np.arange(len(points)), k)
    return from_edges(
        sources,
        nearest[:, 1:].ravel(),
        weights.ravel(),
        n_nodes=len(points),
        undirected=True,
        positions=points,
    )
