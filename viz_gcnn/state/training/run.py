"""Starting, pausing and stopping the run on show."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import param

from gcnn_engine.base.errors import InputError
from gcnn_engine.training.snapshot import History, Status
from gcnn_engine.training.tasks.task import DIGITS
from viz_gcnn.state.training.data import DATA, DataState, Loaded
from viz_gcnn.state.training.settings import SETTINGS
from viz_gcnn.state.training.shown import Shown, new_run
from viz_gcnn.state.workspace import Workspace

#: The settings that make a network, rather than train it.
_STRUCTURE = ["architecture", "K", "family", "kind", "dropout", "init", "activation"]
_SHARED = ["graph", "method", "tree"]


class RunState(DataState):
    model = param.Parameter(doc="The network on show. Set a torch module to train that instead.")
    status: Any = param.Selector(objects=list(get_args(Status)), constant=True)
    run = param.ClassSelector(class_=Shown, constant=True, doc="The run on show.")
    history = param.ClassSelector(class_=History, constant=True, doc="Its curves.")
    previous = param.ClassSelector(
        class_=History, constant=True, doc="Those of the run before it, if that had the same data."
    )

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._given: Any = None
        #: The data that was still loading when Start was pressed.
        self._starts_on: list[Any] = []
        self._job, self._posted = f"{self.name} build", False
        #: Without a page, the run's own thread publishes too.
        self._publishing = threading.RLock()
        #: The data, settings, graph and given model from which `run` was made.
        self._made_from: dict[str, Any] = {}
        self.param.watch(self._forget_given, _STRUCTURE)
        self.param.watch(self._take_model, "model")
        workspace.param.watch(self._take_shared_K, "K")
        shared = (workspace.param[name] for name in _SHARED)
        self.follow(self._load, workspace.param.graph, *(self.param[name] for name in DATA))
        self.follow(self._preview, *shared, *(self.param[name] for name in SETTINGS))

    @property
    def begun(self) -> bool:
        return self.status in ("running", "paused")

    def start(self) -> None:
        """Train in the background: resume a paused run, or begin one with the present settings."""
        if self.status == "paused" or (self.status == "ready" and self._is_current()):
            self._launch()
        elif self.status != "running" and self.loaded:
            self._load()
            self._prepare(then=self._launch)
        elif self.status != "running":  # the data is on its way, or loading it was cancelled
            self._loaded_from, self._starts_on = [], self._data_sources()
            self._load()
            if self.problem and self.workspace.jobs.current_page() is None:
                raise InputError(self.problem)

    def resume(self) -> None:
        if self.status == "paused":
            self._launch()

    def pause(self) -> None:
        if self.run and self.run.background and self.status == "running":
            self.run.background.trainer.pause()
            self._settle()

    def stop(self) -> None:
        """End the run for good. Its curves and its model stay."""
        self._starts_on = []
        self.workspace.jobs.cancel(self._job)
        if self.run and self.run.background and self.begun:
            self.run.background.trainer.stop()
            self._settle()

    def reset(self) -> None:
        """Go back to an untrained network. The last run is kept."""
        self.stop()
        self._given = None
        if self.loaded:
            self._prepare()

    def wait(self) -> None:
        """Block until the run pauses or ends."""
        self.workspace.jobs.wait()
        if background := self.run and self.run.background:
            while background.status == "running":
                background.wait(0.5)
                if self._posted:  # the page's thread is this one, and cannot take its post now
                    self._publish()
            background.wait()
        self._publish()

    def _sources(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in (*SETTINGS, "loaded")} | {"given": self._given}
        follows = self.loaded and self.loaded.task.name == DIGITS
        shared = _SHARED if follows else _SHARED[1:]
        return own | {name: getattr(self.workspace, name) for name in shared}

    def _is_current(self) -> bool:
        return self._made_from == self._sources()

    def _arrived(self, loaded: Loaded) -> None:
        self._given = self._given if self.run is None else None
        super()._arrived(loaded)
        starts, self._starts_on = self._starts_on == self._data_sources(), []
        if not self.begun:
            self._prepare(self._launch if starts else lambda: None)

    def _preview(self) -> None:
        if self.status == "ready" and self.loaded and not self._is_current():
            self._prepare()

    def _prepare(self, then: Callable[[], None] = lambda: None) -> None:
        workspace, sources = self.workspace, self._sources()
        if self.loaded is None:
            self.page = "data"
            if workspace.jobs.current_page() is None:
                raise InputError(self.problem or "There is no data to train on yet.")
            return

        def done(run: Shown) -> None:
            self._made_from = sources
            self._show(run)
            then()

        build = partial(new_run, self.loaded.task, graph=workspace.graph, tree=workspace.tree)
        chosen, given = self._chosen(), self._given
        workspace.jobs.run(
            self._job, "Building the network", lambda: build(chosen(), given=given), done
        )

    def _show(self, run: Shown) -> None:
        """Put ``run`` on show in place of the present one."""
        old, previous = self.run, self.previous
        if old:
            old.pages.pop(self._job, None)
            previous = old.history if old.history.latest.step else previous
            previous = previous if old.schema.digest == run.schema.digest else None
        self._publish(run, previous=previous)

    def _launch(self) -> None:
        if self.run:
            self.workspace.jobs.cancel(self._job)
            self._listen(self.run)
            self.run.launch()
            self._publish()

    def _listen(self, run: Shown) -> None:
        post = self.workspace.jobs.current_page()
        self._posted, waiting = post is not None, False

        def deliver() -> None:
            nonlocal waiting
            waiting = False
            self._publish()

        def notify() -> None:
            nonlocal waiting
            if post is None:
                self._publish()
            elif not waiting:  # a busy page gets the latest news once, not a backlog
                waiting = True
                post(deliver)

        run.pages[self._job] = notify

    def _settle(self) -> None:
        """A script waits for the step in progress, so as to use the model. A page does not."""
        if self.run and self.run.background and self.workspace.jobs.current_page() is None:
            self.run.background.wait()
        self._publish()

    def _publish(self, new: Shown | None = None, **more: object) -> None:
        with self._publishing, param.edit_constant(self):
            if run := new or self.run:
                shown: dict[str, object] = {
                    "run": run,
                    "status": run.status,
                    "history": run.history,
                }
                shown |= {"model": run.model} | more
                self.param.update({k: v for k, v in shown.items() if v is not getattr(self, k)})

    def _take_shared_K(self, event: Any) -> None:
        """Advice about the open graph applies to the user's data on that graph."""
        if not self.loaded or self.begun:
            return
        if self._on_open_graph or self.loaded.task.graph is self.workspace.graph:
            self.K = event.new

    def _forget_given(self, *_: object) -> None:
        self._given = None

    def _take_model(self, event: Any) -> None:
        model = event.new
        if self.run and model is self.run.model:
            return
        try:
            if not hasattr(model, "state_dict"):
                raise InputError("The model must be a torch module, such as nn.build gives.")
            self.stop()
            self._load()
            self._given = model
            self._prepare()
        except Exception:
            self._given = None
            raise
        finally:
            self._publish()
