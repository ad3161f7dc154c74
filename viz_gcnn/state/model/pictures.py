"""What each page of ModelView shows, as frozen results. They are made off the page's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import check_integer
from gcnn_engine.inspection.levels import LayerGraph
from viz_gcnn.state.workspace import central_node, drawing

if TYPE_CHECKING:
    from gcnn_engine.inspection.answers import ConfusionMatrix, Head
    from gcnn_engine.inspection.banks import Kernels, Responses
    from gcnn_engine.inspection.inspector import Activations, Inspector
    from gcnn_engine.inspection.trace import Layer

#: The most channels, and samples, that are shown at once.
CHANNELS = 64
SAMPLES = 32

_drawings: WeakKeyDictionary[LayerGraph, Floats] = WeakKeyDictionary()


@dataclass(frozen=True)
class Choice:
    """The settings of `ModelState` at one moment."""

    inspector: Inspector
    page: str
    layer: str
    source: int
    channel: int
    sample: int
    output: int | None
    node: int | None
    inner_node: int
    step: int | None
    cell: tuple[int, int] | None
    skip: int
    times_input: bool


@dataclass(frozen=True, eq=False)
class Place:
    """A level with its drawing, and the selected node on it."""

    level: LayerGraph
    xy: Floats
    node: int
    #: Where the nodes lie that this level's nodes were pooled from, and which each went into.
    ground: Floats
    owners: Ints


@dataclass(frozen=True, eq=False)
class FilterPicture:
    place: Place
    source: int
    channel: int
    #: The output channels on show, one for each row of the gains and kernels.
    channels: range
    kernels: Kernels
    #: Now, at the first recorded moment and at the latest; empty if the layer has no responses.
    responses: tuple[Responses, ...]


@dataclass(frozen=True, eq=False)
class SamplePicture:
    sample: int
    activations: Activations
    places: tuple[Place | None, ...]
    base: Place
    #: A probability or a value for each label, and the right answer if it is known.
    answer: Floats
    truth: Any
    channel: int = 0
    channels: range = range(0)
    #: The label that is explained, the input as one value a node, and its saliency likewise.
    output: int = 0
    signal: Floats | None = None
    saliency: Floats | None = None


@dataclass(frozen=True, eq=False)
class AnswersPicture:
    answers: ConfusionMatrix
    base: Place
    output: int
    cell: tuple[int, int]
    #: What is in the cell: nodes if there is one sample, and otherwise samples.
    members: Ints
    #: The places in ``members`` of the samples on show, and their (samples, nodes) signals.
    shown: range
    signals: Floats | None


@dataclass(frozen=True, eq=False)
class Picture:
    inspector: Inspector
    page: str
    layer: Layer
    #: The step and label of each moment that this page can show, and which of them it does.
    moments: tuple[tuple[int, str], ...]
    moment: int
    #: The page's own picture, or a sentence that says why there is none.
    content: FilterPicture | SamplePicture | AnswersPicture | str

    @property
    def head(self) -> Head:
        assert self.inspector.summary.head is not None
        return self.inspector.summary.head


def make(choice: Choice) -> Picture:
    inspector = choice.inspector
    layers = inspector.layers
    filtering = [place for place, layer in enumerate(layers) if layer.bank]
    index = inspector.index(choice.layer) if choice.layer else (filtering or [0])[0]
    if choice.page == "filters" and filtering:
        index = max((place for place in filtering if place <= index), default=filtering[0])
    buffer = (
        inspector.filter_checkpoints if choice.page == "filters" else inspector.timeline.network
    )
    moments = tuple((frame.step, frame.label) for frame in buffer.frames)
    past = sum(choice.step is None or step <= choice.step for step, _ in moments)
    moment = max(past - 1, 0)
    content = _missing(choice, layers[index]) or _PAGES[choice.page](
        choice, index, moments[moment][0]
    )
    return Picture(inspector, choice.page, layers[index], moments, moment, content)


def _missing(choice: Choice, layer: Layer) -> str:
    summary = choice.inspector.summary
    if choice.page == "filters":
        return "" if layer.bank else "This model has no graph convolution whose filters are known."
    if summary.head is None:
        return "This page needs samples. In Python, pass inputs= to ModelView."
    if choice.page == "answers" and summary.head.targets is None:
        return "This page needs the right answers. In Python, pass targets= to ModelView."
    if choice.page == "saliency" and summary.input is None:
        return "The model's inputs hold no values for the nodes, so there is no saliency."
    return ""


def _filters(choice: Choice, index: int, step: int) -> FilterPicture:
    inspector, layer = choice.inspector, choice.inspector.layers[index]
    assert layer.bank is not None
    assert layer.level is not None
    place, source = _place(choice, layer.level), min(choice.source, layer.bank.in_channels - 1)
    channel, channels = _channels(choice, layer.bank.out_channels)
    part = slice(channels.start, channels.stop)
    kernels = inspector.kernels(index, place.node, source, part, step)
    found = (inspector.responses(index, source, each) for each in (step, 0, None))
    responses = tuple(each.of(part) for each in found if each)
    return FilterPicture(place, source, channel, channels, kernels, responses)


def _sample(choice: Choice, index: int, step: int) -> SamplePicture:
    inspector, summary = choice.inspector, choice.inspector.summary
    assert inspector.samples is not None
    assert summary.head is not None
    sample, layer = min(choice.sample, inspector.samples.count - 1), inspector.layers[index]
    activations, base = inspector.follow(sample, step), _place(choice, summary.base)
    row, targets = base.node if summary.per_node else 0, summary.head.targets
    truth = None if targets is None else targets[sample * len(activations.answer) + row]
    places = tuple(_place(choice, each.level) if each.level else None for each in inspector.layers)
    common = sample, activations, places, base, activations.answer[row], truth
    if choice.page == "sample":
        width = activations.values[index].shape[-1] if layer.level else choice.channel + 1
        return SamplePicture(*common, *_channels(choice, width))
    best = int(activations.answer[row].argmax()) if summary.head.classifies else 0
    output = best if choice.output is None else min(choice.output, len(summary.head.labels) - 1)
    gradient, signal = inspector.saliency(sample, output, base.node, step), activations.values[0]
    saliency = (gradient * signal).sum(axis=1) if choice.times_input else _per_node(gradient)
    return SamplePicture(*common, output=output, signal=_per_node(signal), saliency=saliency)


def _answers(choice: Choice, index: int, step: int) -> AnswersPicture:
    inspector, summary = choice.inspector, choice.inspector.summary
    assert inspector.samples is not None
    assert summary.head is not None
    output = min(choice.output or 0, len(summary.head.labels) - 1)
    answers = inspector.answers(output, step)
    cell = choice.cell or answers.worst_cell()
    for side in cell:
        check_integer("A cell's row or column", side, 0, len(answers.labels) - 1)
    members, several = answers.members(*cell), inspector.samples.count > 1
    if summary.per_node and several:
        members = np.unique(members // inspector.graph.n_nodes)
    start = choice.skip * SAMPLES if choice.skip * SAMPLES < len(members) else 0
    shown, signals = range(start, min(start + SAMPLES, len(members))), None
    if summary.input and (several or not summary.per_node):
        rows = [_per_node(inspector.signals([members[each]])[0]) for each in shown]
        signals = np.reshape(rows, (len(shown), inspector.graph.n_nodes))
    base = _place(choice, summary.base)
    return AnswersPicture(answers, base, output, cell, members, shown, signals)


_PAGES: dict[str, Callable[[Choice, int, int], Any]] = {
    "filters": _filters,
    "sample": _sample,
    "saliency": _sample,
    "answers": _answers,
}


def _per_node(values: Floats) -> Floats:
    """One channel as it is, and several as their Euclidean length."""
    return values[:, 0] if values.shape[1] == 1 else np.asarray(np.linalg.norm(values, axis=1))


def _channels(choice: Choice, count: int) -> tuple[int, range]:
    channel = min(choice.channel, count - 1)
    start = channel - channel % CHANNELS
    return channel, range(start, min(start + CHANNELS, count))


def _place(choice: Choice, level: LayerGraph) -> Place:
    if level.owners is None:
        xy, n = drawing(level.graph), level.graph.n_nodes
        return Place(level, xy, min(choice.inner_node, n - 1), xy, np.arange(n))
    graph = choice.inspector.graph
    ground = drawing(graph)
    if level not in _drawings:
        _drawings[level] = ground if level.graph is graph else level.centres(ground)
    node = central_node(graph) if choice.node is None else graph.check_node(choice.node)
    return Place(level, _drawings[level], int(level.owners[node]), ground, level.owners)
