"""The Inside page: the model view, on the active run."""

from typing import Any

from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.training import captions


class InsidePage:
    def __init__(self, view: View, state: TrainingState) -> None:
        from viz_gcnn.views.model import ModelView

        self.state = state
        self._inside = ModelView(None, state.workspace, active=False)
        self._caption = widgets.Text(css_classes=["training-caption"])
        self.controls, self.advanced = [self._caption], list[Any]()
        self.columns = [self._inside.column]
        p = state.current.param
        view.draw(self._follow, p.run, p.history, p.status, state.param.active, state.param.page)

    def _follow(self) -> None:
        state, inside = self.state, self._inside
        in_sight = state.active and state.page == "inside"
        if not in_sight:
            inside.active = False
        elif run := state.current.run:
            self._caption.say("{}", captions.progress(run))
            inside.state.inspector, inside.active = run.inspector, True
            inside.refresh()
