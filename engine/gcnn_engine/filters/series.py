"""The kernels and gains of a Chebyshev series, for filters, layers and the inspector alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import sparse

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.limits import check_memory
from gcnn_engine.filters.recurrence import fill_terms
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.hops import Ball, ball


def impulse_in(near: Ball, matrix: sparse.csr_array) -> tuple[CpuStep, Floats]:
    """The product with ``matrix`` on the ball alone, and a (nodes, 1) impulse at its centre."""
    return CpuStep(near.restrict(matrix), np.float64), np.eye(len(near.nodes), 1)


def term_gains(frequencies: Floats, domain: tuple[float, float], K: int) -> Floats:
    """The (frequencies, K) gains T_k(t), where t runs from −1 to 1 across ``domain``."""
    start, end = domain
    return chebvander(2 * (frequencies - start) / (end - start) - 1, K - 1)


def curve_points(low: float, high: float, K: int) -> Floats:
    """Enough points from ``low`` to ``high`` to draw a polynomial of ``K`` terms."""
    return np.linspace(low, high, max(129, 4 * K))


@dataclass(frozen=True, eq=False)
class Series:
    """The terms T_k(M), k < K, of a sparse ``matrix`` M that links the nodes which ``graph`` links.

    Any filter's kernels and gains are its K coefficients times those of the terms.
    """

    matrix: sparse.csr_array
    graph: Graph
    K: int
    #: The frequencies at which M has the eigenvalues −1 and 1.
    domain: tuple[float, float]
    #: Gives the ascending frequencies to show.
    frequencies: Callable[[], Floats]
    #: What the frequencies are the eigenvalues of, in prose.
    operator: str

    def gains(self) -> tuple[Floats, Floats]:
        """The frequencies, and the (frequencies, K) gains of the terms."""
        frequencies = self.frequencies()
        return frequencies, term_gains(frequencies, self.domain, self.K)

    def kernels(self, node: int) -> tuple[Ints, Floats]:
        """The nodes within K − 1 hops of ``node``, and the (K, those nodes) terms T_k(M)δ."""
        near = ball(self.graph, node, self.K - 1)
        remedy = "Choose a node with fewer others near it."
        check_memory(16 * self.K * len(near.nodes), "These kernels", remedy)
        terms = np.empty((self.K, len(near.nodes), 1))
        step, terms[0] = impulse_in(near, self.matrix)
        fill_terms(step, list(terms))
        return near.nodes, terms[..., 0]
