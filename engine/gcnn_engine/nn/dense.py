"""The layers of a network that do not use the graph."""

from typing import Any

import torch
from torch import Tensor

from gcnn_engine.backends.base import Differentiable
from gcnn_engine.backends.tensors import empty, matmul
from gcnn_engine.base.foreign import check_indices
from gcnn_engine.nn.base import Weighted, own_precision


class Dense(Weighted):
    """`torch.nn.Linear`, from (…, ``n_in``) to (…, ``n_out``), on the back end's product."""

    def __init__(
        self, n_in: int, n_out: int, bias: bool = True, *, generator: torch.Generator | None = None
    ) -> None:
        super().__init__((n_out, n_in), n_in, (n_in, n_out), bias, generator)

    def forward(self, x: Tensor) -> Tensor:
        check_indices(x)
        rows = self.checked(x) if x.ndim == 2 else self.checked(x).flatten(end_dim=-2)
        with own_precision(x):
            y = matmul(rows, self.weight.T, self.bias)
        return y.view(*x.shape[:-1], y.shape[1])

    def extra_repr(self) -> str:
        return ", ".join(map(str, self.weight.shape[::-1]))


class FlatReLU(torch.nn.Module):
    """ReLU, then from node-major (batch, nodes, channels) to (batch, features), in one pass."""

    def forward(self, x: Tensor) -> Tensor:
        return _BatchMajorReLU.apply(x).flatten(1)


class _BatchMajorReLU(Differentiable):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        y = torch.clamp_min(x, 0, out=empty(x, *x.shape))
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        (y,), (gradient,) = ctx.saved_tensors, gradients
        if torch.is_grad_enabled():  # a second derivative will follow
            return gradient.where(y > 0, 0)
        out = empty(y, y.shape[1], y.shape[0], y.shape[2]).transpose(0, 1)
        torch.ops.aten.threshold_backward(gradient, y, 0, grad_input=out)
        return out


class Dropout(torch.nn.Module):
    """Drops a share ``p``. With its own ``generator``, runs in other threads cannot disturb it."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p
        self.generator: torch.Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        if x.layout == torch.sparse_csr:  # a dropped zero is still zero, so draw for the rest only
            parts = x.crow_indices(), x.col_indices(), self.forward(x.values())
            return torch.sparse_csr_tensor(*parts, x.shape, check_invariants=False)
        draws = torch.empty_like(x).uniform_(generator=self.generator)
        return x * draws.ge_(self.p).div_(1 - self.p)

    def extra_repr(self) -> str:
        return f"p={self.p}"
