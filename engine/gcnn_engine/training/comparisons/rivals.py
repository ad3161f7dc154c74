"""Other graphs for a task's nodes, and the network that uses no graph at all."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError
from gcnn_engine.constructions.features import feature_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.samples.matching import listed, named_like, only_count
from gcnn_engine.nn.architecture import parse
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task

GIVEN = "given"
_NEIGHBOURS = 8
#: Enough samples to rank correlations; more would only cost time.
_MOST_SAMPLES = 20_000
_WIDTHS = 16, 2048


def constructions(task: Task) -> dict[str, str]:
    """The graphs that `construct` can build for this task, each with a description."""
    found = {GIVEN: "The task's own graph"}
    if task.graph.weighted:
        found["unweighted"] = "The same edges, all of weight 1"
    if task.graph.positions is not None:
        found["positions"] = "Each node joined to its nearest in space"
    if task.per_node:
        found["features"] = "Each node joined to those with the most similar features"
    else:
        found["correlation"] = "Each node joined to those most correlated with it in training"
        found["covariance"] = "Each node joined to those that vary most with it in training"
    return found


def read_construction(task: Task, name: str) -> tuple[str, int]:
    """The kind and the number of neighbours in a name such as "correlation" or "positions:4"."""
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
    """One of the task's `constructions`. It never sees a target, or a held-out signal."""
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
        centred = samples - samples.mean(
            axis=0, dtype=np.float64
        )  # each channel about its own mean
        rows = centred.transpose(0, 2, 1).reshape(-1, graph.n_nodes)
        built = feature_graph(
            rows, k, measure="covariance" if kind == "covariance" else "correlation"
        )
    return replace(graph, weights=built.weights, arcs=None, notices=(), title=name)


def aligned(task: Task, other: object) -> Graph:
    """Another graph on the task's nodes, in the task's order. A matrix is taken to be in it.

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


def uses_edges(settings: Settings) -> bool:
    """Whether the network has a convolution that follows the graph."""
    convolves = any(layer.kind == "GC" for layer in parse(settings.architecture))
    return convolves and FAMILIES[settings.family].uses_edges


def without_graph(task: Task, settings: Settings, parameters: int) -> Settings:
    """The nearest network to one of so many ``parameters`` that knows nothing of the edges.

    For nodes it is the same layers with no propagation. For signals it is the dense layers alone,
    as pooling follows the graph too; if there are none, it is one of about the same total size.
    """
    if task.per_node:
        return replace(settings, family="perceptron")
    dense = [f"FC{each.size}" for each in parse(settings.architecture) if each.kind == "FC"]
    width = parameters // (task.splits["train"][0][0].size + task.n_outputs)
    architecture = "-".join(dense) or f"FC{np.clip(width, *_WIDTHS)}"
    return replace(settings, architecture=architecture, family="perceptron")
