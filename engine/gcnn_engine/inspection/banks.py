"""A layer's bank of filters: one for each pair of an input and an output channel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import sparse

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.limits import check_memory
from gcnn_engine.filters.recurrence import fill_terms
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.hops import ball

if TYPE_CHECKING:
    from gcnn_engine.nn.base import GraphConv


@dataclass(frozen=True, eq=False)
class Responses:
    """``gains`` is (output channels, frequencies)."""

    frequencies: Floats
    gains: Floats
    #: (output channels, K) Chebyshev coefficients, if the filters are such series.
    theta: Floats | None = None

    def of(self, channels: slice) -> "Responses":
        theta = None if self.theta is None else self.theta[channels]
        return Responses(self.frequencies, self.gains[channels], theta)


@dataclass(frozen=True, eq=False)
class Kernels:
    """The answers to an impulse. They are exactly zero at all nodes but ``nodes``."""

    nodes: Ints
    #: (output channels, len(nodes)), without the bias.
    values: Floats

    def spread(self, row: int, n_nodes: int, outside: float = 0.0) -> Floats:
        """One kernel as a signal on the whole graph."""
        signal = np.full(n_nodes, outside)
        signal[self.nodes] = self.values[row]
        return signal


class Bank(ABC):
    """It reads the layer's weights afresh each time, so it follows whichever are loaded."""

    in_channels: int
    out_channels: int
    #: The most hops that a kernel can span, if the layer has such a limit.
    reach: int | None = None
    #: What the frequencies are the eigenvalues of, in prose.
    operator: str = ""

    @abstractmethod
    def responses(self, source: int) -> Responses | None:
        """Of the filters that read input channel ``source``; None if there is no such thing."""

    @abstractmethod
    def kernels(self, node: int, source: int, channels: slice) -> Kernels:
        """What these output ``channels`` make of an impulse at ``node`` in channel ``source``."""


class SeriesBank(Bank):
    """Σ_k T_k(M)·x·W_k, for any sparse M. ``graph`` links the nodes that M links.

    ``coefficients(source)`` is (K, out). M has the eigenvalue ``points[i]`` at ``frequencies[i]``.
    """

    def __init__(
        self,
        matrix: sparse.csr_array,
        graph: Graph,
        coefficients: Callable[[int], Floats],
        in_channels: int,
        axis: tuple[Floats, Floats],
        operator: str,
    ) -> None:
        self.matrix, self.graph, self._coefficients = matrix, graph, coefficients
        self.in_channels, self.operator = in_channels, operator
        self._K, self.out_channels = coefficients(0).shape
        self.reach = self._K - 1
        self._frequencies, self._basis = axis[0], chebvander(axis[1], self.reach)
        self._terms: tuple[int, Ints, Floats] | None = None

    def responses(self, source: int) -> Responses:
        theta = self._coefficients(source)
        return Responses(self._frequencies, (self._basis @ theta).T, theta.T)

    def kernels(self, node: int, source: int, channels: slice) -> Kernels:
        """All the kernels mix the same K terms T_k(M)δ, which are computed on the ball alone."""
        theta = self._coefficients(source)[:, channels]
        if self._terms is None or self._terms[0] != node:
            near = ball(self.graph, node, self.reach)
            size = 8 * len(near.nodes) * (self._K + theta.shape[1])
            check_memory(size, "These kernels", "Choose a node with fewer others near it.")
            terms = np.zeros((self._K, len(near.nodes), 1))
            terms[0, 0] = 1
            fill_terms(CpuStep(near.restrict(self.matrix), np.float64), list(terms))
            self._terms = node, near.nodes, terms[..., 0]
        return Kernels(self._terms[1], theta.T @ self._terms[2])


class ImpulseBank(Bank):
    """Any of our layers, seen by feeding it an impulse."""

    def __init__(self, layer: "GraphConv", reach: int | None, operator: str) -> None:
        self._layer, self.reach, self.operator = layer, reach, operator
        self.in_channels, self.out_channels = layer.in_channels, layer.out_channels

    def responses(self, source: int) -> Responses | None:
        found = self._layer.responses()
        if found is None:
            return None
        frequencies, gains = found[0], found[1][:, source].T
        return Responses(*(np.array(t.detach().cpu().numpy(), float) for t in (frequencies, gains)))

    def kernels(self, node: int, source: int, channels: slice) -> Kernels:
        layer = self._layer
        impulse = layer.weight.new_zeros(layer.n_nodes, 1, layer.in_channels)
        impulse[node, 0, source] = 1
        bias, layer.bias = layer.bias, None  # subtracting it afterwards would round small values
        try:
            answers = layer.convolve(impulse)[:, 0].detach().cpu().numpy()
        finally:
            layer.bias = bias
        nodes = np.union1d(np.flatnonzero(answers.any(axis=1)), [node])
        return Kernels(nodes, answers[nodes, channels].T.astype(float))
