from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

import gcnn_engine as ge
from tests.graphs import AWKWARD, random_graph

GRAPHS = AWKWARD | {
    "random": random_graph(0),
    "large random": random_graph(1, 400, 0.02),
    "long path": ge.path_graph(900),
    "grid": ge.grid_graph(28),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_both_laplacians_equal_pytorch_geometrics(name):
    from torch_geometric import utils

    graph = AWKWARD[name]
    edges, weights = utils.from_scipy_sparse_matrix(graph.weights)
    for kind, theirs in (("normalized", "sym"), ("combinatorial", None)):
        entries = utils.get_laplacian(edges, weights, theirs, num_nodes=graph.n_nodes)
        expected = utils.to_scipy_sparse_matrix(*entries, graph.n_nodes).toarray()
        assert np.allclose(ge.laplacian(graph, kind).matrix.toarray(), expected)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_estimate_is_tight_and_never_too_low(name, kind):
    lap = ge.laplacian(GRAPHS[name], kind, "estimate")
    true = np.linalg.eigvalsh(lap.matrix.toarray())[-1]
    assert lap.lmax > 0
    assert true <= lap.lmax * (1 + 1e-12)
    assert lap.lmax <= true * 1.0102 or true == 0


def test_a_given_lmax_must_cover_the_spectrum():
    grid = ge.grid_graph(28)
    assert ge.laplacian(grid).lmax == 2
    assert ge.laplacian(grid, lmax=1.38576).lmax == 1.38576  # the true one is 1.38575
    for bad in (1.3, 0, -1, np.nan, "tight"):
        with pytest.raises(ge.InputError, match="lmax"):
            ge.laplacian(grid, lmax=bad)


@pytest.mark.parametrize("name", GRAPHS)
def test_hop_distances(name):
    graph = GRAPHS[name]
    for node in (0, graph.n_nodes - 1):
        expected = csgraph.shortest_path(graph.weights, unweighted=True, indices=node)
        for radius in (None, 0, 2):
            reached = expected <= (graph.n_nodes if radius is None else radius)
            assert np.array_equal(
                ge.hop_distances(graph, node, radius), np.where(reached, expected, -1)
            )


def test_paths_and_rings():
    for ours, theirs in ((ge.path_graph, nx.path_graph), (ge.ring_graph, nx.cycle_graph)):
        assert np.array_equal(ours(9).weights.toarray(), nx.to_numpy_array(theirs(9)))


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "true"), [("normalized", 2), ("combinatorial", 4 - 2.5e-8)])
def test_an_lmax_just_below_the_true_one_is_refused(kind, true):
    with pytest.raises(ge.InputError, match="would diverge"):
        ge.laplacian(ge.path_graph(20_000), kind, true * (1 - 5e-5))


def test_lmax_is_judged_to_within_float32_rounding():
    graph = ge.ring_graph(401)  # odd, so that the largest eigenvalue is just below 2
    true, estimate = 1 + np.cos(np.pi / 401), ge.laplacian(graph, lmax="estimate").lmax
    with pytest.raises(ge.InputError, match="would diverge"):
        ge.laplacian(graph, lmax=true * (1 - 3e-7))
    for good in (true * (1 + 1e-5), true, np.float32(true)):
        assert ge.laplacian(graph, lmax=good).lmax == good
    assert ge.laplacian(graph, lmax="estimate").lmax == estimate
    with pytest.raises(ge.InputError, match="would diverge"):
        replace(ge.laplacian(graph), lmax=1.5)
