"""A numbering of the nodes under which the recurrence runs several times faster.

In a large graph as users bring it, a product with the Laplacian mostly waits: for neighbours that
lie far apart in memory, and at the end of each row, whose length the processor cannot predict.
So nodes are put in breadth-first order, and each stretch of that order is sorted by degree.
A row's entries keep their sequence, and therefore the result is the same to the last bit.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from gcnn_engine.backends.cpu_step import aligned_empty
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.intrinsics import prefetch
from gcnn_engine.base.jit import kernel
from gcnn_engine.base.parallel import parallel_for
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.laplacian import Laplacian

#: A smaller graph stays in the cache anyway, and fewer terms would not repay the reordering.
_MIN_NODES = 4_000
_MIN_TERMS = 8
#: A stretch is 2 to this power nodes long. Rows past the longest count as equally long.
_STRETCH = 9
_LONGEST = 63
#: A read from a random place costs about as much as this many multiply-adds.
_MISS_COST = 30

_matrices: WeakKeyDictionary[Laplacian, dict[tuple[int, str], sparse.csr_array]]
_matrices = WeakKeyDictionary()


def should_reorder(n_nodes: int, K: int) -> bool:
    return n_nodes >= _MIN_NODES and K >= _MIN_TERMS


def reordered(lap: Laplacian, matrix: sparse.csr_array, dtype: DTypeLike) -> sparse.csr_array:
    """``matrix``, which must live as long as ``lap`` does, in the order of `numbering`."""
    known, key = _matrices.setdefault(lap, {}), (id(matrix), np.dtype(dtype).char)
    if key not in known:
        order, places = numbering(lap.graph)
        starts = np.zeros(len(order) + 1, dtype=np.int32)
        np.cumsum(np.diff(matrix.indptr)[order], out=starts[1:])
        new = np.empty(matrix.nnz, dtype), np.empty(matrix.nnz, np.int32), starts
        old = matrix.data, matrix.indices, matrix.indptr
        parallel_for(_copy_rows, len(order), _MISS_COST * matrix.nnz, order, places, old, new)
        known[key] = sparse.csr_array(new, shape=matrix.shape)
    return known[key]


@per_graph
def numbering(graph: Graph) -> tuple[Ints, Ints]:
    """The nodes in their new order, and each node's place in it."""
    return _number(graph.weights.indptr, graph.weights.indices)


def take_rows(x: Floats, order: Ints) -> Floats:
    # The default mode goes through a buffer.
    return np.take(x, order, axis=0, out=aligned_empty(x.shape, x.dtype), mode="clip")


@kernel
def _copy_rows(
    first: int,
    last: int,
    order: Ints,
    places: Ints,
    old: tuple[Floats, Ints, Ints],
    new: tuple[Floats, Ints, Ints],
) -> None:
    (data, indices, indptr), (values, columns, starts) = old, new
    for row in range(first, last):
        if row + 16 < last:
            prefetch(indptr, order[row + 16])
            ahead = indptr[order[row + 8]]
            for entry in range(ahead, ahead + 15, 7):
                prefetch(indices, entry)
                prefetch(data, entry)
        shift = indptr[order[row]] - starts[row]
        for entry in range(starts[row], starts[row + 1]):
            values[entry], columns[entry] = data[entry + shift], places[indices[entry + shift]]


@kernel
def _number(indptr: Ints, indices: Ints) -> tuple[Ints, Ints]:
    n = len(indptr) - 1
    queue, seen = np.zeros(n + 1, dtype=np.int32), np.zeros(n, dtype=np.bool_)
    # A counting sort by (stretch, degree) follows the search.
    keys = np.empty(n, dtype=np.int32)
    starts = np.zeros(((n >> _STRETCH) + 1) * (_LONGEST + 1) + 1, dtype=np.int32)
    size = root = 0
    for head in range(n):
        if head == size:  # the next component
            while seen[root]:
                root += 1
            queue[size], seen[root] = root, True
            size += 1
        if head + 16 < size:
            prefetch(indptr, queue[head + 16])
            prefetch(indices, indptr[queue[head + 8]])
            prefetch(indices, indptr[queue[head + 8] + 1])
        start, stop = indptr[queue[head]], indptr[queue[head] + 1]
        for entry in range(np.uint32(start), np.uint32(stop)):
            # Each neighbour is written down, but only a new one is kept: no branch to mispredict.
            queue[size] = neighbour = np.uint32(indices[entry])
            size += not seen[neighbour]
            seen[neighbour] = True
        keys[head] = (head >> _STRETCH) * (_LONGEST + 1) + min(stop - start, _LONGEST)
        starts[keys[head] + 1] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    order, places = np.empty(n, dtype=np.int32), np.empty(n, dtype=np.int32)
    for head in range(n):
        node, place = queue[head], starts[keys[head]]
        order[place], places[node] = node, place
        starts[keys[head]] += 1
    return order, places
