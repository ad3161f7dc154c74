"""Where many runs take place: this process, several processes, or a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection

from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.extras import optional

MAX_WORKERS = 256
#: Windows can wait on 63 handles at once, and the pool needs two of them.
_MOST_ON_WINDOWS = 61
_CONNECT_SECONDS = 10
_KEPT = "The finished runs are kept, so the same command carries on from there."


@contextmanager
def executor_for(workers: int = 1, scheduler: str | None = None) -> Iterator[Executor | None]:
    """An executor of so many local ``workers``, or of the Dask ``scheduler`` at that address.

    For a single worker it is None, which `compare` takes to mean this process.
    """
    workers = check_integer("The number of workers", workers, 1, MAX_WORKERS)
    if scheduler is not None and workers > 1:
        raise InputError("A cluster has its own workers. Give a scheduler or workers, not both.")
    if scheduler is None and workers == 1:
        yield None
        return
    with _processes(workers) if scheduler is None else _cluster(scheduler) as executor:
        yield executor


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    if sys.platform == "win32":
        workers = min(workers, _MOST_ON_WINDOWS)
    context = multiprocessing.get_context("spawn")  # a fork would inherit torch's locks
    reader, writer = context.Pipe(duplex=False)
    threads = max(1, (os.cpu_count() or 1) // workers)
    with ProcessPoolExecutor(workers, context, _start_worker, (threads, reader)) as pool, writer:
        try:
            yield pool
        except BrokenExecutor:
            raise InputError(
                f"A worker process died, perhaps for lack of memory. Use fewer workers. {_KEPT}"
            ) from None


def _start_worker(threads: int, pipe: Connection) -> None:
    """Take a share of the cores, and end as soon as the parent closes the ``pipe`` or dies."""

    def watch() -> None:
        pipe.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    import torch

    torch.set_num_threads(threads)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    """Dask itself hands the runs of a lost worker to another."""
    dask = optional("distributed", "Running on a cluster")
    if not address.strip():
        raise InputError("The scheduler's address is empty.")
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except dask.KilledWorker:
            raise InputError(
                f"A run ended every worker that tried it, perhaps for lack of memory. {_KEPT}"
            ) from None
        except CancelledError:
            raise InputError(f"Lost the scheduler at {address}. {_KEPT}") from None
