"""Whole networks from the paper's notation."""

from collections import Counter, OrderedDict
from itertools import accumulate
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module

from gcnn_engine.backends.registry import backend_for
from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.foreign import check_indices
from gcnn_engine.base.limits import check_memory
from gcnn_engine.coarsening import DEFAULT_METHOD, Tree, coarsen
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import Kind
from gcnn_engine.nn import blocks, loading
from gcnn_engine.nn.architecture import WEIGHTED, LayerSpec, family_of, levels_needed, parse
from gcnn_engine.nn.base import GraphConv, Structured, check_tensor
from gcnn_engine.nn.blueprint import Blueprint, Stage, check_depth
from gcnn_engine.nn.dense import Dense, Dropout, FlatReLU
from gcnn_engine.nn.pooling import ClusterUnpool, TreePool

_SMALLER = "Use fewer feature maps or units, a smaller K, or more pooling"
_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}


class Network(Structured):
    """The result of `build`. ``layers`` holds the named layers, from ``conv1`` to ``output``.

    It follows ``blueprint`` on ``graph``, and pools along ``tree`` or else in its family's way.

    The ``state_dict`` carries the hierarchy and a fingerprint of the graph. Loading refuses another
    graph. It takes on another hierarchy, unless that would undo a change to the layers or resize a
    weight for which an optimiser has state.
    """

    def __init__(self, blueprint: Blueprint, graph: Graph, tree: Tree | None) -> None:
        super().__init__()
        self.blueprint, self.graph, self.tree = blueprint, graph, tree
        pools: list[Any] = []

        def pool(fine: Graph, level: int, layer: LayerSpec) -> Graph:
            if tree is not None:
                pools.append(TreePool(tree, level, layer.size))
                return tree.graphs[level + layer.levels]
            assert blueprint.family.pooling
            module, coarse = blueprint.family.pooling(fine, layer.size)
            pools.append(module)
            return coarse

        self.footprint = blueprint.footprint(graph, pool)
        check_memory(self.footprint.model_bytes, "This network", f"{_SMALLER}.")
        self.layers = _stack(blueprint, self.footprint.stages, pools)
        self._built = loading.structured_parts(self.layers)

    def check_batch(self, batch_size: int, device: torch.device) -> None:
        """Refuse to train on batches of ``batch_size`` if that passes the budget of ``device``."""
        remedy = f"{_SMALLER}, or a smaller batch." if batch_size > 1 else f"{_SMALLER}."
        needed = self.footprint.trainer_bytes(batch_size)
        check_memory(needed, "Training this network", remedy, backend_for(device).memory_budget)

    @property
    def convolutions(self) -> list[GraphConv]:
        return [layer for layer in self.modules() if isinstance(layer, GraphConv)]

    def forward(self, x: Tensor) -> Tensor:
        """The logits of ``x``: (batch, nodes, channels), (nodes, channels) or (batch, nodes)."""
        n, channels = self.graph.n_nodes, self.blueprint.in_channels
        if isinstance(x, Tensor) and channels == 1 and x.shape[1:] == (n,) and x.shape != (1, 1):
            check_indices(x)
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
        found, levels = {}, levels_needed(self.blueprint.layers)
        if self.tree and levels:
            found["hierarchy"] = torch.tensor(np.concatenate(self.tree.parents[:levels]))
        convolves = any(stage.layer.kind == "GC" for stage in self.footprint.stages)
        if found or (convolves and self.blueprint.family.uses_edges):
            found["graph"] = torch.tensor(loading.fingerprint(self.graph))
        return found

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        own, graph = self.structure(), state_dict.pop(prefix + "graph", None)
        if "graph" in own:
            if graph is not None:  # version 0.1.0 saved none
                loading.check_fingerprint(self.graph, graph)
            state_dict[prefix + "graph"] = own["graph"]
        saved = state_dict.get(prefix + "hierarchy")
        if "hierarchy" in own and saved is not None and not own["hierarchy"].equal(saved.cpu()):
            tree = loading.saved_tree(self.graph, saved)
            check_depth(self.blueprint.layers, tree)
            if graph is None:
                loading.check_pairs(tree)
            other = Network(self.blueprint, self.graph, tree)
            # A trial, so that weights which do not fit are refused before anything has changed.
            inner = {key.removeprefix(prefix + "layers."): v for key, v in state_dict.items()}
            other.layers.load_state_dict(inner, strict=False)
            loading.take_structure(self.layers, self._built, other.layers)
            self.tree, self.footprint = tree, other.footprint
        super()._load_from_state_dict(state_dict, prefix, *rest)


