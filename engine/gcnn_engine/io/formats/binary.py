"""Arrays from numpy, scipy, MATLAB or HDF5: the graph among them, and what describes its nodes."""

import io
import math
import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.base.limits import check_size
from gcnn_engine.io import files
from gcnn_engine.io.distances import ask_about_distances
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.hdf5 import hdf5_arrays
from gcnn_engine.io.formats.node_table import describe_nodes, join_node_table
from gcnn_engine.io.formats.table_kinds import ask_kind, from_table, looks_like_adjacency
from gcnn_engine.io.formats.vocabulary import NAME, WEIGHT, find, find_ends, is_distance, plain
from gcnn_engine.io.formats.weights import add_weights
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Assumption, Question
from gcnn_engine.io.raw import RawGraph
from gcnn_engine.io.tables.table import Table

_POSITIONS = ("pos", "positions", "xy", "xyz", "coord", "coords", "coordinates")
_MAX_COLUMNS = 5_000
_MAX_VALUES = 50_000_000
#: Points with up to this many coordinates in all keep them as signals too.
_MAX_KEPT = 1_000_000
_COMPRESSED = 15  # the type of a MAT-file's zlib elements


def read_npy(file: File, options: Options) -> RawGraph:
    with _load(file) as array:
        if array.ndim != 2:
            raise InputError(f"{file.name} must hold a 2-D array, not one of shape {array.shape}.")
    return _from_array(file.name, array, options)


def read_npz(file: File, options: Options) -> RawGraph:
    files.check_archive(file, files.MAX_UNPACKED_BYTES)
    with _load(file) as archive:
        if "format" not in archive or "shape" not in archive:
            return from_arrays(file.name, dict(archive), options)
        check_size(int(max(archive["shape"])))
    return _from_array(file.name, sparse.load_npz(io.BytesIO(file.data)), options)


def read_mat(file: File, options: Options) -> RawGraph:
    return from_arrays(file.name, mat_arrays(file), options, base=1)


def read_hdf5(file: File, options: Options) -> RawGraph:
    return from_arrays(file.name, hdf5_arrays(file), options)


def mat_arrays(file: File) -> dict[str, Any]:
    """The arrays of numbers or text in a MATLAB file, by name."""
    if file.data.startswith(b"MATLAB 7.3") or file.data.startswith(b"\x89HDF", 512):
        return hdf5_arrays(file)
    _check_unpacked(file)
    content = scipy.io.loadmat(io.BytesIO(file.data), simplify_cells=True, spmatrix=False)
    return dict(_fields(content))


def node_columns(raw: RawGraph, arrays: Mapping[str, Any]) -> pd.DataFrame:
    """The columns of each array that has a row for every node."""
    columns: dict[str, Any] = {}
    for key, array in arrays.items():
        if "mask" in _leaf(key) and array.shape[1:] == (raw.n_nodes,):
            array = array.T  # a row for each of several splits
        if array.ndim not in (1, 2) or array.shape[0] != raw.n_nodes:
            continue
        if array.ndim == 1 or array.shape[1] == 1:
            columns[key] = _dense(array).ravel()
        elif _leaf(key) in _POSITIONS and array.shape[1] in (2, 3):
            columns |= dict(zip("xyz", _dense(array).T, strict=False))
        elif array.shape[1] <= _MAX_COLUMNS and math.prod(array.shape) <= _MAX_VALUES:
            columns |= {f"{key} {at}": values for at, values in enumerate(_dense(array).T)}
        else:
            raw.notices.append(f"Left out {key!r}, which has {array.shape[1]:,} values a node.")
    return pd.DataFrame(columns)


