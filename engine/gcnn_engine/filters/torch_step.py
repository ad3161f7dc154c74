"""The recurrence's step on tensors: the fused kernel on the CPU, a sparse product elsewhere."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import torch
from scipy import sparse
from torch import Tensor

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats
from gcnn_engine.filters.recurrence import Step, clenshaw
from gcnn_engine.graphs.laplacian import Laplacian

_device_path: ContextVar[bool] = ContextVar("device_path", default=False)


@contextmanager
def device_path() -> Iterator[None]:
    """Inside the block, this thread treats CPU tensors as it would CUDA ones: torch calls only."""
    token = _device_path.set(True)
    try:
        yield
    finally:
        _device_path.reset(token)


def uses_kernels(x: Tensor) -> bool:
    """Whether the compiled CPU kernels, rather than torch's own operations, will work on ``x``."""
    return x.is_cpu and not _device_path.get()


class _TensorStep:
    def scaled(self, c: float, z: Tensor) -> Tensor:
        return z * c

    def empty_like(self, z: Tensor) -> Tensor:
        return torch.empty_like(z)


class KernelStep(_TensorStep):
    """A `Step` on contiguous CPU tensors, which `CpuStep` reads and writes in place."""

    def __init__(self, matrix: sparse.csr_array, like: Tensor) -> None:
        self._step = CpuStep(matrix, torch.empty(0, dtype=like.dtype).numpy().dtype)

    def __call__(
        self,
        out: Tensor,
        a: float,
        x: Tensor,
        minus: Tensor | None = None,
        plus: tuple[float, Tensor] | None = None,
    ) -> None:
        self._step(
            out.numpy(),
            a,
            x.numpy(),
            None if minus is None else minus.numpy(),
            None if plus is None else (plus[0], plus[1].numpy()),
        )


class SparseStep(_TensorStep):
    """A `Step` on any device: one sparse product, with no synchronisation."""

    def __init__(self, matrix: sparse.csr_array, like: Tensor) -> None:
        rows, columns = (
            torch.tensor(part, dtype=torch.int32) for part in (matrix.indptr, matrix.indices)
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            self._matrix = torch.sparse_csr_tensor(
                rows, columns, torch.tensor(matrix.data), matrix.shape, check_invariants=False
            ).to(like.device, like.dtype)

    def __call__(
        self,
        out: Tensor,
        a: float,
        x: Tensor,
        minus: Tensor | None = None,
        plus: tuple[float, Tensor] | None = None,
    ) -> None:
        if minus is None:
            torch.addmm(out.zero_(), self._matrix, x, alpha=a, out=out)
        else:
            torch.addmm(minus, self._matrix, x, beta=-1, alpha=a, out=out)
        if plus is not None:
            out.add_(plus[1], alpha=plus[0])


class Operator:
    """A symmetric sparse matrix that hands out a `Step` for each device and precision.

    It is a constant, so copies share it, and the steps are not saved with it.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self._steps: dict[tuple[bool, torch.device, torch.dtype], Step[Tensor]] = {}

    def step(self, like: Tensor) -> Step[Tensor]:
        kernels = uses_kernels(like)
        key = (kernels, like.device, like.dtype)
        if key not in self._steps:
            self._steps[key] = (KernelStep if kernels else SparseStep)(self.matrix, like)
        return self._steps[key]

    def __deepcopy__(self, memo: object) -> "Operator":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrix,)


_operators: WeakKeyDictionary[Laplacian, Operator] = WeakKeyDictionary()


def scaled_operator(lap: Laplacian) -> Operator:
    """The `Operator` of L̃, shared by everything that filters with ``lap``."""
    return _operators.setdefault(lap, Operator(lap.scaled))


class Differentiable(torch.autograd.Function):
    """An operation with a hand-written derivative. torch leaves ``apply`` without a type."""

    apply: ClassVar[Callable[..., Tensor]]


class _Series(Differentiable):
    @staticmethod
    def forward(ctx: Any, x: Tensor, step: Step[Tensor], theta: list[float]) -> Tensor:
        ctx.series = step, theta
        block = x.detach().contiguous()
        return clenshaw(step, lambda k: (theta[k], block), len(theta))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        # The filter is linear and symmetric, so it is its own derivative, to any order.
        return _Series.apply(gradients[0], *ctx.series), None, None


def apply_series(operator: Operator, theta: Iterable[float], x: Tensor) -> Tensor:
    """Σ_k θ_k T_k(M)x for a float32 or float64 (nodes, signals) tensor; differentiable in x."""
    return _Series.apply(x, operator.step(x), [float(c) for c in theta])


def filter_tensor(lap: Laplacian, theta: Floats, x: Tensor) -> Tensor:
    """`apply_series` with M = L̃."""
    return apply_series(scaled_operator(lap), theta, x)
