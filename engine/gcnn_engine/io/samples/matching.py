"""Samples as signals on a graph: matching columns to nodes, and checking what they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.limits import check_memory
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.names import find_loosely

MANY_GRAPHS = (
    "A different graph for each sample is a different task, graph classification, which viz-gcnn "
    "does not do: a spectral network's pooling and dense layers belong to one fixed graph. "
    "Give signals on one graph, a row for each sample, or use PyTorch Geometric."
)


def listed(names: Iterable[object], most: int = 6) -> str:
    """The first few names, for a message.

    >>> listed("abcd", 2)
    "'a', 'b' and 2 more"
    """
    texts = [repr(str(name)[:40]) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def find_nodes(graph: Graph, columns: Sequence[object]) -> Ints:
    """For each node, the position of the column that has its name, or −1. See `find_loosely`."""
    return find_loosely(graph.names, columns)


def named_like(graph: Graph, columns: Sequence[object]) -> tuple[Graph, list[str]]:
    """``graph``, named after the attribute that ``columns`` go by if they name no node.

    The attribute must tell all nodes apart, and account for most of the columns or of the nodes.

    >>> from gcnn_engine import path_graph
    >>> towns = replace(path_graph(2), attributes={"town": ["Brest", "Auray"]})
    >>> named_like(towns, ["date", "Auray", "Brest"])[0].names.tolist()
    ['Brest', 'Auray']
    """
    if (find_nodes(graph, columns) >= 0).any():
        return graph, []
    best: dict[object, tuple[pd.Index, Ints]] = {}
    most = min(len(columns), graph.n_nodes) // 2 + 1
    for attribute, values in graph.attributes.items():
        if values.dtype.kind in "fb" or values.isna().any() or not values.is_unique:
            continue
        found = find_loosely(names := pd.Index(values.tolist()), columns)
        matched = [columns[at] for at in np.sort(found[found >= 0])]
        if len(matched) >= most and not only_count(matched):
            best = (best if len(matched) == most else {}) | {attribute: (names, found)}
            most = len(matched)
    if not best:
        return graph, []
    attribute, (names, found) = next(iter(best.items()))
    if any((other != found).any() for _, other in best.values()):
        raise InputError(
            f"The columns fit several attributes of {graph.title} that disagree: {listed(best)}. "
            f"Head them with the nodes' names, such as {listed(graph.names[:2])}."
        )
    notice = f"Matched the columns to the nodes by their {attribute!r}, which now names them."
    return replace(graph, names=names), [notice]


def match_nodes(graph: Graph, columns: Sequence[object]) -> Ints:
    """`find_nodes`, provided that every node has its column."""
    found = find_nodes(graph, columns)
    if (found < 0).any():
        raise _mismatch(graph, columns, found, "Name one column after each node.")
    return found


def with_readings(
    graph: Graph, columns: Sequence[object], aside: Iterable[int] = ()
) -> tuple[Graph, list[str]]:
    """The part of ``graph`` that ``columns`` name, and notices if that is not all of it.

    A column that names no node may be one of the missing nodes misspelt, so then none is left out.
    That does not hold for the columns at the positions ``aside``, such as dates and ids.

    >>> from gcnn_engine import path_graph
    >>> with_readings(path_graph(5), [2, 3, 4])[0]
    <Path: 3 nodes, 2 edges>
    """
    found = find_nodes(graph, columns)
    kept = np.flatnonzero(found >= 0)
    if len(kept) == graph.n_nodes:
        return graph, []
    if not len(kept) or set(range(len(columns))) - {*found, *aside}:
        remedy = (
            "Name one column after each node, or let the graph be built from the data. To train on "
            "some of the nodes, leave out the other columns of numbers."
        )
        raise _mismatch(graph, columns, found, remedy)
    if only_count([columns[at] for at in np.sort(found[kept])]):
        remedy = "Columns that are just counted off name no nodes, so there must be one for each."
        raise _mismatch(graph, columns, found, remedy)
    part = graph.subgraph(kept)
    notices = [
        f"Only {len(kept):,} of the {graph.n_nodes:,} nodes of {graph.title} have a column among "
        f"the inputs, so training uses those and the {counted(part.n_edges, 'edge')} between "
        f"them. Left out {listed(graph.names[found < 0])}."
    ]
    if len(alone := part.names[(part.neighbour_counts == 0) & (graph.neighbour_counts[kept] > 0)]):
        notices.append(
            f"That leaves {counted(len(alone), 'node')} without neighbours: {listed(alone)}. "
            "A graph built on just the nodes with readings may do better."
        )
    return part, notices


def only_count(names: Sequence[object]) -> bool:
    """Whether these are 0, 1, 2, … or 1, 2, 3, …, which is what a table has in place of names."""
    texts = list(map(str, names))
    return any(texts == [str(start + at) for at in range(len(texts))] for start in (0, 1))


def _mismatch(graph: Graph, columns: Sequence[object], found: Ints, remedy: str) -> InputError:
    missing = graph.names[found < 0]
    spare = [columns[at] for at in sorted(set(range(len(columns))) - set(found))]
    others = f" {counted(len(spare), 'column')} matched no node: {listed(spare)}." if spare else ""
    return InputError(
        f"The data has no column for {counted(len(missing), 'node')} of {graph.title}: "
        f"{listed(missing)}.{others} {remedy}"
    )


def as_numbers(signals: Any) -> Floats:
    """``signals`` as a finite (samples, nodes, channels) array, in the precision given."""
    if sparse.issparse(signals := detached(signals)):
        check_memory(4 * np.prod(signals.shape), "These signals", "Use fewer samples or nodes.")
        signals = signals.astype(np.float32).toarray()
    if isinstance(signals, pd.DataFrame):
        if len(text := signals.select_dtypes(exclude=["number", "bool"]).columns):
            raise InputError(f"Signals must hold real numbers, unlike {listed(text)}.")
        signals = signals.to_numpy(np.float64, na_value=np.nan)
    try:
        values = np.asarray(signals)
    except ValueError:
        raise InputError(f"The samples differ in size. {MANY_GRAPHS}") from None
    if values.dtype.kind not in "biuf":
        raise InputError("Signals must hold real numbers.")
    if values.ndim not in (2, 3) or not values.size:
        raise InputError(
            "Signals must have shape (samples, nodes) or (samples, nodes, channels), with at least "
            f"one sample, not {values.shape}."
        )
    values = np.atleast_3d(values)
    if (bad := ~np.isfinite(values).all(axis=(1, 2))).any():
        raise InputError(
            f"Found NaN or infinite values in {counted(int(bad.sum()), 'signal')}, "
            f"the first at index {bad.argmax()}. Fill them in."
        )
    return values


def on_nodes(graph: Graph, signals: Any) -> Floats:
    """`as_numbers`, with a value for each node of ``graph``. A table's columns align by name."""
    if isinstance(signals, pd.DataFrame):
        signals = signals.iloc[:, match_nodes(graph, signals.columns)]
    elif graph.grid_shape and getattr(signals, "shape", ())[1:3] == graph.grid_shape:
        signals = np.reshape(detached(signals), (len(signals), graph.n_nodes, -1))
    values, n = as_numbers(signals), graph.n_nodes
    if values.shape[1] != n:
        raise InputError(
            f"Signals on {graph.title} must have shape (samples, {n}) or (samples, {n}, channels), "
            f"not {np.shape(detached(signals))}."
        )
    return values


def as_samples(graph: Graph, signals: Any) -> Floats:
    """`on_nodes` in float32, as a network takes them."""
    values = on_nodes(graph, signals)
    if values.dtype == np.float64 and max(values.max(), -values.min()) > np.finfo(np.float32).max:
        raise InputError("The signals are too large for float32. Divide them by a constant.")
    return np.require(values, np.float32, ["C", "W"])
