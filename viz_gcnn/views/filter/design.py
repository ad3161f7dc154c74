"""The controls that choose a filter, and the chart on which its response can be redrawn."""

from typing import Any

from gcnn_engine.base.errors import counted
from gcnn_engine.filters.responses import SHAPES
from gcnn_engine.spectra.density import Distribution
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE
from viz_gcnn.plots.filter import response_plot
from viz_gcnn.plots.handles import Handles
from viz_gcnn.state.filter.design import PRESETS, Design, DesignState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import mark


def design_controls(view: View, state: DesignState) -> list[Any]:
    """The preset, its cut-off, and K."""
    explanation = "The frequency response that the K terms are fitted to."
    preset = widgets.picker("Response", PRESETS, explanation)
    cut = widgets.slider(state.param.cut, "Cut-off, as a share of λmax")
    K = widgets.slider(state.workspace.param.K, "", show_value=False)

    def update() -> None:
        preset.value, cut.visible = state.preset, state.preset in SHAPES
        K.label = f"K = {counted(K.value, 'term')}, reaching {counted(K.value - 1, 'hop')}"

    def picked(event: Any) -> None:
        if event.new != state.preset:
            state.choose(event.new)

    update()
    view.draw_later(update, state.param.preset, K.param.value)
    preset.param.watch(picked, "value")
    return [preset, cut, K]


def laplacian_controls(state: DesignState) -> list[Any]:
    return [
        widgets.select(state.param.laplacian, "Laplacian"),
        widgets.switch(state.param.tight, "True λmax in place of 2"),
    ]


class ResponseChart:
    """The frequency response, with points by which to redraw it. ``parts`` go into a column."""

    def __init__(self, view: View, state: DesignState, name: str) -> None:
        self._name = name
        self._handles = Handles(f"{name}-handles", view.pushing(state.move_gain))
        self._key, self._chart = widgets.Text(muted=True), widgets.Chart(min_height=150)
        self.parts = [widgets.heading("Frequency response"), self._key, self._chart]

    def clear(self) -> None:
        self._key.say("")
        self._chart.visible = False

    def show(self, design: Design, eigenvalues: Distribution | None) -> None:
        self._handles.place(*design.handles())
        plot = response_plot(*design.curves(), eigenvalues, self._name)
        self._chart.show(self._handles.on(plot))
        self._key.say(
            key_of(self._name, f"{mark('━', BLUE)}fit, error {{:.2g}}")
            + " &nbsp;"
            + key_of(self._name, f"{mark('╍', ORANGE)}wanted")
            + " (drag) &nbsp;"
            + key_of(self._name, f"{mark('▮', GREY)}eigenvalues{{}}"),
            design.error,
            "" if eigenvalues is None or eigenvalues.exact else ", estimated",
        )
