"""Training into a folder, so that an interrupted run can carry on."""

import os
import time
from pathlib import Path

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.base.progress import Phase, report
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.runs.folder import CHECKPOINT, claimed, holds_run, load_run, write_run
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
    """
    with claimed(Path(folder)) as path:
        if holds_run(path) and not (resume or overwrite):
            raise InputError(
                f"{path} holds a run. Choose another folder.",
                Remedy("carry it on", "resume", True),
                Remedy("replace it", "overwrite", True),
            )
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
