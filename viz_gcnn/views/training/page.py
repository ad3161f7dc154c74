"""What the pages of the Training tab have in common."""

from collections.abc import Callable
from typing import Any

import panel as pn

from viz_gcnn.plots.training.curves import LearningCurves
from viz_gcnn.state.training.run import PageRun
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View


class TrainingPage:
    """The page of ``view`` that ``state`` is turned to. `build` fills `controls` and `columns`."""

    controls: list[Any]
    columns: list[Any]

    def __init__(self, view: View[TrainingState], state: TrainingState) -> None:
        self.view, self.state, self._name = view, state, state.page
        self.advanced: list[Any] = []
        self.build()

    def build(self) -> None:
        raise NotImplementedError

    @property
    def in_sight(self) -> bool:
        return bool(self.state.active and self.state.page == self._name)

    def follow_run(self, draw: Callable[[PageRun], None]) -> None:
        """Call ``draw`` with the active run whenever a run changes, while the page is in sight."""
        state = self.state

        def update() -> None:
            if self.in_sight and state.current.run:
                draw(state.current.run)

        runs = state.current.param.history, state.current.param.status, state.archive.param.runs
        self.view.draw(update, *runs, state.param.active, state.param.page)

    def side_by_side(self, curves: LearningCurves, score: str, loss: str) -> Any:
        """The two figures of ``curves``, under the titles ``score`` and ``loss``."""
        left = widgets.stack(widgets.heading(score), self.view.pane(curves.score))
        right = widgets.stack(widgets.heading(loss), self.view.pane(curves.loss))
        return pn.Row(left, right, sizing_mode="stretch_both")
