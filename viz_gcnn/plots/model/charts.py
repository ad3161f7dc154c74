"""The side charts of ModelView."""

import numpy as np

from gcnn_engine.base.arrays import Floats
from viz_gcnn.plots.colours import BLUE, GREY
from viz_gcnn.plots.figures import named_source, plain_figure


class LineChart:
    """A blue line in front of a grey one. Plain Bokeh, which a running loop can afford."""

    def __init__(self, name: str, x_label: str, y_label: str = "", height: int = 140) -> None:
        self.figure = plot = plain_figure(
            name, sizing_mode="stretch_width", height=height, min_border=6
        )
        plot.xaxis.axis_label, plot.yaxis.axis_label = x_label, y_label
        plot.axis.axis_label_text_font_style, plot.axis.axis_label_standoff = "normal", 2
        plot.axis.axis_label_text_font_size = "12px"
        plot.axis.minor_tick_out, plot.yaxis.ticker.desired_num_ticks = 0, 4
        plot.x_range.range_padding = 0.02
        self._behind, self._line = (named_source(f"{name}-{n}", "x", "y") for n in ("grey", "line"))
        plot.line("x", "y", source=self._behind, color=GREY)
        plot.line("x", "y", source=self._line, color=BLUE, line_width=2)

    def show(self, x: Floats, y: Floats, behind: Floats | None = None) -> None:
        self._line.data = {"x": x.copy(), "y": y.copy()}
        if behind is not None:
            self._behind.data = {"x": x.copy(), "y": behind.copy()}


class UnitChart:
    """The values of a layer that lives on no graph, as bars."""

    #: With more units than this, a bar is the strongest of a run of them.
    MAX_BARS = 1_024

    def __init__(self, name: str) -> None:
        self.figure = plot = plain_figure(name)
        plot.xaxis.axis_label, plot.yaxis.axis_label = "unit", "value"
        plot.axis.axis_label_text_font_style, plot.xaxis.ticker.min_interval = "normal", 1
        plot.axis.minor_tick_out, plot.x_range.range_padding = 0, 0.02
        self._bars = named_source(f"{name}-bars", "x", "width", "y")
        plot.vbar("x", "width", "y", source=self._bars, color=BLUE, line_width=0)

    def show(self, values: Floats) -> None:
        run = -(-values.size // self.MAX_BARS)
        runs = np.pad(values.ravel(), (0, -values.size % run)).reshape(-1, run).astype(float)
        at = np.arange(len(runs))
        width = np.full(len(at), run * (0.8 if len(at) < 200 else 1.0))
        self._bars.data = {
            "x": at * run,
            "width": width,
            "y": runs[at, np.abs(runs).argmax(axis=1)],
        }
