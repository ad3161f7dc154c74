"""The paper's notation for networks, and what a network would cost. Nothing here needs torch."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, cast

from gcnn_engine.base.errors import InputError, check_choice, check_integer, counted
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.nn.families import FAMILIES, ConvSpec, Cost, Family

if TYPE_CHECKING:
    from gcnn_engine.coarsening import Tree
    from gcnn_engine.graphs.graph import Graph

PAPER = "GC32-P4-GC64-P4-FC512"
MAX_LAYERS = 64

LayerKind = Literal["GC", "C", "P", "FC"]


@dataclass(frozen=True)
class Layer:
    """One word of the notation, such as GC32."""

    kind: LayerKind
    size: int

    @property
    def levels(self) -> int:
        """The coarsening levels that the layer uses up: P4 takes two."""
        return self.size.bit_length() - 1 if self.kind == "P" else 0

    def __str__(self) -> str:
        return f"{self.kind}{self.size}"


def parse(architecture: str) -> tuple[Layer, ...]:
    """The layers of ``architecture``, without the output layer that every network ends in.

    GCk is a graph convolution with k feature maps, Ck an ordinary 5×5 convolution, Pk a max
    pooling of size k, and FCk a dense layer of k units.

    >>> layers = parse("gc32-p4-fc512")
    >>> [str(layer) for layer in layers], sum(layer.levels for layer in layers)
    (['GC32', 'P4', 'FC512'], 2)
    """
    if not isinstance(architecture, str):
        raise InputError(f"An architecture is text such as {PAPER!r}, not {architecture!r}.")
    words = re.findall(r"[^\s,\-–—]+", architecture)
    if len(words) > MAX_LAYERS:
        raise InputError(f"The architecture has {len(words):,} layers; the limit is {MAX_LAYERS}.")
    layers: list[Layer] = []
    for word in words:
        match = re.fullmatch(r"(GC|C|P|FC)([1-9][0-9]{0,11})", word.upper())
        if not match:
            raise InputError(
                f"Cannot read the layer {word[:30]!r}. Join layers with hyphens, as in {PAPER}: "
                "GC (graph convolution), C (5×5 convolution), P (pooling) or FC (dense), "
                "each followed by a size of at least 1."
            )
        layer = Layer(cast(LayerKind, match[1]), int(match[2]))
        if layer.kind == "P" and layer.size.bit_count() != 1:
            raise InputError(f"Cannot pool by {layer.size}: use a power of 2, such as P2 or P4.")
        if layers and layers[-1].kind == "FC" and layer.kind != "FC":
            raise InputError(f"{layer} cannot follow {layers[-1]}: dense layers come last.")
        layers.append(layer)
    if {"GC", "C"} <= {layer.kind for layer in layers}:
        raise InputError("Use either graph convolutions (GC) or ordinary ones (C), not both.")
    return tuple(layers)


def family_of(architecture: str, family: str) -> Family:
    """The entry of `FAMILIES` named ``family``, or the ordinary CNN for an architecture with C."""
    check_choice("family", family, FAMILIES)
    return FAMILIES["cnn" if any(layer.kind == "C" for layer in parse(architecture)) else family]


@dataclass(frozen=True)
class Stage:
    """A layer in its place: the shape of its output for one sample, and its parameters."""

    layer: Layer
    nodes: int
    channels: int
    parameters: int = 0


@dataclass(frozen=True)
class Footprint:
    """The numbers that a network holds, counted from its shapes."""

    stages: tuple[Stage, ...]
    #: Kept for the backward pass, for each sample of a batch.
    activations: int
    #: Eigenvectors and gains, which do not grow with the batch.
    constants: int

    @property
    def parameters(self) -> int:
        return sum(stage.parameters for stage in self.stages)

    def training_bytes(self, batch_size: int) -> int:
        """In float32, with gradients for everything and Adam's two averages for each weight."""
        return 4 * (4 * self.parameters + 2 * self.activations * batch_size + self.constants)


def footprint(
    layers: Sequence[Layer],
    graphs: Sequence[Graph],
    *,
    K: int,
    in_channels: int,
    family: Family,
    per_node: bool = False,
) -> Footprint:
    """Count all of a network's ``layers``. Its i-th pooling leads to ``graphs[i + 1]``."""
    K = check_integer("K", K, 1, MAX_TERMS)
    width = check_integer("in_channels", in_channels, 1)
    coarser = iter(graphs)
    graph = next(coarser)
    nodes = graph.n_nodes
    stages, activations, constants = [], nodes * width, 0
    for layer in layers:
        if layer.kind == "P":
            graph = next(coarser)
            nodes = graph.n_nodes
            activations += 2 * nodes * width
            stages.append(Stage(layer, nodes, width))
            continue
        if layer.kind == "FC" and not per_node:
            nodes, width = 1, nodes * width
        dense = Cost(width * layer.size)
        cost = dense if layer.kind == "FC" else family.cost(ConvSpec(graph, width, layer.size, K))
        stages.append(Stage(layer, nodes, layer.size, cost.weights + layer.size))
        activations += cost.activations + nodes * layer.size
        constants += cost.constants
        width = layer.size
    return Footprint(tuple(stages), activations, constants)


def with_output(
    layers: Sequence[Layer], n_classes: int, per_node: bool = False, dense: bool = False
) -> list[Layer]:
    """``layers`` and the output layer: a convolution if it follows one and labels every node."""
    if per_node and any(layer.kind == "P" for layer in layers):
        raise InputError("A network that answers for every node cannot pool: remove its P layers.")
    kind = layers[-1].kind if per_node and layers and not dense else "FC"
    return [*layers, Layer(kind, check_integer("n_classes", n_classes, 1))]


def pooled_graphs(layers: Sequence[Layer], graph: Graph, tree: Tree | None) -> list[Graph]:
    """``graph``, and the level of ``tree`` that each pooling leads to."""
    needed, held = sum(layer.levels for layer in layers), tree.levels if tree else 0
    if needed > held:
        raise InputError(
            f"The pooling layers use {counted(needed, 'level')}, but the tree has {held}. "
            f"Coarsen with levels={needed}."
        )
    graphs, level = [graph], 0
    for layer in layers:
        if layer.kind == "P":
            level += layer.levels
            graphs.append(tree.graphs[level] if tree else graph)
    return graphs


def estimate_memory(
    architecture: str,
    graph: Graph,
    tree: Tree | None = None,
    *,
    K: int = 25,
    batch_size: int = 100,
    in_channels: int = 1,
    n_classes: int = 10,
    family: str = "chebyshev",
) -> int:
    """The bytes that training would need at its peak, erring high. Nothing is built.

    ``tree`` is needed when the architecture pools.

    >>> from gcnn_engine import grid_graph
    >>> round(estimate_memory("GC32", grid_graph(28)) / 2**20)
    39
    """
    layers = parse(architecture)
    graphs = pooled_graphs(layers, graph, tree)
    whole = with_output(layers, n_classes)
    counts = footprint(
        whole, graphs, K=K, in_channels=in_channels, family=family_of(architecture, family)
    )
    return counts.training_bytes(check_integer("batch_size", batch_size, 1))
