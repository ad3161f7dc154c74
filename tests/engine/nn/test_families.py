import numpy as np
import pytest
import torch
from scipy.interpolate import BarycentricInterpolator, CubicSpline

import gcnn_engine as ge
from gcnn_engine import nn
from tests.engine.nn.oracles import (
    assert_same_with_gradients,
    dense_spectral,
    pyg_edges,
    randn,
    scrambled,
)
from tests.graphs import AWKWARD, random_graph

pytestmark = pytest.mark.usefixtures("both_paths")

GRAPH = random_graph(2, 20, 0.3)
LAP = ge.laplacian(GRAPH)
VALUES, VECTORS = np.linalg.eigh(LAP.matrix.toarray())


def assert_has_gains(conv, gains, device):
    x = randn(2, 20, conv.in_channels, device=device)
    expected = dense_spectral(x.new_tensor(VECTORS[:, : len(gains)]), x, gains, conv.bias)
    assert_same_with_gradients(conv(x), expected, [x, *conv.parameters()])


@pytest.mark.parametrize("d", [None, 7])
def test_nonparam(device, d):
    conv = scrambled(nn.NonParamConv(LAP, 2, 3, d=d), device)
    assert conv.weight.shape == (d or 20, 2, 3)
    assert_has_gains(conv, conv.weight, device)


@pytest.mark.parametrize(
    ("over", "places"), [("index", np.arange(12)), ("eigenvalue", VALUES[:12])]
)
def test_spline(device, over, places):
    conv = scrambled(nn.SplineConv(LAP, 2, 3, K=5, over=over, d=12), device)
    basis = CubicSpline(np.linspace(0, places[-1], 5), np.eye(5))(places)
    assert_has_gains(conv, torch.tensordot(conv.weight.new_tensor(basis), conv.weight, 1), device)


@pytest.mark.parametrize("shared", [False, True])
def test_interpolated_passes_through_its_clipped_gains(device, shared):
    conv = scrambled(nn.InterpolatedConv(LAP, 2, 3, K=6, shared=shared), device)
    nodes = 1 - np.cos(np.pi * (np.arange(6) + 0.5) / 6)
    lagrange = conv.weight.new_tensor(BarycentricInterpolator(nodes, np.eye(6))(VALUES))
    assert_has_gains(conv, (lagrange @ conv.gains.relu())[:, None] * conv.weight, device)


def test_a_saved_eigenbasis_comes_back():
    lap = ge.laplacian(ge.ring_graph(8))
    saved, loaded = nn.NonParamConv(lap, 1, 2).double(), nn.NonParamConv(lap, 1, 2).double()
    state = saved.state_dict()
    # Modes 1 and 2 share an eigenvalue, so another solver might have swapped them.
    state["modes"] = state["modes"][:, [0, 2, 1, 3, 4, 5, 6, 7]]
    loaded.load_state_dict(state)
    x = randn(1, 8, 1)
    torch.testing.assert_close(loaded(x), dense_spectral(state["modes"], x, saved.weight))
    assert not torch.allclose(loaded(x), saved(x))


@pytest.mark.parametrize("name", ["isolated first", "no edges", "directed", "components"])
@pytest.mark.parametrize(("n_in", "n_out"), [(2, 5), (5, 2)])
def test_gcn_matches_pyg(device, name, n_in, n_out):
    from torch_geometric.nn import GCNConv

    graph = AWKWARD[name]
    conv = scrambled(nn.GCNConv(graph, n_in, n_out), device)
    x = randn(2, graph.n_nodes, n_in, device=device)
    weights = {"lin.weight": conv.weight.T, "bias": conv.bias}
    expected = torch.func.functional_call(GCNConv(n_in, n_out), weights, (x, *pyg_edges(graph, x)))
    assert_same_with_gradients(conv(x), expected, [x, conv.weight, conv.bias])


