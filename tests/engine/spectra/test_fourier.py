import numpy as np
import pytest
from scipy import linalg, sparse

import gcnn_engine as ge
from gcnn_engine.spectra import analysis, density, factorised, fourier
from tests.graphs import AWKWARD, random_graph, star


def beside(*graphs):
    return ge.as_graph(sparse.block_diag([graph.weights for graph in graphs]))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize(
    "graph",
    [
        ge.ring_graph(1100),
        ge.grid_graph(33),
        beside(*[ge.ring_graph(220)] * 5, AWKWARD["many isolated"]),
        beside(random_graph(0, 1050, 0.01), AWKWARD["many isolated"]),
        beside(star(1000), AWKWARD["no edges"]),
        ge.as_graph(sparse.csr_array((1100, 1100))),
    ],
)
@pytest.mark.parametrize("may_factorise", [True, False])
def test_the_lowest_modes_equal_the_dense_solvers(graph, kind, may_factorise, monkeypatch):
    if not may_factorise:
        monkeypatch.setattr(factorised, "_MAX_NODES", 0)
    lap = ge.laplacian(ge.Graph(graph.weights), kind)
    basis = ge.eigenbasis(lap, 15)
    assert np.allclose(basis.values, np.linalg.eigvalsh(lap.matrix.toarray())[:15], atol=1e-9)
    assert np.allclose(basis.vectors.T @ basis.vectors, np.eye(15))
    assert np.allclose(lap.matrix @ basis.vectors, basis.vectors * basis.values, atol=1e-4)


def test_factorising_declines_a_tangled_graph_and_notices_a_missed_mode(monkeypatch):
    def modes(graph):
        constant = np.full((graph.n_nodes, 1), graph.n_nodes**-0.5)
        return factorised.factorised_modes(ge.laplacian(graph, "combinatorial"), constant, 10)

    assert modes(random_graph(0, 1050, 0.02)) is None
    values, _ = modes(ge.ring_graph(1100))
    assert np.allclose(np.sort(values), 2 - 2 * np.cos(2 * np.pi * (np.arange(10) // 2 + 1) / 1100))

    def all_but_one(matrix, null, k, below, lowest=factorised._lowest):
        values, vectors = lowest(matrix, null, k + 1, below)
        kept = values.argsort()[1:]
        return values[kept], vectors[:, kept]

    monkeypatch.setattr(factorised, "_lowest", all_but_one)
    assert modes(ge.ring_graph(1100)) is None


def test_a_solver_that_stops_early_gives_way_to_the_next_or_to_an_error(monkeypatch):
    monkeypatch.setattr("gcnn_engine.coarsening.multigrid._MOST_STEPS", 2)
    expected = 1 - np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / 2000)
    np.testing.assert_allclose(ge.eigenbasis(ge.laplacian(ge.ring_graph(2000)), 5).values, expected)
    monkeypatch.setattr(factorised, "_MAX_NODES", 0)
    monkeypatch.setattr(fourier, "_LAST_RESORT_NODES", 0)
    with pytest.raises(ge.InputError, match="did not converge"):
        ge.eigenbasis(ge.laplacian(ge.ring_graph(2000)), 5)


def test_a_ring_has_the_fourier_series():
    modes = analysis.modes_of(ge.laplacian(ge.ring_graph(15), "combinatorial"))
    waves = (np.arange(15) + 1) // 2
    assert np.allclose(modes.basis.values, 2 - 2 * np.cos(2 * np.pi * waves / 15))
    assert modes.basis.multiplicities().tolist() == [1] + [2] * 14
    assert analysis.roughness(modes.lap, modes.mode(5)) == pytest.approx(modes.basis.values[5])


def test_mode_k_of_a_path_changes_sign_k_times():
    modes = analysis.modes_of(ge.laplacian(ge.path_graph(16), "combinatorial"))
    assert [round(15 * modes.sign_changes(k)) for k in range(16)] == list(range(16))


def test_a_large_graph_shows_the_modes_of_its_largest_component(monkeypatch):
    monkeypatch.setattr(analysis, "INTERACTIVE_DENSE_NODES", 20)
    modes = analysis.modes_of(ge.laplacian(beside(ge.path_graph(3), ge.path_graph(50))))
    assert np.isnan(modes.mode(1)).tolist() == [True] * 3 + [False] * 50
    assert np.allclose(modes.basis.values, 1 - np.cos(np.pi * np.arange(30) / 49))


def test_a_banded_spectrum_is_exact():
    found = density.spectrum(ge.laplacian(ge.path_graph(2000), "combinatorial"))
    assert found.exact
    assert np.allclose(found.values, 2 - 2 * np.cos(np.pi * np.arange(2000) / 2000))


@pytest.mark.slow
def test_the_estimated_density_is_near_the_true_one():
    n, edges = 20_000, np.linspace(0, 4, 21)
    found = density.spectrum(ge.laplacian(ge.ring_graph(n), "combinatorial"))
    true = np.histogram(2 - 2 * np.cos(2 * np.pi * np.arange(n) / n), edges)[0]
    assert not found.exact
    assert found.histogram(edges).sum() == pytest.approx(n)
    assert np.abs(found.histogram(edges) - true).sum() < 0.04 * n


def test_a_signals_energy_is_conserved_and_found_at_its_frequency():
    lap, edges = ge.laplacian(ge.path_graph(200), "combinatorial"), np.linspace(0, 4, 9)
    wave = 3 * fourier.eigenbasis(lap).vectors[:, 90]
    for find in (analysis.energy_by_frequency, density.signal_spectrum):
        assert np.allclose(find(lap, wave).histogram(edges), 9 * np.eye(8)[3])
        assert not find(lap, np.zeros(200)).histogram(edges).any()


def badly_scaled_path(n, decades, kind):
    """Its Laplacian, and its two lowest non-zero eigenvalues by a method exact to the last digits.

    They are the squared singular values of the bidiagonal incidence matrix, which bisection on the
    Golub-Kahan form finds to full relative accuracy (Demmel and Kahan, 1990).
    """
    weights = 10 ** np.random.default_rng(0).uniform(-decades / 2, decades / 2, n - 1)
    graph = ge.from_edges(np.arange(n - 1), np.arange(1, n), weights, n_nodes=n, undirected=True)
    mass = graph.degrees if kind == "normalized" else np.ones(n)
    beside = np.sqrt(np.c_[weights / mass[:-1], weights / mass[1:]]).ravel()
    roots = linalg.eigvalsh_tridiagonal(np.zeros(2 * n - 1), beside, "i", (n, n + 1), tol=1e-300)
    return ge.laplacian(graph, kind), roots**2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize(("n", "decades"), [(3000, 6), (1200, 3), (300, 14)])
def test_badly_scaled_weights_get_the_right_modes(n, decades, kind):
    lap, exact = badly_scaled_path(n, decades, kind)
    np.testing.assert_allclose(ge.eigenbasis(lap, 3).values[1:], exact, rtol=1e-4)
    if kind == "normalized":
        assert ge.sweep_cut(lap.graph).eigenvalue == pytest.approx(exact[0], rel=1e-3, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "decades"), [(1200, 14), (300, 40)])
def test_modes_that_no_solver_can_tell_apart_are_refused(n, decades, monkeypatch):
    monkeypatch.setattr(fourier, "_LAST_RESORT_NODES", 0)
    with pytest.raises(ge.InputError, match="orders of magnitude"):
        ge.eigenbasis(badly_scaled_path(n, decades, "combinatorial")[0], 3)
