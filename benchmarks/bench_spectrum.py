"""Spectra.

On the normalised Laplacian in float64, each on a fresh graph so that nothing is remembered.
"""

import numpy as np
from scipy.sparse import linalg

import gcnn_engine as ge
from benchmarks.harness import Row, once, random_knn
from gcnn_engine.spectra.density import spectrum
from gcnn_engine.spectra.fourier import eigenbasis


def fresh(graph):
    return ge.laplacian(ge.Graph(graph.weights))


def rows(device):
    small = random_knn(6000)
    spectrum(fresh(small)), eigenbasis(fresh(small), 4)
    lap = fresh(ge.example("minnesota"))
    found, seconds = once(lambda: spectrum(lap))
    values, peer = once(lambda: np.linalg.eigvalsh(lap.matrix.toarray()))
    assert np.allclose(found.values, values)
    yield Row("All eigenvalues, Minnesota", seconds, "numpy `eigvalsh`", peer)
    yield Row("All eigenvectors, Minnesota", once(lambda: eigenbasis(lap))[1])
    for n in (10_000, 100_000):
        lap = fresh(random_knn(n))
        yield Row(f"Density of eigenvalues, {n:,} nodes", once(lambda lap=lap: spectrum(lap))[1])
        seconds = once(lambda lap=lap: ge.laplacian(lap.graph, "combinatorial"))[1]
        yield Row(f"Combinatorial Laplacian with its lmax, {n:,} nodes", seconds)
        basis, seconds = once(lambda lap=lap: eigenbasis(lap, 32))
        (values, _), peer = once(lambda lap=lap: linalg.eigsh(lap.matrix.tocsc(), 32, sigma=-1e-4))
        assert np.allclose(basis.values, np.sort(values), atol=1e-6)
        yield Row(f"32 lowest modes, {n:,} nodes", seconds, "scipy `eigsh`, shift-invert", peer)
