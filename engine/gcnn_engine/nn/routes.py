"""The ways to the same y = Σ_k T_k(L̃)·x·W_k, and the one place that chooses among them.

Activations are node-major here, (nodes, batch, channels), so that one row of the sparse matrix
combines long contiguous rows. ``weight`` is (K, in, out).
"""

from abc import ABC, abstractmethod
from typing import Any, Literal

import torch
from torch import Tensor

from gcnn_engine.backends.base import RouteCosts
from gcnn_engine.backends.tensors import matmul
from gcnn_engine.base.limits import MAX_FLOAT32_TERMS
from gcnn_engine.filters.ops import Operator, chebyshev_sum, chebyshev_terms
from gcnn_engine.filters.series import Series
from gcnn_engine.nn.base import GraphConv, check_tensor, node_major, own_precision

Route = Literal["auto", "recurrence", "eigenbasis"]


class OperatorConv(GraphConv, ABC):
    """A convolution that is a polynomial of a sparse ``operator``, and so suits any graph."""

    operator: Operator

    def forward(self, x: Tensor, graph: Any = None) -> Tensor:
        """From (batch, nodes, in) to (batch, nodes, out), or from (nodes, in), sparse or not.

        ``graph`` is what the layer's constructor takes first. It replaces the layer's own graph
        for this call, and may have another number of nodes.
        """
        operator = self.operator if graph is None else self.operator_of(graph)
        check_tensor(x, operator.n_nodes)
        x = self.checked(x)
        with own_precision(x):
            if x.layout != torch.strided and x.ndim == 2:
                return self.convolve_with(operator, x.to_sparse_csr()).flatten(1)
            return node_major(lambda x: self.convolve_with(operator, x), x, operator.n_nodes)

    def convolve(self, x: Tensor) -> Tensor:
        return self.convolve_with(self.operator, x)

    def kernels(self, node: int, sources: slice = slice(None)) -> Tensor:
        (nodes, terms), theta = self.series().kernels(node), self.coefficients()[:, sources]
        answers = theta.new_zeros(self.n_nodes, *theta.shape[1:])
        answers[torch.tensor(nodes)] = gains_from(theta.new_tensor(terms.T), theta)
        return answers

    def responses(self) -> tuple[Tensor, Tensor]:
        (frequencies, gains), theta = self.series().gains(), self.coefficients()
        return torch.tensor(frequencies), gains_from(theta.new_tensor(gains), theta)

    def coefficients(self) -> Tensor:
        """The (K, in, out) coefficients of the filters, one for each term of the `series`."""
        return self.weight

    @abstractmethod
    def series(self) -> Series: ...

    @abstractmethod
    def operator_of(self, graph: Any) -> Operator:
        """The operator of ``graph``, which all layers share."""

    @abstractmethod
    def convolve_with(self, operator: Operator, x: Tensor) -> Tensor:
        """`convolve` ``x`` on ``operator``. A CSR (nodes, in) may gain a batch axis of 1."""


def choose_route(
    costs: RouteCosts, n_nodes: int, n_entries: int, batch: int, K: int, n_in: int, n_out: int
) -> Route:
    """The cheaper route for these shapes. Timings play no part, so the choice always repeats.

    >>> choose_route(RouteCosts(), 784, 6396, 100, 25, 1, 32)
    'recurrence'
    >>> choose_route(RouteCosts(), 215, 1700, 100, 25, 32, 64)
    'eigenbasis'
    """
    pairs, narrow = n_in * n_out, min(n_in, n_out)
    term = n_nodes * pairs + narrow * (n_entries * costs.sparse + n_nodes * costs.memory)
    transforms = batch * n_nodes * n_nodes * (n_in + n_out)
    gains = n_nodes * pairs * (K + costs.memory + 2 * batch)
    cheaper = batch * K * term > max(1.5 * (transforms + gains), costs.small_work)
    return "eigenbasis" if cheaper and n_nodes <= costs.max_eigenbasis_nodes else "recurrence"


def by_recurrence(operator: Operator, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Run the recurrence on the narrower side of the layer; for a sparse x, after the weights."""
    K, n_in, n_out = weight.shape
    if K > MAX_FLOAT32_TERMS and x.dtype == torch.float32:
        bias = None if bias is None else bias.double()
        return by_recurrence(operator, x.double(), weight.double(), bias).float()
    if n_in <= n_out and x.layout == torch.strided:
        terms = chebyshev_terms(x, K, *operator.like(x))
        return matmul(terms, weight.flatten(0, 1), bias).view(*x.shape[:2], n_out)
    mixed = matmul(x.flatten(end_dim=-2), weight.transpose(0, 1).flatten(1))
    y = chebyshev_sum(mixed, K, *operator.like(x))
    return y if bias is None else y + bias


def by_eigenbasis(modes: Tensor, x: Tensor, gains: Tensor, bias: Tensor | None) -> Tensor:
    """U·g(Λ)·Uᵀx, for ``modes`` U of shape (nodes, d) and ``gains`` of shape (d, in, out)."""
    (nodes, batch, _), (d, n_in, n_out) = x.shape, gains.shape
    spectrum = matmul(modes.T, x.reshape(nodes, batch * n_in)).view(d, batch, n_in)
    filtered = torch.bmm(spectrum, gains).view(d, batch * n_out)
    y = matmul(modes, filtered, None if bias is None else bias.repeat(batch))
    return y.view(nodes, batch, n_out)


def gains_from(basis: Tensor, weight: Tensor) -> Tensor:
    """The (d, in, out) gains that (K, in, out) weights give to K functions sampled at d points."""
    return matmul(basis, weight.flatten(1)).view(len(basis), *weight.shape[1:])
