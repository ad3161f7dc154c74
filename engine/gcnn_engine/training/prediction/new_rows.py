"""A file of new rows, read for a run: its columns are matched to what the run was trained on."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io import files
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.binary import mat_arrays
from gcnn_engine.io.formats.vocabulary import NAME, find, plain
from gcnn_engine.io.names import find_loosely
from gcnn_engine.io.samples.arrays import _NAMES, _SIGNALS, npz_arrays
from gcnn_engine.io.samples.layout import transposed, unpacked
from gcnn_engine.io.samples.matching import find_nodes, listed, match_nodes, only_count
from gcnn_engine.io.samples.table import TARGETS, row_ids, samples_table
from gcnn_engine.io.tables.read import read_table
from gcnn_engine.io.tables.table import Table, integers
from gcnn_engine.training.tasks.schema import Level, Schema

_ARRAYS = (".npz", ".npy", ".mat")


@dataclass(frozen=True, eq=False)
class NewRows:
    """``inputs`` as `SavedRun.predict` takes them, and the ``ids`` of the rows to answer for."""

    ids: pd.Index
    inputs: Any
    notices: list[str]
    #: For a run on nodes, the position of each row's node.
    nodes: Any = slice(None)


def read_new_rows(
    file: File,
    schema: Schema,
    graph: Graph,
    id: str | None = None,
    ignore: Sequence[str] = (),
    **form: Any,
) -> NewRows:
    """The rows of ``file``, for a run with this ``schema`` and ``graph``. See `predict`."""
    if file.suffix in _ARRAYS:
        return _from_arrays(file, schema, graph, id)
    if schema.level is Level.NODE:
        return _nodes(unpacked(read_table(file, **form)), schema, graph, id)
    table = _upright(samples_table(file, graph, [], **form), graph)
    aside = {table.position(name) for name in (*ignore, *filter(None, [id]))}
    columns, notices = _node_columns(table, graph, aside)
    spare = [at for at in range(len(table.columns)) if at not in columns]
    named_by = table.position(id) if id else _id_column(table, schema, spare)
    if left := [table.columns[at] for at in spare if at != named_by]:
        notices.append(f"The run does not use {counted(len(left), 'column')}: {listed(left)}.")
    values = table.matrix(columns)
    return NewRows(_ids(table, named_by), values, table.notices + notices)


def _node_columns(table: Table, graph: Graph, aside: set[int]) -> tuple[list[int], list[str]]:
    """The column of each node: by name or, if one of the two has no names, by order."""
    rest = [at for at in range(len(table.columns)) if at not in aside]
    heads = [(table.header and table.header[at]) or table.columns[at] for at in rest]
    unnamed = only_count(list(graph.names)) and (find_nodes(graph, heads) < 0).all()
    numeric = [
        at for at in rest if table.is_numeric(at) and plain(table.columns[at]) not in TARGETS
    ]
    if (unnamed or table.header is None) and len(numeric) == graph.n_nodes:
        order = listed(graph.names, 3)
        return numeric, [f"Took the columns of {table.name} for the nodes in order: {order}."]
    if table.header is None and (find_nodes(graph, heads) < 0).any():
        raise InputError(
            f"{table.name} has no header, and {counted(len(numeric), 'column')} of numbers for "
            f"{counted(graph.n_nodes, 'node')}. Head them with the nodes' names: "
            f"{listed(graph.names, 3)}."
        )
    return [rest[at] for at in match_nodes(graph, heads)], []


def _upright(table: Table, graph: Graph) -> Table:
    """Turned round if it is the first column, and not the header, that names every node."""
    may_be = (find_nodes(graph, table.columns) < 0).all() and not table.is_numeric(0)
    if may_be and (find_nodes(graph, table.text(0).to_pylist()) >= 0).all():
        return transposed(table)
    return unpacked(table)


def _id_column(table: Table, schema: Schema, spare: list[int]) -> int | None:
    """Of the ``spare`` columns, the one that names the rows: ids, or else a date for each."""
    outputs = {*map(str, schema.outputs), ""}
    spare = [
        at
        for at in spare
        if plain(table.columns[at]) not in {*TARGETS, *map(plain, outputs)}
        and (table.is_numeric(at) or not outputs.issuperset(table.text(at).unique().to_pylist()))
    ]
    found = row_ids(table, sorted({*range(len(table.columns))} - {*spare})).name
    named = [at for at in spare if table.columns[at] == found]
    texts = (at for at in spare if not table.is_numeric(at))
    return next(
        chain(named, (at for at in texts if len(table.text(at).unique()) == len(table))), None
    )


def _ids(table: Table, column: int | None) -> pd.Index:
    """The cells of ``column`` as typed or, without one, the numbers of the rows in the file."""
    if column is None:
        return pd.Index(table.rows, name="row")
    cells = table.text(column)
    whole = integers(cells)
    name = table.header[column] if table.header else None
    return pd.Index(cells.to_pandas() if whole is None else whole, name=name or "id")


def _nodes(table: Table, schema: Schema, graph: Graph, id: str | None) -> NewRows:
    """A node table. The network needs every node's features, if it takes any."""
    heads = table.columns
    found = find_loosely(pd.Index(schema.features), heads)
    if len(missing := np.array(schema.features)[found < 0]):
        raise InputError(
            f"{table.name} has no column {listed(missing)}, which the run learnt from: "
            f"{table.listing()}."
        )
    likely = [table.position(id)] if id else [at for at in range(len(heads)) if at not in found]
    likely.sort(key=lambda at: plain(heads[at]) not in NAME)
    rows_by = {at: find_nodes(graph, table.text(at).to_pylist()) for at in likely}
    column = max(rows_by, key=lambda at: (rows_by[at] >= 0).sum(), default=None)
    if column is None or (rows_by[column] < 0).all():
        raise InputError(
            f"No column of {table.name} names each node of the run's graph once, such as "
            f"{listed(graph.names[:2])}. This run answers for nodes, so give it a node table."
        )
    rows, ids, notices = rows_by[column], _ids(table, column), table.notices
    if schema.features and len(lacking := graph.names[rows < 0]):
        raise InputError(
            f"{table.name} has no row, or several, for {counted(len(lacking), 'node')}: "
            f"{listed(lacking)}. An answer depends on the neighbours' features, so all are needed."
        )
    nodes = np.flatnonzero(rows >= 0)
    nodes = nodes[rows[nodes].argsort()]
    if len(strangers := ids.delete(rows[nodes])):
        notices.append(
            f"No prediction for {counted(len(strangers), 'row')}, as the run's graph has no such "
            f"node or the table repeats it: {listed(strangers)}."
        )
    features = table.matrix(found.tolist())[rows] if schema.features else None
    return NewRows(ids[rows[nodes]], features, notices, nodes)


