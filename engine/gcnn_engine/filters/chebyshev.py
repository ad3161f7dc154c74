"""ChebNet's filter: a short sum of Chebyshev polynomials of the Laplacian."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import fft

from gcnn_engine.arrays import Floats
from gcnn_engine.errors import InputError, check_integer
from gcnn_engine.filters.base import Filter, Response, gains_of
from gcnn_engine.filters.cpu_step import CpuStep
from gcnn_engine.filters.recurrence import clenshaw
from gcnn_engine.graphs.hops import ball
from gcnn_engine.graphs.laplacian import Laplacian
from gcnn_engine.limits import MAX_TERMS

if TYPE_CHECKING:
    from torch import Tensor

#: Quadrature points of a fit: enough that the coefficients do not depend on K.
_FIT_POINTS = 4096


class Chebyshev(Filter):
    """y = Σ_{k<K} θ_k T_k(L̃)x, with L̃ = 2L/lmax − I. K terms reach K−1 hops; θ_0 is not halved.

    Coefficients mean something only together with their ``lmax``. Give it here, as `fit` does, and
    the filter refuses a Laplacian with another.

    >>> from gcnn_engine import laplacian, path_graph
    >>> lap = laplacian(path_graph(5), "combinatorial", lmax=4)
    >>> Chebyshev([1, 2]).localize(lap, 2)
    array([ 0., -1.,  1., -1.,  0.])
    """

    def __init__(self, theta: ArrayLike, lmax: float | None = None) -> None:
        self.theta = coefficients("theta", theta)
        check_integer("The number of terms K", len(self.theta), 1, MAX_TERMS)
        self.lmax = lmax

    @property
    def K(self) -> int:
        return len(self.theta)

    @classmethod
    def fit(cls, response: Response, lap: Laplacian, K: int = 25) -> "Chebyshev":
        """The first ``K`` terms of the Chebyshev series of ``response`` on [0, lmax]."""
        K = check_integer("K", K, 1, MAX_TERMS)
        angles = np.pi * (np.arange(_FIT_POINTS) + 0.5) / _FIT_POINTS
        gains = gains_of(response, lap.lmax / 2 * (1 + np.cos(angles)))
        theta = fft.dct(gains)[:K] / _FIT_POINTS
        theta[0] /= 2
        return cls(theta, lap.lmax)

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        self.check_lmax(lap)
        scaled = 2 * np.asarray(eigenvalues, dtype=np.float64) / lap.lmax - 1
        return np.asarray(chebyshev.chebval(scaled, self.theta))

    def localize(self, lap: Laplacian, node: int) -> Floats:
        """The kernel centred on ``node``. Only the nodes within K−1 hops are computed on."""
        self.check_lmax(lap)
        near = ball(lap.graph, node, self.K - 1)
        impulse = np.eye(len(near.nodes), 1)
        step = CpuStep(near.restrict(lap.scaled), impulse.dtype)
        return near.spread(clenshaw(step, lambda k: (self.theta[k], impulse), self.K)[:, 0])

    def check_lmax(self, lap: Laplacian) -> None:
        """Refuse a Laplacian on which these coefficients would be another filter."""
        if self.lmax is not None and not math.isclose(self.lmax, lap.lmax, rel_tol=1e-6):
            raise InputError(
                f"This filter was fitted for lmax={self.lmax:.6g}, but the Laplacian has "
                f"lmax={lap.lmax:.6g}. Fit it again on this Laplacian."
            )

    def _filter(self, lap: Laplacian, x: Floats) -> Floats:
        self.check_lmax(lap)
        return clenshaw(CpuStep(lap.scaled, x.dtype), lambda k: (self.theta[k], x), self.K)

    def _filter_tensor(self, lap: Laplacian, x: "Tensor") -> "Tensor":
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<Chebyshev filter: K={self.K}, reaching {self.K - 1} hops>"


def coefficients(name: str, given: ArrayLike) -> Floats:
    """A read-only copy of a filter's parameters, checked to be a list of finite numbers."""
    problem = InputError(f"{name} must be a non-empty list of finite numbers.")
    try:
        values = np.asarray(given, dtype=np.float64).copy()
    except (TypeError, ValueError):
        raise problem from None
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise problem
    values.setflags(write=False)
    return values
