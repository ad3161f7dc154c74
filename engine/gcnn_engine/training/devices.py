"""Where a run takes place, and how much of the machine it takes."""

import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context

import torch

from gcnn_engine.backends.registry import BACKENDS, backend_for
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.progress import listen, report

_THREADS = torch.get_num_threads()
_FEW_CORES = 4
#: Such a step takes about 2 ms on one core.
_SMALL_STEP_BYTES = 4 * 2**20
_OUT_OF_MEMORY = re.compile(
    "out of memory|not enough memory|(can't|cannot|failed to) allocate|alloc_failed"
    "|bad[ _]alloc|insufficient[ _]resources|paging file is too small",
    re.IGNORECASE,
)


def choose_device(name: str) -> torch.device:
    """The device with this name. ``"auto"`` is the first of `BACKENDS` that works here."""
    kind = re.fullmatch(r"([a-z]+)(:(0|[1-9][0-9]?))?", name)
    if name == "auto":
        devices = map(torch.device, BACKENDS)
        return next(each for each in devices if not backend_for(each).why_unavailable())
    if not kind or kind[1] not in BACKENDS:
        raise InputError(f"There is no device {name!r} here. Use auto or {' or '.join(BACKENDS)}.")
    if problem := backend_for(torch.device(name)).why_unavailable():
        raise InputError(f"{problem} Use auto or cpu.")
    return torch.device(name)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an allocation failed. Most allocators say so only in a plain error's text."""
    worded = isinstance(error, RuntimeError | OSError) and _OUT_OF_MEMORY.search(str(error))
    return bool(worded) or isinstance(error, MemoryError | torch.OutOfMemoryError)


_waiting: deque[object] = deque()
_moved = threading.Condition()


@contextmanager
def fair_lock() -> Iterator[None]:
    """Runs of one process hold this lock in the order they asked, unlike a plain lock.

    Each then has the training cores to itself, and however many there are, the page keeps its own.
    """
    ticket = object()
    try:
        with _moved:
            _waiting.append(ticket)
            _moved.wait_for(lambda: _waiting[0] is ticket)
        yield
    finally:
        with _moved:
            _waiting.remove(ticket)
            _moved.notify_all()


@contextmanager
def time_sliced() -> Iterator[None]:
    """For long training: it holds the `fair_lock`, and queues again at each progress report."""
    outside = copy_context()
    with ExitStack() as held:

        def release(stage: str, fraction: float | None) -> None:
            held.close()
            outside.run(report, stage, fraction)
            held.enter_context(fair_lock())

        with reserve_one_core(), listen(release):
            yield


@contextmanager
def reserve_one_core() -> Iterator[None]:
    """Inside the block, this thread's torch work leaves one core to the page that shows it.

    On a small machine that core would be too large a share, and the page only needs it in bursts.
    """
    torch.get_num_threads()  # a thread's first call would otherwise undo the setting
    torch.set_num_threads(_THREADS - (_THREADS > _FEW_CORES))
    try:
        yield
    finally:
        torch.set_num_threads(_THREADS)  # threads that start later inherit the last setting


@contextmanager
def serial_if_small(step_bytes: float) -> Iterator[None]:
    """Inside the block, this thread's torch work takes one core if a step touches little memory.

    torch's threads wait at a barrier after every operation. When another program holds a core that
    takes milliseconds, which makes a small network ten times slower than it is on one thread.
    """
    threads = torch.get_num_threads()
    if threads == 1 or step_bytes > _SMALL_STEP_BYTES:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
