import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn
from tests.engine.nn.oracles import (
    assert_same_with_gradients,
    dense_chebconv,
    pyg_edges,
    randn,
    scrambled,
)
from tests.graphs import AWKWARD, random_graph

pytestmark = pytest.mark.usefixtures("both_paths")

GRAPH = random_graph(0)
LAP = ge.laplacian(GRAPH)


@pytest.fixture
def conv(device):
    return scrambled(nn.ChebConv(LAP, 3, 4, K=5), device)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["recurrence", "eigenbasis"])
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize(("n_in", "n_out", "K"), [(1, 5, 6), (3, 4, 2), (7, 2, 9), (4, 1, 1)])
def test_matches_pyg(device, route, kind, n_in, n_out, K):
    from torch_geometric.nn import ChebConv

    lap = ge.laplacian(GRAPH, kind)
    conv = scrambled(nn.ChebConv(lap, n_in, n_out, K, route=route), device)
    peer = ChebConv(n_in, n_out, K, "sym" if kind == "normalized" else None)
    weights = {f"lins.{k}.weight": conv.weight[k].T for k in range(K)} | {"bias": conv.bias}
    x = randn(3, 30, n_in, device=device)
    arguments = (x, *pyg_edges(GRAPH, x), None, x.new_tensor(lap.lmax))
    expected = torch.func.functional_call(peer, weights, arguments)
    assert_same_with_gradients(conv(x), expected, [x, conv.weight, conv.bias])


