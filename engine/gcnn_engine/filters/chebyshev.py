"""ChebNet's filter: a short sum of Chebyshev polynomials of the Laplacian."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import fft, sparse

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.foreign import as_floats
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.base.progress import report
from gcnn_engine.filters import reordering
from gcnn_engine.filters.base import Response, gains_of
from gcnn_engine.filters.polynomial import LocalFilter, Polynomial
from gcnn_engine.filters.recurrence import clenshaw
from gcnn_engine.filters.series import term_gains
from gcnn_engine.graphs.laplacian import Laplacian, check_laplacian

if TYPE_CHECKING:
    from torch import Tensor

#: Quadrature points of a fit: enough that the coefficients do not depend on K.
_FIT_POINTS = 4096


class Chebyshev(LocalFilter):
    """y = Σ_{k<K} θ_k T_k(L̃)x, with L̃ = 2L/lmax − I. K terms reach K−1 hops; θ_0 is not halved.

    The (K,) coefficients ``theta`` mean something only together with their ``lmax``. Give it here,
    as `fit` does, and the filter refuses a Laplacian with another.

    >>> from gcnn_engine import laplacian, path_graph
    >>> lap = laplacian(path_graph(5), "combinatorial", lmax=4)
    >>> Chebyshev([1, 2]).localize(lap, 2)
    array([ 0., -1.,  1., -1.,  0.])
    """

    def __init__(self, theta: ArrayLike, lmax: float | None = None) -> None:
        super().__init__(theta)
        self.lmax = lmax

    @classmethod
    def fit(
        cls, response: Response, lap: Laplacian, K: int = 25, *, exact_at_zero: bool = False
    ) -> "Chebyshev":
        """The first ``K`` terms of the Chebyshev series of ``response`` on [0, ``lap.lmax``].

        ``response`` maps an array of eigenvalues to their gains. ``exact_at_zero`` makes the least
        change that gives the exact gain at λ = 0. With the combinatorial Laplacian, a smoothing
        filter then returns a constant unchanged for any K.
        """
        check_laplacian(lap)
        K = check_integer("K", K, 1, MAX_TERMS)
        angles = np.pi * (np.arange(_FIT_POINTS) + 0.5) / _FIT_POINTS
        gains = gains_of(response, lap.lmax / 2 * (1 + np.cos(angles)))
        halved_first = np.r_[0.5, np.ones(K - 1)]
        theta = fft.dct(gains)[:K] * halved_first / _FIT_POINTS
        if exact_at_zero:
            signs = (-1.0) ** np.arange(K)  # T_k(−1)
            miss = gains_of(response, np.zeros(1))[0] - theta @ signs
            theta += miss * signs * halved_first / halved_first.sum()
        return cls(theta, lap.lmax)

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        self._check_lmax(lap)
        asked = as_floats(eigenvalues)
        return (term_gains(asked, (0, lap.lmax), self.K) @ self.theta).reshape(asked.shape)

    def partial_sum(self, k: int) -> "Chebyshev":
        """The terms 0 to ``k``: what the recurrence has after ``k`` steps."""
        return Chebyshev(self.theta[: k + 1], self.lmax)

    def basis_term(self, k: int) -> "Chebyshev":
        """T_k alone, without its coefficient."""
        return Chebyshev([0] * k + [1], self.lmax)

    def as_powers(self, lap: Laplacian) -> Polynomial:
        """The same polynomial, written in plain powers of L."""
        self._check_lmax(lap)
        series = chebyshev.Chebyshev(self.theta, domain=(0, lap.lmax))
        return Polynomial(series.convert(kind=np.polynomial.Polynomial).coef)

    def _check_lmax(self, lap: Laplacian) -> None:
        if self.lmax is not None and not math.isclose(self.lmax, lap.lmax, rel_tol=1e-6):
            raise InputError(
                f"This filter was fitted for lmax={self.lmax:.6g}, but the Laplacian has "
                f"lmax={lap.lmax:.6g}. Fit it again on this Laplacian."
            )

    def _operator(self, lap: Laplacian) -> sparse.csr_array:
        self._check_lmax(lap)
        return lap.scaled

    def _evaluate(self, step: CpuStep, x: Floats) -> Floats:
        def addend(k: int) -> tuple[float, Floats]:
            report("Filtering", 1 - k / self.K)
            return self.theta[k], x

        return clenshaw(step, addend, self.K)

    def _filter_tensor(self, lap: Laplacian, x: "Tensor") -> "Tensor":
        import torch

        from gcnn_engine.filters.ops import chebyshev_series, shared_operator

        matrix, theta = self._operator(lap), self.theta.tolist()
        if not reordering.should_reorder(lap.n_nodes, self.K):
            return chebyshev_series(x, theta, *shared_operator(lap, matrix).like(x))
        order, places = (torch.tensor(i, device=x.device) for i in reordering.numbering(lap.graph))
        matrix = reordering.reordered(lap, matrix, f"f{x.element_size()}")
        y = chebyshev_series(x.index_select(0, order), theta, *shared_operator(lap, matrix).like(x))
        return y.index_select(0, places)
