import gc
import weakref

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.backends import registry
from gcnn_engine.backends.base import Backend, RouteCosts
from gcnn_engine.backends.ops import max_pool, max_unpool
from gcnn_engine.base.progress import listen
from gcnn_engine.filters import ops
from tests.engine.nn.oracles import assert_same_with_gradients, dense_chebconv, randn, scrambled
from tests.graphs import random_graph, star

LAP = ge.laplacian(random_graph(1, 6, 0.6))


@pytest.fixture(params=[None, "cuda"], ids=["own", "cuda"])
def backend(request):
    with registry.use_backend(request.param):
        yield


def calls(device):
    """Each operator, with arguments for it."""
    like = randn(6, 2, device=device)
    matrix = ops.Operator(LAP.scaled).like(like)
    runs = [torch.tensor(each, device=device).int() for each in ([0, 1, 6], [4, 0, 1, 2, 3, 5])]
    winners = max_pool(like, *runs)[1]
    return {
        "terms": (ops.chebyshev_terms, randn(6, 2, 2, device=device), 3, *matrix),
        "terms of one channel": (ops.chebyshev_terms, randn(6, 2, 1, device=device), 3, *matrix),
        "sum": (ops.chebyshev_sum, randn(12, 6, device=device), 3, *matrix),
        "series": (ops.chebyshev_series, like, [1.0, -2.0, 0.5], *matrix),
        "pool": (max_pool, like, *runs),
        "unpool": (max_unpool, randn(2, 2, device=device), winners, *runs),
    }


NAMES = ["terms", "terms of one channel", "sum", "series", "pool", "unpool"]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_opcheck(backend, device, name):
    op, *arguments = calls(device)[name]
    op = getattr(torch.ops.gcnn, op.__name__).default
    assert set(torch.library.opcheck(op, tuple(arguments)).values()) == {"SUCCESS"}


@pytest.mark.parametrize("dispatched", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_first_and_second_derivatives(backend, device, name, dispatched):
    op, x, *rest = calls(device)[name]
    op = getattr(torch.ops.gcnn, op.__name__) if dispatched else op
    for check in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check(lambda x: op(x, *rest), x, nondet_tol=1e-12, fast_mode=True)


@pytest.mark.parametrize("name", ["terms", "series", "pool", "unpool"])
def test_an_operator_refuses_the_wrong_number_of_rows(device, name):
    op, x, *rest = calls(device)[name]
    with pytest.raises(ge.InputError, match="rows"):
        op(x[1:], *rest)


@pytest.mark.slow
def test_a_tracer_sees_the_operators():
    layers = [nn.ChebConv(LAP, 1, 3, 3), nn.GCNConv(LAP.graph, 3, 3), nn.ChebConv(LAP, 3, 2, 2)]
    model = torch.nn.Sequential(*layers, nn.ClusterPool([0, 0, 1, 1, 2, 2]))
    x = torch.linspace(-1, 1, 12).view(2, 6, 1)
    expected, traced = model(x), make_fx(model)(x)
    for name in ("chebyshev_terms", "chebyshev_series", "chebyshev_sum", "max_pool"):
        assert f"torch.ops.gcnn.{name}" in traced.code
    assert torch.equal(traced(x), expected)


def test_an_operator_refuses_a_column_out_of_range():
    op, x, theta, starts, columns, values = calls("cpu")["series"]
    with pytest.raises(ge.InputError, match="outside 0 to 5"):
        op(x, theta, starts, columns + 1, values)


def test_a_layer_takes_its_graph_at_call_time(backend, device):
    graph = random_graph(2, 11, 0.4)
    lap, x = ge.laplacian(graph), randn(2, 11, 3, device=device)
    for n_out, route in [(2, "auto"), (4, "eigenbasis")]:
        conv = scrambled(nn.ChebConv(LAP, 3, n_out, 4, route=route), device)
        expected = dense_chebconv(lap, x, conv.weight, conv.bias)
        torch.testing.assert_close(conv(x[0].detach().to_sparse(), lap), expected[0])
        assert_same_with_gradients(conv(x, lap), expected, [x, conv.weight])
        assert conv(x[:, :6]).shape == (2, 6, n_out)
    with pytest.raises(ge.InputError, match="works on the normalised"):
        conv(x, ge.laplacian(graph, "combinatorial"))
    for variant in ("renormalized", "first-order", "single"):
        given, own = (
            scrambled(nn.GCNConv(each, 3, 2, variant=variant), device)
            for each in (LAP.graph, graph)
        )
        assert torch.equal(given(x, graph), own(x))


@pytest.mark.slow
def test_the_operator_of_a_call_is_freed_with_its_graph(backend):
    lap, x = ge.laplacian(random_graph(3, 9, 0.5)), torch.ones(9, 1)
    conv = nn.ChebConv(LAP, 1, 1, 3)
    conv(x, lap)
    values = weakref.ref(conv.operator_of(lap).like(x)[2])
    del lap
    gc.collect()
    assert values() is None


def test_a_new_back_end_is_one_entry(monkeypatch):
    steps = []

    class Small(Backend):
        memory_budget = 2**20
        costs = RouteCosts(max_eigenbasis_nodes=0)

        def step(self, *matrix):
            steps.append(len(matrix[0]) - 1)
            return super().step(*matrix)

    model, x = nn.build("GC4-P2-GC4", ge.ring_graph(8), K=3), torch.linspace(0, 1, 16).view(2, 8)
    expected = model(x)
    monkeypatch.setitem(registry.BACKENDS, "small", Small)
    with registry.use_backend("small"):
        torch.testing.assert_close(model(x), expected)
        with pytest.raises(ge.InputError, match="smaller batch"):
            model(x.repeat(10_000, 1))
    assert steps == [8, model.tree.graphs[1].n_nodes]


@pytest.mark.parametrize("width", [1, 39])
def test_a_hubs_sum_is_rounded_once(backend, device, width):
    matrix = ge.laplacian(star(5000)).scaled
    x = torch.full((5001, width), 0.1, device=device)
    found = ops.chebyshev_series(x, [0.5, 1], *ops.Operator(matrix).like(x)).cpu()
    exact = matrix.astype(np.float32) @ x.cpu().double().numpy() + 0.05
    np.testing.assert_allclose(found, exact, rtol=2e-7)


def test_a_long_float32_filter_on_a_star_is_accurate(backend, device):
    lap, x = ge.laplacian(star(2000)), np.ones(2001, np.float32)
    exact = x.astype(float) @ lap.scaled  # the spectrum is −1, 0 and 1, where T_999(t) = t
    last = ge.Chebyshev([0] * 999 + [1])
    for found in (
        last.apply(lap, x),
        last.apply(lap, torch.tensor(x, device=device)).cpu().numpy(),
    ):
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, exact, rtol=1e-6)


