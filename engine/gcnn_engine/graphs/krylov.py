"""The Lanczos process, which bounds the spectrum, estimates its density and filters signals."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.progress import report


@dataclass(frozen=True, eq=False)
class Krylov:
    """A symmetric matrix as seen from the span of x, Lx, L²x, …: the tridiagonal H = VᵀLV."""

    #: The eigenvalues of H, ascending, and its eigenvectors as columns.
    values: Floats
    vectors: Floats
    #: The rows of Vᵀ, if they were kept.
    basis: Floats | None

    @property
    def weights(self) -> Floats:
        """The share of the energy of x that each of ``values`` stands for."""
        return np.asarray(self.vectors[0] ** 2)


def lanczos(
    matrix: sparse.csr_array, start: Floats, steps: int, *, keep: bool = False, stage: str
) -> Krylov:
    """At most ``steps`` steps from the non-zero vector ``start``; fewer if the span stops growing.

    A basis that is kept is also kept orthogonal, which filtering needs and eigenvalues do not.
    """
    size = float(np.abs(matrix.diagonal()).max()) or 1.0  # keeps the squares within range
    current = start / np.abs(start).max()
    current /= np.linalg.norm(current)
    previous = np.zeros_like(current)
    basis = np.empty((steps, len(start))) if keep else None
    diagonal, beside = [], [0.0]
    for step in range(steps):
        report(stage, step / steps)
        following = matrix @ current
        following /= size
        following -= beside[-1] * previous
        diagonal.append(float(following @ current))
        following -= diagonal[-1] * current
        if basis is not None:
            basis[step] = current
            following -= (basis[: step + 1] @ following) @ basis[: step + 1]
        beside.append(float(np.linalg.norm(following)))
        if beside[-1] < 1e-10:
            break
        previous, current = current, following / beside[-1]
    values, vectors = linalg.eigh_tridiagonal(diagonal, beside[1:-1])
    return Krylov(values * size, vectors, None if basis is None else basis[: len(values)])
