"""The CPU: numba kernels that read and write the tensors' own memory."""

from functools import partial

import torch
from scipy import sparse
from torch import Tensor

from gcnn_engine.backends import cpu_products
from gcnn_engine.backends.base import Backend
from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.jit import kernel
from gcnn_engine.base.parallel import parallel_for

_COMPILED_TYPES = (torch.float32, torch.float64)


class CpuBackend(Backend):
    tensor = staticmethod(torch.from_numpy)
    array = staticmethod(partial(Tensor.numpy, force=True))
    matmul = staticmethod(cpu_products.matmul)
    empty = staticmethod(cpu_products.empty)

    def step(self, starts: Tensor, columns: Tensor, values: Tensor) -> CpuStep:
        parts = values.numpy(), columns.numpy(), starts.numpy()
        return CpuStep(sparse.csr_array(parts, (len(starts) - 1,) * 2), parts[0].dtype)

    def max_pool(self, x: Tensor, starts: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        if x.dtype not in _COMPILED_TYPES:
            return super().max_pool(x, starts, members)
        shape = (starts.shape[0] - 1, x.shape[1])
        y, winners = self.empty(shape, x.dtype), self.empty(shape, torch.int32)
        arrays = map(self.array, (starts, members, x.contiguous(), y, winners))
        parallel_for(_take_max, shape[0], x.numel(), *arrays)
        return y, winners

    def max_unpool(self, y: Tensor, winners: Tensor, starts: Tensor, members: Tensor) -> Tensor:
        if y.dtype not in _COMPILED_TYPES:
            return super().max_unpool(y, winners, starts, members)
        x = self.empty((members.shape[0], y.shape[1]), y.dtype)
        arrays = map(self.array, (starts, members, x, y.contiguous(), winners))
        parallel_for(_spread, y.shape[0], x.numel(), *arrays)
        return x


@kernel
def _take_max(
    first: int, last: int, starts: Ints, members: Ints, x: Floats, y: Floats, winners: Ints
) -> None:
    for cluster in range(first, last):
        best, winner = y[cluster], winners[cluster]
        node = members[starts[cluster]]
        for column in range(len(best)):
            best[column], winner[column] = x[node, column], node
        for node in members[starts[cluster] + 1 : starts[cluster + 1]]:
            row = x[node]
            for column in range(len(best)):
                value, held, holder = row[column], best[column], winner[column]
                wins = (value > held) | (value != value)
                best[column] = value if wins else held
                winner[column] = node if wins else holder


@kernel
def _spread(
    first: int, last: int, starts: Ints, members: Ints, x: Floats, y: Floats, winners: Ints
) -> None:
    zero = x.dtype.type(0)
    for cluster in range(first, last):
        given, winner = y[cluster], winners[cluster]
        for node in members[starts[cluster] : starts[cluster + 1]]:
            row = x[node]
            for column in range(len(row)):
                value = given[column]
                row[column] = value if winner[column] == node else zero
