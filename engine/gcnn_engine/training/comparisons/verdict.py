"""The result of a comparison, and its answer to "does my graph help?"."""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from scipy import special

from gcnn_engine.training.comparisons.controls import Control
from gcnn_engine.training.comparisons.runner import Outcome, mean_curve
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Curve
from gcnn_engine.training.tasks.metrics import Metric

type Answer = Literal["yes", "no", "unclear"]

_OVER_SEEDS = "n", "mean", "spread", "validation", "seconds", "parameters"
COLUMNS = "name", "control", *_OVER_SEEDS, "message", "low", "high"


@dataclass(frozen=True)
class Summary:
    """One network on one graph, over its seeds. Failed runs count in no mean."""

    name: str
    settings: Settings
    graph: str
    #: Which control it is; None for a variant.
    role: Control | None = None
    outcomes: tuple[Outcome, ...] = ()

    @property
    def control(self) -> bool:
        return self.role is not None

    @property
    def finished(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.score is not None]

    @property
    def n(self) -> int:
        return len(self.finished)

    @property
    def values(self) -> list[float]:
        """The test score of each finished run."""
        return [outcome.score for outcome in self.outcomes if outcome.score is not None]

    @property
    def mean(self) -> float | None:
        return self._mean("score")

    @property
    def spread(self) -> float | None:
        """The standard deviation over the seeds, which one seed does not have."""
        return statistics.stdev(self.values) if self.n > 1 else None

    @property
    def low(self) -> float | None:
        """With `high`, the 95% interval of a run's test score, as a mean over the seeds."""
        return self._end(0)

    @property
    def high(self) -> float | None:
        return self._end(1)

    @property
    def validation(self) -> float | None:
        return self._mean("validation")

    @property
    def seconds(self) -> float | None:
        """The median, since the first run of a process also loads the libraries."""
        return statistics.median(outcome.seconds for outcome in self.finished) if self.n else None

    @property
    def parameters(self) -> int | None:
        """A mean, as the size of a pooled graph depends on the seed."""
        return round(self._mean("parameters") or 0) or None

    @property
    def scores(self) -> Curve:
        return mean_curve([outcome.scores for outcome in self.finished])

    @property
    def losses(self) -> Curve:
        return mean_curve([outcome.losses for outcome in self.finished])

    @property
    def message(self) -> str:
        """How many runs failed, and why the first did."""
        failed = [outcome.message for outcome in self.outcomes if outcome.score is None]
        return f"{len(failed)} of {len(self.outcomes)} failed: {failed[0]}" if failed else ""

    def _end(self, which: int) -> float | None:
        ends = [outcome.interval[which] for outcome in self.finished if outcome.interval]
        return statistics.fmean(ends) if ends else None

    def _mean(self, field: str) -> float | None:
        values = [getattr(outcome, field) for outcome in self.finished]
        return statistics.fmean(values) if values else None


