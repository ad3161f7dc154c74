"""Graphs that join all points within a given distance."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial import KDTree

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.limits import MAX_EDGES
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import check_positive, gaussian_graph
from gcnn_engine.graphs.neighbours.points import Metric, as_cloud
from gcnn_engine.graphs.neighbours.search import TREE_DIMENSIONS, lengths, squared_blocks

_SAMPLE = 500
#: So that a pair exactly a radius apart, as on a grid, is not lost to rounding.
_SLACK = 1 + 1e-9


def radius_graph(
    points: ArrayLike,
    radius: float,
    *,
    metric: Metric = "euclidean",
    sigma: float | None = None,
    **fields: Any,
) -> Graph:
    """Join the (points, dimensions) at most ``radius`` apart, with weights exp(−d²/σ²).

    ``sigma`` defaults to the radius. With the cosine ``metric`` this is a threshold graph:
    similarities of at least 1 − ``radius``. ``fields`` are those of `Graph`.

    >>> radius_graph([[0, 0], [1, 0], [3, 0]], 1).weights.toarray().round(2)
    array([[0.  , 0.37, 0.  ],
           [0.37, 0.  , 0.  ],
           [0.  , 0.  , 0.  ]])
    """
    cloud, radius = as_cloud(points, metric), check_positive("The radius", radius)
    vectors, reach, n = cloud.vectors, min(cloud.chord(radius) * _SLACK, 1e100), len(cloud)
    find = _by_tree if vectors.shape[1] <= TREE_DIMENSIONS else _by_products
    rows, columns = find(vectors, reach)
    chords = lengths(vectors, rows, columns)
    near = chords <= reach
    entries = cloud.distances(chords[near]), (rows[near], columns[near])
    fields = cloud.graph_fields() | {"title": f"Radius {radius:.3g} graph"} | fields
    width = radius if sigma is None else sigma
    return gaussian_graph(sparse.csr_array(entries, shape=(n, n)), width, **fields)


def _by_tree(vectors: Floats, reach: float) -> Ints:
    report("Finding neighbours")
    tree, n = KDTree(vectors, balanced_tree=False), len(vectors)
    sample = vectors[np.random.default_rng(0).integers(n, size=_SAMPLE)]
    _check_pairs(n * (tree.query_ball_point(sample, reach, return_length=True).mean() - 1) / 2)
    return np.ascontiguousarray(tree.query_pairs(reach, output_type="ndarray").T, dtype=np.int32)


def _by_products(vectors: Floats, reach: float) -> Ints:
    found, total = [], 0
    for row, column, block in squared_blocks(vectors):
        pairs = np.argwhere(block <= reach**2 * 1.001 + 1e-14).astype(np.int32)
        pairs += (row, column)
        found.append(pairs[pairs[:, 0] < pairs[:, 1]])
        total += len(found[-1])
        _check_pairs(total)
    return np.ascontiguousarray(np.concatenate(found).T)


def _check_pairs(count: float) -> None:
    if count > MAX_EDGES:
        raise InputError(
            f"That radius would make more than the limit of {MAX_EDGES:,} edges. Make it smaller."
        )
