"""Lets a filter that is written for numpy take tensors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gcnn_engine.backends.base import Differentiable
from gcnn_engine.base.arrays import Floats


class _Symmetric(Differentiable):
    @staticmethod
    def forward(ctx: Any, x: Tensor, function: Callable[[Floats], Floats]) -> Tensor:
        ctx.function = function
        return torch.from_numpy(function(x.detach().cpu().contiguous().numpy())).to(x.device)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return on_host(gradients[0], ctx.function), None


def on_host(x: Tensor, function: Callable[[Floats], Floats]) -> Tensor:
    """``function(x)`` on the device of ``x``. It is symmetric, and so its own derivative."""
    return _Symmetric.apply(x, function)
