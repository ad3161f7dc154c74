"""Samples from the named arrays of numpy or MATLAB."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io import files
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.binary import mat_arrays
from gcnn_engine.io.formats.vocabulary import find, plain
from gcnn_engine.io.samples.frames import Samples, from_memory
from gcnn_engine.io.samples.given import SPLIT
from gcnn_engine.io.samples.matching import MANY_GRAPHS, listed
from gcnn_engine.io.samples.roles import Choices
from gcnn_engine.io.samples.table import GRAPH_IDS, TARGETS, from_table
from gcnn_engine.io.tables.table import Table

_SIGNALS = ("x", "signals", "samples", "data", "features", "inputs", "images")
_NAMES = ("names", "nodes", "nodenames", "columns", "featurenames")
_GRAPHS = ("a", "w", "adj", "adjs", "adjacency", "graph", "graphs")


def from_matlab(
    file: File, graph: Graph | None, targets: list[str], chosen: Choices, numeric: bool | None
) -> Samples:
    """Arrays named as in an .npz, or one matrix of readings beside the names of its nodes."""
    with files.parsing(file, "a MATLAB file"):
        arrays = mat_arrays(file)
    lists = {key: array for key, array in arrays.items() if array.ndim == 1}
    matrices = [key for key, array in arrays.items() if array.ndim > 1]
    given = find(lists, _NAMES)
    texts = [key for key, array in lists.items() if array.dtype == object]
    texts = [key for key in texts if len(set(lists[key])) == len(lists[key])]
    naming = texts[:1] if given is None else [list(lists)[given]]
    labelled = find(arrays, [*map(plain, targets), *TARGETS]) is not None
    if len(matrices) != 1 or not naming or (labelled and find(matrices, _SIGNALS) is not None):
        return from_arrays(file, arrays, graph, targets, chosen)
    readings, names = arrays[matrices[0]], lists.pop(naming[0])
    if readings.ndim != 2 or readings.shape.count(len(names)) != 1 or sparse.issparse(readings):
        raise InputError(
            f"Cannot tell which side of {matrices[0]!r} in {file.name} has the nodes. Save the "
            "signals as X, of shape (samples, nodes), and the targets as y."
        )
    nodes_in_rows = len(readings) == len(names)
    frame = pd.DataFrame(readings.T if nodes_in_rows else readings, columns=names)
    notices = [
        f"Each {'row' if nodes_in_rows else 'column'} of {matrices[0]!r} is a node, named after "
        f"{naming[0]!r}."
    ]
    wanted, about = [*map(plain, targets), *TARGETS], []
    for key, values in lists.items():
        if len(values) == len(frame):
            frame[key] = values
            about += [key] if find([key], wanted) is None else []
    table = Table.from_frame(frame, file.name)
    found = from_table(table, graph, targets, chosen, numeric, about)
    return replace(found, notices=notices + found.notices)


def from_arrays(
    file: File, arrays: dict[str, Any], graph: Graph | None, targets: list[str], chosen: Choices
) -> Samples:
    keys = list(arrays)

    def pick(words: Sequence[str], tails: Sequence[str] = ("",)) -> Any:
        spellings = [form for w in words for tail in tails for form in (w + tail, tail + w)]
        at = find(keys, spellings)
        return None if at is None else arrays[keys[at]]

    edges, matrix = pick(["edgeindex"]), pick(_GRAPHS)
    many = edges is not None and (edges.ndim == 3 or pick(GRAPH_IDS) is not None)
    if many or (matrix is not None and matrix.ndim == 3):
        raise InputError(f"{file.name} holds many graphs. {MANY_GRAPHS}")
    words = [plain(name) for name in targets[:1]] or TARGETS
    x, y, split = pick(_SIGNALS), pick(words), None
    if x is None:
        tails = {"train": ["train"], "validation": ["validation", "valid", "val"], "test": ["test"]}
        parts = {name: (pick(_SIGNALS, tail), pick(words, tail)) for name, tail in tails.items()}
        parts = {name: part for name, part in parts.items() if part[0] is not None}
        if "train" in parts and all(part[1] is not None for part in parts.values()):
            with files.parsing(file, "training and test arrays"):
                x, y = (np.concatenate(side) for side in zip(*parts.values(), strict=True))
                split = np.repeat(list(parts), [len(part[0]) for part in parts.values()])
            split = split if len(parts) > 1 else None
    if x is None and keys == ["arr_0", "arr_1"]:
        x, y = arrays.values()
    if x is None or y is None:
        raise InputError(
            f"{file.name} must hold the signals as X, of shape (samples, nodes), and the targets "
            f"as {targets[0] if targets else 'y'}. It has {listed(keys) or 'nothing'}."
        )
    names, notices = pick(_NAMES), []
    if names is not None:
        if x.ndim < 2 or names.shape != x.shape[1:2]:
            raise InputError(
                f"{file.name} has {names.size:,} names for signals of shape {x.shape}."
            )
        names = (names.astype(str) if names.dtype.kind == "S" else names).tolist()
    if graph is None and matrix is not None:
        graph, names = as_graph(matrix, names=names), None
        notices += [f"The graph is the matrix in {file.name}.", *graph.notices]
    elif graph is not None and names is None:
        notices.append(f"{file.name} has no array of names, so its columns are the nodes in order.")
    if x.ndim == 3 and not (graph and x.shape[1:] == graph.grid_shape):
        notices.append(
            f"Each sample has {x.shape[1]:,} nodes with {counted(x.shape[2], 'channel')}."
        )
    lists = {
        key: each for key, each in arrays.items() if each is not y and each is not pick(_NAMES)
    }
    about = {} if split is None else {"split": split}
    for key, each in lists.items():
        if each.shape in ((x.shape[0],), (x.shape[0], 1)) and not sparse.issparse(each):
            about[key] = each.ravel().astype(str) if each.dtype.kind == "S" else each.ravel()
        elif plain(key) in SPLIT:
            raise InputError("The split must say train, validation or test for each sample.")
        elif "mask" in plain(key) and each.ndim == 2 and x.shape[0] in each.shape:
            masks = each if each.shape[1] == x.shape[0] else each.T
            about |= {f"{key} {at}": mask for at, mask in enumerate(masks)}
    found = from_memory(x, y, graph, names, chosen, about)
    return replace(found, name=file.name, notices=notices + found.notices)


def npz_arrays(file: File) -> dict[str, Any]:
    if file.suffix == ".npy":
        raise InputError("Save the signals with their targets: numpy.savez('data.npz', X=X, y=y).")
    with files.parsing(file, "an .npz archive"):
        files.check_archive(file, files.MAX_UNPACKED_BYTES)
        with np.load(io.BytesIO(file.data), allow_pickle=False) as archive:
            try:
                return {key: each for key, each in archive.items() if isinstance(each, np.ndarray)}
            except ValueError as problem:  # numpy has no error of its own for this
                if "pickle" not in str(problem):
                    raise
    raise InputError(
        f"{file.name} holds Python objects, which are never loaded. Save text with "
        f".astype(str). If the samples differ in size: {MANY_GRAPHS}"
    )
