"""ChebNet's layer, and ChebNetII's way of parametrising it."""

from typing import get_args

import numpy as np
import torch
from numpy.polynomial.chebyshev import chebpts1, chebvander
from torch import Tensor

from gcnn_engine.backends.registry import backend_for
from gcnn_engine.backends.tensors import Constant
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.limits import MAX_FLOAT32_TERMS, MAX_TERMS, check_memory
from gcnn_engine.filters.ops import Operator, shared_operator
from gcnn_engine.filters.series import Series, curve_points, term_gains
from gcnn_engine.graphs.laplacian import Kind, Laplacian, check_laplacian, laplacian
from gcnn_engine.nn import routes
from gcnn_engine.spectra.fourier import eigenbasis


class ChebConv(routes.OperatorConv):
    """y = Σ_{k<K} T_k(L̃)·x·W_k + b, with L̃ = 2L/lmax − I. K terms reach K−1 hops.

    It maps (batch, nodes, ``in_channels``) to (batch, nodes, ``out_channels``) on the Laplacian
    ``lap``, or on another given as ``conv(x, lap)``. ``weight[k]`` is W_k, the transpose of PyG's
    ``lins[k].weight``; ``generator`` draws it, and ``bias`` says whether there is a b. The
    ``state_dict`` carries ``lmax``, and a layer that loads it takes that value on.

    On a small graph with many channels the same polynomial is cheaper in the ``"eigenbasis"``, and
    ``route="auto"`` then goes that way. Only ``"recurrence"`` is exactly zero beyond K−1 hops.

    >>> from gcnn_engine import laplacian, ring_graph
    >>> conv = ChebConv(laplacian(ring_graph(10)), in_channels=3, out_channels=8, K=4)
    >>> conv.weight.shape, conv(torch.ones(32, 10, 3)).shape
    (torch.Size([4, 3, 8]), torch.Size([32, 10, 8]))
    """

    def __init__(
        self,
        lap: Laplacian,
        in_channels: int,
        out_channels: int,
        K: int,
        bias: bool = True,
        *,
        route: routes.Route = "auto",
        generator: torch.Generator | None = None,
    ) -> None:
        check_laplacian(lap)
        check_choice("route", route, get_args(routes.Route))
        K = check_integer("K", K, 1, MAX_TERMS)
        taps, sizes = self._taps(K), (lap.n_nodes, in_channels, out_channels)
        super().__init__(*sizes, taps=taps, reach=taps or 1, bias=bias, generator=generator)
        self.K, self.route = K, route
        self._use(lap)

    @staticmethod
    def _taps(K: int) -> int | None:
        return K

    def _use(self, lap: Laplacian) -> None:
        self.lap = lap
        self.operator = self.operator_of(lap)
        self._eigenbasis: tuple[Constant, Constant] | None = None

    def operator_of(self, graph: Laplacian) -> Operator:
        check_laplacian(graph)
        if graph.kind != self.lap.kind:
            raise InputError(f"This layer works on the {self.lap.label}, not the {graph.label}.")
        return shared_operator(graph, graph.scaled)

    def convolve_with(self, operator: Operator, x: Tensor) -> Tensor:
        if x.layout != torch.strided:
            return routes.by_recurrence(operator, x, self.coefficients(), self.bias)
        (nodes, batch, n_in), K, n_out = x.shape, self.K, self.out_channels
        backend = backend_for(x.device)
        # The eigenvectors of a graph that is given for one call would cost more than they save.
        route = self.route if operator is self.operator else "recurrence"
        if route == "auto":
            shape = (nodes, len(operator.matrix.data), batch, K, n_in, n_out)
            route = routes.choose_route(backend.costs, *shape)
        copies = 2 * K * min(n_in, n_out) if route == "recurrence" else n_in + n_out
        check_memory(
            (8 if K > MAX_FLOAT32_TERMS else x.element_size()) * nodes * batch * (copies + n_out),
            f"A batch of {batch:,} through this layer",
            "Use a smaller batch, fewer channels or a smaller K.",
            backend.memory_budget,
        )
        if route == "recurrence":
            return routes.by_recurrence(operator, x, self.coefficients(), self.bias)
        modes, terms = self._eigenbasis or self._find_eigenbasis()
        gains = routes.gains_from(terms.like(x), self.coefficients())
        return routes.by_eigenbasis(modes.like(x), x, gains, self.bias)

    def _find_eigenbasis(self) -> tuple[Constant, Constant]:
        basis = eigenbasis(self.lap)
        terms = term_gains(basis.values, (0, self.lap.lmax), self.K)
        self._eigenbasis = Constant(basis.vectors), Constant(terms)
        return self._eigenbasis

    def series(self) -> Series:
        lap, K = self.lap, self.K

        def frequencies() -> Floats:  # past the largest eigenvalue, gains act on nothing
            top = min(lap.lmax, laplacian(lap.graph, lap.kind, "estimate").lmax)
            return curve_points(0, top, K)

        operator = f"the {lap.label}, with λmax = {lap.lmax:.4g}"
        return Series(lap.scaled, lap.graph, K, (0, lap.lmax), frequencies, operator)

    def structure(self) -> dict[str, Tensor]:
        return {
            "lmax": torch.tensor(self.lap.lmax, dtype=torch.float64),
            "normalized": torch.tensor(self.lap.kind == "normalized"),
        }

    def load_structure(self, saved: dict[str, Tensor]) -> None:
        kind: Kind = "normalized" if saved["normalized"] else "combinatorial"
        self._use(laplacian(self.lap.graph, kind, float(saved["lmax"])))

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, K={self.K}, lmax={self.lap.lmax:.6g}"


class InterpolatedConv(ChebConv):
    """ChebNetII (He, Wei and Wen, 2022): mix the channels, then filter each by interpolation.

    A filter is given by its ``gains`` at the K Chebyshev nodes, lowest frequency first, clipped at
    zero. They start at 1, which passes every frequency. A polynomial through these nodes cannot
    oscillate much between them, which free coefficients allow. ``weight`` is (``in_channels``,
    ``out_channels``). With ``shared``, all output channels have one filter, as in the paper.
    ``lap``, ``bias``, ``route`` and ``generator`` are as in `ChebConv`.
    """

    def __init__(
        self,
        lap: Laplacian,
        in_channels: int,
        out_channels: int,
        K: int,
        bias: bool = True,
        *,
        shared: bool = False,
        route: routes.Route = "auto",
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__(lap, in_channels, out_channels, K, bias, route=route, generator=generator)
        self.gains = torch.nn.Parameter(torch.ones(K, 1 if shared else out_channels))
        self._interpolate = Constant(np.linalg.inv(chebvander(chebpts1(K), K - 1)))

    @staticmethod
    def _taps(K: int) -> int | None:
        return None

    def reset_parameters(self, generator: torch.Generator | None = None) -> None:
        super().reset_parameters(generator)
        torch.nn.init.ones_(self.gains)

    def coefficients(self) -> Tensor:
        theta = self._interpolate.like(self.gains) @ self.gains.relu()
        return theta[:, None] * self.weight