@dataclass(frozen=True)
class Comparison:
    """The ``rows`` of a `Plan`, variants before controls, scored by ``metric``."""

    rows: tuple[Summary, ...]
    metric: Metric
    #: How many samples, or nodes, the scores are measured on.
    n_tested: int
    #: The row that validates best, which the controls copy. None until that is known.
    best: Summary | None = None
    complete: bool = False

    def figure(self, score: float | None) -> str:
        """A ``score`` for a table: a share is in percent, without the sign."""
        return "" if score is None else self.metric.format(score).removesuffix("%")

    def text(self, row: Summary) -> str:
        """The ``row``'s test score, as its mean ± its spread."""
        known = " ± ".join(filter(None, map(self.figure, (row.mean, row.spread))))
        return known or ("failed" if row.outcomes else "")

    def span(self, row: Summary) -> str:
        """The interval of the ``row``'s test score, if it has one."""
        return "" if row.low is None or row.high is None else self.metric.span(row.low, row.high)

    def gap(self, control: Summary) -> tuple[float, float] | None:
        """How far the best row is ahead of the row ``control``, and the 95% margin of that.

        The margin joins two kinds of chance: the seeds, by Welch's interval, and the draw of the
        test set, without which networks that agree on every seed would differ "for certain".
        """
        pair = [row for row in (self.best, control) if row and row.n]
        if len(pair) < 2:
            return None
        means = [statistics.fmean(row.values) for row in pair]
        lead = self.metric.lead(means[0], means[1])
        seeded = [row for row in pair if row.role is not Control.LINEAR]
        if any(row.n < 2 for row in seeded):
            return lead, math.inf
        errors = [statistics.variance(row.values) / row.n for row in seeded]
        weights = sum(error**2 / (row.n - 1) for error, row in zip(errors, seeded, strict=True))
        t = special.stdtrit(sum(errors) ** 2 / weights, 0.975) if weights else 0
        lower = self.metric.higher_is_better  # which end of the best row's interval faces the other
        ends = (pair[0].low, pair[1].high) if lower else (pair[0].high, pair[1].low)
        # The intervals know of rows that depend on one another.
        of_samples = sum(
            1.96**2 * self._variance(mean) / self.n_tested if end is None else (end - mean) ** 2
            for mean, end in zip(means, ends, strict=True)
        )
        return lead, math.sqrt(t**2 * sum(errors) + of_samples)

    def _variance(self, score: float) -> float:
        """Of one sample's part in a score with no interval: Bernoulli, or for normal errors."""
        if self.metric.share:
            return score * (1 - score)
        # R² has the first. MAE has the second, and RMSE a little less.
        return (
            2 * (1 - score) ** 2 if self.metric.higher_is_better else (math.pi / 2 - 1) * score**2
        )

    @property
    def answer(self) -> Answer | None:
        """Yes if the best row clearly beats every control; no if it does not lead one of them."""
        if not self.complete:
            return None
        gaps = [self.gap(row) for row in self.rows if row.control]
        known = [gap for gap in gaps if gap and math.isfinite(gap[1])]
        if any(lead <= 0 for lead, _ in known):
            return "no"
        return "yes" if 0 < sum(lead > margin for lead, margin in known) == len(gaps) else "unclear"

    @property
    def headline(self) -> str:
        """The `answer` as a sentence. Empty until the comparison is complete."""
        if self.answer is None:
            return ""
        if self.best is None:
            return "No network on the graph finished its runs, so there is nothing to compare."
        opening = {
            "yes": "Yes,",
            "no": "No, there is no sign that",
            "unclear": "It is unclear whether",
        }
        return f"{opening[self.answer]} the {self.best.graph} graph helps."

    @property
    def details(self) -> str:
        """The sentences that support the `headline`."""
        if not (self.complete and self.best):
            return ""
        sentences = [self._against(row, row.role.phrase) for row in self.rows if row.role]
        if len(self.rows) - len(sentences) > 1:
            sentences.insert(
                0, f"The controls copy the row that validates best ({self.best.name})."
            )
        return " ".join(sentences)

    @property
    def verdict(self) -> str:
        return f"{self.headline} {self.details}".strip()

    def _against(self, control: Summary, phrase: str) -> str:
        if (gap := self.gap(control)) is None:
            return f"The runs with {phrase} failed."
        lead, margin = gap
        unit = "points" if self.metric.share else f"in {self.metric.label}"
        side = "behind" if lead < 0 else "ahead of"
        sentence = f"It is {self.figure(abs(lead))} {unit} {side} {phrase}"
        if math.isinf(margin):
            return f"{sentence}, but one seed cannot tell that from chance."
        chance = "more than" if abs(lead) > margin else "within"
        return f"{sentence}, {chance} the {self.figure(margin)} that chance allows."

    def table(self) -> pd.DataFrame:
        """A row for each network. Accuracies are shares, from 0 to 1."""
        return pd.DataFrame([{name: getattr(row, name) for name in COLUMNS} for row in self.rows])

    def curves(self) -> pd.DataFrame:
        """The mean validation score and training loss of each network, a point a row."""
        points = [
            (row.name, kind, *point)
            for row in self.rows
            for kind, curve in ((self.metric.label, row.scores), ("loss", row.losses))
            for point in curve
        ]
        return pd.DataFrame(points, columns=["name", "curve", "epoch", "value"])
