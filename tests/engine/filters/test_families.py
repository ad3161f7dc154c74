from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import linalg
from scipy.interpolate import make_interp_spline

import gcnn_engine as ge
from gcnn_engine.filters import experiments, responses
from tests.graphs import AWKWARD, random_graph

RNG = np.random.default_rng(5)
LAP = ge.laplacian(random_graph(2, 40, 0.2))
VALUES, VECTORS = linalg.eigh(LAP.matrix.toarray())
GAINS, POINTS, X = RNG.normal(size=40), RNG.normal(size=6), RNG.normal(size=(40, 2))


def spline(places):
    return make_interp_spline(np.linspace(places[0], places[-1], 6), POINTS)(places)


CASES = {
    "free": (ge.NonParametric(GAINS), GAINS),
    "free, cut off": (ge.NonParametric(GAINS[:9]), np.pad(GAINS[:9], (0, 31))),
    "spline": (ge.Spline(POINTS), spline(np.arange(40))),
    "spline on eigenvalues": (ge.Spline(POINTS, over="eigenvalue"), spline(VALUES)),
    "spline, cut off": (ge.Spline(POINTS, d=15), np.pad(spline(np.arange(15)), (0, 25))),
    "powers": (ge.Polynomial(POINTS), np.vander(VALUES, 6, increasing=True) @ POINTS),
    "lanczos": (ge.Lanczos(lambda values: np.exp(-3 * values), 25), np.exp(-3 * VALUES)),
}


@pytest.mark.parametrize("name", CASES)
def test_each_family_equals_the_dense_answer(name, device):
    family, gains = CASES[name]
    exact = VECTORS * gains @ VECTORS.T
    assert np.allclose(family.apply(LAP, X), exact @ X)
    assert np.allclose(family.localize(LAP, 7), exact[7])
    assert np.allclose(family.response(LAP, VALUES), gains)
    single = family.apply(LAP, X[:, 0].astype(np.float32))
    assert single.dtype == np.float32
    assert np.allclose(single, exact @ X[:, 0], atol=1e-3)
    x = torch.tensor(X, requires_grad=True, device=device)
    family.apply(LAP, x).sum().backward()
    assert np.allclose(x.grad.cpu(), exact @ np.ones_like(X))


def test_free_gains_spread_and_smooth_gains_stay_near():
    rng, lap = np.random.default_rng(0), ge.laplacian(ge.path_graph(64), "combinatorial")
    families = ge.NonParametric(rng.normal(size=64)), ge.Spline(rng.normal(size=6))
    sizes = [np.abs(family.localize(lap, 32)) for family in families]
    assert [(size > 0.05 * size.max()).sum() for size in sizes] == [60, 15]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize("name", AWKWARD)
def test_lanczos_survives_breakdown_and_zero_signals(name, kind):
    lap = ge.laplacian(AWKWARD[name], kind)
    values, vectors = np.linalg.eigh(lap.matrix.toarray())
    x = np.column_stack([np.zeros(lap.n_nodes), vectors[:, -1], np.arange(lap.n_nodes) * 1e-200])
    y = ge.Lanczos(lambda values: 1 / (1 + values), 40).apply(lap, x)
    expected = vectors / (1 + values) @ vectors.T @ x
    assert np.allclose(y * [1, 1, 1e200], expected * [1, 1, 1e200])


@pytest.mark.parametrize("graph", [random_graph(3), AWKWARD["many isolated"]])
def test_gcn_equals_pytorch_geometrics(graph):
    from torch_geometric.nn import GCNConv
    from torch_geometric.utils import from_scipy_sparse_matrix

    layer, x = GCNConv(1, 1, bias=False).double(), RNG.normal(size=(graph.n_nodes, 1))
    torch.nn.init.ones_(layer.lin.weight)
    edges = from_scipy_sparse_matrix(graph.weights)
    twice = layer(layer(torch.tensor(x), *edges), *edges).detach()
    assert np.allclose(ge.GCN(2).apply(ge.laplacian(graph), x), twice)


@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
def test_gcns_response_is_exact_on_a_regular_graph(kind):
    lap = ge.laplacian(ge.ring_graph(12), kind)
    values, vectors = np.linalg.eigh(lap.matrix.toarray())
    assert np.allclose(ge.GCN(3).apply(lap, vectors), vectors * ge.GCN(3).response(lap, values))


