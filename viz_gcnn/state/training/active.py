"""The active run: the one that the pages show, and that the buttons start, pause and stop."""

import threading
from typing import Any, ClassVar, get_args

import param

from gcnn_engine.training.snapshot import History, Status
from viz_gcnn.state.settings import Local
from viz_gcnn.state.training.part import Part
from viz_gcnn.state.training.run import PageRun
from viz_gcnn.state.workspace import Workspace


class ActiveRun(Part):
    """Publishes the progress of a run, which trains on a thread of its own, as parameters."""

    transient = Part.transient | {"model"}
    local: ClassVar = {"status": Local.RUN}

    run = param.ClassSelector(class_=PageRun, constant=True, doc="None until a network is built.")
    status: Any = param.Selector(objects=list(get_args(Status)), constant=True)
    history = param.ClassSelector(class_=History, constant=True, doc="Its curves.")
    model = param.Parameter(doc="Its network. Set a torch module to train that instead.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        # Without a page, the run's own thread publishes too.
        self._publishing = threading.RLock()
        self._on_page = False

    @property
    def begun(self) -> bool:
        return self.status in ("running", "paused")

    def show(self, run: PageRun | None = None) -> None:
        """Make ``run`` the active one, if it is given, and publish where that stands."""
        if run and self.run and run is not self.run:
            self.run.listeners.pop(self.name, None)
        with self._publishing:
            if run := run or self.run:
                self._publish(run=run, status=run.status, history=run.history, model=run.model)

    def launch(self) -> None:
        """Start or resume training."""
        if self.run:
            self._listen(self.run)
            self.run.launch()
            self.show()

    def pause(self) -> None:
        """Pause after the present step."""
        if self.run and self.run.background and self.status == "running":
            self.run.background.trainer.pause()
            self._finish_step()

    def stop(self) -> None:
        """End the run after the present step."""
        if self.run and self.run.background and self.begun:
            self.run.background.trainer.stop()
            self._finish_step()

    def wait(self) -> None:
        """Block until the run pauses or ends."""
        if background := self.run and self.run.background:
            while background.status == "running":
                background.wait(0.5)
                if self._on_page:  # whose thread is this one, and cannot take updates now
                    self.show()
            background.wait()
        self.show()

    def close(self) -> None:
        """Pause the run, unless another page shows it."""
        if run := self.run:
            run.listeners.pop(self.name, None)
            if run.background and run.status == "running" and not run.listeners:
                run.orphaned = True
                run.background.trainer.pause()

    def load_state_dict(self, values: dict[str, Any]) -> None:
        """The run in ``values`` resumes if it paused only because its page had closed."""
        if run := values["run"]:
            self._listen(run)
            self.show(run)
            if run.orphaned:
                run.background.wait()
                self.launch()

    def _listen(self, run: PageRun) -> None:
        post = self.workspace.jobs.current_page()
        self._on_page, waiting = post is not None, False

        def deliver() -> None:
            nonlocal waiting
            waiting = False
            self.show()

        def notify() -> None:
            nonlocal waiting
            if post is None:
                self.show()
            elif not waiting:  # a busy page gets the latest state once, not a backlog
                waiting = True
                post(deliver)

        run.listeners[self.name] = notify

    def _finish_step(self) -> None:
        """A script waits for the step in progress, so as to use the model. A page does not."""
        if self.run and self.run.background and self.workspace.jobs.current_page() is None:
            self.run.background.wait()
        self.show()
