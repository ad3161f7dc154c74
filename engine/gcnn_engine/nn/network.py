"""Whole networks from the paper's notation."""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.limits import check_memory
from gcnn_engine.coarsening import DEFAULT_METHOD, Tree, coarsen, tree_from_parents
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import Kind
from gcnn_engine.nn import architecture as notation
from gcnn_engine.nn.base import GraphConv, Structured, check_tensor
from gcnn_engine.nn.dense import Dense, Dropout, FlatReLU
from gcnn_engine.nn.families import ConvSpec, Family
from gcnn_engine.nn.pooling import TreePool

Activation = Literal["relu", "tanh"]

_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}


@dataclass(frozen=True)
class Blueprint:
    """Everything but the graph and its hierarchy that decides a network. See `build`."""

    layers: tuple[notation.Layer, ...]
    n_classes: int
    K: int
    in_channels: int
    family: Family
    kind: Kind
    lmax: float | Literal["estimate"] | None
    dropout: float
    per_node: bool
    seed: int
    activation: Activation = "relu"
    dense_output: bool = False
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def with_output(self) -> list[notation.Layer]:
        return notation.with_output(self.layers, self.n_classes, self.per_node, self.dense_output)

    def convolution(self, graph: Graph, n_in: int, n_out: int, rng: torch.Generator) -> GraphConv:
        spec = ConvSpec(graph, n_in, n_out, self.K, self.kind, self.lmax)
        return self.family.make(spec, generator=rng, **self.options)

    def poolings(self, graph: Graph, tree: Tree | None) -> tuple[list[Module], list[Graph]]:
        """The pooling layers, and ``graph`` followed by the graph that each leads to."""
        pools: list[Module] = []
        graphs, level = [graph], 0
        for layer in (layer for layer in self.layers if layer.kind == "P"):
            if tree is not None:
                pools.append(TreePool(tree, level, layer.size))
                level += layer.levels
                graphs.append(tree.graphs[level])
            elif self.family.pooling:
                pool, coarse = self.family.pooling(graphs[-1], layer.size)
                pools.append(pool)
                graphs.append(coarse)
        return pools, graphs


class Network(Structured):
    """The result of `build`. ``layers`` holds the named layers, from ``conv1`` to ``output``.

    The ``state_dict`` carries the hierarchy. A network that loads one with another hierarchy takes
    it on, so the saved model's answers come back whatever seed this one was built with.
    """

    def __init__(self, blueprint: Blueprint, graph: Graph, tree: Tree | None) -> None:
        super().__init__()
        self.blueprint, self.graph, self.tree = blueprint, graph, tree
        pools, graphs = blueprint.poolings(graph, tree)
        self.footprint = notation.footprint(
            blueprint.with_output,
            graphs,
            K=blueprint.K,
            in_channels=blueprint.in_channels,
            family=blueprint.family,
            per_node=blueprint.per_node,
        )
        self.check_batch(1)
        self.layers = _stack(blueprint, pools, graphs)

    def check_batch(self, batch_size: int) -> None:
        """Refuse to train on batches of this size if that would pass the memory limit."""
        smaller = ", or a smaller batch" if batch_size > 1 else ""
        check_memory(
            self.footprint.training_bytes(batch_size),
            "Training this network",
            f"Use fewer feature maps or units, a smaller K, or more pooling{smaller}.",
        )

    @property
    def convolutions(self) -> list[GraphConv]:
        return [layer for layer in self.layers if isinstance(layer, GraphConv)]

    def forward(self, x: Tensor) -> Tensor:
        """The logits of (batch, nodes, channels), of (nodes, channels), or of (batch, nodes)."""
        n, channels = self.graph.n_nodes, self.blueprint.in_channels
        if isinstance(x, Tensor) and channels == 1 and x.shape[1:] == (n,) and x.shape != (1, 1):
            x = x.to_dense()[..., None]
        check_tensor(x, n)
        if x.layout != torch.strided and x.ndim == 2 and self.blueprint.per_node:
            logits: Tensor = self.layers(x.to_sparse_csr())
            return logits
        batch = x.to_dense() if x.ndim == 3 else x.to_dense()[None]
        if not self.blueprint.family.on_pixels:  # graph layers stay node-major once it is
            batch = batch.transpose(0, 1).contiguous().transpose(0, 1)
        answers: Tensor = self.layers(batch)
        return (answers if x.ndim == 3 else answers[0]).contiguous()

    def structure(self) -> dict[str, Tensor]:
        levels = sum(layer.levels for layer in self.blueprint.layers)
        if self.tree is None or not levels:
            return {}
        return {"hierarchy": torch.tensor(np.concatenate(self.tree.parents[:levels]))}

    def adopt(self, saved: dict[str, Tensor]) -> None:
        rest, n, parents = saved["hierarchy"].numpy(), self.graph.n_nodes, []
        while len(rest) and n > 0:
            parents.append(rest[:n])
            rest, n = rest[n:], int(rest[:n].max()) + 1
        other = Network(self.blueprint, self.graph, tree_from_parents(self.graph, parents))
        # An optimiser may already hold the parameters, so they stay the same objects.
        for old, new in zip(self.layers, other.layers, strict=True):
            for name, parameter in old.named_parameters():
                if parameter.shape != getattr(new, name).shape:
                    parameter.data, parameter.grad = getattr(new, name).data.to(parameter), None
                setattr(new, name, parameter)
        self.tree, self.footprint = other.tree, other.footprint
        self.layers = other.layers.train(self.training)


