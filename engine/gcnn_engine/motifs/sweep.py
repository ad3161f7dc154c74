"""The sweep cut: a cluster of low conductance, read off the second eigenvector."""

import math
from dataclasses import dataclass

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.coarsening.multigrid import lowest_eigenpairs
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import laplacian
from gcnn_engine.spectra.fourier import eigenbasis


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every cut of a graph's largest component along one order of its nodes."""

    #: The component's nodes, as positions in the graph, sorted by the eigenvector.
    order: Ints
    #: ``profile[i]`` is the conductance of the first i + 1 of them.
    profile: Floats
    #: λ₂ of the component's normalised Laplacian.
    eigenvalue: float
    #: How many nodes the best cut takes: at most half.
    size: int

    @property
    def nodes(self) -> Ints:
        """The cluster: the smaller side of the best cut, ascending."""
        return self.first(self.size)

    @property
    def conductance(self) -> float:
        return float(self.profile[self.size - 1])

    @property
    def bounds(self) -> tuple[float, float]:
        """Cheeger's inequality: no cut is below λ₂/2, and the sweep finds one within √(2λ₂)."""
        return self.eigenvalue / 2, math.sqrt(2 * self.eigenvalue)

    def first(self, size: int) -> Ints:
        """The nodes on the near side of the cut after ``size`` of them, ascending."""
        return np.sort(self.order[: check_integer("The size", size, 1, len(self.profile))])


def sweep_cut(graph: Graph) -> Sweep:
    """The best cut of ``graph`` along D^-½ z, with z the normalised Laplacian's second mode.

    The conductance of a set S is cut(S) / min(vol S, vol S̄), where vol adds up degrees. Only the
    largest component is cut, as any other is a cluster already. On a `motif_graph` of a three-node
    motif, this is the share of the smaller side's instances that the cut breaks.

    >>> from gcnn_engine import path_graph
    >>> sweep = sweep_cut(path_graph(6))
    >>> sweep.nodes.tolist(), sweep.conductance, sweep.profile.round(2).tolist()
    ([0, 1, 2], 0.2, [1.0, 0.33, 0.2, 0.33, 1.0])
    """
    graph = ensure_graph(graph)
    if not graph.n_edges:
        raise InputError(f"{graph.title} has no edges, so there is nothing to cut.")
    labels = graph.components
    nodes = np.flatnonzero(labels == labels[np.bincount(labels)[labels].argmax()])
    part = graph if len(nodes) == graph.n_nodes else graph.subgraph(nodes)
    tolerance = 1e-9 if part.n_edges < 200_000 else 1e-4
    try:
        values, vectors = lowest_eigenpairs(part, 1, part.degrees, tolerance, strict=True)
    except np.linalg.LinAlgError:  # badly scaled weights, for which eigenbasis has other solvers
        basis = eigenbasis(laplacian(part), 2)
        values, vectors = basis.values[1:], basis.vectors[:, 1:] / np.sqrt(part.degrees)[:, None]
    order = np.argsort(vectors[:, 0], kind="stable")
    profile = _conductances(part, order)
    size, n = int(profile.argmin()) + 1, len(order)
    # The eigenvector's sign is arbitrary. Turn it so that the cluster comes first.
    if 2 * size > n or (2 * size == n and order[:size].min() > 0):
        order, profile, size = order[::-1], profile[::-1], n - size
    return Sweep(nodes[order], profile, float(values[0]), size)


def _conductances(graph: Graph, order: Ints) -> Floats:
    n, (sources, targets, weights) = graph.n_nodes, graph.edges()
    rank = np.argsort(order)
    ends = rank[sources], rank[targets]
    # An edge enters the cut at its earlier node and leaves it at its later one.
    change = np.bincount(np.minimum(*ends), weights, n) - np.bincount(np.maximum(*ends), weights, n)
    steps = np.stack([change, graph.degrees[order]])
    # Sums run from the lighter end, where a heavy side's rounding cannot swamp them.
    cut, volume = steps.cumsum(axis=1)[:, :-1]
    back, rest = steps[:, ::-1].cumsum(axis=1)[:, -2::-1]
    return np.asarray(np.where(volume <= rest, cut / volume, -back / rest).clip(0, 1))
