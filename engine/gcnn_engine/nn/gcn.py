"""Kipf and Welling's layer, and the other propagation rules of their table."""

from typing import Literal, get_args

import torch
from torch import Tensor

from gcnn_engine.base.errors import check_choice
from gcnn_engine.filters.polynomial import renormalised
from gcnn_engine.filters.torch_step import Operator, apply_series
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import laplacian
from gcnn_engine.nn import routes
from gcnn_engine.nn.base import GraphConv
from gcnn_engine.nn.tensors import matmul

Variant = Literal["renormalized", "first-order", "single", "neighbours", "perceptron"]

#: The propagation a·I + b·M of each variant with one weight matrix, as (a, b).
_SERIES = {"renormalized": (0, 1), "single": (1, 1), "neighbours": (0, 1), "perceptron": (1,)}


class GCNConv(GraphConv):
    """One hop of propagation. With S = D^-½ W D^-½, and Â the same for W + I, ``variant`` gives

    ================  ===========
    ``renormalized``  ÂXΘ
    ``first-order``   XΘ₀ + SXΘ₁
    ``single``        (I + S)XΘ
    ``neighbours``    SXΘ
    ``perceptron``    XΘ
    ================  ===========

    ``weight`` is Θ, of shape (in, out); for ``first-order`` it is (2, in, out).
    """

    def __init__(
        self,
        graph: Graph,
        in_channels: int,
        out_channels: int,
        bias: bool = True,
        *,
        variant: Variant = "renormalized",
        generator: torch.Generator | None = None,
    ) -> None:
        check_choice("variant", variant, get_args(Variant))
        graph = ensure_graph(graph)
        super().__init__(
            graph.n_nodes,
            in_channels,
            out_channels,
            taps=None if variant in _SERIES else 2,
            reach=1,
            bias=bias,
            generator=generator,
        )
        self.variant = variant
        # With lmax = 2, the normalised L̃ is −S.
        matrix = renormalised(graph) if variant == "renormalized" else -laplacian(graph).scaled
        self._operator = Operator(matrix)

    def convolve(self, x: Tensor) -> Tensor:
        if self.variant not in _SERIES:
            return routes.by_recurrence(self._operator.step(x), x, self.weight, self.bias)
        if self.in_channels <= self.out_channels:
            return self._mix(self._propagate(x), self.bias)
        y = self._propagate(self._mix(x, None))
        return y if self.bias is None else y + self.bias

    def convolve_sparse(self, x: Tensor) -> Tensor:
        if self.variant not in _SERIES:
            step = self._operator.step(x)
            return routes.mixing_first(step, x, self.n_nodes, self.weight, self.bias).squeeze(1)
        y = self._propagate(matmul(x, self.weight))
        return y if self.bias is None else y + self.bias

    def _propagate(self, x: Tensor) -> Tensor:
        return apply_series(self._operator, _SERIES[self.variant], x.flatten(1)).view(x.shape)

    def _mix(self, x: Tensor, bias: Tensor | None) -> Tensor:
        return matmul(x.flatten(0, 1), self.weight, bias).view(*x.shape[:2], self.out_channels)

    def responses(self) -> tuple[Tensor, Tensor]:
        """Straight lines over the eigenvalues of I − S or, when renormalised, of I − Â."""
        frequencies = self.weight.new_tensor([0, 2])
        if self.variant in _SERIES:
            first, second = (c * self.weight for c in (*_SERIES[self.variant], 0)[:2])
        else:
            first, second = self.weight
        return frequencies.cpu(), first + (1 - frequencies[:, None, None]) * second

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, variant={self.variant!r}"
