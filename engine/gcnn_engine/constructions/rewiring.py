"""The control: the same graph with some of its edges moved at random."""

from dataclasses import replace
from numbers import Real

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer, counted
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import check_positive
from gcnn_engine.io.convert import as_graph


def rewire(graph: Graph, share: float, *, seed: int = 0, weight: float | None = None) -> Graph:
    """Move a ``share`` of the ``graph``'s edges to free pairs, drawn uniformly with ``seed``.

    The number of edges stays the same, and each keeps its weight, so only the structure changes.
    The ChebNet paper's control gives moved edges ``weight=1``. A one-way edge stays one-way.

    >>> from gcnn_engine import grid_graph
    >>> rewire(grid_graph(28), 0.25)
    <28×28 grid, 25% rewired: 784 nodes, 3,198 edges>
    """
    graph = as_graph(graph)
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise InputError(f"The share must be a number from 0 to 1, not {share!r}.")
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    n, (low, high, weights) = graph.n_nodes, graph.edges()
    # A larger share moves the same edges and more.
    moved = rng.permutation(len(low))[: round(share * len(low))]
    sources, targets = low.copy(), high.copy()
    kept = np.delete(low, moved), np.delete(high, moved)
    sources[moved], targets[moved] = _free_pairs(n, *kept, len(moved), rng)

    def placed(forwards: Floats, backwards: Floats) -> sparse.csr_array:
        values = np.stack([forwards, backwards])
        if weight is not None:
            values[:, moved] = check_positive("weight", weight) * (values[:, moved] > 0)
        ends = np.concatenate([sources, targets]), np.concatenate([targets, sources])
        matrix = sparse.csr_array((values.ravel(), ends), shape=(n, n))
        matrix.eliminate_zeros()
        return matrix

    arcs = graph.arcs
    return replace(
        graph,
        weights=placed(weights, weights),
        arcs=None if arcs is None else placed(arcs[low, high], arcs[high, low]),
        notices=(*graph.notices, f"Moved {counted(len(moved), 'edge')} at random (seed {seed})."),
        title=f"{graph.title}, {100 * share:.3g}% rewired",
    )


def _free_pairs(n: int, low: Ints, high: Ints, count: int, rng: np.random.Generator) -> Ints:
    """``count`` distinct pairs other than (low, high), each in a random direction.

    Pairs are numbered along the upper triangle and drawn by rank among the free ones, so no draw is
    ever rejected, however dense the graph.
    """
    first = np.concatenate([[0], np.cumsum(np.arange(n - 1, 0, -1))])
    taken = first[low] + high - low - 1
    ranks = np.sort(rng.choice(first[-1] - len(taken), count, replace=False))
    numbers = ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
    rows = np.searchsorted(first, numbers, "right") - 1
    pairs = np.stack([rows, numbers - first[rows] + rows + 1])[:, rng.permutation(count)]
    return np.where(rng.random(count) < 0.5, pairs, pairs[::-1])
