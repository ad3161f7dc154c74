"""The past of a run, in bounded memory."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError

MAX_FRAMES = 120
#: Bytes kept of the graph layers' weights, and of all weights.
FILTER_BUDGET = 32 * 2**20
NETWORK_BUDGET = 64 * 2**20
MAX_POINTS = 512

Weights = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Weights as they were after ``step`` steps."""

    step: int
    label: str
    weights: Weights


class CheckpointBuffer:
    """Checkpoints within a ``budget`` of bytes. The first and the latest stay, whatever they weigh.

    Filters change fastest at the start, so frames are kept evenly spaced in √step.

    >>> buffer = CheckpointBuffer(budget=5 * 8)
    >>> for step in range(101):
    ...     buffer.add(Checkpoint(step, "", {"w": np.zeros(1)}))
    >>> len(buffer.frames), buffer.at(0).step, buffer.at(None).step
    (5, 0, 100)
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        #: Replaced and never changed, so any thread may read it.
        self.frames: tuple[Checkpoint, ...] = ()

    def add(self, frame: Checkpoint) -> None:
        frames = [each for each in self.frames if each.step < frame.step] + [frame]
        size = sum(array.nbytes for array in frame.weights.values())
        if len(frames) > min(max(self.budget // max(size, 1), 2), MAX_FRAMES):
            places = np.sqrt([each.step for each in frames])
            del frames[1 + int((places[2:] - places[:-2]).argmin())]
        self.frames = tuple(frames)

    def at(self, step: int | None) -> Checkpoint:
        """The last frame up to ``step``, or else the first. None means the latest."""
        frames = self.frames
        return next((f for f in frames[::-1] if step is None or f.step <= step), frames[0])


class Timeline:
    """Two buffers. A dense layer often outweighs all the filters, which can be kept more often."""

    def __init__(self, filter_names: Collection[str]) -> None:
        self.filters = CheckpointBuffer(FILTER_BUDGET)
        self.network = CheckpointBuffer(NETWORK_BUDGET)
        self._filter_names = filter_names

    def add(self, frame: Checkpoint) -> None:
        self.network.add(frame)
        part = {name: frame.weights[name] for name in self._filter_names}
        self.filters.add(Checkpoint(frame.step, frame.label, part))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The filters' buffer as plain arrays, for `numpy.savez`."""
        frames = self.filters.frames
        return {
            "steps": np.array([frame.step for frame in frames]),
            "labels": np.array([frame.label for frame in frames]),
            **{f"w.{n}": np.stack([f.weights[n] for f in frames]) for n in self._filter_names},
        }

    def restore(self, arrays: Weights) -> None:
        """Put the frames of `to_arrays` before the present ones."""
        present = self.filters.frames
        steps = np.asarray(arrays.get("steps", ()))
        wanted = {f"w.{name}": array.shape for name, array in present[0].weights.items()}
        found = {key: np.asarray(arrays.get(key, ())) for key in ("labels", *wanted)}
        fits = steps.ndim == 1 and steps.dtype.kind in "iu" and bool((steps >= 0).all())
        fits = fits and all(v.shape == (len(steps), *wanted.get(k, ())) for k, v in found.items())
        if not fits or any(found[key].dtype.kind not in "biuf" for key in wanted):
            raise InputError("The saved history of the filters does not belong to this network.")
        buffer = CheckpointBuffer(FILTER_BUDGET)
        for place in np.argsort(steps)[-MAX_FRAMES:]:
            weights = {name: np.array(found[f"w.{name}"][place]) for name in self._filter_names}
            buffer.add(Checkpoint(int(steps[place]), str(found["labels"][place]), weights))
        for frame in present:
            buffer.add(frame)
        self.filters = buffer


class Measure:
    """A number that is reported at each step. Past `MAX_POINTS`, neighbours are averaged.

    >>> loss = Measure()
    >>> for step in range(1024):
    ...     loss.add(step, 2.0 * step)
    >>> loss.points().shape, loss.points()[0].tolist()
    ((512, 2), [0.5, 1.0])
    """

    def __init__(self) -> None:
        self._sums: tuple[tuple[float, float, int], ...] = ()
        self._width = 1
        self.latest = float("nan")

    def add(self, step: int, value: float) -> None:
        self.latest, sums = value, self._sums
        if not np.isfinite(value):
            return
        if len(sums) == MAX_POINTS and sums[-1][2] == self._width:
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = tuple((a[0] + b[0], a[1] + b[1], a[2] + b[2]) for a, b in pairs)
            self._width *= 2
        if sums and sums[-1][2] < self._width:
            self._sums = (*sums[:-1], (sums[-1][0] + step, sums[-1][1] + value, sums[-1][2] + 1))
        else:
            self._sums = (*sums, (step, value, 1))

    def points(self) -> Floats:
        """Rows of (step, value)."""
        sums = np.array(self._sums, dtype=float).reshape(-1, 3)
        return np.asarray(sums[:, :2] / sums[:, 2:])
