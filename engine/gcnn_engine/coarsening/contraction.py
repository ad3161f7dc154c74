"""Merging matched pairs into the nodes of the next level."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.intrinsics import LANES, count_below, prefetch
from gcnn_engine.base.jit import kernel
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.weights import trusted

#: Up to this length a row is sorted by counting smaller keys, which has no branch to mispredict.
_SHORT_ROW = 256
_LAST_KEY = 2**31 - 1


@dataclass(frozen=True, eq=False)
class CoarseLevel:
    """A graph of the hierarchy, and what each of its nodes has absorbed."""

    graph: Graph
    #: The weight of the edges inside each node, each counted once.
    inner: Floats
    #: d_i: the total degree of a node's members, which is its own degree plus twice ``inner``.
    degrees: Floats
    #: How many nodes of level 0 each node stands for.
    sizes: Ints

    @classmethod
    def finest(cls, graph: Graph) -> "CoarseLevel":
        n = graph.n_nodes
        return cls(graph, np.zeros(n), graph.degrees, np.ones(n, dtype=np.int32))


def contract(level: CoarseLevel, partners: Ints) -> tuple[Ints, CoarseLevel]:
    """Each node's parent, and the level of the parents. Weights between them add up.

    Parents are numbered in the order of their first children, so nodes that were near one another
    in memory stay so. A parent sits at the centre of its members.
    """
    graph = level.graph
    first = np.flatnonzero(partners >= np.arange(graph.n_nodes, dtype=np.int32))
    first = first.astype(np.int32)
    if len(first) == graph.n_nodes:
        return first, level
    second, fine = partners[first], graph.weights
    # numpy, unlike numba, asks the system for huge pages, which makes first writes much cheaper.
    indices, data = np.empty(fine.nnz + 1, dtype=np.int32), np.empty(fine.nnz + 1)
    longest = int(graph.neighbour_counts.max())
    labels, indptr, joining = _contract(
        fine.indptr, fine.indices, fine.data, first, second, longest, indices, data
    )
    parents = labels >> 2
    for array in (indices, data):
        array.resize(indptr[-1], refcheck=False)
    weights = trusted(sparse.csr_array((data, indices, indptr), shape=(len(first),) * 2))

    groups = parents.astype(np.intp)
    sizes, inner, degrees = (
        np.bincount(groups, values).astype(float, copy=False)
        for values in (level.sizes, level.inner, level.degrees)
    )
    positions = None if graph.positions is None else average(graph.positions, groups, level.sizes)
    coarse = Graph(weights, positions=positions, geographic=graph.geographic, title="Coarse graph")
    return parents, CoarseLevel(coarse, inner + joining, degrees, sizes.astype(np.int32))


def average(rows: Floats, parents: Ints, sizes: Ints) -> Floats:
    """Each parent's mean of its children's ``rows``, in which a child counts ``sizes`` times."""
    totals = np.bincount(parents, sizes)
    means = np.empty((len(totals), rows.shape[1]))
    for axis, column in enumerate(rows.T):
        means[:, axis] = np.bincount(parents, column * sizes) / totals
    return means


@kernel
def _contract(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    first: Ints,
    second: Ints,
    longest: int,
    out_indices: Ints,
    out_data: Floats,
) -> tuple[Ints, Ints, Floats]:
    # An entry's key is (parent of its column, which child the column is, which child the row is).
    labels = np.empty(len(indptr) - 1, dtype=np.int32)
    for parent in range(len(first)):
        labels[second[parent]] = 4 * parent + 2
        labels[first[parent]] = 4 * parent
    room = 2 * longest + LANES
    keys, values = np.empty(room, dtype=np.int32), np.empty(room)
    ranked, spare = np.empty(room, dtype=np.uint32), np.empty(room, dtype=np.uint32)
    starts = np.zeros(len(first) + 1, dtype=np.int32)
    joining = np.zeros(len(first))
    # Unsigned indices spare numba's check for negative ones.
    size, one = np.uint64(0), np.uint64(1)
    for parent in range(len(first)):
        if parent + 16 < len(first):
            prefetch(indptr, second[parent + 16])
            ahead = indptr[second[parent + 8]]
            for entry in range(ahead, ahead + 15, 7):
                prefetch(indices, entry)
                prefetch(data, entry)
            for child in (first[parent + 2], second[parent + 2]):
                for entry in range(np.uint32(indptr[child]), np.uint32(indptr[child + 1])):
                    prefetch(labels, indices[entry])
        length = np.uint64(0)
        for side in range(1 + (first[parent] != second[parent])):
            child = second[parent] if side else first[parent]
            for entry in range(np.uint32(indptr[child]), np.uint32(indptr[child + 1])):
                keys[length], values[length] = labels[np.uint32(indices[entry])] + side, data[entry]
                length += one
        if length > _SHORT_ROW:
            _radix_order(keys, int(length), ranked, spare)
        else:
            for lane in range(np.uint64(LANES)):
                keys[length + lane] = _LAST_KEY
            for place in range(length):
                rank = count_below(keys, 0, keys[place])
                for block in range(LANES, np.int64(length), LANES):
                    rank += count_below(keys, block, keys[place])
                ranked[rank] = place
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
            size += np.uint64(not same)
            out_indices[size - one], out_data[size - one] = column, straight + crossed
            previous = column
        starts[parent + 1] = size
    return labels, starts, joining


@kernel
def _radix_order(keys: Ints, length: int, ranked: Ints, spare: Ints) -> None:
    """Fill ``ranked`` with the places of the first ``length`` keys, smallest first."""
    for place in range(length):
        ranked[place] = place
    for shift in (0, 7, 14, 21):  # an even number of passes ends in ``ranked``
        starts = np.zeros(129, dtype=np.int32)
        for place in range(length):
            starts[(keys[place] >> shift & 127) + 1] += 1
        for digit in range(128):
            starts[digit + 1] += starts[digit]
        for place in range(length):
            digit = keys[ranked[place]] >> shift & 127
            spare[np.uint32(starts[digit])] = ranked[place]
            starts[digit] += 1
        ranked, spare = spare, ranked
