"""Layers that learn their gains in the eigenbasis: the methods that ChebNet replaced."""

from typing import get_args

import numpy as np
import torch
from torch import Tensor

from gcnn_engine.backends.tensors import Constant
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.filters.spectral import Over, spline_basis
from gcnn_engine.graphs.laplacian import Laplacian, check_laplacian
from gcnn_engine.nn import routes
from gcnn_engine.nn.base import GraphConv
from gcnn_engine.spectra.fourier import eigenbasis


class SpectralConv(GraphConv):
    """y_j = U Σ_i diag(g_ij) Uᵀx_i + b_j, where U holds the ``d`` lowest Fourier modes, or all.

    Solvers differ in the signs of modes and, where eigenvalues repeat, in the modes themselves.
    So the ``state_dict`` carries U, and a layer that loads it takes that basis on, if it is an
    eigenbasis of its own Laplacian.
    """

    def __init__(
        self,
        lap: Laplacian,
        in_channels: int,
        out_channels: int,
        taps: int | None,
        d: int | None,
        bias: bool,
        generator: torch.Generator | None,
    ) -> None:
        check_laplacian(lap)
        d = lap.n_nodes if d is None else min(check_integer("d", d, 1), lap.n_nodes)
        sizes = lap.n_nodes, in_channels, out_channels
        super().__init__(*sizes, taps=taps or d, reach=1, bias=bias, generator=generator)
        self.lap, basis = lap, eigenbasis(lap, d)
        self._use(basis.values, basis.vectors)

    def _use(self, eigenvalues: Floats, modes: Floats) -> None:
        self.eigenvalues, self.modes = eigenvalues, Constant(modes)

    def gains(self) -> Tensor:
        """The (d, in, out) gain of each filter on each mode."""
        return self.weight

    def convolve(self, x: Tensor) -> Tensor:
        return routes.by_eigenbasis(self.modes.like(x), x, self.gains(), self.bias)

    def responses(self) -> tuple[Tensor, Tensor]:
        return torch.tensor(self.eigenvalues), self.gains()

    def structure(self) -> dict[str, Tensor]:
        return {
            "eigenvalues": torch.tensor(self.eigenvalues),
            "modes": torch.tensor(self.modes.array),
        }

    def load_structure(self, saved: dict[str, Tensor]) -> None:
        if saved["modes"].shape != self.modes.array.shape:
            raise InputError(
                "These weights were trained on another graph, or with another number of modes: "
                f"(nodes, modes) is {tuple(saved['modes'].shape)}, not {self.modes.array.shape}."
            )
        values, modes = (saved[name].double().numpy().copy() for name in ("eigenvalues", "modes"))
        mix = np.random.default_rng(0).standard_normal(len(values))
        residual = self.lap.matrix @ (modes @ mix) - modes @ (values * mix)
        if not np.linalg.norm(residual) <= 1e-4 * self.lap.lmax * np.linalg.norm(mix):
            raise InputError("These weights were trained on another graph, or another Laplacian.")
        self._use(values, modes)


class NonParamConv(SpectralConv):
    """A free gain for each of the ``d`` lowest modes of ``lap`` (None is all), and a ``bias``.

    ``generator`` draws ``weight``, which is (d, ``in_channels``, ``out_channels``).
    """

    def __init__(
        self,
        lap: Laplacian,
        in_channels: int,
        out_channels: int,
        bias: bool = True,
        *,
        d: int | None = None,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__(lap, in_channels, out_channels, None, d, bias, generator)


class SplineConv(SpectralConv):
    """Gains on a cubic spline through ``K`` points, for the ``d`` lowest modes of ``lap``, or all.

    The points are spread evenly ``over`` the modes' ``"index"``, as Bruna does, or over their
    ``"eigenvalue"``, as ChebNet's baseline does. ``generator`` draws their values, ``weight``, of
    shape (K, ``in_channels``, ``out_channels``). A ``bias`` is added if asked.
    """

    def __init__(
        self,
        lap: Laplacian,
        in_channels: int,
        out_channels: int,
        K: int,
        bias: bool = True,
        *,
        over: Over = "index",
        d: int | None = None,
        generator: torch.Generator | None = None,
    ) -> None:
        check_choice("over", over, get_args(Over))
        self.K, self.over = check_integer("K", K, 1, MAX_TERMS), over
        super().__init__(lap, in_channels, out_channels, self.K, d, bias, generator)

    def _use(self, eigenvalues: Floats, modes: Floats) -> None:
        super()._use(eigenvalues, modes)
        self._spline = Constant(spline_basis(eigenvalues, self.K, self.over))

    def gains(self) -> Tensor:
        return routes.gains_from(self._spline.like(self.weight), self.weight)
