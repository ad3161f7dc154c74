"""What a network is asked to learn: the data, the loss and the score."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.regular import grid_graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.examples import digits
from gcnn_engine.training.tasks.samples import as_samples
from gcnn_engine.training.tasks.schema import Goal, Scaling, Schema
from gcnn_engine.training.tasks.schema import Split as Split
from gcnn_engine.training.tasks.splits import SPLITS

if TYPE_CHECKING:
    from torch import Tensor

type Labelled = tuple[ArrayLike, ArrayLike]

DIGIT_PIXELS = 784
DIGITS = "Embedded digits"


class Task(ABC):
    """Signals on one graph, with a target for each.

    ``splits`` holds (samples, nodes, channels) float32 inputs and their targets: for training, for
    validation and, if there is a test set, for that. The loop never looks inside a target: `loss`
    and `score` do.
    """

    graph: Graph
    splits: dict[Split, tuple[Floats, Floats | Ints]]
    kind: Goal = "classify"
    #: What each output stands for: a class, or a quantity to predict.
    classes: Any
    #: Whether the network answers for every node, rather than for the whole signal.
    per_node = False
    name = "Your data"
    notices: tuple[str, ...] = ()
    split_seed: int | None = None
    features: tuple[str, ...] = ()
    #: What was done to the inputs, and to the targets of a regression.
    scaling: Scaling | None = None
    units: Scaling | None = None

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    @abstractmethod
    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        """The mean loss of a batch."""

    @abstractmethod
    def score(self, outputs: "Tensor", targets: "Tensor") -> float:
        """How good the answers for a whole split are."""

    @abstractmethod
    def guess(self) -> tuple[float, float]:
        """The validation loss and score of the best answer that ignores the input."""

    def targets(self, split: Split) -> Any:
        """The targets that count in a split."""
        return self.splits[split][1]

    @property
    def chance(self) -> float:
        return self.guess()[1]

    @property
    def score_name(self) -> str:
        return self.schema.score_name

    def on(self, graph: Graph) -> Self:
        """The same samples and split, on another graph of the same nodes in the same order."""
        other = copy(self)
        other.graph = as_graph(graph)
        if other.graph.n_nodes != self.graph.n_nodes:
            raise InputError(
                f"The data is on {counted(self.graph.n_nodes, 'node')}, "
                f"but the graph has {other.graph.n_nodes:,}."
            )
        return other

    @cached_property
    def schema(self) -> Schema:
        digest = hashlib.sha256()
        for array in {id(each): each for pair in self.splits.values() for each in pair}.values():
            digest.update(np.ascontiguousarray(array).data)
        return Schema(
            self.kind,
            self.name,
            tuple(pd.Index(self.classes).tolist()),
            self.splits["train"][0].shape[2],
            {split: len(self.targets(split)) for split in self.splits},
            self.chance,
            digest.hexdigest(),
            self.split_seed,
            self.features,
            self.scaling,
            self.units,
            self.notices,
        )

    def _take(self, graph: Graph, *parts: Labelled | None) -> list[Any]:
        """Check the signals of each part, and keep them in ``splits``. Gives their targets."""
        self.graph, self.splits = as_graph(graph), {}
        for split, part in zip(SPLITS, parts, strict=True):
            if part is not None:
                self.splits[split] = as_samples(self.graph, part[0]), np.asarray(detached(part[1]))
        if len({inputs.shape[2] for inputs, _ in self.splits.values()}) > 1:
            raise InputError("The training and held-out signals differ in their channels.")
        if any(y.shape[:1] != x.shape[:1] for x, y in self.splits.values()):
            raise InputError("There must be one label for each signal.")
        return [targets for _, targets in self.splits.values()]

    def _aim(self, targets: Sequence[Any]) -> None:
        pairs = zip(self.splits.items(), targets, strict=True)
        self.splits = {split: (inputs, new) for (split, (inputs, _)), new in pairs}


class Classification(Task):
    """Choose one of the ``classes``, by cross-entropy. The score is the accuracy."""

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        if outputs.shape[1:] != (self.n_outputs,):
            raise InputError(
                f"The model must give {self.n_outputs} logits for each signal, one a class, "
                f"not {tuple(outputs.shape[1:])}."
            )
        return -outputs.log_softmax(1).gather(1, targets[:, None]).mean()

    def score(self, outputs: "Tensor", targets: "Tensor") -> float:
        return int((outputs.argmax(1) == targets).sum()) / len(targets)

    def guess(self) -> tuple[float, float]:
        counts = np.bincount(self.targets("train"), minlength=self.n_outputs) + 0.5
        held = self.targets("validation")
        loss = -np.log(counts / counts.sum())[held].mean()
        return float(loss), float(np.bincount(held).max() / len(held))

    def _encode(self, labels: Any) -> Ints:
        if labels.ndim != 1:
            raise InputError("There must be one label for each signal.")
        codes, self.classes = pd.factorize(labels, sort=True)
        if len(self.classes) < 2:
            raise InputError("All the labels are the same, so there is nothing to learn.")
        return np.asarray(codes, dtype=np.int64)


class SignalClassification(Classification):
    """Give each signal a class.

    ``train``, ``validation`` and ``test`` are each (signals, labels), with signals of shape
    (samples, nodes) or (samples, nodes, channels). Labels may be numbers or text.

    >>> from gcnn_engine import path_graph
    >>> samples = [[1, 0, 0], [0, 0, 1]], ["left", "right"]
    >>> SignalClassification(path_graph(3), samples, samples).classes.tolist()
    ['left', 'right']
    """

    def __init__(
        self, graph: Graph, train: Labelled, validation: Labelled, test: Labelled | None = None
    ) -> None:
        labels = self._take(graph, train, validation, test)
        together = np.concatenate(labels)
        if missing := int(pd.isna(together).sum()):
            raise InputError(f"Found {counted(missing, 'missing label')}. Drop those signals.")
        self._aim(np.split(self._encode(together), np.cumsum([len(y) for y in labels[:-1]])))


class SignalRegression(Task):
    """Predict one or more numbers from each signal, by least squares.

    The network learns the targets in standard units, which ``units`` undoes. The score is R², the
    share of the targets' variance that it explains, averaged over the quantities.
    """

    kind = "regress"

    def __init__(
        self,
        graph: Graph,
        train: Labelled,
        validation: Labelled,
        test: Labelled | None = None,
        names: Sequence[Hashable] | None = None,
    ) -> None:
        targets = [as_quantities(y) for y in self._take(graph, train, validation, test)]
        self.units = Scaling.of_targets(targets[0])
        if not np.ptp(targets[0], axis=0).all():
            raise InputError("A target has one value throughout, so there is nothing to learn.")
        count = targets[0].shape[1]
        numbered = [f"target {i + 1}" for i in range(count)] if count > 1 else ["target"]
        self.classes = np.asarray(numbered if names is None else names)
        self._aim([self.units.apply(values) for values in targets])

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        if outputs.shape != targets.shape:
            raise InputError(
                f"The model must give {counted(self.n_outputs, 'number')} for each signal, "
                f"not {tuple(outputs.shape[1:])}."
            )
        return (outputs - targets).square().mean()

    def score(self, outputs: "Tensor", targets: "Tensor") -> float:
        variance = targets.var(0, correction=0)
        # Held-out targets that happen to be equal are measured against the training variance.
        unexplained = (outputs - targets).square().mean(0) / variance.where(variance > 1e-12, 1)
        return 1 - float(unexplained.mean())

    def guess(self) -> tuple[float, float]:
        return float(np.square(self.targets("validation")).mean()), 0.0


def breakdown(task: Task) -> pd.DataFrame:
    """A column for each split: the count of each class, or each target's mean and deviation."""
    columns: dict[str, Any] = {}
    for split in task.splits:
        targets = task.targets(split)
        if task.units:
            values = task.units.undo(targets).T
            columns[split] = [f"{each.mean():.4g} ± {each.std():.3g}" for each in values]
        else:
            columns[split] = np.bincount(targets, minlength=task.n_outputs)
    return pd.DataFrame(columns, index=task.classes)


