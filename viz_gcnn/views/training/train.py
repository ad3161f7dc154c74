"""The first page: the curves, beside the filters or the nodes as they change."""

import time
from typing import Any

import numpy as np
import panel as pn
from markupsafe import Markup

from gcnn_engine.io.write import node_csv
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.task import DIGITS, pixels_of
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE, Scale
from viz_gcnn.plots.training import network
from viz_gcnn.plots.training.curves import Curves, Line, loss_name
from viz_gcnn.state.training.comparison import TrainingState
from viz_gcnn.state.training.shown import Shown, probe_of, shows_pixels
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.training import words
from viz_gcnn.views.training.controls import NetworkControls

#: The least time between redraws of the curves, in seconds.
_CURVES_EVERY = 0.4


class TrainPage:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.view, self.state = view, state
        # With room for a warning, because the figures do not shrink when a second line appears.
        self._story = widgets.Text(
            "Building the network…", css_classes=["training-story"], min_height=40
        )
        self._layers, self._where = widgets.Text(), widgets.Text(muted=True)
        self._keys, self._title = widgets.Text(muted=True), widgets.heading("Validation")
        self._loss, self._score = Curves("loss", log=True), Curves("score")
        self._digits = network.DigitStrip()
        self._strip = view.pane(self._digits.figure)
        self._shown: History | None = None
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
        self._charts = pn.Row(self._curves, self._side(_Pixels).column, sizing_mode="stretch_both")
        self.controls, self.advanced = NetworkControls(view, state).widgets, list[Any]()
        self.columns = [widgets.stack(self._story, self._layers, self._where, self._charts)]
        p = state.param
        view.draw(self._draw, p.history, p.status, p.previous, p.active, p.page)
        view.draw(self._describe, p.run, state.workspace.param.graph)

    def _side(self, kind: type) -> Any:
        if kind not in self._sides:
            self._sides[kind] = kind(self.view)
        return self._sides[kind]

    def _describe(self) -> None:
        run, shared = self.state.run, self.state.workspace.graph
        if run is None:
            return
        schema = run.schema
        self._layers.say("{}", words.layers(run))
        count = f"{schema.sizes['validation']:,} held-out {words.noun(schema)}s"
        self._title.say("<b>Validation {}, on {}</b>", schema.score_name, count)
        if run.task is None:
            self._where.say(
                "{} Runs are saved without their data: to follow samples or carry on, load the "
                "data and open the run again.",
                schema.summary,
            )
        elif schema.name != DIGITS:
            self._where.say("{} The graph is {}.", schema.summary, repr(run.graph)[1:-1])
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

    def _draw(self) -> None:
        state, run = self.state, self.state.run
        if run is None or not state.active or state.page != "train":
            return
        history, schema = run.history, run.schema
        self._story.say("{}", words.story(run))
        if state.status != "running" or time.monotonic() - self._drawn > _CURVES_EVERY:
            self._drawn = time.monotonic()
            self._draw_curves(run, history)
        if history is not self._shown and history.latest.status != "failed":
            self._shown = history  # a failed run keeps its last sound filters
            pixels = shows_pixels(schema, run.graph)
            side = self._side(_Nodes if schema.kind == "nodes" else _Pixels if pixels else _Kernel)
            if self._charts[1] is not side.column:
                self._charts.objects = [self._curves, side.column]
            side.show(run, history)

    def _draw_curves(self, run: Shown, history: History) -> None:
        previous: History | None = self.state.previous
        epochs = max(run.settings.epochs, previous.latest.epoch if previous else 0)

        def lines(curve: str) -> list[Line]:
            before = (
                [Line("previous run", getattr(previous, curve), GREY, True)] if previous else []
            )
            return [Line("held out", getattr(history, curve), ORANGE, dotted=True), *before]

        losses = [Line("training", history.losses, BLUE), *lines("validation_losses")]
        keys = (words.key(line.colour, line.label, line.dashed) for line in losses)
        self._keys.say("{}", Markup(" &ensp;").join(keys))
        self._loss.show_losses(losses, epochs, loss_name(run.schema.kind))
        self._score.show_scores(lines("scores"), epochs, run.schema.score_name)
        task, found = run.task, history.validation
        self._digits.figure.visible = self._strip.visible = bool(task and task.name == DIGITS)
        if task and task.name == DIGITS and found:
            self._digits.show(*task.splits["validation"], pixels_of(task.graph), found.outputs)