@pytest.mark.slow
@pytest.mark.parametrize("route", ["recurrence", "eigenbasis"])
@pytest.mark.parametrize(("n_in", "n_out"), [(1, 32), (16, 24), (40, 8), (300, 40), (32, 1)])
def test_float32_products_of_training_size(device, route, n_in, n_out):
    lap = ge.laplacian(ge.grid_graph(14))
    conv = scrambled(nn.ChebConv(lap, n_in, n_out, 12, route=route), device, torch.float32)
    x = randn(33, 196, n_in, device=device, dtype=torch.float32)
    expected = dense_chebconv(lap, x, conv.weight, conv.bias)
    assert_same_with_gradients(conv(x), expected, [x, conv.weight, conv.bias], 2e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs(device, name):
    for kind, K, n_out in [("normalized", 4, 3), ("combinatorial", 3, 1), ("normalized", 1, 2)]:
        lap = ge.laplacian(AWKWARD[name], kind)
        conv = scrambled(nn.ChebConv(lap, 2, n_out, K), device)
        x = randn(2, lap.n_nodes, 2, device=device)
        expected = dense_chebconv(lap, x, conv.weight, conv.bias)
        assert_same_with_gradients(conv(x), expected, [x, conv.weight, conv.bias])


@pytest.mark.slow
@pytest.mark.parametrize("route", ["recurrence", "eigenbasis"])
@pytest.mark.parametrize(("n_in", "n_out"), [(1, 2), (2, 2), (3, 1)])
def test_first_and_second_derivatives(device, route, n_in, n_out):
    lap = ge.laplacian(random_graph(1, 5, 0.6))
    conv = scrambled(nn.ChebConv(lap, n_in, n_out, 3, route=route), device)

    def layer(x, weight, bias):
        return torch.func.functional_call(conv, {"weight": weight, "bias": bias}, x)

    inputs = (randn(2, 5, n_in, device=device), conv.weight, conv.bias)
    assert torch.autograd.gradcheck(layer, inputs, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(layer, inputs, nondet_tol=1e-12, fast_mode=True)


@pytest.mark.slow
def test_gradient_penalty_at_training_size(device):
    lap = ge.laplacian(ge.grid_graph(14))
    conv = scrambled(nn.ChebConv(lap, 8, 16, 6), device, torch.float32)
    x = randn(32, 196, 8, device=device, dtype=torch.float32)
    slopes = [
        torch.autograd.grad(y.square().sum(), x, create_graph=True)[0]
        for y in (conv(x), dense_chebconv(lap, x, conv.weight, conv.bias))
    ]
    assert_same_with_gradients(*slopes, [x, conv.weight, conv.bias], 2e-5)


def test_exactly_zero_beyond_its_reach(device):
    conv = nn.ChebConv(ge.laplacian(ge.path_graph(30)), 1, 8, K=6, bias=False).to(device)
    impulse = torch.eye(30, 1, device=device)
    assert conv(impulse).any(1).tolist() == [True] * 6 + [False] * 24


def test_called_twice_before_backward(device):
    conv = scrambled(nn.ChebConv(LAP, 3, 3, 4), device)
    x = randn(2, 30, 3, device=device)
    expected = x
    for _ in range(2):
        expected = dense_chebconv(LAP, expected.relu(), conv.weight, conv.bias)
    assert_same_with_gradients(conv(conv(x.relu()).relu_()), expected, [x, conv.weight])


def test_any_layout_of_input(conv, device):
    x = randn(4, 30, 6, device=device)
    for view in (x[::2, :, ::2], x[:1, :, :3].expand(5, -1, -1), x.mT.contiguous().mT[..., :3]):
        assert conv(view).is_contiguous()
        expected = dense_chebconv(LAP, view, conv.weight, conv.bias)
        assert_same_with_gradients(conv(view), expected, [view])
    node_major = x[..., :3].transpose(0, 1).contiguous().transpose(0, 1)
    torch.testing.assert_close(conv(node_major), conv(x[..., :3]))
    torch.testing.assert_close(conv(x[0, :, :3]), conv(x[..., :3])[0])
    assert conv(x[:0, :, :3]).shape == (0, 30, 4)


def test_integer_input(conv, device):
    x = torch.arange(90, device=device).view(30, 3)
    assert torch.equal(conv(x), conv(x.double()))


def test_double_is_exact_after_a_spell_in_float(device):
    conv = nn.ChebConv(LAP, 3, 4, 5, route="eigenbasis").to(device).float()
    x = randn(2, 30, 3, device=device)
    with torch.inference_mode():
        conv(x.float())
    conv(x.float()).sum().backward()
    expected = dense_chebconv(LAP, x, conv.double().weight)
    torch.testing.assert_close(conv(x), expected, rtol=0, atol=1e-12)


def test_autocast_keeps_the_layers_precision(conv, device):
    x = randn(2, 30, 3, device=device, dtype=torch.bfloat16)
    with torch.autocast(torch.device(device).type, torch.bfloat16):
        y = conv.float()(x)
    assert torch.equal(y, conv(x.float()))
    y.sum().backward()
    assert x.grad.dtype == torch.bfloat16


def test_copies_are_equal_and_independent(conv, device):
    x = randn(2, 30, 3, device=device)
    y = conv(x)
    for twin in (copy.deepcopy(conv), pickle.loads(pickle.dumps(conv))):
        assert torch.equal(twin(x), y)
        twin.weight.data.zero_()
        assert torch.equal(conv(x), y)


def test_state_dict_carries_lmax(device):
    saved = scrambled(nn.ChebConv(ge.laplacian(GRAPH, lmax="estimate"), 3, 4, 5), device)
    file = io.BytesIO()
    torch.save(saved.state_dict(), file)
    conv = nn.ChebConv(LAP, 3, 4, 5).to(device).double()
    conv.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    x = randn(30, 3, device=device)
    assert conv.lap.lmax < 2
    assert torch.equal(conv(x), saved(x))
    with pytest.raises(ge.InputError, match="would diverge"):
        nn.ChebConv(ge.laplacian(ge.path_graph(9)), 3, 4, 5).load_state_dict(saved.state_dict())


def test_threads_share_a_layer(device):
    conv = scrambled(nn.ChebConv(ge.laplacian(ge.grid_graph(12)), 4, 4, 8), device)
    inputs = [randn(16, 144, 4, device=device, seed=seed) for seed in range(12)]

    def gradient(x):
        return torch.autograd.grad(conv(x).square().sum(), x)[0]

    with ThreadPoolExecutor(4) as pool:
        torch.testing.assert_close(list(pool.map(gradient, inputs)), list(map(gradient, inputs)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.ChebConv(GRAPH, 1, 1, 2), "Expected a Laplacian"),
        (lambda: nn.ChebConv(LAP, 1, 1, 0), "K must be"),
        (lambda: nn.ChebConv(LAP, 1, 1, 10**6), "K must be"),
        (lambda: nn.ChebConv(LAP, 0, 1, 2), "in_channels"),
        (lambda: nn.ChebConv(LAP, 10**5, 10**5, 2), "GiB"),
        (lambda: nn.ChebConv(LAP, 1, 1, 2)(torch.ones(29, 1)), r"\(30, channels\)"),
        (lambda: nn.ChebConv(LAP, 1, 1, 2)(torch.ones(30, 2)), "in_channels=1"),
        (lambda: nn.ChebConv(LAP, 1, 1, 2)(torch.ones(30, 1).double()), "Convert one"),
        (lambda: nn.ChebConv(LAP, 1, 1, 2).half()(torch.ones(30, 1).half()), "too coarse"),
        (lambda: nn.ChebConv(LAP, 1, 99, 9)(torch.ones(1).expand(10**6, 30, 1)), "smaller batch"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ge.InputError, match=message):
        call()
