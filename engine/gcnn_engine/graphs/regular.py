"""Graphs with a known spectrum or a known answer: the pixel grid, the path and the ring."""

from dataclasses import replace

import numpy as np

from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.limits import MAX_NODES, check_size
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph


def grid_graph(rows: int, columns: int | None = None, *, k: int = 8) -> Graph:
    """``rows`` × ``columns`` pixels (by default a square), each joined to its ``k`` nearest.

    >>> grid_graph(28)
    <28×28 grid: 784 nodes, 3,198 edges>
    """
    rows = check_integer("rows", rows, 1)
    columns = rows if columns is None else check_integer("columns", columns, 1)
    check_size(rows * columns)
    row, column = np.divmod(np.arange(rows * columns), columns)
    graph = knn_graph(np.column_stack([column, rows - 1 - row]), k=k)
    return replace(graph, grid_shape=(rows, columns), title=f"{rows}×{columns} grid")


def path_graph(n_nodes: int) -> Graph:
    """``n_nodes`` on a line, each joined to the next."""
    nodes = np.arange(check_integer("n_nodes", n_nodes, 1, MAX_NODES))
    line = np.column_stack([nodes, np.zeros(n_nodes)])
    return from_edges(
        nodes[:-1], nodes[1:], n_nodes=n_nodes, undirected=True, positions=line, title="Path"
    )


def ring_graph(n_nodes: int) -> Graph:
    """``n_nodes`` on a circle, each joined to the next."""
    nodes = np.arange(check_integer("n_nodes", n_nodes, 3, MAX_NODES))
    angles = 2 * np.pi * nodes / n_nodes
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    return from_edges(
        nodes, np.roll(nodes, -1), n_nodes=n_nodes, undirected=True, positions=circle, title="Ring"
    )
