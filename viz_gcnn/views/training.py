"""The Training tab: a network learns the embedded digits while you watch its filters form."""

from typing import Any

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from gcnn_engine.errors import counted
from gcnn_engine.io.examples import digits
from gcnn_engine.nn.architecture import FAMILIES, Footprint
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks import pixels_of
from viz_gcnn.plots import training as plots
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE, VERMILION
from viz_gcnn.state.training import TrainingState
from viz_gcnn.views import session, widgets
from viz_gcnn.views.base import View

_DIGITS_SHOWN = 12
_KEY = '<span style="color:{}">━</span> {}'
_STAGE = (
    f'<span style="display:inline-block;margin:2px 0;padding:1px 7px;border:1px solid {GREY}88;'
    'border-radius:5px" title="{}"><b>{}</b> {}</span>'
)


class TrainingView(View):
    """Live training. `start`, `pause`, `resume`, `stop` and `reset` do what the buttons do.

    ``view.model`` is the network, ``view.history`` its curves and ``view.status`` where it stands.
    """

    state_type = TrainingState
    default_example = "grid"

    def __init__(self, graph: Any = None, **settings: Any) -> None:
        super().__init__(graph, **settings)
        state: TrainingState = self.state
        self.start, self.pause, self.resume = state.start, state.pause, state.resume
        self.stop, self.reset, self.wait = state.stop, state.reset, state.wait
        session.on_close(state.stop)

    def build(self) -> Any:
        results = _Results(self, self.state)
        return widgets.dashboard(_Controls(self, self.state).column, results.column)


class _Controls:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.state, p = state, state.param
        size = {"width": 78, "margin": (7, 0, 7, 8)}
        self._go = widgets.button("Start", self._pressed, variant="contained", **size)
        self._stop = widgets.button("Stop", state.stop, **size)
        reset = widgets.button("Reset", state.reset, **size)
        self._K = widgets.slider(p.K, "K")
        self._about = widgets.Text(muted=True, margin=(0, 10, 6, 10))
        self._momentum = _number(p.momentum, "Momentum")
        simple = [
            pmui.TextInput.from_param(p.architecture, label="Architecture", **_FIELD),
            widgets.select(p.family, "Filters"),
            self._K,
        ]
        pairs = [
            (_number(p.learning_rate, "Learning rate"), self._momentum),
            (_number(p.decay, "Rate decay"), _number(p.weight_decay, "Weight decay")),
            (_number(p.dropout, "Dropout"), _number(p.batch_size, "Batch size")),
        ]
        epochs = (_number(p.epochs, "Epochs"), _number(p.seed, "Seed"))
        optimizer = widgets.select(p.optimizer, "Optimiser")
        more = [
            widgets.select(p.init, "Initial weights"),
            widgets.select(p.kind, "Laplacian"),
            widgets.button("Use the paper's recipe", state.use_paper_protocol),
        ]
        self._fields = [*simple, *epochs, optimizer, *sum(pairs, ()), *more]
        rows = [pn.Row(*pair, sizing_mode="stretch_width") for pair in (epochs, *pairs)]
        self.column = widgets.controls(
            pn.Row(self._go, self._stop, reset),
            *simple,
            self._about,
            rows[0],
            widgets.folded("Optimiser and more", optimizer, *rows[1:], *more),
            width=290,
        )
        view.draw(self._draw, p.status, p.family, p.K, p.optimizer)

    def _pressed(self) -> None:
        (self.state.pause if self.state.status == "running" else self.state.start)()

    def _draw(self) -> None:
        state, family = self.state, FAMILIES[self.state.family]
        begun = state.status in ("running", "paused")
        self._go.label = {"running": "Pause", "paused": "Resume"}.get(state.status, "Start")
        self._stop.disabled = not begun
        unused = [self._momentum] * (state.optimizer != "sgd")
        for field in self._fields:
            field.disabled = begun or field in unused
        self._K.param.update(visible=bool(family.k_counts), label=f"K, {family.k_counts}")
        reach = f" They reach {counted(state.K - 1, 'hop')}." * (family.k_counts == "terms")
        self._about.say("{}{}", family.summary, reach)


_FIELD = widgets.FIELD | {"size": "small", "description": ""}


def _number(parameter: Any, label: str) -> Any:
    kind = pmui.IntInput if isinstance(parameter.default, int) else pmui.FloatInput
    return kind.from_param(parameter, label=label, **_FIELD)


