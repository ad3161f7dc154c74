"""Downloads: CSV under the user's names, in which no text can run as a spreadsheet formula."""

import codecs
from collections.abc import Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from pyarrow import csv as arrow_csv

from gcnn_engine.graphs.graph import Graph

_FORMULA = r"('*\s*[-=+@＝＋－＠]|'*[\t\r])"
#: Text that `to_csv` has guarded with an apostrophe, which `read_table` takes off again.
GUARDED = f"^'{_FORMULA}"


def to_csv(frame: pd.DataFrame) -> bytes:
    """``frame`` as UTF-8 CSV. Text that starts like a formula gets a leading apostrophe.

    >>> print(to_csv(pd.DataFrame({"name": ["=1+1"], "gain": [-0.5]})).decode().strip())
    "name","gain"
    "'=1+1",-0.5
    """
    names = _cells(frame.columns.astype(str).to_series()).to_pylist()
    return _encode([_cells(column) for _, column in frame.items()], names)


def node_csv(graph: Graph, columns: Mapping[str, ArrayLike] | None = None) -> bytes:
    """A row for each node of ``graph``: its name, then its coordinates and attributes.

    ``columns``, each of shape (nodes,) under its heading, take the place of those two.

    >>> from gcnn_engine import path_graph
    >>> node_csv(path_graph(2), {"cluster": [5, 7]}).decode().split()
    ['"id","cluster"', '0,5', '1,7']
    """
    if columns is None:
        axes = ("longitude", "latitude") if graph.geographic else "xyz"
        places = () if graph.positions is None else graph.positions.T
        pairs = [*zip(axes, places, strict=False), *graph.attributes.items()]
    else:
        pairs = list(columns.items())
    series = [pd.Series(values, name=name) for name, values in [("id", graph.names), *pairs]]
    return to_csv(pd.concat([column.reset_index(drop=True) for column in series], axis=1))


def edge_csv(graph: Graph) -> bytes:
    """The cleaned ``graph`` as a table that `read_graph` and Gephi both read.

    It has a row for each edge or, if the graph is directed, for each arc.
    """
    if graph.arcs is None:
        sources, targets, weights = graph.edges()
    else:
        arcs = graph.arcs.tocoo()
        sources, targets, weights = arcs.row, arcs.col, arcs.data
    names = _cells(graph.names.to_series())
    kinds = pa.repeat("Undirected" if graph.arcs is None else "Directed", len(weights))
    columns = [names.take(sources), names.take(targets), pa.array(weights), kinds]
    return _encode(columns, ["source", "target", "weight", "type"])


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "biuf":
        return pa.array(column)
    text = pa.array(column.astype(object).map(str, na_action="ignore"), pa.string())
    return pc.replace_substring_regex(text, f"^{_FORMULA}", r"'\1")


def _encode(columns: list[pa.Array], names: list[str]) -> bytes:
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(pa.table(columns, names=names), sink)
    data: bytes = sink.getvalue().to_pybytes()
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return data if data.isascii() else codecs.BOM_UTF8 + data
