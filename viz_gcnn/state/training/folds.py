"""Cross-validation on the page: the run on show is the first fold, and the others follow it."""

from collections.abc import Callable
from dataclasses import replace

from gcnn_engine.training.scoring.assessment import Assessment
from viz_gcnn.state.jobs import Jobs
from viz_gcnn.state.training.run import PageRun

_FIRST_ONLY = "These scores are of the first fold alone: the others have not been trained."


def cross_validate(run: PageRun, jobs: Jobs, changed: Callable[[], None]) -> None:
    """If ``run`` has finished the first of several folds, train the others in one of the ``jobs``.

    Its scores then become the means, and say until then that they are not. ``changed`` is called
    each time.
    """
    task, background, found = run.task, run.background, run.history.latest.assessment
    if not (task and background and task.folds and found) or found.folds:
        return
    first = replace(found, notes=tuple(note for note in found.notes if note != _FIRST_ONLY))

    def show(scores: Assessment) -> None:
        history = background.history
        background.history = replace(history, latest=replace(history.latest, assessment=scores))
        changed()

    def work() -> Assessment:
        from gcnn_engine.training.devices import time_sliced
        from gcnn_engine.training.folds import cross_validated

        with time_sliced():
            return cross_validated(task, run.settings, first)

    show(replace(first, notes=(_FIRST_ONLY, *first.notes)))
    if not background.trainer.given_model:
        jobs.run("folds", "Training the other folds", work, show)