class _Results:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.state = state
        self._story = widgets.Text("Building the network…", css_classes=["training-story"])
        self._layers, self._where = widgets.Text(), widgets.Text(muted=True)
        self._loss, self._accuracy, self._responses = (widgets.Chart() for _ in range(3))
        self._keys, self._gains, self._reach = (widgets.Text(muted=True) for _ in range(3))
        self._kernels = plots.KernelTiles()
        data = digits()
        self._digits = plots.DigitStrip(
            data.test_images[:_DIGITS_SHOWN], data.test_labels[:_DIGITS_SHOWN]
        )
        self._shown: History | None = None
        self._previous: History | None = None
        curves = widgets.stack(
            widgets.heading("Loss"),
            self._keys,
            self._loss,
            widgets.heading("Validation accuracy, on 2,000 held-out digits"),
            self._accuracy,
            view.pane(self._digits.figure),
        )
        filters = widgets.stack(
            widgets.heading("First layer: frequency responses"),
            self._gains,
            self._responses,
            widgets.heading("First layer: kernels at the centre pixel"),
            self._reach,
            view.pane(self._kernels.figure),
            share=1.1,
        )
        charts = pn.Row(curves, filters, sizing_mode="stretch_both")
        self.column = widgets.stack(self._story, self._layers, self._where, charts)
        p = state.param
        view.draw(self._tell, p.history, p.status, state.workspace.param.graph)
        view.draw(self._draw, p.history, p.active)

    def _tell(self) -> None:
        state, run = self.state, self.state.run
        if run is None or state.history is None:
            return
        self._story.say("{}", _story(state.status, state.history, run.trainer.settings.epochs))
        model = run.trainer.model
        footprint = getattr(model, "footprint", None)
        total = sum(weight.numel() for weight in model.parameters())
        family = getattr(getattr(model, "blueprint", None), "family", None)
        layers = _stages(footprint, family) if footprint else "Your own model"
        self._layers.say("{} &ensp;{}", layers, counted(total, "parameter"))
        used = run.trainer.task.graph
        shared: Any = state.workspace.graph
        if used is shared:
            self._where.say(
                "Each of the 8,000 training digits is a signal on the open graph, {}: one pixel a "
                "node.",
                used.title,
            )
        else:
            self._where.say(
                "The digits are signals on 784 pixels, so <b>this network uses the {}</b>, not the "
                "open graph, {}. Open any graph of 784 nodes to train graph filters on it.",
                used.title,
                shared.title,
            )

    def _draw(self) -> None:
        state, run = self.state, self.state.run
        history: History | None = state.history
        if run is None or history is None or history is self._shown or not state.active:
            return
        shown, self._shown = self._shown, history
        previous, now = state.previous, history.latest
        epochs = max(run.trainer.settings.epochs, previous.latest.epoch if previous else 0)
        keys = [(BLUE, "training"), (ORANGE, "held out"), (GREY, "previous run")]
        keys = keys if previous else keys[:2]
        self._keys.say("{}", Markup(" &ensp;").join(Markup(_KEY).format(*key) for key in keys))
        self._loss.show(plots.loss_plot(history, previous, epochs))
        if history.validation and (shown is None or history.validation is not shown.validation):
            self._accuracy.show(plots.accuracy_plot(history, previous, epochs))
            self._digits.show(history.validation.outputs.argmax(axis=1))
        if now.status != "failed":  # a failed run keeps its last sound filters
            self._draw_filters(history, pixels_of(run.trainer.task.graph))

    def _draw_filters(self, history: History, pixels: Any) -> None:
        now, first = history.latest.responses, history.first.responses
        kernels = history.latest.kernels
        self._responses.visible = now is not None
        self._kernels.figure.visible = kernels is not None
        if now and first:
            self._responses.show(plots.response_plot(now, first))
            self._gains.say(
                "A cell a filter: gain (±{:.2g}) against frequency λ (0 to {:.3g}). "
                "Grey is before training.",
                plots.gain_limit(now, first),
                now.frequencies[-1],
            )
        else:
            self._gains.say("None: this first layer is not a function of the graph's Laplacian.")
        if kernels is None:
            self._reach.say("None: the network has no convolution.")
            return
        self._kernels.show(kernels, pixels)
        part = f" The first {plots.MAX_CELLS} are shown." * (len(kernels) > plots.MAX_CELLS)
        self._reach.say("Red is positive and blue negative, each on its own root scale.{}", part)


def _story(status: str, history: History, epochs: int) -> Markup:
    now = history.latest
    score = history.validation.score if history.validation else float("nan")
    if status == "ready":
        return Markup(
            "<b>Ready.</b> Before training, the network gets <b>{:.1%}</b> of the held-out digits "
            "right. Press Start and watch its filters form."
        ).format(score)
    if status == "failed":
        return Markup('<b style="color:{}">Failed.</b> {}').format(VERMILION, now.message)
    word, when = ("Training", " at the last check") if status == "running" else (status.title(), "")
    return Markup(
        "<b>{}</b> at epoch {:.1f} of {:,} (step {:,}, {:.0f} s): <b>{:.1%}</b> of the held-out "
        "digits right{}."
    ).format(word, now.epoch, epochs, now.step, now.seconds, score, when)


def _stages(footprint: Footprint, family: str | None) -> Markup:
    """The layers as a row of boxes, each with the shape of its output."""
    boxes = [Markup(_STAGE).format("784 nodes, 1 channel", "digit", "784×1")]
    for stage in footprint.stages:
        name = str(stage.layer).removeprefix("G" if family == "cnn" else "")
        shape = "" if stage.layer.kind == "FC" else f"{stage.nodes:,}×{stage.channels:,}"
        if stage is footprint.stages[-1]:
            name = f"{stage.channels} classes"
        boxes.append(Markup(_STAGE).format(counted(stage.parameters, "parameter"), name, shape))
    return Markup(" → ").join(boxes)
