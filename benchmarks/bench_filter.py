"""Filtering.

A heat kernel of K=25 terms on the normalised Laplacian. PyGSP works in float64 only. The first
call on a Laplacian also renumbers the nodes for the cache, which later calls reuse.
"""

from functools import partial

import numpy as np
import pygsp

import gcnn_engine as ge
from benchmarks.harness import Row, best, once, random_knn


def heat(eigenvalues):
    return np.exp(-5 * eigenvalues)


def timed(function):
    """The result and the best time. A call that takes seconds is not repeated."""
    result, seconds = once(function)
    return result, seconds if seconds > 3 else best(function, 20, budget=1)


def rows(device):
    ge.Chebyshev([1] * 25).apply(ge.laplacian(ge.grid_graph(99)), np.ones(99**2))  # loads kernels
    for n in (10_000, 100_000, 1_000_000):
        graph = ge.Graph(random_knn(n).weights)
        lap, peer = ge.laplacian(graph), pygsp.graphs.Graph(graph.weights, lap_type="normalized")
        peer.estimate_lmax("bounds")
        ours, theirs = ge.Chebyshev.fit(heat, lap, 25), pygsp.filters.Filter(peer, heat)
        for signals in (1, 64):
            x = np.random.default_rng(0).normal(size=(n, signals)).squeeze()
            work = f"{signals} {'signals' if signals > 1 else 'signal'}, {n:,} nodes"
            expected, seconds = timed(partial(theirs.filter, x, order=24))
            if signals == 1:
                first = once(partial(ours.apply, lap, x))[1]
                yield Row(f"{work}, float64, first call", first, "PyGSP", seconds)
            for dtype in (np.float64, np.float32):
                y, own = timed(partial(ours.apply, lap, x.astype(dtype, copy=False)))
                assert np.abs(y - expected).max() < 1e-4
                yield Row(f"{work}, {dtype.__name__}", own, "PyGSP", seconds, ratio=4)
    expected, seconds = timed(partial(theirs.localize, 0, order=24))
    kernel, own = timed(partial(ours.localize, lap, 0))
    assert np.allclose(kernel, expected / np.sqrt(n))
    yield Row(f"Kernel at one node, {n:,} nodes, float64", own, "PyGSP", seconds, ratio=100)
