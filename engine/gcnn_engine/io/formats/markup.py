"""GraphML, GEXF, GML and edge lists through networkx, and node-link JSON."""

import io
import json
import math
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.edge_table import add_weights
from gcnn_engine.io.formats.node_table import describe_nodes
from gcnn_engine.io.formats.vocabulary import find, find_ends
from gcnn_engine.io.names import as_names
from gcnn_engine.io.options import Options
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

type Record = dict[Any, Any]


def read_graphml(file: File, options: Options) -> RawGraph:
    import networkx as nx

    # networkx enters a nested graph only where yEd marks its node as an open group.
    data = file.data.replace(b'yfiles.foldertype="folder"', b'yfiles.foldertype="group"')
    with warnings.catch_warnings(action="ignore"):  # about ports and untyped keys
        graph = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
    raw = _from_file(graph, file, options, ids_are_internal=False)
    if re.search(rb"<\w+:Geometry\s", data):  # where yEd keeps a node's place
        raw.flip_y()
    if (graphs := len(re.findall(rb"<graph[\s>]", data))) > 1 + data.count(b'foldertype="group"'):
        raw.notices.append(f"{file.name} holds {graphs} graphs. Only the first was read.")
    return raw


def read_gexf(file: File, options: Options) -> RawGraph:
    import networkx as nx

    # Versions differ in namespace far more than in content, and networkx knows only some.
    spaces = rb'(xmlns(?::viz)?=["\'])https?://(?:www\.)?gexf\.net/+1\.\d(?:draft)?'
    data = re.sub(spaces, rb"\1http://www.gexf.net/1.2draft", file.data)
    return _from_file(nx.read_gexf(io.BytesIO(data)), file, options, ids_are_internal=True)


def read_gml(file: File, options: Options) -> RawGraph:
    import networkx as nx

    text = file.text(options.encoding)
    # networkx refuses a repeated edge unless the file announces it.
    if not re.search(r"^\s*multigraph\s", text, re.MULTILINE):
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    # It also reads 1e-05 as the integer 1 followed by a key.
    text = re.sub(r'("[^"]*")|(?<=\s)([-+]?\d+)([eE][-+]?\d+)', _with_point, text)
    raw = _from_file(nx.parse_gml(text, label=None), file, options, ids_are_internal=True)
    if re.match(r'\s*Creator\s+"(yFiles|yEd)', text):
        raw.flip_y()
    return raw


def read_edge_list(file: File, options: Options) -> RawGraph:
    """What ``networkx.write_edgelist`` writes by default: two names and a dictionary a line."""
    import networkx as nx

    lines = [line for line in file.text(options.encoding).split("\n") if not line.startswith("#")]
    graph = nx.parse_edgelist(lines, comments=None, create_using=nx.MultiDiGraph)
    raw = _from_file(graph, file, options, ids_are_internal=False)
    raw.declares_nodes = False
    if raw.names is not None and raw.names.dtype.kind == "i":
        ranks, raw.names = pd.factorize(raw.names, sort=True)
        raw.sources, raw.targets = ranks[raw.sources], ranks[raw.targets]
    return raw


def read_node_link(file: File, options: Options) -> RawGraph:
    """The JSON of d3 and networkx. A link gives its ends by id, by name or by position."""
    content = json.loads(file.text(options.encoding))
    links = content.get("links", content.get("edges")) if isinstance(content, dict) else None
    if not isinstance(links, list) or not isinstance(content.get("nodes"), list):
        raise InputError(
            f'{file.name} is not node-link JSON, which has a list of "nodes" and a list of '
            '"links" or "edges".'
        )
    records = [node if isinstance(node, dict) else {"id": node} for node in content["nodes"]]
    raw = RawGraph(len(records), undirected=not content.get("directed", False))
    nodes, edges = _table(raw, records, "nodes", file.name), _edge_table(raw, links, file.name)
    named = find(nodes.columns, ("id", "key", "name", "label"))
    if links:
        if not (ends := find_ends(edges.columns)):
            raise InputError(f'The links in {file.name} need a "source" and a "target".')
        cited = pd.Index([name for end in ends for name in edges.labels(end).to_pylist()])
        keys = [] if named is None else [pd.Index(nodes.text(named).to_pylist())]
        if named is None or nodes.columns[named] != "id" or not nodes.is_numeric(named):
            in_words = edges.cells[ends[0]].type == pa.string()
            keys.insert(len(keys) if in_words else 0, pd.RangeIndex(len(records)).astype(str))
        keys = [key for key in keys if key.is_unique]
        if not keys:
            raise InputError(f"The nodes in {file.name} need an id each, all different.")
        found = max((key.get_indexer(cited) for key in keys), key=lambda at: (at >= 0).sum())
        raw.sources, raw.targets = found.reshape(2, -1)
        for end, places in zip(ends, (raw.sources, raw.targets), strict=True):
            if (places < 0).any():
                edges.refuse(end, places < 0, "one of the nodes")
        add_weights(raw, edges, options, ends, optional=True)
    skip = [at for at in [find(nodes.columns, ["index"])] if at is not None]
    if named is not None and _names_all(nodes, named):
        raw.names = as_names(nodes.text(named), nodes.cells[named].type == pa.string())
        skip.append(named)
    describe_nodes(raw, nodes, skip)
    return raw


