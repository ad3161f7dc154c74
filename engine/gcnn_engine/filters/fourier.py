"""The graph Fourier basis: all of it for a small graph, its lowest modes for a large one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from gcnn_engine.arrays import Floats
from gcnn_engine.errors import InputError, check_integer
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.hops import ball
from gcnn_engine.graphs.laplacian import Kind, Laplacian
from gcnn_engine.limits import check_memory
from gcnn_engine.progress import report

#: The whole basis is refused above this many nodes.
MAX_DENSE_NODES = 12_500
#: Above this many nodes, a few modes are cheaper to find one by one.
_SPARSE_NODES = 600
#: The solver gives up after products with this many matrix entries in all: about a minute.
_BUDGET = 1e10


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """Eigenvalues, ascending, with their orthonormal eigenvectors as columns."""

    values: Floats
    vectors: Floats

    @property
    def complete(self) -> bool:
        return bool(self.vectors.shape[0] == self.vectors.shape[1])

    def multiplicities(self) -> Floats:
        """How many of these modes share each one's eigenvalue. Among them any basis is as good."""
        steps = np.diff(self.values, prepend=-np.inf) > 1e-8 * (self.values[-1] or 1)
        group = np.cumsum(steps)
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
    n = lap.n_nodes
    d = n if d is None else check_integer("The number of modes", d, 1, n)
    # Where eigenvalues repeat, solvers disagree. So the choice of solver depends on n and d alone.
    found = n if n <= _SPARSE_NODES or d > n / 10 else d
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
    n, null = lap.n_nodes, _null_space(lap)
    check_memory(40 * n * (d + 10), f"Finding {d:,} Fourier modes", "Ask for fewer.")
    zeros = min(null.shape[1], d)
    found, wanted = np.empty((n, 0)), d - zeros
    values = np.empty(0)
    if wanted:
        flipped, calls = _flipped(lap), 0

        def product(x: Floats) -> Floats:
            nonlocal calls
            calls += 1
            report("Finding the lowest Fourier modes")
            if calls > min(_BUDGET / (lap.matrix.nnz + 4 * n * d), 200_000):
                raise _not_converged(d)
            y = flipped(x - null @ (null.T @ x) - found @ (found.T @ x))
            return np.asarray(y - null @ (null.T @ y) - found @ (found.T @ y))

        operator, rng = (
            linalg.LinearOperator((n, n), product, dtype=float),
            np.random.default_rng(0),
        )
        # ARPACK can miss a copy of a repeated eigenvalue, so look again among what is left.
        while True:
            count = 1 if len(values) else wanted
            try:
                _, more = linalg.eigsh(operator, count, which="LA", v0=rng.normal(size=n), tol=1e-9)
            except linalg.ArpackError:
                raise _not_converged(d) from None
            extra = np.einsum("ij,ij->j", more, lap.matrix @ more)
            if len(values) and extra[0] >= np.sort(values)[wanted - 1] * (1 - 1e-7):
                break
            values, found = np.r_[values, extra], np.c_[found, more]
        lowest = np.argsort(values)[:wanted]
        values, found = values[lowest], found[:, lowest]
        if np.linalg.norm(lap.matrix @ found - found * values, axis=0).max() > 1e-6 * lap.lmax:
            raise _not_converged(d)
    return np.r_[np.zeros(zeros), values], np.c_[null[:, :zeros].toarray(), found]


def _flipped(lap: Laplacian) -> Callable[[Floats], Floats]:
    """An operator with the same modes, whose largest eigenvalues belong to the lowest ones.

    On a thin graph (a mesh, a road map) the low eigenvalues crowd together, and only the inverse
    separates them; its factors stay sparse because small cuts split the graph. On a graph without
    small cuts they would fill in, but there the eigenvalues are well apart anyway.
    """
    graph = lap.graph
    inside = int((graph.components == np.bincount(graph.components).argmax()).argmax())
    hops = ball(graph, int(ball(graph, inside).nodes[-1])).hops
    if np.bincount(hops).max() > max(8 * np.sqrt(graph.n_nodes), 1000) or graph.n_nodes > 300_000:
        return lambda x: np.asarray(lap.lmax * x - lap.matrix @ x)
    report("Factorising the Laplacian")
    shifted = lap.matrix + sparse.eye_array(graph.n_nodes) * (1e-9 * lap.lmax)
    options = {"SymmetricMode": True, "DiagPivotThresh": 0.0}
    solve: Callable[[Floats], Floats] = linalg.splu(
        shifted.tocsc(), permc_spec="MMD_AT_PLUS_A", options=options
    ).solve
    return solve


def _not_converged(d: int) -> InputError:
    return InputError(
        f"The solver did not converge on the {d} lowest Fourier modes of this graph, whose low "
        "eigenvalues lie too close together. Chebyshev filters do not need them."
    )
