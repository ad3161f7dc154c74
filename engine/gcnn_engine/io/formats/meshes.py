"""Meshes as graphs: the vertices are the nodes, and the sides of the faces are the edges."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.limits import check_size
from gcnn_engine.io.draft import Draft
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.adjacency_text import Lines
from gcnn_engine.io.options import Options

# meshio reads uchar as signed, and knows only one spelling of the rest.
_PLY_WORDS = {"uchar": "uint8", "char": "int8", "ushort": "uint16", "float64": "double"}
_PLY_WORDS["vertex_index"] = "vertex_indices"


def read_obj(file: File, options: Options) -> Draft:
    import meshio

    # meshio wants as many normals as vertices, and knows neither polylines nor indices that count
    # back from the last vertex. So it is shown only vertices and faces, numbered forwards.
    kept, seen = [], 0
    for kind, rest in re.findall(r"(?m)^[ \t]*([vfl])[ \t]+([^#\n]*)", file.text(options.encoding)):
        if kind == "v":
            seen += 1
            kept.append("v " + " ".join(rest.split()[:3]))
        elif kind == "f" and "-" not in rest:
            kept.append("f " + rest)
        else:
            corners = [int(word.split("/")[0]) for word in rest.split()]
            names = [str(corner + seen + 1 if corner < 0 else corner) for corner in corners]
            faces = [names] if kind == "f" else zip(names, names[1:], strict=False)  # noqa: RUF007
            kept += ["f " + " ".join(face) for face in faces]
    draft = _from_meshio(file, meshio.obj.read(io.StringIO("\n".join(kept))))
    draft.names = pd.RangeIndex(1, draft.n_nodes + 1)
    return draft


def read_ply(file: File, options: Options) -> Draft:
    import meshio

    head, end, body = file.data.partition(b"end_header")
    if not end:
        raise InputError(f"The header of {file.name} never ends: end_header is missing.")
    header = re.sub(r"\w+", lambda word: _PLY_WORDS.get(word[0], word[0]), head.decode("latin-1"))
    counts = [int(count) for count in re.findall(r"element \w+ (\d+)", header)]
    check_size(counts[0])
    if sum(counts) > len(body):
        raise InputError(f"{file.name} declares more vertices and faces than it can hold.")
    if "format ascii" in header:
        body = b"\n" + re.sub(rb"\s*\n", b"\n", body.replace(b"\r", b"\n")).lstrip()
    header = "".join(" ".join(line.split()) + "\n" for line in header.splitlines())
    mesh = meshio.ply.read(io.BytesIO(header.encode() + end + body))
    if len(mesh.points) != counts[0]:
        raise InputError(f"{file.name} declares {counts[0]:,} vertices but is cut short.")
    draft = _from_meshio(file, mesh)
    columns = {name: values.astype(float) for name, values in mesh.point_data.items()}
    draft.attributes = pd.DataFrame(columns)
    return draft


def read_off(file: File, options: Options) -> Draft:
    """Parsed here because meshio reads only triangles from OFF, and only from a file on disk."""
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
    blocks = []
    for size in np.unique(sizes[sizes > 1]):
        places = lines.starts[faces[sizes == size], None] + 1 + np.arange(size)
        blocks.append(lines.nodes(places.ravel(), n, base=0).reshape(-1, size))
    return _from_faces(file, points, blocks)


def _from_meshio(file: File, mesh: Any) -> Draft:
    return _from_faces(file, mesh.points, [block.data for block in mesh.cells])


def _from_faces(file: File, points: Floats, blocks: list[Ints]) -> Draft:
    """``blocks`` hold a row of corners for each face. With no face, the vertices are points."""
    n = len(points)
    if not n:
        raise InputError(f"{file.name} has no vertices.")
    flat = points.shape[1] == 3 and not np.ptp(points[:, 2])
    positions = np.asarray(points[:, :2] if flat else points, dtype=np.float64)
    if not blocks:
        return Draft(n, points=positions)
    here = np.concatenate([block.ravel() for block in blocks]).astype(np.int64)
    there = np.concatenate([np.roll(block, 1, axis=1).ravel() for block in blocks]).astype(np.int64)
    if here.min() < 0 or here.max() >= n:
        raise InputError(
            f"A face in {file.name} has a corner that is not one of its {n:,} vertices."
        )
    # That two faces share a side is the nature of a mesh, and no repeat to report.
    sides = pd.unique(np.minimum(here, there) * n + np.maximum(here, there))
    return Draft(n, sides // n, sides % n, undirected=True, positions=positions)
