"""A regression's answers against the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models

from gcnn_engine.base.arrays import Floats
from viz_gcnn.plots.colours import GREY
from viz_gcnn.plots.figures import named_source, plain_figure
from viz_gcnn.plots.training.split import SPLIT_COLOURS

_MAX_POINTS = 2_000


class FitChart:
    """A point for each answer. Right answers lie on the diagonal."""

    def __init__(self) -> None:
        ranges = {"x_range": models.Range1d(), "y_range": models.Range1d()}
        self.figure: Any = plain_figure(
            "fit", x_axis_label="truth", y_axis_label="predicted", **ranges
        )
        plot = self.figure
        plot.axis.axis_label_text_font_size, plot.axis.major_label_text_font_size = "12px", "11px"
        plot.add_layout(models.Slope(gradient=1, y_intercept=0, line_color=GREY))
        self._points = named_source("fit-points", "x", "y", "name", "colour")
        look = {"color": "colour", "alpha": 0.7, "line_width": 0, "size": 6}
        points = plot.scatter("x", "y", source=self._points, **look)
        plot.add_tools(models.HoverTool(renderers=[points], tooltips="@name: @y, truly @x"))

    def show(self, splits: Mapping[str, tuple[pd.Index, Floats, Floats]]) -> None:
        """Draw each split's names, true values and predicted values, in that split's colour."""
        frames = [
            pd.DataFrame(
                {"x": x, "y": y, "name": names.astype(str), "colour": SPLIT_COLOURS[split]}
            )[:: -(-len(names) // _MAX_POINTS)]
            for split, (names, x, y) in splits.items()
        ]
        points = pd.concat(frames)
        low, high = np.min(points[["x", "y"]].values), np.max(points[["x", "y"]].values)
        margin = 0.05 * (high - low) or 1
        for axis in (self.figure.x_range, self.figure.y_range):
            axis.update(start=low - margin, end=high + margin)
        self._points.data = {name: column.tolist() for name, column in points.items()}
