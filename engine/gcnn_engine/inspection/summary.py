"""The first look at a model: its layers, what its outputs mean, and what had to be assumed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.inspection import pyg
from gcnn_engine.inspection.answers import Head
from gcnn_engine.inspection.levels import LayerGraph
from gcnn_engine.inspection.replica import Replica, as_array
from gcnn_engine.inspection.samples import ModelInputs, is_data
from gcnn_engine.inspection.trace import Call, Layer, describe, parts_of, tracing
from gcnn_engine.nn.network import Network

_ORDER = "Without inputs, the layers are listed as they were defined, not as they are called."
_EDGES = (
    "PyG's layers are assumed to get this graph's edges and weights, both ways, and their default "
    "lambda_max. Pass inputs= to capture the real ones."
)


@dataclass(frozen=True, eq=False)
class GivenTargets:
    """The arguments of `Head` that the user gives, and where they came from if not from them."""

    targets: Any
    classes: Sequence[Any] | None
    units: tuple[Any, Any] | None
    note: str = ""

    @classmethod
    def of(cls, inputs: Any, targets: Any, classes: Any, units: Any) -> "GivenTargets":
        note, mask = "", None
        if targets is None and is_data(inputs):
            targets, mask = getattr(inputs, "y", None), getattr(inputs, "val_mask", None)
        if isinstance(targets, torch.Tensor):
            targets = as_array(targets)
        if targets is not None and mask is not None and mask.shape == targets.shape:
            targets = np.where(as_array(mask), targets, np.nan if targets.dtype.kind == "f" else -1)
            note = "The answers are judged on the nodes of val_mask."
        return cls(targets, classes, units, note)


@dataclass(frozen=True, eq=False)
class ModelSummary:
    layers: tuple[Layer, ...]
    #: The level of the model's own graph.
    base: LayerGraph
    #: The first of `layers`, if the samples have a signal.
    input: Layer | None
    #: None without inputs.
    head: Head | None
    #: Whether the model answers for each node, rather than for a whole sample.
    per_node: bool
    #: Whether some layer's operator depends on the weights.
    learns_edges: bool
    #: What was assumed, or is amiss: a sentence each.
    notes: tuple[str, ...]


def summarise(
    replica: Replica, graph: Graph, samples: ModelInputs | None, targets: GivenTargets
) -> ModelSummary:
    model, base, notes = replica.model, LayerGraph.of(graph), [targets.note] if targets.note else []
    passed = samples
    if isinstance(model, Network):
        if model.graph.n_nodes != graph.n_nodes:
            raise InputError(
                f"The model was built for {model.graph.n_nodes:,} nodes, but the graph has "
                f"{graph.n_nodes:,}. Pass model.graph."
            )
        if samples is None:
            zeros = replica.like.new_zeros(1, graph.n_nodes, model.blueprint.in_channels)
            passed = ModelInputs(zeros, model, graph, replica.like)
    if passed is None:
        calls, output = _defined(replica, graph), None
        notes += [_ORDER, _EDGES] if any(call.capture for call in calls) else [_ORDER]
    else:
        calls, output = _called(replica, passed)
    copies = passed.count if passed and passed.layout == "stacked" else 1
    layers, warnings = describe(calls, base, copies)
    if not layers:
        raise InputError("The model called none of its layers.")
    first, head, per_node = None, None, False
    if passed and passed.has_signal:
        first = Layer("input", "signal", tuple(passed.gather([0]).shape[1:]), level=base)
    if samples and output is not None:
        n, last = graph.n_nodes, np.asarray(calls[-1].value)
        squeezed = output.shape == (n,) and layers[-1].shape == (n, 1)
        per_node = squeezed or (output.ndim == 2 and len(output) == n)
        items = n if per_node else 1
        straight = layers[-1].parameters and np.array_equal(last.ravel(), output.ravel())
        squashed = not straight and bool(((output >= 0) & (output <= 1)).all())
        given = targets.targets, targets.classes, targets.units
        head = Head(samples.count * items, output.size // items, *given, squashed)
    learnt = any(call.capture.is_learnt for call in calls if call.capture)
    listed = tuple([first, *layers] if first else layers)
    return ModelSummary(listed, base, first, head, per_node, learnt, (*warnings, *notes))


def _called(replica: Replica, samples: ModelInputs) -> tuple[list[Call], Any]:
    """The calls of a pass over the first sample, and its output."""
    model = replica.model
    # Gradients show whether the edges that a PyG layer is handed depend on the weights.
    tracked = any(map(pyg.has_filters, model.modules()))
    weights = [weight for weight in model.parameters() if weight.is_floating_point() and tracked]
    try:
        with (
            replica.running(gradients=tracked),
            tracing(model, lambda tensor: samples.of_sample(tensor, 0), operators=True) as calls,
        ):
            for weight in weights:
                weight.requires_grad_()
            output = samples.run(model, 0, 1)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The model failed on these inputs with a {type(error).__name__}: {error} Pass as "
            "inputs what you would call it with: a tensor, a tuple or dict of arguments, or a Data."
        ) from error
    finally:
        model.requires_grad_(False)
    return calls, as_array(samples.of_sample(output, 0))


def _defined(replica: Replica, graph: Graph) -> list[Call]:
    """A call for each layer in the order of definition. Only PyG's layers are run."""
    calls = []
    with replica.running():
        for name, module in parts_of(replica.model):
            capture = None
            if pyg.has_filters(module):
                with tracing(module, lambda tensor: tensor[:0], operators=True) as seen:
                    try:
                        pyg.probe(module, graph, replica.like)
                    except (IndexError, RuntimeError, TypeError) as error:
                        problem = f"{name} does not run on this graph's edges. Pass inputs=."
                        raise InputError(problem) from error
                capture = seen[0].capture
            calls.append(Call(name, module, None, capture))
    return calls
