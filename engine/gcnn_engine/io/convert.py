"""`as_graph`: other libraries' graphs as ours. The readers need pyarrow, so they load late."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached, is_instance
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.formats.vocabulary import find_ends
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Assumption, warn_of
from gcnn_engine.io.raw import RawGraph


def as_graph(source: Any, /, nodes: pd.DataFrame | None = None, **options: Any) -> Graph:
    """A `Graph` from a matrix, edges, a DataFrame, or a graph of networkx, PyG or PyGSP.

    Args:
        source: Also a list of pairs of names, or a (2, edges) array of positions such as PyG's
            ``edge_index``. A DataFrame may be an edge list, a labelled matrix or points.
        nodes: A table with a row for each node, which adds coordinates and attributes.
        options: Those of `read_graph`, and the fields of `Graph` (``names``, ``positions``, …).

    >>> as_graph([[0, 1], [1, 0]])
    <Graph: 2 nodes, 1 edge>
    >>> as_graph(pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})).names.tolist()
    ['a', 'b', 'c']
    """
    if isinstance(source, Graph) and nodes is None and not options:
        return source
    keys = [field.name for field in fields(Options) if field.name in options]
    chosen = Options(**{key: options.pop(key) for key in keys})
    raw = _raw_graph(detached(source), chosen, nodes is not None)
    if nodes is not None:
        from gcnn_engine.io.formats.node_table import join_node_table
        from gcnn_engine.io.tables.table import Table

        join_node_table(raw, Table.from_frame(nodes, "the node table"))
    if isinstance(source, Graph):
        options = {"title": source.title, "grid_shape": source.grid_shape} | options
    elif question := raw.distance_question(chosen):
        if isinstance(source, pd.DataFrame):
            raise Ambiguous(question)
        raw.notices.append(question)  # any other object is documented to hold weights
    graph = raw.build(chosen, **options)
    warn_of(raw.notices[len(source.notices) if isinstance(source, Graph) else 0 :])
    return graph


def _raw_graph(source: Any, options: Options, has_node_table: bool) -> RawGraph:
    if isinstance(source, Graph):
        return RawGraph.from_matrix(
            source.arcs if source.directed else source.weights,
            **{key: getattr(source, key) for key in ("names", "positions", "geographic")},
            attributes=source.attributes.reset_index(drop=True),
            notices=list(source.notices),
        )
    if sparse.issparse(source):
        return RawGraph.from_matrix(source)
    if isinstance(source, np.ndarray | list | tuple):
        return _from_rows(source, options)
    if isinstance(source, pd.DataFrame):
        from gcnn_engine.io.formats.table_kinds import from_table
        from gcnn_engine.io.tables.table import Table

        if source.empty:
            raise InputError("The DataFrame is empty.")
        if find_ends(source.columns) or options.source:
            source = source.reset_index(drop=True)
        return from_table(Table.from_frame(source), options, has_node_table)
    if is_instance(source, "networkx", "Graph"):
        from gcnn_engine.io.formats.markup import from_networkx

        return from_networkx(source, options)
    if is_instance(source, "torch_geometric.data", "Data"):
        return _from_pyg(source)
    if is_instance(source, "pygsp.graphs", "Graph"):
        from gcnn_engine.io.formats.binary import add_node_arrays

        raw = RawGraph.from_matrix(source.W)
        arrays = {**source.signals, "coords": getattr(source, "coords", ())}
        add_node_arrays(raw, {key: np.asarray(arrays[key]) for key in arrays}, "the PyGSP graph")
        return raw
    raise InputError(
        f"Cannot make a graph from a {type(source).__name__}. Pass a square matrix, a list of "
        "pairs, a DataFrame, or a graph of networkx, PyTorch Geometric (Data) or PyGSP. "
        "For a file, use read_graph."
    )


def _from_rows(source: Any, options: Options) -> RawGraph:
    """A square is a matrix. Pairs of names or whole numbers are edges, as is PyG's edge_index."""
    try:
        array = np.asarray(source)
    except ValueError:
        raise InputError("The rows of a matrix or an edge list must be of one length.") from None
    rows, columns = array.shape if array.ndim == 2 else (0, 0)
    whole, kind = array.dtype.kind in "iu", options.kind
    is_index = whole and rows == 2 and columns > 0 and isinstance(source, np.ndarray)
    pairs = is_index or (columns == 2 and (whole or array.dtype.kind in "UO"))
    if kind is None and pairs and whole and rows == columns:
        if array.diagonal().any() and array.max() > 1:
            from gcnn_engine.io.formats.table_kinds import ask_kind

            raise Ambiguous(ask_kind("These four numbers could be", ["edges", "matrix"]))
        kind = "matrix"
    if not pairs or kind not in (None, "edges"):
        if rows == columns:
            return RawGraph.from_matrix(array)
        raise InputError(
            f"An adjacency matrix must be square, not of shape {array.shape}, and edges must be "
            "pairs of names or whole numbers. For weighted edges, pass pandas.DataFrame(rows, "
            'columns=["source", "target", "weight"]). For points, use knn_graph.'
        )
    if is_index:
        raw = RawGraph(int(array.max()) + 1, array[0], array[1])
        said = f"Read the 2×{columns:,} array as an edge_index on the nodes 0 to {array.max():,}."
    else:
        raw = _raw_graph(pd.DataFrame(source, columns=["source", "target"]), options, False)
        said = f"Read each of {counted(rows, 'pair')} as an edge."
    raw.notices.insert(0, f"{said} For points, use knn_graph." if whole and kind is None else said)
    return raw


def _from_pyg(data: Any) -> RawGraph:
    from gcnn_engine.io.formats.binary import add_node_arrays, node_columns

    arrays = {key: detached(value) for key, value in data if is_instance(value, "torch", "Tensor")}
    if "edge_index" in arrays:
        sources, targets = arrays.pop("edge_index")
        raw = RawGraph(data.num_nodes or 0, sources, targets)
    elif "adj_t" in arrays:
        raw = RawGraph.from_matrix(arrays.pop("adj_t").T)
    else:
        raise InputError("This Data has no edge_index. To join its points, use knn_graph.")
    for key in ("edge_weight", "edge_attr"):
        if key in arrays and raw.weights is None and arrays[key].size == len(raw.sources):
            raw.weights = arrays[key].ravel()
            if key == "edge_attr":
                raw.notices.append(Assumption("Took the weights from edge_attr."))
    # To PyG, x and y are features and labels, never coordinates, so they are added last.
    own = {key: arrays.pop(key) for key in "xy" if key in arrays}
    kept = {key: array for key, array in arrays.items() if not key.startswith("edge_")}
    add_node_arrays(raw, kept, "the Data")
    raw.attributes = pd.concat([node_columns(raw, own), raw.attributes], axis=1)
    return raw
