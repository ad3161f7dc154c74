"""What a run reports as it goes."""

from dataclasses import dataclass
from typing import Literal

from gcnn_engine.arrays import Floats

Status = Literal["ready", "running", "paused", "stopped", "finished", "failed"]


@dataclass(frozen=True)
class Evaluation:
    """The network's answers on held-out samples."""

    loss: float
    #: The task's own measure; for classification, the share of right answers.
    score: float


@dataclass(frozen=True, eq=False)
class Responses:
    """A layer's filters: ``gains`` is (filters, frequencies), one row a pair of channels."""

    frequencies: Floats
    gains: Floats


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One moment of a run. It shares no memory with the network, so any thread may keep it."""

    status: Status
    step: int
    total_steps: int
    #: Epochs completed, as a fraction.
    epoch: float
    #: Time spent training and evaluating, without pauses.
    seconds: float
    #: The mean training loss since the previous snapshot; None if no step was taken.
    loss: float | None = None
    validation: Evaluation | None = None
    #: The first layer's filters, if it has frequency responses.
    responses: Responses | None = None
    #: Why the run failed, and what to do about it.
    message: str = ""
