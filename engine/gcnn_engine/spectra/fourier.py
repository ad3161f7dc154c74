"""The graph Fourier basis: all of it for a small graph, its lowest modes for a large one."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.limits import check_memory
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.multigrid import lowest_eigenpairs
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.laplacian import Kind, Laplacian, check_laplacian
from gcnn_engine.spectra.factorised import factorised_modes

#: The whole basis is refused above this many nodes.
MAX_DENSE_NODES = 12_500
#: A page waits for the whole basis of graphs up to this size.
INTERACTIVE_DENSE_NODES = 3000
#: Above this many nodes, a few modes are cheaper to find one by one.
_SPARSE_NODES = 1000


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """Eigenvalues, ascending, with their orthonormal eigenvectors as columns."""

    values: Floats
    vectors: Floats

    @property
    def complete(self) -> bool:
        return bool(self.vectors.shape[0] == self.vectors.shape[1])

    def ties(self) -> Bools:
        """For each mode but the last, whether the next has the same eigenvalue, or all but.

        Among tied modes any basis is as good. Near ties count: the paper's grid is symmetric only
        up to the choice between equally near neighbours, and behaves as if it were symmetric.
        """
        usual = (self.values[-1] or 1) / len(self.values)
        return np.diff(self.values) <= np.maximum(
            1e-3 * np.minimum(self.values[1:], usual), 1e-9 * usual
        )

    def multiplicities(self) -> Ints:
        """How many of these modes are tied with each one, itself included."""
        group = np.cumsum(np.r_[False, ~self.ties()])
        return np.asarray(np.bincount(group)[group])


def basis_cost(n_nodes: int) -> str:
    """What the whole basis of a graph of this size costs, in words."""
    size = 8 * n_nodes**2 / 1e6
    memory = f"{size:,.0f} MB" if size < 1000 else f"{size / 1000:,.1f} GB"
    return f"{memory} to hold and about {4 * n_nodes**3:.0e} operations to find".replace("e+", "e")


def eigenbasis(lap: Laplacian, d: int | None = None) -> Eigenbasis:
    """The ``d`` lowest Fourier modes, or all. They are remembered for as long as the graph lives.

    >>> from gcnn_engine import laplacian, ring_graph
    >>> eigenbasis(laplacian(ring_graph(4), "combinatorial")).values.round(6)
    array([0., 2., 2., 4.])
    """
    check_laplacian(lap)
    n = lap.n_nodes
    d = n if d is None else check_integer("The number of modes", d, 1, n)
    # Where eigenvalues repeat, solvers disagree. So the choice of solver depends on n and d alone.
    found = n if n <= _SPARSE_NODES or d > n / 40 else d
    known = _bases(lap.graph)
    if (lap.kind, found) not in known:
        values, vectors = _all_modes(lap) if found == n else _lowest_modes(lap, d)
        peaks = np.abs(vectors).argmax(axis=0)
        vectors *= np.sign(vectors[peaks, np.arange(found)])
        known[lap.kind, found] = Eigenbasis(np.maximum(values, 0), vectors)
    basis = known[lap.kind, found]
    return Eigenbasis(basis.values[:d], basis.vectors[:, :d])


@per_graph
def _bases(graph: Graph) -> dict[tuple[Kind, int], Eigenbasis]:
    return {}


def _all_modes(lap: Laplacian) -> tuple[Floats, Floats]:
    if lap.n_nodes > MAX_DENSE_NODES:
        raise InputError(
            f"The whole Fourier basis of {lap.n_nodes:,} nodes would take "
            f"{basis_cost(lap.n_nodes)}; the limit is {MAX_DENSE_NODES:,} nodes. "
            "Keep only the lowest modes, or use a Chebyshev filter, which needs none."
        )
    report("Finding the Fourier modes")
    return np.linalg.eigh(lap.matrix.toarray())


def _null_space(lap: Laplacian) -> sparse.csc_array:
    """The modes of eigenvalue zero, which are known: one for each component, largest first."""
    graph = lap.graph
    heights = np.sqrt(graph.degrees) if lap.kind == "normalized" else np.ones(graph.n_nodes)
    modes = sparse.csc_array((heights, (np.arange(graph.n_nodes), graph.components)))
    norms = np.sqrt(np.bincount(graph.components, heights**2))
    order = np.argsort(-np.bincount(graph.components), kind="stable")
    order = order[norms[order] > 0]  # an isolated node has the normalised eigenvalue 1
    return sparse.csc_array(modes[:, order] / norms[order])


def _lowest_modes(lap: Laplacian, d: int) -> tuple[Floats, Floats]:
    n = lap.n_nodes
    check_memory(130 * n * (d + 3), f"Finding {d:,} Fourier modes", "Ask for fewer.")
    null = _null_space(lap)[:, :d].toarray()
    # On a large graph the last digits would cost minutes.
    tolerance = 1e-11 if n * d <= 1e6 else 1e-5
    k = d - null.shape[1]
    values, vectors = factorised_modes(lap, null, k) or _multigrid_modes(lap, k, tolerance)
    values = np.r_[np.zeros(null.shape[1]), values]
    lowest = np.argsort(values, kind="stable")[:d]
    values, vectors = values[lowest], np.c_[null, vectors][:, lowest]
    # An eigenvalue's error is about the square of its residual, over the width of the spectrum.
    residual = np.linalg.norm(lap.matrix @ vectors - vectors * values, axis=0).max()
    if not residual**2 <= lap.lmax * (100 * tolerance * values[-1] + 1e-14 * lap.lmax):
        raise InputError(
            f"The solver did not converge on the {d} lowest Fourier modes of this graph. "
            "Chebyshev filters do not need them."
        )
    return values, vectors


def _multigrid_modes(lap: Laplacian, k: int, tolerance: float) -> tuple[Floats, Floats]:
    """Eigenpairs among which are the ``k`` lowest outside the null space."""
    graph = lap.graph
    if lap.kind != "normalized":
        return lowest_eigenpairs(graph, k, None, tolerance)
    values, vectors = lowest_eigenpairs(graph, k, graph.degrees, tolerance)
    isolated = np.flatnonzero(graph.degrees == 0)[:k]
    impulses = np.arange(graph.n_nodes)[:, None] == isolated
    vectors = np.c_[np.sqrt(graph.degrees)[:, None] * vectors, impulses]
    return np.r_[values, np.ones(len(isolated))], vectors
