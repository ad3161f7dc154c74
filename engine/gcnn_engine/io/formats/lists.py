"""Text with a node and its neighbours on each line: adjacency lists, and Cytoscape's SIF."""

import re
from dataclasses import replace

import pandas as pd

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.table_kinds import ask_kind
from gcnn_engine.io.names import number_ends
from gcnn_engine.io.options import Options, TableKind
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.numbers import is_word
from gcnn_engine.io.tables.shape import SPACES, Row, extent, find_separator, quote_tuples, split
from gcnn_engine.io.tables.table import Table


def read_adjacency_list(file: File, options: Options) -> RawGraph:
    """Each line holds a node, perhaps with a colon, and then its neighbours."""
    return _from_rows(file, _rows(file.text(options.encoding), options))


def read_sif(file: File, options: Options) -> RawGraph:
    """Each line holds a node, or a node, a relation and the nodes that it has that relation to."""
    text = file.text(options.encoding)
    rows = _rows(text, options, "\t" if "\t" in text else SPACES)
    if odd := next((row for row in rows if len(row) == 2), None):
        raise InputError(
            f"In {file.name}, the line {' '.join(odd)[:60]!r} has two words, whereas SIF has a "
            "source, a relation and a target.",
            Remedy("read it as an edge list", "kind", "edges"),
        )
    return _from_rows(file, [[row[0], *row[2:]] for row in rows])


def refuse_lists(file: File, options: Options) -> None:
    """Ask about text that is about to be read as a table, if it could be one of these lists."""
    lines = file.data[: 2**15].decode(errors="replace").splitlines()[:201]
    rows = _rows("\n".join(lines[:-1] if len(file.data) > 2**15 else lines), options)
    cells = [cell for row in rows for cell in row[1:]]
    if len(rows) > 2 and all(cell and not re.match(r"-?\d*[.,]\d", cell) for cell in cells):
        kind: TableKind = "sif" if _could_be_sif(rows) else "adjlist"
        if kind == "sif" or _could_be_adjacency(rows):
            raise Ambiguous(ask_kind(f"{file.name} could be", [kind, "edges"]))


def _widths(rows: list[Row]) -> set[int]:
    """The lengths of the rows, but for the first, which may be titles."""
    return {len(row) for row in rows[len(rows) // 4 :]}


def _could_be_sif(rows: list[Row]) -> bool:
    """With three words on every line it is read rightly as a table."""
    relations, widths = {row[1] for row in rows if row[1:]}, _widths(rows)
    nodes = {cell for row in rows for cell in (row[0], *row[2:])}
    few = 2 * len(relations) <= len(rows) and all(map(is_word, relations))
    return few and len(widths) > 1 and 2 not in widths and not relations & nodes


def _could_be_adjacency(rows: list[Row]) -> bool:
    heads, cells = {row[0] for row in rows}, [cell for row in rows for cell in row[1:]]
    repeats = any(len(set(row[1:])) < len(row[1:]) for row in rows)
    if "" in heads or len(heads) < len(rows) or repeats:
        return False
    known, widths = sum(cell in heads for cell in cells), _widths(rows)
    if len(widths) > 1:
        return len(widths) > 2 or known > 0.8 * len(cells) or not any(map(is_word, cells))
    # If all lines are as long, the last column must hold nodes, and not a few weights.
    varied = 2 * len({row[-1] for row in rows}) > len(rows) > 5
    return varied and min(widths) > 2 and known == len(cells)


def _rows(text: str, options: Options, separator: str | None = None) -> list[Row]:
    text = re.sub(r"(?m)^[#%].*", "", quote_tuples(text))
    text = re.sub(r"(?m)^([^\s:]+):(?=\s|$)", r"\1," if "," in text else r"\1", text)
    lines = [line for line in text.split("\n") if line.strip()]
    # Lines differ in length, and the last ones often hold one node, so the longest tell.
    separator = options.separator or separator or find_separator(sorted(lines, key=len)[-20:])
    return [row[: extent(row)] for row in split(lines, separator) if any(row)]


def _from_rows(file: File, rows: list[Row]) -> RawGraph:
    if not rows:
        raise InputError(f"{file.name} has no rows of data.")
    rows = [list(filter(None, row)) for row in rows]
    # Pairing each line's node with itself gives it a number even if it has no edge.
    pairs = pd.DataFrame([(row[0], other) for row in rows for other in row])
    sources, targets, names = number_ends(replace(Table.from_frame(pairs), typed=False), 0, 1)
    edges = [at > 0 for row in rows for at in range(len(row))]
    return RawGraph(len(names), sources[edges], targets[edges], names=names, declares_nodes=False)
