"""The lowest Fourier modes of a road map or a surface, by factorising its Laplacian.

Such a graph has small separators, so its factors stay sparse, and Lanczos on the
inverse finds the lowest modes several times sooner than the multigrid that every graph allows.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.laplacian import Laplacian

#: Past this size a factorisation, which cannot be cancelled, takes more than a few seconds.
_MAX_NODES = 300_000
#: Surfaces reorder into a band a few times √n wide. Solids and social networks do not.
_WIDEST_BAND = 8
_RESTARTS = 20
#: How far rounding may move an eigenvalue, as a share of the spectrum's width.
_ROUNDING = 1e-15


def factorised_modes(
    lap: Laplacian, null: Floats, k: int, below: float = 1e-8
) -> tuple[Floats, Floats] | None:
    """The ``k`` lowest eigenpairs outside the ``null`` space, or None if this way does not suit.

    The inverse is taken ``below`` zero, as a share of the spectrum's width. That tells eigenvalues
    apart unless they are far smaller.
    """
    n, unit = lap.n_nodes, lap.ceiling
    if n > _MAX_NODES:
        return None
    order = csgraph.reverse_cuthill_mckee(lap.matrix, symmetric_mode=True)
    matrix = lap.matrix[order][:, order].tocoo() / unit
    if (matrix.row - matrix.col).max() > _WIDEST_BAND * np.sqrt(n):
        return None
    try:
        values, vectors = _lowest(matrix, null[order], k, below)
        # Lanczos can miss a copy of a repeated eigenvalue. By Sylvester's law of inertia, the
        # negative pivots of L − σI count the eigenvalues below σ, which shows whether it did.
        shift = float(values.max()) * (1 - 1e-7) - _ROUNDING
        factors = _factorise(matrix, shift)
    except RuntimeError:  # no convergence, or a zero pivot
        return None
    count = null.shape[1] + np.count_nonzero(values < shift)
    symmetric = np.array_equal(factors.perm_r, factors.perm_c)
    if not symmetric or np.count_nonzero(factors.U.diagonal() < 0) != count:
        return None
    return (values * unit, vectors[np.argsort(order)]) if shift > 100 * _ROUNDING else None


def _lowest(matrix: sparse.coo_array, null: Floats, k: int, below: float) -> tuple[Floats, Floats]:
    factors = _factorise(matrix, -below)

    def outside(x: Floats) -> Floats:
        return x - null @ (x @ null)

    def inverse(x: Floats) -> Floats:
        report("Finding the smoothest eigenvectors")
        return outside(factors.solve(outside(x)))

    start = outside(np.random.default_rng(0).standard_normal(len(null)))
    operator = linalg.LinearOperator(matrix.shape, inverse, dtype=np.float64)
    _, vectors = linalg.eigsh(operator, k, which="LA", v0=start, tol=1e-9, maxiter=_RESTARTS)
    return np.einsum("ij,ij->j", vectors, matrix @ vectors), vectors


def _factorise(matrix: sparse.coo_array, shift: float) -> Any:
    """``matrix − shift·I`` as LU with every pivot on the diagonal."""
    report("Factorising the Laplacian")
    shifted = sparse.csc_array(matrix - shift * sparse.eye_array(matrix.shape[0]))
    return linalg.splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
