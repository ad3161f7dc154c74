"""For each of `METHODS`, how edges are scored and in what order nodes are visited."""

from collections.abc import Callable

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.intrinsics import prefetch
from gcnn_engine.base.jit import kernel, vector_kernel
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.contraction import CoarseLevel, average
from gcnn_engine.coarsening.matching import Scores, ascending
from gcnn_engine.coarsening.multigrid import lowest_eigenpairs
from gcnn_engine.graphs.graph import Graph

#: The eigenvalues that local variation preserves and `quality` checks, the first zero included.
N_EIGENVALUES = 10
_TEST_VECTORS = 10
_SWEEPS = 20

type LevelPlan = tuple[Scores, Ints]
#: Given a level and the parents that led to it (None on level 0), its scores and visit order.
type Planner = Callable[[CoarseLevel, Ints | None], LevelPlan]


def _paper_order(rng: np.random.Generator, level: CoarseLevel, parents: Ints | None) -> Ints:
    """At random on level 0, and afterwards by ascending degree, so weak nodes choose first."""
    return rng.permutation(level.graph.n_nodes) if parents is None else ascending(level.degrees)


def graclus(rng: np.random.Generator) -> Planner:
    def plan(level: CoarseLevel, parents: Ints | None) -> LevelPlan:
        scores = Scores.normalised_cut(level.graph.weights, level.degrees)
        return scores, _paper_order(rng, level, parents)

    return plan


def heavy_edge(rng: np.random.Generator) -> Planner:
    def plan(level: CoarseLevel, parents: Ints | None) -> LevelPlan:
        weights = level.graph.weights
        return Scores.plain(weights, weights.data), _paper_order(rng, level, parents)

    return plan


def algebraic(rng: np.random.Generator) -> Planner:
    """Algebraic distance (Ron, Safro and Brandt, 2011).

    Random signals are relaxed by moving each node halfway to its neighbours' mean. The ends of an
    edge that many short paths join soon agree; the ends of a bridge do not.
    """

    def plan(level: CoarseLevel, parents: Ints | None) -> LevelPlan:
        graph = level.graph
        signals = rng.uniform(-1, 1, (graph.n_nodes, _TEST_VECTORS))
        relaxed, weights = np.empty_like(signals), graph.weights
        for sweep in range(_SWEEPS):
            report("Relaxing random signals", sweep / _SWEEPS)
            _relax(weights.indptr, weights.indices, weights.data, graph.degrees, signals, relaxed)
            signals, relaxed = relaxed, signals
        costs = np.sqrt(_squared_gaps(weights.indptr, weights.indices, signals))
        return _inverse(graph, costs), _paper_order(rng, level, parents)

    return plan


def variation(rng: np.random.Generator) -> Planner:
    """Local variation on edges (Loukas, 2019).

    The columns of A span the smoothest eigenvectors and have unit energy xᵀLx. Merging i and j
    moves them by at most ½ (d_i + d_j) ‖a_i − a_j‖² in energy, and the cheapest edges go first. On
    later levels A is the average over each node's members, brought back to unit energy.
    """
    smooth: Floats
    sizes: Ints

    def plan(level: CoarseLevel, parents: Ints | None) -> LevelPlan:
        nonlocal smooth, sizes
        graph, weights = level.graph, level.graph.weights
        if parents is None:
            smooth = lowest_eigenpairs(graph, N_EIGENVALUES - 1, tolerance=0.01)[1]
        else:
            smooth = average(smooth, parents, sizes)
        sizes = level.sizes
        energies, axes = np.linalg.eigh(
            smooth.T @ (graph.degrees[:, None] * smooth - weights @ smooth)
        )
        kept = energies > 1e-13 * energies.max(initial=0)
        unit = smooth @ (axes[:, kept] / np.sqrt(energies[kept]))
        ends = np.repeat(graph.degrees, graph.neighbour_counts) + graph.degrees[weights.indices]
        costs = ends / 2 * _squared_gaps(weights.indptr, weights.indices, unit)
        return _inverse(graph, costs), _cheapest_first(graph, costs)

    return plan


def _inverse(graph: Graph, costs: Floats) -> Scores:
    return Scores.plain(graph.weights, 1 / np.maximum(costs, 1e-30))


def _cheapest_first(graph: Graph, costs: Floats) -> Ints:
    """The visit order in which each node that chooses takes the cheapest edge left anywhere."""
    rows = np.repeat(np.arange(graph.n_nodes, dtype=np.int32), graph.neighbour_counts)
    upper = np.flatnonzero(rows < graph.weights.indices)
    ranked = upper[ascending(costs[upper])]
    leaders = _leaders(rows[ranked], graph.weights.indices[ranked], graph.n_nodes)
    return np.concatenate([leaders, np.arange(graph.n_nodes)])


@kernel
def _leaders(sources: Ints, targets: Ints, n_nodes: int) -> Ints:
    """One end of each edge that shares no node with an earlier edge so chosen."""
    taken = np.zeros(n_nodes, dtype=np.bool_)
    leaders = np.empty(n_nodes, dtype=np.int32)
    count = 0
    for edge, source in enumerate(sources):
        if not (taken[source] or taken[targets[edge]]):
            taken[source] = taken[targets[edge]] = True
            leaders[count] = source
            count += 1
    return leaders[:count]


@vector_kernel
def _relax(
    indptr: Ints, indices: Ints, data: Floats, degrees: Floats, signals: Floats, out: Floats
) -> None:
    for node in range(len(degrees)):
        for column in range(_TEST_VECTORS):
            out[node, column] = signals[node, column] / 2
        for entry in range(indptr[node], indptr[node + 1]):
            if entry + 16 < len(indices):
                prefetch(signals, indices[entry + 16] * _TEST_VECTORS)
                prefetch(signals, indices[entry + 16] * _TEST_VECTORS + _TEST_VECTORS - 1)
            pull, neighbour = data[entry] / degrees[node] / 2, indices[entry]
            for column in range(_TEST_VECTORS):
                out[node, column] += pull * signals[neighbour, column]


@kernel
def _squared_gaps(indptr: Ints, indices: Ints, points: Floats) -> Floats:
    """For each stored entry (i, j), the squared distance between rows i and j of ``points``."""
    gaps = np.zeros(len(indices))
    for node in range(len(points)):
        for entry in range(indptr[node], indptr[node + 1]):
            for column in range(points.shape[1]):
                gaps[entry] += (points[node, column] - points[indices[entry], column]) ** 2
    return gaps
