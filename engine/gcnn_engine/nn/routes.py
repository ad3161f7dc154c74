"""The ways to the same y = Σ_k T_k(L̃)·x·W_k, and the one place that chooses among them.

Activations are node-major here, (nodes, batch, channels), so that one row of the sparse matrix
combines long contiguous rows. ``weight`` is (K, in, out).
"""

from typing import Any, Literal

import torch
from torch import Tensor

from gcnn_engine.filters.recurrence import Step, clenshaw, fill_terms
from gcnn_engine.filters.torch_step import Differentiable
from gcnn_engine.nn.tensors import empty, matmul

Route = Literal["auto", "recurrence", "eigenbasis"]

#: Past this, finding the eigenvectors takes longer than a short run would gain from them.
MAX_EIGENBASIS_NODES = 1_200
#: The time of a sparse multiply-add, and of moving one number through memory, in dense ones.
_SPARSE_COST = 6
_MEMORY_COST = 30
#: A layer with less work than this is quick either way, and keeps the recurrence's exact zeros.
_SMALL_WORK = 50_000_000


def choose_route(n_nodes: int, n_entries: int, batch: int, K: int, n_in: int, n_out: int) -> Route:
    """The cheaper route for these shapes. Timings play no part, so results repeat exactly.

    >>> choose_route(784, 6396, 100, 25, 1, 32), choose_route(215, 1700, 100, 25, 32, 64)
    ('recurrence', 'eigenbasis')
    """
    pairs, narrow = n_in * n_out, min(n_in, n_out)
    term = n_nodes * pairs + narrow * (n_entries * _SPARSE_COST + n_nodes * _MEMORY_COST)
    recurrence = batch * K * term
    transforms = batch * n_nodes * n_nodes * (n_in + n_out)
    gains = n_nodes * pairs * (K + _MEMORY_COST + 2 * batch)
    pays = recurrence > max(1.5 * (transforms + gains), _SMALL_WORK)
    return "eigenbasis" if pays and n_nodes <= MAX_EIGENBASIS_NODES else "recurrence"


def by_recurrence(step: Step[Tensor], x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Run the recurrence on the narrower side of the layer: before the weights or after them."""
    (nodes, batch, _), (K, n_in, n_out) = x.shape, weight.shape
    if n_in > n_out:
        return mixing_first(step, x.flatten(0, 1), nodes, weight, bias)
    terms = _Terms.apply(x, step, K).reshape(nodes * batch, K * n_in)
    return matmul(terms, weight.flatten(0, 1), bias).view(nodes, batch, n_out)


def mixing_first(
    step: Step[Tensor], rows: Tensor, nodes: int, weight: Tensor, bias: Tensor | None
) -> Tensor:
    """The recurrence after the weights. ``rows`` is (nodes · batch, in), and may be sparse."""
    K, _, n_out = weight.shape
    mixed = matmul(rows, weight.transpose(0, 1).flatten(1))
    y = _Sum.apply(mixed.view(nodes, rows.shape[0] // nodes, K, n_out), step)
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


# L̃ is symmetric, so each of the next two is the other's derivative.


class _Terms(Differentiable):
    """x ↦ [T_0·x, …, T_{K−1}·x], from (nodes, batch, c) to (nodes, batch, K, c)."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, step: Step[Tensor], K: int) -> Tensor:
        ctx.step = step
        terms = empty(x, K, *x.shape)
        terms[0] = x
        fill_terms(step, terms.flatten(2).unbind())
        # With one channel the view is already a matrix, in column order.
        return _arranged(terms.permute(1, 2, 0, 3), copy=x.shape[2] > 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Sum.apply(gradients[0], ctx.step), None, None


class _Sum(Differentiable):
    """[z_0, …, z_{K−1}] ↦ Σ_k T_k·z_k, from (nodes, batch, K, c) to (nodes, batch, c)."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, step: Step[Tensor]) -> Tensor:
        nodes, batch, K, channels = z.shape
        ctx.terms = step, K
        blocks = _arranged(z.permute(2, 0, 1, 3), copy=True).flatten(2)
        total = clenshaw(step, lambda k: (1.0, blocks[k]), K)
        return total.view(nodes, batch, channels).detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _Terms.apply(gradients[0], *ctx.terms), None


def _arranged(view: Tensor, copy: bool) -> Tensor:
    return (empty(view, *view.shape).copy_(view) if copy else view).detach()
