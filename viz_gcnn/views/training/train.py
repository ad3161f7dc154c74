"""The first page: the curves, beside the filters or the nodes as they change."""

import time
from typing import Any

import panel as pn
from markupsafe import Markup

from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.task import DIGITS, pixels_of
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE
from viz_gcnn.plots.training import network
from viz_gcnn.plots.training.curves import Curves, Line, loss_name
from viz_gcnn.state.training.run import Run, shows_pixels
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.training import captions
from viz_gcnn.views.training.controls import NetworkControls
from viz_gcnn.views.training.learnt import GraphKernel, NodePlaces, PixelKernels

#: The least time between redraws of the curves, in seconds.
_CURVES_EVERY = 0.4


class TrainPage:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.view, self.state = view, state
        # With room for a warning, so that the figures do not jump when one appears.
        self._caption = widgets.Text(
            "Building the network…", css_classes=["training-caption"], min_height=40
        )
        self._layers, self._where = widgets.Text(), widgets.Text(muted=True)
        self._keys, self._title = widgets.Text(muted=True), widgets.heading("Validation")
        self._loss, self._score = Curves("loss", log=True), Curves("score")
        self._digits = network.DigitStrip()
        self._strip = view.pane(self._digits.figure)
        self._last: History | None = None
        self._drawn = 0.0
        self._sides: dict[type, Any] = {}
        self._curves = widgets.stack(
            widgets.heading("Loss"),
            self._keys,
            view.pane(self._loss.figure),
            self._title,
            view.pane(self._score.figure),
            self._strip,
        )
        self._charts = pn.Row(
            self._curves, self._side(PixelKernels).column, sizing_mode="stretch_both"
        )
        self.controls, self.advanced = NetworkControls(view, state).widgets, list[Any]()
        self.columns = [widgets.stack(self._caption, self._layers, self._where, self._charts)]
        p, in_sight = state.current.param, (state.param.active, state.param.page)
        view.draw(self._draw, p.history, p.status, state.archive.param.previous, *in_sight)
        view.draw(self._describe, p.run, state.workspace.param.graph)

    def _side(self, kind: type) -> Any:
        if kind not in self._sides:
            self._sides[kind] = kind(self.view)
        return self._sides[kind]

    def _describe(self) -> None:
        run, shared = self.state.current.run, self.state.workspace.graph
        if run is None:
            return
        schema = run.schema
        self._layers.say("{}", captions.layers(run))
        count = f"{schema.sizes['validation']:,} held-out {captions.noun(schema)}s"
        self._title.say("<b>Validation {}, on {}</b>", schema.score_name, count)
        if run.task is None:
            self._where.say(
                "{} Its data is not loaded: to follow samples or carry on, choose it under Data "
                "and open the run again.",
                schema.summary,
            )
        elif schema.name != DIGITS:
            graph = repr(run.graph)[1:-1]
            self._where.say("{} The graph is {}.{}", schema.summary, graph, self._published(run))
        elif run.graph is shared:
            self._where.say(
                "Each of the 8,000 training digits is a signal on the open graph, {}: one pixel a "
                "node.",
                shared.title,
            )
        else:
            self._where.say(
                "The digits are signals on 784 pixels, so <b>this network uses the {}</b>, not the "
                "open graph, {}. Open any graph of 784 nodes to train graph filters on it.",
                run.graph.title,
                shared.title,
            )

    def _published(self, run: Run) -> str:
        if run.inputs and (preset := run.inputs.data.request.preset) and preset.published:
            return f" Published for {preset.label}: {preset.published}%."
        return ""

    def _draw(self) -> None:
        state, run = self.state, self.state.current.run
        if run is None or not state.active or state.page != "train":
            return
        history, schema = run.history, run.schema
        self._caption.say("{}", captions.progress(run))
        if run.status != "running" or time.monotonic() - self._drawn > _CURVES_EVERY:
            self._drawn = time.monotonic()
            self._draw_curves(run, history)
        if history is not self._last and history.latest.status != "failed":
            self._last = history  # a failed run keeps its last sound filters
            pixels = shows_pixels(schema, run.graph)
            side = self._side(
                NodePlaces if schema.kind == "nodes" else PixelKernels if pixels else GraphKernel
            )
            if self._charts[1] is not side.column:
                self._charts.objects = [self._curves, side.column]
            side.show(run, history)

    def _draw_curves(self, run: Run, history: History) -> None:
        previous: History | None = self.state.archive.previous
        epochs = max(run.settings.epochs, previous.latest.epoch if previous else 0)

        def lines(curve: str) -> list[Line]:
            before = (
                [Line("previous run", getattr(previous, curve), GREY, True)] if previous else []
            )
            return [Line("held out", getattr(history, curve), ORANGE, dotted=True), *before]

        losses = [Line("training", history.losses, BLUE), *lines("validation_losses")]
        keys = [captions.key(line.colour, line.label, line.dashed) for line in losses]
        keys = [key_of("loss", keys[0]), *(key_of("loss score", key) for key in keys[1:])]
        self._keys.say("{}", Markup(" &ensp;").join(keys))
        self._loss.show_losses(losses, epochs, loss_name(run.schema.kind))
        self._score.show_scores(lines("scores"), epochs, run.schema.score_name)
        task, found = run.task, history.validation
        self._digits.figure.visible = self._strip.visible = bool(task and task.name == DIGITS)
        if task and task.name == DIGITS and found:
            self._digits.show(*task.splits["validation"], pixels_of(task.graph), found.outputs)
