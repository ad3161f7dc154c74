"""GML, networkx's edge lists and JSON; and the graph in any records of nodes and edges."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.binary import from_arrays
from gcnn_engine.io.formats.node_table import describe_nodes
from gcnn_engine.io.formats.unread import GEOJSON
from gcnn_engine.io.formats.vocabulary import find, find_ends
from gcnn_engine.io.formats.weights import add_weights
from gcnn_engine.io.names import as_names
from gcnn_engine.io.options import Options
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.shape import SPACES, quote_tuples, split
from gcnn_engine.io.tables.table import Table

type Record = dict[Any, Any]
type Edge = tuple[Any, Any, Record]

_TEMPORAL = ("edges", "weights", "FX", "X", "block")


def read_gml(file: File, options: Options) -> RawGraph:
    import networkx as nx

    text = file.text(options.encoding)
    # networkx refuses a repeated edge unless the file announces it.
    if not re.search(r"^\s*multigraph\s", text, re.MULTILINE):
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    # It also reads 1e-05 and 1.0D+02 as 1 followed by a key.
    text = re.sub(r'("[^"]*")|(?<=\s)([-+]?\d+)(\.\d*)?[eEdD]([-+]?\d+)', _with_point, text)
    raw = from_networkx(nx.parse_gml(text, label=None), options, file.name, ("label", "name"))
    if re.match(r'\s*Creator\s+"(yFiles|yEd)', text):
        raw.flip_y()
    return raw


def read_edge_list(file: File, options: Options) -> RawGraph:
    """What ``networkx.write_edgelist`` writes by default: two names and a dictionary a line."""
    import networkx as nx

    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", file.text(options.encoding))  # numpy's numbers
    parts = [line.partition(" {") for line in text.split("\n") if line.strip()[:1] not in "#"]
    ends = split(quote_tuples("\n".join(part[0] for part in parts)).split("\n"), SPACES)
    if odd := next((names for names in ends if len(names) != 2), None):
        raise InputError(
            f"In {file.name}, {' '.join(odd)[:60]!r} is not two names. If names hold spaces, "
            "save the graph as GraphML or CSV."
        )
    lines = [
        "\t".join([*names, "{" + (part[2] or "}")]) for names, part in zip(ends, parts, strict=True)
    ]
    graph = nx.parse_edgelist(lines, comments=None, delimiter="\t", create_using=nx.MultiDiGraph)
    raw = from_networkx(graph, options, file.name, ())
    raw.declares_nodes = False
    if raw.names is not None and raw.names.dtype.kind == "i":
        ranks, raw.names = pd.factorize(raw.names, sort=True)
        raw.sources, raw.targets = ranks[raw.sources], ranks[raw.targets]
    return raw


def read_json(file: File, options: Options) -> RawGraph:
    """The JSON of d3 and networkx. A link gives its ends by id, by name or by position."""
    content = json.loads(file.text(options.encoding))
    content = content if isinstance(content, dict) else {}
    if "nodes" not in content and {"edges", "edge_mapping", "0"} & set(content):
        return _from_temporal(file.name, content, options)
    if content.get("type") in ("Feature", "FeatureCollection", "Topology"):
        raise InputError(f"{file.name} is {GEOJSON}.")
    links = content.get("links", content.get("edges"))
    if not isinstance(links, list) or not isinstance(content.get("nodes"), list):
        raise InputError(
            f'{file.name} is not node-link JSON, which has a list of "nodes" and a list of '
            '"links" or "edges". Save it as that, or its edges as CSV.'
        )
    records = [node if isinstance(node, dict) else {"id": node} for node in content["nodes"]]
    raw = RawGraph(len(records), undirected=not content.get("directed", False))
    nodes, edges = _table(raw, records, "nodes", file.name), _edge_table(raw, links, file.name)
    named = find(nodes.columns, ("id", "key", "name", "label"))
    if links:
        if not (ends := find_ends(edges.columns)):
            raise InputError(f'The links in {file.name} need a "source" and a "target".')
        cited = pd.Index([name for end in ends for name in edges.labels(end).to_pylist()])
        numbers = pd.RangeIndex(len(records)).astype(str)
        if named is None and not cited.isin(numbers).all():  # the ids may have any heading
            ids = (at for at in range(len(nodes.columns)) if _names_all(nodes, at))
            named = next((at for at in ids if cited.isin(nodes.text(at).to_pylist()).all()), None)
        keys = [] if named is None else [pd.Index(nodes.text(named).to_pylist())]
        if named is None or nodes.columns[named] != "id" or not nodes.is_numeric(named):
            in_words = edges.cells[ends[0]].type == pa.string()
            keys.insert(len(keys) if in_words else 0, numbers)
        keys = [key for key in keys if key.is_unique]
        if not keys:
            raise InputError(f"The nodes in {file.name} need an id each, all different.")
        found = max((key.get_indexer(cited) for key in keys), key=lambda at: (at >= 0).sum())
        raw.sources, raw.targets = found.reshape(2, -1)
        for end, places in zip(ends, (raw.sources, raw.targets), strict=True):
            if (places < 0).any():
                edges.refuse(end, places < 0, "one of the nodes")
        add_weights(raw, edges, options, ends, gaps=True)
    skip = [at for at in [find(nodes.columns, ["index"])] if at is not None]
    if named is not None and _names_all(nodes, named):
        raw.names = as_names(nodes.text(named), nodes.cells[named].type == pa.string())
        skip.append(named)
    describe_nodes(raw, nodes, skip)
    return raw


def _from_temporal(name: str, content: Record, options: Options) -> RawGraph:
    """PyTorch Geometric Temporal's JSON: pairs of node numbers, and series with a row a time."""
    if "edges" not in content:
        raise InputError(
            f"{name} holds a graph whose edges change with time, which is not read. "
            "Save the edges of one time as CSV: source, target, weight."
        )
    if np.shape(content["edges"])[1:] != (2,):
        raise InputError(f'{name} has no "nodes", and its "edges" are not pairs of node numbers.')
    arrays = {key: np.transpose(content[key]) for key in _TEMPORAL if key in content}
    if isinstance(ids := content.get("node_ids"), dict):
        arrays["names"] = np.array(sorted(ids, key=lambda name: int(ids[name])), dtype=object)
    return from_arrays(name, arrays, replace(options, variable="edges"))