@pytest.mark.parametrize(
    ("variant", "formula"),
    [
        ("first-order", lambda s, x, w: x @ w[0] + s @ x @ w[1]),
        ("single", lambda s, x, w: (x + s @ x) @ w),
        ("neighbours", lambda s, x, w: s @ x @ w),
        ("perceptron", lambda s, x, w: x @ w),
    ],
)
def test_kipfs_table(device, variant, formula):
    conv = scrambled(nn.GCNConv(GRAPH, 3, 2, variant=variant), device)
    x = randn(2, 20, 3, device=device)
    s = x.new_tensor(GRAPH.weights.toarray() / np.sqrt(np.outer(GRAPH.degrees, GRAPH.degrees)))
    expected = formula(s, x, conv.weight) + conv.bias
    assert_same_with_gradients(conv(x), expected, [x, conv.weight, conv.bias])
    _, (low, high) = conv.responses()
    assert_has_gains(conv, low + x.new_tensor(VALUES)[:, None, None] / 2 * (high - low), device)


def test_chebyshev_responses_are_the_filters(device):
    conv = scrambled(nn.ChebConv(LAP, 2, 3, 7), device).requires_grad_(False)
    frequencies, gains = conv.responses()
    expected = ge.Chebyshev(conv.weight[:, 1, 2].tolist()).response(LAP, frequencies.numpy())
    np.testing.assert_allclose(gains[:, 1, 2].cpu(), expected, atol=1e-12)


def test_kernels_are_the_localised_filters(device):
    conv = scrambled(nn.ChebConv(LAP, 2, 3, 3), device).requires_grad_(False)
    expected = ge.Chebyshev(conv.weight[:, 1, 2].tolist()).localize(LAP, 5)
    np.testing.assert_allclose(conv.kernels(5)[:, 1, 2].cpu(), expected, atol=1e-12)


@pytest.mark.parametrize("threshold", [0, 1])
def test_locally_connected(device, threshold):
    conv = scrambled(nn.LocallyConnected(GRAPH, 2, 3, threshold=threshold), device)
    allowed = (GRAPH.weights.toarray() > threshold) | np.eye(20, dtype=bool)
    assert sorted(conv.pairs.T.tolist()) == np.argwhere(allowed).tolist()
    x = randn(4, 20, 2, device=device)
    dense = x.new_zeros(20, 20, 2, 3)
    dense[conv.pairs[0], conv.pairs[1]] = conv.weight
    expected = torch.einsum("bji,njio->bno", x, dense) + conv.bias
    assert_same_with_gradients(conv(x), expected, [x, conv.weight, conv.bias])


@pytest.mark.parametrize("seed", range(5))
def test_clusters_surround_a_centre_and_add_up_their_weights(seed):
    graph = random_graph(seed)
    clusters, coarse = nn.agglomerate(graph, 4)
    weights, membership = graph.weights.toarray(), np.eye(coarse.n_nodes)[clusters]
    for members in membership.T.astype(bool):
        assert 1 <= members.sum() <= 4
        assert (weights[members][:, members] > 0).sum(1).max() == members.sum() - 1
    between = membership.T @ weights @ membership
    np.testing.assert_allclose(coarse.weights.toarray(), between - np.diag(np.diag(between)))


def test_grid_layers(device):
    graph = ge.grid_graph(5, 6)
    conv = scrambled(nn.GridConv(graph, 2, 3), device)
    x = randn(2, 30, 2, device=device)
    padded = torch.nn.functional.pad(x.view(2, 5, 6, 2), (0, 0, 2, 2, 2, 2))
    shifts = [padded[:, r : r + 5, c : c + 6] for r in range(5) for c in range(5)]
    images = sum(shift @ w for shift, w in zip(shifts, conv.weight, strict=True)) + conv.bias
    blocks = [images[:, r : r + 2, c : c + 2].amax((1, 2)) for r in (0, 2, 4) for c in (0, 2, 4)]
    ours = nn.GridPool(graph, 4)(conv(x))
    assert_same_with_gradients(ours, torch.stack(blocks, 1), [x, conv.weight, conv.bias])
