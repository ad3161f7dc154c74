"""Meshes as graphs: the vertices are the nodes, and the sides of the faces are the edges.

They are parsed here because mesh libraries change the graph. trimesh cuts the polygons of OBJ and
OFF into triangles, drops unused vertices, and refuses binary PLY that mixes triangles and quads.
"""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.limits import check_size
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.adjacency_text import Lines
from gcnn_engine.io.options import Options
from gcnn_engine.io.raw import RawGraph

#: The names of PLY's types that numpy lacks or takes for other sizes.
_PLY_TYPES = {"char": "i1", "uchar": "u1", "int": "i4", "uint": "u4", "float": "f4"}


def read_obj(file: File, options: Options) -> RawGraph:
    points: list[list[str]] = []
    faces: list[list[int]] = []
    text = file.text(options.encoding).replace("\\\n", " ")
    for kind, rest in re.findall(r"(?m)^[ \t]*([vfl])[ \t]+([^#\n]*)", text):
        if kind == "v":
            points.append(rest.split()[:3])
            continue
        # A corner is vertex/texture/normal, and a negative one counts back from the last vertex.
        given = (int(word.partition("/")[0]) for word in rest.split())
        face = [corner + len(points) if corner < 0 else corner - 1 for corner in given]
        faces += [face] if kind == "f" else [face[at : at + 2] for at in range(len(face) - 1)]
    corners = np.array([corner for face in faces for corner in face])
    raw = _from_faces(file, np.array(points, float), corners, np.array(list(map(len, faces))))
    raw.names = pd.RangeIndex(1, raw.n_nodes + 1)
    return raw


def read_ply(file: File, options: Options) -> RawGraph:
    if not (end := re.search(rb"end_header[ \t]*(\r\n?|\n)", file.data)):
        raise InputError(f"The header of {file.name} never ends: end_header is missing.")
    header, body = file.data[: end.start()].decode("latin-1"), memoryview(file.data)[end.end() :]
    layout = re.findall(r"format\s+(\w+)", header)[0]
    if layout == "ascii":  # as floats, the same reading serves text too
        body = np.fromstring(bytes(body), sep=" ").view("u1").data

    def dtype(word: str) -> np.dtype[Any]:
        given = np.dtype(_PLY_TYPES.get(word, word)).newbyteorder(">" if "big" in layout else "<")
        return np.dtype(float) if layout == "ascii" else given

    elements = {}
    for element in re.split(r"[\r\n]\s*element\s", header)[1:]:
        name, count = element.split()[:2]
        check_size(int(count) if name == "vertex" else 0)
        lines = map(str.split, re.findall(r"[\r\n]\s*property\s+(?:list\s)?([^\r\n]*)", element))
        types = {words[-1]: list(map(dtype, words[:-1])) for words in lines}
        elements[name], body = _ply_element(file, body, int(count), types)
    vertex, face, edge = (elements.get(name, {}) for name in ("vertex", "face", "edge"))
    if not {"x", "y"} <= set(vertex):
        raise InputError(f"{file.name} has no vertices with x and y.")
    key = next((key for key in face if key.startswith("vertex_ind")), "").removesuffix(" length")
    corners, sizes = face.get(key, np.empty(0)), face.get(f"{key} length", np.empty(0))
    if "vertex1" in edge:
        corners = np.append(corners, np.column_stack([edge["vertex1"], edge["vertex2"]]))
        sizes = np.append(sizes, np.full(len(edge["vertex1"]), 2))
    points = np.column_stack([vertex.pop(axis) for axis in "xyz" if axis in vertex])
    raw = _from_faces(file, points, corners, sizes)
    scalars = [key for key in vertex if " " not in key and f"{key} length" not in vertex]
    raw.attributes = pd.DataFrame({key: vertex[key] for key in scalars})
    return raw


def _ply_element(
    file: File, body: memoryview, count: int, types: dict[str, list[np.dtype[Any]]]
) -> tuple[dict[str, Floats], memoryview]:
    """Each property's values over ``count`` rows, and the rest of the ``body``.

    A list has two types, of its length and of its items, and gives "NAME length" too. Successive
    rows whose lists have the same lengths are read at once.
    """
    parts, run = defaultdict(list), count
    cut_short = InputError(f"{file.name} is cut short: its header declares more than it holds.")
    while count > 0 and types:
        fields: list[Any] = []
        for name, (first, *item) in types.items():
            if not item:
                fields.append((name, first))
                continue
            if (offset := np.dtype(fields).itemsize) + first.itemsize > len(body):
                raise cut_short
            length = int(np.frombuffer(body, first, 1, offset)[0])
            fields += [(f"{name} length", first), (name, item[0], (length,))]
        row = np.dtype(fields)
        rows = np.frombuffer(body, row, min(count, 2 * run, len(body) // row.itemsize))
        if not len(rows):
            raise cut_short
        for name in (name for name, *_ in fields if name.endswith(" length")):
            rows = rows[: np.argmax(rows[name] != rows[name][0]) or None]
        for name, *_ in fields:
            parts[name].append(rows[name].ravel())
        run, count, body = len(rows), count - len(rows), body[rows.nbytes :]
    return {name: np.concatenate(values, dtype=float) for name, values in parts.items()}, body


def read_off(file: File, options: Options) -> RawGraph:
    text = re.sub(r"#.*", "", file.text(options.encoding))
    lines = Lines(file.name, re.sub(r"[A-Z]*OFF", "", text, count=1))
    used = np.flatnonzero(lines.lengths)
    n, n_faces = (int(count) for count in lines.numbers(np.arange(2)))
    check_size(n, n_faces)
    if len(used) < 1 + n + n_faces:
        raise InputError(
            f"{file.name} declares {n:,} vertices and {n_faces:,} faces, "
            f"but has only {len(used) - 1:,} lines for them."
        )
    vertices, faces = used[1 : 1 + n], used[1 + n : 1 + n + n_faces]
    lines.refuse_lines(vertices[lines.lengths[vertices] < 3], "needs three coordinates")
    points = lines.numbers((lines.starts[vertices, None] + np.arange(3)).ravel()).reshape(n, 3)
    sizes = lines.numbers(lines.starts[faces]).astype(np.int64)
    lines.refuse_lines(faces[sizes >= lines.lengths[faces]], "has fewer corners than it says")
    counts = np.zeros(len(lines.lengths))
    counts[faces] = sizes
    listed = np.flatnonzero((lines.place > 0) & (lines.place <= counts[lines.line]))
    return _from_faces(file, points, lines.nodes(listed, n, base=0), sizes)


def _from_faces(file: File, points: Floats, corners: Any, sizes: Any) -> RawGraph:
    """``corners`` lists the faces in turn, which have ``sizes``. With none, these are points."""
    n = len(points)
    if not n:
        raise InputError(f"{file.name} has no vertices.")
    flat = points.shape[1] == 3 and not np.ptp(points[:, 2])
    positions = points[:, :2] if flat else points
    if not len(corners):
        return RawGraph(n, points=positions)
    if not ((corners >= 0) & (corners < n)).all():
        raise InputError(
            f"A face in {file.name} has a corner that is not one of its {n:,} vertices."
        )
    here, sizes = corners.astype(np.int64), sizes[sizes > 0].astype(np.int64)
    there, ends = np.roll(here, -1), np.cumsum(sizes)
    there[ends - 1] = here[ends - sizes]
    # Faces share their sides, so these repeats get no notice.
    sides = pd.unique(np.minimum(here, there) * n + np.maximum(here, there))
    return RawGraph(n, sides // n, sides % n, undirected=True, positions=positions)
