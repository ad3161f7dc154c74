"""Where to draw each node."""

import numpy as np
from scipy.sparse import csgraph

from gcnn_engine.arrays import Floats
from gcnn_engine.graphs.graph import Graph


def layout(graph: Graph, seed: int = 0) -> Floats:
    """(nodes, 2) coordinates for drawing, with the same unit on both axes."""
    points = graph.positions
    if points is None:
        pivots = np.random.default_rng(seed).integers(graph.n_nodes, size=20)
        hops = csgraph.dijkstra(graph.weights, indices=pivots, unweighted=True).T
        points = np.where(np.isfinite(hops), hops, -1.0)
    elif graph.geographic:
        return points[:, :2] * [np.cos(np.radians(points[:, 1].mean())), 1]
    elif points.shape[1] == 2:
        return points
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
