"""Approximate neighbours, for more points in many dimensions than can all be compared."""

import numpy as np
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.extras import optional
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.neighbours.knn import Neighbours, usable_k
from gcnn_engine.graphs.neighbours.points import Metric, as_cloud
from gcnn_engine.graphs.neighbours.search import measure

_BATCH = 2_000
_SAMPLE = 200


def approximate_neighbours(
    points: ArrayLike, k: int = 8, *, metric: Metric = "euclidean", effort: int = 24, seed: int = 0
) -> Neighbours:
    """For each of the (points, dimensions) its ``k`` nearest by ``metric``, from USearch's HNSW.

    ``effort`` is how many candidates a search keeps, and ``seed`` orders the insertions. The
    distances are exact, and ``.recall`` is measured against an exact search for 200 points.
    """
    library = optional("usearch.index", "Approximate search")
    cloud, effort = as_cloud(points, metric), check_integer("effort", effort, 1, 10_000)
    n, k = len(cloud), usable_k(k, len(cloud))
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    centred = cloud.vectors - np.median(cloud.vectors[:: max(1, n // 200)], axis=0)
    vectors = centred.astype(np.float32)
    index = library.Index(
        ndim=vectors.shape[1],
        metric="l2sq",
        dtype="f32",
        expansion_add=effort + k,
        expansion_search=effort + k,
    )
    # An index built in the order of sorted data links its clusters poorly.
    for done, rows in enumerate(batches := np.array_split(rng.permutation(n), n // _BATCH + 1)):
        report("Building the neighbour index", done / len(batches))
        index.add(rows, vectors[rows], threads=1)  # more threads would make it differ between runs

    # Where the index finds too few, which happens among many copies, the next points fill in.
    found = ((np.arange(n)[:, None] + np.arange(1, k + 1)) % n).astype(np.int32)
    for done, rows in enumerate(batches if n > 1 else []):
        report("Searching the neighbour index", done / len(batches))
        matches = index.search(vectors[rows], k + 1)
        full = matches.counts == k + 1
        keys, rows = matches.keys[full].astype(np.int32), rows[full]
        own_last = np.argsort(keys == rows[:, None], axis=1, kind="stable")
        found[rows] = np.take_along_axis(keys, own_last[:, :k], axis=1)
    indices, chords = measure(cloud.vectors, found)
    recall = _recall(centred, chords, rng) if k else 1.0
    return Neighbours(indices, cloud.distances(chords), cloud.graph_fields(), recall)


def _recall(vectors: Floats, chords: Floats, rng: np.random.Generator) -> float:
    """The share of the neighbours found that are no further than the true k-th, so ties count."""
    report("Measuring recall")
    k, squares = chords.shape[1], np.einsum("ij,ij->i", vectors, vectors)
    sample, hits = rng.permutation(len(vectors))[:_SAMPLE], 0
    for rows in np.array_split(sample, 10):
        exact = squares[rows, None] + squares - 2 * vectors[rows] @ vectors.T
        limit = np.partition(exact, k, axis=1)[:, k] + 1e-12 * squares[rows]
        hits += int((chords[rows] ** 2 <= limit[:, None] * (1 + 1e-9)).sum())
    return float(hits / (len(sample) * k))
