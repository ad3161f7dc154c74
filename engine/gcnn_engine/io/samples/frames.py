"""Samples in memory: which columns of a DataFrame or an array are nodes, and which say more."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.samples.ids import is_whole, known_numbers
from gcnn_engine.io.samples.matching import (
    as_numbers,
    find_nodes,
    listed,
    match_nodes,
    named_like,
    on_nodes,
    only_count,
    with_readings,
)
from gcnn_engine.io.samples.roles import Choices, Roles, find_roles


@dataclass
class Samples:
    """The (samples, nodes[, channels]) ``signals`` of ``name``, and their ``targets``."""

    name: str
    signals: Any
    #: A column for each target, with NaN or None where a sample has none.
    targets: pd.DataFrame
    #: The graph that was given, or the part of it that has readings, or the file's own.
    graph: Graph | None
    #: The names of the signals' columns, unless they are in the graph's order already.
    names: list[Any] | None
    roles: Roles
    notices: list[str]


def node_columns(
    frame: pd.DataFrame,
    targets: pd.DataFrame,
    graph: Graph | None,
    chosen: Choices,
    numbering: pd.Index,
    labels: Collection[int] = (),
    places: Sequence[int] = (),
    headed: bool = True,
) -> tuple[list[int], Graph | None, Roles]:
    """The column of ``frame`` for each node, the graph on those, and the other columns' roles.

    ``numbering`` and ``labels`` are as for `find_roles`. Where a target may itself be a node,
    ``places`` has the number of columns that stood before it. Unless the columns are ``headed``,
    their names mean nothing.
    """
    heads = list(frame.columns)
    graph, renamed = named_like(graph, heads) if graph and headed else (graph, [])
    search = partial(find_roles, frame, targets, chosen, numbering, labels=labels)
    why = "they hold text or were to be ignored"
    if graph is None:
        columns, roles = search(None)
    elif ordered := _by_order(frame, targets.columns, places, graph, search, headed):
        columns, graph, roles = ordered
    else:
        nodes = [at for at in find_nodes(graph, heads) if at >= 0]
        nodes = nodes if chosen.features is None else []
        readings, roles = search(nodes)
        readings = sorted(nodes if chosen.legacy and len(nodes) else readings)
        used = [heads[at] for at in readings]
        graph, left_out = with_readings(graph, used)
        columns, why = [readings[at] for at in match_nodes(graph, used)], "no node has their name"
        roles.notices += renamed + left_out
    if left := [heads[at] for at in sorted(set(range(len(heads))) - {*columns, *roles.explained})]:
        why = why if chosen.features is None else "they were not chosen"
        roles.notices.append(f"Left out {counted(len(left), 'column')}, as {why}: {listed(left)}.")
    return columns, graph, roles


def _by_order(
    frame: pd.DataFrame,
    targets: pd.Index,
    places: Sequence[int],
    graph: Graph,
    search: Callable[[Collection[int] | None], tuple[list[int], Roles]],
    headed: bool,
) -> tuple[list[int], Graph, Roles] | None:
    """The readings as the nodes in order, if one side has no names and the counts agree."""
    count, title, unnamed = graph.n_nodes, graph.title, only_count(list(graph.names))
    found = find_nodes(graph, [*frame.columns, *targets[: len(places)]])
    if headed and (not unnamed or (found >= 0).all()):
        return None
    numeric = [at for at, kind in enumerate(frame.dtypes) if kind.kind in "biuf"]
    columns, roles = search(numeric if not headed and len(numeric) == count else None)
    if count not in (len(columns), len(columns) + len(places)):
        return None if headed else (columns, graph, roles)  # refused later, by their shape
    names, kept = frame.columns[columns], np.arange(len(columns))
    if lacks_targets := len(columns) < count:
        kept = kept + np.searchsorted(sorted(places), columns, "right")
    numbers = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce").to_numpy()
    if headed and (found >= 0).any() and not (np.diff(numbers - kept) == 0).all():
        return None  # some names match, and the others are not just counted from elsewhere
    graph = graph.subgraph(kept) if lacks_targets else graph
    if unnamed and (headed or lacks_targets):
        graph = replace(graph, names=names)
    lack = f"The nodes of {title} have no names" if headed else "The table has no header"
    among = ", the target among them" if lacks_targets else ""
    roles.notices.append(f"{lack}, so {count:,} columns are the nodes in order{among}.")
    return columns, graph, roles


def from_memory(
    signals: Any,
    targets: Any,
    graph: Graph | None,
    names: Sequence[object] | None,
    chosen: Choices,
    about: dict[str, Any],
) -> Samples:
    """Samples as `signal_task` takes them. ``about`` has more columns, which are no nodes."""
    values, numbering = None, None
    if isinstance(signals, pd.DataFrame):
        frame, index = signals.reset_index(drop=True).infer_objects(), signals.index
        numbering = index.rename("row") if index.nlevels == 1 and index.name is None else None
        if numbering is None or index.dtype.kind not in "iu":
            heads = [
                level or f"index {at}".removesuffix(" 0") for at, level in enumerate(index.names)
            ]
            about = {head: index.get_level_values(at) for at, head in enumerate(heads)} | about
            numbering = None
        if graph is None and (faulty := _faulty(frame, chosen.ignore)):
            raise InputError(f"Signals must hold real numbers, unlike {listed(faulty)}.")
    else:
        values = on_nodes(graph, signals) if graph and names is None else as_numbers(signals)
        if names is not None and len(names) != values.shape[1]:
            raise InputError(
                f"There are {counted(len(names), 'name')} for signals of shape {values.shape}."
            )
        header = None if names is None else pd.Index(list(names), tupleize_cols=False)
        frame = pd.DataFrame(values[..., 0], columns=header, copy=False)
    y, width = target_frame(targets, len(frame)), frame.shape[1]
    for name, column in about.items():
        frame.insert(frame.shape[1], name, pd.Series(column).array, allow_duplicates=True)
    numbering = pd.RangeIndex(len(frame), name="row") if numbering is None else numbering
    labels = range(width, frame.shape[1])
    if values is not None and names is None and (graph or values.shape[2] > 1):
        columns, roles = find_roles(frame, y, chosen, numbering, range(width), labels)
        graph = graph.subgraph(np.array(columns)) if graph and len(columns) < width else graph
    else:
        if values is not None and values.shape[2] > 1 and graph is None:
            chosen = replace(chosen, include=list(frame.columns[:width]))
        columns, graph, roles = node_columns(frame, y, graph, chosen, numbering, labels)
    if not columns:
        raise InputError("The signals have no columns of numbers.")
    whole = columns == list(range(width))
    if values is None:
        values = as_numbers(frame.iloc[:, columns])
    elif not whole:
        values = values[:, columns]
    unnamed = whole and names is None and not isinstance(signals, pd.DataFrame)
    found = None if graph or unnamed else frame.columns[columns].tolist()
    return Samples("Your data", values, y, graph, found, roles, roles.notices)


def _faulty(frame: pd.DataFrame, ignore: Sequence[object]) -> list[object]:
    """Columns of text that are mostly measurements. Leaving them out would hide a mistake."""
    found = []
    for name, column in frame[:100].select_dtypes(exclude=["number", "bool"]).items():
        numbers = known_numbers(pd.to_numeric(column.astype(str), errors="coerce"))
        if 2 * len(numbers) > len(column) and not is_whole(numbers) and name not in ignore:
            found.append(name)
    return found


def target_frame(targets: Any, count: int) -> pd.DataFrame:
    """(samples[, targets]) as a table with ``count`` rows. Unnamed columns are numbered."""
    if isinstance(targets, pd.Series):
        targets = targets.to_frame() if targets.name is not None else targets.to_numpy()
    y = np.asarray(detached(targets))
    y = y.astype(str) if y.dtype.kind == "S" else y
    if y.ndim not in (1, 2) or len(y) != count or not y.size:
        raise InputError(f"There are {count:,} samples, but the targets have the shape {y.shape}.")
    if isinstance(targets, pd.DataFrame):
        frame = targets.rename(columns=str).reset_index(drop=True)
    else:
        frame = pd.DataFrame(y)
    return frame.infer_objects()
