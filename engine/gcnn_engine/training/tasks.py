"""What a network is asked to learn: the data, the loss and the score."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.errors import InputError, counted
from gcnn_engine.filters.base import as_signal
from gcnn_engine.graphs.convert import as_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.regular import grid_graph
from gcnn_engine.io.examples import digits

if TYPE_CHECKING:
    from torch import Tensor

Split = Literal["train", "validation"]

DIGIT_PIXELS = 784


class Task(ABC):
    """Signals on one graph, with a target for each.

    ``splits`` holds, for training and for validation, (samples, nodes, channels) float32 inputs
    and their targets. The loop never looks inside a target: `loss` and `score` do.
    """

    graph: Graph
    n_outputs: int
    #: Whether the network answers for every node, rather than for the whole signal.
    per_node = False
    splits: dict[Split, tuple[Floats, Floats | Ints]]

    @abstractmethod
    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        """The mean loss of a batch."""

    @abstractmethod
    def score(self, outputs: "Tensor", targets: "Tensor") -> float:
        """How good the answers for a whole split are."""


class SignalClassification(Task):
    """Give each signal one of the ``classes``, by cross-entropy. The score is the accuracy.

    ``train`` and ``validation`` are each (signals, labels), with signals of shape (samples, nodes)
    or (samples, nodes, channels). Labels may be numbers or text.

    >>> from gcnn_engine import path_graph
    >>> samples = [[1, 0, 0], [0, 0, 1]], ["left", "right"]
    >>> SignalClassification(path_graph(3), samples, samples).classes.tolist()
    ['left', 'right']
    """

    def __init__(
        self,
        graph: Graph,
        train: tuple[ArrayLike, ArrayLike],
        validation: tuple[ArrayLike, ArrayLike],
    ) -> None:
        self.graph = as_graph(graph)
        inputs = [as_samples(self.graph, signals) for signals, _ in (train, validation)]
        labels = [np.asarray(given) for _, given in (train, validation)]
        if inputs[0].shape[2] != inputs[1].shape[2]:
            raise InputError("The training and validation signals differ in their channels.")
        if any(y.shape != x.shape[:1] for x, y in zip(inputs, labels, strict=True)):
            raise InputError("There must be one label for each signal.")
        codes, classes = pd.factorize(np.concatenate(labels), sort=True)
        if missing := int((codes < 0).sum()):
            raise InputError(f"Found {counted(missing, 'missing label')}. Drop those signals.")
        if len(classes) < 2:
            raise InputError("All the labels are the same, so there is nothing to learn.")
        self.classes, self.n_outputs = classes, len(classes)
        first, second = np.split(codes.astype(np.int64), [len(labels[0])])
        self.splits = {"train": (inputs[0], first), "validation": (inputs[1], second)}

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        if outputs.shape[1:] != (self.n_outputs,):
            raise InputError(
                f"The model must give {self.n_outputs} logits for each signal, one a class, "
                f"not {tuple(outputs.shape[1:])}."
            )
        return -outputs.log_softmax(1).gather(1, targets[:, None]).mean()

    def score(self, outputs: "Tensor", targets: "Tensor") -> float:
        return int((outputs.argmax(1) == targets).sum()) / len(targets)


def as_samples(graph: Graph, signals: ArrayLike) -> Floats:
    """``signals`` as a finite (samples, nodes, channels) array. A table's columns align by name."""
    if isinstance(signals, pd.DataFrame):
        signals = as_signal(graph, signals.T).T
    values, n = np.asarray(signals), graph.n_nodes
    if values.dtype.kind not in "biuf":
        raise InputError("Signals must hold real numbers.")
    if values.ndim not in (2, 3) or values.shape[1] != n or not values.size:
        raise InputError(
            f"Signals must have shape (samples, {n}) or (samples, {n}, channels), with at least "
            f"one sample, not {values.shape}."
        )
    with np.errstate(over="ignore"):
        values = np.require(np.atleast_3d(values), np.float32, ["C", "W"])
    if bad := int((~np.isfinite(values).all(axis=(1, 2))).sum()):
        raise InputError(f"Found NaN or infinite values in {counted(bad, 'signal')}. Fill them in.")
    return values


def pixels_of(graph: Graph) -> Ints:
    """The pixel that each node holds: its name if the names are 0 to 783, else its position."""
    if graph.n_nodes != DIGIT_PIXELS:
        raise InputError(f"The digits need a graph of 784 nodes, not of {graph.n_nodes:,}.")
    pixels = np.arange(DIGIT_PIXELS)
    return np.asarray(graph.names, dtype=int) if graph.names.isin(pixels).all() else pixels


def digits_task(graph: Graph | None = None) -> SignalClassification:
    """The embedded digits: 8,000 to train on and 2,000 held out.

    ``graph`` is the 28×28 grid unless another of 784 nodes is given; see `pixels_of`.
    """
    graph, data = grid_graph(28) if graph is None else as_graph(graph), digits()
    pixels = pixels_of(graph)
    columns = slice(None) if (np.diff(pixels) == 1).all() else pixels  # a slice copies nothing
    return SignalClassification(
        graph,
        (data.train_images[:, columns], data.train_labels),
        (data.test_images[:, columns], data.test_labels),
    )
