import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse

import gcnn_engine as ge
from gcnn_engine import nn
from tests.graphs import AWKWARD, random_graph

RING = ge.ring_graph(6).weights.toarray()


def arrays_of(graph):
    lap = ge.laplacian(graph)
    basis = ge.eigenbasis(lap, 2)
    yield from (
        graph.degrees,
        graph.neighbour_counts,
        graph.components,
        basis.values,
        basis.vectors,
    )
    for matrix in (graph.weights, lap.matrix, lap.scaled, graph.arcs):
        if matrix is not None:
            yield from (matrix.data, matrix.indices, matrix.indptr)
    if graph.positions is not None:
        yield graph.positions


@pytest.mark.parametrize(
    "make",
    [
        lambda: ge.Graph(RING),
        lambda: AWKWARD["directed"],
        lambda: ge.rewire(AWKWARD["directed"], 0.2),
        lambda: ge.coarsen(ge.grid_graph(4), 1).graphs[1],
        lambda: ge.grid_graph(4).subgraph(np.array([5, 1, 0])),
        lambda: copy.deepcopy(ge.grid_graph(4)),
        lambda: pickle.loads(pickle.dumps(AWKWARD["directed"])),
    ],
)
def test_a_graph_and_all_that_it_remembers_are_read_only(make):
    assert not any(array.flags.writeable for array in arrays_of(make()))


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    "edit",
    [
        lambda W: W.data.__imul__(3),
        lambda W: W.__imul__(3),
        lambda W: setattr(W, "data", 3 * W.data),
        lambda W: W.__setitem__((0, 3), 1),
        lambda W: W.setdiag(1),
        lambda W: W.resize((9, 9)),
    ],
)
def test_no_edit_gets_through_and_a_copy_takes_any(edit):
    weights = ge.ring_graph(6).weights
    with pytest.raises(ValueError, match="read-only"):
        edit(weights)
    for own in (weights.copy(), sparse.csr_matrix(weights), weights * 1):
        edit(own)
    np.testing.assert_array_equal(weights.toarray(), RING)


@pytest.mark.parametrize("make", [ge.Graph, ge.as_graph])
def test_the_callers_arrays_stay_the_callers(make):
    matrix, positions = sparse.csr_array(RING), np.zeros((6, 2))
    graph = make(matrix, positions=positions)
    matrix.data *= 3
    matrix.indices[:] = 99
    positions += 1
    np.testing.assert_array_equal(graph.weights.toarray(), RING)
    assert not graph.positions.any()


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.triu(RING), "symmetric"),
        (np.roll(np.eye(6), 1, 0), "symmetric"),
        (RING + np.triu(RING), "symmetric"),
        (RING[:4], "square"),
        (np.zeros((0, 0)), "square"),
        (RING * 1j, "real"),
        (-RING, "12 negative"),
        (RING * np.nan, "NaN"),
        (RING * 1e307, "too large"),
        (RING + np.eye(6), "6 self-loops"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_the_constructor_refuses_what_is_not_a_graph(matrix, message):
    for given in (matrix, sparse.csr_array(matrix)):
        with pytest.raises(ge.InputError, match=message):
            ge.Graph(given)


def test_read_only_is_not_taken_for_checked():
    directed = AWKWARD["directed"]
    for matrix in (directed.arcs, ge.laplacian(directed).matrix):
        with pytest.raises(ge.InputError):
            replace(directed, weights=matrix)
    with pytest.raises(ge.InputError, match="arcs"):
        replace(random_graph(0), arcs=directed.arcs)


def test_the_constructor_tidies_the_storage():
    indices, starts = np.array([2, 1, 1, 0, 0, 2], np.int64), np.array([0, 3, 4, 6], np.int64)
    weights = ge.Graph(sparse.csr_array(([5, 1, 1, 2, 5, 0], indices, starts))).weights
    assert (weights.indices.tolist(), weights.data.tolist()) == ([1, 2, 0, 0], [2, 5, 2, 5])
    assert (weights.indices.dtype, weights.dtype) == (np.int32, np.float64)


DAMAGED = [([0, 1, 2, 3], [1, 0, 10**8]), ([0, 1, 2, 3], [1, 0, -1]), ([0, 10**8, 2, 3], [1, 0, 0])]


@pytest.mark.parametrize(("starts", "indices"), DAMAGED)
def test_a_damaged_matrix_reaches_no_kernel(starts, indices):
    for kind in (sparse.csr_array, sparse.csc_array):
        for make in (ge.Graph, ge.as_graph):
            with pytest.raises(ge.InputError, match="damaged"):
                make(kind((np.ones(3), indices, starts), shape=(3, 3)))


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(("starts", "indices"), DAMAGED)
def test_a_damaged_feature_tensor_reaches_no_kernel(starts, indices):
    graph, options = ge.ring_graph(3), {"size": (3, 3), "check_invariants": False}
    tensors = [
        torch.sparse_csr_tensor(starts, indices, torch.ones(3), **options),
        torch.sparse_csc_tensor(starts, indices, torch.ones(3), **options),
        torch.sparse_bsr_tensor(starts, indices, torch.ones(3, 1, 1), **options),
        torch.sparse_coo_tensor([starts[:3], indices], torch.ones(3), **options),
    ]
    takers = [
        nn.ChebConv(ge.laplacian(graph), 3, 2, 2),
        nn.GCNConv(graph, 3, 2),
        nn.LocallyConnected(graph, 3, 2),
        nn.ClusterPool([0, 0, 1]),
        nn.build("FC4", graph, in_channels=3, per_node=True),
        nn.build("GC4", graph, K=2),
        ge.as_graph,
    ]
    for x in tensors:
        for take in takers:
            with pytest.raises(ge.InputError, match="damaged"):
                take(x)


def test_edited_neighbours_reach_no_kernel():
    found = ge.nearest_neighbours(np.arange(5), 2)
    found.indices[0, 0] = 10**8
    with pytest.raises(ge.InputError, match="damaged"):
        found.graph()
