"""Samples from a table: which columns are nodes, the target, the split, or none of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.formats.vocabulary import find, find_ends, plain
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.samples.matching import (
    MANY_GRAPHS,
    find_nodes,
    listed,
    match_nodes,
    named_like,
    with_readings,
)
from gcnn_engine.io.tables.read import read_table
from gcnn_engine.io.tables.table import Table

TARGETS = ("target", "targets", "label", "labels", "class", "outcome", "y")
SPLIT = ("split", "set", "subset", "partition")
GRAPH_IDS = ("graph", "graphid", "graphindex", "graphindicator", "batch", "ptr", "sampleid")
_IDS = ("id", "index", "idx", "row", "no", "sample", "sampleid", "subject", "subjectid", "unnamed0")
_TIMES = ("time", "date", "datetime", "timestamp", "day", "hour", "week", "month", "year")
_MOST_ANSWERS = 8
_SPLITS = {"training": "train", "val": "validation", "valid": "validation", "dev": "validation"}
_SPLITS |= {"testing": "test"}


@dataclass
class Samples:
    """The file ``name``'s (samples, nodes[, channels]) ``signals``, and their ``targets``."""

    name: str
    signals: Any
    targets: Any
    #: The graph that was given, or the part of it that has readings, or the file's own.
    graph: Graph | None
    #: The names of the signals' columns, unless they are in the graph's order already.
    names: list[Any] | None
    #: The split of each sample, if the file gives one.
    split: Any
    notices: list[str]


def split_names(given: Any) -> np.ndarray:
    """Each of the usual spellings as "train", "validation" or "test"."""
    names = pd.Series(np.ravel(given)).astype(str).str.strip().str.casefold()
    return np.asarray(names.replace(_SPLITS), dtype=str)


def samples_table(
    file: File, graph: Graph | None, targets: list[str], header: bool | None = None, **form: Any
) -> Table:
    """Nodes are often numbered, and only the task can tell such a header from a row of data."""
    table = read_table(file, header=header, **form)
    if header is None and (table.header is None or table.header_doubt):
        top = table.header or [table.text(at)[0].as_py() for at in range(len(table.columns))]
        named = find(top, [*map(plain, targets), *TARGETS[:-1]]) is not None
        if named or (graph is not None and _are_nodes(graph, top, doubted=bool(table.header))):
            return table if table.header else read_table(file, header=True, **form)
        if table.header_doubt:
            raise Ambiguous(table.header_doubt)
    return table


def _are_nodes(graph: Graph, top: list[str], doubted: bool) -> bool:
    """Whether a row names every node or, if it already looks like a header, mostly nodes."""
    count = int((find_nodes(named_like(graph, top)[0] if doubted else graph, top) >= 0).sum())
    return count == graph.n_nodes or (doubted and 2 * count > len(top))


def from_table(
    table: Table,
    graph: Graph | None,
    targets: list[str],
    ignore: Sequence[str],
    numeric: bool | None,
) -> Samples:
    if find_ends(table.columns) and len(table.columns) < 8:
        if find(table.columns, GRAPH_IDS) is not None:
            raise InputError(f"{table.name} lists the edges of many graphs. {MANY_GRAPHS}")
        if graph is None and len(table.columns) < 4:
            raise InputError(f"{table.name} is a list of edges. Samples need a row each.")
    taken = {table.position(name) for name in ignore}
    split = find(table.columns, SPLIT)
    if split is not None and set(split_names(table.text(split).to_numpy())) & {*_SPLITS.values()}:
        taken.add(split)
    else:
        split = None
    rest = [at for at in range(len(table.columns)) if at not in taken]
    notices: list[str] = []
    if graph is not None and table.header:
        graph, notices = named_like(graph, [table.columns[at] for at in rest])
    answers = [table.position(name) for name in targets] or [_target_of(table, rest, graph)]
    rest = [at for at in rest if at not in answers]
    notices.append(f"The target is {', '.join(map(table.describe, answers))}.")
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
        notices.append(time_series(table.describe(times[0]), "a column"))
    y = pd.DataFrame({table.columns[at]: _target_values(table, at, numeric) for at in answers})
    return Samples(
        table.name,
        table.matrix(columns),
        y,
        graph,
        None if graph else [table.columns[at] for at in columns],
        None if split is None else table.labels(split).to_numpy(),
        table.notices + notices,
    )


def _target_values(table: Table, column: int, numeric: bool | None) -> Any:
    if numeric or (numeric is None and table.is_numeric(column)):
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
    named = [at for at in spare if plain(table.columns[at]) in TARGETS]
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


def time_series(evidence: str, place: str) -> str:
    return (
        f"Judging by {evidence}, this is a time series, and the random split will flatter the "
        f"score. Add {place} named split that says train, validation or test, with the latest "
        "samples as the test."
    )
