"""One hooked pass through a model, and the list of layers that it yields."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import Module

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.inspection import pyg
from gcnn_engine.inspection.banks import Bank, ImpulseBank, SeriesBank
from gcnn_engine.inspection.levels import LayerGraph, same_edges
from gcnn_engine.inspection.replica import as_array
from gcnn_engine.inspection.samples import first_tensor
from gcnn_engine.nn.base import GraphConv
from gcnn_engine.nn.blocks import Branch
from gcnn_engine.nn.dense import Dropout
from gcnn_engine.nn.grid import GridPool
from gcnn_engine.nn.pooling import ClusterPool, TreePool
from gcnn_engine.nn.routes import OperatorConv

#: These do nothing outside training.
_IDLE = (Dropout, torch.nn.Dropout, torch.nn.Dropout1d, torch.nn.AlphaDropout, torch.nn.Identity)


@dataclass(frozen=True, eq=False)
class Layer:
    """One step of a sample's way through the model."""

    name: str
    kind: str
    #: Of its output for one sample, with the nodes first if it has a `level`. None if not known.
    shape: tuple[int, ...] | None
    parameters: int = 0
    #: The graph that its output is a signal on, if it is one.
    level: LayerGraph | None = None
    bank: Bank | None = None
    #: Whether the model holds this output as (channels, nodes).
    transposed: bool = False


@dataclass(frozen=True, eq=False)
class Call:
    """One call of a module, with its output for the sample that is being followed."""

    name: str
    module: Module
    value: Floats | None = None
    capture: pyg.Capture | None = None


def is_graph_layer(module: Module) -> bool:
    return isinstance(module, GraphConv) or pyg.has_filters(module)


def parts_of(model: Module, prefix: str = "") -> Iterator[tuple[str, Module]]:
    """The modules that count as layers, in the order of their definition."""
    children = [pair for pair in model.named_children() if pair[0] != "parametrizations"]
    if is_graph_layer(model) or pyg.is_pyg(model, "MessagePassing") or not children:
        if not isinstance(model, _IDLE):
            yield prefix.removeprefix(".").removeprefix("layers.") or type(model).__name__, model
        return
    for name, child in children:
        # The layers of a built network have distinct names, whichever branch they are in.
        yield from parts_of(child, prefix if isinstance(child, Branch) else f"{prefix}.{name}")


@contextmanager
def tracing(
    model: Module, keep: Callable[[Tensor], Tensor], operators: bool = False
) -> Iterator[list[Call]]:
    """Note each call of a layer inside the block. ``keep`` picks one sample out of an output."""
    calls: list[Call] = []
    names = {module: name for name, module in parts_of(model)}
    seen: Counter[Module] = Counter()
    propagated: dict[Module, Any] = {}

    def called(module: Module, arguments: Any, keywords: Any, result: Any) -> None:
        if (output := first_tensor(result)) is None:
            return
        seen[module] += 1
        name = f"{names[module]} ({seen[module]})" if seen[module] > 1 else names[module]
        capture = None
        if operators and pyg.has_filters(module):
            # The copies are safe from a later layer that works in place.
            given = tuple(a.clone() if isinstance(a, Tensor) else a for a in arguments)
            sent = propagated.pop(module, None)
            capture = pyg.Capture(module, given, keywords, sent, output.clone())
        calls.append(Call(name, module, as_array(keep(output.to_dense())), capture))

    with ExitStack() as hooks:
        for module in names:
            hooks.enter_context(module.register_forward_hook(called, with_kwargs=True))
            if operators and pyg.has_filters(module):
                layer: Any = module
                hooks.enter_context(
                    layer.register_propagate_forward_pre_hook(propagated.__setitem__)
                )
        yield calls


def describe(calls: list[Call], base: LayerGraph, copies: int) -> tuple[list[Layer], list[str]]:
    """The layer of each call, and sentences about whatever should be known of them."""
    levels, layers, notes = {base.graph.n_nodes: base}, [], []
    for call in calls:
        module, bank, level = call.module, None, None
        if isinstance(module, ClusterPool | GridPool) and len(module.clusters.array) in levels:
            clusters, title = module.clusters.array, f"the graph after {call.name}"
            if isinstance(module, TreePool):
                title = f"coarsening level {module.level + module.size.bit_length() - 1}"
            level = levels[len(clusters)].pooled(clusters, title)
            levels[level.graph.n_nodes] = level
        elif isinstance(module, GraphConv):
            bank = _bank_of(module)
        elif call.capture:
            bank, warning = pyg.bank_of(call.capture, copies)
            notes += [f"{call.name} {warning}."] if warning else []
        if bank is not None:
            level = _level_of(call, bank, levels)
            own = bank.graph if isinstance(bank, SeriesBank) and bank.reach else base.graph
            if level is base and not same_edges(own, base.graph):
                notes.append(f"{call.name} runs on other edges than those of the graph drawn.")
        shape = None if call.value is None else call.value.shape
        if shape is None and bank is not None and level is not None:
            shape = level.graph.n_nodes, bank.out_channels
        transposed = False
        if shape and len(shape) == 2:
            transposed = shape[0] not in levels and shape[1] in levels
            shape = shape[::-1] if transposed else shape
            level = level or levels.get(shape[0])
        count = sum(weight.numel() for weight in module.parameters())
        kind = type(module).__name__
        layers.append(Layer(call.name, kind, shape, count, level, bank, transposed))
    sizes = [layer.level.graph.n_nodes for layer in layers if layer.bank and layer.level]
    pooled = any(level.owners is not None for level in levels.values() if level is not base)
    if sizes and base.graph.n_nodes not in sizes and not pooled:
        raise InputError(
            f"The model's first graph layer works on {sizes[0]:,} nodes, but the graph has "
            f"{base.graph.n_nodes:,}. Pass the graph that the model was made for."
        )
    return layers, notes


def _bank_of(layer: GraphConv) -> Bank:
    if not isinstance(layer, OperatorConv):
        return ImpulseBank(layer)

    def coefficients(source: int) -> Floats:
        return as_array(layer.coefficients()[:, source]).astype(float)

    return SeriesBank(layer.series(), coefficients, layer.in_channels)


def _level_of(call: Call, bank: Bank, levels: dict[int, LayerGraph]) -> LayerGraph:
    """The known level with this layer's nodes, or else a new one that is the layer's own graph."""
    layer: Any = call.module
    n = bank.graph.n_nodes if isinstance(bank, SeriesBank) else layer.n_nodes
    if n not in levels:
        graph = bank.graph if isinstance(bank, SeriesBank) else Graph(sparse.csr_array((n, n)))
        levels[n] = LayerGraph(graph, None, f"the graph of {call.name}")
    return levels[n]
