"""The checks that a matrix passes before it becomes a graph's, as the kernels check nothing."""

from typing import Any

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import ReadOnlyCsr, read_only
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.limits import check_size

_CLEANS = "as_graph cleans a matrix, and says what it changed."


class _Weights(ReadOnlyCsr):
    """A matrix that is known to meet the description of `Graph.weights`."""


def trusted(weights: sparse.csr_array) -> sparse.csr_array:
    """Weights that the engine built to be valid. A `Graph` takes them with no check or copy."""
    return read_only(weights, _Weights)


def checked_weights(given: Any) -> sparse.csr_array:
    """A read-only copy of ``given``, provided that it describes an undirected graph."""
    if isinstance(given, _Weights):
        return given
    matrix = checked_arcs(given)
    back = matrix.T.tocsr()
    weights = matrix.maximum(back)
    if weights.nnz != matrix.nnz or not np.allclose(matrix.data, back.data, rtol=1e-12, atol=0):
        raise InputError(f"A Graph's weights must be symmetric. {_CLEANS}")
    return trusted(weights)


def checked_arcs(given: Any) -> sparse.csr_array:
    """A read-only copy of ``given``, provided that it describes a graph, directed or not."""
    given = detached(given)
    given = given if sparse.issparse(given) else np.asarray(given)
    square = given.ndim == 2 and 0 < given.shape[0] == given.shape[1]
    if not square or given.dtype.kind not in "biuf":
        raise InputError(
            f"A Graph needs a square matrix of real numbers, not {given.dtype} of shape "
            f"{given.shape}. For edges or another library's graph, use as_graph."
        )
    check_size(given.shape[0])
    matrix = sparse.csr_array(given.astype(np.float64))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    check_size(given.shape[0], matrix.nnz // 2)
    if bad := int(np.count_nonzero(~(matrix.data > 0))):
        raise InputError(f"The matrix has {counted(bad, 'negative or NaN weight')}. {_CLEANS}")
    if not np.isfinite(matrix.data.sum() * 4):
        raise InputError("The weights are too large to add up. Divide them by a constant.")
    if loops := int(np.count_nonzero(matrix.diagonal())):
        raise InputError(f"The matrix has {counted(loops, 'self-loop')}. {_CLEANS}")
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)
    return read_only(matrix)
