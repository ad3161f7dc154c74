"""A finished run's scores beside those of its baselines, and what they come to."""

from dataclasses import dataclass
from statistics import stdev
from typing import Any

from gcnn_engine.training.tasks.metrics import Metric
from gcnn_engine.training.tasks.schema import Split

#: The two ends of a 95% interval.
type Interval = tuple[float, float]

_HEADINGS = {"network": "Network", "constant": "Constant", "linear": "Linear, no graph"}


@dataclass(frozen=True)
class Scored:
    """One model, called ``name`` in a sentence. A score or an interval that the rows cannot give,
    such as the AUC of one class or the interval of one subject, is None."""

    #: "network", "constant" or "linear".
    key: str
    name: str
    scores: dict[str, float | None]
    intervals: dict[str, Interval | None]
    #: For a baseline, how far the network is ahead of it on the same rows.
    lead: Interval | None = None
    #: How it was fitted.
    detail: str = ""

    def text(self, metric: Metric) -> str:
        """Its score in this ``metric``, with the interval.

        >>> from gcnn_engine.training.tasks.metrics import R2
        >>> Scored("network", "it", {"r2": 0.5}, {"r2": (0.25, 0.625)}).text(R2)
        '0.500 (0.250 to 0.625)'
        """
        if (score := self.scores.get(metric.key)) is None:
            return "–"
        interval = self.intervals.get(metric.key)
        return metric.format(score) + (f" ({metric.span(*interval)})" if interval else "")

    def report(self, split: Split) -> dict[str, Any]:
        """The scores under keys such as ``test_auc`` and ``test_auc_interval``, for a ``split``."""
        found: dict[str, Any] = {}
        for key, score in self.scores.items():
            interval = self.intervals.get(key)
            found |= {f"{split}_{key}": score, f"{split}_{key}_interval": interval and [*interval]}
        return found


@dataclass(frozen=True)
class Assessment:
    """The ``network`` and its ``baselines``, scored by the same ``metrics`` on the same rows."""

    #: The test set, unless the task has none.
    split: Split
    metrics: tuple[Metric, ...]
    network: Scored
    baselines: tuple[Scored, ...]
    #: The key of the metric that decides the verdict.
    judged_by: str
    #: What the intervals take to be independent, as a sentence.
    basis: str
    #: What else is wrong with the answers, such as being nearly all the same.
    notes: tuple[str, ...] = ()
    #: After cross-validation, the network's scores in each fold. All other scores are then means.
    folds: tuple[dict[str, float | None], ...] = ()

    @property
    def metric(self) -> Metric:
        return next(metric for metric in self.metrics if metric.key == self.judged_by)

    @property
    def beats_baselines(self) -> bool:
        """Whether the network is ahead of every baseline by more than chance allows."""
        return all(map(self._clearly_behind, self.baselines))

    @property
    def verdict(self) -> str:
        """How the network stands against the baselines, with the scores."""
        unbeaten = [each for each in self.baselines if not self._behind(each)]
        close = [each for each in self.baselines if not self._clearly_behind(each)]
        verb = "does not beat" if unbeaten else "does not clearly beat" if close else "beats"
        named, metric = unbeaten or close or self.baselines, self.metric
        names = (" or " if close else " and ").join(each.name for each in named)
        ours, *theirs = (metric.format(self._score(each)) for each in (self.network, *named))
        verdict = f"The network {verb} {names}: its {self.split} {metric.label} is {ours}"
        verdict += f", against {' and '.join(theirs)}."
        if close and not unbeaten:
            return f"{verdict} That lead could be chance."
        return verdict

    @property
    def warning(self) -> str:
        """What to say before any score. Empty if the network beats its baselines, with no notes."""
        return " ".join(self.notes if self.beats_baselines else (self.verdict, *self.notes))

    def text(self, metric: Metric) -> str:
        """The network's score in this ``metric``, with its interval."""
        return self.network.text(metric)

    def rows(self) -> list[dict[str, str]]:
        """A table with a row for each metric and a column for each model."""
        models = {_HEADINGS.get(m.key, m.name): m for m in (self.network, *self.baselines)}
        return [
            {self.split.capitalize(): metric.label}
            | {heading: model.text(metric) for heading, model in models.items()}
            for metric in self.metrics
        ]

    def report(self) -> dict[str, Any]:
        """All of it in JSON's types, as ``viz-gcnn train --json`` prints it."""
        baselines = {
            each.key: {"name": each.name, "detail": each.detail}
            | each.report(self.split)
            | {"lead_interval": each.lead and [*each.lead]}
            for each in self.baselines
        }
        found = self.network.report(self.split)
        for key in self.network.scores if self.folds else ():
            scores = [fold.get(key) for fold in self.folds]
            known = [score for score in scores if score is not None]
            spread = stdev(known) if len(known) > 1 else None
            name = f"{self.split}_{key}"
            found |= {f"{name}_std": spread, f"{name}_folds": scores, "folds": len(scores)}
        return found | {
            "baselines": baselines,
            "beats_baselines": self.beats_baselines,
            "verdict": self.verdict,
            "intervals": self.basis,
        }

    def _score(self, model: Scored) -> float:
        score = model.scores.get(self.judged_by)
        return float("nan") if score is None else score

    def _behind(self, baseline: Scored) -> bool:
        return self.metric.lead(self._score(self.network), self._score(baseline)) > 0

    def _clearly_behind(self, baseline: Scored) -> bool:
        return self._behind(baseline) and baseline.lead is not None and baseline.lead[0] > 0
