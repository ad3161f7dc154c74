"""The flags of the commands that make many runs: where those run, and where they are kept."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from gcnn_engine.base.writing import write_whole
from viz_gcnn.cli.printing import progress_bar

if TYPE_CHECKING:
    from gcnn_engine.training.comparisons.runner import Store


@Parameter("*", group="Running")
@dataclass(frozen=True)
class RunnerFlags:
    """Where the runs take place, and what becomes of their results.

    Args:
        json: Print JSON in place of a table.
        out: Keep the runs in this folder and not in the cache, with the table and the curves.
        workers: The number of local processes.
        scheduler: The address of a Dask cluster to run on.
    """

    json: bool = False
    out: Path | None = None
    workers: int = 1
    scheduler: str | None = None

    @contextmanager
    def running(self) -> Iterator[tuple[Store, Executor | None]]:
        """The store and the executor, under a progress bar."""
        from gcnn_engine.io.datasets import cache_folder
        from gcnn_engine.training import Store, executor_for

        store = Store((self.out or cache_folder()) / "runs")
        with (
            executor_for(self.workers, self.scheduler) as executor,
            progress_bar("Finished runs are kept: the same command carries on."),
        ):
            yield store, executor


DEFAULTS = RunnerFlags()


def save(folder: Path, files: dict[str, str]) -> str:
    """Write the texts in ``files`` under their names in ``folder``, and say where they are."""
    for name, text in files.items():
        write_whole(folder / name, text)
    return f"Saved in {folder}: {', '.join(files)}"
