"""Kipf and Welling's layer, and the other propagation rules of their table."""

from typing import Literal, get_args

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gcnn_engine.backends.tensors import matmul
from gcnn_engine.base.errors import check_choice
from gcnn_engine.filters.ops import Operator, chebyshev_series, shared_operator
from gcnn_engine.filters.polynomial import renormalised
from gcnn_engine.filters.series import Series
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.laplacian import laplacian
from gcnn_engine.nn import routes

Variant = Literal["renormalized", "first-order", "single", "neighbours", "perceptron"]

#: The propagation a·I + b·M of each variant with one weight matrix, as (a, b).
_SERIES = {"renormalized": (0, 1), "single": (1, 1), "neighbours": (0, 1), "perceptron": (1,)}


@per_graph
def _normalised_adjacency(graph: Graph) -> sparse.csr_array:
    return -laplacian(graph).scaled  # with lmax = 2, the normalised L̃ is −S


class GCNConv(routes.OperatorConv):
    """One hop of propagation. With S = D^-½ W D^-½, and Â the same for W + I, ``variant`` gives

    ================  ===========
    ``renormalized``  ÂXΘ
    ``first-order``   XΘ₀ + SXΘ₁
    ``single``        (I + S)XΘ
    ``neighbours``    SXΘ
    ``perceptron``    XΘ
    ================  ===========

    It maps (batch, nodes, ``in_channels``) to (batch, nodes, ``out_channels``) on ``graph``, or on
    another given as ``conv(x, graph)``, and adds a ``bias`` if asked. ``weight`` is Θ, drawn by
    ``generator``, of shape (in, out); for ``first-order`` it is (2, in, out).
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
        taps, sizes = None if variant in _SERIES else 2, (graph.n_nodes, in_channels, out_channels)
        super().__init__(*sizes, taps=taps, reach=1, bias=bias, generator=generator)
        self.graph, self.variant = graph, variant
        self.operator = self.operator_of(graph)

    def operator_of(self, graph: Graph) -> Operator:
        graph = ensure_graph(graph)
        matrix_of = renormalised if self.variant == "renormalized" else _normalised_adjacency
        return shared_operator(graph, matrix_of(graph))

    def convolve_with(self, operator: Operator, x: Tensor) -> Tensor:
        if self.variant not in _SERIES:
            return routes.by_recurrence(operator, x, self.weight, self.bias)
        theta, matrix = _SERIES[self.variant], operator.like(x)
        if self.in_channels <= self.out_channels and x.layout == torch.strided:
            rows = chebyshev_series(x, theta, *matrix).flatten(end_dim=-2)
            return matmul(rows, self.weight, self.bias).view(*x.shape[:2], self.out_channels)
        mixed = matmul(x.flatten(end_dim=-2), self.weight)
        y = chebyshev_series(mixed.view(*x.shape[:-1], self.out_channels), theta, *matrix)
        return y if self.bias is None else y + self.bias

    def coefficients(self) -> Tensor:
        factors = _SERIES.get(self.variant)
        return torch.stack([c * self.weight for c in factors]) if factors else self.weight

    def series(self) -> Series:
        """Its gains are straight lines over the eigenvalues of I − S or of I − Â."""
        K, ends = len(_SERIES.get(self.variant, self.weight)), np.array([0.0, 2.0])
        operator = "I − Â" if self.variant == "renormalized" else "the normalised Laplacian"
        return Series(self.operator.matrix, self.graph, K, (2, 0), lambda: ends, operator)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, variant={self.variant!r}"
