"""The flags of the commands that make many runs: where those run, and where they are kept."""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from viz_gcnn.cli.data import terminal

if TYPE_CHECKING:
    from gcnn_engine.training.comparisons.runner import Store


def add_runner_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    parser.set_defaults(interrupted="Finished runs are kept: the same command carries on.")
    group = parser.add_argument_group(
        "running", "A finished run is kept, so an interrupted command carries on where it was."
    )
    group.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="keep the runs here and not in the cache, with the table and the curves as files",
    )
    group.add_argument("--workers", metavar="N", type=int, default=1, help="local processes")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


@contextmanager
def running(arguments: argparse.Namespace) -> Iterator[tuple[Store, Executor | None]]:
    from gcnn_engine.io.datasets import cache_folder
    from gcnn_engine.training.comparisons.executors import executor_for
    from gcnn_engine.training.comparisons.runner import Store

    store = Store((arguments.out or cache_folder()) / "runs")
    with executor_for(arguments.workers, arguments.scheduler) as executor, terminal():
        yield store, executor


def save(folder: Path, files: dict[str, str]) -> str:
    """Write the files that go with the runs, and say where they are."""
    from gcnn_engine.training.comparisons.runner import write_whole

    for name, text in files.items():
        write_whole(folder / name, text)
    return f"Saved in {folder}: {', '.join(files)}"
