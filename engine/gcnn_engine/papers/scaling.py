"""ChebNet's timing figure: the cost of a training step against the number of words."""

import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gcnn_engine.base.progress import report
from gcnn_engine.papers.chebnet import FILTERS, NEWS, SOURCE
from gcnn_engine.papers.declarations import Claim, Entry, Experiment
from gcnn_engine.papers.jobs import Training
from gcnn_engine.papers.words import Words
from gcnn_engine.training.comparisons.runner import Outcome

SIZES = (1_000, 2_000, 4_000, 6_000, 8_000, 10_000, 12_000)
_POLYNOMIAL = (19, 29, 50, 74, 95, 121, 148)
_SPECTRAL = (25, 58, 170, 349, 579, 878, 1238)
_STEPS, _ENOUGH_SECONDS = 9, 1.5


@dataclass(frozen=True)
class StepTime(Training):
    """The median milliseconds of a step, after one to warm up. Slow steps are timed only once."""

    def __call__(self) -> Outcome:
        trainer = self.trainer(self.problem.task(self.seed), replace(self.settings, seed=self.seed))
        times: list[float] = []
        trainer.train_step().item()
        while len(times) < _STEPS and sum(times) < _ENOUGH_SECONDS:
            report("Timing")
            started = time.perf_counter()
            trainer.train_step().item()  # reading the loss waits for the device
            times.append(time.perf_counter() - started)
        return Outcome(1000 * statistics.median(times), seconds=sum(times))


def _name(label: str, size: int) -> str:
    return f"{label}, {size:,} words"


def _grows(label: str, manner: str, power: int) -> Claim:
    def test(means: Mapping[str, float]) -> tuple[bool, str]:
        sizes = [size for size in SIZES if _name(label, size) in means]
        if len(sizes) < 3:
            raise KeyError(label)
        times = [means[_name(label, size)] for size in sizes]
        slope = np.polyfit(np.log(sizes), np.log(times), 1)[0]
        evidence = f"words to the power {slope:.2f}, from {sizes[0]:,} to {sizes[-1]:,}"
        return bool(abs(slope - power) <= 0.3), evidence

    return Claim(f"{label} grows {manner}", test)


SCALING = Experiment(
    "chebnet-scaling",
    "Milliseconds a training step, against the number of words",
    f"{SOURCE}, timing figure",
    12,
    tuple(
        Entry(
            _name(label, size),
            StepTime(Words(n_words=size), replace(NEWS, **family)),
            (_POLYNOMIAL if label == "Chebyshev" else _SPECTRAL)[place],
            unit="ms",
            point=(label, size),
        )
        for place, size in enumerate(SIZES)
        for label, family in FILTERS.items()
    ),
    "GC32 with K = 5 on 20 Newsgroups, 100 texts a step. The published times are from the authors' "
    "hardware, so compare the growth and not the level. Finding the eigenvectors is not timed. A "
    "claim holds if the power fitted to all the measured sizes is within 0.3 of 1 or of 2. The "
    "slowest steps are timed only once or twice, so the slope between two neighbours is noisy. "
    "Non-Param and Spline use a dense basis, so their time does not depend on the graph's edges.",
    (
        _grows("Chebyshev", "linearly", 1),
        _grows("Non-Param", "quadratically", 2),
        _grows("Spline", "quadratically", 2),
    ),
    timed=True,
    axis="words",
)
