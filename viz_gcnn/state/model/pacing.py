"""Redrawing at a bounded share of the time, however often there is news."""

import asyncio
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from viz_gcnn.state.jobs import Post

LEAST_REST = 0.3
#: Seconds of rest for each second of work.
_REST_RATIO = 6


class Pacer:
    """Calls ``action`` when asked, or else once it has rested. The last request is never lost."""

    def __init__(self, action: Callable[[], None], current_page: Callable[[], Post | None]) -> None:
        self._action, self._current_page = action, current_page
        self._home = current_page()
        self._costs: dict[str, float] = {}
        self._due, self._wanted, self._armed = 0.0, False, False

    def ask(self) -> None:
        """Any thread may ask."""
        here = self._current_page()
        on_main = threading.current_thread() is threading.main_thread()
        in_script = on_main and not (here or self._home or kernel_loop())
        self._wanted = True
        if in_script or (time.monotonic() >= self._due and (here or not self._home)):
            self.flush()
        else:
            self.postpone()

    def postpone(self) -> None:
        """Ask again when the rest is over."""
        self._wanted = True
        if self._armed:
            return
        self._armed = True
        post, loop = self._current_page() or self._home, kernel_loop()
        wait = self._due - time.monotonic()
        if loop and not post:  # it runs when the notebook's cell has ended
            loop.call_later(wait, self._ring)
        else:
            timer = threading.Timer(wait, post or _call, [self._ring])
            timer.daemon = bool(post)  # torch aborts if Python exits under a thread that uses it
            timer.start()

    def flush(self) -> None:
        """Carry out a waiting request now."""
        if self._wanted:
            self._wanted, started = False, time.monotonic()
            self._due = started + LEAST_REST
            self._action()
            self.rest(time.monotonic() - started)

    def rest(self, worked: float, kind: str = "") -> None:
        """Hold the next call back, in proportion to ``worked`` seconds of this ``kind`` of work."""
        # A first time includes imports and layouts, so only a cost that repeats is believed.
        worked, self._costs[kind] = min(worked, self._costs.get(kind, 0)), worked
        self._due = max(self._due, time.monotonic() + _REST_RATIO * worked)

    def _ring(self) -> None:
        self._armed = False
        if self._wanted:
            self.ask()


def notebook_shell() -> Any:
    """IPython's shell, if this process is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


def kernel_loop() -> asyncio.AbstractEventLoop | None:
    """The kernel's event loop, if this thread is the one that runs a notebook's cells."""
    with suppress(RuntimeError):
        return asyncio.get_running_loop() if notebook_shell() else None
    return None


def _call(function: Callable[[], None]) -> None:
    function()
