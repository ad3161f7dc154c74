"""The graph Fourier basis: all of it for a small graph, its lowest modes for a large one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.limits import check_memory
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.multigrid import lowest_eigenpairs
from gcnn_engine.graphs.graph import per_graph
from gcnn_engine.graphs.laplacian import Laplacian, check_laplacian
from gcnn_engine.spectra.factorised import factorised_modes

#: The whole basis is refused above this many nodes.
MAX_DENSE_NODES = 12_500
#: A page waits for the whole basis of graphs up to this size.
INTERACTIVE_DENSE_NODES = 3000
#: Above this many nodes, a few modes are cheaper to find one by one.
_SPARSE_NODES = 1000
#: Up to this many, the whole basis is found when no sparse solver converges.
_LAST_RESORT_NODES = 5000
#: For fewer modes the multigrid is as quick as a factorisation.
_MIN_FACTORISED_MODES = 8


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
    """The ``d`` lowest Fourier modes of ``lap``, or all: (d,) values and (nodes, d) vectors.

    They are read-only, and remembered for as long as the graph lives. Where the weights are scaled
    so badly that no solver can tell these modes apart, it raises `InputError`.

    >>> from gcnn_engine import laplacian, ring_graph
    >>> eigenbasis(laplacian(ring_graph(4), "combinatorial")).values.round(6)
    array([0., 2., 2., 4.])
    """
    check_laplacian(lap)
    n = lap.n_nodes
    d = n if d is None else check_integer("The number of modes", d, 1, n)
    # Where eigenvalues repeat, solvers disagree. So the choice of solver depends on n and d alone.
    found = n if n <= _SPARSE_NODES or d > n / 40 else d
    basis = _basis(lap, found)
    if basis.values[d - 1] < 1e-20 * lap.ceiling and d > _null_space(lap).shape[1]:
        raise _unresolved(d)
    return Eigenbasis(basis.values[:d], basis.vectors[:, :d])


@per_graph
def _basis(lap: Laplacian, d: int) -> Eigenbasis:
    values, vectors = _all_modes(lap) if d == lap.n_nodes else _lowest_modes(lap, d)
    _refine(lap, values, vectors)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(d)])
    return Eigenbasis(np.maximum(values, 0), vectors)


def _unresolved(d: int) -> InputError:
    return InputError(
        f"The solvers did not converge on the {d} lowest Fourier modes of this graph. Its weights "
        "may span too many orders of magnitude. Chebyshev filters need no modes."
    )


def _refine(lap: Laplacian, values: Floats, vectors: Floats) -> None:
    """Solve again, in place, within the span of the modes whose eigenvalues rounding has blurred.

    A product with L subtracts nearly equal sums. Differences along the edges lose no digits.
    """
    low, graph = int(np.searchsorted(values, 1e-8 * lap.ceiling)), lap.graph
    if low <= 1 or low <= _null_space(lap).shape[1]:
        return
    sources, targets, weights = graph.edges()
    modes = vectors[:, :low]
    if lap.kind == "normalized":
        modes = modes / np.sqrt(np.where(graph.degrees > 0, graph.degrees, 1))[:, None]
    energy = np.zeros((low, low))
    for part in np.array_split(np.arange(len(weights)), 1 + len(weights) * low // 2**22):
        gaps = modes[sources[part]] - modes[targets[part]]
        energy += gaps.T @ (weights[part, None] * gaps)
    values[:low], mix = np.linalg.eigh(energy)
    vectors[:, :low] = vectors[:, :low] @ mix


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
    for found in filter(None, _attempts(lap, null, k, tolerance)):
        values = np.r_[np.zeros(null.shape[1]), found[0]]
        lowest = np.argsort(values, kind="stable")[:d]
        values, vectors = values[lowest], np.c_[null, found[1]][:, lowest]
        # An eigenvalue's error is about the square of its residual, over the spectrum's width.
        residual = np.linalg.norm(lap.matrix @ vectors - vectors * values, axis=0).max()
        if residual**2 <= lap.ceiling * (100 * tolerance * values[-1] + 1e-14 * lap.ceiling):
            return values, vectors
    if n > _LAST_RESORT_NODES:
        raise _unresolved(d)
    whole = _basis(lap, n)
    return whole.values[:d].copy(), whole.vectors[:, :d].copy()


def _attempts(
    lap: Laplacian, null: Floats, k: int, tolerance: float
) -> Iterator[tuple[Floats, Floats] | None]:
    """Each sparse solver's answer, the likeliest to be quick first."""
    if k >= _MIN_FACTORISED_MODES:
        yield factorised_modes(lap, null, k)
    with suppress(np.linalg.LinAlgError):
        yield _multigrid_modes(lap, k, tolerance)
    yield factorised_modes(lap, null, k, below=1e-14)


def _multigrid_modes(lap: Laplacian, k: int, tolerance: float) -> tuple[Floats, Floats]:
    """Eigenpairs among which are the ``k`` lowest outside the null space."""
    graph = lap.graph
    if lap.kind != "normalized":
        return lowest_eigenpairs(graph, k, None, tolerance, strict=True)
    values, vectors = lowest_eigenpairs(graph, k, graph.degrees, tolerance, strict=True)
    isolated = np.flatnonzero(graph.degrees == 0)[:k]
    impulses = np.arange(graph.n_nodes)[:, None] == isolated
    vectors = np.c_[np.sqrt(graph.degrees)[:, None] * vectors, impulses]
    return np.r_[values, np.ones(len(isolated))], vectors
