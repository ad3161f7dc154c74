"""Exact nearest-neighbour search: a k-d tree in few dimensions, matrix products in many."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.jit import kernel, vector_kernel
from gcnn_engine.base.progress import report

#: Past this many dimensions a k-d tree visits most of its leaves, and comparing all pairs wins.
TREE_DIMENSIONS = 10
_TREE_BATCH = 100_000
_BLOCK = 768
_STAGE = "Finding neighbours"


def search(vectors: Floats, k: int) -> tuple[Ints, Floats]:
    """For each vector its ``k`` nearest others, nearest first, and their Euclidean distances."""
    n = len(vectors)
    nearest, chords = np.empty((n, k), dtype=np.int32), np.zeros((n, k))
    if k == 0:
        return nearest, chords
    searched = np.ones(n, dtype=bool)
    crowds = list(_crowds(vectors, k))
    for crowd in crowds:
        searched[crowd[k + 1 :]] = False
    rows = np.flatnonzero(searched)
    find = _by_tree if vectors.shape[1] <= TREE_DIMENSIONS else _by_products
    if not crowds:
        return find(vectors, k)
    found, chords[rows] = find(vectors[rows], k)
    nearest[rows] = rows[found]
    for crowd in crowds:
        following = np.arange(len(crowd))[:, None] + np.arange(1, k + 1)
        nearest[crowd], chords[crowd] = crowd[following % len(crowd)], 0
    return nearest, chords


def measure(vectors: Floats, candidates: Ints) -> tuple[Ints, Floats]:
    """Each vector's ``candidates`` sorted by exact distance, and those distances."""
    rows = np.repeat(np.arange(len(vectors), dtype=np.int32), candidates.shape[1])
    chords = lengths(vectors, rows, candidates.ravel()).reshape(candidates.shape)
    order = np.argsort(chords, axis=1, kind="stable")
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(chords, order, 1)


def _crowds(vectors: Floats, k: int) -> Iterator[Ints]:
    """Sets of more than k + 1 identical vectors.

    A tree cannot split such a set, so searching it takes quadratic time, and every copy would pick
    the same few, making hubs of them. The copies are joined in a ring instead.
    """
    keys = np.einsum("ij,j->i", vectors, np.random.default_rng(0).random(vectors.shape[1]))
    ranked = np.sort(keys)
    repeated = np.unique(ranked[k + 1 :][ranked[k + 1 :] == ranked[: -k - 1]])
    if not len(repeated):
        return
    order = np.argsort(keys, kind="stable")
    spans = (np.searchsorted(ranked, repeated, side) for side in ("left", "right"))
    for start, stop in zip(*spans, strict=True):
        alike = order[start:stop]
        crowd = alike[(vectors[alike] == vectors[alike[0]]).all(axis=1)]
        if len(crowd) > k + 1:
            yield crowd


def _by_tree(vectors: Floats, k: int) -> tuple[Ints, Floats]:
    n = len(vectors)
    report(_STAGE, 0)
    # Stored and queried in a tree's own order, close points are close in memory too.
    rough = KDTree(vectors, leafsize=256, compact_nodes=False, balanced_tree=False)
    order = rough.indices.astype(np.int32)
    tree = KDTree(vectors[order], balanced_tree=False)
    nearest, chords = np.empty((n, k), dtype=np.int32), np.empty((n, k))
    for start in range(0, n, _TREE_BATCH):
        report(_STAGE, start / n)
        rows = np.arange(start, min(start + _TREE_BATCH, n))
        lengths, found = tree.query(tree.data[rows], k + 1, workers=-1 if n > 5_000 else 1)
        # Among copies a point need not come first in its own list. Swap it there.
        late = np.flatnonzero(found[:, 0] != rows)
        found[late, (found[late] == rows[late, None]).argmax(axis=1)] = found[late, 0]
        nearest[order[rows]], chords[order[rows]] = order[found[:, 1:]], lengths[:, 1:]
    return nearest, chords


def squared_blocks(vectors: Floats) -> Iterator[tuple[int, int, Floats]]:
    """Blocks of squared distances on and above the diagonal, each after its first row and column.

    |a − b|² = (a, |a|², 1) · (−2b, 1, |b|²), which makes a block one matrix product.
    """
    n = len(vectors)
    # That sum cancels badly far from the origin. A median is not dragged away by an outlier.
    centred = vectors - np.median(vectors[:: max(1, n // 200)], axis=0)
    centred = centred.compress(centred.any(axis=0), axis=1)  # such as an image's blank border
    squares, ones = np.einsum("ij,ij->i", centred, centred), np.ones(n)
    right = np.column_stack([-2 * centred, ones, squares])
    for row in range(0, n, _BLOCK):
        rows = slice(row, row + _BLOCK)
        left = np.column_stack([centred[rows], squares[rows], ones[rows]])
        for column in range(row, n, _BLOCK):
            report(_STAGE, 1 - (1 - row / n) ** 2)
            yield row, column, left @ right[column : column + _BLOCK].T


def _by_products(vectors: Floats, k: int) -> tuple[Ints, Floats]:
    nearest = np.zeros((len(vectors), k), dtype=np.int32)
    best = np.full(nearest.shape, np.inf)
    for row, column, block in squared_blocks(vectors):
        _keep_nearest(block, row, column, nearest, best)
    return measure(vectors, nearest)


@kernel
def _keep_nearest(block: Floats, row: int, column: int, nearest: Ints, best: Floats) -> None:
    """Offer each pair in the block to both of its points."""
    worst = best[column : column + block.shape[1], -1].copy()
    for i in range(block.shape[0]):
        own = best[row + i, -1]
        for j in range(i + 1 if row == column else 0, block.shape[1]):
            if block[i, j] < own:
                own = _insert(nearest, best, row + i, column + j, block[i, j])
            if block[i, j] < worst[j]:
                worst[j] = _insert(nearest, best, column + j, row + i, block[i, j])


@kernel
def _insert(nearest: Ints, best: Floats, point: int, other: int, value: float) -> float:
    """Put ``other`` in its place in the point's sorted list; return the list's largest value."""
    place = best.shape[1] - 1
    while place and best[point, place - 1] > value:
        best[point, place] = best[point, place - 1]
        nearest[point, place] = nearest[point, place - 1]
        place -= 1
    best[point, place], nearest[point, place] = value, other
    return float(best[point, -1])


@vector_kernel
def lengths(vectors: Floats, sources: Ints, targets: Ints) -> Floats:
    """The Euclidean distance within each pair, free of the cancellation in `squared_blocks`."""
    chords = np.empty(len(sources))
    for pair in range(len(sources)):
        a, b, total = sources[pair], targets[pair], 0.0
        for axis in range(vectors.shape[1]):
            total += (vectors[a, axis] - vectors[b, axis]) ** 2
        chords[pair] = np.sqrt(total)
    return chords