class _Filters:
    """The first layer's responses, above some picture of its kernels."""

    def __init__(self, view: View, title: str, kernels: Any) -> None:
        self._cells, self._kernels = network.ResponseCells(), kernels
        self._gains, self._reach = widgets.Text(muted=True), widgets.Text(muted=True)
        self.column = widgets.stack(
            widgets.heading("First layer: frequency responses"),
            self._gains,
            view.pane(self._cells.figure),
            widgets.heading(title),
            self._reach,
            view.pane(kernels.figure),
            share=1.1,
        )

    def show(self, run: Shown, history: History) -> None:
        now, kernels = history.latest.responses, history.latest.kernels
        self._cells.figure.visible = now is not None
        self._kernels.figure.visible = kernels is not None
        if now:
            self._gains.say(
                "A cell a filter: gain (±{:.2g}) against frequency λ (0 to {:.3g}). "
                "Grey is before training.",
                self._cells.show(now, history.first.responses or now),
                now.frequencies[-1],
            )
        else:
            self._gains.say("None: this first layer is not a function of the graph's Laplacian.")
        if kernels is not None:
            self._reach.say("{}", self._show_kernels(run, kernels))
        elif probe_of(run.schema, run.graph) is None:
            self._reach.say("There are too many to draw here. Open one on the Inside page.")
        else:
            self._reach.say("None: the network has no convolution.")

    def _show_kernels(self, run: Shown, kernels: Any) -> str:
        raise NotImplementedError


class _Pixels(_Filters):
    def __init__(self, view: View) -> None:
        super().__init__(view, "First layer: kernels at the centre pixel", network.KernelTiles())

    def _show_kernels(self, run: Shown, kernels: Any) -> str:
        self._kernels.show(kernels, pixels_of(run.graph))
        part = f" The first {network.MAX_CELLS} are shown." * (len(kernels) > network.MAX_CELLS)
        return f"Red is positive and blue negative, each on its own root scale.{part}"


class _Kernel(_Filters):
    def __init__(self, view: View) -> None:
        canvas = view.canvas("training-kernel", on_tap=lambda _: None)
        super().__init__(view, "First layer: the strongest kernel", canvas)

    def _show_kernels(self, run: Shown, kernels: Any) -> str:
        strongest, node = int(np.abs(kernels).sum(axis=1).argmax()), probe_of(run.schema, run.graph)
        values = kernels[strongest]
        self._kernels.set_graph(run.graph, run.xy)
        self._kernels.set_values(np.where(values, values, np.nan), Scale.centred(values), "weight")
        self._kernels.select([node])
        name = str(run.graph.names[node])[:40]
        return f"Filter {strongest}, at the ringed node ({name}). Inside shows them all."


class _Nodes:
    def __init__(self, view: View) -> None:
        self._embedding, self._about = network.Embedding(), widgets.Text(muted=True)
        self._canvas = view.canvas("training-nodes", on_tap=lambda _: None)
        self._answers: tuple[Shown, Any] | None = None
        self._download = widgets.download(
            "Download them",
            "predicted classes.csv",
            self._table,
            "Each node with its predicted class, as CSV.",
            sizing_mode="fixed",
            width=150,
            margin=(0, 8),
        )
        title = widgets.heading("The predicted classes")
        self.column = widgets.stack(
            widgets.heading("Where the network puts each node"),
            self._about,
            view.pane(self._embedding.figure),
            pn.Row(title, self._download, sizing_mode="stretch_width"),
            view.pane(self._canvas),
            share=1.1,
        )

    def _table(self) -> bytes:
        assert self._answers is not None
        run, outputs = self._answers
        return node_csv(run.graph, {"predicted class": run.schema.answers(outputs)})

    def show(self, run: Shown, history: History) -> None:
        task: Any = run.task
        points, canvas = history.latest.embedding, self._canvas
        canvas.set_graph(run.graph, run.xy)
        self._embedding.figure.visible = points is not None
        self._download.disabled = task is None
        if task is None or history.validation is None:
            self._about.say("This needs the run's data.")
            return canvas.clear()
        taught = np.flatnonzero(task.splits["train"][1][0] >= 0)
        taught = taught if len(taught) <= network.MOST_RINGS else taught[:0]
        if points is None:
            self._about.say("Nowhere: the network has no hidden layer.")
        else:
            self._embedding.show(points, run.graph, task.codes, taught)
            self._about.say(
                "The last hidden layer, in 2-D. Colours are true classes{}.",
                "; only ringed ones are taught" * bool(len(taught)),
            )
        self._answers = run, history.validation.outputs[0]
        labels = [str(name)[:24] for name in run.schema.outputs]
        canvas.set_categories(self._answers[1].argmax(axis=1), labels, title="predicted")
        return canvas.select(taught)
