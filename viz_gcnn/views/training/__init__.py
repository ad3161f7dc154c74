"""The Training tab: a network learns while you watch, on the embedded digits or on your data."""

from operator import attrgetter
from typing import Any

import panel as pn

from gcnn_engine.training.snapshot import History, Status
from viz_gcnn.state.snippet import python_for
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import session
from viz_gcnn.views.base import View
from viz_gcnn.views.components import StoredToken
from viz_gcnn.views.pages import paged
from viz_gcnn.views.training.compare import ComparePage
from viz_gcnn.views.training.controls import more_settings, run_controls
from viz_gcnn.views.training.data import DataPage
from viz_gcnn.views.training.inside import InsidePage
from viz_gcnn.views.training.predict import PredictPage
from viz_gcnn.views.training.runs import RunsPage
from viz_gcnn.views.training.train import TrainPage

_PAGES = {
    "train": TrainPage,
    "data": DataPage,
    "inside": InsidePage,
    "predict": PredictPage,
    "runs": RunsPage,
    "compare": ComparePage,
}


class TrainingView(View[TrainingState]):
    """Live training. `start`, `pause`, `resume`, `stop`, `reset` and `compare` do what the buttons
    do; `save` and `open` write and read a run's folder.

    ``view.model`` is the network, ``view.history`` its curves and ``view.status`` where it stands.
    ``TrainingView(task=...)`` trains on a task made in Python.
    """

    default_example = "grid"
    saved_page = "run.html"
    status: Status
    history: History
    model: Any
    start = property(attrgetter("state.start"))
    pause = property(attrgetter("state.current.pause"))
    resume = property(attrgetter("state.resume"))
    stop = property(attrgetter("state.stop"))
    reset = property(attrgetter("state.reset"))
    wait = property(attrgetter("state.wait"))
    save = property(attrgetter("state.save"))
    open = property(attrgetter("state.open"))
    compare = property(attrgetter("state.compare"))

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        super().__init__(graph, **settings)
        session.on_close(self.state.close)

    def build(self) -> Any:
        shared = run_controls(self)
        if pn.state.curdoc and pn.state.curdoc.session_context:
            shared.append(self._stored_token())
        return paged(self, self.state.param.page, _PAGES, shared, more_settings(self))

    def python(self) -> str:
        state, dataset = self.state, self.state.dataset
        if dataset.data == "table" and dataset.file:
            answers = f", answers={dataset.answers!r}" if dataset.answers else ""
            arguments = f"graph, file=load({dataset.file.name!r}){answers}"
            code = python_for("TrainingView", state, arguments, given=("file", "answers"))
            return code.replace("\n\n", "\nfrom gcnn_engine.io.files import load\n\n", 1)
        arguments = "graph, task=task" if dataset.data == "given" else "graph"
        return python_for("TrainingView", state, arguments, given=("data", "task"))

    def _stored_token(self) -> Any:
        """The token in the browser tab's storage, which outlasts a reload."""
        state, stored = self.state, StoredToken(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
        # Changes made while the page is still loading would not reach it.
        stored.param.watch(lambda e: session.when_loaded(lambda: state.restore(e.new)), "found")
        work = state.current.param.status, state.dataset.param.file, state.archive.param.runs
        self.draw(lambda: setattr(stored, "token", state.register()), *work)
        return stored
