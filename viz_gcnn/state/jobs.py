"""Slow work off the page's thread, with progress, cancellation and errors as notices."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

import param

from gcnn_engine.base import progress
from gcnn_engine.base.errors import InputError, Message, Remedy
from gcnn_engine.base.settings import declared
from gcnn_engine.io.options import Options

#: Runs a function on the page's thread, soon. Safe to call from any thread.
type Post = Callable[[Callable[[], None]], None]

#: Work that ends within this many seconds is shown at once, with no progress bar in between.
_SHOWN_AT_ONCE = 0.15
_REPORT_EVERY = 0.25


def for_page(message: str) -> str:
    """An error or a notice, with its remedies named as the page's controls are."""

    def spell(way: Remedy) -> str:
        setting = declared(Options).get(way.option)
        label, choices = (setting.label, setting.options()) if setting else (way.option, {})
        return f"“{choices.get(way.value, way.value)}” under “{label}”"

    return message.worded(spell, "choose") if isinstance(message, Message) else message


@dataclass(eq=False)
class _Job:
    label: str
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    on_cancel: Callable[[], object] | None
    outcome: futures.Future[Any] = field(default_factory=futures.Future)
    cancelled: bool = False
    reported: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class _Notice:
    text: str
    #: Whether what it speaks of is in sight.
    applies: Callable[[], bool]
    #: For cancelled work, how to ask for it again.
    retry: Callable[[], object] | None = None


class Jobs(param.Parameterized):
    """The background work of one page. A newer request replaces an older one with the same key."""

    status = param.String(doc="What is being computed; empty when nothing is.")
    fraction = param.Number(None, doc="How much of it is finished, if known.")
    error = param.String(doc="Why the last request failed, as plain text.")
    cancelled = param.String(doc="The cancelled work that `retry` would ask for again.")

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        #: Gives the way back to the page whose event is being handled, or None in a script or a
        #: notebook cell. There, work runs at once and errors are raised.
        self.current_page: Callable[[], Post | None] = lambda: None
        self._running: dict[str, _Job] = {}
        self._notices: dict[str | None, _Notice] = {}

    def run[T](
        self,
        key: str,
        label: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Call ``work`` on a thread, then ``done`` with its result on the page's thread.

        ``work`` must not touch parameters. If it raises, `error` says why, unless ``failed`` is
        given to handle the exception. ``cancelled`` is called if the user gives the work up.
        """
        older = self._withdraw(key)
        self.dismiss(key)
        post = self.current_page()
        if post is None:
            self._show_status()
            try:
                result = work()
            except InputError as problem:
                if failed is None:
                    raise
                failed(problem)
            else:
                done(result)
            return
        job = _Job(label, done, failed or (lambda problem: self.fail(problem, key)), cancelled)
        self._running[key] = job
        threading.Thread(target=self._work, args=(key, job, work, older, post), daemon=True).start()
        if futures.wait([job.outcome], 0 if older else _SHOWN_AT_ONCE).done:
            self._deliver(key, job)
        else:
            self._show_status()
            job.outcome.add_done_callback(lambda _: post(lambda: self._deliver(key, job)))

    def fail(
        self, problem: Exception, key: str | None = None, applies: Callable[[], bool] = lambda: True
    ) -> None:
        """Put ``problem`` on the page, until the next request with this ``key``.

        With no key, it stays until another graph or tab is opened. It is hidden while ``applies``
        gives False; call `review` when that may have changed.
        """
        if isinstance(problem, InputError):
            text = for_page(problem.message)
        elif isinstance(problem, MemoryError):
            text = "There was not enough memory for that."
        else:
            logging.getLogger(__name__).error("A job failed", exc_info=problem)
            text = f"That failed with a {type(problem).__name__}; the log has the details."
        self._post_notice(key, _Notice(text, applies))

    def offer_retry(
        self, key: str, label: str, retry: Callable[[], object], applies: Callable[[], bool]
    ) -> None:
        """Like `fail`, but say that the work with this ``label`` was cancelled."""
        self._post_notice(key, _Notice(label, applies, retry))

    def retry(self) -> None:
        """Ask again for the work that `cancelled` names."""
        for key, notice in list(self._notices.items()):
            if notice.retry and notice.applies() and self._notices.get(key) is notice:
                notice.retry()

    def dismiss(self, *keys: str | None) -> None:
        """Withdraw the notices with these ``keys``, or with none given, the `error` in sight."""
        shown = [key for key, notice in self._notices.items() if notice.text == self.error]
        if [key for key in keys or shown if self._notices.pop(key, None)]:
            self.review()

    def review(self) -> None:
        """Show the latest of the notices that apply now."""
        notices = [notice for notice in self._notices.values() if notice.applies()]
        errors = ["", *(notice.text for notice in notices if not notice.retry)]
        cancelled = ", ".join(notice.text for notice in notices if notice.retry)
        self.param.update(error=errors[-1], cancelled=cancelled)

    def cancel(self, key: str | None = None) -> None:
        """Give up the work with this ``key`` and its error, or all work, as the user may."""
        if key is None:
            jobs = list(self._running.values())
            self.close()
            for job in jobs:
                if job.on_cancel:
                    job.on_cancel()
        else:
            self._withdraw(key)
            self.dismiss(key)
        self._show_status()

    def close(self) -> None:
        """Give up all work without writing to the page, which may have gone."""
        for key in list(self._running):
            self._withdraw(key)

    def wait(self) -> None:
        """Block until all work, and the work that it sets off, is delivered."""
        while self._running:
            key, job = next(iter(self._running.items()))
            futures.wait([job.outcome])
            self._deliver(key, job)

    def _post_notice(self, key: str | None, notice: _Notice) -> None:
        self._notices.pop(key, None)  # so that it goes last
        self._notices[key] = notice
        self.review()

    def _withdraw(self, key: str) -> _Job | None:
        if job := self._running.pop(key, None):
            job.cancelled = True
        return job

    def _work(
        self, key: str, job: _Job, work: Callable[[], object], older: _Job | None, post: Post
    ) -> None:
        def listener(stage: str, fraction: float | None) -> None:
            if job.cancelled:
                raise progress.Cancelled
            if time.monotonic() - job.reported > _REPORT_EVERY:
                job.reported = time.monotonic()
                post(lambda: self._show_progress(key, job, stage, fraction))

        try:
            if older:  # so that a dragged slider does not pile up threads
                futures.wait([older.outcome], 1)
            with progress.listen(listener):
                progress.report(job.label)
                job.outcome.set_result(work())
        except BaseException as problem:
            job.outcome.set_exception(problem)

    def _deliver(self, key: str, job: _Job) -> None:
        if self._running.get(key) is not job:
            return
        del self._running[key]
        try:
            result = job.outcome.result()
        except Exception as problem:
            job.failed(problem)
        else:
            job.done(result)
        finally:
            self._show_status()

    def _show_progress(self, key: str, job: _Job, stage: str, fraction: float | None) -> None:
        if self._running.get(key) is job:
            self.param.update(status=stage, fraction=fraction)

    def _show_status(self) -> None:
        labels = [job.label for job in self._running.values()]
        self.param.update(status=labels[-1] if labels else "", fraction=None)
