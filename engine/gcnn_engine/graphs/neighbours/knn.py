"""Nearest-neighbour graphs with Gaussian weights."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer, counted
from gcnn_engine.base.foreign import check_indices
from gcnn_engine.base.limits import check_size
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.points import Metric, as_cloud
from gcnn_engine.graphs.neighbours.search import search
from gcnn_engine.graphs.weights import trusted

#: exp(−d²/σ²) reaches zero at 10σ in float32, and a zero weight would be no edge at all.
MIN_WEIGHT = 1e-12


def gaussian_weights(distances: ArrayLike, sigma: float | None = None) -> Floats:
    """Distances as similarities exp(−d²/σ²), never below `MIN_WEIGHT`.

    σ is the mean distance unless given.

    >>> gaussian_weights([0, 1, 2, 1000], sigma=1).round(4)
    array([1.    , 0.3679, 0.0183, 0.    ])
    """
    lengths = np.asarray(distances, dtype=np.float64)
    if not 0 <= lengths.min(initial=0) <= lengths.max(initial=0) < math.inf:
        bad = int((~(np.isfinite(lengths) & (lengths >= 0))).sum())
        raise InputError(f"Found {counted(bad, 'negative, missing or infinite distance')}.")
    width = mean_width(lengths) if sigma is None else check_positive("sigma", sigma)
    with np.errstate(over="ignore"):
        weights = np.atleast_1d(lengths / width)
        np.negative(np.square(weights, out=weights), out=weights)
    return np.asarray(np.maximum(np.exp(weights, out=weights), MIN_WEIGHT, out=weights))


def mean_width(distances: Floats) -> float:
    """The mean distance; or 1 if all are zero, when every σ gives the same weights."""
    return float(distances.mean()) if distances.any() else 1.0


def check_positive(name: str, value: Any) -> float:
    """``value`` as a float, provided that it is finite and above zero."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def usable_k(k: int, n_points: int) -> int:
    """``k``, or the number of other points if that is smaller."""
    k = min(check_integer("k", k, 1), n_points - 1)
    check_size(n_points, n_points * k // 2)
    return k


def gaussian_graph(distances: sparse.csr_array, sigma: float, **fields: Any) -> Graph:
    """The graph with an edge wherever a distance is stored, in either direction."""
    check_indices(distances)
    distances.data = gaussian_weights(distances.data, sigma)  # a new array, safe to sort
    distances.sort_indices()
    weights = distances.maximum(distances.T.tocsr())
    check_size(weights.shape[0], weights.nnz // 2)
    notices = tuple(fields.pop("notices", ()))
    if faint := int((weights.data == MIN_WEIGHT).sum()) // 2:
        notices += (
            f"Raised the weight of {counted(faint, 'edge')} far longer than σ = {sigma:.3g} "
            f"to {MIN_WEIGHT:g}, so that rounding cannot remove any.",
        )
    return Graph(trusted(weights), notices=notices, **fields)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The result of one search, from which graphs for any smaller k and any σ follow at once."""

    #: (points, k): each point's nearest others, nearest first.
    indices: Ints
    distances: Floats
    #: What the points give their graphs: positions, names and so on.
    fields: dict[str, Any]
    #: For an approximate search, the share of true neighbours found, measured on a sample.
    recall: float | None = None

    def sigma(self, k: int | None = None) -> float:
        """The paper's σ: the mean distance to the k-th neighbour."""
        return mean_width(self.distances[:, :k][:, -1:])

    def graph(self, k: int | None = None, sigma: float | None = None, **fields: Any) -> Graph:
        """Join each point to its first ``k`` neighbours. The arguments are as in `knn_graph`."""
        n, found = self.indices.shape
        fields = self.fields | fields
        said = list(fields.pop("notices", ()))
        if k is not None and check_integer("k", k, 1, None if found == n - 1 else found) > found:
            said.append(f"Lowered k from {k:,} to {found:,}, as there are no more other points.")
        if self.recall is not None:
            said.append(f"The neighbours are approximate: recall {self.recall:.1%} on a sample.")
        indices, distances = self.indices[:, :k], self.distances[:, :k]
        starts = np.arange(n + 1, dtype=np.int32) * indices.shape[1]
        arcs = sparse.csr_array((distances.ravel(), indices.flatten(), starts), shape=(n, n))
        width = self.sigma(k) if sigma is None else sigma
        named = {"title": f"{indices.shape[1]}-NN graph", "notices": said}
        return gaussian_graph(arcs, width, **named | fields)


def nearest_neighbours(
    points: ArrayLike, k: int = 8, *, metric: Metric = "euclidean"
) -> Neighbours:
    """For each of the (points, dimensions) its ``k`` nearest by ``metric``; all, if fewer."""
    cloud = as_cloud(points, metric)
    indices, chords = search(cloud.vectors, usable_k(k, len(cloud)))
    return Neighbours(indices, cloud.distances(chords), cloud.graph_fields())


def knn_graph(
    points: ArrayLike,
    k: int = 8,
    *,
    metric: Metric = "euclidean",
    sigma: float | None = None,
    **fields: Any,
) -> Graph:
    """Join each of the (points, dimensions) to its ``k`` nearest, with weights exp(−d²/σ²).

    As in the ChebNet paper, ``sigma`` defaults to the mean distance to the k-th neighbour, and an
    edge exists if either end chose it. Of the ``metric``s, cosine is 1 − cos, and great-circle
    takes (longitude, latitude) in degrees and gives kilometres. ``fields`` are those of `Graph`;
    a DataFrame's index names the nodes.

    >>> knn_graph([[0, 0], [1, 0], [3, 0]], k=1, sigma=2).weights.toarray().round(2)
    array([[0.  , 0.78, 0.  ],
           [0.78, 0.  , 0.37],
           [0.  , 0.37, 0.  ]])
    """
    if isinstance(points, pd.DataFrame) and points.index.is_unique:
        fields = {"names": points.index} | fields
    return nearest_neighbours(points, k, metric=metric).graph(k, sigma, **fields)
