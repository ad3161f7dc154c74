"""The first page: the curves, beside the filters or the nodes as they change."""

import time
from functools import cache
from typing import Any

import panel as pn

from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.schema import Level, Origin
from gcnn_engine.training.tasks.task import pixels_of
from viz_gcnn.plots.colours import GREY
from viz_gcnn.plots.training.curves import LearningCurves, Line, lines_of
from viz_gcnn.plots.training.network import DigitStrip
from viz_gcnn.state.training.run import PageRun
from viz_gcnn.views import widgets
from viz_gcnn.views.training import captions, learnt
from viz_gcnn.views.training.controls import main_settings
from viz_gcnn.views.training.page import TrainingPage

#: The least time between redraws of the curves, in seconds.
_CURVES_EVERY = 0.4


class TrainPage(TrainingPage):
    def build(self) -> None:
        view, state = self.view, self.state
        # With room for a warning, so that the figures do not jump when one appears.
        self._caption = widgets.Text(
            "Building the network…", css_classes=["training-caption"], min_height=40
        )
        self._scores = widgets.Text(css_classes=["scores"])
        self._layers, self._where = widgets.Text(), widgets.Text(muted=True)
        self._keys, self._title = widgets.Text(muted=True), widgets.heading("Validation")
        self._curves, self._digits = LearningCurves(), DigitStrip()
        self._strip = view.pane(self._digits.figure)
        self._last: History | None = None
        self._drawn = 0.0
        self._panel: Any = cache(lambda kind: kind(view))
        loss = widgets.heading("Loss"), self._keys, view.pane(self._curves.loss)
        left = widgets.stack(*loss, self._title, view.pane(self._curves.score), self._strip)
        right = self._panel(learnt.FirstLayer).column
        self._charts = pn.Row(
            left, right, sizing_mode="stretch_both", styles={"min-height": "420px"}
        )
        self.controls = main_settings(view)
        told = self._caption, self._scores, self._layers, self._where
        self.columns = [widgets.stack(*told, self._charts, scrolls=True)]
        self.follow_run(self._draw)
        view.draw(self._describe, state.current.param.run, state.workspace.param.graph)

    def _describe(self) -> None:
        if run := self.state.current.run:
            schema = run.schema
            self._layers.say("{}", captions.layers(run))
            self._where.say("{}", captions.data(run, self.state.workspace.graph))
            count = f"{schema.sizes['validation']:,} held-out {captions.noun(schema)}s"
            self._title.say("<b>Validation {}, on {}</b>", schema.metric.label, count)

    def _draw(self, run: PageRun) -> None:
        history = run.history
        self._caption.say("{}", captions.progress(run))
        self._scores.say("{}", captions.scores(history.latest))
        if run.status != "running" or time.monotonic() - self._drawn > _CURVES_EVERY:
            self._drawn = time.monotonic()
            self._draw_curves(run, history)
        if history is not self._last and history.latest.status != "failed":
            self._last = history  # a failed run keeps its last sound filters
            panel = self._panel(_picture_of(run))
            if self._charts[1] is not panel.column:
                self._charts[1] = panel.column
            panel.show(run, history)

    def _draw_curves(self, run: PageRun, history: History) -> None:
        lines, epochs = lines_of(history), float(run.settings.epochs)
        if before := self.state.archive.previous:
            lines.append(Line("previous run", GREY, before.validation_losses, before.scores, True))
            epochs = max(epochs, before.latest.epoch)
        self._keys.say("{}", captions.legend(lines))
        self._curves.show(lines, epochs, run.schema)
        task = run.task if run.schema.origin is Origin.DIGITS else None
        self._digits.figure.visible = self._strip.visible = task is not None
        if task and (found := history.validation):
            self._digits.show(*task.splits["validation"], pixels_of(task.graph), found.outputs)


def _picture_of(run: PageRun) -> type:
    if run.schema.level is not Level.NODE:
        return learnt.FirstLayer
    return learnt.NodeEmbedding if run.classifies_nodes else learnt.NodeValues
