"""The Inside page: the model view, on the run that is on show."""

from typing import Any

from viz_gcnn.state.training.comparison import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.training import words


class InsidePage:
    def __init__(self, view: View, state: TrainingState) -> None:
        from viz_gcnn.views.model import ModelView

        self.state = state
        self._inside = ModelView(None, state.workspace, active=False)
        self._story = widgets.Text(css_classes=["training-story"])
        self.controls, self.advanced = [self._story], list[Any]()
        self.columns = [self._inside.column]
        p = state.param
        view.draw(self._follow, p.run, p.history, p.status, p.active, p.page)

    def _follow(self) -> None:
        state, inside = self.state, self._inside
        in_sight = state.active and state.page == "inside"
        if not in_sight:
            inside.active = False
        elif state.run:
            self._story.say("{}", words.story(state.run))
            inside.state.inspector, inside.active = state.run.inspector, True
            inside.refresh()
