"""Training into a folder, so that an interrupted run can carry on."""

import os
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.base.progress import Phase, report
from gcnn_engine.training.folds import averaged
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.runs.folder import (
    CHECKPOINT,
    PARTS,
    claimed,
    holds_run,
    load_run,
    write_run,
)
from gcnn_engine.training.runs.saved import SavedRun
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.task import Task

#: The least time between checkpoints, in seconds, and the most of the run's time that they take.
_EVERY = 1.0
_SHARE = 0.03


def train_into(
    folder: str | os.PathLike[str],
    task: Task,
    settings: Settings,
    *,
    resume: bool = False,
    overwrite: bool = False,
) -> SavedRun:
    """Train on ``task`` with ``settings`` to the end, with checkpoints in ``folder``.

    A run that is there is replaced if ``overwrite``. With ``resume`` it carries on, and on the CPU
    ends exactly where an unbroken one would. If the run fails, its last sound checkpoint stays.

    A task with folds is trained once for each, in the folders fold-1, fold-2 and so on. The run
    in ``folder`` itself is then the first fold's, with the means of all as its test scores.
    """
    with claimed(Path(folder)) as path:
        if holds_run(path) and not (resume or overwrite):
            raise InputError(
                f"{path} holds a run. Choose another folder.",
                Remedy("carry it on", "resume", True),
                Remedy("replace it", "overwrite", True),
            )
        if overwrite and not resume:
            stale = [each for each in path.glob("fold-*") if holds_run(each)]
            for each in [*stale, path] if task.folds else stale:
                for part in PARTS:
                    (each / part).unlink(missing_ok=True)
        return (_cross_validate if task.folds else _train)(path, task, settings, resume)


def _cross_validate(path: Path, task: Task, settings: Settings, resume: bool) -> SavedRun:
    if resume and (path / CHECKPOINT).exists() and load_run(path).schema.digest != task.digest:
        raise InputError("The run was trained on other data, or another split.")
    first = train_into(path / "fold-1", task.folds[0](), settings, resume=resume)
    ends = [first.history.latest]
    for number, make in enumerate(task.folds[1:], 2):
        run = train_into(path / f"fold-{number}", make(), settings, resume=resume)
        ends.append(run.history.latest)
    means = averaged([end.assessment for end in ends if end.assessment])
    latest = replace(ends[0], assessment=means)
    if latest.test:
        loss = fmean(end.test.loss for end in ends if end.test)
        latest = replace(latest, test=replace(latest.test, loss=loss))
    write_run(run := replace(first, history=replace(first.history, latest=latest)), path, anew=True)
    return run


def _train(path: Path, task: Task, settings: Settings, resume: bool) -> SavedRun:
    run = load_run(path) if resume and (path / CHECKPOINT).exists() else None
    trainer = run.trainer(task, settings) if run else Trainer(task, settings)
    history, anew, due = run and run.history, run is None, 0.0
    run = None  # its weights are the trainer's now, and need not be held twice
    for now in trainer.run():
        if now.status == "failed":
            kept = "" if anew else f" {path} keeps the last sound checkpoint."
            raise InputError(now.message + kept)
        history = history.extended(now) if history else History.starting_at(now)
        report(Phase.TRAINING, now.step / now.total_steps)
        if (started := time.monotonic()) >= due or now.status == "finished":
            write_run(run := SavedRun.of(trainer, history, copy=False), path, anew)
            anew = False
            due = started + max(_EVERY, (time.monotonic() - started) / _SHARE)
    assert run is not None
    return run
