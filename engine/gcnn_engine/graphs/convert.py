"""`as_graph`: other libraries' graphs as ours."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.errors import InputError
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.limits import check_size


def as_graph(source: Any, **options: Any) -> Graph:
    """A `Graph` from a scipy sparse matrix, a square array or a networkx graph.

    ``options`` are those of `from_edges`: ``symmetrize``, ``bad_weights``, ``names``,
    ``positions`` and so on.

    >>> as_graph([[0, 1], [1, 0]])
    <Graph: 2 nodes, 1 edge>
    """
    if isinstance(source, Graph):
        return source
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(source, networkx.Graph):
        return _from_networkx(source, options)
    if sparse.issparse(source) or isinstance(source, np.ndarray | list | tuple):
        return _from_matrix(source, options)
    raise InputError(
        f"Cannot make a graph from a {type(source).__name__}. "
        "Pass a square matrix (numpy or scipy) or a networkx graph."
    )


def _from_matrix(source: Any, options: dict[str, Any]) -> Graph:
    matrix = source if sparse.issparse(source) else np.asarray(source)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"An adjacency matrix must be square, not of shape {matrix.shape}. "
            "For a table of points, use knn_graph."
        )
    check_size(matrix.shape[0])
    entries = sparse.coo_array(matrix)
    return from_edges(entries.row, entries.col, entries.data, n_nodes=matrix.shape[0], **options)


def _from_networkx(source: Any, options: dict[str, Any]) -> Graph:
    position = {name: index for index, name in enumerate(source)}
    edges = list(source.edges(data="weight"))
    weighted = any(weight is not None for _, _, weight in edges)
    attributes = pd.DataFrame([data for _, data in source.nodes(data=True)])
    fields: dict[str, Any] = {"names": list(position), "undirected": not source.is_directed()}
    if "pos" in attributes and attributes["pos"].notna().all():
        fields["positions"] = np.stack(attributes.pop("pos"))
    return from_edges(
        [position[edge[0]] for edge in edges],
        [position[edge[1]] for edge in edges],
        [1 if edge[2] is None else edge[2] for edge in edges] if weighted else None,
        n_nodes=len(position),
        **fields | {"attributes": attributes} | options,
    )
