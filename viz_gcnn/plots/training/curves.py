"""Learning curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models

from gcnn_engine.base.arrays import Floats
from gcnn_engine.training.snapshot import Curve
from viz_gcnn.plots.colours import GREY
from viz_gcnn.plots.figures import named_source, plain_figure, plain_numbers


@dataclass(frozen=True)
class Line:
    label: str
    curve: Curve
    colour: str
    dashed: bool = False
    dotted: bool = False


class Curves:
    """Values against the epoch, for any number of runs. A redraw sends the points and no more."""

    def __init__(self, name: str, log: bool = False, hint: str = "") -> None:
        """``hint`` is shown while there is nothing to draw."""
        self.figure: Any = plain_figure(
            name,
            x_range=models.Range1d(0, 1),
            y_range=models.Range1d(0.1, 1),
            y_axis_type="log" if log else "linear",
            x_axis_label="epoch",
        )
        plot = self.figure
        plot.axis.axis_label_text_font_size, plot.axis.major_label_text_font_size = "12px", "11px"
        columns = ("xs", "ys", "label", "colour", "dash")
        self._lines = named_source(f"{name}-lines", *columns)
        self._dots = named_source(f"{name}-dots", "x", "y", "colour")
        look = {"line_color": "colour", "line_dash": "dash", "line_width": 1.8}
        lines = plot.multi_line("xs", "ys", source=self._lines, **look)
        plot.scatter("x", "y", color="colour", size=5, source=self._dots)
        tip = "@label: $snap_y{0.[000]} at epoch $snap_x{0.[0]}"
        plot.add_tools(models.HoverTool(renderers=[lines], tooltips=tip, line_policy="nearest"))
        self._hint = models.Label(
            name=f"{name}-hint",
            text=hint,
            x=models.Node(target="frame", symbol="left", offset=16),
            y=models.Node(target="frame", symbol="top", offset=30),
            text_color=GREY,
            text_font_size="14px",
        )
        plot.add_layout(self._hint)
        if log:
            plot.yaxis.ticker = models.FixedTicker(ticks=[0.1, 1])
            plot.yaxis.formatter = plain_numbers()

    def show_losses(self, lines: Sequence[Line], epochs: float, label: str) -> None:
        points = [_points(line.curve).clip([0, 1e-6]) for line in lines]
        values = np.concatenate([[], *(each[:, 1] for each in points)])
        low, high = 0.8 * values.min(initial=0.1), 1.4 * values.max(initial=1)
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        steps = (1, 3) if len(decades) <= 4 else (1,)
        powers = decades[:: 1 + len(decades) // 8]
        self.figure.yaxis[0].ticker.ticks = [float(f"{s}e{p}") for p in powers for s in steps]
        self._show(lines, points, epochs, (low, high), label)

    def show_scores(self, lines: Sequence[Line], epochs: float, score_name: str) -> None:
        """Once every score is high, the axis closes in on the top."""
        top = 100 if score_name == "accuracy" else 1
        points = [_points(line.curve) * [1, top] for line in lines]
        lowest = min((each[-1, 1] / top for each in points if len(each)), default=0)
        low = 0.8 if lowest > 0.9 else 0 if top == 100 else max(min(lowest, 0) - 0.1, -1)
        label = "right answers, %" if top == 100 else "R², variance explained"
        self._show(lines, points, epochs, (low * top, (1 + (1 - low) / 50) * top), label)

    def _show(
        self,
        lines: Sequence[Line],
        points: Sequence[Floats],
        epochs: float,
        limits: tuple[float, float],
        label: str,
    ) -> None:
        self.figure.x_range.update(start=-0.02 * epochs, end=1.02 * epochs)
        self.figure.y_range.update(start=limits[0], end=limits[1])
        self.figure.yaxis.axis_label = label
        self._hint.visible = not any(map(len, points))
        self._lines.data = {
            "xs": [each[:, 0].copy() for each in points],
            "ys": [each[:, 1].copy() for each in points],
            "label": [line.label for line in lines],
            "colour": [line.colour for line in lines],
            "dash": ["dashed" if line.dashed else "solid" for line in lines],
        }
        dots = [
            (*point, line.colour)
            for line, each in zip(lines, points, strict=True)
            for point in (
                each if line.dotted and len(each) < 40 else each[-1:] if line.dotted else []
            )
        ]
        self._dots.data = {key: [dot[i] for dot in dots] for i, key in enumerate(self._dots.data)}


def loss_name(kind: str) -> str:
    return "mean squared error" if kind == "regress" else "cross-entropy"


def _points(curve: Curve) -> Floats:
    return np.array(curve, dtype=float).reshape(-1, 2)
