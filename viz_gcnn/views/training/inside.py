"""The Inside page: the model view, on the active run."""

from viz_gcnn.state.training.run import PageRun
from viz_gcnn.views import widgets
from viz_gcnn.views.training import captions
from viz_gcnn.views.training.page import TrainingPage


class InsidePage(TrainingPage):
    def build(self) -> None:
        from viz_gcnn.views.model import ModelView

        self._inside = ModelView(None, self.state.workspace, active=False)
        self._caption = widgets.Text(css_classes=["training-caption"])
        self.controls, self.columns = [self._caption], [self._inside.column]
        self.state.param.watch(self._rest, ["active", "page"])
        self.follow_run(self._draw)

    def _rest(self, *_: object) -> None:
        if not self.in_sight:
            self._inside.state.active = False

    def _draw(self, run: PageRun) -> None:
        self._caption.say("{}", captions.progress(run))
        self._inside.state.inspector, self._inside.state.active = run.inspector, True
        self._inside.refresh()