def from_networkx(graph: Any, options: Options, name: str = "the networkx graph") -> RawGraph:
    return _convert(graph, options, name, lambda raw, nodes: [])


def _from_file(graph: Any, file: File, options: Options, ids_are_internal: bool) -> RawGraph:
    def name_nodes(raw: RawGraph, nodes: Table) -> list[int]:
        ids = [str(node) for node in graph]
        raw.names = as_names(pa.chunked_array([ids], pa.string()))
        # Writers that have no use for ids count them off, and put the real name in a label.
        counted_off = set(ids) == {f"n{at}" for at in range(len(ids))}
        for word in ("label", "name") if ids_are_internal or counted_off else ():
            column = find(nodes.columns, [word])
            if column is not None and _names_all(nodes, column):
                raw.names = as_names(nodes.text(column))
                return [column]
        return []

    raw = _convert(graph, options, file.name, name_nodes)
    if raw.names is not None and raw.names.dtype.kind != "i":
        raw.names = raw.names.str.normalize("NFC")  # as in tables, so that the two match
    return raw


def _convert(
    graph: Any, options: Options, name: str, name_nodes: Callable[[RawGraph, Table], list[int]]
) -> RawGraph:
    position = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = [np.array([position[edge[end]] for edge in edges], dtype=np.int32) for end in (0, 1)]
    raw = RawGraph(len(position), ends[0], ends[1], undirected=not graph.is_directed())
    raw.names = pd.Index(list(position), tupleize_cols=False)
    usual = graph.graph.get("edge_default", {})
    links = _edge_table(raw, [usual | edge[2] for edge in edges], name)
    if edges:
        add_weights(raw, links, options, optional=True)
    usual = graph.graph.get("node_default", {})
    nodes = _table(raw, [_flat(usual | data) for data in graph.nodes.values()], "nodes", name)
    describe_nodes(raw, nodes, name_nodes(raw, nodes))
    return raw


def _flat(node: Record) -> Record:
    """A node's attributes with its place as x, y and z, wherever the format keeps that."""
    drawing = [node.pop(key) for key in ("graphics", "viz") if isinstance(node.get(key), dict)]
    for style in drawing:
        place = style.get("position", style)
        node = {axis: place[axis] for axis in "xyz" if axis in place} | node
    if np.shape(node.get("pos", ())) in ((2,), (3,)):
        node |= dict(zip("xyz", node.pop("pos"), strict=False))
    return node


def _table(raw: RawGraph, records: list[Record], what: str, name: str) -> Table:
    frame = pd.DataFrame(records, dtype=object).dropna(axis=1, how="all")
    # A list is no attribute to show, but networkx writes a node named by a tuple as one.
    nested = [
        key
        for key, column in frame.items()
        if key not in ("id", "source", "target") and not all(map(pd.api.types.is_scalar, column))
    ]
    if nested and what == "nodes":
        raw.notices.append(
            f"Left out {counted(len(nested), 'attribute')} of the {what} with several values "
            f"each, such as {nested[0]!r}."
        )
    return Table.from_frame(frame.drop(columns=nested), f"the {what} of {name}")


def _edge_table(raw: RawGraph, records: list[Record], name: str) -> Table:
    # In a DataFrame NaN would pass for a missing weight, which is 1; as text it stays a bad one.
    marked = [
        {
            key: "NaN" if isinstance(value, float | np.floating) and math.isnan(value) else value
            for key, value in record.items()
        }
        for record in records
    ]
    return _table(raw, marked, "edges", name)


def _names_all(nodes: Table, column: int) -> bool:
    names = set(nodes.text(column).to_pylist())
    return len(names) == len(nodes) and "" not in names


def _with_point(found: re.Match[str]) -> str:
    return found[1] or f"{found[2]}.0{found[3]}"