@pytest.mark.parametrize("graph", [star(2000), 1 - np.eye(4)], ids=["star", "regular"])
@pytest.mark.parametrize(("n_in", "n_out"), [(1, 1), (2, 1)])
def test_a_long_float32_layer_is_accurate(backend, device, graph, n_in, n_out):
    lap, K = ge.laplacian(graph), 300
    conv = nn.ChebConv(lap, n_in, n_out, K, route="recurrence").to(device)
    conv.weight.detach().zero_()[-1, 0] = 1
    mode = torch.tensor(np.sqrt(lap.graph.degrees), device=device).float()[:, None]
    x = mode.repeat(1, n_in).requires_grad_()
    y = conv(x)  # this mode has the eigenvalue −1, where T_299 is −1
    y.backward(mode)
    for found in (y, x.grad[:, :1]):
        torch.testing.assert_close(found, -mode, rtol=1e-5, atol=0)


def test_filtering_a_tensor_reports_progress_and_a_gcn_layer_does_not(backend, device):
    x, seen = torch.ones(6, 1, device=device), []
    with listen(lambda *report: seen.append(report)):
        nn.GCNConv(LAP.graph, 1, 1).to(device)(x)
        ge.Chebyshev([1, 2, 3, 4]).apply(LAP, x)
    assert seen == [("Filtering", share) for share in (0.25, 0.5, 0.75, 1)]


def test_a_large_graph_gives_tensors_the_answer_of_arrays(backend, device):
    lap, series = ge.laplacian(ge.ring_graph(4000)), ge.Chebyshev(np.arange(9.0))
    x = randn(4000, 2, device=device)
    y = series.apply(lap, x)
    y.backward(x.detach())
    for found in (y.detach(), x.grad):
        np.testing.assert_allclose(
            found.cpu(), series.apply(lap, x.detach().cpu().numpy()), 0, 1e-11
        )