def _from_arrays(file: File, schema: Schema, graph: Graph, id: str | None) -> NewRows:
    if file.suffix == ".npz":
        arrays = npz_arrays(file)
    else:
        with files.parsing(file, "arrays"):
            plain_array = file.suffix == ".npy"
            arrays = {"X": np.load(io.BytesIO(file.data))} if plain_array else mat_arrays(file)

    def pick(*words: str) -> Any:
        at = find(arrays, words)
        found = None if at is None else list(arrays.values())[at]
        return found.astype(str) if found is not None and found.dtype.kind == "S" else found

    matrices = [plain(key) for key, array in arrays.items() if array.ndim > 1]
    values, names = pick(*_SIGNALS, *matrices[: len(matrices) == 1]), pick(*_NAMES)
    if values is None or values.ndim < 2:
        raise InputError(
            f"{file.name} must hold the rows as a matrix X. It has {listed(arrays) or 'nothing'}."
        )
    axis, notices = 0 if schema.level is Level.NODE else 1, []
    if names is None:
        notices.append(
            f"{file.name} has no array of names, so it has the nodes in the run's order."
        )
    else:
        values = values.T if values.ndim == 2 and values.shape[axis] != names.size else values
        if names.shape != (values.shape[axis],):
            raise InputError(f"{file.name} has {names.size:,} names for X of shape {values.shape}.")
        values = values.take(match_nodes(graph, names.tolist()), axis)
    if schema.level is Level.NODE:
        return NewRows(graph.names.rename("id"), values, notices)
    ids = pick(plain(id)) if id else pick("id", "ids")
    if ids is None and not id:
        return NewRows(pd.RangeIndex(len(values), name="row"), values, notices)
    if ids is None or ids.shape != values.shape[:1]:
        raise InputError(f"{file.name} has no array {id or 'id'!r} with an entry for each sample.")
    return NewRows(pd.Index(ids, name=id or "id"), values, notices)
