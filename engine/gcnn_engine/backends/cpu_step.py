"""The recurrence's step on the CPU: one fused pass over a CSR matrix."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from gcnn_engine.backends.lanes import add_scaled, lane_count, store, zeros
from gcnn_engine.base.arrays import Floats, Ints, read_only
from gcnn_engine.base.jit import kernel
from gcnn_engine.base.parallel import parallel_for

#: Rows with more entries are summed in float64. The rounding error of a hub's sum grows with its
#: length, and K steps of the recurrence multiply it by up to K².
LONG_ROW = 128
_CACHE_LINE = 64
#: Rows whose entries stay in the fastest cache while each run of columns passes over them.
_BAND = 128
#: Finding a neighbour costs about as much as this many multiply-adds.
_LOOKUP_COST = 12


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < 2**14:  # finding the address would cost more than it saves
        return np.empty(shape, dtype)
    memory = np.empty(size + _CACHE_LINE, dtype=np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


class CpuStep:
    """A `Step` on C-contiguous numpy blocks. It holds no buffers, so threads may share it."""

    def __init__(self, matrix: sparse.csr_array, dtype: DTypeLike) -> None:
        # Unsigned indices spare numba its check for negative ones.
        indptr, indices = (
            part.astype(np.int32, copy=False).view(np.uint32)
            for part in (matrix.indptr, matrix.indices)
        )
        # numba would compile read-only and writable arrays separately.
        self._matrix = read_only((indptr, indices, matrix.data.astype(dtype, copy=False).view()))
        self._long_rows = np.flatnonzero(indptr[1:] - indptr[:-1] > LONG_ROW)
        self._entries = len(indices) + len(indptr)

    def __call__(
        self,
        out: Floats,
        a: float,
        x: Floats,
        minus: Floats | None = None,
        plus: tuple[float, Floats] | None = None,
    ) -> None:
        number = out.dtype.type
        b, y = (0.0, x) if minus is None else (-1.0, minus)
        c, z = plus or (0.0, x)
        work = self._entries * (out.shape[1] + _LOOKUP_COST)
        operands = (out, number(a), x, number(b), y, number(c), z)
        rows = _single_step if out.shape[1] == 1 else _step
        parallel_for(rows, len(out), work, self._long_rows, *self._matrix, *operands)

    def times(self, x: Floats) -> Floats:
        """A new block that holds M·x. Here the matrix need not be square."""
        out = np.zeros((len(self._matrix[0]) - 1, x.shape[1]), x.dtype)
        self(out, 1.0, x, minus=out, plus=(0.0, out))
        return out

    def scaled(self, c: float, z: Floats) -> Floats:
        return np.multiply(z, z.dtype.type(c), out=self.empty_like(z))

    def empty_like(self, z: Floats) -> Floats:
        return aligned_empty(z.shape, z.dtype)


@kernel
def _single_step(first: int, last: int, long_rows: Ints, *operands: Any) -> None:
    """`_step` for one column."""
    for row in long_rows:
        if first <= row < last:
            _single_rows(first, row, operands)
            _columns(zeros(np.empty(0), 1), (row, row + 1), np.intp(0), operands)
            first = row + 1
    _single_rows(first, last, operands)


@kernel
def _single_rows(first: int, last: int, operands: Any) -> None:
    """Each addition waits for the last, so two sums alternate."""
    indptr, indices, data, out, a, x, b, y, c, z = operands
    out, x, y, z = out.ravel(), x.ravel(), y.ravel(), z.ravel()
    entry, one = np.uint64(indptr[first]), np.uint64(1)
    for row in range(np.uint64(first), np.uint64(last)):
        stop = np.uint64(indptr[row + one])
        even = odd = out.dtype.type(0)
        while entry + one < stop:
            even += data[entry] * x[indices[entry]]
            odd += data[entry + one] * x[indices[entry + one]]
            entry += one + one
        if entry < stop:
            even += data[entry] * x[indices[entry]]
            entry += one
        out[row] = a * (even + odd) + b * y[row] + c * z[row]


@kernel
def _step(first: int, last: int, long_rows: Ints, *operands: Any) -> None:
    """Rows ``first`` to ``last`` of out = a·M·x + b·y + c·z, in ever narrower runs of columns."""
    double = np.empty(0, np.float64)
    for row in long_rows:
        if first <= row < last:
            _short_rows(first, row, operands)
            done = _columns(zeros(double, 32), (row, row + 1), np.intp(0), operands)
            done = _columns(zeros(double, 4), (row, row + 1), done, operands)
            _columns(zeros(double, 1), (row, row + 1), done, operands)
            first = row + 1
    _short_rows(first, last, operands)


@kernel
def _short_rows(first: int, last: int, operands: Any) -> None:
    out = operands[3]
    for top in range(first, last, _BAND):
        rows = (top, min(top + _BAND, last))
        done = _columns(zeros(out, 64), rows, np.intp(0), operands)
        done = _columns(zeros(out, 32), rows, done, operands)
        done = _columns(zeros(out, 16), rows, done, operands)
        done = _columns(zeros(out, 4), rows, done, operands)
        done = _columns(zeros(out, 2), rows, done, operands)
        _columns(zeros(out, 1), rows, done, operands)


@kernel
def _columns(zero: Any, rows: tuple[int, int], start: Any, operands: Any) -> Any:
    """Do as many runs of columns, each as wide as ``zero``, as fit; return the next column."""
    indptr, indices, data, out, a, x, b, y, c, z = operands
    width, lanes = out.shape[1], lane_count(zero)
    runs = (width - start) // lanes
    if runs:
        for row in range(rows[0], rows[1]):
            for run in range(runs):
                column = start + run * lanes
                here = row * width + column
                total = add_scaled(add_scaled(zero, b, y, here), c, z, here)
                for entry in range(indptr[row], indptr[row + 1]):
                    total = add_scaled(total, a * data[entry], x, indices[entry] * width + column)
                store(total, out, here)
    return start + runs * lanes
