"""Dense building blocks of the layers: constants, buffers and the matrix product."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from gcnn_engine.filters.cpu_step import aligned_empty
from gcnn_engine.filters.torch_step import uses_kernels

# On AMD processors oneDNN multiplies about twice as fast as the MKL behind torch.mm.
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
#: Multiply-adds below which oneDNN's cost for each call outweighs its speed.
_WORTH_ONEDNN = 2_000_000
_NUMPY_TYPES = {torch.float32: "float32", torch.float64: "float64", torch.int32: "int32"}


class Constant:
    """An array that a layer needs on whichever device its input is.

    A module's buffer would be rounded for good by ``.float()``. This keeps the exact values, so
    that ``.double()`` gives full precision.
    """

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self._copies: dict[tuple[torch.device, torch.dtype], Tensor] = {}

    def like(self, x: Tensor) -> Tensor:
        """On the device of ``x``: real numbers in its precision, whole numbers as indices."""
        dtype = x.dtype if self.array.dtype.kind == "f" else torch.int64
        if (x.device, dtype) not in self._copies:
            with torch.inference_mode(False):  # the copy may later be saved for a backward pass
                copy = torch.tensor(self.array.copy(), dtype=dtype, device=x.device)
            self._copies[x.device, dtype] = copy
        return self._copies[x.device, dtype]

    def __deepcopy__(self, memo: object) -> "Constant":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.array,)


def empty(like: Tensor, *shape: int, dtype: torch.dtype | None = None) -> Tensor:
    """A new tensor beside ``like``. numpy asks for huge pages, which are far quicker to fill."""
    dtype = dtype or like.dtype
    if uses_kernels(like):
        return torch.from_numpy(aligned_empty(shape, _NUMPY_TYPES[dtype]))
    return like.new_empty(shape, dtype=dtype)


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """``a @ b + bias`` for two matrices, differentiable to any order."""
    large = a.numel() * b.shape[1] >= _WORTH_ONEDNN
    if _HAS_ONEDNN and large and a.dtype == torch.float32 and uses_kernels(a):
        product: Tensor = _Product.apply(a, b, bias)
        return product
    return _plain_product(a, b, bias)


def _plain_product(a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    return a @ b if bias is None else torch.addmm(bias, a, b)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
        need_a, need_b, _ = ctx.needs_input_grad
        ctx.save_for_backward(a if need_b else None, b if need_a else None)
        # oneDNN wants the left matrix row by row. Transposing it pays only if it is then used
        # for many columns, which matters in the product that sums a weight's gradient.
        if not a.is_contiguous() and b.shape[1] < min(a.shape[0], 256) and bias is None:
            return _onednn(b.T, a.T, None).T.contiguous().detach()
        if not a.is_contiguous() and b.shape[1] < 256 and a.numel() > b.numel():
            return _plain_product(a, b, bias)
        return _onednn(a, b, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (a, b), (gradient,) = ctx.saved_tensors, gradients
        return (
            None if b is None else matmul(gradient, b.T),
            None if a is None else matmul(a.T, gradient),
            gradient.sum(0) if ctx.needs_input_grad[2] else None,
        )


def _onednn(a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    weight = b.T if b.T.is_contiguous() else b.contiguous().T
    bias = None if bias is None else bias.contiguous()
    product: Tensor = torch.ops.mkldnn._linear_pointwise(a, weight, bias, "none", [], "")
    return product
