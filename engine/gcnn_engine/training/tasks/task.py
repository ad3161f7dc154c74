"""What a network is asked to learn: the data, the loss, the metrics and the baselines."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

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
from gcnn_engine.io.samples.matching import as_samples
from gcnn_engine.training.tasks.features import SparseSample
from gcnn_engine.training.tasks.rows import Rows
from gcnn_engine.training.tasks.schema import Level, Metric, Objective, Origin, Scaling, Schema
from gcnn_engine.training.tasks.schema import Split as Split
from gcnn_engine.training.tasks.splits import SPLITS

if TYPE_CHECKING:
    from torch import Tensor, device

    from gcnn_engine.training.tasks.batches import Batches

type Labelled = tuple[ArrayLike, ArrayLike]

DIGIT_PIXELS = 784
DIGITS = "Embedded digits"


class Baseline(NamedTuple):
    """The validation loss and score of a simple answer, such as "guessing the mean"."""

    name: str
    loss: float
    score: float


class Task:
    """Data to learn from. ``level`` says what gets an answer, and ``objective`` what kind.

    A subclass sets ``graph``, ``splits`` and ``classes``, and may replace any method. The loop
    sees the data only through `batches`, `loss`, `scores` and `baselines`.
    """

    level = Level.SAMPLE
    objective = Objective.CLASSES
    graph: Graph
    #: (samples, nodes, channels) float32 inputs and their targets. The test split may be absent.
    splits: dict[Split, tuple[Floats, Floats | Ints]]
    #: What each output stands for: a class, a label, or a quantity to predict.
    classes: Any
    #: The entry of `TASKS` that makes it.
    kind = "custom"
    name = "Your data"
    origin: Origin | None = None
    notices: tuple[str, ...] = ()
    split_seed: int | None = None
    #: The node attributes that the channels hold.
    features: tuple[str, ...] = ()
    #: What was done to the inputs, and to targets that are quantities.
    scaling: Scaling | None = None
    target_scaler: Scaling | None = None
    #: The inputs, scaled like the others, of the samples that have no target.
    unlabelled: Floats | None = None
    #: With cross-validation, a function that makes each fold's task. This task is the first.
    folds: tuple[Callable[[], "Task"], ...] = ()
    #: Whether the data was read, split and scaled by the rules of release 0.1.0.
    legacy = False
    #: The tasks that those rules may have made of the same data, for a run's schema and graph.
    legacy_tasks: Callable[[Schema, Graph], Iterable["Task"]] | None = None
    #: For `loss`: the weight of each class, or of each label's 0 and 1. See `balanced`.
    class_weights: Floats | None = None

    def __init_subclass__(cls) -> None:
        """Understand a subclass that has its own ``score``, or only ``kind`` and ``per_node``."""
        own = vars(cls)
        if "score" in own and "metrics" not in own:
            cls.metrics = (Metric("score", "score"),)  # type: ignore[method-assign, assignment]
        if own.get("kind") == "regress" and "objective" not in own:
            cls.objective = Objective.QUANTITIES
        if own.get("per_node") is True and "level" not in own:
            cls.level = Level.NODE if cls.kind == "nodes" else Level.SAMPLE_NODE

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        """All are reported. The first is the score, which is drawn and compared."""
        return self.objective.metrics(self.n_outputs)

    @cached_property
    def rows(self) -> Rows:
        """Where each row went. Splits that were given apart are numbered one after another."""
        ends = np.cumsum([len(inputs) for inputs, _ in self.splits.values()])
        parts = np.split(np.arange(ends[-1]), ends[:-1])
        return Rows(pd.RangeIndex(ends[-1], name="row"), dict(zip(self.splits, parts, strict=True)))

    @property
    def final_metrics(self) -> tuple[Metric, ...]:
        """Those of a finished run: the `metrics`, and then the objective's."""
        more = self.objective.final_metrics(list(self.classes))
        keys = {metric.key for metric in self.metrics}
        return *self.metrics, *(metric for metric in more if metric.key not in keys)

    @property
    def metric(self) -> Metric:
        return self.metrics[0]

    @property
    def per_node(self) -> bool:
        return self.level.per_node

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    @property
    def channels(self) -> int:
        return int(self.splits["train"][0].shape[2])

    def targets(self, split: Split) -> Any:
        """The targets that count in a ``split``."""
        return self.splits[split][1]

    def batches(self, device: "device", sparse: bool) -> "dict[Split, Batches]":
        """Each split on ``device``. ``sparse`` says whether the model can take sparse inputs."""
        from torch import from_numpy

        from gcnn_engine.training.tasks.batches import Batches

        return {
            split: Batches(from_numpy(inputs).to(device), from_numpy(targets).to(device))
            for split, (inputs, targets) in self.splits.items()
        }

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        """The mean loss of (samples[, nodes], outputs) ``outputs``, for their ``targets``."""
        return self.objective.loss(*self.flattened(outputs, targets), self.class_weights)

    def score(self, outputs: "Tensor", targets: "Tensor") -> float:
        """The first metric of a whole split's ``outputs`` and ``targets``, shaped as for `loss`."""
        return self.measure(self.metric, outputs, targets)

    def scores(self, outputs: "Tensor", targets: "Tensor") -> dict[str, float]:
        """Each metric of ``outputs`` and ``targets`` by its key, as `score` gives the first."""
        rest = {metric.key: self.measure(metric, outputs, targets) for metric in self.metrics[1:]}
        return {self.metric.key: self.score(outputs, targets)} | rest

    def baselines(self) -> list[Baseline]:
        """Simple answers to judge a network by. One that fails to beat the first gets a warning."""
        if guess := getattr(self, "guess", None):  # a subclass may give just the two numbers
            return [Baseline("a constant guess", *guess())]
        import torch

        held = torch.tensor(self.targets("validation"))
        shape = held.shape if self.objective is Objective.CLASSES else held.shape[:-1]
        held = held.double() if held.is_floating_point() else held
        name, answer = self.objective.constant(self.targets("train"), self.n_outputs)
        guess = torch.from_numpy(answer).expand(*shape, -1)
        # Among balanced classes, the lowest loss is that of even odds.
        loss = self.loss(guess if self.class_weights is None else torch.zeros_like(guess), held)
        return [Baseline(name, float(loss), self.score(guess, held))]

    def balanced(self) -> Self:
        """The same task, with a loss in which every class of the training rows weighs the same."""
        other = copy(self)
        other.class_weights = self.objective.balancing(self.targets("train"), self.n_outputs)
        return other

    def on(self, graph: Graph) -> Self:
        """The same samples and split, on another ``graph`` of the same nodes in the same order."""
        other = copy(self)
        other.graph, other.folds, other.legacy_tasks = as_graph(graph), (), None
        if other.graph.n_nodes != self.graph.n_nodes:
            raise InputError(
                f"The data is on {counted(self.graph.n_nodes, 'node')}, "
                f"but the graph has {other.graph.n_nodes:,}."
            )
        return other

    @property
    def digest(self) -> str:
        """A hash of the samples and their split, by which a resumed run knows its data."""
        digest = hashlib.sha256()
        for array in {id(each): each for pair in self.splits.values() for each in pair}.values():
            if isinstance(array, SparseSample):
                pieces = array.pieces(dense=self.legacy)
            else:  # it may be a view
                pieces = iter(np.array_split(array, 1 + array.nbytes // 2**24))
            for piece in pieces:
                digest.update(np.ascontiguousarray(piece).data)
        return digest.hexdigest()

    @cached_property
    def schema(self) -> Schema:
        found: dict[str, Any] = {
            "outputs": tuple(pd.Index(self.classes).tolist()),
            "sizes": {split: len(self.targets(split)) for split in self.splits},
            "chance": self.baselines()[0].score,
        }
        names = [each.name for each in fields(Schema) if each.name not in found]
        return Schema(**found, **{name: getattr(self, name) for name in names})

    def flattened(self, outputs: "Tensor", targets: "Tensor") -> "tuple[Tensor, Tensor]":
        """``outputs`` and ``targets``, given as for `loss`, with a row for each answer."""
        classes = self.objective is Objective.CLASSES
        if outputs.shape != ((*targets.shape, self.n_outputs) if classes else targets.shape):
            count = counted(self.n_outputs, "logit" if classes else "number")
            each = "node" if self.per_node else "signal"
            raise InputError(f"The model must give {count} a {each}, not {(*outputs.shape[1:],)}.")
        return outputs.flatten(0, -2), targets.flatten(0, outputs.ndim - 2)

    def measure(self, metric: Metric, outputs: "Tensor", targets: "Tensor") -> float:
        """Any ``metric`` of ``outputs`` and ``targets``, given as for `loss`."""
        assert metric.compute, f"{metric.label} has no function."
        rows = list(self.flattened(outputs, targets))
        if self.target_scaler and not metric.unitless:
            wide = [each.cpu().double() for each in rows]
            rows = [each.new_tensor(self.target_scaler.undo(each.numpy())) for each in wide]
        return float(metric.compute(*rows))

    def _encode(self, parts: Sequence[Any], names: Sequence[Hashable] | None) -> list[Any]:
        """Each split's rows of targets as the network learns them. Training's come first."""
        values, self.classes = self.objective.as_numbers(np.concatenate(parts))
        if self.objective is not Objective.CLASSES:
            self.classes = self.classes if names is None else np.asarray(names)
            if self.n_outputs != (count := values.shape[1]):
                raise InputError(f"Found {counted(self.n_outputs, 'name')} for {count} targets.")
            if self.objective is Objective.QUANTITIES:
                if not np.ptp(train := values[: len(parts[0])], axis=0).all():
                    raise InputError("A target never varies, so there is nothing to learn.")
                self.target_scaler = Scaling(train.mean(axis=0), train.std(axis=0))
                values = self.target_scaler.apply(values)
            values = values.astype(np.float32, copy=False)
        return np.split(values, np.cumsum([len(part) for part in parts[:-1]]))


class SignalTask(Task):
    """Answer for each signal on ``graph`` or, at `Level.SAMPLE_NODE`, for each of its nodes.

    ``train``, ``validation`` and ``test`` are each (signals, targets). Signals are (samples,
    nodes[, channels]). Targets are (samples[, nodes]) classes of any type, or else (samples
    [, nodes][, outputs]) labels or quantities, which ``names`` names.
    """

    def __init__(
        self,
        graph: Graph,
        train: Labelled,
        validation: Labelled,
        test: Labelled | None = None,
        names: Sequence[Hashable] | None = None,
    ) -> None:
        self.graph = as_graph(graph)
        given = [train, validation] if test is None else [train, validation, test]
        inputs = [as_samples(self.graph, part[0]) for part in given]
        targets = [np.asarray(detached(part[1])) for part in given]
        axes = 2 if self.per_node else 1
        if len({x.shape[2] for x in inputs}) > 1 or len({y.shape[axes:] for y in targets}) > 1:
            raise InputError("The training and held-out samples differ in channels or targets.")
        if any(y.shape[:axes] != x.shape[:axes] for x, y in zip(inputs, targets, strict=True)):
            each = "node of each signal" if self.per_node else "signal"
            raise InputError(f"There must be one label for each {each}.")
        rows = self._encode([y.reshape(-1, *y.shape[axes:]) for y in targets], names)
        self.splits = {
            split: (x, y.reshape(x.shape[:axes] + y.shape[1:]))
            for split, x, y in zip(SPLITS, inputs, rows, strict=False)
        }


class SignalClassification(SignalTask):
    """Give each signal on ``graph`` a class, by cross-entropy.

    ``train``, ``validation`` and ``test`` are (signals, labels); ``names`` is as in `SignalTask`.

    >>> from gcnn_engine import path_graph
    >>> samples = [[1, 0, 0], [0, 0, 1]], ["left", "right"]
    >>> SignalClassification(path_graph(3), samples, samples).classes.tolist()
    ['left', 'right']
    """

    kind = "classify"


class SignalLabelling(SignalTask):
    """Say which of several labels hold for each signal. See `SignalTask`."""

    kind, objective = "classify", Objective.LABELS


class SignalRegression(SignalTask):
    """Predict numbers from each signal on ``graph``, by least squares in standard units.

    ``train``, ``validation`` and ``test`` are (signals, targets); ``names`` is as in `SignalTask`.
    """

    kind, objective = "regress", Objective.QUANTITIES


def breakdown(task: Task) -> pd.DataFrame:
    """A column for each split: the count of each class, or each target's mean and deviation."""
    columns: dict[str, Any] = {}
    for split in task.splits:
        targets = task.targets(split)
        if task.objective is Objective.CLASSES:
            columns[split] = np.bincount(targets.ravel(), minlength=task.n_outputs)
        else:
            values = targets.reshape(-1, task.n_outputs)
            values = task.target_scaler.undo(values) if task.target_scaler else values
            columns[split] = [f"{each.mean():.4g} ± {each.std():.3g}" for each in values.T]
    return pd.DataFrame(columns, index=task.classes)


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
    task.name, task.origin = DIGITS, Origin.DIGITS
    return task
