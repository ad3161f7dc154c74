"""GraphML and GEXF.

networkx is not used, as it loses nested nodes and defaults, and refuses valid files: those with
edges of both directions, and GEXF 1.3's colours and types.
"""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.markup import Edge, Record, from_records
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Assumption
from gcnn_engine.io.raw import RawGraph

#: For the id of each attribute, its name and its type.
type Keys = dict[str | None, tuple[str, str]]
#: An edge, its attributes, and whether it is directed.
type Link = tuple[Element, Record, bool]

_DIRECTED = ("directed", "true", "1")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
}


def read_graphml(file: File, options: Options) -> RawGraph:
    root, graph = _parse(file)
    if graph.find(".//hyperedge") is not None:
        raise InputError(f"{file.name} has hyperedges. Save it with edges that join two nodes.")
    keys, defaults = {}, {}
    for what in ("node", "edge"):
        declared = [key for key in root.iter("key") if key.get("for", "all") in (what, "all")]
        keys[what], defaults[what] = _declare(declared, "attr.name", "attr.type")

    def record(item: Element) -> Record:
        plain = [(data.get("key"), data.text) for data in item.findall("data") if not len(data)]
        own: Record = {}
        if (box := item.find("data//Geometry")) is not None:  # yEd's
            own = {axis: _typed(box.get(axis), "float") for axis in "xy"}
            own["label"] = (item.findtext("data//NodeLabel") or "").strip() or None
        return own | defaults[item.tag] | _record(keys[item.tag], plain)

    nodes = {node.attrib["id"]: record(node) for node in graph.iter("node")}
    edges = [
        (edge, record(edge), edge.get("directed", level.get("edgedefault")) in _DIRECTED)
        for level in graph.iter("graph")
        for edge in level.findall("edge")
    ]
    # Writers that have no use for ids number them, and put the real name in a label.
    numbered = set(nodes) == {f"n{at}" for at in range(len(nodes))}
    raw = _from_elements(file, nodes, edges, options, ("label", "name") if numbered else ())
    if graph.find(".//Geometry") is not None:
        raw.flip_y()
    if (count := len(root.findall("graph"))) > 1:
        raw.notices.append(Assumption(f"Read only the first of {count} graphs in {file.name}."))
    return raw


def read_gexf(file: File, options: Options) -> RawGraph:
    _, graph = _parse(file)
    keys, defaults = {}, {}
    for what in ("node", "edge"):
        declared = graph.findall(f"attributes[@class='{what}']/attribute")
        keys[what], defaults[what] = _declare(declared, "title", "type")

    def record(item: Element) -> Record:
        given = item.findall("attvalues/attvalue")
        values = [(value.get("for", value.get("id")), value.get("value")) for value in given]
        if item.tag == "edge":
            own = {"weight": _typed(item.get("weight"), "float")} if "weight" in item.attrib else {}
        else:
            places = (pair for place in item.findall("position") for pair in place.items())
            own = {axis: _typed(value, "float") for axis, value in places if axis in "xyz"}
            own["label"] = item.get("label")
        return defaults[item.tag] | own | _record(keys[item.tag], values)

    nodes = {node.attrib["id"]: record(node) for node in graph.iter("node")}
    usual, links = graph.get("defaultedgetype"), graph.iter("edge")
    edges = [(edge, record(edge), edge.get("type", usual) in _DIRECTED) for edge in links]
    return _from_elements(file, nodes, edges, options, ("label", "name"))


def _parse(file: File) -> tuple[Element, Element]:
    """The root and its first graph, without namespaces, which differ from version to version."""
    root = fromstring(file.data.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if (graph := root.find("graph")) is None:
        raise InputError(f"{file.name} has no <graph> element.")
    return root, graph


def _declare(declared: list[Element], name: str, kind: str) -> tuple[Keys, Record]:
    """The attributes and their defaults. ``name`` and ``kind`` are the format's words for those."""
    keys = {key.get("id"): (key.get(name, key.attrib["id"]), key.get(kind, "")) for key in declared}
    return keys, _record(keys, [(key.get("id"), key.findtext("default")) for key in declared])


def _typed(text: str | None, kind: str) -> Any:
    """The value, or else its text, which is refused by row if it turns out to be needed."""
    with suppress(ValueError, KeyError, TypeError):
        return _TYPES[kind](text)
    return text


def _record(keys: Keys, values: list[tuple[str | None, str | None]]) -> Record:
    """Typed values by name. One that is given several times, as it changes with time, is a list."""
    found: dict[str, list[Any]] = {}
    for key, text in values:
        if text:
            name, kind = keys.get(key, (str(key), ""))
            found.setdefault(name, []).append(_typed(text, kind))
    return {name: each if len(set(each)) > 1 else each[0] for name, each in found.items()}


def _from_elements(
    file: File, nodes: Record, edges: list[Link], options: Options, labels: tuple[str, ...]
) -> RawGraph:
    links: list[Edge] = []
    for edge, record, directed in edges:
        ends = [edge.get("source", ""), edge.get("target", "")]
        if not all(ends):
            raise InputError(f"In {file.name}, edge {len(links) + 1:,} lacks a source or a target.")
        nodes |= {end: {} for end in ends if end not in nodes}
        # In one order, parallel edges add up whichever end comes first.
        source, target = ends if directed else sorted(ends)
        links.append((source, target, record))
    raw = from_records(file.name, nodes, links, options, labels)
    raw.make_undirected(np.array([not edge[2] for edge in edges], dtype=bool))
    return raw
