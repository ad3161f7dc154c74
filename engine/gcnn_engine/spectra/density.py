"""Where a graph's eigenvalues lie, and where a signal's energy lies among them."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse import csgraph

from gcnn_engine.base.arrays import Floats
from gcnn_engine.graphs.graph import per_graph
from gcnn_engine.graphs.krylov import lanczos
from gcnn_engine.graphs.laplacian import Laplacian

_STEPS = 80


@dataclass(frozen=True, eq=False)
class Distribution:
    """``weights`` at the frequencies ``values``: eigenvalues, or a quadrature's nodes."""

    values: Floats
    weights: Floats
    exact: bool
    #: Where each new quadrature starts, if several are added up.
    splits: tuple[int, ...] = ()

    def histogram(self, edges: Floats) -> Floats:
        if self.exact:
            inside = self.values.clip(edges[0], edges[-1])
            return np.asarray(np.histogram(inside, edges, weights=self.weights)[0])
        counts = np.zeros(len(edges) - 1)
        parts = (np.split(each, self.splits) for each in (self.values, self.weights))
        for values, weights in zip(*parts, strict=True):
            # The true cumulative weight passes through each node's step; take the middle of it.
            running = np.cumsum(weights)
            below = np.interp(edges[1:-1], values, running - weights / 2, 0, running[-1])
            counts += np.diff(below, prepend=0, append=running[-1])
        return counts


@per_graph
def spectrum(lap: Laplacian) -> Distribution:
    """The eigenvalues, each of weight 1 where that is quick, and otherwise an estimate.

    The estimate is stochastic Lanczos quadrature: white noise has equal energy in every mode.
    """
    n, values = lap.n_nodes, _quick_eigenvalues(lap)
    if values is not None:
        return Distribution(np.maximum(values, 0), np.ones(n), exact=True)
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (min(50_000 // n + 1, 8), n))
    parts = [signal_spectrum(lap, probe) for probe in probes]
    values = np.concatenate([part.values for part in parts])
    weights = np.concatenate([part.weights for part in parts]) / len(parts)
    splits = tuple(np.cumsum([len(part.values) for part in parts[:-1]]))
    return Distribution(values, weights, exact=False, splits=splits)


def signal_spectrum(lap: Laplacian, x: Floats) -> Distribution:
    """An estimate, with no eigenvectors, of how the energy of ``x`` lies over the frequencies."""
    if not x.any():
        return Distribution(np.zeros(1), np.zeros(1), exact=False)
    space = lanczos(lap.matrix, x.astype(np.float64), _STEPS, stage="Estimating the spectrum")
    return Distribution(np.maximum(space.values, 0), space.weights * (x @ x), exact=False)


def _quick_eigenvalues(lap: Laplacian) -> Floats | None:
    n = lap.n_nodes
    if n <= 1000:
        return np.linalg.eigvalsh(lap.matrix.toarray())
    if n > 5000:
        return None
    # Reordered, a road map or a mesh is a narrow band, which costs n²·width in place of n³.
    order = csgraph.reverse_cuthill_mckee(lap.matrix, symmetric_mode=True)
    entries = lap.matrix[order][:, order].tocoo()
    depth = entries.row - entries.col
    if n**2 * int(depth.max(initial=0)) > 8e8:
        return None
    band, lower = np.zeros((depth.max(initial=0) + 1, n)), depth >= 0
    band[depth[lower], entries.col[lower]] = entries.data[lower]
    return np.asarray(linalg.eigvals_banded(band, lower=True))
