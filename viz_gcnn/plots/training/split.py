"""Which rows, subjects or dates went to which split."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh import models

from gcnn_engine.training.tasks.rows import Rows, SplitMethod
from viz_gcnn.plots.colours import BLUE, GREEN, GREY, ORANGE, PURPLE
from viz_gcnn.plots.figures import named_source, plain_figure, shortened

SPLIT_COLOURS = {
    "train": BLUE,
    "validation": ORANGE,
    "test": GREEN,
    "unlabelled": PURPLE,
    "unused": GREY,
}
#: Past this many rows, subjects or dates, a mark stands for several.
_MAX_MARKS = 400
_TICKS = 4


class SplitChart:
    """A line for each split, with a mark at each of its rows, subjects or dates."""

    def __init__(self) -> None:
        ranges = {"x_range": models.Range1d(), "y_range": models.FactorRange(*SPLIT_COLOURS)}
        self.figure: Any = plain_figure("split", sizing_mode="stretch_width", height=140, **ranges)
        plot = self.figure
        plot.grid.visible, plot.min_border_right = False, 12
        plot.axis.axis_label_text_font_size, plot.axis.major_label_text_font_size = "12px", "11px"
        plot.xaxis[0].ticker = models.FixedTicker()
        # By a formatter, since an overridden label would be read as TeX between $$.
        plot.xaxis[0].formatter = models.CustomJSTickFormatter(
            args={"labels": {}}, code="return labels[tick] ?? ''"
        )
        self._marks = named_source(
            "split-marks", "left", "right", "split", "colour", "share", "tip"
        )
        look = {"fill_color": "colour", "fill_alpha": "share", "line_color": None}
        marks = plot.hbar("split", 0.8, "right", "left", source=self._marks, **look)
        plot.add_tools(models.HoverTool(renderers=[marks], tooltips="@tip"))

    def show(self, rows: Rows) -> None:
        """Draw ``rows`` along whatever decided their split."""
        title, places, names = _axis(rows)
        width = -(-len(names) // _MAX_MARKS)
        counts = pd.crosstab(places // width, rows.splits)
        marks = []
        for mark, found in counts.iterrows():
            first, last = mark * width, min((mark + 1) * width, len(names)) - 1
            span = names[first] if first == last else f"{names[first]} to {names[last]}"
            gap = 0.42 if len(names) <= 60 else 0.5
            for split, count in found[found > 0].items():
                share, tip = 0.25 + 0.75 * count / found.sum(), f"{span}: {count:,} in {split}"
                marks.append((first - gap, last + gap, split, SPLIT_COLOURS[split], share, tip))
        plot, present = self.figure, [split for split in SPLIT_COLOURS if split in counts]
        self._marks.data = dict(
            zip(self._marks.data, map(list, zip(*marks, strict=True)), strict=True)
        )
        plot.y_range.factors, plot.height = present[::-1], 62 + 22 * len(present)
        plot.x_range.update(start=-0.5, end=len(names) - 0.5)
        ticks = np.unique((np.arange(_TICKS) + 0.5) * len(names) // _TICKS).astype(int).tolist()
        plot.xaxis[0].ticker.ticks = ticks
        plot.xaxis[0].formatter.args = {"labels": {str(t): shortened(names[t], 10) for t in ticks}}
        plot.xaxis[0].axis_label = models.PlainText(text=title)


def _axis(rows: Rows) -> tuple[str, Any, Any]:
    """The axis's title, each row's place on it, and the name of each place."""
    by_time = rows.method is SplitMethod.TIME
    keys = rows.times if by_time or rows.groups is None else rows.groups
    if keys is None:
        title = f"{shortened(rows.ids.name or 'row', 30)}, in the data's order"
        return title, np.arange(len(rows.ids)), rows.ids
    places, names = pd.factorize(keys, sort=keys is rows.times, use_na_sentinel=False)
    return shortened(keys.name or "group", 40), places, names.astype(str)
