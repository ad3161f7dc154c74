"""A run on a thread of its own."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from gcnn_engine.base.errors import InputError
from gcnn_engine.training.devices import fair_lock, reserve_one_core
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.scoring.assess import assessed
from gcnn_engine.training.snapshot import History, Snapshot, Status


class BackgroundRun:
    """Drives a `Trainer` without blocking. Any thread may read ``history`` and `status`."""

    def __init__(self, trainer: Trainer, history: History | None = None, rest: float = 0) -> None:
        """``history`` is the run so far, if the trainer was restored from a checkpoint. ``rest`` is
        a wait in seconds after each snapshot, for a run that would be too quick to watch."""
        self.trainer, self.rest = trainer, rest
        self.history = history or History.starting_at(trainer.snapshot())
        self._thread: threading.Thread | None = None
        self._busy = False

    @property
    def status(self) -> Status:
        return "running" if self._busy else self.trainer.status

    def launch(self, notify: Callable[[], None], every: float = 0.5) -> None:
        """Start or resume. The thread calls ``notify`` ``every`` so many seconds, and last."""
        if self.status in ("ready", "paused"):
            work = (self.trainer.run(), notify, every)
            self._thread, self._busy = threading.Thread(target=self._train, args=work), True
            self._thread.daemon = True
            self._thread.start()

    def wait(self, timeout: float | None = None) -> None:
        """Block until the thread ends, or for at most ``timeout`` seconds."""
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join(timeout)

    def _train(self, stream: Iterator[Snapshot], notify: Callable[[], None], every: float) -> None:
        def finish() -> None:  # torch aborts the process if Python exits in the middle of a step
            self.trainer.stop()
            self.wait()

        atexit.register(finish)
        notified = 0.0
        try:
            with reserve_one_core():
                for snapshot in _in_turns(stream):
                    # Outside the turn, so that other runs go on while the baselines are fitted.
                    scored = assessed(self.trainer.task, self.trainer.settings, snapshot)
                    self.history = self.history.extended(scored)
                    if snapshot.step and time.monotonic() - notified > every:
                        notify()
                        notified = time.monotonic()
                    time.sleep(self.rest)
        except Exception as error:
            message = str(error)
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("Training failed")
                message = f"Training failed with a {type(error).__name__}; the log has the details."
            self.trainer.status = "failed"
            last = replace(self.history.latest, status="failed", message=message)
            self.history = self.history.extended(last)
        finally:
            atexit.unregister(finish)
            self._busy = False
            notify()


def _in_turns(stream: Iterator[Snapshot]) -> Iterator[Snapshot]:
    while True:
        with fair_lock():
            snapshot = next(stream, None)
        if snapshot is None:
            return
        yield snapshot
