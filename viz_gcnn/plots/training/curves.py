"""Learning curves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models

from gcnn_engine.base.arrays import Floats
from gcnn_engine.training.snapshot import Curve, History
from gcnn_engine.training.tasks.schema import Metric, Schema
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE
from viz_gcnn.plots.figures import named_source, plain_figure, plain_numbers

#: A dotted line with more points than this marks only its last.
_MAX_DOTS = 40


@dataclass(frozen=True, eq=False)
class Line:
    """One entry of the legend. Without ``scores``, it is drawn on the chart of losses only."""

    label: str
    colour: str
    losses: Curve
    scores: Curve | None = None
    dashed: bool = False
    dotted: bool = False


def lines_of(history: History) -> list[Line]:
    """The training and the held-out curves in ``history``."""
    held = Line("held out", ORANGE, history.validation_losses, history.scores, dotted=True)
    return [Line("training", BLUE, history.losses), held]


class LearningCurves:
    """The figures ``loss`` and ``score``, against the epoch. A redraw sends only the points.

    Their names begin with ``prefix``, and ``hint`` is shown while there is nothing to draw.
    """

    def __init__(self, prefix: str = "", hint: str = "") -> None:
        self._losses = _Chart(f"{prefix}loss", hint, "log")
        self._scores = _Chart(f"{prefix}score", hint, "linear")
        self.loss, self.score = self._losses.figure, self._scores.figure
        self.loss.yaxis[0].update(ticker=models.FixedTicker(), formatter=plain_numbers())

    def show(self, lines: Sequence[Line], epochs: float, schema: Schema | None) -> None:
        """Draw ``lines`` up to ``epochs``, on axes that suit the loss and metric of ``schema``."""
        losses = {line: _points(line.losses).clip([0, 1e-6]) for line in lines}
        values = np.concatenate([[], *(each[:, 1] for each in losses.values())])
        low, high = 0.8 * values.min(initial=0.1), 1.4 * values.max(initial=1)
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        steps = (1, 3) if len(decades) <= 4 else (1,)
        powers = decades[:: 1 + len(decades) // 8]
        self.loss.yaxis[0].ticker.ticks = [float(f"{s}e{p}") for p in powers for s in steps]
        self._losses.show(losses, epochs, low, high, schema.objective.loss_name if schema else "")

        metric = schema.metric if schema else Metric("", "")
        unit = 100 if metric.share else 1
        scores = {
            each: _points(each.scores) * [1, unit] for each in lines if each.scores is not None
        }
        low, high = _score_range([line.scores for line in lines if line.scores], metric)
        self._scores.show(scores, epochs, low * unit, high * unit, metric.heading)


def _score_range(curves: Sequence[Curve], metric: Metric) -> tuple[float, float]:
    values = [value for curve in curves for _, value in curve if math.isfinite(value)]
    low, high = min([0, *values]), max([0, *values])
    if metric.higher_is_better and (metric.share or metric.unitless) and high <= 1:
        # The top is a perfect score, and the axis closes in on it once every run is near.
        worst = min((curve[-1][1] for curve in curves), default=0)
        high, low = 1, 0.8 if worst > 0.9 else 0 if metric.share else max(-1, min(0, worst) - 0.1)
    return low, high + ((high - low) / 50 or 1)


class _Chart:
    def __init__(self, name: str, hint: str, scale: str) -> None:
        ranges = {"x_range": models.Range1d(0, 1), "y_range": models.Range1d(0.1, 1)}
        self.figure: Any = plain_figure(name, y_axis_type=scale, x_axis_label="epoch", **ranges)
        plot = self.figure
        plot.axis.axis_label_text_font_size, plot.axis.major_label_text_font_size = "12px", "11px"
        self._lines = named_source(f"{name}-lines", "xs", "ys", "label", "colour", "dash")
        self._dots = named_source(f"{name}-dots", "x", "y", "colour")
        look = {"line_color": "colour", "line_dash": "dash", "line_width": 1.8}
        lines = plot.multi_line("xs", "ys", source=self._lines, **look)
        plot.scatter("x", "y", color="colour", size=5, source=self._dots)
        tip = "@label: $snap_y{0.[000]} at epoch $snap_x{0.[0]}"
        plot.add_tools(models.HoverTool(renderers=[lines], tooltips=tip, line_policy="nearest"))
        self._hint = models.Label(
            name=f"{name}-hint",
            text=hint,
            x=models.Node(target="frame", symbol="left", offset=8),
            y=models.Node(target="frame", symbol="top", offset=30),
            text_color=GREY,
            text_font_size="12px",
        )
        plot.add_layout(self._hint)

    def show(
        self, lines: Mapping[Line, Floats], epochs: float, low: float, high: float, label: str
    ) -> None:
        self.figure.x_range.update(start=-0.02 * epochs, end=1.02 * epochs)
        self.figure.y_range.update(start=low, end=high)
        self.figure.yaxis.axis_label = label
        self._hint.visible = not any(map(len, lines.values()))
        self._lines.data = {
            "xs": [points[:, 0].copy() for points in lines.values()],
            "ys": [points[:, 1].copy() for points in lines.values()],
            "label": [line.label for line in lines],
            "colour": [line.colour for line in lines],
            "dash": ["dashed" if line.dashed else "solid" for line in lines],
        }
        dots = [
            (*point, line.colour)
            for line, points in lines.items()
            if line.dotted
            for point in (points if len(points) < _MAX_DOTS else points[-1:])
        ]
        self._dots.data = {key: [dot[i] for dot in dots] for i, key in enumerate(self._dots.data)}


def _points(curve: Curve) -> Floats:
    return np.array(curve, dtype=float).reshape(-1, 2)
