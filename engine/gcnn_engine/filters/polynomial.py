"""Filters that are polynomials of a sparse matrix, and so reach a fixed number of hops."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.foreign import as_floats
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.filters import reordering
from gcnn_engine.filters.base import Filter, coefficients
from gcnn_engine.filters.series import impulse_in
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.hops import ball
from gcnn_engine.graphs.laplacian import Laplacian, check_laplacian


class LocalFilter(Filter):
    """K coefficients ``theta`` of a polynomial, which reaches K−1 hops."""

    def __init__(self, theta: ArrayLike) -> None:
        self.theta = coefficients("theta", theta)
        check_integer("The number of terms K", len(self.theta), 1, MAX_TERMS)

    @property
    def K(self) -> int:
        return len(self.theta)

    @property
    def reach(self) -> int:
        return self.K - 1

    def localize(self, lap: Laplacian, node: int) -> Floats:
        """The kernel centred on ``node``. Only the nodes within K−1 hops are computed on."""
        check_laplacian(lap)
        near = ball(lap.graph, node, self.reach)
        if len(near.nodes) > lap.n_nodes / 2:  # cutting the ball out would cost more than it saves
            return super().localize(lap, node)
        return near.spread(self._evaluate(*impulse_in(near, self._operator(lap)))[:, 0])

    def _filter(self, lap: Laplacian, x: Floats) -> Floats:
        matrix = self._operator(lap)
        if not reordering.should_reorder(lap.n_nodes, self.K):
            return self._evaluate(CpuStep(matrix, x.dtype), x)
        order, places = reordering.numbering(lap.graph)
        step = CpuStep(reordering.reordered(lap, matrix, x.dtype), x.dtype)
        return reordering.take_rows(self._evaluate(step, reordering.take_rows(x, order)), places)

    @abstractmethod
    def _operator(self, lap: Laplacian) -> sparse.csr_array:
        """The matrix that this is a polynomial of."""

    @abstractmethod
    def _evaluate(self, step: CpuStep, x: Floats) -> Floats:
        """The polynomial of the step's matrix, times ``x``."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} filter: K={self.K}, reaching {self.reach} hops>"


class Polynomial(LocalFilter):
    """y = Σ_k θ_k L^k x for a (K,) ``theta``: Chebyshev's filters, in an ill-conditioned basis.

    >>> from gcnn_engine import laplacian, path_graph
    >>> Polynomial([1, -0.25]).localize(laplacian(path_graph(5), "combinatorial"), 2)
    array([0.  , 0.25, 0.5 , 0.25, 0.  ])
    """

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        return np.asarray(np.polyval(self.theta[::-1], as_floats(eigenvalues)))

    def _operator(self, lap: Laplacian) -> sparse.csr_array:
        return lap.matrix

    def _evaluate(self, step: CpuStep, x: Floats) -> Floats:
        total, spare = step.scaled(self.theta[-1], x), step.empty_like(x)
        for theta in self.theta[-2::-1]:  # Horner's rule
            step(spare, 1.0, total, plus=(theta, x))
            total, spare = spare, total
        return total


class GCN(Polynomial):
    """y = Â·…·Â·x, the propagation through ``layers`` of Kipf and Welling's. See `renormalised`.

    Â comes from the graph alone, whichever Laplacian is passed. It is a function of that Laplacian
    only when all degrees are equal, so elsewhere `response` is that of the mean degree.
    """

    def __init__(self, layers: int = 1) -> None:
        super().__init__([0] * check_integer("layers", layers, 0, MAX_TERMS - 1) + [1])

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        degree = float(lap.graph.degrees.mean())
        slope = (degree if lap.kind == "normalized" else 1) / (degree + 1)
        return super().response(lap, 1 - slope * as_floats(eigenvalues))

    def _operator(self, lap: Laplacian) -> sparse.csr_array:
        return renormalised(lap.graph)


@per_graph
def renormalised(graph: Graph) -> sparse.csr_array:
    """Â = D̃^-½ (W + I) D̃^-½, where D̃ holds the degrees of W + I."""
    scale = sparse.diags_array(1 / np.sqrt(graph.degrees + 1), format="csr")
    return scale @ (graph.weights + sparse.eye_array(graph.n_nodes, format="csr")) @ scale
