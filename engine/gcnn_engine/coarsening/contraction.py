"""Merging matched pairs into the nodes of the next level."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.coarsening.prefetch import prefetch, prefetch_row
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.jit import kernel

#: Up to this length a row is sorted by counting smaller keys, which has no branch to mispredict.
_SHORT_ROW = 512
_LANES = 32
_LAST_KEY = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Level:
    """A graph of the hierarchy, and what each of its nodes has absorbed."""

    graph: Graph
    #: The weight of the edges inside each node, each counted once.
    inner: Floats
    #: d_i: the total degree of a node's members, which is its own degree plus twice ``inner``.
    degrees: Floats
    #: How many nodes of level 0 each node stands for.
    sizes: Ints

    @classmethod
    def finest(cls, graph: Graph) -> "Level":
        n = graph.n_nodes
        return cls(graph, np.zeros(n), graph.degrees, np.ones(n, dtype=np.int32))


def contract(level: Level, partners: Ints) -> tuple[Ints, Level]:
    """Each node's parent, and the level of the parents. Weights between them add up.

    Parents are numbered in the order of their first children, so nodes that were near one another
    in memory stay so. A parent sits at the centre of its members.
    """
    graph = level.graph
    first = np.flatnonzero(partners >= np.arange(graph.n_nodes, dtype=np.int32))
    if len(first) == graph.n_nodes:
        return first.astype(np.int32), level
    second, fine = partners[first], graph.weights
    # numpy, unlike numba, asks the system for huge pages, which makes first writes much cheaper.
    indices, data = np.empty(fine.nnz + 1, dtype=np.int32), np.empty(fine.nnz + 1)
    parents, indptr, joining = _contract(
        fine.indptr, fine.indices, fine.data, first, second, indices, data
    )
    for array in (indices, data):
        array.resize(indptr[-1], refcheck=False)
    weights = sparse.csr_array((data, indices, indptr), shape=(len(first),) * 2)

    def total(values: Floats | Ints) -> Floats:
        return np.bincount(parents, values, len(first))

    sizes = total(level.sizes)
    positions = graph.positions
    if positions is not None:
        positions = np.column_stack([total(axis * level.sizes) / sizes for axis in positions.T])
    coarse = Graph(weights, positions=positions, geographic=graph.geographic, title="Coarse graph")
    inner = total(level.inner) + joining
    return parents, Level(coarse, inner, total(level.degrees), sizes.astype(np.int32))


@kernel
def _contract(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    first: Ints,
    second: Ints,
    out_indices: Ints,
    out_data: Floats,
) -> tuple[Ints, Ints, Floats]:
    # An entry's key is (parent of its column, which child the column is, which child the row is).
    labels = np.empty(len(indptr) - 1, dtype=np.int32)
    for parent in range(len(first)):
        labels[second[parent]] = 4 * parent + 2
        labels[first[parent]] = 4 * parent
    room = 2 * np.diff(indptr).max() + _LANES
    keys, ranked = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.int32)
    values = np.empty(room)
    starts = np.zeros(len(first) + 1, dtype=np.int32)
    joining = np.zeros(len(first))
    size = 0
    for parent in range(len(first)):
        if parent + 16 < len(first):
            prefetch(indptr, second[parent + 16])
            prefetch_row(indices, data, indptr[second[parent + 8]])
        length = 0
        for side in range(1 + (first[parent] != second[parent])):
            child = second[parent] if side else first[parent]
            for entry in range(indptr[child], indptr[child + 1]):
                keys[length], values[length] = labels[indices[entry]] + side, data[entry]
                length += 1
        _rank(keys, length, ranked)
        # Up to four edges join two pairs. Added as (ax + by) + (ay + bx) they round alike from
        # both ends, so the coarse matrix is exactly symmetric.
        previous, straight, crossed = -1, 0.0, 0.0
        for place in range(length):
            key, value = keys[ranked[place]], values[ranked[place]]
            column = key >> 2
            if column == parent:
                joining[parent] = value
                continue
            same, cross = column == previous, (key ^ (key >> 1)) & 1
            straight = straight * same + value * (1 - cross)
            crossed = crossed * same + value * cross
            size += 1 - same
            out_indices[size - 1], out_data[size - 1] = column, straight + crossed
            previous = column
        starts[parent + 1] = size
    labels >>= 2
    return labels, starts, joining


@kernel
def _rank(keys: Ints, length: int, ranked: Ints) -> None:
    """Fill ``ranked`` with the places of the first ``length`` keys, smallest first. All differ."""
    if length > _SHORT_ROW:
        for rank, place in enumerate(np.argsort(keys[:length])):
            ranked[rank] = place
        return
    for lane in range(_LANES):
        keys[length + lane] = _LAST_KEY
    for place in range(length):
        key, smaller = keys[place], np.int32(0)
        for block in range(0, length, _LANES):
            for lane in range(_LANES):
                smaller = np.int32(smaller + (keys[np.uint64(block + lane)] < key))
        ranked[smaller] = place
