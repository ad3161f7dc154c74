"""Text formats that number their nodes from 1: Matrix Market, Pajek and METIS.

networkx has a Pajek reader, but it merges nodes that share a label and takes the edges after an
``*Arcs`` section for arcs. METIS has no light reader. Both are therefore parsed here.
"""

import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.io

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.limits import check_size
from gcnn_engine.io.files import File
from gcnn_engine.io.names import as_names
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Assumption
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.numbers import is_number

_PAJEK_OBJECTS = ("network", "partition", "vector", "permutation", "cluster", "hierarchy")
_VERTEX = re.compile(r'\s*(\d+)(?:\s+(?:"([^"]*)"|(\S+)))?(.*)')


class Lines:
    """Lines of numbers, of any lengths, as one flat array."""

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.name, self.first_line = name, first_line
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        split = pc.utf8_split_whitespace(lines)
        given = pc.not_equal(split.flatten(), "")
        self.words = split.flatten().filter(given)
        #: The line of each number, counted from 0.
        self.line: Ints = np.asarray(pc.list_parent_indices(split).filter(given))
        self.lengths = np.bincount(self.line, minlength=len(lines))
        self.starts = np.cumsum(self.lengths) - self.lengths
        #: The place of each number in its line.
        self.place: Ints = np.arange(len(self.line)) - self.starts[self.line]

    def numbers(self, chosen: Ints) -> Floats:
        words = self.words.take(chosen)
        try:
            return np.asarray(pc.cast(words, pa.float64()))
        except pa.ArrowInvalid:
            values = pd.to_numeric(words.to_pandas(), errors="coerce")
            raise self.fault(int(chosen[values.isna().argmax()]), "a number") from None

    def nodes(self, chosen: Ints, n_nodes: int, base: int = 1) -> Ints:
        """The chosen numbers as positions of nodes, which the file counts from ``base``."""
        values = self.numbers(chosen) - base
        if (bad := ~((values >= 0) & (values < n_nodes) & (values == np.floor(values)))).any():
            expected = f"a node from {base} to {n_nodes - 1 + base:,}"
            raise self.fault(int(chosen[bad.argmax()]), expected)
        return values.astype(np.int32)

    def fault(self, at: int, expected: str) -> InputError:
        return InputError(
            f"In {self.name}, line {self.first_line + self.line[at]}, column {self.place[at] + 1} "
            f"holds {self.words[at].as_py()[:60]!r} where {expected} is expected."
        )

    def refuse_lines(self, bad: Ints, cause: str) -> None:
        if len(bad):
            raise InputError(f"In {self.name}, line {self.first_line + bad[0]} {cause}.")


