"""How far a kernel reaches, in hops."""

from dataclasses import dataclass

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.filters.base import Filter
from gcnn_engine.graphs.hops import Ball, ball
from gcnn_engine.graphs.laplacian import Laplacian


@dataclass(frozen=True, eq=False)
class Kernel:
    """A filter's response to an impulse at one node."""

    #: One value for each node of the graph.
    values: Floats
    #: The nodes that the filter can reach at all.
    support: Ball
    #: The filter's own limit in hops, if it has one.
    reach: int | None

    @property
    def energy(self) -> Floats:
        """The share of Σ value² that lies at each number of hops from the centre."""
        sizes = np.abs(self.values[self.support.nodes])
        if not sizes.any():
            return np.zeros(self.support.hops[-1] + 1)
        by_hop = np.bincount(self.support.hops, np.square(sizes / sizes.max()))
        return np.asarray(by_hop / by_hop.sum())

    def radius(self, share: float = 0.95) -> int:
        """The fewest hops that hold this share of the energy."""
        return int((np.cumsum(self.energy) >= share - 1e-12).argmax())

    def masked(self) -> Floats:
        """The values, with NaN outside the support, to tell "cannot be reached" from "small"."""
        if self.reach is None:
            return self.values
        return self.support.spread(self.values[self.support.nodes], outside=np.nan)

    def hops(self) -> Floats:
        """Each node's distance from the centre; NaN outside the support."""
        return self.support.spread(self.support.hops.astype(np.float32), outside=np.nan)


def kernel_at(spectral_filter: Filter, lap: Laplacian, node: int) -> Kernel:
    """The kernel of ``spectral_filter`` on ``lap``, centred on ``node``.

    >>> from gcnn_engine import Chebyshev, laplacian, path_graph
    >>> kernel = kernel_at(Chebyshev([1, 2]), laplacian(path_graph(5), "combinatorial", 4), 2)
    >>> kernel.masked(), kernel.energy.round(2), kernel.radius()
    (array([nan, -1.,  1., -1., nan]), array([0.33, 0.67]), 1)
    """
    reach = spectral_filter.reach
    return Kernel(spectral_filter.localize(lap, node), ball(lap.graph, node, reach), reach)
