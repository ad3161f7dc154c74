"""Cross-validation: the folds' scores as one assessment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.base.progress import report
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.scoring.assess import assess
from gcnn_engine.training.scoring.assessment import Assessment, Interval, Scored
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.metrics import Metric
from gcnn_engine.training.tasks.task import Task


def cross_validated(task: Task, settings: Settings, first: Assessment | None = None) -> Assessment:
    """Train on each of the folds of ``task`` with ``settings``, and give the mean scores.

    ``first`` is the assessment of the first fold, which is ``task`` itself, if it was trained.
    """
    if not task.folds:
        raise InputError("The task has no folds.", Remedy("make five", "folds", 5))
    found = [first] if first else []
    for number, make in enumerate(task.folds[len(found) :], len(found) + 1):
        trainer = Trainer(fold := make(), settings, filters=False)
        for now in trainer.run():
            report("Cross-validating", (number - 1 + now.step / now.total_steps) / len(task.folds))
        if (scored := assess(fold, settings, now)) is None:
            raise InputError(f"Fold {number} did not finish. {now.message}")
        found.append(scored)
    return averaged(found)


def averaged(folds: Sequence[Assessment]) -> Assessment:
    """The mean of each score over the ``folds``, with its interval. It keeps each fold's scores."""
    first = folds[0]
    networks = [fold.network for fold in folds]
    baselines = []
    for key in (each.key for each in first.baselines):
        models = [each for fold in folds for each in fold.baselines if each.key == key]
        if len(models) == len(folds):
            lead = _lead(first.metric, networks, models)
            baselines.append(replace(_mean(first.metrics, models), lead=lead))
    notes = [f"Fold {at}: {note}" for at, fold in enumerate(folds, 1) for note in fold.notes]
    return replace(
        first,
        network=_mean(first.metrics, networks),
        baselines=tuple(baselines),
        basis=f"Scores are means over {len(folds)} folds, with 95% intervals from their spread.",
        notes=tuple(notes[:3]),
        folds=tuple(each.scores for each in networks),
    )


def _mean(metrics: Sequence[Metric], models: list[Scored]) -> Scored:
    scores: dict[str, float | None] = {}
    intervals: dict[str, Interval | None] = {}
    for metric in metrics:
        key = metric.key
        known = [score for each in models if (score := each.scores.get(key)) is not None]
        ends = _interval(known, [each.intervals.get(key) for each in models])
        scores[key] = float(np.mean(known)) if known else None
        intervals[key] = (max(ends[0], 0), min(ends[1], 1)) if ends and metric.share else ends
    return replace(models[0], scores=scores, intervals=intervals)


def _lead(metric: Metric, networks: list[Scored], models: list[Scored]) -> Interval | None:
    leads = []
    for pair in zip(networks, models, strict=True):
        ours, theirs = (each.scores.get(metric.key) for each in pair)
        if ours is not None and theirs is not None:
            leads.append(metric.lead(ours, theirs))
    return _interval(leads, [each.lead for each in models])


def _interval(scores: list[float], own: list[Interval | None]) -> Interval | None:
    """Student's interval for the mean, widened because the folds share training rows (Nadeau and
    Bengio's correction). It is no narrower than the folds' ``own`` intervals allow."""
    if (count := len(scores)) < 2:
        return None
    error = np.std(scores, ddof=1) * np.sqrt(1 / count + 1 / (count - 1))
    widths = [(ends[1] - ends[0]) / 2 for ends in own if ends]
    least = np.sqrt(np.mean(np.square(widths)) / count) if widths else 0
    margin, mean = max(stats.t.ppf(0.975, count - 1) * error, least), np.mean(scores)
    return float(mean - margin), float(mean + margin)
