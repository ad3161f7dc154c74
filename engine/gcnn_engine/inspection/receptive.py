"""Which input nodes can reach a unit of a network, through all its convolutions and pools."""

from collections.abc import Sequence

import numpy as np

from gcnn_engine.base.arrays import Bools, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.tree import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.architecture import LayerSpec, parse
from gcnn_engine.nn.blueprint import check_depth


def receptive_field(
    tree: Tree, architecture: str, K: int, unit: int, depth: int | None = None
) -> Ints:
    """The nodes of level 0 that can change ``unit`` after the first ``depth`` layers (default all).

    The layers are those of ``architecture``, pooled along ``tree``, and ``unit`` is a node of the
    level that they end on. Walking back from it, a convolution of ``K`` terms adds K − 1 hops on
    its own level, a pool opens each node into its members, an unpooling leads both to the cluster
    and along its skip, and a dense layer or a global pooling sees everything.

    >>> from gcnn_engine import coarsen, path_graph
    >>> tree = coarsen(path_graph(8), levels=1, visit={0: [0, 2, 4, 6]})
    >>> receptive_field(tree, "GC4-P2", K=2, unit=1).tolist()
    [1, 2, 3, 4]
    """
    layers = graph_layers(architecture)
    layers = layers[: None if depth is None else check_integer("depth", depth, 0, len(layers))]
    hops = check_integer("K", K, 1, MAX_TERMS) - 1
    check_depth(layers, tree)
    if any(layer.flattens for layer in layers):
        return np.arange(tree.graphs[0].n_nodes)
    level = sum(layer.levels for layer in layers)
    skips: list[Bools] = []
    reached = np.arange(tree.graphs[level].n_nodes) == tree.graphs[level].check_node(unit)
    for layer in reversed(layers):
        report("Tracing the receptive field")
        before = level - layer.levels
        if layer.kind == "P":
            reached = reached[tree.ancestors(before, level)] | (skips.pop() if skips else False)
        elif layer.kind == "U":
            skips.append(reached)
            reached = np.bincount(tree.ancestors(level, before), reached) > 0
        elif layer.kind == "GC":
            _widen(tree.graphs[level], reached, hops)
        level = before
    return np.flatnonzero(reached)


def entry_depths(tree: Tree, architecture: str, K: int, node: int) -> Ints:
    """For each input node, the fewest layers after which it reaches the unit above ``node``.

    The fields of a node's ancestors are nested, so this describes them all. −1 is never.
    """
    layers, lineage = graph_layers(architecture), tree.lineage(node)
    check_depth(layers, tree)
    depths = np.full(tree.graphs[0].n_nodes, -1, dtype=np.int32)
    for depth in range(len(layers), -1, -1):
        unit = lineage[sum(layer.levels for layer in layers[:depth])]
        depths[receptive_field(tree, architecture, K, unit, depth)] = depth
    return depths


def graph_layers(architecture: str) -> Sequence[LayerSpec]:
    """The layers of an architecture that runs on the graph."""
    layers = parse(architecture)
    if any(layer.kind == "C" for layer in layers):
        raise InputError("An ordinary convolution (C) does not run on the graph: use GC.")
    return layers


def _widen(graph: Graph, reached: Bools, hops: int) -> None:
    frontier = np.flatnonzero(reached)
    for _ in range(hops):
        near = graph.weights[frontier].indices
        frontier = np.unique(near[~reached[near]])
        if not len(frontier):
            return
        reached[frontier] = True
