"""The page that shows a signal before and after a filter, in both domains."""

from typing import Any

import panel as pn

from gcnn_engine.base.arrays import Floats
from viz_gcnn.plots.brush import Brush
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.spectrum import amplitude_plot
from viz_gcnn.state.spectrum import SpectrumState, Transform
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.filter.design import ResponseChart, design_controls
from viz_gcnn.views.pages import clear_when_stale


class SignalPage:
    def __init__(self, view: View, state: SpectrumState) -> None:
        self.view, self.state, self.workspace = view, state, state.workspace
        before = view.canvas("before")
        self._canvases = [before, view.canvas("after", link=before)]
        self._brush = Brush(before, self._painted)
        self._captions = [widgets.Text() for _ in range(2)]
        self._titles = [widgets.heading("") for _ in range(2)]
        self._charts = [widgets.Chart() for _ in range(2)]
        self._response = ResponseChart(view, state, "spectrum-response")
        self.controls = [
            widgets.select(self.workspace.param.signal, "Signal"),
            widgets.toggle(state.param.brush),
            widgets.button("Wipe the signal", state.wipe, "Start painting from zero."),
            *design_controls(view, state),
            widgets.Text(
                "Filtering is a product in the frequency domain: the amplitudes before, times the "
                "gain, are the amplitudes after.",
                muted=True,
                margin=8,
            ),
        ]
        self.advanced = list[Any]()
        pictures = zip(self._captions, map(view.pane, self._canvases), strict=True)
        first, second = (
            widgets.stack(*pair) for pair in zip(self._titles, self._charts, strict=True)
        )
        self.columns = [
            widgets.stack(
                pn.Row(*(widgets.stack(*pair) for pair in pictures), sizing_mode="stretch_both"),
                pn.Row(
                    first,
                    widgets.stack(*self._response.parts, share=1.15),
                    second,
                    height=215,
                    sizing_mode="stretch_width",
                ),
            )
        ]
        view.draw(self._draw, state.param.transform)
        view.draw_later(self._draw_charts, state.param.transform)
        view.draw(lambda: self._brush.take(state.brush != 0), state.param.brush)
        clear_when_stale(
            view,
            state.param.page,
            "signal",
            lambda: state.transform.design.lap.graph if state.transform else None,
            self._draw,
        )

    def _painted(self, stroke: Floats) -> None:
        self.state.paint(stroke)
        self.view.push()

    def _draw(self) -> None:
        found: Transform | None = self.state.transform
        for canvas in self._canvases:
            canvas.set_graph(self.workspace.graph, self.workspace.xy)
        if found is None or found.design.lap.graph is not self.workspace.graph:
            for caption, chart in zip(self._captions, self._charts, strict=True):
                caption.say("The signal appears once it has been transformed.")
                chart.visible = False
            return
        scale = Scale.spanning(found.before.values, found.after.values)
        signals = {"Before": found.before, "After": found.after}.items()
        for canvas, caption, (when, signal) in zip(
            self._canvases, self._captions, signals, strict=True
        ):
            canvas.set_values(signal.values, scale, "signal")
            mean, name = round(signal.roughness, 12), found.design.lap.label
            caption.say("<b>{}</b>: mean frequency {:.3g} ({})", when, mean, name)

    def _draw_charts(self) -> None:
        found: Transform | None = self.state.transform
        if found is None or found.design.lap.graph is not self.workspace.graph:
            return
        lap, reference = found.design.lap, found.before.energy
        self._response.show(found.design, found.eigenvalues)
        signals = {"before": found.before, "after": found.after}.items()
        for chart, title, (when, signal) in zip(self._charts, self._titles, signals, strict=True):
            chart.visible = True
            chart.show(amplitude_plot(f"amplitudes-{when}", signal.energy, reference, lap.lmax))
            title.say("<b>By frequency, {}</b>{}", when, "" if reference.exact else ", estimated")
