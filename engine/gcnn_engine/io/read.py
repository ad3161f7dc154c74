"""`read_graph`: a graph from a file in any of the usual formats."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import pyarrow as pa

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io import files
from gcnn_engine.io.files import File, Source
from gcnn_engine.io.formats import adjacency_text, binary, lists, markup, meshes, xml_graphs
from gcnn_engine.io.formats.node_table import join_node_table
from gcnn_engine.io.formats.table_kinds import from_table
from gcnn_engine.io.formats.unread import refuse_unread
from gcnn_engine.io.formats.vocabulary import find
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Question, warn_of
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.read import read_table
from gcnn_engine.io.tables.table import Table
from gcnn_engine.io.tables.workbook import is_workbook, sheet_names


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    #: What the start of such a file looks like, if anything marks it.
    signature: bytes | None
    read: Callable[[File, Options], RawGraph]
    limit: int = files.MAX_FILE_BYTES


_XML = rb"(?s)<.*?<%b[\s>]|<%b[\s>]"
_MARKUP = files.MAX_MARKUP_BYTES
_LISTS = {
    "adjlist": Format(
        "an adjacency list", (".adjlist",), rb"#.*\n+# GMT ", lists.read_adjacency_list, _MARKUP
    ),
    "sif": Format("SIF", (".sif",), None, lists.read_sif, _MARKUP),
}
FORMATS = (
    Format("a numpy array", (".npy",), rb"\x93NUMPY", binary.read_npy),
    Format("a numpy archive", (".npz",), rb"(?s)PK\x03\x04.{26}[^/]{1,200}?\.npy", binary.read_npz),
    Format("a MATLAB file", (".mat",), rb"MATLAB \d\.\d MAT", binary.read_mat),
    Format("HDF5", (".h5", ".hdf5", ".hdf"), rb"\x89HDF\n", binary.read_hdf5),
    Format("GraphML", (".graphml",), _XML % ((b"graphml",) * 2), xml_graphs.read_graphml, _MARKUP),
    Format("GEXF", (".gexf",), _XML % ((b"gexf",) * 2), xml_graphs.read_gexf, _MARKUP),
    Format("JSON", (".json",), rb'\{\s*"', markup.read_json, _MARKUP),
    Format("GML", (".gml",), rb"((Creator|Version|#).*+\s++)*graph\s*\[", markup.read_gml, _MARKUP),
    Format(
        "a networkx edge list",
        (),
        rb"(#.*+\s++)*(\(.*|[^\n{,;\t]+) \{['}]",
        markup.read_edge_list,
        _MARKUP,
    ),
    Format("Matrix Market", (), rb"(?i)%+\s*MatrixMarket\s", adjacency_text.read_matrix_market),
    Format(
        "Pajek",
        (".paj",),
        rb"(?i)(%.*\n|\s)*\*(vertices|network|partition|vector|permutation|cluster)",
        adjacency_text.read_pajek,
    ),
    Format("METIS", (".graph", ".metis"), None, adjacency_text.read_metis),
    Format("PLY", (".ply",), rb"ply\s+format\s", meshes.read_ply),
    Format("OFF", (".off",), rb"[STCN]*OFF\s+\d+ +\d+ +\d+\s", meshes.read_off),
    Format("OBJ", (".obj",), None, meshes.read_obj),
    *_LISTS.values(),
)
# The usual names of formats that only their content can confirm; otherwise the file is a table.
_EXPECTED = {".mtx": "Matrix Market", ".net": "Pajek"}


@dataclass(frozen=True)
class Reading:
    """A graph, with the choices that were made for the user and could be made otherwise."""

    graph: Graph
    questions: tuple[Question, ...] = ()


def read_graph(path: Source, /, nodes: Source | None = None, **options: Any) -> Graph:
    """The graph in a table, matrix, network or mesh file. Its ``notices`` list what was changed.

    A notice of something that the file does not say is also an `AssumptionWarning`.

    Args:
        path: The file, gzipped or not, or its bytes as a `File`. Its content decides the format.
        nodes: A table with a row for each node, which adds coordinates and attributes.
        options: The fields of `Options`. A file that needs one raises an `InputError` naming it.

    >>> graph = read_graph(File("ties.csv", b"From;To;Weight\\n007;NA;0,5\\nNA;null;2\\n"))
    >>> graph.names.tolist(), graph.degrees.tolist()
    (['007', 'NA', 'null'], [0.5, 2.5, 2.0])
    """
    known = [field.name for field in fields(Options)]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option {unknown[0]!r}. The options are {', '.join(known)}.")
    graph = read(path, nodes, Options(**options)).graph
    warn_of(graph.notices)
    return graph


def read(path: Source, nodes: Source | None, options: Options) -> Reading:
    """`read_graph` without warnings, for callers that show the notices and questions themselves."""
    try:
        graph = _read(file := files.load(path), nodes, options).build(options, title=file.stem)
        return Reading(graph, tuple(each for each in graph.notices if isinstance(each, Question)))
    finally:
        # Arrow would otherwise keep the memory of the cells, several times the size of the graph.
        pa.default_memory_pool().release_unused()


def with_node_table(graph: Graph, nodes: Source, options: Options) -> Graph:
    """``graph`` with the coordinates and attributes in the table ``nodes``, read by ``options``.

    >>> from gcnn_engine import path_graph
    >>> table = File("nodes.csv", b"id,team\\n1,b\\n0,a\\n")
    >>> with_node_table(path_graph(2), table, Options()).attributes["team"].tolist()
    ['a', 'b']
    """
    known = {"names": graph.names, "positions": graph.positions, "geographic": graph.geographic}
    raw = RawGraph(graph.n_nodes, attributes=graph.attributes.reset_index(drop=True), **known)
    join_node_table(raw, _node_table(files.load(nodes), raw, options))
    joined = {name: getattr(raw, name) for name in (*known, "attributes")}
    return replace(graph, notices=(*graph.notices, *raw.notices), **joined)


def _read(file: File, nodes: Source | None, options: Options) -> RawGraph:
    report(f"Reading {file.name}")
    given = options
    if nodes is not None:
        options = _for_one_of_two(file, given)
    form, notices = _identify(file, options)
    if form:
        files.check_bytes(file.name, len(file.data), form.limit)
        with files.parsing(file, form.name):
            raw = form.read(file, options)
    else:
        if is_workbook(file) and options.sheet is None and nodes is None:
            options = _with_sheets(file, options)
        if is_workbook(file) and options.node_sheet and nodes is None:
            nodes = file
        if {options.kind, options.header, options.source} == {None} and b"\0" not in file.start:
            lists.refuse_lists(file, options)
        table = _table(file, options, options.header, options.sheet)
        raw = from_table(table, options, nodes is not None)
    if question := raw.distance_question(options):
        raise Ambiguous(question)
    raw.notices[:0] = notices
    if nodes is not None:
        options = replace(options, encoding=given.encoding)
        options = _for_one_of_two(nodes := files.load(nodes), options)
        join_node_table(raw, _node_table(nodes, raw, options))
    return raw


def _for_one_of_two(file: File, options: Options) -> Options:
    """An encoding that answers the question about one file must not spoil the other."""
    spared = options.encoding != "utf-8" and file.is_text_in("utf-8")
    return replace(options, encoding="utf-8") if spared else options


def _identify(file: File, options: Options) -> tuple[Format | None, list[str]]:
    """The format, by content before name, and a notice if the two disagree. None is a table."""
    refuse_unread(file)
    if options.kind in _LISTS:
        return _LISTS[options.kind], []
    start = file.start
    named = next((form for form in FORMATS if file.suffix in form.suffixes), None)
    found = next((f for f in FORMATS if f.signature and re.match(f.signature, start)), named)
    if options.kind and found in _LISTS.values():
        return None, []
    expected = named.name if named else _EXPECTED.get(file.suffix)
    actual = found.name if found else "a plain table"
    if expected in (None, actual):
        return found, []
    notice = f"{file.name} is named like {expected} but holds {actual}, and was read as that."
    return found, [notice]


def _with_sheets(file: File, options: Options) -> Options:
    """Sheets called Edges and Nodes need no question."""
    names = sheet_names(file)
    edges, nodes = find(names, ("edges", "links")), find(names, ("nodes", "vertices"))
    if edges is None:
        return options
    node_sheet = options.node_sheet or (None if nodes is None else names[nodes])
    return replace(options, sheet=names[edges], node_sheet=node_sheet)


def _table(file: File, options: Options, header: bool | None, sheet: str | None) -> Table:
    return read_table(
        file,
        header=header,
        separator=options.separator,
        decimal=options.decimal,
        sheet=sheet,
        encoding=options.encoding,
    )


def _node_table(file: File, raw: RawGraph, options: Options) -> Table:
    try:
        table = _table(file, options, None, options.node_sheet)
    except Ambiguous as error:
        if error.question.option != "sheet":
            raise
        asked = error.question
        raise Ambiguous(Question(asked.text, "node_sheet", asked.answers)) from None
    # A first row that names a node is no header.
    names = raw.names
    if table.header_doubt and names is not None and names.astype(str).isin(table.columns).any():
        return _table(file, options, False, options.node_sheet)
    return table
