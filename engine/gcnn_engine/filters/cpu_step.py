"""The recurrence's step on the CPU: one fused pass over a CSR matrix."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.jit import vector_kernel


class CpuStep:
    """A `Step` on C-contiguous numpy blocks. It holds no buffers, so threads may share it."""

    def __init__(self, matrix: sparse.csr_array, dtype: DTypeLike) -> None:
        self._matrix = (matrix.indptr, matrix.indices, matrix.data.astype(dtype, copy=False))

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
        _step(*self._matrix, out, number(a), x, number(b), y, number(c), z)

    def scaled(self, c: float, z: Floats) -> Floats:
        return z * z.dtype.type(c)

    def empty_like(self, z: Floats) -> Floats:
        return np.empty_like(z)


@vector_kernel
def _step(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    out: Floats,
    a: np.floating,
    x: Floats,
    b: np.floating,
    y: Floats,
    c: np.floating,
    z: Floats,
) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = b * y[row, column] + c * z[row, column]
        for entry in range(indptr[row], indptr[row + 1]):
            weight, neighbour = a * data[entry], indices[entry]
            for column in range(out.shape[1]):
                out[row, column] += weight * x[neighbour, column]
