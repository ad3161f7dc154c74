"""The layers of a network that know nothing of the graph."""

import torch
from torch import Tensor

from gcnn_engine.errors import InputError
from gcnn_engine.nn.base import Weighted
from gcnn_engine.nn.tensors import matmul


class Dense(Weighted):
    """y = x·W + b over the last axis; ``weight`` is (in, out), as in the graph layers."""

    def __init__(
        self, n_in: int, n_out: int, bias: bool = True, *, generator: torch.Generator | None = None
    ) -> None:
        super().__init__((n_in, n_out), (n_in, n_out), bias, generator)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1] != len(self.weight):
            raise InputError(f"The layer takes {len(self.weight):,} values, not {x.shape[-1]:,}.")
        rows = self.checked(x).flatten(end_dim=-2)
        with torch.autocast(x.device.type, enabled=False):
            return matmul(rows, self.weight, self.bias).unflatten(0, x.shape[:-1])

    def extra_repr(self) -> str:
        return ", ".join(map(str, self.weight.shape))


class Dropout(torch.nn.Module):
    """Dropout that can draw from its own ``generator``, so that runs in other threads cannot
    disturb it. With none it draws from torch's global one."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p
        self.generator: torch.Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        draws = torch.empty_like(x).uniform_(generator=self.generator)
        return x * draws.ge_(self.p).div_(1 - self.p)

    def extra_repr(self) -> str:
        return f"p={self.p}"