def as_quantities(targets: Any) -> Floats:
    """Regression targets as a finite (samples, quantities) array."""
    if targets.dtype.kind not in "biuf" or targets.ndim not in (1, 2):
        raise InputError("The targets of a regression must be numbers: one or a row a sample.")
    values = np.asarray(targets, dtype=np.float64).reshape(len(targets), -1)
    if bad := int((~np.isfinite(values).all(axis=1)).sum()):
        raise InputError(f"Found {counted(bad, 'missing or infinite target')}. Drop those signals.")
    return values


def pixels_of(graph: Graph) -> Ints:
    """The pixel that each node holds: its name if the names are 0 to 783, else its position."""
    if graph.n_nodes != DIGIT_PIXELS:
        raise InputError(f"The digits need a graph of 784 nodes, not of {graph.n_nodes:,}.")
    pixels = np.arange(DIGIT_PIXELS)
    return np.asarray(graph.names, dtype=int) if graph.names.isin(pixels).all() else pixels


def digits_task(graph: Graph | None = None) -> SignalClassification:
    """The embedded digits: 8,000 to train on, 1,000 to validate and 1,000 to test.

    ``graph`` is the 28×28 grid unless another of 784 nodes is given; see `pixels_of`.
    """
    graph, data = grid_graph(28) if graph is None else as_graph(graph), digits()
    pixels = pixels_of(graph)
    columns = slice(None) if (np.diff(pixels) == 1).all() else pixels  # a slice copies nothing
    by_class = data.test_labels.argsort(kind="stable")
    validation, test = (
        (data.test_images[half][:, columns], data.test_labels[half])
        for half in (np.sort(by_class[::2]), np.sort(by_class[1::2]))
    )
    train = data.train_images[:, columns], data.train_labels
    task = SignalClassification(graph, train, validation, test)
    task.name = DIGITS
    return task