def add_node_arrays(raw: RawGraph, arrays: Mapping[str, Any], name: str) -> None:
    """Use each array that has a row for every node as names, positions or attributes."""
    frame = node_columns(raw, arrays)
    leaves = [_leaf(key) for key in frame]
    headed = find(leaves, (*NAME, "nodenames", "ids"))
    texts = [at for at, kind in enumerate(frame.dtypes) if kind.kind in "OU"]
    for at in texts if headed is None else [headed]:
        names = frame.iloc[:, at]
        if names.dtype.kind not in "fb" and names.is_unique and not (names == "").any():
            raw.names = pd.Index(frame.pop(frame.columns[at]).tolist())
            if headed is None:
                raw.notices.append(Assumption(f"Named the nodes after {names.name!r}."))
            break
    describe_nodes(raw, Table.from_frame(frame, name))


@contextmanager
def _load(file: File) -> Iterator[Any]:
    """What numpy finds in the file. It reads an archive's arrays only when they are asked for."""
    try:
        yield np.load(io.BytesIO(file.data), allow_pickle=False)
    except MemoryError:
        raise InputError(f"{file.name} declares an array far larger than itself.") from None
    except ValueError as error:
        if isinstance(error, InputError) or "pickle" not in str(error):
            raise
        raise InputError(
            f"{file.name} holds pickled Python objects, which could run code and are never opened. "
            "Save plain arrays, or a sparse matrix with scipy.sparse.save_npz."
        ) from None


def _leaf(key: str) -> str:
    """An array's own name, without the structs or groups that hold it."""
    return plain(re.split("[./]", key)[-1])


def _dense(array: Any) -> Any:
    return _checked(array).toarray() if sparse.issparse(array) else array


def _checked(matrix: Any) -> Any:
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # scipy's loops trust the indices
    return matrix


def _check_unpacked(file: File) -> None:
    order = "<" if file.data[126:128] == b"IM" else ">"
    at, size = 128, 0
    while file.data.startswith(b"MATLAB") and at + 8 <= len(file.data):
        kind, length = struct.unpack_from(order + "II", file.data, at)
        if kind == _COMPRESSED:
            # What it unpacks to starts with its own length.
            start = zlib.decompressobj().decompress(file.data[at + 8 : at + 4096], 8)
            size += struct.unpack(order + "II", start)[1]
        at += 8 + length
    files.check_bytes(file.name, size, files.MAX_UNPACKED_BYTES, "unpacks to")


