"""Progress and cancellation for long work, without a callback in every signature.

Long loops call `report`. It does nothing unless the caller has wrapped the work in `listen`; a
listener cancels the work by raising `Cancelled`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum

type Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Phase(StrEnum):
    """The stages of a run that listeners tell apart. Any other stage is plain text."""

    TRAINING = "Training"
    EVALUATING = "Evaluating the network"


class Cancelled(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, it passes ``except Exception``."""


def report(stage: str, fraction: float | None = None) -> None:
    """Say what is being done and, if known, how much of it is finished (0 to 1)."""
    if listener := _listener.get():
        listener(stage, fraction)


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Send the reports made by this thread, inside the block, to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
