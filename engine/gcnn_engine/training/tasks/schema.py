"""What a task is about, without its samples: enough to give a trained network new ones."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import counted

Goal = Literal["classify", "regress", "nodes"]
Split = Literal["train", "validation", "test"]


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

    @classmethod
    def of_targets(cls, train: Floats) -> "Scaling":
        return cls(train.mean(axis=0), train.std(axis=0))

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
    kind: Goal
    name: str
    #: The classes, or the names of the quantities to predict.
    outputs: tuple[Hashable, ...]
    channels: int
    #: How many samples, or labelled nodes, each split has.
    sizes: dict[Split, int]
    #: The validation score of the best answer that ignores the input.
    chance: float
    #: A hash of the samples and their split, by which a resumed run knows its data.
    digest: str
    split_seed: int | None = None
    #: The node attributes that the channels hold, when nodes are classified.
    features: tuple[str, ...] = ()
    scaling: Scaling | None = None
    units: Scaling | None = None
    notices: tuple[str, ...] = ()

    @property
    def score_name(self) -> str:
        return "R²" if self.kind == "regress" else "accuracy"

    @property
    def noun(self) -> str:
        """What is counted in `sizes`."""
        return "node" if self.kind == "nodes" else "sample"

    @property
    def summary(self) -> str:
        count = len(self.outputs)
        goal = f"{count:,} classes"
        if self.kind == "regress":
            goal = f"predict {self.outputs[0] if count == 1 else f'{count:,} quantities'}"
        uses = {"validation": "validate", "test": "test"}
        held = "".join(
            f", {self.sizes[s]:,} to {use}" for s, use in uses.items() if s in self.sizes
        )
        return f"{self.name}: {goal}; {counted(self.sizes['train'], self.noun)} to train on{held}."

    def answers(self, outputs: Floats) -> Any:
        """The network's outputs as classes, or as values in the units of the targets."""
        if self.units is None:
            return np.asarray(self.outputs)[outputs.argmax(axis=-1)]
        values = self.units.undo(outputs)
        return values[..., 0] if len(self.outputs) == 1 else values
