"""Painting on a canvas with the mouse."""

from collections.abc import Callable

import numpy as np
from bokeh.models import ColumnDataSource, FreehandDrawTool

from gcnn_engine.base.arrays import Floats
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import SELECTED


class Brush:
    """While it is in hand, dragging draws a stroke, whose points go to ``painted``."""

    def __init__(self, canvas: GraphCanvas, painted: Callable[[Floats], None]) -> None:
        self._toolbar = canvas.figure.toolbar
        strokes = ColumnDataSource({"xs": [], "ys": []})
        ink = canvas.figure.multi_line(source=strokes, color=SELECTED, alpha=0.4, line_width=14)
        self._pan, self._tool = canvas.pan, FreehandDrawTool(renderers=[ink])
        canvas.figure.add_tools(self._tool)

        def finished(attr: str, old: object, new: object) -> None:
            if len(strokes.data["xs"]):
                stroke = np.column_stack([strokes.data["xs"][-1], strokes.data["ys"][-1]])
                strokes.data = {"xs": [], "ys": []}
                painted(stroke[np.isfinite(stroke).all(axis=1)])

        strokes.on_change("data", finished)

    def take(self, in_hand: bool) -> None:
        self._toolbar.update(active_drag=self._tool if in_hand else self._pan)
