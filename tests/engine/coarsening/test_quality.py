"""The quality measures, the eigensolver under them and Kron reduction, against dense algebra."""

import networkx
import numpy as np
import pygsp
import pytest
from scipy import linalg, sparse

import gcnn_engine as ge
from gcnn_engine.coarsening.kron import MAX_KRON_NODES, kron_reduce
from gcnn_engine.coarsening.multigrid import lowest_eigenpairs
from gcnn_engine.coarsening.quality import eigenvalue_error, normalised_cut, quality, restored
from tests.graphs import AWKWARD, random_graph, star


def dense_laplacian(graph):
    return np.diag(graph.degrees) - graph.weights.toarray()


HARD = {
    "small": lambda: random_graph(0),
    "many components": lambda: random_graph(1, 900, 0.002),
    "repeated eigenvalues": lambda: ge.ring_graph(700),
    "star": lambda: star(600),
    "power law": lambda: ge.as_graph(networkx.barabasi_albert_graph(700, 2, seed=0)),
    "pairs": lambda: ge.as_graph(sparse.block_diag([[[0, k], [k, 0]] for k in range(1, 300)])),
    "uneven weights": lambda: ge.as_graph(random_graph(2, 600, 0.01).weights.power(6)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_lowest_eigenpairs_are_the_dense_ones(name, weighted):
    graph = HARD[name]()
    mass = np.random.default_rng(0).integers(1, 1 + 8**weighted, graph.n_nodes)
    values, vectors = lowest_eigenpairs(graph, 9, mass)
    lap = dense_laplacian(graph)
    expected = linalg.eigvalsh(lap, np.diag(mass))[graph.n_components :][:9]
    np.testing.assert_allclose(values, expected, rtol=3e-3)
    np.testing.assert_allclose(vectors.T @ (mass[:, None] * vectors), np.eye(9), atol=1e-6)
    np.testing.assert_allclose(vectors.T @ lap @ vectors, np.diag(values), atol=1e-6)


@pytest.mark.parametrize("density", [0.02, 0.1])
def test_the_measures_follow_their_definitions(density):
    graph = random_graph(0, 120, density)
    tree, lap = ge.coarsen(graph, 2), dense_laplacian(graph)
    signal = np.random.default_rng(0).normal(5, 1, 120)
    members = np.eye(tree.graphs[2].n_nodes)[tree.ancestors(0)].T
    c = members / np.sqrt(members.sum(axis=1, keepdims=True))
    fine, coarse = (linalg.eigvalsh(m)[graph.n_components :][:9] for m in (lap, c @ lap @ c.T))
    volumes = members @ graph.degrees
    cuts = (members @ lap @ members.T).diagonal()
    row = quality(tree, signal).loc[2]
    assert row.eigenvalue_error == pytest.approx(np.mean([0, *abs(coarse - fine) / fine]))
    assert row.normalised_cut == pytest.approx((cuts[volumes > 0] / volumes[volumes > 0]).sum())
    lost = np.linalg.norm(signal - c.T @ c @ signal)
    assert row.signal_error == pytest.approx(lost / np.linalg.norm(signal - signal.mean()))
    assert row.shrinkage == tree.graphs[1].n_nodes / tree.graphs[2].n_nodes
    assert normalised_cut(tree, 0) == (graph.degrees > 0).sum()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("name", "published"), [("Minnesota", 0.431), ("Airfoil", 0.201)])
def test_local_variation_reaches_loukas_figure(name, published):
    graph = ge.as_graph(sparse.csr_array(getattr(pygsp.graphs, name)().W, dtype=float))
    errors = {}
    for method in ("variation", "graclus"):
        tree = ge.coarsen(graph, method=method, reduction=0.5)
        assert tree.graphs[-1].n_nodes == (graph.n_nodes + 1) // 2
        errors[method] = eigenvalue_error(tree, tree.levels)
    assert 0.5 * published < errors["variation"] <= 1.25 * published
    assert errors["variation"] < errors["graclus"]


@pytest.mark.parametrize("seed", range(3))
def test_kron_reduction_keeps_every_resistance(seed):
    graph = random_graph(seed, 50, 0.2)
    kron = kron_reduce(graph, 3, seed)
    assert [level.n_nodes for level in kron.graphs] == [50, 25, 13, 7]

    def resistances(graph):
        inverse = np.linalg.pinv(dense_laplacian(graph), hermitian=True, rcond=1e-10)
        return inverse.diagonal() + inverse.diagonal()[:, None] - 2 * inverse

    kept = kron.kept[3]
    expected = resistances(graph)[np.ix_(kept, kept)]
    np.testing.assert_allclose(resistances(kron.graphs[3]), expected, atol=1e-9)
    signal = np.random.default_rng(seed).random(50)
    smooth = restored(kron, signal, 3)
    np.testing.assert_array_equal(smooth[kept], signal[kept])
    np.testing.assert_allclose(np.delete(dense_laplacian(graph) @ smooth, kept), 0, atol=1e-9)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("reduce", [ge.coarsen, kron_reduce])
def test_a_constant_survives_on_every_graph(reduce, name):
    graph = AWKWARD[name]
    reduced, constant = reduce(graph, 4), np.full(graph.n_nodes, 0.3)
    assert reduced.graphs[4].n_components == graph.n_components
    np.testing.assert_allclose(restored(reduced, constant, 4), 0.3)
    assert (quality(reduced, constant).signal_error == 0).all()


def test_kron_reduction_refuses_a_large_graph():
    with pytest.raises(ge.InputError, match="limited to 5,000"):
        kron_reduce(ge.path_graph(MAX_KRON_NODES + 1))
