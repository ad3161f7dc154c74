from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree, procrustes
from scipy.spatial.distance import pdist

import gcnn_engine as ge
from gcnn_engine.drawing.forces import push
from tests.graphs import AWKWARD


def bare(graph):
    return ge.Graph(graph.weights)


@pytest.mark.parametrize("name", AWKWARD)
def test_every_node_gets_a_place_of_its_own(name):
    xy = ge.layout(AWKWARD[name])
    assert xy.shape == (AWKWARD[name].n_nodes, 2)
    assert pdist(xy).min(initial=1) > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("graph", [ge.grid_graph(30), ge.ring_graph(700)], ids=["grid", "ring"])
def test_the_shape_comes_back_without_coordinates(graph, seed):
    assert procrustes(graph.positions, ge.layout(bare(graph), seed))[2] < 0.02


def test_the_seed_decides():
    graph = ge.as_graph(nx.les_miserables_graph())
    assert np.array_equal(ge.layout(graph, 1), ge.layout(graph, 1))
    assert not np.array_equal(ge.layout(graph, 1), ge.layout(graph, 2))


def test_components_do_not_overlap():
    graph = ge.as_graph(nx.gnm_random_graph(400, 230, seed=0))
    xy = ge.layout(graph)
    parts = [xy[graph.components == label] for label in range(graph.n_components)]
    boxes = [(part.min(axis=0), part.max(axis=0)) for part in parts]
    assert all(((a[1] < b[0]) | (b[1] < a[0])).any() for a, b in combinations(boxes, 2))
    assert 0.5 < np.divide(*np.ptp(xy, axis=0)) < 2.5


@pytest.mark.parametrize("n", [1_000, 6_000])
def test_the_fast_push_is_close_to_the_sum_over_pairs(n):
    rng = np.random.default_rng(0)
    z, charges = rng.normal(size=n) + 1j * rng.normal(size=n), rng.uniform(1, 9, n)
    gaps = z[:100, None] - z
    exact = (charges * gaps / (np.abs(gaps) ** 2 + 1e-30)).sum(axis=1)
    fast = push(z, charges, np.array([0, n]), np.arange(n))[:100]
    assert np.linalg.norm(fast - exact) < 0.05 * np.linalg.norm(exact)


def test_given_positions_pass_through():
    assert np.array_equal(ge.layout(ge.grid_graph(5)), ge.grid_graph(5).positions)


def test_a_map_has_true_shapes():
    square = ge.knn_graph([[0, 59.5], [2, 59.5], [0, 60.5], [2, 60.5]], 2, metric="great-circle")
    assert np.ptp(ge.layout(square), axis=0) == pytest.approx([1, 1])


def test_a_tilted_sheet_is_seen_face_on():
    flat = ge.grid_graph(9)
    tilted = flat.positions @ np.linalg.qr(np.array([[1.0, 1], [1, -1], [1, 0.2]]))[0].T
    assert procrustes(flat.positions, ge.layout(replace(flat, positions=tilted)))[2] < 1e-12


def test_no_node_of_a_lattice_hides_another():
    xy = ge.layout(ge.knn_graph(np.argwhere(np.ones((4, 4, 4))), 6))
    assert KDTree(xy).query(xy, 2)[0][:, 1].min() > 0.1
