"""What the state of every tab has in common."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import param

from gcnn_engine.base.errors import InputError
from viz_gcnn.state.settings import Local, Settable
from viz_gcnn.state.workspace import Workspace


class TabState(Settable):
    """Settings as parameters, and results that follow them while the tab is in sight."""

    active = param.Boolean(True, doc="Whether the tab is in sight. If not, its results wait.")
    stale = param.Boolean(False, doc="Whether a result of earlier settings awaits its successor.")
    #: The name of the parameter that says which page is in sight, if there are several.
    page_choice: ClassVar[str] = "page"
    #: The objects that a composed state is made of.
    parts: tuple[Settable, ...] = ()

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(**settings)  # type: ignore[no-untyped-call]
        self.workspace = workspace
        self._stale: dict[Callable[[], None], None] = {}
        #: The results that are being replaced, each with a test of whether it is in sight.
        self._awaited: dict[str, Callable[[], bool]] = {}
        self._refusal_ends: list[Any] = []
        context = [name for name in ("active", self.page_choice) if name in self.param]
        self.param.watch(self._turned, context)

    def owners(self) -> list[Settable]:
        """The objects whose parameters are the view's attributes. The first with a name has it."""
        return [self, *self.parts, self.workspace]

    def owner(self, name: str) -> Settable | None:
        """The one of `owners` that has the parameter ``name``."""
        return next((owner for owner in self.owners() if name in owner.param), None)

    def settings(self) -> dict[str, Any]:
        """The choices that differ from the defaults, those of its `parts` too."""
        parts = {name: value for part in self.parts for name, value in part.settings().items()}
        return parts | super().settings()

    def omitted(self) -> dict[str, Local]:
        """What cannot be passed on, that of its `parts` too."""
        parts = {name: what for part in self.parts for name, what in part.omitted().items()}
        return parts | super().omitted()

    def follow(self, update: Callable[[], None], *parameters: param.Parameter[Any]) -> None:
        """Call ``update`` now, and whenever one of ``parameters`` has changed."""

        def changed(*_: object) -> None:
            self._stale[update] = None
            self._catch_up()

        watch_all(changed, *parameters)
        changed()

    def is_current(self, result: Any) -> bool:
        """Whether ``result`` exists and may be shown: it was made from the present graph."""
        return result is not None and result.graph is self.workspace.graph

    def compute(
        self,
        result: str,
        label: str,
        work: Callable[[], Any],
        done: Callable[[Any], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
        every_page: bool = False,
    ) -> None:
        """Run ``work`` as a job, and put what it returns in the parameter named ``result``.

        Until then the tab is `stale`. If the work fails or is cancelled, the result becomes None,
        so that none stays under settings that did not make it.

        Args:
            result: The name of the parameter.
            label: What the progress notice says.
            work: It must not touch parameters.
            done: Publishes the value, if more must change with it.
            failed: Tells of an exception, in place of `report`.
            every_page: Whether the result serves all pages, and not just the one in sight.
        """
        jobs, key, page = self.workspace.jobs, f"{self.name} {result}", self._page()

        def in_sight() -> bool:
            return bool(self.active and (every_page or self._page() == page))

        def publish(value: object) -> None:
            self._awaited.pop(result, None)
            if done and value is not None:
                done(value)
            else:
                setattr(self, result, value)
            self._mark_stale()

        def refused(problem: Exception) -> None:
            publish(None)
            if failed:
                failed(problem)
            else:
                self.report(problem, key, in_sight)

        def cancelled() -> None:
            publish(None)
            again = partial(self.compute, result, label, work, done, failed, every_page)
            jobs.offer_retry(key, label, again, in_sight)

        self._awaited[result] = in_sight
        jobs.run(key, label, work, publish, refused, cancelled)
        self._mark_stale()

    def withdraw(self, result: str) -> None:
        """Drop the ``result`` of `compute` with its work and its notice: its inputs have gone."""
        self.workspace.jobs.cancel(f"{self.name} {result}")
        self._awaited.pop(result, None)
        setattr(self, result, None)
        self._mark_stale()

    def ready(self, result: str) -> Any:
        """The value of the parameter ``result``, for a command that needs the present settings'."""
        if result in self._awaited:
            raise InputError("The result is still being computed.")
        if (value := getattr(self, result)) is None:
            raise InputError("There is no result for these settings.")
        return value

    def report(self, problem: Exception, key: str, applies: Callable[[], bool]) -> None:
        """Pass these to `Jobs.fail`; in a script, raise ``problem``."""
        if self.workspace.jobs.current_page() is None:
            raise problem
        self.workspace.jobs.fail(problem, key, applies)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do the ``action`` that the user asked for, or `refuse` it."""
        self._end_refusal()
        try:
            action()
        except InputError as problem:
            self.refuse(problem)

    def refuse(self, problem: Exception) -> None:
        """Show ``problem`` until the user changes a setting, the node, the graph or the tab."""
        self._end_refusal()
        self.workspace.jobs.fail(problem, f"{self.name} refusal")
        for owner in (self, self.workspace):
            names = [n for n in owner.param if type(owner.param[n]) is not param.ClassSelector]
            names = [name for name in names if name not in ("stale", "problem", "tree")]
            self._refusal_ends.append(owner.param.watch(self._end_refusal, names))

    def _end_refusal(self, *_: object) -> None:
        while self._refusal_ends:
            watcher = self._refusal_ends.pop()
            watcher.inst.param.unwatch(watcher)
        self.workspace.jobs.dismiss(f"{self.name} refusal")

    def _page(self) -> object:
        return getattr(self, self.page_choice, None)

    def _mark_stale(self) -> None:
        self.stale = any(
            in_sight() and getattr(self, result) is not None
            for result, in_sight in self._awaited.items()
        )

    def _turned(self, *_: object) -> None:
        self._catch_up()
        self._mark_stale()
        self.workspace.jobs.review()

    def _catch_up(self, *_: object) -> None:
        while self.active and self._stale:
            update = next(iter(self._stale))
            del self._stale[update]
            update()


def watch_all(callback: Callable[..., None], *parameters: param.Parameter[Any]) -> None:
    """Watch parameters of any owners. Those of one owner that change together give one call."""
    by_owner: dict[Any, list[str]] = {}
    for parameter in parameters:
        by_owner.setdefault(parameter.owner, []).append(str(parameter.name))
    for owner, names in by_owner.items():
        owner.param.watch(callback, names)
