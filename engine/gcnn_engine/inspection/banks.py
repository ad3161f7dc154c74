"""A layer's bank of filters: one for each pair of an input and an output channel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.limits import check_memory
from gcnn_engine.filters.series import Series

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
    operator: str = "the Laplacian"

    @abstractmethod
    def responses(self, source: int) -> Responses | None:
        """Of the filters that read input channel ``source``; None if there is no such thing."""

    @abstractmethod
    def kernels(self, node: int, source: int, channels: slice) -> Kernels:
        """What these output ``channels`` make of an impulse at ``node`` in channel ``source``."""


class SeriesBank(Bank):
    """Σ_k T_k(M)·x·W_k, where ``coefficients(source)`` is (K, out)."""

    def __init__(self, series: Series, coefficients: Callable[[int], Floats], n_in: int) -> None:
        self.graph, self.reach, self.operator = series.graph, series.K - 1, series.operator
        self.in_channels, self.out_channels = n_in, coefficients(0).shape[1]
        self._coefficients, self._gains = coefficients, series.gains()
        self._terms = lru_cache(1)(series.kernels)

    def responses(self, source: int) -> Responses:
        (frequencies, gains), theta = self._gains, self._coefficients(source)
        return Responses(frequencies, (gains @ theta).T, theta.T)

    def kernels(self, node: int, source: int, channels: slice) -> Kernels:
        (nodes, terms), theta = self._terms(node), self._coefficients(source)[:, channels]
        check_memory(8 * len(nodes) * theta.shape[1], "These kernels", "Ask for fewer channels.")
        return Kernels(nodes, theta.T @ terms)


class ImpulseBank(Bank):
    """Any of our layers, as its own methods describe it."""

    def __init__(self, layer: "GraphConv") -> None:
        self._layer, self.reach = layer, layer.hops
        self.in_channels, self.out_channels = layer.in_channels, layer.out_channels

    def responses(self, source: int) -> Responses | None:
        if (found := self._layer.responses()) is None:
            return None
        frequencies, gains = found[0], found[1][:, source].T
        return Responses(*(np.array(t.numpy(force=True), float) for t in (frequencies, gains)))

    def kernels(self, node: int, source: int, channels: slice) -> Kernels:
        answers = self._layer.kernels(node, slice(source, source + 1))[:, 0].numpy(force=True)
        nodes = np.union1d(np.flatnonzero(answers.any(axis=1)), [node])
        return Kernels(nodes, answers[nodes, channels].T.astype(float))
