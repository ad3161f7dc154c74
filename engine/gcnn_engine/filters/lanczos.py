"""Filtering in a basis that is built from the signal itself."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.foreign import as_floats
from gcnn_engine.base.limits import MAX_TERMS, check_memory
from gcnn_engine.filters.base import Filter, Response, gains_of
from gcnn_engine.graphs.hops import ball
from gcnn_engine.graphs.krylov import lanczos
from gcnn_engine.graphs.laplacian import Laplacian


class Lanczos(Filter):
    """g(L)x ≈ ‖x‖ V g(H) e₁, where V is an orthonormal basis of x, Lx, …, L^(K−1)x and H = VᵀLV.

    ``response`` is g, a function of an array of eigenvalues. The method needs no lmax and adapts to
    the spectrum. But V depends on x, so the filter is linear only as far as ``K`` steps converge,
    and its gradient is that of the exact g(L), to the same accuracy.
    """

    def __init__(self, response: Response, K: int = 25) -> None:
        self._response = response
        self.K = check_integer("K", K, 1, MAX_TERMS)

    @property
    def reach(self) -> int:
        return self.K - 1

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        """The gains aimed at, at ``eigenvalues`` of any ``lap``. Each signal achieves its own."""
        return gains_of(self._response, as_floats(eigenvalues))

    def localize(self, lap: Laplacian, node: int) -> Floats:
        near = ball(lap.graph, node, self.reach)
        return near.spread(self._column(near.restrict(lap.matrix), np.eye(1, len(near.nodes))[0]))

    def _filter(self, lap: Laplacian, x: Floats) -> Floats:
        y = np.zeros_like(x)
        for column in np.flatnonzero(x.any(axis=0)):  # a zero signal spans nothing
            y[:, column] = self._column(lap.matrix, x[:, column].astype(np.float64))
        return y

    def _column(self, matrix: sparse.csr_array, x: Floats) -> Floats:
        check_memory(8 * self.K * len(x), "The Lanczos basis", "Lower K, or use Chebyshev.")
        space = lanczos(matrix, x, self.K, keep=True, stage="Filtering")
        gains = gains_of(self._response, np.maximum(space.values, 0))
        return np.asarray(linalg.norm(x) * space.vectors @ (gains * space.vectors[0]) @ space.basis)
