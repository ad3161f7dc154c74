"""Everything that can be asked about a model, at any recorded moment of its training."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.progress import report
from gcnn_engine.inspection.answers import ConfusionMatrix, Head
from gcnn_engine.inspection.banks import Bank, Kernels, Responses
from gcnn_engine.inspection.replica import Replica, as_array, tensors_of
from gcnn_engine.inspection.samples import ModelInputs
from gcnn_engine.inspection.summary import GivenTargets, ModelSummary, summarise
from gcnn_engine.inspection.timeline import Checkpoint, CheckpointBuffer, Timeline
from gcnn_engine.inspection.trace import Layer, is_graph_layer, tracing
from gcnn_engine.io.convert import as_graph

#: Numbers in the largest feature map of one batch, when all the samples are evaluated.
_BATCH_VALUES = 3_000_000


@dataclass(frozen=True, eq=False)
class Activations:
    """What each layer makes of one sample."""

    #: The output of each of `Inspector.layers`; (nodes, channels) where the layer has a level.
    values: tuple[Floats, ...]
    #: (1 or nodes, labels): probabilities, or values in the user's units.
    answer: Floats


class Inspector:
    """Looks inside a ``model`` on ``graph`` by way of a copy, which it loads with recorded weights.

    The thread that trains calls `record`, the only method that reads the original. Any thread may
    ask the questions. Their ``step`` picks the last recorded moment up to then; None, the latest.
    A ``layer`` is a name or a position in `layers`; ``node`` belongs to that layer's level.
    See `ModelInputs` for ``inputs``, and `Head` for ``targets`` and ``classes``. ``names`` names
    the samples. ``units`` is the (mean, deviation) of targets that the model predicts standardised.

    >>> from gcnn_engine import nn, ring_graph
    >>> graph = ring_graph(12)
    >>> inspector = Inspector(nn.build("GC4-P2", graph, n_classes=2, K=3), graph)
    >>> [(layer.name, layer.parameters) for layer in inspector.layers if layer.bank]
    [('conv1', 16)]
    >>> sorted(inspector.kernels("conv1", node=6).nodes.tolist())
    [4, 5, 6, 7, 8]
    """

    def __init__(
        self,
        model: Module,
        graph: Any,
        inputs: Any = None,
        targets: Any = None,
        *,
        classes: Sequence[Any] | None = None,
        names: Sequence[Any] | None = None,
        units: tuple[Any, Any] | None = None,
        step: int = 0,
    ) -> None:
        if not isinstance(model, Module):
            raise InputError(f"The model must be a torch module, not a {type(model).__name__}.")
        if targets is not None and inputs is None:
            raise InputError("targets need the inputs that they belong to.")
        self.graph, self.names = as_graph(graph), None if names is None else list(names)
        #: What the names are, such as "row", if they came as a named column or index.
        self.named_by = getattr(names, "name", None)
        self._original = model = getattr(model, "_orig_mod", model)  # inside torch.compile's shell
        self._structure, self._replica = _structure(model), Replica(model)
        self.n_parameters = sum(weight.numel() for weight in model.parameters())
        self.samples: ModelInputs | None = None
        if inputs is not None:
            self.samples = ModelInputs(inputs, self._replica.model, self.graph, self._replica.like)
            if self.names is not None and len(self.names) != self.samples.count:
                raise InputError("There must be one name for each sample.")
        self._targets = GivenTargets.of(inputs, targets, classes, units)
        self._lock = threading.RLock()
        self._summary: ModelSummary | None = None
        self._summarised: Checkpoint | None = None
        #: Of the moment last summarised, where the edges are learnt.
        self._banks: list[Bank | None] = []
        self._outputs: tuple[Checkpoint, Floats] | None = None
        layers = [layer for layer in model.modules() if is_graph_layer(layer)]
        own = {tensor for layer in layers for _, tensor in tensors_of(layer)}
        self.timeline = Timeline([name for name, tensor in tensors_of(model) if tensor in own])
        if not self.record(step):
            raise InputError("The model's weights hold NaN or infinite values.")

    def record(self, step: int, label: str = "") -> bool:
        """Keep the present weights, if finite, as ``step`` and ``label``. Call it between steps."""
        model, step = self._original, check_integer("The step", step, 0)
        if _structure(model) != self._structure:
            raise InputError("The model's layers or graphs have been replaced. Make a new view.")
        weights = {name: as_array(tensor) for name, tensor in tensors_of(model)}
        if not all(np.isfinite(weights[name]).all() for name, _ in model.named_parameters()):
            return False
        self.timeline.add(Checkpoint(step, label or f"step {step:,}", weights))
        return True

    @property
    def summary(self) -> ModelSummary:
        """What the first pass found. It is made on first use."""
        if self._summary is None:
            with self._lock:
                self._summary = self._summary or self._summarise(self.timeline.network.at(None))
        return self._summary

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.summary.layers

    @property
    def filter_checkpoints(self) -> CheckpointBuffer:
        """The moments at which filters can be seen. Learnt edges need all the weights."""
        return self.timeline.network if self.summary.learns_edges else self.timeline.filters

    def index(self, layer: int | str) -> int:
        """The position in `layers` of a layer given by name or by position."""
        if not isinstance(layer, str):
            return check_integer("The layer", layer, 0, len(self.layers) - 1)
        names = [each.name for each in self.layers]
        if layer not in names:
            raise InputError(f"No layer is named {layer!r}. There are: {', '.join(names)}.")
        return names.index(layer)

    def responses(
        self, layer: int | str, source: int = 0, step: int | None = None
    ) -> Responses | None:
        """The (out, frequencies) gains of ``layer`` from input channel ``source``, or None."""
        with self._bank(layer, source, step) as bank:
            return bank.responses(source)

    def kernels(
        self,
        layer: int | str,
        node: int,
        source: int = 0,
        channels: slice = slice(None),
        step: int | None = None,
    ) -> Kernels:
        """The (``channels``, nodes) answers to an impulse in channel ``source`` at ``node``."""
        with self._bank(layer, source, step) as bank:
            level = self.layers[self.index(layer)].level
            assert level is not None
            return bank.kernels(level.graph.check_node(node), source, channels)

    def follow(self, sample: int = 0, step: int | None = None) -> Activations:
        """What each layer makes of the input numbered ``sample``."""
        samples, head = self._with_sample(sample)
        model = self._replica.model
        with (
            self._at(self.timeline.network.at(step)),
            tracing(model, lambda tensor: samples.of_sample(tensor, sample)) as calls,
        ):
            output = samples.of_sample(samples.run(model, sample, sample + 1), sample)
        found = {call.name: call.value for call in calls}
        values = []
        for layer in self.layers:
            value = found.get(layer.name)
            if layer is self.summary.input:
                value = self.signals([sample])[0]
            if value is None or (value.T if layer.transposed else value).shape != layer.shape:
                value = np.full(layer.shape or 1, np.nan)  # this sample took another way
            elif layer.transposed:
                value = value.T
            values.append(value)
        return Activations(tuple(values), head.read(as_array(output).reshape(-1, head.width)))

    def signals(self, samples: Sequence[int]) -> Floats:
        """These samples' inputs, as (samples, nodes, channels)."""
        if self.samples is None or not self.samples.has_signal:
            raise InputError("The model's inputs hold no values for the nodes.")
        return as_array(self.samples.gather(list(samples)))

    def saliency(self, sample: int, output: int, node: int = 0, step: int | None = None) -> Floats:
        """The (nodes, channels) gradient, by input ``sample``, of the score for label ``output``.

        ``node`` says whose score, if the model answers for each node.
        """
        samples, head = self._with_sample(sample)
        signal = samples.signal(sample, sample + 1)
        if signal is None:
            raise InputError("The model's inputs hold no values for the nodes.")
        column, factor = head.direction(
            check_integer("The output", output, 0, len(head.labels) - 1)
        )
        row = self.graph.check_node(node) if self.summary.per_node else 0
        with self._at(self.timeline.network.at(step), gradients=True):
            signal = signal.clone().requires_grad_()
            scores = samples.run(self._replica.model, sample, sample + 1, signal)
            score = factor * samples.of_sample(scores, sample).reshape(-1, head.width)[row, column]
            gradient: Tensor | None = None
            if score.requires_grad:
                (gradient,) = torch.autograd.grad(score, signal, allow_unused=True)
        if gradient is None:
            raise InputError("The model's output has no gradient with respect to its input.")
        return as_array(samples.of_sample(gradient, sample)).reshape(self.graph.n_nodes, -1)

    def answers(self, output: int = 0, step: int | None = None) -> ConfusionMatrix:
        """The confusion matrix of all the samples. ``output`` picks among a regression's."""
        (samples, head), frame = self._with_sample(0), self.timeline.network.at(step)
        check_integer("The output", output, 0, len(head.labels) - 1)
        with self._at(frame, exact=False):
            if self._outputs is None or self._outputs[0] is not frame:
                largest = max(int(np.prod(layer.shape or 1)) for layer in self.layers)
                size = max(_BATCH_VALUES // largest, 1)
                parts = []
                for start in range(0, samples.count if samples.layout == "batched" else 1, size):
                    report("Evaluating the network", start / samples.count)
                    result = samples.run(self._replica.model, start, start + size)
                    parts.append(as_array(result).reshape(-1, head.width))
                self._outputs = frame, np.concatenate(parts)
            return head.compare(self._outputs[1], output)

    def _with_sample(self, sample: int) -> tuple[ModelInputs, Head]:
        if self.summary.head is None or self.samples is None:
            raise InputError("Pass inputs= to follow a sample through the model.")
        check_integer("The sample", sample, 0, self.samples.count - 1)
        return self.samples, self.summary.head

    def _summarise(self, frame: Checkpoint) -> ModelSummary:
        self._replica.load(frame)
        self._summarised = frame
        return summarise(self._replica, self.graph, self.samples, self._targets)

    @contextmanager
    def _at(self, frame: Checkpoint, **options: bool) -> Iterator[None]:
        with self._lock, self._replica.running(**options):
            self._replica.load(frame)
            yield

    @contextmanager
    def _bank(self, layer: int | str, source: int, step: int | None) -> Iterator[Bank]:
        index, frame = self.index(layer), self.filter_checkpoints.at(step)
        with self._at(frame):
            if self.summary.learns_edges and frame is not self._summarised:
                self._banks = [each.bank for each in self._summarise(frame).layers]
            bank = self._banks[index] if self._banks else self.layers[index].bank
            if bank is None:
                raise InputError(f"The layer {self.layers[index].name} has no graph filters.")
            check_integer("The input channel", source, 0, bank.in_channels - 1)
            yield bank


def _structure(model: Module) -> list[object]:
    """What a copy cannot take from the weights. These objects compare by identity."""
    parts = ("lap", "modes", "tree")
    return [(m, *(m.__dict__.get(part) for part in parts)) for m in model.modules()]