def _fields(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """MATLAB's arrays, with structs opened and cell arrays of text as text."""
    for key, value in content.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif sparse.issparse(value) or (
            isinstance(value, np.ndarray) and value.dtype.kind in "biufc"
        ):
            yield prefix + key, value
        elif isinstance(value, np.ndarray) and value.ndim == 1:
            cells = [cell if np.size(cell) else "" for cell in value.tolist()]
            if all(isinstance(cell, str) for cell in cells):
                yield prefix + key, np.array([cell.strip() for cell in cells], dtype=object)
            elif len(cells) <= _MAX_COLUMNS:
                yield from _fields({f"{key} {at}": cell for at, cell in enumerate(cells)}, prefix)


def from_arrays(name: str, arrays: dict[str, Any], options: Options, base: int = 0) -> RawGraph:
    tables = {key: array for key, array in arrays.items() if array.ndim == 2}
    square = [key for key, array in tables.items() if array.shape[0] == array.shape[1]]
    keys = list(arrays)
    ends = find_ends(_leaf(key).removesuffix("inds") for key in keys)
    listed = [key for key in tables if _leaf(key) in ("edgeindex", "edges")]
    key = options.variable
    if key is not None:
        check_choice("variable", key, tables)
    elif ends and not square:
        raw = _from_ends(name, arrays, [arrays.pop(keys[end]) for end in ends], base, options)
    else:
        candidates = listed or square or list(tables)
        if not candidates:
            found = ", ".join(f"{key} {array.shape}" for key, array in arrays.items()) or "none"
            raise InputError(f"{name} holds no matrix. Its arrays are: {found[:300]}.")
        if len(candidates) > 1:
            text = f"{name} holds {len(candidates):,} matrices. Which is the graph?"
            raise Ambiguous(Question(text, "variable", {key: key for key in candidates[:12]}))
        key = candidates[0]
    frames = {key: arrays.pop(key) for key in tables if isinstance(tables[key], pd.DataFrame)}
    if key in frames:
        nodes = [frames[other] for other in frames if _leaf(other) == "nodes" and other != key]
        raw = from_table(Table.from_frame(frames[key], f"{key} in {name}"), options, bool(nodes))
        if nodes:
            join_node_table(raw, Table.from_frame(nodes[0], f"the nodes of {name}"))
        return raw
    if key in listed and 2 in tables[key].shape:
        pairs = arrays.pop(key)
        raw = _from_ends(name, arrays, list(pairs if len(pairs) == 2 else pairs.T), base, options)
    elif key is not None:
        array = arrays.pop(key)
        raw = _from_array(f"{key} in {name}", array, options)
        told = options.distances is not None or options.weight is False
        if is_distance(key) and raw.weights is not None and not told:
            raise Ambiguous(ask_about_distances(f"In {name}, {key!r} is named like a distance."))
        if raw.points is not None and raw.points.shape[1] > 3:
            notice = f"{name} was read as points: each row of {key!r} is one, with its "
            raw.notices = [Assumption(f"{notice}{array.shape[1]:,} values as coordinates.")]
            if array.size <= _MAX_KEPT:
                arrays = {key: array} | arrays
    if raw.declares_nodes:
        others = {key: array for key, array in arrays.items() if key not in square}
        add_node_arrays(raw, others, name)
    return raw


def _from_ends(
    name: str, arrays: dict[str, Any], ends: list[Any], base: int, options: Options
) -> RawGraph:
    """From two arrays of node numbers. Arrays that describe the nodes tell how many there are."""
    pairs = np.stack(ends)
    if pairs.dtype.kind not in "iuf" or (pairs % 1).any() or pairs.min() < 0:
        raise InputError("The ends of the edges must be node numbers, whole and not negative.")
    pairs = pairs.astype(np.int64) - min(base, int(pairs.min()))
    lengths = {array.shape[0] for array in arrays.values() if array.ndim} - {pairs.shape[1]}
    needed = int(pairs.max()) + 1
    n = min((length for length in lengths if length >= needed), default=needed)
    raw = RawGraph(n, pairs[0], pairs[1])
    # With as many edges as nodes, only its name can show that an array describes the edges.
    keys = [key for key, each in arrays.items() if each.shape[:1] == (each.size,) == ends[0].shape]
    if n == len(ends[0]):
        keys = [key for key in keys if _leaf(key) in (*WEIGHT, "edgeattr") or is_distance(key)]
    columns = pd.DataFrame({re.split("[./]", key)[-1]: arrays.pop(key).ravel() for key in keys})
    add_weights(raw, Table.from_frame(columns, name), options)
    return raw


def _from_array(name: str, array: Any, options: Options) -> RawGraph:
    if sparse.issparse(array):
        return RawGraph.from_matrix(_checked(array))
    rows, columns = array.shape
    kind = options.kind
    if kind is None and rows == columns and array.dtype.kind in "biuf":
        if not looks_like_adjacency(array):
            raise Ambiguous(ask_kind(f"{name} could be", ["matrix", "points"]))
        kind = "matrix"
    if kind == "matrix":
        return RawGraph.from_matrix(array)
    if kind == "points" and not options.coordinates:
        return RawGraph(rows, points=array)
    if kind is None and columns > 4 and rows > 2:
        notice = Assumption(f"Read {name} as a table of points.")
        return RawGraph(rows, points=array, notices=[notice])
    # PyTorch Geometric keeps an edge a column.
    table = Table.from_frame(pd.DataFrame(array.T if rows == 2 else array), name)
    return from_table(table, options)
