"""The controls that the pages share."""

from itertools import batched
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from gcnn_engine.base.errors import counted
from gcnn_engine.nn.families import FAMILIES
from viz_gcnn.state.training.settings import SETTINGS
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View

_TABS = {
    "& button": {"textTransform": "none", "py": 0.4, "px": 0.5, "width": "auto", "flex": "1 1 auto"}
}
#: The settings on the Train page, and those for Python only. "More settings" has all the others.
_MAIN = ("architecture", "family", "K", "epochs", "seed")
_HIDDEN = ("device", "bias", "readout", "lmax", "decay_on", "modes", "spline_over", "shared")


def field(parameter: param.Parameter[Any]) -> Any:
    """The widget that suits a ``parameter``, with its label."""
    label = str(parameter.label)
    match parameter:
        case param.ListSelector():
            look = widgets.FIELD | {"label": label, "description": ""}
            return widgets.explained(
                pmui.MultiChoice.from_param(parameter, **look), str(parameter.doc)
            )
        case param.Selector():
            return widgets.select(parameter, label)
        case param.Number():
            return widgets.number(parameter, label)
        case param.Boolean():
            return widgets.switch(parameter, label)
    return widgets.control(pmui.TextInput, parameter, label)


def pair(*fields: Any) -> Any:
    """The ``fields`` side by side."""
    return pn.Row(*fields, sizing_mode="stretch_width")


def locked_while_begun(view: View, state: TrainingState, *fields: Any) -> None:
    """Disable the ``fields`` of ``view`` while the run in ``state`` is training or paused."""

    def lock() -> None:
        for field in fields:
            field.disabled = state.current.begun

    view.draw(lock, state.current.param.status)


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
        data = field(state.dataset.param.data)
        self.widgets = [widgets.toggle(p.page, sx=_TABS), pn.Row(self._go, self._stop, reset), data]
        locked_while_begun(view, state, data)
        view.draw(self._draw, state.current.param.status)

    def _pressed(self) -> None:
        state = self.state
        if state.current.status == "running":
            state.current.pause()
        else:
            state.start()
            if state.page in ("data", "compare") and not (
                state.dataset.problem or state.dataset.questions
            ):
                state.page = "train"

    def _draw(self) -> None:
        current = self.state.current
        self._go.label = {"running": "Pause", "paused": "Resume"}.get(current.status, "Start")
        self._stop.disabled = not current.begun


class NetworkControls:
    """The main settings, with the formula of the chosen filters."""

    def __init__(self, view: View, state: TrainingState) -> None:
        self._form, p = state.form, state.form.param
        self._K = widgets.slider(p.K, "K")
        self._about = widgets.Text(muted=True, margin=(0, 10, 5, 10))
        self._formula = widgets.Formula(margin=(0, 10, 4, 10))
        fields = field(p.architecture), field(p.family), self._K
        numbers = field(p.epochs), field(p.seed)
        self.widgets = [*fields, self._about, self._formula, pair(*numbers)]
        locked_while_begun(view, state, *fields, *numbers)
        view.draw(self._draw, p.family, p.K)

    def _draw(self) -> None:
        values = self._form.values()
        K, family = values["K"], FAMILIES[values["family"]]
        polynomial = family.k_counts == "terms"
        self._K.param.update(visible=bool(family.k_counts), label=f"K, {family.k_counts}")
        reach = f"They reach {counted(K - 1, 'hop')}." if polynomial else ""
        self._about.say("{} {}", family.summary, reach)
        self._formula.visible = polynomial
        self._formula.write(rf"y = \sum_{{k=0}}^{{{K - 1}}} \theta_k\,T_k(\tilde L)\,x")


def more_settings(view: View, state: TrainingState) -> list[Any]:
    """The widgets of ``view`` for the remaining settings in ``state``, the numbers in pairs."""
    form = state.form
    fields = {name: field(form.param[name]) for name in SETTINGS if name not in _MAIN + _HIDDEN}
    numbers = [fields[name] for name in fields if isinstance(form.param[name], param.Number)]
    paper = widgets.button(
        "Use the paper's recipe",
        form.use_paper_protocol,
        "The optimiser settings of the ChebNet authors' MNIST notebook.",
    )

    def lock() -> None:
        paper.disabled = state.current.begun
        for name, widget in fields.items():
            unused = name == "momentum" and form.values()["optimizer"] != "sgd"
            widget.disabled = state.current.begun or unused

    view.draw(lock, state.current.param.status, form.param.optimizer)
    others = [widget for widget in fields.values() if widget not in numbers]
    return [*others, *(pair(*two) for two in batched(numbers, 2, strict=False)), paper]
