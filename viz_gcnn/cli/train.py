"""``viz-gcnn train``: a run without a screen, saved as it goes."""

import argparse
import json
import sys
from typing import Any

from viz_gcnn.cli.data import (
    add_data_flags,
    add_settings_flags,
    as_flags,
    settings_from,
    task_from,
    terminal,
)


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a network and save the run")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the run")
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from the last checkpoint")
    again.add_argument("--overwrite", action="store_true", help="replace the run in DIR")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    add_data_flags(parser)
    add_settings_flags(parser)
    parser.set_defaults(run=run, interrupted="Add --resume to carry on from the last checkpoint.")


def run(arguments: argparse.Namespace) -> None:
    from gcnn_engine.training import train_into

    with terminal():
        task = task_from(arguments)
        settings = settings_from(arguments, task)
    plan = f"{settings.architecture} ({settings.family}, K={settings.K}), {settings.epochs} epochs"
    for line in (task.schema.summary, repr(task.graph)[1:-1], *task.notices, plan):
        print(as_flags(line), file=sys.stderr)
    with terminal():
        saved = train_into(
            arguments.out, task, settings, resume=arguments.resume, overwrite=arguments.overwrite
        )
    metrics = saved.metrics
    for said in filter(None, (metrics["message"], metrics["warning"])):
        print(said, file=sys.stderr)
    if arguments.json:
        print(json.dumps(metrics | {"seed": settings.seed, "out": arguments.out}))
        return
    for name, value in metrics.items():
        if isinstance(value, float):
            print(f"{name}: {value:.4g}")