def from_networkx(
    graph: Any,
    options: Options,
    name: str = "the networkx graph",
    labels: Sequence[str] | None = None,
) -> RawGraph:
    """`from_records`, for a networkx graph."""
    node, edge = (graph.graph.get(f"{what}_default", {}) for what in ("node", "edge"))
    nodes = {key: node | data for key, data in graph.nodes.items()}
    edges = [(source, target, edge | data) for source, target, data in graph.edges(data=True)]
    raw = from_records(name, nodes, edges, options, labels)
    raw.undirected = not graph.is_directed()
    return raw


def from_records(
    name: str,
    nodes: dict[Any, Record],
    edges: list[Edge],
    options: Options,
    labels: Sequence[str] | None,
) -> RawGraph:
    """The graph of ``nodes`` by id, and of ``edges`` between those ids.

    The first attribute in ``labels`` that tells all the nodes apart names them, and failing that
    their ids do, as text. If ``labels`` is None the ids stay as they are.
    """
    position = {node: index for index, node in enumerate(nodes)}
    ends = [np.array([position[edge[end]] for edge in edges], dtype=np.int32) for end in (0, 1)]
    raw = RawGraph(len(nodes), ends[0], ends[1], names=pd.Index(list(nodes), tupleize_cols=False))
    if edges:
        add_weights(raw, _edge_table(raw, [edge[2] for edge in edges], name), options, gaps=True)
    table = _table(raw, list(map(_flat, nodes.values())), "nodes", name)
    found = (find(table.columns, [word]) for word in labels or ())
    named = [at for at in found if at is not None and _names_all(table, at)][:1]
    if labels is not None:
        ids = pa.chunked_array([list(map(str, nodes))], pa.string())
        texts = table.text(named[0]) if named else ids
        raw.names = as_names(pc.utf8_normalize(texts, "NFC"))  # as in tables, so that the two match
    describe_nodes(raw, table, named)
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
        if key not in ("id", "source", "target", "weight")
        and not all(map(pd.api.types.is_scalar, column))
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
    return found[1] or f"{found[2]}{found[3] or '.0'}e{found[4]}"
