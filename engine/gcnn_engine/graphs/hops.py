"""Distances in hops, and the ball of nodes within a given number of them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.jit import kernel
from gcnn_engine.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class Ball:
    """The nodes near a centre, nearest first, so that ``nodes[0]`` is the centre."""

    nodes: Ints
    #: The distance from the centre of each of ``nodes``.
    hops: Ints
    #: For every node of the graph, its place in ``nodes`` plus 1, or 0 outside the ball.
    places: Ints

    def restrict(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """The rows and columns of ``matrix`` that belong to the ball, in the ball's order."""
        parts = _restrict(matrix.indptr, matrix.indices, matrix.data, self.nodes, self.places)
        return sparse.csr_array(parts, shape=(len(self.nodes),) * 2)

    def spread(self, values: Floats, outside: float = 0.0) -> Floats:
        """One value for each node of the ball, as a signal on the whole graph."""
        signal = np.zeros(len(self.places), dtype=values.dtype)
        if outside:
            signal[:] = outside
        signal[self.nodes] = values
        return signal


def ball(graph: Graph, node: int, radius: int | None = None) -> Ball:
    """The nodes within ``radius`` hops of ``node``. The search visits no others."""
    n = graph.n_nodes
    radius = n if radius is None else min(check_integer("The radius", radius, 0), n)
    # numpy takes zeroed memory from the system page by page, so a small ball costs little.
    places = np.zeros(n, dtype=np.int32)
    weights = graph.weights
    nodes, hops = _search(weights.indptr, weights.indices, graph.check_node(node), radius, places)
    return Ball(nodes, hops, places)


def hop_distances(graph: Graph, node: int, radius: int | None = None) -> Ints:
    """The (nodes,) hops in ``graph`` from ``node``; −1 if unreachable or beyond ``radius``.

    >>> from gcnn_engine import path_graph
    >>> hop_distances(path_graph(5), 1, radius=2).tolist()
    [1, 0, 1, 2, -1]
    """
    near = ball(graph, node, radius)
    distances = np.full(graph.n_nodes, -1, dtype=np.int32)
    distances[near.nodes] = near.hops
    return distances


@kernel
def _search(
    indptr: Ints, indices: Ints, centre: int, radius: int, places: Ints
) -> tuple[Ints, Ints]:
    nodes = np.empty(len(places), dtype=np.int32)
    hops = np.empty(len(places), dtype=np.int32)
    nodes[0], hops[0], places[centre] = centre, 0, 1
    head, size = 0, 1
    while head < size and hops[head] < radius:
        for entry in range(indptr[nodes[head]], indptr[nodes[head] + 1]):
            neighbour = indices[entry]
            if places[neighbour] == 0:
                nodes[size], hops[size] = neighbour, hops[head] + 1
                size += 1
                places[neighbour] = size
        head += 1
    return nodes[:size].copy(), hops[:size].copy()


@kernel
def _restrict(
    indptr: Ints, indices: Ints, data: Floats, nodes: Ints, places: Ints
) -> tuple[Floats, Ints, Ints]:
    most = 0
    for node in nodes:
        most += indptr[node + 1] - indptr[node]
    starts = np.zeros(len(nodes) + 1, dtype=np.int32)
    columns = np.empty(most, dtype=np.int32)
    values = np.empty(most, dtype=data.dtype)
    size = 0
    for row, node in enumerate(nodes):
        for entry in range(indptr[node], indptr[node + 1]):
            place = places[indices[entry]]
            if place:
                columns[size], values[size] = place - 1, data[entry]
                size += 1
        starts[row + 1] = size
    return values[:size], columns[:size], starts