def _stack(blueprint: Blueprint, pools: list[Module], graphs: list[Graph]) -> torch.nn.Sequential:
    rng = torch.Generator().manual_seed(blueprint.seed)
    named: OrderedDict[str, Module] = OrderedDict()
    counts: Counter[str] = Counter()

    def add(role: str, module: Module) -> None:
        counts[role] += 1
        named[f"{role}{counts[role]}"] = module

    width = blueprint.in_channels
    for layer in blueprint.with_output:
        graph = graphs[counts["pool"]]
        if layer.kind == "P":
            add("pool", pools[counts["pool"]])
            continue
        # A rising function commutes with a max, so it waits until the pooling has left less to do.
        active = counts["conv"] or counts["dense"]
        flattens = layer.kind == "FC" and not blueprint.per_node and not counts["dense"]
        fused = active and flattens and blueprint.activation == "relu"
        if active and not fused:
            add(blueprint.activation, _ACTIVATIONS[blueprint.activation]())
        if flattens:
            named["relu+flatten" if fused else "flatten"] = (
                FlatReLU() if fused else torch.nn.Flatten()
            )
            width *= graph.n_nodes
        if blueprint.dropout and (blueprint.per_node or counts["dense"]):
            add("dropout", Dropout(blueprint.dropout))
        if layer.kind == "FC":
            add("dense", Dense(width, layer.size, generator=rng))
        else:
            add("conv", blueprint.convolution(graph, width, layer.size, rng))
        width = layer.size
    named["output"] = named.popitem()[1]
    return torch.nn.Sequential(named)


def build(
    architecture: str,
    graph: Graph,
    n_classes: int = 10,
    K: int = 25,
    *,
    in_channels: int = 1,
    family: str = "chebyshev",
    kind: Kind = "normalized",
    lmax: float | Literal["estimate"] | None = None,
    tree: Tree | None = None,
    method: str = DEFAULT_METHOD,
    dropout: float = 0.0,
    activation: Activation = "relu",
    per_node: bool = False,
    dense_output: bool = False,
    seed: int = 0,
    **options: Any,
) -> Network:
    """A network in the paper's notation (see `parse`), ending in a layer of ``n_classes`` logits.

    ``family`` says what GC means (see `FAMILIES`), and ``options`` go to each such layer. Pooling
    follows ``tree``, or else a coarsening by ``method`` with this ``seed``; the locally connected
    family pools over its own clusters, and the CNN over blocks of pixels. ``dropout`` follows each
    hidden dense layer. With ``per_node`` the network answers for every node, and the dropout comes
    before every layer; its output layer is a convolution too, unless ``dense_output`` is set.

    >>> from gcnn_engine import grid_graph
    >>> model = build("GC32-P4-GC64-P4-FC512", grid_graph(28), n_classes=10, K=25)
    >>> model(torch.zeros(5, 784, 1)).shape
    torch.Size([5, 10])
    """
    layers, graph = notation.parse(architecture), ensure_graph(graph)
    filters = notation.family_of(architecture, family)
    check_choice("activation", activation, _ACTIVATIONS)
    if not isinstance(dropout, Real) or not 0 <= dropout < 1:
        raise InputError(f"dropout is the share of units to drop, from 0 to below 1: {dropout}.")
    seed = check_integer("The seed", seed, 0, 2**63 - 1)
    if tree is not None:
        _check_tree(tree, graph, filters)
    elif not filters.pooling:
        tree = coarsen(graph, sum(layer.levels for layer in layers), method, seed)
    shape = (layers, n_classes, K, in_channels, filters, kind, lmax)
    blueprint = Blueprint(*shape, dropout, per_node, seed, activation, dense_output, options)
    return Network(blueprint, graph, tree)


def _check_tree(tree: object, graph: Graph, family: Family) -> None:
    if not isinstance(tree, Tree):
        raise InputError(f"tree must be the result of coarsen(), not a {type(tree).__name__}.")
    if family.on_pixels:
        raise InputError("An ordinary CNN pools over blocks of pixels, so it takes no tree.")
    if not graph.has_weights_of(tree.graphs[0]):
        raise InputError("The tree was made from another graph. Coarsen this one.")
