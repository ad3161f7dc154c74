"""The controls that the pages share."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.errors import counted
from gcnn_engine.nn.families import FAMILIES
from viz_gcnn.state.training.comparison import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View

_TABS = {
    "& button": {"textTransform": "none", "py": 0.4, "px": 0.5, "width": "auto", "flex": "1 1 auto"}
}


def pair(*fields: Any) -> Any:
    return pn.Row(*fields, sizing_mode="stretch_width")


def locked_while_begun(view: View, state: TrainingState, *fields: Any) -> None:
    def lock() -> None:
        for field in fields:
            field.disabled = state.begun

    view.draw(lock, state.param.status)


class RunControls:
    """The page switch, the buttons and the choice of data."""

    def __init__(self, view: View, state: TrainingState) -> None:
        self.state, p = state, state.param
        size: dict[str, Any] = {"width": 79, "margin": (7, 0, 7, 8)}
        self._go = widgets.button(
            "Start", self._pressed, "Train, pause or carry on.", variant="contained", **size
        )
        self._stop = widgets.button(
            "Stop", state.stop, "End the run. What it learnt stays.", **size
        )
        reset = widgets.button(
            "Reset", state.reset, "Go back to an untrained network. Runs keeps the last.", **size
        )
        data = widgets.select(p.data, "Data")
        self.widgets = [widgets.toggle(p.page, sx=_TABS), pn.Row(self._go, self._stop, reset), data]
        locked_while_begun(view, state, data)
        view.draw(self._draw, p.status)

    def _pressed(self) -> None:
        state = self.state
        if state.status == "running":
            state.pause()
        else:
            state.start()
            if state.page in ("data", "compare") and not (state.problem or state.questions):
                state.page = "train"

    def _draw(self) -> None:
        self._go.label = {"running": "Pause", "paused": "Resume"}.get(self.state.status, "Start")
        self._stop.disabled = not self.state.begun


class NetworkControls:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.state, p = state, state.param
        self._K = widgets.slider(p.K, "K")
        self._about = widgets.Text(muted=True, margin=(0, 10, 5, 10))
        self._formula = widgets.Formula(margin=(0, 10, 4, 10))
        fields = [
            widgets.control(pmui.TextInput, p.architecture, "Architecture"),
            widgets.select(p.family, "Filters"),
            self._K,
        ]
        epochs = widgets.number(p.epochs, "Epochs"), widgets.number(p.seed, "Seed")
        self.widgets = [*fields, self._about, self._formula, pair(*epochs)]
        locked_while_begun(view, state, *fields, *epochs)
        view.draw(self._draw, p.family, p.K)

    def _draw(self) -> None:
        K, family = self.state.K, FAMILIES[self.state.family]
        polynomial = family.k_counts == "terms"
        self._K.param.update(visible=bool(family.k_counts), label=f"K, {family.k_counts}")
        self._about.say(
            "{}{}", family.summary, f" They reach {counted(K - 1, 'hop')}." * polynomial
        )
        self._formula.visible = polynomial
        self._formula.write(rf"y = \sum_{{k=0}}^{{{K - 1}}} \theta_k\,T_k(\tilde L)\,x")


class Advanced:
    def __init__(self, view: View, state: TrainingState) -> None:
        self.state, p = state, state.param
        self._momentum = widgets.number(p.momentum, "Momentum")
        pairs = [
            (widgets.number(p.learning_rate, "Learning rate"), self._momentum),
            (widgets.number(p.decay, "Rate decay"), widgets.number(p.weight_decay, "Weight decay")),
            (widgets.number(p.dropout, "Dropout"), widgets.number(p.batch_size, "Batch size")),
            (widgets.number(p.patience, "Patience"), widgets.select(p.activation, "Activation")),
        ]
        optimizer = widgets.select(p.optimizer, "Optimiser")
        more = [
            widgets.select(p.keep, "Weights to keep"),
            widgets.select(p.init, "Initial weights"),
            widgets.select(p.kind, "Laplacian"),
            widgets.button(
                "Use the paper's recipe",
                state.use_paper_protocol,
                "The optimiser settings of the ChebNet authors' MNIST notebook.",
            ),
        ]
        self._fields = [optimizer, *sum(pairs, ()), *more]
        self.widgets = [optimizer, *(pair(*fields) for fields in pairs), *more]
        view.draw(self._draw, p.status, p.optimizer)

    def _draw(self) -> None:
        for field in self._fields:
            unused = field is self._momentum and self.state.optimizer != "sgd"
            field.disabled = self.state.begun or unused
