"""The graph Fourier view: modes to look at, and a signal in the frequency domain."""

from dataclasses import dataclass

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.graphs.laplacian import Laplacian, laplacian
from gcnn_engine.spectra.density import Distribution, signal_spectrum
from gcnn_engine.spectra.fourier import INTERACTIVE_DENSE_NODES, Eigenbasis, eigenbasis


@dataclass(frozen=True, eq=False)
class Modes:
    """All the Fourier modes of a small graph, or the lowest of a large one's main component."""

    lap: Laplacian
    basis: Eigenbasis
    #: The nodes that the rows of the basis belong to.
    nodes: Ints

    def mode(self, index: int) -> Floats:
        """One mode, with NaN on the nodes that were left out."""
        values = np.full(self.lap.n_nodes, np.nan)
        values[self.nodes] = self.basis.vectors[:, index]
        return values

    def sign_changes(self, index: int) -> float:
        """The share of the edges along which a mode changes sign."""
        sources, targets, _ = self.lap.graph.edges()
        values = self.mode(index)
        values[np.abs(values) < 1e-9] = 0
        return float((values[sources] * values[targets] < 0).sum() / max(len(sources), 1))


def modes_of(lap: Laplacian) -> Modes:
    """As many modes of ``lap`` as are quick enough for a page.

    Each component has a constant mode of its own, and a large graph often has hundreds of tiny
    components whose modes would come first. So only its largest component is solved.
    """
    graph, part = lap.graph, lap
    nodes: Ints = np.arange(lap.n_nodes)
    if lap.n_nodes > INTERACTIVE_DENSE_NODES and graph.n_components > 1:
        nodes = graph.largest_component()
        part = laplacian(graph.subgraph(nodes), lap.kind)
    d = None if len(nodes) <= INTERACTIVE_DENSE_NODES else 30 if len(nodes) <= 50_000 else 8
    return Modes(lap, eigenbasis(part, d), nodes)


def energy_by_frequency(lap: Laplacian, x: Floats) -> Distribution:
    """The squared Fourier coefficients of ``x``; an estimate of them on a large graph."""
    if lap.n_nodes > INTERACTIVE_DENSE_NODES:
        return signal_spectrum(lap, x)
    basis = eigenbasis(lap)
    return Distribution(basis.values, np.square(x @ basis.vectors), exact=True)


def roughness(lap: Laplacian, x: Floats) -> float:
    """xᵀLx / xᵀx: the signal's mean frequency. For a mode, that is its eigenvalue."""
    return max(float(x @ (lap.matrix @ x) / (x @ x)), 0.0) if x.any() else 0.0