def test_wavelets_equal_pygsps():
    import pygsp

    graph, x = ge.example("sensor"), RNG.normal(size=300)
    theirs = pygsp.graphs.Graph(graph.weights)
    theirs.compute_fourier_basis()
    lap, bank = ge.laplacian(graph, "combinatorial", theirs.lmax), pygsp.filters.Abspline(theirs, 6)
    ours = ge.Wavelets(5, K=31)
    exact = [response(theirs.e) for response in ours.responses(lap)]
    assert np.allclose(exact, bank.evaluate(theirs.e))
    # PyGSP's default quadrature has only as many points as terms, so give it as many as ours.
    fits = [pygsp.filters.compute_cheby_coeff(bank, m=30, N=4096, i=band) for band in range(6)]
    expected = pygsp.filters.cheby_op(theirs, np.array(fits), x).reshape(6, 300).T
    assert np.allclose(ours.apply(lap, x), expected)
    assert np.allclose(ge.Wavelets(5, K=400).apply(lap, x), bank.filter(x, "exact"), atol=2e-3)
    assert np.allclose(ours.localize(lap, 4), ours.apply(lap, np.eye(300)[4]))


@pytest.mark.parametrize("family", experiments.FAMILIES)
@pytest.mark.parametrize("name", ["one node", "no edges", "components"])
def test_every_family_can_be_compared(family, name):
    lap = ge.laplacian(AWKWARD[name])
    for K in (1, 4):
        trial = experiments.try_family(family, responses.preset("heat", 0.2, 2), lap, K, 0)
        assert np.isfinite(trial.kernel.values).all()
        assert trial.kernel.reach is None or trial.kernel.radius() <= trial.kernel.reach


def test_only_gains_that_differ_within_a_repeated_eigenvalue_are_arbitrary():
    def arbitrary(family, graph):
        return experiments.try_family(family, np.cos, ge.laplacian(graph), 5, 0).arbitrary

    assert arbitrary("spline", ge.ring_graph(20))
    assert not arbitrary("spline", ge.path_graph(20))
    assert not arbitrary("spline-values", ge.ring_graph(20))


def test_families_that_need_the_whole_basis_decline_and_give_its_cost():
    lap = ge.laplacian(ge.path_graph(100_000))
    with pytest.raises(ge.InputError, match=r"80\.0 GB"):
        ge.Spline([1, 0]).localize(lap, 0)
    with pytest.raises(ge.InputError, match=r"80\.0 GB"):
        experiments.try_family("free", np.cos, lap, 5, 0)


def test_too_low_an_lmax_blows_up_at_the_rate_of_its_top_eigenvalue():
    assert experiments.growth(LAP, VALUES[-1], 60).max() <= 1 + 1e-9
    sizes = experiments.growth(LAP, 0.8 * VALUES[-1], 200)
    assert sizes[-1] / sizes[-2] == pytest.approx(np.exp(np.arccosh(2 / 0.8 - 1)), rel=1e-3)


def test_plain_powers_lose_their_conditioning():
    table = experiments.conditioning(responses.preset("low-pass", 0.2, 2), LAP, 25)
    assert table.chebyshev_condition.max() < 2
    assert table.chebyshev_error.max() < 1e-6
    assert table.powers_condition[-1] > 1e15
    assert table.powers_error[2] < 1e-6 < 1 < table.powers_error[-1]
    chosen = ge.Chebyshev(POINTS)
    stretched = replace(LAP, lmax=3.0)
    assert np.allclose(chosen.as_powers(stretched).apply(LAP, X), chosen.apply(stretched, X))


def test_a_graph_filter_has_no_sense_of_direction():
    upright, flat = (experiments.oriented_kernel(angle) for angle in (0, 90))
    nearest, captured = experiments.nearest_graph_kernel(upright, 6)
    assert np.allclose(nearest, nearest.T)
    assert 0.2 < captured <= np.sum(((upright + flat) / 2) ** 2) / np.sum(upright**2)
    assert experiments.nearest_graph_kernel(upright - flat, 6)[1] == pytest.approx(0, abs=1e-12)