def read_matrix_market(file: File, options: Options) -> RawGraph:
    text, notices = file.text(options.encoding).lstrip(), []
    head = re.match(r"(?:%.*\n|[ \t]*\n)*", text[: 2**20] + "\n")
    assert head  # the pattern matches the empty string
    banner, *comments = head[0].splitlines()
    body = text[head.end() :].rstrip()
    if not banner.startswith("%%MatrixMarket"):
        notices.append(
            f"{file.name} is not valid Matrix Market: its banner must start with %%MatrixMarket. "
            "Read it as if it did."
        )
    size = re.fullmatch(r"%+\s*(\d+\s+\d+\s+(\d+))\s*", "".join(comments[-1:]))
    if size and int(size[2]) == len(re.findall(r"^[ \t]*\S", body, re.MULTILINE)):
        notices.append(f"The size line of {file.name} is commented out. Read it all the same.")
        body = f"{size[1]}\n{body}"
        comments.pop()
    # scipy reads a number as far as it can, and drops the rest: 1.0D+02 and 1,5 would both be 1.
    data = body.encode()
    if not re.fullmatch(rb"(?:[eE][-+]?)*+", data.translate(None, b"0123456789. \t\n")):
        body = re.sub(r"(?<=[\d.])(?:[dD]|(?=[-+]\d))", "e", re.sub(r"(?m)^%.*", "", body))
        cells = Lines(file.name, body, len(comments) + 2)
        cells.numbers(np.arange(len(cells.line)))
        data = body.encode()
    kind = banner.split(maxsplit=1)[1].lower().replace("integer", "real")
    data = b"\n".join([f"%%MatrixMarket {kind}".encode(), *[b"%"] * len(comments), data, b""])
    rows, columns, entries, layout, _, symmetry = scipy.io.mminfo(io.BytesIO(data))
    check_size(max(rows, columns), entries // 2 if layout == "coordinate" else 0)
    if entries > 2 * len(data):
        raise InputError(f"{file.name} declares {entries:,} entries, but is too short for them.")
    matrix = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
    raw = RawGraph.from_matrix(matrix, names=pd.RangeIndex(1, rows + 1), notices=notices)
    raw.undirected = symmetry == "symmetric"
    if "pattern" in banner.lower():
        raw.weights = None
    return raw


def read_metis(file: File, options: Options) -> RawGraph:
    """Line i lists the neighbours of node i, after its own weights and each with its weight."""
    # A comment becomes a lone mark, so that lines keep their numbers and it is no isolated node.
    text = re.sub(r"(?m)^%.*", "%", file.text(options.encoding))
    lines = Lines(file.name, text)
    marks = lines.line[np.asarray(pc.equal(lines.words, "%"))]
    real = np.setdiff1d(np.arange(len(lines.lengths)), marks, assume_unique=True)
    real = real[np.argmax(lines.lengths[real] > 0) :]
    header = [int(value) for value in lines.numbers(np.flatnonzero(lines.line == real[0]))]
    n, n_edges, flags, n_own = [*header, *[0, 1][len(header) - 2 :]]
    check_size(n, n_edges)
    # The last line end may be missing, and with it the empty line of an isolated last node.
    if len(real) < n or lines.lengths[real[n + 1 :]].any():
        found = np.flatnonzero(lines.lengths[real])[-1]
        raise InputError(f"{file.name} declares {counted(n, 'node')} but has lines for {found:,}.")
    real = real[1 : n + 1]
    sized, weighted, step = flags // 100, flags // 10 % 10, 1 + flags % 10
    own = sized + (n_own if weighted else 0)
    spare = lines.lengths[real] - own
    lines.refuse_lines(real[(spare < 0) | (spare % step > 0)], "lacks a weight")
    node = np.full(len(lines.lengths), -1, dtype=np.int32)
    node[real] = np.arange(len(real))
    listed = (node[lines.line] >= 0) & (lines.place >= own) & ((lines.place - own) % step == 0)
    chosen = np.flatnonzero(listed)
    if len(chosen) != 2 * n_edges:
        raise InputError(
            f"{file.name} declares {counted(n_edges, 'edge')}, which takes {2 * n_edges:,} "
            f"neighbours, but lists {len(chosen):,}."
        )
    raw = RawGraph(n, node[lines.line[chosen]], lines.nodes(chosen, n), undirected=True)
    raw.names = pd.RangeIndex(1, n + 1)
    raw.weights = lines.numbers(chosen + 1) if step == 2 else None
    titles = (["size"] if sized else []) + [f"weight {at + 1}" for at in range(own - sized)]
    columns = {title: lines.numbers(lines.starts[real] + at) for at, title in enumerate(titles)}
    raw.attributes = pd.DataFrame(columns)
    return raw


def read_pajek(file: File, options: Options) -> RawGraph:
    text = re.sub(r"(?m)^%.*", "", file.text(options.encoding))
    before, *parts = re.split(r"(?m)^[ \t]*\*(\w+)(.*)", text)
    line, raw, owner = before.count("\n") + 1, None, "network"
    blocks: list[tuple[Ints, Ints, Floats, Ints]] = []
    for word, rest, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        section = word.lower()
        if section in _PAJEK_OBJECTS and not (blocks and section == "network"):
            owner = section
        elif owner != "network":
            pass  # a partition or a vector has a *Vertices of its own
        elif section == "vertices" and raw is None:
            raw = _pajek_vertices(file.name, int(rest.split()[0]), body, line)
        elif raw and section in ("arcs", "edges", "arcslist", "edgeslist", "matrix"):
            lines = Lines(file.name, body, line)
            sources, targets, weights = _pajek_links(lines, section, raw.n_nodes)
            both_ways = np.full(len(sources), section.startswith("edges"))
            blocks.append((sources, targets, weights, both_ways))
        elif raw:
            notice = f"Read {file.name} only as far as *{word}, in line {line}."
            raw.notices.append(Assumption(notice))
            break
        line += body.count("\n")
    if raw is None or not blocks:
        raise InputError(f"{file.name} has no Pajek network: *Vertices, then *Edges or *Arcs.")
    raw.sources, raw.targets, weights, both = map(np.concatenate, zip(*blocks, strict=True))
    raw.weights = None if (weights == 1).all() else weights
    raw.make_undirected(both)
    return raw


def _pajek_vertices(name: str, n: int, body: str, first_line: int) -> RawGraph:
    raw = RawGraph(n, names=pd.RangeIndex(1, n + 1))
    labels: dict[int, str] = {}
    places: dict[int, list[float]] = {}
    for number, line in enumerate(body.split("\n"), first_line):
        if not line.strip():
            continue
        if not (found := _VERTEX.fullmatch(line)) or not 1 <= int(found[1]) <= n:
            raise InputError(f"In {name}, line {number} must start with a node from 1 to {n:,}.")
        node, words = int(found[1]) - 1, found[4].split()[:3]
        labels[node] = (found[2] or found[3] or found[1]).strip()
        if len(words) > 1 and all(map(is_number, words[:2])):
            depth = words[2] if len(words) > 2 and is_number(words[2]) else "0"
            places[node] = [float(word) for word in (*words[:2], depth)]
    if len(set(labels.values())) == n:
        raw.names = as_names(pa.chunked_array([[labels[node] for node in range(n)]]))
    elif labels:
        raw.attributes = pd.DataFrame({"label": labels}, index=pd.RangeIndex(n))
    if len(places) == n > 0:
        x, y, z = np.array([places[node] for node in range(n)]).T
        raw.positions = np.column_stack([x, y, z] if np.ptp(z) else [x, y])
        raw.flip_y()
    return raw


def _pajek_links(lines: Lines, section: str, n: int) -> tuple[Ints, Ints, Floats]:
    if section == "matrix":
        if len(lines.line) not in (0, n * n):
            raise InputError(f"The *Matrix of {lines.name} must hold {n:,} × {n:,} numbers.")
        values = lines.numbers(np.arange(len(lines.line)))
        cells = np.flatnonzero(values)
        return cells // n, cells % n, values[cells]
    if section.endswith("list"):
        chosen = np.flatnonzero(lines.place > 0)
    else:
        lines.refuse_lines(np.flatnonzero(lines.lengths == 1), "has one end of an edge only")
        chosen = np.flatnonzero(lines.place == 1)
    weights = np.ones(len(chosen))
    if not section.endswith("list"):
        # Without a weight, a drawing instruction such as "c Red" may come third.
        third = np.flatnonzero(lines.lengths[lines.line[chosen]] > 2)
        drawn = pc.match_substring_regex(lines.words.take(chosen[third] + 1), "^[a-z][a-z0-9]?$")
        third = third[~np.asarray(drawn)]
        weights[third] = lines.numbers(chosen[third] + 1)
    return lines.nodes(lines.starts[lines.line[chosen]], n), lines.nodes(chosen, n), weights
