"""All inner products between the rows of a matrix, a strip at a time, so that none is n×n."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.progress import report

_STRIP_ENTRIES = 2**22


def strips(
    vectors: Floats | sparse.csr_array, absolute: bool = False
) -> Iterator[tuple[int, Floats]]:
    """Consecutive rows of V Vᵀ, after the first one's number. The diagonal is −∞."""
    n = vectors.shape[0]
    others = vectors.T.tocsr() if isinstance(vectors, sparse.csr_array) else vectors.T
    height = max(1, _STRIP_ENTRIES // n)
    for start in range(0, n, height):
        report("Comparing every pair", start / n)
        strip = vectors[start : start + height] @ others
        strip = strip if isinstance(strip, np.ndarray) else strip.toarray()
        if absolute:
            np.abs(strip, out=strip)
        np.fill_diagonal(strip[:, start:], -np.inf)
        yield start, strip


def most_similar(
    vectors: Floats | sparse.csr_array, k: int, absolute: bool = False
) -> tuple[Ints, Floats]:
    """For each row the ``k`` others with the largest inner products, largest first, and those."""
    n = vectors.shape[0]
    indices, products = np.empty((n, k), dtype=np.int32), np.empty((n, k))
    for start, strip in strips(vectors, absolute):
        best = np.argpartition(-strip, k, axis=1)[:, :k]
        values = np.take_along_axis(strip, best, axis=1)
        order, rows = np.lexsort((best, -values)), slice(start, start + len(strip))
        indices[rows], products[rows] = (np.take_along_axis(a, order, 1) for a in (best, values))
    return indices, products
