"""95% intervals for any score, from how it moves when a block of rows is left out.

This is the delete-a-group jackknife. Rows that depend on one another, because they
share a subject or follow in time, are left out together, so they count as little as they should.
It needs tens of evaluations of a score, where a bootstrap needs a thousand.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import counted
from gcnn_engine.training.scoring.assessment import Interval
from gcnn_engine.training.tasks.metrics import ACCURACY, R2, Metric
from gcnn_engine.training.tasks.rows import SplitMethod
from gcnn_engine.training.tasks.schema import Split
from gcnn_engine.training.tasks.task import Task

_Z = float(special.ndtri(0.975))
#: The most blocks, and the most once each evaluation is of over `_MANY` numbers.
_BLOCKS, _FEW_BLOCKS, _MANY = 40, 10, 100_000


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the rows of a split depend on one another."""

    #: Each row's block, counted from 0. Blocks are taken to be independent.
    blocks: Ints
    #: How many independent rows they are worth if dependent rows always agree.
    least: float
    #: What is taken to be independent, such as "12 subjects".
    units: str

    @classmethod
    def of(cls, task: Task, split: Split) -> "Sampling":
        """That of the ``task``'s ``split``."""
        rows, size = task.rows, np.size(task.targets(split))
        at, most = rows.parts[split], _BLOCKS if size <= _MANY else _FEW_BLOCKS
        if rows.method is SplitMethod.TIME:
            return cls.in_time(np.arange(len(at)))
        if rows.times is not None and rows.groups is None and rows.method is SplitMethod.GIVEN:
            return cls.in_time(rows.times.iloc[at].rank(method="first", na_option="top").to_numpy())
        units, noun = rows.units_of(split), task.level.noun
        if len(np.unique(units)) < len(units):
            noun = f"distinct {noun}" if rows.groups is None else "group"
        return cls.in_groups(units, noun, most)

    @classmethod
    def in_groups(cls, units: Ints, noun: str = "group", most: int = _BLOCKS) -> "Sampling":
        """Rows with equal ``units``, each called a ``noun``, share one of at ``most`` blocks."""
        _, codes, sizes = np.unique(units, return_inverse=True, return_counts=True)
        blocks = np.random.default_rng(0).permutation(len(sizes)) % most
        return cls(blocks[codes], len(units) ** 2 / np.sum(sizes**2), counted(len(sizes), noun))

    @classmethod
    def in_time(cls, times: Floats | Ints) -> "Sampling":
        """Stretches of the rows' ``times``: few, so that each outlasts the memory of the errors."""
        count = min(len(times), int(np.clip(len(times) // 100, 5, 10)))
        blocks = times.argsort().argsort() * count // len(times)
        return cls(blocks, count, counted(count, "stretch of time", "stretches of time"))

    @property
    def count(self) -> int:
        return int(self.blocks.max()) + 1

    def kept(self) -> list[Ints]:
        """The rows that remain when each block is left out. One block cannot be left out."""
        others = range(self.count if self.count > 1 else 0)
        return [np.flatnonzero(self.blocks != block) for block in others]


def margin(left_out: Floats) -> float:
    """Half the width of the interval of a score, from its values with each block ``left_out``.

    For a mean of single rows, it is Student's.

    >>> rows = np.array([1.0, 2.0, 6.0])
    >>> round(margin((rows.sum() - rows) / 2), 2)
    6.57
    """
    if (count := len(left_out)) < 2 or not np.isfinite(left_out).all():
        return math.nan
    return float(special.stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * np.var(left_out)))


def around(value: float, left_out: Floats) -> Interval | None:
    """The symmetric interval of ``value``, given its values with each block ``left_out``."""
    half = margin(left_out)
    return (value - half, value + half) if math.isfinite(value + half) else None


def interval(
    metric: Metric, score: float, left_out: Floats, sampling: Sampling, trials: float
) -> Interval | None:
    """The interval of a ``score`` in ``metric``, from its values with each block ``left_out``.

    A share is at best as certain as a rate of success in so many independent ``trials``.
    """
    if sampling.count < 2 or not math.isfinite(score):
        return None
    if metric.share and 0 <= score <= 1:
        return _of_share(metric, score, margin(left_out), sampling, trials)
    # An error cannot be negative and has a long upper tail. Its logarithm is nearer to normal.
    errors = 1 - np.append(left_out, score) if metric == R2 else np.append(left_out, score)
    if (metric.higher_is_better and metric != R2) or not (errors > 0).all():
        return around(score, left_out)
    half = margin(np.log(errors[:-1]))
    # A few blocks tend to lack the rare large errors, so a wide interval reaches further up.
    low, high = (errors[-1] * np.exp([-half, min(half * (1 + half), 50)])).tolist()
    return (1 - high, 1 - low) if metric == R2 else (low, high)


def _of_share(
    metric: Metric, share: float, half: float, sampling: Sampling, trials: float
) -> Interval:
    """Clopper and Pearson's interval, for the number of trials that would give the ``half`` width.
    It stays between 0 and 1, and does not shrink to a point when every answer is right."""
    rows = len(sampling.blocks)
    fewest = min(sampling.least, trials * sampling.least / rows)
    if metric == ACCURACY and sampling.least == trials:
        n = trials
    elif half > 1e-12:
        n = float(np.clip(share * (1 - share) * (_Z / half) ** 2, fewest, trials))
    else:
        n = fewest
    right, wrong = n * share, n * (1 - share)
    low = special.betaincinv(right, wrong + 1, 0.025) if right else 0
    return float(low), float(special.betaincinv(right + 1, wrong, 0.975) if wrong else 1)
