"""Other graphs for a task's nodes: built from its data, or matched to it by name."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError
from gcnn_engine.constructions.features import Measure, feature_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.samples.matching import listed, named_like, only_count
from gcnn_engine.training.tasks.schema import Level
from gcnn_engine.training.tasks.task import Task

GIVEN = "given"
_NEIGHBOURS = 8
#: Enough samples to rank correlations; more would only cost time.
_MOST_SAMPLES = 20_000


def constructions(task: Task) -> dict[str, str]:
    """The graphs that `construct` can build for ``task``, each with a description."""
    found = {GIVEN: "The task's own graph"}
    if task.graph.weighted:
        found["unweighted"] = "The same edges, all of weight 1"
    if task.graph.positions is not None:
        found["positions"] = "Each node joined to its nearest in space"
    if task.level is Level.NODE:
        found["features"] = "Each node joined to those with the most similar features"
    else:
        found["correlation"] = "Each node joined to those most correlated with it in training"
        found["covariance"] = "Each node joined to those that vary most with it in training"
    return found


def read_construction(task: Task, name: str) -> tuple[str, int]:
    """The kind and the neighbours that a ``name`` such as "positions:4" means for ``task``."""
    kind, colon, k = name.strip().lower().partition(":")
    if kind not in constructions(task):
        choices = ", ".join(constructions(task))
        raise InputError(f"There is no graph {name[:40]!r} for this data. Choose from {choices}.")
    if colon and kind in (GIVEN, "unweighted"):
        raise InputError(f"The {kind} graph takes no number of neighbours.")
    if colon and not (k.isdecimal() and len(k) < 8 and int(k) > 0):
        raise InputError(f"Give the number of neighbours as in {kind}:8, not {name[:40]!r}.")
    return kind, int(k) if colon else _NEIGHBOURS


def construct(task: Task, name: str) -> Graph:
    """The ``task``'s construction of this ``name``. It sees no target or held-out signal."""
    (kind, k), graph = read_construction(task, name), task.graph
    inputs = task.splits["train"][0]
    if kind == GIVEN:
        return graph
    if kind == "unweighted":
        built = replace(graph, weights=graph.weights.sign())
    elif kind == "positions" and graph.positions is not None:
        built = knn_graph(
            graph.positions, k, metric="great-circle" if graph.geographic else "euclidean"
        )
    elif kind == "features":
        built = knn_graph(inputs[0], k)
    else:
        samples = inputs[:: -(-len(inputs) // _MOST_SAMPLES)]
        centred = samples - samples.mean(axis=0, dtype=np.float64)  # each channel on its own
        rows = centred.transpose(0, 2, 1).reshape(-1, graph.n_nodes)
        built = feature_graph(rows, k, measure=cast(Measure, kind))
    return replace(graph, weights=built.weights, arcs=None, notices=(), title=name)


def aligned(task: Task, other: object) -> Graph:
    """The graph ``other``, in the order of the ``task``'s nodes. A matrix is taken to be in it.

    If the task's nodes have names of their own, the graph may have further nodes.
    """
    own = task.graph
    graph, _ = named_like(as_graph(other), own.names.tolist())
    names, wanted = graph.names.astype(str), own.names.astype(str)
    if wanted.isin(names).all() and (graph.n_nodes == own.n_nodes or not only_count(wanted)):
        graph = graph.subgraph(names.get_indexer(wanted))
    elif graph.n_nodes != own.n_nodes or not graph.names.equals(pd.RangeIndex(graph.n_nodes)):
        sides = {"lacks": wanted.difference(names), "has no data for": names.difference(wanted)}
        faults = " and ".join(
            f"{verb} {listed(nodes)}" for verb, nodes in sides.items() if len(nodes)
        )
        raise InputError(f"The graph {graph.title!r} is not on the data's nodes: it {faults}.")
    return replace(own, weights=graph.weights, arcs=None, notices=(), title=graph.title)
