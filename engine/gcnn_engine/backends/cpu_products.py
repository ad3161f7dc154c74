"""Matrix products on the CPU, and the memory that they fill."""

import math
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gcnn_engine.backends.base import Differentiable, plain_matmul
from gcnn_engine.backends.cpu_step import CpuStep, aligned_empty

# On AMD processors oneDNN multiplies about twice as fast as the MKL behind torch.mm.
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
#: Multiply-adds below which oneDNN's cost for each call outweighs its speed.
_WORTH_ONEDNN = 2_000_000
#: Transposing one number takes as long as MKL loses to oneDNN over this many multiply-adds.
_TRANSPOSE_COST = 200
#: Numbers in each piece of a large result: few enough to stay in the cache until they are copied.
_PIECE = 2**20
_NUMPY_TYPES = {torch.float32: "float32", torch.float64: "float64", torch.int32: "int32"}

#: About the largest block that glibc's allocator will reuse rather than map afresh.
_HEAP_BLOCK = 31 * 2**20
# glibc keeps twice as much free memory as the largest block it has seen released (see mallopt(3)).
# Releasing one now stops it from handing a step's activations back to the system after every step,
# where faulting them in again would take a quarter of the time.
np.empty(_HEAP_BLOCK, dtype=np.uint8)


def empty(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """A new tensor. numpy aligns it and asks for huge pages, which are far quicker to fill."""
    if dtype in _NUMPY_TYPES:
        return torch.from_numpy(aligned_empty(shape, _NUMPY_TYPES[dtype]))
    return torch.empty(shape, dtype=dtype, device="cpu")


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """``a @ b + bias``, by the step's kernel if ``a`` is sparse and by oneDNN where that pays."""
    if a.layout == torch.sparse_csr and not a.requires_grad:
        parts = (part.numpy() for part in (a.values(), a.col_indices(), a.crow_indices()))
        product = _SparseProduct.apply(b, sparse.csr_array(tuple(parts), shape=tuple(a.shape)))
        return product if bias is None else product + bias
    large = a.layout == torch.strided and a.numel() * b.shape[1] >= _WORTH_ONEDNN
    if _HAS_ONEDNN and large and a.dtype == torch.float32:
        return _Product.apply(a, b, bias)
    return plain_matmul(a, b, bias)


class _Product(Differentiable):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
        need_a, need_b, _ = ctx.needs_input_grad
        ctx.save_for_backward(a if need_b else None, b if need_a else None)
        ctx.b_by_rows = b.is_contiguous()
        # oneDNN wants its left matrix row by row. Failing that, the choice is between transposing
        # a, transposing b and the result, or MKL. Each cost is in numbers transposed.
        size = a.shape[0] * b.shape[1]
        direct = 0 if a.is_contiguous() else a.numel()
        swapped = b.numel() + size if bias is None else math.inf
        slower = size * a.shape[1] / _TRANSPOSE_COST
        if slower < min(direct, swapped):
            out = empty((a.shape[0], b.shape[1]), a.dtype)
            return torch.mm(a, b, out=out) if bias is None else torch.addmm(bias, a, b, out=out)
        if swapped < direct:
            return _onednn(b.T, a.T, None).T.contiguous().detach()
        return (_in_pieces if 4 * size > _HEAP_BLOCK else _onednn)(a, b, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (a, b), (gradient,) = ctx.saved_tensors, gradients
        for_b = None
        if a is not None:  # laid out as b is, or autograd would copy it
            for_b = matmul(a.T, gradient) if ctx.b_by_rows else matmul(gradient.T, a).T
        for_a = None if b is None else matmul(gradient, b.T)
        return for_a, for_b, gradient.sum(0) if ctx.needs_input_grad[2] else None


class _SparseProduct(Differentiable):
    """M·b for a constant CSR matrix M, or for its transpose."""

    @staticmethod
    def forward(ctx: Any, b: Tensor, matrix: sparse.csr_array | sparse.csc_array) -> Tensor:
        ctx.matrix, block = matrix, b.detach().contiguous().numpy()
        if matrix.format != "csr":
            return torch.from_numpy(matrix @ block)
        return torch.from_numpy(CpuStep(matrix, block.dtype).times(block))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _SparseProduct.apply(gradients[0], ctx.matrix.T), None


def _in_pieces(a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    """oneDNN allocates its own result, and small pages make a large one slow to fill."""
    out = empty((a.shape[0], b.shape[1]), a.dtype)
    if out.shape[0] >= out.shape[1]:
        rows = max(_PIECE // out.shape[1], 256)
        for part, piece in zip(out.split(rows), a.split(rows), strict=True):
            part.copy_(_onednn(piece, b, bias))
    else:
        columns, a = max(_PIECE // out.shape[0], 256), a.contiguous()
        for start in range(0, out.shape[1], columns):
            span = slice(start, start + columns)
            out[:, span] = _onednn(a, b[:, span], None if bias is None else bias[span])
    return out


def _onednn(a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    weight = b.T if b.T.is_contiguous() else b.contiguous().T
    bias = None if bias is None else bias.contiguous()
    product: Tensor = torch.ops.mkldnn._linear_pointwise(a, weight, bias, "none", [], "")
    return product
