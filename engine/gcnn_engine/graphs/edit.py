"""Changing one edge of a graph."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph


def toggle_edge(graph: Graph, source: int, target: int) -> Graph:
    """The graph without the edge between two nodes if it has one, and otherwise with it.

    A new edge has the median weight of the others, and in a directed graph it runs both ways.

    >>> from gcnn_engine import path_graph
    >>> toggle_edge(path_graph(3), 0, 2).n_edges, toggle_edge(path_graph(3), 0, 1).n_edges
    (3, 1)
    """
    source, target = graph.check_node(source), graph.check_node(target)
    if source == target:
        raise InputError("An edge needs two different nodes.")
    typical = np.median(graph.weights.data) if graph.n_edges else 1.0
    weight = 0.0 if graph.weights[source, target] else typical

    def edited(matrix: sparse.csr_array) -> sparse.csr_array:
        ends = np.array([[source, target], [target, source]], dtype=np.int32)
        both = sparse.csr_array((np.ones(2), tuple(ends)), shape=matrix.shape)
        return matrix - matrix * both + both * weight  # sums drop their zeros

    arcs = None if graph.arcs is None else edited(graph.arcs)
    if arcs is not None and not (arcs != arcs.T).nnz:
        arcs = None
    return replace(graph, weights=edited(graph.weights), arcs=arcs)
