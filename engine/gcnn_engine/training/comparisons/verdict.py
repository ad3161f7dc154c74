"""The result of a comparison, and its answer to "does my graph help?"."""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from scipy import special

from gcnn_engine.training.comparisons.runner import Outcome, mean_curve
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Curve

Answer = Literal["yes", "no", "unclear"]

NO_GRAPH, REWIRED = "No graph", "Rewired graph"
COLUMNS = (
    "name",
    "control",
    "n",
    "mean",
    "spread",
    "validation",
    "seconds",
    "parameters",
    "message",
)


@dataclass(frozen=True)
class Summary:
    """One network on one graph, over its seeds. Failed runs count in no mean."""

    name: str
    settings: Settings
    graph: str
    control: bool = False
    outcomes: tuple[Outcome, ...] = ()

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

    def text(self, score_name: str) -> str:
        if self.mean is None:
            return "failed" if self.outcomes else ""
        known = (value for value in (self.mean, self.spread) if value is not None)
        return " ± ".join(shown(value, score_name) for value in known)

    def _mean(self, field: str) -> float | None:
        values = [getattr(outcome, field) for outcome in self.finished]
        return statistics.fmean(values) if values else None


def shown(score: float, score_name: str) -> str:
    """An accuracy in percent, or an R² as it is."""
    return f"{100 * score:.1f}" if score_name == "accuracy" else f"{score:.3f}"


@dataclass(frozen=True)
class Comparison:
    rows: tuple[Summary, ...]
    score_name: str
    #: How many samples, or nodes, the scores are measured on.
    n_tested: int
    #: The row that validates best, which the controls copy. None until that is known.
    best: Summary | None = None
    complete: bool = False

    def gap(self, control: Summary) -> tuple[float, float] | None:
        """How far the best row is ahead of a control, and the 95% margin of that.

        The margin joins two kinds of chance: the seeds, by Welch's interval, and the draw of the
        test set, without which networks that agree on every seed would differ "for certain".
        """
        pair = [row for row in (self.best, control) if row and row.n]
        if len(pair) < 2:
            return None
        means = [statistics.fmean(row.values) for row in pair]
        if any(row.n < 2 for row in pair):
            return means[0] - means[1], math.inf
        errors = [statistics.variance(row.values) / row.n for row in pair]
        weights = sum(error**2 / (row.n - 1) for error, row in zip(errors, pair, strict=True))
        t = special.stdtrit(sum(errors) ** 2 / weights, 0.975) if weights else 0
        of_samples = sum(self._variance(mean) for mean in means) / self.n_tested
        return means[0] - means[1], math.sqrt(t**2 * sum(errors) + 1.96**2 * of_samples)

    def _variance(self, score: float) -> float:
        """Of one sample's part in the score: a coin for accuracy, a squared normal error for R²."""
        return score * (1 - score) if self.score_name == "accuracy" else 2 * (1 - score) ** 2

    @property
    def answer(self) -> Answer | None:
        """Yes if the best row clearly beats both controls; no if it does not lead one of them."""
        if not self.complete:
            return None
        gaps = [self.gap(row) for row in self.rows if row.control]
        known = [gap for gap in gaps if gap and math.isfinite(gap[1])]
        if any(lead <= 0 for lead, _ in known):
            return "no"
        return "yes" if sum(lead > margin for lead, margin in known) == 2 else "unclear"

    @property
    def verdict(self) -> str:
        if self.answer is None:
            return ""
        if self.best is None:
            return "No network on the graph finished its runs, so there is nothing to compare."
        opening = {
            "yes": f"Yes, the {self.best.graph} graph helps.",
            "no": f"No, there is no sign that the {self.best.graph} graph helps.",
            "unclear": f"It is unclear whether the {self.best.graph} graph helps.",
        }[self.answer]
        several = sum(not row.control for row in self.rows) > 1
        chosen = [f"The controls copy the row that validates best ({self.best.name})."] * several
        return " ".join([opening, *chosen, *(self._against(r) for r in self.rows if r.control)])

    def _against(self, control: Summary) -> str:
        rival = {NO_GRAPH: "a network with no graph", REWIRED: "a rewired graph"}[control.name]
        if (gap := self.gap(control)) is None:
            return f"The runs with {rival} failed."
        lead, margin = gap
        unit = " points" if self.score_name == "accuracy" else " in R²"
        side = "behind" if lead < 0 else "ahead of"
        sentence = f"It is {shown(abs(lead), self.score_name)}{unit} {side} {rival}"
        if math.isinf(margin):
            return f"{sentence}, but one seed cannot tell that from chance."
        chance = "more than" if abs(lead) > margin else "within"
        return f"{sentence}, {chance} the {shown(margin, self.score_name)} that chance allows."

    def table(self) -> pd.DataFrame:
        """A row for each network. Accuracies are shares, from 0 to 1."""
        return pd.DataFrame([{name: getattr(row, name) for name in COLUMNS} for row in self.rows])

    def curves(self) -> pd.DataFrame:
        """The mean validation score and training loss of each network, a point a row."""
        points = [
            (row.name, kind, *point)
            for row in self.rows
            for kind, curve in ((self.score_name, row.scores), ("loss", row.losses))
            for point in curve
        ]
        return pd.DataFrame(points, columns=["name", "curve", "epoch", "value"])
