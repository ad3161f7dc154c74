"""`read_task`: samples and their targets from a table, or from numpy's or MATLAB's arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.errors import InputError, counted
from gcnn_engine.graphs.convert import as_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io import files
from gcnn_engine.io.files import File, Source
from gcnn_engine.io.formats.binary import mat_arrays
from gcnn_engine.io.formats.vocabulary import find, find_ends, plain
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.tables.read import read_table
from gcnn_engine.io.tables.table import Table
from gcnn_engine.training.runs.archive import read_arrays
from gcnn_engine.training.tasks.samples import (
    MANY_GRAPHS,
    find_nodes,
    listed,
    match_nodes,
    named_like,
    with_readings,
)
from gcnn_engine.training.tasks.signals import Aim, signal_task
from gcnn_engine.training.tasks.splits import SPLITS, split_names
from gcnn_engine.training.tasks.task import Task

_TARGETS = ("target", "targets", "label", "labels", "class", "outcome", "y")
_SIGNALS = ("x", "signals", "samples", "data", "features", "inputs", "images")
_NAMES = ("names", "nodes", "nodenames", "columns", "featurenames")
_GRAPHS = ("a", "w", "adj", "adjs", "adjacency", "graph", "graphs")
_SPLIT = ("split", "set", "subset", "partition")
_GRAPH_IDS = ("graph", "graphid", "graphindex", "graphindicator", "batch", "ptr", "sampleid")
_IDS = ("id", "index", "idx", "row", "no", "sample", "sampleid", "subject", "subjectid", "unnamed0")
_TIMES = ("time", "date", "datetime", "timestamp", "day", "hour", "week", "month", "year")
_MOST_ANSWERS = 8


@dataclass
class _Found:
    signals: Any
    targets: Any
    graph: Graph | None
    names: list[Any] | None = None
    split: Any = None
    notices: list[str] = field(default_factory=list)


def read_task(
    source: Source,
    graph: Any = None,
    *,
    target: str | Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    task: Aim | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Task:
    """A table with a row a sample and a column a node, or an .npz or .mat file, as a `signal_task`.

    ``target`` names the column or array to predict, and is needed unless it is called target,
    label, class, outcome or y, or is the only one that could be. ``ignore`` leaves columns out.

    >>> rows = "".join(f"{i % 7},{i % 5},{'ab'[i % 2]}\\n" for i in range(40))
    >>> made = read_task(File("trials.csv", f"left,right,group\\n{rows}".encode()))
    >>> made.graph.names.tolist(), made.classes.tolist()
    (['left', 'right'], ['a', 'b'])
    """
    file, graph = files.load(source), None if graph is None else as_graph(graph)
    targets = [target] if isinstance(target, str) else list(target or ())
    if file.suffix in (".npz", ".npy"):
        found = _from_arrays(file, _arrays(file), graph, targets)
    elif file.suffix == ".mat":
        found = _from_matlab(file, graph, targets, ignore, task)
    else:
        form: dict[str, Any] = {"separator": separator, "decimal": decimal, "sheet": sheet}
        table = _table(file, graph, targets, header, form | {"encoding": encoding})
        found = _from_table(table, graph, targets, ignore, task)
    options = {"split": found.split, "names": found.names} | options
    made = signal_task(found.signals, found.targets, found.graph, task=task, **options)
    made.name, made.notices = file.name, (*found.notices, *made.notices)
    return made


def _table(
    file: File, graph: Graph | None, targets: list[str], header: bool | None, form: dict[str, Any]
) -> Table:
    """Nodes are often numbered, and only the task can tell such a header from a row of data."""
    table = read_table(file, header=header, **form)
    if header is None and (table.header is None or table.header_doubt):
        top = table.header or [table.text(at)[0].as_py() for at in range(len(table.columns))]
        named = find(top, [*map(plain, targets), *_TARGETS[:-1]]) is not None
        if named or (graph is not None and _are_nodes(graph, top, doubted=bool(table.header))):
            return table if table.header else read_table(file, header=True, **form)
        if table.header_doubt:
            raise Ambiguous(table.header_doubt)
    return table


def _are_nodes(graph: Graph, top: list[str], doubted: bool) -> bool:
    """Whether a row names every node or, if it already looks like a header, mostly nodes."""
    count = int((find_nodes(named_like(graph, top)[0] if doubted else graph, top) >= 0).sum())
    return count == graph.n_nodes or (doubted and 2 * count > len(top))


def _from_table(
    table: Table, graph: Graph | None, targets: list[str], ignore: Sequence[str], task: Aim | None
) -> _Found:
    if find_ends(table.columns) and len(table.columns) < 8:
        if find(table.columns, _GRAPH_IDS) is not None:
            raise InputError(f"{table.name} lists the edges of many graphs. {MANY_GRAPHS}")
        if graph is None and len(table.columns) < 4:
            raise InputError(f"{table.name} is a list of edges. Samples need a row each.")
    taken = {table.position(name) for name in ignore}
    split = find(table.columns, _SPLIT)
    if split is not None and np.isin(split_names(table.text(split).to_numpy()), SPLITS).any():
        taken.add(split)
    else:
        split = None
    rest = [at for at in range(len(table.columns)) if at not in taken]
    notices: list[str] = []
    if graph is not None and table.header:
        graph, notices = named_like(graph, [table.columns[at] for at in rest])
    aims = [table.position(name) for name in targets] or [_target_of(table, rest, graph)]
    rest = [at for at in rest if at not in aims]
    notices.append(f"The target is {', '.join(map(table.describe, aims))}.")
    if graph is None:
        columns = [at for at in rest if _is_reading(table, at)]
        why = "they hold names, times or text"
    elif table.header is None:
        columns, why = [at for at in rest if table.is_numeric(at)], "they hold text"
        notices.append("The table has no header, so its columns are the nodes in order.")
    else:
        heads = [table.columns[at] for at in rest]
        aside = (place for place, at in enumerate(rest) if not _is_reading(table, at))
        graph, about_nodes = with_readings(graph, heads, aside)
        columns, why = [rest[at] for at in match_nodes(graph, heads)], "no node has their name"
        notices += about_nodes
    if not columns:
        raise InputError(f"{table.name} has no columns of numbers besides the target.")
    if left := [table.columns[at] for at in sorted(set(rest) - set(columns))]:
        notices.append(f"Left out {counted(len(left), 'column')}, as {why}: {listed(left)}.")
    if split is None and (times := [at for at in rest if _is_time(table, at)]):
        notices.append(_time_series(table.describe(times[0]), "a column"))
    y = pd.DataFrame({table.columns[at]: _target_values(table, at, task) for at in aims})
    return _Found(
        table.matrix(columns),
        y,
        graph,
        None if graph else [table.columns[at] for at in columns],
        None if split is None else table.labels(split).to_numpy(),
        table.notices + notices,
    )


def _target_values(table: Table, column: int, task: Aim | None) -> Any:
    if task == "regress" or (task is None and table.is_numeric(column)):
        return table.numbers(column)
    table.labels(column)  # refuses an empty cell
    return table.values(column)


def _is_reading(table: Table, column: int) -> bool:
    return table.is_numeric(column) and not _is_id(table, column)


def _is_time(table: Table, column: int) -> bool:
    """Numbers must rise from row to row, since a time may also be a measured duration."""
    if plain(table.columns[column]) not in _TIMES:
        return False
    if not table.is_numeric(column):
        return bool(2 * len(table.text(column).unique()) > len(table))
    return bool((np.diff(table.numbers(column, allow_missing=True)) > 0).all())


def _is_id(table: Table, column: int) -> bool:
    """Row numbers and times are no measurement, and in a sorted table give the answer away."""
    name = plain(table.columns[column])
    unnamed = table.header is not None and not table.header[column]
    if name in _IDS or (unnamed and column == 0) or _is_time(table, column):
        return True
    if column or not table.is_numeric(column):
        return False
    values = table.numbers(column, allow_missing=True)
    distinct = (values == values.round()).all() and len(np.unique(values)) == len(values)
    return bool((np.diff(values) == 1).all() or (distinct and name.endswith("id")))


def _target_of(table: Table, columns: list[int], graph: Graph | None) -> int:
    spare = columns
    if graph is not None and table.header:
        nodes = find_nodes(graph, [table.columns[at] for at in columns])
        spare = np.delete(columns, nodes[nodes >= 0]).tolist()
        if 2 * (find_nodes(graph, table.text(0)[: graph.n_nodes].to_pylist()) >= 0).mean() > 1 and (
            (nodes < 0).all()
        ):
            raise InputError(
                f"The rows of {table.name} are nodes. Signals need a row a sample and a column a "
                "node; to classify the nodes, give it as the graph's node table."
            )
    spare = [at for at in spare if not _is_id(table, at)]
    named = [at for at in spare if plain(table.columns[at]) in _TARGETS]
    if find(table.columns, ["x"]) is not None:  # then y is a coordinate
        named = [at for at in named if plain(table.columns[at]) != "y"]
    text = [at for at in spare if not table.is_numeric(at)]
    groups = [at for at in text if 1 < len(table.text(at).unique()) <= len(table) / 2]
    spare = [at for at in spare if at in groups or at not in text]
    # A lone column of text is the class. A lone spare column of any kind is the target.
    for candidates in (named, spare, groups if graph is None or not table.header else []):
        if len(candidates) == 1:
            return candidates[0]
    if graph is not None and table.header and not named and sum(map(table.is_numeric, spare)) > 1:
        with_readings(graph, [table.columns[at] for at in columns])  # refuses misspelt nodes
    if not spare:
        lack = f"{table.name} has no column left to predict. Add one named target"
        if some := [table.columns[at] for at in columns if _is_reading(table, at)][:3]:
            lack += ", or name any node as the target, to predict it from the others."
            raise Ambiguous(Question(lack, "target", {name: name for name in some}))
        raise InputError(f"{lack}.")
    likely = named or list(dict.fromkeys([*groups, spare[-1], spare[0], *spare[-3:-1]]))
    answers = {table.columns[at]: table.columns[at] for at in likely[:_MOST_ANSWERS]}
    raise Ambiguous(
        Question(f"Which column of {table.name} is to be predicted?", "target", answers)
    )


def _from_matlab(
    file: File, graph: Graph | None, targets: list[str], ignore: Sequence[str], task: Aim | None
) -> _Found:
    """Arrays named as in an .npz, or one matrix of readings beside the names of its nodes."""
    with files.parsing(file, "a MATLAB file"):
        arrays = mat_arrays(file)
    lists = {key: array for key, array in arrays.items() if array.ndim == 1}
    matrices = [key for key, array in arrays.items() if array.ndim > 1]
    given = find(lists, _NAMES)
    texts = [key for key, array in lists.items() if array.dtype == object]
    texts = [key for key in texts if len(set(lists[key])) == len(lists[key])]
    naming = texts[:1] if given is None else [list(lists)[given]]
    labelled = find(arrays, [*map(plain, targets), *_TARGETS]) is not None
    if len(matrices) != 1 or not naming or (labelled and find(matrices, _SIGNALS) is not None):
        return _from_arrays(file, arrays, graph, targets)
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
    for key, values in lists.items():
        if len(values) != len(frame):
            continue
        if find([key], [*map(plain, targets), *_TARGETS, *_SPLIT]) is not None:
            frame[key] = values
        elif values.dtype.kind in "iuf" and (np.diff(values) > 0).all():
            notices += [_time_series(repr(key), "an array")] * (find(lists, _SPLIT) is None)
    found = _from_table(Table.from_frame(frame, file.name), graph, targets, ignore, task)
    return replace(found, notices=notices + found.notices)


def _time_series(evidence: str, place: str) -> str:
    return (
        f"Judging by {evidence}, this is a time series, and the random split will flatter the "
        f"score. Add {place} named split that says train, validation or test, with the latest "
        "samples as the test."
    )


def _from_arrays(
    file: File, arrays: dict[str, Any], graph: Graph | None, targets: list[str]
) -> _Found:
    keys = list(arrays)

    def pick(words: Sequence[str], tails: Sequence[str] = ("",)) -> Any:
        spellings = [form for w in words for tail in tails for form in (w + tail, tail + w)]
        at = find(keys, spellings)
        return None if at is None else arrays[keys[at]]

    edges, matrix = pick(["edgeindex"]), pick(_GRAPHS)
    many = edges is not None and (edges.ndim == 3 or pick(_GRAPH_IDS) is not None)
    if many or (matrix is not None and matrix.ndim == 3):
        raise InputError(f"{file.name} holds many graphs. {MANY_GRAPHS}")
    words = [plain(name) for name in targets[:1]] or _TARGETS
    x, y, split = pick(_SIGNALS), pick(words), pick(_SPLIT)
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
        graph, names = as_graph(pd.DataFrame(matrix, names, names) if names else matrix), None
        notices += [f"The graph is the matrix in {file.name}.", *graph.notices]
    elif graph is not None and names is None:
        notices.append(f"{file.name} has no array of names, so its columns are the nodes in order.")
    if x.ndim == 3 and not (graph and x.shape[1:] == graph.grid_shape):
        notices.append(
            f"Each sample has {x.shape[1]:,} nodes with {counted(x.shape[2], 'channel')}."
        )
    return _Found(x, y, graph, names, split, notices)


def _arrays(file: File) -> dict[str, Any]:
    if file.suffix == ".npy":
        raise InputError("Save the signals with their targets: numpy.savez('data.npz', X=X, y=y).")
    try:
        return read_arrays(file)
    except InputError as problem:
        if "pickle" not in str(problem).lower():
            raise
        raise InputError(
            f"{file.name} holds Python objects, which are never loaded. Save text with "
            f".astype(str). If the samples differ in size: {MANY_GRAPHS}"
        ) from None
