"""Scoring a finished run, and its baselines on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.progress import Phase, report
from gcnn_engine.training.effects import balances_classes
from gcnn_engine.training.scoring.assessment import Assessment, Interval, Scored
from gcnn_engine.training.scoring.intervals import Sampling, around, interval
from gcnn_engine.training.scoring.linear import Inputs, LinearModel, fit_linear
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Snapshot
from gcnn_engine.training.tasks.metrics import ACCURACY, BALANCED_ACCURACY, R2, Metric
from gcnn_engine.training.tasks.schema import Level, Objective, Split
from gcnn_engine.training.tasks.task import Task

LINEAR = "a linear model with no graph"
#: For each task, its linear model with and without class weights. Every run on it shares them.
_FITTED: WeakKeyDictionary[Task, dict[bool, LinearModel]] = WeakKeyDictionary()


class Scorer:
    """Scores any model's outputs on a ``split`` of a ``task``: by default the last that it has."""

    def __init__(self, task: Task, split: Split | None = None) -> None:
        self.task = task
        self.split: Split = split or ("test" if "test" in task.splits else "validation")
        self._data = task.batches(torch.device("cpu"), sparse=True)[self.split]
        self.targets, self.sampling = self._data.targets, Sampling.of(task, self.split)
        self._rows: list[Tensor | slice] = [
            slice(None),
            *map(torch.from_numpy, self.sampling.kept()),
        ]

    def scored(self, outputs: Floats) -> Tensor:
        """The part of a network's ``outputs``, as an `Evaluation` has them, that has targets."""
        return self._data.scored(torch.from_numpy(outputs))

    def shaped(self, rows: Floats) -> Tensor:
        """(outputs,) for every answer, or (answers, outputs), in the shape that `scored` gives."""
        shape = self.targets.shape[: 2 if self.task.level is Level.SAMPLE_NODE else 1]
        values = torch.tensor(rows, dtype=torch.float32)
        return values.expand(*shape, -1) if rows.ndim == 1 else values.reshape(*shape, -1)

    def measure(self, metric: Metric, outputs: Tensor) -> Floats:
        """The ``metric`` of `scored` ``outputs``, and then its value with each block left out."""
        task, values = self.task, []
        for rows in self._rows:
            report(Phase.EVALUATING)
            pair = outputs[rows], self.targets[rows]
            own = metric == task.metric
            values.append(task.score(*pair) if own else task.measure(metric, *pair))
        return np.array(values)

    def score_interval(self, outputs: Tensor) -> Interval | None:
        """That of the task's first metric, for `scored` ``outputs``."""
        return self.interval(self.task.metric, self.measure(self.task.metric, outputs))

    def interval(self, metric: Metric, values: Floats) -> Interval | None:
        """That of the ``metric`` whose ``values`` are as `measure` gave them."""
        trials: float = self.targets.numel()
        if self.task.objective is Objective.CLASSES and metric != ACCURACY:
            # A score that weighs the classes equally is as uncertain as its rare classes are.
            counts = np.unique(self.targets.numpy(), return_counts=True)[1]
            trials = len(counts) ** 2 / np.sum(1 / counts)
        return interval(metric, float(values[0]), values[1:], self.sampling, trials)


def is_scorable(task: Task) -> bool:
    """Whether ``task`` is scored by a `Metric`. One with only a ``score`` of its own may give its
    outputs and targets any meaning, so no baseline can be fitted to them."""
    return task.metric.compute is not None


def linear_model(task: Task, settings: Settings) -> LinearModel:
    """The linear baseline of a run on ``task``, with the class weights of its ``settings``."""
    known, balanced = _FITTED.setdefault(task, {}), balances_classes(settings, task)
    if balanced not in known:
        known[balanced] = fit_linear(task.balanced() if balanced else task)
    return known[balanced]


