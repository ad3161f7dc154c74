"""The page that shows a signal before and after a filter, in both domains."""

import panel as pn

from viz_gcnn.plots.brush import Brush
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.spectrum import amplitude_plot
from viz_gcnn.state.spectrum import SpectrumState, Transform
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.filter.design import ResponseChart, design_controls
from viz_gcnn.views.pages import ResultPage


class SignalPage(ResultPage[SpectrumState]):
    key = "signal"

    def __init__(self, view: View, state: SpectrumState) -> None:
        super().__init__(view, state)
        before = view.canvas("before")
        self._canvases = [before, view.canvas("after", link=before)]
        self._brush = Brush(before, view.pushing(state.paint))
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
        self.follow(self._draw, state.param.transform)
        self.follow(self._draw_charts, state.param.transform, later=True)
        view.draw(lambda: self._brush.take(state.brush != 0), state.param.brush)

    def clear(self) -> None:
        for canvas, text, chart in zip(self._canvases, self._captions, self._charts, strict=True):
            canvas.set_graph(self.workspace.graph, self.workspace.xy)
            canvas.clear()
            text.say("The signal appears once it has been transformed.")
            chart.visible = False
        self._response.clear()
        for title in self._titles:
            title.say("")

    def _draw(self, found: Transform) -> None:
        scale = Scale.spanning(found.before.values, found.after.values)
        signals = {"Before": found.before, "After": found.after}.items()
        for canvas, caption, (when, signal) in zip(
            self._canvases, self._captions, signals, strict=True
        ):
            canvas.set_graph(found.graph, self.workspace.xy)
            canvas.set_values(signal.values, scale, "signal")
            mean, name = round(signal.roughness, 12), found.design.lap.label
            caption.say("<b>{}</b>: mean frequency {:.3g} ({})", when, mean, name)

    def _draw_charts(self, found: Transform) -> None:
        lap, reference = found.design.lap, found.before.energy
        self._response.show(found.design, found.eigenvalues)
        signals = {"before": found.before, "after": found.after}.items()
        for chart, title, (when, signal) in zip(self._charts, self._titles, signals, strict=True):
            chart.show(amplitude_plot(f"amplitudes-{when}", signal.energy, reference, lap.lmax))
            title.say("<b>By frequency, {}</b>{}", when, "" if reference.exact else ", estimated")
