"""The smoothest eigenvectors of a graph of any size, found with the help of its own coarsening.

Relaxing a signal removes its rough part at once and its smooth part hardly at all, but what is
smooth on one level is rough on a coarser one. So a pass down and up a hierarchy nearly inverts the
Laplacian, without the fill-in that makes a factorisation hopeless on a social network.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.contraction import CoarseLevel, contract
from gcnn_engine.coarsening.matching import Scores, ascending, match
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.weights import trusted

_DENSE_NODES = 400
#: Vectors carried beyond those asked for, so that a cluster of eigenvalues at the cut converges.
_SPARE = 3
_MOST_STEPS = 300
_DAMPING = 0.7
#: A coarse level is stiffer than the graph it stands for, so its corrections fall short.
_OVERSHOOT = 1.4


@dataclass(frozen=True, eq=False)
class _Grid:
    """The Laplacian of one level, and the way to the next."""

    graph: Graph
    matrix: sparse.csr_array
    coarser: "_Grid | None" = None
    #: Adds up the members of each node of ``coarser``.
    gather: sparse.csr_array = None

    def cycle(self, residual: Floats) -> Floats:
        """Roughly L⁺ ``residual``: relax, correct from the coarser level, relax again."""
        degrees = self.graph.degrees
        step = (_DAMPING / np.where(degrees > 0, degrees, np.inf))[:, None]
        guess = step * residual
        if self.coarser is not None:
            coarse = self.coarser.cycle(self.gather @ (residual - self.matrix @ guess))
            guess += self.gather.T @ (_OVERSHOOT * coarse)
        return np.asarray(guess + step * (residual - self.matrix @ guess))


def lowest_eigenpairs(
    graph: Graph,
    k: int,
    mass: Floats | Ints | None = None,
    tolerance: float = 1e-3,
    strict: bool = False,
) -> tuple[Floats, Floats]:
    """The ``k`` lowest eigenpairs of (D − W) u = λ M u, skipping the zero of each component.

    M is diagonal and holds ``mass``: ones by default, or the degrees for the normalised spectrum.
    The columns returned are M-orthonormal, and fewer than ``k`` if the graph has no more.
    ``tolerance`` is the relative error aimed at in the eigenvalues. Badly scaled weights can stall
    the solver far short of it, which raises `numpy.linalg.LinAlgError` if ``strict``.

    >>> from gcnn_engine import path_graph
    >>> lowest_eigenpairs(path_graph(3), 5)[0].round(9).tolist()
    [1.0, 3.0]
    """
    k = min(k, graph.n_nodes - graph.n_components)
    vectors = np.zeros((graph.n_nodes, k))
    if not k:
        return np.zeros(0), vectors
    # With neighbours close together in memory, the products below take half the time.
    linked = csgraph.reverse_cuthill_mckee(graph.weights, symmetric_mode=True)
    linked = linked[graph.neighbour_counts[linked] > 0]
    weights = graph.weights[linked][:, linked].sorted_indices()
    masses = np.ones(len(linked)) if mass is None else np.asarray(mass, dtype=float)[linked]
    unit, heaviest = weights.data.max(), masses.max()
    weights.data /= unit
    grid = _grids(CoarseLevel.finest(Graph(trusted(weights))))
    values, found, step = _solve(grid, masses / heaviest, k, tolerance)
    # Rounding hides steps of 1e-16, so they must not matter either.
    if strict and (step[:k] + 1e-16 > max(tolerance, 1e-6) * values[:k]).any():
        raise np.linalg.LinAlgError("The eigenvalues had not settled.")
    vectors[linked] = found[:, :k] / np.sqrt(heaviest)
    return values[:k] * (unit / heaviest), vectors


def _summing(groups: Ints, values: Floats) -> sparse.csr_array:
    return sparse.csr_array((values, (groups, np.arange(len(groups)))))


def _grids(level: CoarseLevel) -> _Grid:
    """The hierarchy down to one node a component, in steps of two matchings."""
    graph = level.graph
    matrix = sparse.diags_array(graph.degrees, format="csr") - graph.weights
    if not graph.n_edges:
        return _Grid(graph, matrix)
    groups: Ints = np.arange(graph.n_nodes)
    for _ in range(2):
        report("Building a multigrid")
        weights, degrees = level.graph.weights, level.graph.degrees
        scores = Scores.normalised_cut(weights, degrees)
        matching = match(weights, scores, ascending(degrees), len(degrees), two_hop=True)
        parents, level = contract(level, matching.partners)
        groups = parents[groups]
    gather = _summing(groups, np.ones(len(groups)))
    return _Grid(graph, matrix, _grids(level), gather)


def _solve(grid: _Grid, masses: Floats, k: int, tolerance: float) -> tuple[Floats, Floats, Floats]:
    """LOBPCG (Knyazev, 2001), preconditioned by the cycle: values, vectors and values' last step.

    Each step takes the best vectors within the span of the current ones, their residuals after a
    multigrid cycle, and the previous step. SciPy's version stops on an absolute residual, which
    says little of eigenvalues that may be anywhere from 1 to 1e-12.
    """
    graph, matrix, mass = grid.graph, grid.matrix, masses[:, None]
    width = min(k + _SPARE, graph.n_nodes - graph.n_components)
    share = masses / np.bincount(graph.components, masses)[graph.components]
    means = _summing(graph.components, share)

    def basis(block: Floats, known: Floats) -> Floats:
        """M-orthonormal columns for what ``block`` adds to ``known`` and to the constants."""
        for _ in range(2):  # the second pass removes what rounding left of the first
            overlap = known.T @ (mass * block)
            block -= known @ overlap
            block -= (means @ block)[graph.components]
            gram = block.T @ (mass * block)
            scale = 1 / np.sqrt(gram.diagonal() + (overlap**2).sum(axis=0) + 1e-300)
            sizes, axes = linalg.eigh(gram * scale * scale[:, None])
            kept = sizes > 1e-13
            block = block @ (scale[:, None] * axes[:, kept] / np.sqrt(sizes[kept]))
            if sizes[kept].min(initial=1) > 1e-6:
                break
        return block

    if graph.n_nodes <= _DENSE_NODES:
        span = [graph.n_components, graph.n_components + width - 1]
        values, vectors = linalg.eigh(matrix.toarray(), np.diag(masses), subset_by_index=span)
        return np.maximum(values, 0), vectors, np.zeros(width)
    # A coarse level's answer would be a quicker start, but can lack a mode altogether.
    vectors = images = np.zeros((graph.n_nodes, 0))
    values = np.zeros(0)
    fresh: Floats = np.random.default_rng(0).standard_normal((graph.n_nodes, width))
    fresh = grid.cycle(mass * basis(fresh, vectors))
    for _ in range(_MOST_STEPS):
        report("Finding the smoothest eigenvectors")
        fresh = basis(fresh, vectors)
        moved = matrix @ fresh
        across = vectors.T @ moved
        small = np.block([[np.diag(values), across], [across.T, fresh.T @ moved]])
        previous, (values, mix) = values, linalg.eigh(small)
        values, (old, new) = values[:width], np.vsplit(mix[:, :width], [len(previous)])
        fresh = fresh @ new
        vectors, images = vectors @ old + fresh, images @ old + moved @ new
        del moved  # the largest array, which the cycle does not need
        # The steps shrink geometrically, so the error left is a few times the last of them.
        step = previous[:k] - values[:k] if len(previous) >= k else np.full(k, np.inf)
        if len(previous) >= k and (step <= tolerance / 10 * values[:k] + 1e-16).all():
            break
        fresh = np.hstack([grid.cycle(images - mass * vectors * values), fresh])
    return np.maximum(values, 0), vectors, step
