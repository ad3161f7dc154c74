from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import cores
from gcnn_engine.filters.cpu_step import CpuStep
from gcnn_engine.filters.torch_step import device_path, filter_tensor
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


def test_shared_rows_are_each_done_once_from_many_callers(monkeypatch):
    monkeypatch.setattr(cores, "_allowed_threads", lambda: 3)

    def count(first, last, visits):
        visits[first:last] += 1

    def visit(n_rows):
        visits = np.zeros(n_rows)
        cores.share_rows(count, n_rows, 1e9, visits)
        return (visits == 1).all()

    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(visit, [1, 2, 11, 12, 13, 100_001] * 5))


def test_the_device_path_matches_the_kernels(device):
    theta, x = np.arange(6.0), np.random.default_rng(0).normal(size=(300, 3))
    expected = ge.Chebyshev(theta).apply(LAP, x)
    tensor = torch.tensor(x, device=device, requires_grad=True)
    with device_path():
        y = filter_tensor(LAP, theta, tensor)
    y.backward(tensor.detach())
    np.testing.assert_allclose(y.detach().cpu(), expected, atol=1e-12)
    np.testing.assert_allclose(tensor.grad.cpu(), expected, atol=1e-12)
