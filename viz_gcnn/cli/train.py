"""``viz-gcnn train``: a run without a screen, saved as it goes."""

from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Any

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.training.settings import Settings
from viz_gcnn.cli.data import SUITED, Data, DataFlags, settings_from, task_from
from viz_gcnn.cli.flags import flags_of, group
from viz_gcnn.cli.printing import for_terminal, progress_bar, table, warn

SettingsFlags: Any = group("The network", flags_of(Settings), SUITED)


def train(
    data: Data,
    /,
    *,
    out: str,
    resume: bool = False,
    overwrite: bool = False,
    json: bool = False,
    data_flags: DataFlags = None,
    settings_flags: SettingsFlags = None,
) -> None:
    """Train a network and save the run.

    Args:
        out: The folder for the run.
        resume: Carry on from the last checkpoint, with the run's own settings.
        overwrite: Replace the run that is in the folder.
        json: Print the results as JSON.
    """
    from gcnn_engine.training import load_run, train_into
    from gcnn_engine.training.effects import check_used, described
    from gcnn_engine.training.runs.folder import CHECKPOINT, begun_with

    if resume and overwrite:
        raise InputError("Give --resume or --overwrite, not both.")
    task = task_from(data, data_flags)
    if resume and (Path(out).expanduser() / CHECKPOINT).exists():
        task = load_run(out).own_task(task)
    settings = settings_from(data, task, settings_flags)
    if resume and (begun := begun_with(out)):  # the defaults may have changed since
        settings = replace(begun, **settings_flags or {})
    check_used(settings_flags or (), [settings], task)
    plan = f"{described(settings, task)}, {counted(settings.epochs, 'epoch')}"
    warn(task.schema.summary, repr(task.graph)[1:-1], *task.notices, plan)
    with progress_bar("Add --resume to carry on from the last checkpoint."):
        run = train_into(out, task, settings, resume=resume, overwrite=overwrite)
    metrics, final = run.metrics, run.assessment
    warn(metrics["warning"], metrics["message"])
    if json:
        print(dumps(metrics | {"seed": settings.seed, "out": out}))
        return
    if final:
        key = final.judged_by
        metrics |= {f"baseline_{each.key}_{key}": each.scores[key] for each in final.baselines}
    for name, value in metrics.items():
        if isinstance(value, float):
            print(for_terminal(f"{name}: {value:.4g}"), flush=True)
    if final:
        warn(*table(final.rows()).splitlines(), final.basis)
        warn(final.verdict if final.beats_baselines else "")
