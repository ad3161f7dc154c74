"""The controls that the pages share."""

from functools import partial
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
    "flexWrap": "wrap",
    "gap": "3px",
    "&& button.MuiToggleButton-root": {
        "textTransform": "none",
        "py": 0.2,
        "m": 0,
        "flex": "1 1 30%",
        "width": "auto",
        "border": 1,
        "borderColor": "divider",
        "borderRadius": 1,
    },
}
#: The settings on the Train page, and those for Python only. "More settings" has all the others.
_MAIN = ("architecture", "family", "K", "epochs", "seed")
_HIDDEN = ("device", "bias", "readout", "lmax", "decay_on", "modes", "spline_over", "shared")


def field(parameter: param.Parameter[Any]) -> Any:
    """The widget that suits a ``parameter``, with its label."""
    label = str(parameter.label)
    match parameter:
        case param.ListSelector():
            several = pmui.MultiChoice.from_param(parameter, description="", **widgets.FIELD)
            return widgets.explained(several, str(parameter.doc))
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


def locked_while_begun(view: View[TrainingState], *fields: Any) -> list[Any]:
    """The ``fields``, disabled whenever the run of ``view`` is training or paused."""

    def lock() -> None:
        for each in fields:
            each.disabled = view.state.current.begun

    view.draw(lock, view.state.current.param.status)
    return list(fields)


def setting_fields(view: View[TrainingState], fields: dict[str, Any]) -> list[Any]:
    """The ``fields`` of the settings so named, disabled while they could have no effect."""
    state = view.state

    def lock() -> None:
        unused = state.unused()
        for name, widget in fields.items():
            widget.disabled = state.current.begun or name in unused
            if not isinstance(state.form.param[name], param.Boolean) and name != "K":
                label = state.form.param[name].label
                widget.label = f"{label} (unused)" if name in unused else label

    view.draw(
        lock, state.current.param.status, state.dataset.param.loaded, *state.input_parameters()
    )
    return list(fields.values())


def run_controls(view: View[TrainingState]) -> list[Any]:
    """The page switch of ``view``, its buttons and the choice of data."""
    state, current, dataset = view.state, view.state.current, view.state.dataset

    def start_or_pause() -> None:
        if current.status == "running":
            current.pause()
        else:
            state.start()
            if state.page in ("data", "compare") and not (dataset.problem or dataset.questions):
                state.page = "train"

    def draw() -> None:
        go.label = {"running": "Pause", "paused": "Resume"}.get(current.status, "Start")
        stop.disabled = not current.begun

    button = partial(widgets.button, width=79, margin=(7, 0, 7, 8))
    go = button("Start", start_or_pause, "Train, pause or carry on.", variant="contained")
    stop = button("Stop", state.stop, "End the run. What it learnt stays.")
    reset = button("Reset", state.reset, "Go back to an untrained network. Runs keeps the last.")
    view.draw(draw, current.param.status)
    data = locked_while_begun(view, field(dataset.param.data))
    return [widgets.toggle(state.param.page, sx=_TABS), pn.Row(go, stop, reset), *data]


def main_settings(view: View[TrainingState]) -> list[Any]:
    """The widgets of ``view`` for the main settings, with the formula of the chosen filters."""
    form, p = view.state.form, view.state.form.param
    slider = widgets.slider(p.K, "K")
    about = widgets.Text(muted=True, margin=(0, 10, 5, 10))
    formula = widgets.Formula(margin=(0, 10, 4, 10))

    def draw() -> None:
        K, family = form.values()["K"], FAMILIES[form.values()["family"]]
        counts = None if "K" in view.state.unused() else family.k_counts
        formula.visible = polynomial = counts == "terms"
        formula.write(rf"y = \sum_{{k=0}}^{{{K - 1}}} \theta_k\,T_k(\tilde L)\,x")
        slider.param.update(visible=bool(counts), label=f"K, {family.k_counts}")
        reach = f"They reach {counted(K - 1, 'hop')}." if polynomial else ""
        about.say("{} {}", family.summary, reach)

    view.draw(draw, p.family, p.K, p.architecture, view.state.dataset.param.loaded)
    fields = {name: slider if name == "K" else field(p[name]) for name in _MAIN}
    *network, epochs, seed = setting_fields(view, fields)
    return [*network, about, formula, pair(epochs, seed)]


def more_settings(view: View[TrainingState]) -> list[Any]:
    """The widgets of ``view`` for the remaining settings, the numbers in pairs."""
    form = view.state.form
    fields = {name: field(form.param[name]) for name in SETTINGS if name not in _MAIN + _HIDDEN}
    numbers = [fields[name] for name in fields if isinstance(form.param[name], param.Number)]
    paper = widgets.button(
        "Use the paper's recipe",
        form.use_paper_protocol,
        "The optimiser settings of the ChebNet authors' MNIST notebook.",
    )

    locked_while_begun(view, paper)
    others = [widget for widget in setting_fields(view, fields) if widget not in numbers]
    return [*(pair(*two) for two in batched(numbers, 2, strict=False)), *others, paper]
