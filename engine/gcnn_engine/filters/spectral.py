"""Filters that act in the eigenbasis. They can have any gains, but are neither local nor cheap."""

from abc import abstractmethod
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.foreign import as_floats
from gcnn_engine.filters.base import Filter, coefficients
from gcnn_engine.graphs.laplacian import Laplacian
from gcnn_engine.spectra.fourier import Eigenbasis, eigenbasis

Over = Literal["index", "eigenvalue"]


class SpectralFilter(Filter):
    """y = U diag(g) Uᵀx, where U holds the ``d`` lowest Fourier modes, or all of them."""

    d: int | None

    @abstractmethod
    def gains_on(self, basis: Eigenbasis) -> Floats:
        """One gain for each mode of ``basis``."""

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        """The gains, joined by straight lines between the graph's eigenvalues; 0 past the cut-off.

        A repeated eigenvalue has several gains. Asked for the whole spectrum, this gives them all.
        """
        basis, asked = eigenbasis(lap, self.d), as_floats(eigenvalues)
        gains, slack = self.gains_on(basis), 1e-9 * lap.lmax
        d = len(gains)
        if asked.shape == (lap.n_nodes,) and np.allclose(asked[:d], basis.values, 0, slack):
            return np.pad(gains, (0, lap.n_nodes - d))
        kept = basis.complete | (asked <= basis.values[-1] + slack)
        return np.asarray(np.interp(asked, basis.values, gains) * kept)

    def _filter(self, lap: Laplacian, x: Floats) -> Floats:
        basis = eigenbasis(lap, self.d)
        y = basis.vectors @ (self.gains_on(basis)[:, None] * (basis.vectors.T @ x))
        return np.asarray(y, dtype=x.dtype)


class NonParametric(SpectralFilter):
    """Free ``gains``, of shape (d,), for the d lowest Fourier modes. Higher modes are cut off."""

    def __init__(self, gains: ArrayLike) -> None:
        self.gains = coefficients("gains", gains)
        self.d = len(self.gains)

    def gains_on(self, basis: Eigenbasis) -> Floats:
        return self.gains


class Spline(SpectralFilter):
    """Gains on a cubic spline through (K,) ``control_points``. Smooth gains are roughly local.

    The points lie evenly ``over`` the modes' ``"index"``, as Bruna does, or over their
    ``"eigenvalue"``, as ChebNet's baseline does. Only the ``d`` lowest modes are kept.
    """

    def __init__(self, control_points: ArrayLike, over: Over = "index", d: int | None = None):
        check_choice("over", over, get_args(Over))
        self.control_points = coefficients("control_points", control_points)
        self.over = over
        self.d = None if d is None else check_integer("d", d, 1)

    def gains_on(self, basis: Eigenbasis) -> Floats:
        return spline_basis(basis.values, len(self.control_points), self.over) @ self.control_points


def spline_basis(eigenvalues: Floats, n_points: int, over: Over = "index") -> Floats:
    """The (modes, n_points) matrix that takes control points to gains: a not-a-knot spline."""
    if n_points > 2000:
        raise InputError(f"A spline may have 2,000 control points, not {n_points:,}.")
    if n_points == 1:
        return np.ones((len(eigenvalues), 1))
    places = np.arange(len(eigenvalues)) if over == "index" else eigenvalues
    spline = CubicSpline(np.linspace(0, 1, n_points), np.eye(n_points))
    return np.asarray(spline(places / (places[-1] or 1)))
