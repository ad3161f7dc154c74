from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.backends.registry import use_backend
from gcnn_engine.base import parallel
from gcnn_engine.filters import reordering
from gcnn_engine.filters.polynomial import GCN
from gcnn_engine.graphs.edges import from_edges
from tests.graphs import random_graph

LAP = ge.laplacian(random_graph(0, 300, 0.01))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
def test_every_width_matches_scipy(dtype, tolerance):
    step, rng = CpuStep(LAP.scaled, dtype), np.random.default_rng(0)
    for width in [*range(70), 127, 128, 1001]:
        x, y, z = rng.normal(size=(3, 300, width)).astype(dtype)
        expected = 2 * (LAP.scaled @ x) - y + 0.5 * z
        step(y, 2.0, x, minus=y, plus=(0.5, z))
        np.testing.assert_allclose(y, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("width", [1, 37])
def test_long_rows_anywhere_match_scipy(monkeypatch, width):
    monkeypatch.setattr(parallel, "_WORTH_SHARING", 1)
    monkeypatch.setattr(parallel, "_allowed_threads", lambda: 3)
    rng = np.random.default_rng(0)
    matrix = LAP.scaled.tolil()
    matrix[[0, 24, 25, 26, 150, 299]] = rng.normal(size=(6, 300)) / 20
    x, y, z = rng.normal(size=(3, 300, width)).astype(np.float32)
    expected = 2 * (matrix @ x) - y + 0.5 * z
    CpuStep(matrix.tocsr(), np.float32)(y, 2.0, x, minus=y, plus=(0.5, z))
    np.testing.assert_allclose(y, expected, rtol=0, atol=1e-5)


def test_shared_rows_are_each_done_once_from_many_callers(monkeypatch):
    monkeypatch.setattr(parallel, "_allowed_threads", lambda: 3)

    def count(first, last, visits):
        visits[first:last] += 1

    def visit(n_rows):
        visits = np.zeros(n_rows)
        parallel.parallel_for(count, n_rows, 1e9, visits)
        return (visits == 1).all()

    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(visit, [1, 2, 11, 12, 13, 100_001] * 5))


def test_the_device_path_matches_the_kernels(device):
    theta, x = np.arange(6.0), np.random.default_rng(0).normal(size=(300, 3))
    expected = ge.Chebyshev(theta).apply(LAP, x)
    tensor = torch.tensor(x, device=device, requires_grad=True)
    with use_backend("cuda"):
        y = ge.Chebyshev(theta).apply(LAP, tensor)
    y.backward(tensor.detach())
    np.testing.assert_allclose(y.detach().cpu(), expected, atol=1e-12)
    np.testing.assert_allclose(tensor.grad.cpu(), expected, atol=1e-12)


@pytest.mark.parametrize("width", [0, 1, 5])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_reordering_changes_no_bit(monkeypatch, width, dtype):
    """Over several stretches, with many components, isolated nodes and a hub."""
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(0, 5000, (2, 4000))
    sources[:300] = 7
    graph = from_edges(sources, targets, n_nodes=5000)
    x, theta = rng.normal(size=(5000, width)).astype(dtype), rng.normal(size=9)
    # All on one Laplacian, which must keep their three matrices apart.
    lap, filters = ge.laplacian(graph), (ge.Chebyshev(theta), ge.Polynomial(theta), GCN(9))
    assert reordering.should_reorder(5000, 9)
    found = [each.apply(lap, x) for each in filters * 2]
    monkeypatch.setattr(reordering, "should_reorder", lambda *_: False)
    for each, y in zip(filters * 2, found, strict=True):
        np.testing.assert_array_equal(y, each.apply(lap, x), strict=True)


def test_reordering_brings_neighbours_together():
    graph = ge.knn_graph(np.random.default_rng(0).random((20_000, 2)))
    order, places = reordering.numbering(graph)
    np.testing.assert_array_equal(order[places], np.arange(20_000))
    lower, higher, _ = graph.edges()
    assert abs(places[lower] - places[higher]).max() < 2000
