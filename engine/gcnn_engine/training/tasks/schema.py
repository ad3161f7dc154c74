"""What a task is about, without its samples: enough to give a trained network new ones."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import counted
from gcnn_engine.training.tasks.metrics import Metric as Metric
from gcnn_engine.training.tasks.objective import Objective as Objective

Split = Literal["train", "validation", "test"]


class Level(StrEnum):
    """What gets an answer."""

    #: Each sample, which is a signal on the graph.
    SAMPLE = "sample"
    #: Each node. There is one sample, and it is the nodes that are split.
    NODE = "node"
    #: Each node of each sample.
    SAMPLE_NODE = "sample-node"
    #: Each sample, which has a graph of its own.
    GRAPH = "graph"

    @property
    def per_node(self) -> bool:
        return self in (Level.NODE, Level.SAMPLE_NODE)

    @property
    def noun(self) -> str:
        """What is split and counted."""
        return "sample" if self is Level.SAMPLE_NODE else self.value


class Origin(StrEnum):
    """Embedded data, which a saved run can therefore always find again."""

    DIGITS = "digits"
    KARATE = "karate"


@dataclass(frozen=True, eq=False)
class Scaling:
    """x ↦ (x − offset) / scale, fitted on the training samples alone."""

    offset: Floats
    scale: Floats

    @classmethod
    def of_signals(cls, train: Floats) -> "Scaling":
        """Centre each column, give all the same range, and give the whole a deviation of 1.

        Ranges put columns in different units on one footing. Deviations would too, but they blow
        up a column that is nearly always 0, such as a pixel at the border or a rare word.

        >>> train = np.array([[0, 100.0], [1, 300.0]])
        >>> Scaling.of_signals(train).apply(train)
        array([[-1., -1.],
               [ 1.,  1.]], dtype=float32)
        """
        offset = train.mean(axis=0, dtype=np.float64)
        ranges = train.max(axis=0).astype(np.float64) - train.min(axis=0)
        ranges[ranges == 0] = np.median(ranges[ranges > 0]) if ranges.any() else 1
        spread = cls(offset, ranges).apply(train).std()
        return cls(offset, ranges * (spread or 1))

    def apply(self, values: Floats) -> Floats:
        # The offset goes first, in the precision given: 10⁹ + 0.5 would not survive float32.
        scaled = np.empty(values.shape, np.float32)
        rows = max(1, 2**20 // values[0].size)
        for start in range(0, len(values), rows):
            scaled[start : start + rows] = (values[start : start + rows] - self.offset) / self.scale
        return scaled

    def undo(self, values: Floats) -> Floats:
        return values * self.scale + self.offset


@dataclass(frozen=True, eq=False)
class Schema:
    """The attributes of a `Task` that a saved run keeps. It needs none of the task's code."""

    kind: str
    level: Level
    objective: Objective
    metrics: tuple[Metric, ...]
    name: str
    origin: Origin | None
    outputs: tuple[Hashable, ...]
    channels: int
    sizes: dict[Split, int]
    chance: float
    digest: str
    split_seed: int | None
    features: tuple[str, ...]
    scaling: Scaling | None
    target_scaler: Scaling | None
    notices: tuple[str, ...]
    legacy: bool

    @property
    def metric(self) -> Metric:
        return self.metrics[0]

    @property
    def summary(self) -> str:
        goal = f"{len(self.outputs):,} {self.objective}"
        if self.objective is not Objective.CLASSES:
            goal = f"predict {self.outputs[0] if len(self.outputs) == 1 else goal}"
        uses = {"validation": "validate", "test": "test"}
        held = "".join(f", {n:,} to {uses[s]}" for s, n in self.sizes.items() if s in uses)
        taught = counted(self.sizes["train"], self.level.noun)
        return f"{self.name}: {goal}; {taught} to train on{held}."

    def answers(self, outputs: Floats) -> Any:
        """The network's (…, outputs) as classes, as labels that hold, or in the targets' units."""
        if self.objective is Objective.CLASSES:
            plain = {*map(type, self.outputs)} in ({str}, {int}, {float}, {bool})
            classes = np.array(self.outputs) if plain else np.fromiter(self.outputs, object)
            return classes[outputs.argmax(axis=-1)]
        values = self.target_scaler.undo(outputs) if self.target_scaler else outputs
        values = values[..., 0] if len(self.outputs) == 1 else values
        return values > 0 if self.objective is Objective.LABELS else values
