"""Motif-weighted graphs (Benson, Gleich and Leskovec, 2016)."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import counted
from gcnn_engine.base.limits import check_memory
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.weights import trusted
from gcnn_engine.motifs.catalogue import MOTIFS, Motif, motif_named
from gcnn_engine.motifs.kernels import add_fans, add_triangles

#: The code of a pair (see `Motif.table`) seen from its other end.
_REVERSE = np.array([0, 2, 1, 3])
_BATCH = 20_000
_BYTES_PER_PAIR = 48


def motif_graph(graph: Graph, motif: str) -> Graph:
    """The graph in which the weight of i–j counts the instances of ``motif`` that hold both.

    ``motif`` is a name in `MOTIFS`. Instances are *induced*: their nodes have its arcs between them
    and no others. Weights in ``graph`` are ignored, and an undirected edge is an arc each way.
    Every node is kept, with its name, position and attributes; one in no instance is isolated.

    >>> arcs = [[0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0], [0, 0, 0, 0]]
    >>> motif_graph(ensure_graph(arcs), "M5").weights.toarray()
    array([[0., 2., 1., 1.],
           [2., 0., 1., 1.],
           [1., 1., 0., 0.],
           [1., 1., 0., 0.]])
    """
    graph, chosen = ensure_graph(graph), motif_named(motif)
    codes = _codes(graph)
    if chosen.n_nodes == 2:
        weights = codes.sign().astype(np.float64)
    else:
        half = _three_node(codes, chosen) if chosen.n_nodes == 3 else _bifan(codes)
        weights = half + half.T.tocsr()  # the sum stores no zeros
    instances = chosen.instances(Graph(trusted(weights)))
    absent = int((np.diff(weights.indptr) == 0).sum())
    notice = (
        f"Each weight counts the instances of {chosen.name} ({chosen.description}) that hold both "
        f"nodes: {counted(instances, 'instance')} in all, and {counted(absent, 'node')} in none."
    )
    if chosen.directed and not graph.directed and not instances:
        notice += ' The graph is undirected: try "triangle".'
    title = f"{graph.title} by {chosen.name}"
    return replace(graph, weights=weights, arcs=None, self_loops=0, notices=(notice,), title=title)


def motif_counts(graph: Graph) -> dict[str, int]:
    """How often each motif but the bi-fan occurs in ``graph``, from one pass over triangles.

    >>> {name: n for name, n in motif_counts(ensure_graph(1 - np.eye(4))).items() if n}
    {'M4': 4, 'triangle': 4, 'edge': 6}
    """
    codes = _codes(ensure_graph(graph))
    census = _triangles(_forward(codes), np.zeros((4, 4, 4, 3)))[1]
    legs = _legs(codes)
    # Pairs of edges that meet, by their two codes, less those that a third edge closes.
    wedges = legs.T @ legs - np.diag(legs.sum(axis=0))
    closed = census.sum(2) + census.sum(1)[_REVERSE] + census.sum(0)[_REVERSE][:, _REVERSE]
    wedges -= closed + closed.T
    counts = {}
    for name, motif in MOTIFS.items():
        if motif.n_nodes == 3:
            table = motif.table().astype(np.int64)
            counts[name] = int((table * census).sum() + (table[:, :, 0] * wedges).sum() // 2)
    return counts | {"edge": codes.nnz // 2}


def _codes(graph: Graph) -> sparse.csr_array:
    """For each linked pair (row, column): 1 for an arc forwards, 2 for backwards, 3 for both."""
    arcs = graph.weights if graph.arcs is None else graph.arcs
    ones = _with(arcs, np.ones(arcs.nnz, dtype=np.int8))
    return ones + ones.T.tocsr() * np.int8(2)


def _with(matrix: sparse.csr_array, data: Floats | Ints) -> sparse.csr_array:
    """Other values in the same places. Zeros are dropped."""
    result = sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)
    result.eliminate_zeros()
    return result


def _only(codes: sparse.csr_array, code: int) -> sparse.csr_array:
    return _with(codes, (codes.data == code).astype(np.float64))


def _legs(codes: sparse.csr_array) -> Ints:
    """(nodes, 4): how many edges of each code a node has."""
    rows = codes.tocoo(copy=False).row.astype(np.int64)
    return np.bincount(4 * rows + codes.data, minlength=4 * codes.shape[0]).reshape(-1, 4)


def _forward(codes: sparse.csr_array) -> sparse.csr_array:
    """Each edge once, from its end of lower degree."""
    n, degrees = codes.shape[0], np.diff(codes.indptr)
    rank = degrees.astype(np.int64) * n + np.arange(n)
    return _with(codes, codes.data * (np.repeat(rank, degrees) < rank[codes.indices]))


def _triangles(forward: sparse.csr_array, gains: Floats) -> tuple[Floats, Ints]:
    n = forward.shape[0]
    weights, census = np.zeros(forward.nnz), np.zeros((4, 4, 4), dtype=np.int64)
    marks = np.full(n, -1)
    lists = forward.indptr, forward.indices, forward.data
    batch = max(1, n // (1 + forward.nnz // _BATCH))
    for first in range(0, n, batch):
        report("Finding triangles", first / n)
        add_triangles(*lists, first, min(first + batch, n), gains, weights, census, marks)
    return weights, census


def _three_node(codes: sparse.csr_array, motif: Motif) -> sparse.csr_array:
    """A matrix that gives the motif's weights when added to its transpose.

    A motif with an unlinked pair has too many instances to visit. So each edge is first credited as
    if none of the edges that it meets closed a triangle, and the triangles then correct that.
    """
    table = motif.table()
    at_i, at_j = table[:, :, 0], table[:, 0, :]
    gain = table - at_i[:, :, None] - at_j[:, None, :]
    a, b, c = np.indices(table.shape)
    gains = [gain[a, b, c], gain[b, a, _REVERSE[c]], gain[c, _REVERSE[a], _REVERSE[b]]]
    if not at_i.any():
        # Only edges of the kinds that the motif has can be in an instance.
        kinds = table.max(axis=(1, 2)).astype(np.int8)
        forward = _forward(_with(codes, codes.data * kinds[codes.data]))
        return _with(forward, _triangles(forward, np.stack(gains, axis=-1))[0])

    forward = _forward(codes)
    first, second = map(int, np.argwhere(at_i)[0])
    ends = _unlinked(codes, _only(codes, first), _only(codes, second), motif)
    weights = _triangles(forward, np.stack(gains, axis=-1))[0]
    legs, code, (i, j) = _legs(codes), forward.data, forward.tocoo(copy=False).coords
    weights += (legs @ at_i.T)[i, code] - at_i[code, code]
    weights += (legs @ at_j.T)[j, code] - at_j[code, _REVERSE[code]]
    return _with(forward, weights) + (ends / 2 if first == second else ends)


def _unlinked(
    codes: sparse.csr_array, first: sparse.csr_array, second: sparse.csr_array, motif: Motif
) -> sparse.csr_array:
    """For unlinked nodes i ≠ j, how many nodes reach i in ``first`` and j in ``second``."""
    n = codes.shape[0]
    back = first.T.tocsr()
    pairs = np.minimum(back @ np.diff(second.indptr), n).sum()
    check_memory(
        pairs * _BYTES_PER_PAIR,
        f"Joining up to {pairs:,.0f} pairs of nodes by {motif.name}",
        "This motif joins all the neighbours of a hub. Choose a triangular one (M1 to M7).",
    )
    report("Joining the ends of open motifs")
    # The transpose of the reverse product is the same matrix, and comes with its rows sorted.
    paths = (second.T.tocsr() @ first).T.tocsr()
    linked = codes.astype(bool) + sparse.eye_array(n, dtype=bool, format="csr")
    return paths - paths.multiply(linked)


def _bifan(codes: sparse.csr_array) -> sparse.csr_array:
    """As `_three_node`. Reversing the arcs makes a bi-fan's two targets its sources."""
    forward, half = _forward(codes), sparse.csr_array(codes.shape)
    for side in (1, 2):
        arcs, back = _only(codes, side), _only(codes, 3 - side)
        shared = _unlinked(codes, back, back, MOTIFS["bi-fan"]).tocoo()
        # `add_fans` scans the second node's arcs, so that is the one with fewer.
        rank = np.argsort(np.argsort(np.diff(arcs.indptr)))
        keep = (shared.data > 1) & (rank[shared.row] > rank[shared.col])
        a, b = shared.row[keep], shared.col[keep]
        on_pairs, on_arcs = np.zeros(len(a)), np.zeros(arcs.nnz)
        lists = forward.indptr, forward.indices, arcs.indptr, arcs.indices
        for start in range(0, len(a), 5 * _BATCH):
            report("Counting bi-fans", (side - 1 + start / len(a)) / 2)
            part = slice(start, start + 5 * _BATCH)
            add_fans(*lists, a[part], b[part], on_pairs[part], on_arcs)
        half = half + sparse.csr_array((on_pairs, (a, b)), shape=codes.shape)
        half = half + _with(arcs, on_arcs / 2)  # each side counts every arc
    return half
