"""What a run reports as it goes."""

from dataclasses import dataclass, replace
from typing import Literal

from gcnn_engine.base.arrays import Floats
from gcnn_engine.training.scoring.assessment import Assessment

Status = Literal["ready", "running", "paused", "stopped", "finished", "failed"]
#: (epoch, value) pairs.
type Curve = tuple[tuple[float, float], ...]

#: A curve that reaches this many points is thinned to half as many.
MAX_POINTS = 1_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The network's answers on held-out samples."""

    loss: float
    #: Each of the task's metrics, by its key.
    scores: dict[str, float]
    #: The network's outputs, a row for each sample.
    outputs: Floats

    @property
    def score(self) -> float:
        """The task's first metric."""
        return next(iter(self.scores.values()))


@dataclass(frozen=True, eq=False)
class FilterGains:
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
    responses: FilterGains | None = None
    #: The first layer's (filters, nodes) kernels at the trainer's ``probe`` node, if it has one.
    kernels: Floats | None = None
    #: At `Level.NODE`, a point in the plane for each, in place of the filters.
    embedding: Floats | None = None
    #: Why the run failed or stopped early, and what to do about it.
    message: str = ""
    #: Set while the network does no better than the task's baseline.
    warning: str = ""
    #: The answers on the test set, which is read only once the run has finished.
    test: Evaluation | None = None
    #: A finished run's scores with intervals and baselines. A bare `Trainer` leaves it to `assess`.
    assessment: Assessment | None = None


@dataclass(frozen=True, eq=False)
class History:
    """A run so far, in bounded memory: its curves, and its first and latest snapshots."""

    first: Snapshot
    latest: Snapshot
    #: The latest evaluation, which may be older than the latest snapshot.
    validation: Evaluation | None = None
    losses: Curve = ()
    validation_losses: Curve = ()
    scores: Curve = ()

    @classmethod
    def starting_at(cls, snapshot: Snapshot) -> "History":
        """The history that holds only its first ``snapshot``."""
        return cls(snapshot, snapshot).extended(snapshot)

    def extended(self, snapshot: Snapshot) -> "History":
        """A copy that ends in ``snapshot``."""
        found, at = snapshot.validation, snapshot.epoch
        return replace(
            self,
            latest=snapshot,
            validation=found or self.validation,
            losses=_with(self.losses, at, snapshot.loss),
            validation_losses=_with(self.validation_losses, at, found.loss if found else None),
            scores=_with(self.scores, at, found.score if found else None),
        )


def _with(curve: Curve, epoch: float, value: float | None) -> Curve:
    if value is None or (curve and curve[-1][0] == epoch):
        return curve
    if len(curve) >= MAX_POINTS:
        # One point from each equal stretch of the run, so that its start is not thinned away.
        spread = {int(point[0] / epoch * MAX_POINTS / 2): point for point in reversed(curve)}
        curve = tuple(reversed(spread.values()))
    return (*curve, (epoch, value))
