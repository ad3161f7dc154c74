"""The Training tab: a network learns while you watch, on the embedded digits or on your data."""

from typing import Any

import panel as pn

from viz_gcnn.state.snippet import python_for
from viz_gcnn.state.training.comparison import TrainingState
from viz_gcnn.views import session
from viz_gcnn.views.base import View
from viz_gcnn.views.pages import paged
from viz_gcnn.views.training.compare import ComparePage
from viz_gcnn.views.training.controls import Advanced, RunControls
from viz_gcnn.views.training.data import DataPage
from viz_gcnn.views.training.inside import InsidePage
from viz_gcnn.views.training.memory import remembering
from viz_gcnn.views.training.runs import RunsPage
from viz_gcnn.views.training.train import TrainPage

_PAGES: dict[str, Any] = {
    "train": TrainPage,
    "data": DataPage,
    "inside": InsidePage,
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

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        super().__init__(graph, **settings)
        commands = "start", "pause", "resume", "stop", "reset", "wait", "save", "open", "compare"
        vars(self).update({name: getattr(self.state, name) for name in commands})
        session.on_close(self.state.close)

    def build(self) -> Any:
        state = self.state
        shared = RunControls(self, state).widgets
        if pn.state.curdoc and pn.state.curdoc.session_context:
            shared.append(remembering(self, state))
        return paged(self, state.param.page, _PAGES, shared, Advanced(self, state).widgets)

    def python(self) -> str:
        state, arguments = self.state, "graph"
        if state.data == "table" and state.file:
            name = repr(state.file.name)
            arguments = f"graph, file=load({name})"
            code = python_for("TrainingView", state, arguments)
            return code.replace("\n\n", "\nfrom gcnn_engine.io.files import load\n\n", 1)
        if state.data == "given":
            return python_for("TrainingView", state, "graph, task=task")
        return python_for("TrainingView", state)
