"""``viz-gcnn train``: a run without a screen, saved as it goes."""

from json import dumps
from typing import Any

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.training.settings import Settings
from viz_gcnn.cli.data import SUITED, Data, DataFlags, settings_from, task_from
from viz_gcnn.cli.flags import flags_of, group
from viz_gcnn.cli.printing import progress_bar, warn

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
        resume: Carry on from the last checkpoint.
        overwrite: Replace the run that is in the folder.
        json: Print the results as JSON.
    """
    from gcnn_engine.training import train_into

    if resume and overwrite:
        raise InputError("Give --resume or --overwrite, not both.")
    task = task_from(data, data_flags)
    settings = settings_from(data, task, settings_flags)
    epochs = counted(settings.epochs, "epoch")
    plan = f"{settings.architecture} ({settings.family}, K={settings.K}), {epochs}"
    warn(task.schema.summary, repr(task.graph)[1:-1], *task.notices, plan)
    with progress_bar("Add --resume to carry on from the last checkpoint."):
        metrics = train_into(out, task, settings, resume=resume, overwrite=overwrite).metrics
    warn(metrics["message"], metrics["warning"])
    if json:
        print(dumps(metrics | {"seed": settings.seed, "out": out}))
        return
    for name, value in metrics.items():
        if isinstance(value, float):
            print(f"{name}: {value:.4g}")
