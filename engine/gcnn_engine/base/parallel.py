"""Share the rows of a serial kernel among the cores.

numba's own parallel loops wait at a barrier for every thread, which takes milliseconds when
another program holds a core, and they can abort the process after a fork or when two threads call
them at once. Here the caller works through the rows itself, and helpers take what they can reach.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numba

#: Multiply-adds below which waking a helper costs more than it saves.
_WORTH_SHARING = 4_000_000
_CHUNKS_A_THREAD = 4
_CORES: int = vars(numba.config)["NUMBA_NUM_THREADS"]
_helpers = ThreadPoolExecutor(_CORES, thread_name_prefix="gcnn-rows")


def parallel_for(kernel: Callable[..., None], n_rows: int, work: float, *arguments: object) -> None:
    """Call ``kernel(first, last, *arguments)`` on runs of rows that cover ``range(n_rows)``.

    ``work`` is the whole job's cost in multiply-adds. The number of threads is at most
    ``NUMBA_NUM_THREADS`` and, once torch is loaded, ``torch.get_num_threads()``.
    """
    threads = 1 + int(work // _WORTH_SHARING)
    threads = min(threads, _allowed_threads()) if threads > 1 else 1
    if threads == 1:
        kernel(0, n_rows, *arguments)
        return
    size = -(-n_rows // (threads * _CHUNKS_A_THREAD))
    starts = iter(range(0, n_rows, size))

    def take_rows() -> None:
        for first in starts:
            kernel(first, min(first + size, n_rows), *arguments)

    helping = []
    with suppress(RuntimeError):  # the pool takes no more work once the main thread has ended
        helping += [_helpers.submit(take_rows) for _ in range(threads - 1)]
    take_rows()
    for helper in helping:
        if not helper.cancel():
            helper.result()


def _allowed_threads() -> int:
    # Another thread may be halfway through importing torch.
    torch_threads = getattr(sys.modules.get("torch"), "get_num_threads", None)
    return min(_CORES, torch_threads()) if torch_threads else _CORES
