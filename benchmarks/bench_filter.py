"""Filtering, K = 25."""

from functools import partial

import numpy as np
import pygsp

import gcnn_engine as ge
from benchmarks.harness import Row, best, once, random_knn


def heat(eigenvalues):
    return np.exp(-5 * eigenvalues)


def rows(device):
    for n in (10_000, 100_000, 1_000_000):
        graph = random_knn(n)
        lap, peer = ge.laplacian(graph), pygsp.graphs.Graph(graph.weights, lap_type="normalized")
        peer.estimate_lmax("bounds")
        ours, theirs = ge.Chebyshev.fit(heat, lap, 25), pygsp.filters.Filter(peer, heat)
        for signals in (1, 64):
            x = np.random.default_rng(0).normal(size=(n, signals)).squeeze()
            expected, seconds = timed(partial(theirs.filter, x, order=24))
            for dtype in (np.float64, np.float32):
                y, own = timed(partial(ours.apply, lap, x.astype(dtype)))
                assert np.allclose(y, expected, atol=1e-4)
                work = f"{signals} signal{'s' * (signals > 1)}, {n:,} nodes, {dtype.__name__}"
                yield Row(work, own, "PyGSP, float64", seconds)
    expected, seconds = timed(partial(theirs.localize, 0, order=24))
    assert np.allclose(ours.localize(lap, 0), expected / np.sqrt(n))
    yield Row(
        f"Kernel at one node, {n:,} nodes", best(partial(ours.localize, lap, 0)), "PyGSP", seconds
    )


def timed(function):
    """The result and the best time. A call that takes many seconds is not repeated."""
    result, seconds = once(function)
    return result, seconds if seconds > 5 else best(function)