def _stack(
    blueprint: Blueprint, stages: tuple[Stage, ...], pools: list[Any]
) -> torch.nn.Sequential:
    rng = torch.Generator().manual_seed(blueprint.seed)
    #: The network's layers, then those of each branch that is still open.
    nested: list[OrderedDict[str, Module]] = [OrderedDict()]
    counts: Counter[str] = Counter()
    #: Whether the activation of the latest convolution or dense layer is still to come.
    pending = False
    placed_dropout = any(stage.layer.kind == "D" for stage in stages)

    def add(role: str, module: Module) -> None:
        counts[role] += 1
        nested[-1][f"{role}{counts[role]}"] = module

    def activate() -> None:
        nonlocal pending
        if pending:
            add(blueprint.activation, _ACTIVATIONS[blueprint.activation]())
        pending = False

    for place, stage in enumerate(stages):
        layer, kind = stage.layer, stage.layer.kind
        steps = ({"P": 1, "U": -1}.get(later.layer.kind, 0) for later in stages[place:])
        skips = kind == "P" and 0 in accumulate(steps)  # a U undoes this pooling
        normalises = kind in ("LN", "BN") and stages[place - 1].layer.kind in WEIGHTED
        if kind == "FC" and not (blueprint.per_node or counts["dense"] or counts["gap"]):
            if pending and blueprint.activation == "relu":
                nested[-1]["relu+flatten"], pending = FlatReLU(), False
            else:
                activate()
                nested[-1]["flatten"] = torch.nn.Flatten()
        # A rising function commutes with a max, so it waits until the pooling has left less to do.
        if layer.opens or skips or not (kind == "P" or normalises):
            activate()
        if layer.opens or skips:
            nested.append(OrderedDict())
        usual = kind in WEIGHTED and not placed_dropout and (blueprint.per_node or counts["dense"])
        share = layer.size / 100 if kind == "D" and layer.size else blueprint.dropout
        if share and (usual or kind == "D"):
            add("dropout", Dropout(share))
        match kind:
            case "GC" | "C":
                spec = blueprint.spec(stage.graph, stage.n_in, layer.size)
                add("conv", blueprint.family.make(spec, generator=rng, **blueprint.options))
            case "FC" | "L":
                role = "dense" if kind == "FC" else "linear"
                add(role, Dense(stage.n_in, layer.size, generator=rng))
            case "LN" | "BN":
                add("norm", (blocks.LayerNorm if kind == "LN" else blocks.BatchNorm)(stage.n_in))
            case "GAP":
                add("gap", blocks.GlobalMeanPool())
            case "P":
                add("pool", pools[counts["pool"]])
            case "U":
                pool: Any = next(iter(nested[-1].values()))
                add("unpool", ClusterUnpool(pool.clusters.array))
                add("concat", blocks.Concat())
                add("skip", blocks.Branch(nested.pop()))
        pending |= kind in ("GC", "C", "FC")
        if layer.closes:
            activate()
            add("add", blocks.Add())
            add("block", blocks.Branch(nested.pop()))
    nested[0]["output"] = nested[0].popitem()[1]
    return torch.nn.Sequential(nested[0])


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
    activation: Literal["relu", "tanh"] = "relu",
    per_node: bool = False,
    dense_output: bool = False,
    seed: int = 0,
    **options: Any,
) -> Network:
    """The network of ``architecture`` (see `parse`) on ``graph``.

    It maps (batch, nodes, ``in_channels``) to (batch, ``n_classes``) logits or, with ``per_node``,
    to (batch, nodes, ``n_classes``) through one more convolution, or a ``dense_output``.

    ``family`` says what GC means (see `FAMILIES`). Each such layer gets ``K``, the ``options``, and
    its level's Laplacian of this ``kind`` and ``lmax``. Pooling follows ``tree``, or else the
    family's own clusters or a coarsening by ``method``. ``activation`` follows each GC, C and FC.
    Unless D says where, the share ``dropout`` is dropped after each dense layer or, with
    ``per_node``, before every layer. ``seed`` draws the hierarchy and the weights.

    >>> from gcnn_engine import grid_graph
    >>> model = build("GC32-P4-GC64-P4-FC512", grid_graph(28), n_classes=10, K=25)
    >>> model(torch.zeros(5, 784, 1)).shape
    torch.Size([5, 10])
    """
    layers, filters = parse(architecture), family_of(architecture, family)
    graph = ensure_graph(graph)
    check_choice("activation", activation, _ACTIVATIONS)
    seed = check_integer("The seed", seed, 0, 2**63 - 1)
    shape = layers, n_classes, K, in_channels, filters, per_node
    blueprint = Blueprint(*shape, kind, lmax, dropout, seed, activation, dense_output, options)
    if tree is None:
        tree = None if filters.pooling else coarsen(graph, levels_needed(layers), method, seed)
    elif not isinstance(tree, Tree):
        raise InputError(f"tree must be the result of coarsen(), not a {type(tree).__name__}.")
    elif filters.on_pixels:
        raise InputError("An ordinary CNN pools over blocks of pixels, so it takes no tree.")
    elif not graph.has_weights_of(tree.graphs[0]):
        raise InputError("The tree was made from another graph. Coarsen this one.")
    else:
        check_depth(layers, tree)
    return Network(blueprint, graph, tree)