def assess(task: Task, settings: Settings, last: Snapshot) -> Assessment | None:
    """The scores and baselines of the run on ``task``, with ``settings``, whose ``last`` snapshot
    this is. None unless it has finished.

    >>> from gcnn_engine.training import Trainer, karate_task, suggested
    >>> task = karate_task()
    >>> found = assess(task, suggested(task), Trainer(task, suggested(task)).fit().latest)
    >>> found.beats_baselines, [each.key for each in found.baselines]
    (True, ['constant', 'linear'])
    """
    evaluation = last.test or last.validation
    if last.assessment or last.status != "finished" or not (evaluation and evaluation.outputs.size):
        return last.assessment
    if not is_scorable(task):
        return None
    scorer, metrics = Scorer(task), task.final_metrics
    weighted = balances_classes(settings, task) and task.metric == ACCURACY
    judge = BALANCED_ACCURACY if weighted else task.metric
    outputs = scorer.scored(evaluation.outputs)
    network, ours = _scored(scorer, "network", "the network", outputs, metrics)

    def baseline(key: str, name: str, rows: Floats, detail: str) -> Scored:
        found, theirs = _scored(scorer, key, name, scorer.shaped(rows), metrics)
        lead = judge.lead(ours[judge.key], theirs[judge.key])
        return replace(found, lead=around(float(lead[0]), lead[1:]), detail=detail)

    name, constant = task.objective.constant(task.targets("train"), task.n_outputs)
    baselines = [baseline("constant", name, constant, "Fitted on the training rows.")]
    if task.level is not Level.GRAPH:  # whose samples have no columns in common
        model = linear_model(task, settings)
        answers = model.outputs(Inputs(task, scorer.split))
        baselines.append(baseline("linear", LINEAR, answers, model.detail))
    basis = f"The intervals are 95%, over {scorer.sampling.units}."
    if scorer.sampling.count < 2:
        basis = f"There are no intervals, as the {scorer.split} set is {scorer.sampling.units}."
    notes = [_one_answer(scorer, evaluation.outputs)]
    if (r2 := network.scores.get(R2.key)) is not None and r2 < 0:
        notes.append(f"R² is below 0: the errors are larger than the {scorer.split} set's spread.")
    return Assessment(
        scorer.split, metrics, network, (*baselines,), judge.key, basis, (*filter(None, notes),)
    )


def assessed(task: Task, settings: Settings, last: Snapshot) -> Snapshot:
    """The snapshot ``last`` with its `assess`ment on ``task`` under ``settings``, if it has one."""
    found = assess(task, settings, last)
    return last if found is last.assessment else replace(last, assessment=found)


def _scored(
    scorer: Scorer, key: str, name: str, outputs: Tensor, metrics: Sequence[Metric]
) -> tuple[Scored, dict[str, Floats]]:
    values = {metric.key: scorer.measure(metric, outputs) for metric in metrics}
    scores = {k: float(each[0]) if math.isfinite(each[0]) else None for k, each in values.items()}
    intervals = {metric.key: scorer.interval(metric, values[metric.key]) for metric in metrics}
    return Scored(key, name, scores, intervals), values


def _one_answer(scorer: Scorer, outputs: Floats) -> str:
    """A note if the ``outputs`` are nearly all the same answer, and the truth is not."""
    task, rows = scorer.task, f"{scorer.split} {scorer.task.level.noun}s"
    if task.level is Level.NODE and len(outputs[0]) > len(task.rows.parts["train"]):
        outputs, rows = np.delete(outputs[0], task.rows.parts["train"], 0), "nodes outside training"
    outputs, truth = outputs.reshape(-1, task.n_outputs), scorer.targets.numpy()
    if task.objective is Objective.QUANTITIES:
        flat = (outputs.std(axis=0) < 0.05 * truth.reshape(-1, task.n_outputs).std(axis=0)).all()
        return f"It gives nearly the same value for all the {rows}." if flat else ""
    answers: Any = outputs > 0
    if task.objective is Objective.CLASSES:
        answers = outputs.argmax(axis=1)[:, None]
    kinds, counts = np.unique(answers, axis=0, return_counts=True)
    usual, share = kinds[counts.argmax()], counts.max() / len(answers)
    true = (truth.reshape(-1, len(usual)) == usual).all(axis=1).mean()
    # A class may well be that common. The fault is to miss most of the rest.
    if share < 0.9 or 1 - share >= (1 - true) / 2:
        return ""
    what = "the same labels"
    if task.objective is Objective.CLASSES:
        what = f"“{str(task.classes[usual[0]])[:40]}”"
    note = f"It answers {what} for {share:.1%} of the {rows}, though that is right for {true:.1%}"
    return f"{note} of the {scorer.split} set."
