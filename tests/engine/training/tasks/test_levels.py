"""Any level goes with any objective, and a task's metrics, batches and baselines are its own."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from sklearn import metrics as reference

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import (
    Level,
    NodeTask,
    Objective,
    SavedRun,
    Settings,
    SignalRegression,
    SignalTask,
    Task,
    Trainer,
    load_run,
    read_task,
    zip_run,
)
from gcnn_engine.training.tasks.metrics import MAE, R2, RMSE
from gcnn_engine.training.tasks.task import Baseline, breakdown

RING = ge.ring_graph(60)
SETTINGS = Settings("GC8", K=2, learning_rate=0.05, dropout=0, batch_size=10, epochs=8, decay=1)
X = np.random.default_rng(0).normal(size=(90, 60, 2))


def answers_to(values, objective):
    """Targets that follow from (…, 2) ``values``."""
    if objective is Objective.CLASSES:
        return np.where(values[..., 0] > 0, "high", "low")
    return values > 0 if objective is Objective.LABELS else 500 + 40 * values[..., 0]


def made(level, objective):
    """A task, and the inputs and the truth of its test split."""
    own = {"level": level, "objective": objective}
    if objective is Objective.QUANTITIES:
        own["metrics"] = (MAE, RMSE, R2)
    if level is Level.NODE:
        y = answers_to(X[0], objective)
        task = type("Mine", (NodeTask,), own)(RING, X[0], y, *np.split(np.arange(60), [40, 50]))
        return task, X[0], y
    x = X if level is Level.SAMPLE_NODE else 0.1 * X + X[:, :1]
    y = answers_to(x if level is Level.SAMPLE_NODE else x.mean(axis=1), objective)
    parts = zip(np.split(x, [50, 70]), np.split(y, [50, 70]), strict=True)
    return type("Mine", (SignalTask,), own)(RING, *parts), x[70:], y[70:]


def reopened(task, settings=SETTINGS):
    trainer = Trainer(task, settings)
    return load_run(File("run.zip", zip_run(SavedRun.of(trainer, trainer.fit()))))


@pytest.mark.slow
@pytest.mark.parametrize("objective", Objective)
@pytest.mark.parametrize("level", [Level.SAMPLE, Level.NODE, Level.SAMPLE_NODE])
def test_each_level_and_objective_trains_reopens_and_scores_rightly(level, objective):
    task, inputs, truth = made(level, objective)
    rate = 0.01 if level is Level.SAMPLE else 0.05
    run = reopened(
        task, replace(SETTINGS, learning_rate=rate, epochs=60 if level is Level.NODE else 8)
    )
    found, scores = run.predict(inputs), run.metrics
    assert found.shape == truth.shape
    if level is Level.NODE:
        found, truth = found[50:], truth[50:]
    if objective is Objective.QUANTITIES:
        pair = truth.ravel(), found.ravel()
        assert scores["test_mae"] == pytest.approx(reference.mean_absolute_error(*pair), 1e-4)
        assert scores["test_rmse"] == pytest.approx(reference.root_mean_squared_error(*pair), 1e-4)
        assert scores["test_r2"] == pytest.approx(reference.r2_score(*pair), 1e-4)
        assert scores["test_mae"] < scores["chance_mae"] / 2
        assert (run.schema.metric.label, run.schema.metric.higher_is_better) == ("MAE", False)
    elif objective is Objective.LABELS:
        pair = truth.reshape(-1, 2), found.reshape(-1, 2)
        assert 0.75 < scores["test_f1"] == pytest.approx(reference.f1_score(*pair, average="micro"))
        assert ((run.probabilities(inputs) > 0.5) == run.predict(inputs).reshape(-1, 2)).all(
            axis=None
        )
    else:
        assert 0.75 < scores["test_accuracy"] == pytest.approx((found == truth).mean())
        assert (run.probabilities(inputs).idxmax(axis=1) == run.predict(inputs).ravel()).all()
    assert (run.schema.level, run.schema.objective) == (level, objective)
    assert not run.history.latest.warning
    metric, (constant, linear) = task.metric, run.assessment.baselines
    assert metric.lead(linear.scores[metric.key], constant.scores[metric.key]) > 0.15
    assert breakdown(task).shape == (task.n_outputs, 3)
    assert run.trainer(task).step == scores["step"]


def test_a_larger_error_than_the_baselines_is_not_taken_for_a_lead():
    task = made(Level.SAMPLE_NODE, Objective.QUANTITIES)[0]
    trainer = Trainer(task, replace(SETTINGS, learning_rate=1e-9, epochs=1))
    trainer.model.layers.output.bias.data += 3
    assert "no better than guessing the mean (MAE" in trainer.fit().latest.warning


def test_a_subclass_may_give_just_its_loss_score_and_guess():
    class Own(Task):
        kind, per_node, classes, graph = "regress", True, ("height",), RING

        def loss(self, outputs, targets):
            return (outputs[..., 0] - targets).abs().mean()

        def score(self, outputs, targets):
            return float(self.loss(outputs, targets))

        def guess(self):
            return 0.8, 0.8

    task, x = Own(), X.astype(np.float32)
    task.splits = {"train": (x[:50], x[:50, :, 0]), "validation": (x[50:], x[50:, :, 0])}
    run = reopened(task)
    error = np.abs(run.predict(x[50:]) - x[50:, :, 0]).mean()
    assert run.metrics["validation_score"] == pytest.approx(error, 1e-4)
    assert (run.metrics["chance_score"], run.schema.metric.label) == (0.8, "score")
    assert "validation_r2" not in run.metrics


def test_windows_stay_views_of_their_series():
    series = np.sin(np.arange(400)[:, None] / 3 + np.arange(60)).astype(np.float32)

    class Forecast(Task):
        level, objective, metrics = Level.SAMPLE_NODE, Objective.QUANTITIES, (MAE,)
        graph, classes = RING, ("next",)

        def __init__(self):
            windows = sliding_window_view(series, 5, axis=0, writeable=True)
            parts = {"train": windows[:300], "validation": windows[304:]}
            self.splits = {name: (part[..., :4], part[..., 4:]) for name, part in parts.items()}

        def baselines(self):
            inputs, targets = self.splits["validation"]
            error = inputs[..., -1:] - targets
            return [Baseline("persistence", np.square(error).mean(), np.abs(error).mean())]

    task = Forecast()
    for batches in task.batches(torch.device("cpu"), sparse=True).values():
        assert np.shares_memory(batches.inputs.numpy(), series)
        assert np.shares_memory(batches.targets.numpy(), series)
    run = reopened(task, replace(SETTINGS, learning_rate=0.01, epochs=3))
    assert run.metrics["chance_mae"] == pytest.approx(np.abs(np.diff(series[307:], axis=0)).mean())
    assert run.metrics["validation_mae"] < run.metrics["chance_mae"] / 2
    copied = Forecast()
    copied.splits = {name: (x.copy(), y.copy()) for name, (x, y) in task.splits.items()}
    assert run.fits(copied)


@pytest.mark.parametrize(
    ("level", "objective", "targets", "message"),
    [
        (Level.SAMPLE_NODE, Objective.CLASSES, np.arange(90) % 2, "each node of each signal"),
        (Level.SAMPLE, Objective.CLASSES, X[..., 0] > 0, "one label for each signal"),
        (Level.SAMPLE, Objective.LABELS, X[:, 0], "0 or 1"),
        (Level.SAMPLE_NODE, Objective.QUANTITIES, np.where(X > 3, np.nan, X), "missing"),
    ],
)
def test_targets_that_do_not_suit_the_task_are_refused(level, objective, targets, message):
    kind = type("Mine", (SignalTask,), {"level": level, "objective": objective})
    with pytest.raises(ge.InputError, match=message):
        kind(RING, (X, targets), (X, targets))


def test_each_quantity_needs_one_name():
    with pytest.raises(ge.InputError, match="1 name for 2 targets"):
        SignalRegression(RING, (X, X[:, 0]), (X, X[:, 0]), names=["only"])


@pytest.mark.parametrize(
    ("source", "task", "message"),
    [
        (None, None, "a file of samples"),
        (None, "regress", "a file of samples"),
        ("nodes.csv", "nodes", "not a file"),
        (None, "nodes", "one target"),
        ("samples.csv", "regres", "Did you mean 'regress'"),
    ],
)
def test_read_task_says_what_a_task_needs(source, task, message):
    with pytest.raises(ge.InputError, match=message):
        read_task(source, RING, task=task)
